"""Recurrent layers, control flow and `--state`, on small ONNX models, against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

import dfc
from dfc.dialects import la, make_context
from dfc.dialects.verify import verify
from dfc.frontends.onnx import import_model
from dfc.frontends.state import carry_state
from dfc.interpreter import interpret
from dfc.passes.decompose import DecomposePass
from dfc.passes.fold import FoldPass
from dfc.passes.fuse import FusePass
from dfc.support.errors import SourceError

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
INPUTS, HIDDEN = 3, 5
FLOAT, INT32, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL


def random(*shape):
    return np.random.default_rng(shape).normal(0, 0.6, shape).astype(np.float32)


def graph(nodes, inputs, outputs, constants=None, types=None):
    """`inputs` gives each name's shape. Values hold float32 unless `types` says otherwise."""

    def port(name, shape=None):
        return helper.make_tensor_value_info(name, (types or {}).get(name, FLOAT), shape)

    tensors = [numpy_helper.from_array(np.asarray(array), name) for name, array in (constants or {}).items()]
    return helper.make_graph(
        nodes, "graph", [port(*item) for item in inputs.items()], list(map(port, outputs)), tensors
    )


def model(*args, opset=17, **kwargs):
    return helper.make_model(graph(*args, **kwargs), opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def layer(kind, given="B", outputs=("Y", "Y_h", "Y_c"), steps=4, batch=2, constants=None, **attributes):
    """One recurrent node. `given` names its optional inputs: B, L (the lengths), H, C and P."""
    directions, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[kind] * HIDDEN
    shapes = {"X": [steps, batch, INPUTS]} | {name: [directions, batch, HIDDEN] for name in "HC" if name in given}
    if attributes.get("layout"):
        shapes = {name: [second, first, last] for name, (first, second, last) in shapes.items()}
    weights = {
        "W": random(directions, rows, INPUTS),
        "R": random(directions, rows, HIDDEN),
        "B": random(directions, 2 * rows),
        "L": np.full(batch, steps, np.int32),
        "P": random(directions, 3 * HIDDEN),
    } | (constants or {})
    operands = ["X", "W", "R", *(name if name in given else "" for name in ("BLHCP" if kind == "LSTM" else "BLH"))]
    outputs = outputs[: 3 if kind == "LSTM" else 2]
    nodes = [node(kind, operands, outputs, "cell", **{"hidden_size": HIDDEN} | attributes)]
    return model(nodes, shapes, filter(None, outputs), {name: weights[name] for name in weights if name in operands})


def samples(source, count=2):
    shapes = {port.name: [axis.dim_value for axis in port.type.tensor_type.shape.dim] for port in source.graph.input}
    return {name: np.roll(random(count, *shape), n) for n, (name, shape) in enumerate(shapes.items())}


def reference(source, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    runtime = onnxruntime.InferenceSession(source.SerializeToString(), options)
    steps = [runtime.run(None, dict(zip(inputs, items, strict=True))) for items in zip(*inputs.values(), strict=True)]
    return {port.name: np.array([step[n] for step in steps]) for n, port in enumerate(source.graph.output)}


def assert_close(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol=2e-5, atol=2e-5, strict=True, err_msg=name)


def lower(module):
    for stage in (FoldPass, DecomposePass, FusePass, FoldPass):
        stage().apply(make_context(), module)
        verify(module)
    return module


def check_module(module, inputs, expected):
    verify(module)
    assert_close(interpret(module, inputs), expected)
    assert_close(interpret(lower(module), inputs), expected)


def check(source, reloadable=False):
    inputs = samples(source)
    check_module(import_model(source, "m.onnx", reloadable), inputs, reference(source, inputs))


def count(module, kind):
    return sum(isinstance(op, kind) for op in module.walk())


CELLS = [("RNN", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1}), ("LSTM", {})]
each_cell = pytest.mark.parametrize(("kind", "flags"), CELLS, ids=["elman", "gru", "gru_reset_after", "lstm"])


@each_cell
@pytest.mark.parametrize(
    "options",
    [
        {"given": ""},
        {"given": "BLH", "direction": "reverse", "batch": 1},
        {"given": "BH", "direction": "bidirectional", "clip": 0.4},
        {"given": "BH", "steps": 1, "outputs": ("", "Y_h")},
        {"outputs": ("Y",)},
    ],
    ids=["bare", "reverse", "bidirectional_clipped", "one_step", "history_only"],
)
def test_layer(kind, flags, options):
    check(layer(kind, **flags, **options))


@each_cell
def test_reloaded_weights_and_biases_take_effect(kind, flags):
    old = layer(kind, "BP", **flags)
    params = {tensor.name: -numpy_helper.to_array(tensor)[..., ::-1] for tensor in old.graph.initializer}
    module, inputs = lower(import_model(old, "m.onnx", reloadable=True)), samples(old)
    assert_close(interpret(module, inputs, params), reference(layer(kind, "BP", constants=params, **flags), inputs))


@pytest.mark.parametrize("given", ["CP", "BHCP"])
@pytest.mark.parametrize("options", [{}, {"input_forget": 1}, {"clip": 0.3, "direction": "bidirectional"}], ids=str)
def test_lstm_peepholes(given, options):
    check(layer("LSTM", given, **options))


@pytest.mark.parametrize(
    ("kind", "activations", "parameters"),
    [
        ("RNN", ["Relu", "Softsign"], {}),
        ("GRU", ["HardSigmoid", "Elu", "Sigmoid", "LeakyRelu"], {}),
        ("GRU", ["Sigmoid", "Softplus", "Sigmoid", "ThresholdedRelu"], {"activation_alpha": [0.3]}),
        (
            "LSTM",
            ["HardSigmoid", "LeakyRelu", "ScaledTanh", "Sigmoid", "Elu", "Affine"],
            {"activation_alpha": [0.3, 0.2, 1.5, 0.7, 0.5], "activation_beta": [0.4, 0.6, -0.1]},
        ),
    ],
)
def test_activations(kind, activations, parameters):
    check(layer(kind, "BH", direction="bidirectional", activations=activations, **parameters))


def test_the_softplus_of_a_cell_keeps_tiny_results():
    weights = {"W": np.eye(HIDDEN, INPUTS, dtype=np.float32)[None]}
    source = layer("RNN", "", ["Y"], steps=1, batch=1, constants=weights, activations=["Softplus"])
    x = np.float32([[-60, -20, -9], [-5.6, -5.5, 30]])
    found = dfc.compile(source, target="hls", goal="area").run({"X": x.reshape(2, 1, 1, INPUTS)})["Y"]
    np.testing.assert_allclose(found.reshape(2, HIDDEN)[:, :INPUTS], np.logaddexp(x, 0), rtol=3e-5)


@pytest.mark.parametrize("kind", GATES)
def test_batch_first_layout(kind):
    # ONNX Runtime has no layout=1, so it runs the other layout.
    options = {"given": "BHC" if kind == "LSTM" else "BH", "direction": "bidirectional", "batch": 3}
    inputs = samples(layer(kind, **options))
    expected = reference(layer(kind, **options), inputs)
    check_module(
        import_model(layer(kind, layout=1, **options), "m.onnx"),
        {name: array.swapaxes(1, 2) for name, array in inputs.items()},
        {name: np.moveaxis(array, -2, 1) for name, array in expected.items()},
    )


def test_a_layer_of_constants_keeps_its_attributes():
    source = layer("GRU", clip=0.2, activations=["HardSigmoid", "Relu"])
    inputs = samples(source, 1)
    expected = reference(source, inputs)
    source.graph.initializer.append(numpy_helper.from_array(inputs["X"][0], "X"))
    check_module(import_model(source, "m.onnx"), {}, expected)


def test_stacked_layers():
    source = layer("GRU", outputs=("G",), linear_before_reset=1)
    nodes = [
        *source.graph.node,
        node("Squeeze", ["G", "axis"], ["S"]),
        node("LSTM", ["S", "W2", "R2"], ["", "", "c"], hidden_size=2, direction="reverse"),
    ]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in source.graph.initializer}
    weights |= {"axis": [1], "W2": random(1, 8, HIDDEN), "R2": random(1, 8, 2)}
    check(model(nodes, {"X": [4, 2, INPUTS]}, ["c"], weights))


def variable_lengths():
    source = layer("GRU", "L")
    del source.graph.initializer[-1]
    source.graph.input.append(helper.make_tensor_value_info("L", INT32, [2]))
    return source


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (layer("GRU", "L", constants={"L": np.int32([4, 2])}), r"sequence_lens is \[4, 2\], .* must have 4 steps"),
        (variable_lengths(), "'L' must be known at compile time"),
        (layer("GRU", direction="sideways"), "unknown direction 'sideways'"),
        (layer("GRU", layout=2), "layout must be 0 or 1"),
        (layer("GRU", hidden_size=4), r"'W' must have shape \[1, 12, 3\], not \[1, 15, 3\]"),
        (layer("GRU", constants={"B": random(1, 15)}), r"'B' must have shape \[1, 30\]"),
        (layer("GRU", activations=["Sigmoid"]), "needs 2 activations, not 1"),
        (layer("RNN", activations=["Gelu"]), "activation 'Gelu' is not supported"),
        (layer("RNN", activations=["Affine"], activation_alpha=[2.0]), "activation_beta has no value for affine"),
        (layer("RNN", activation_alpha=[2.0]), "activation_alpha has more values"),
        (layer("LSTM", clip=-1.0), "clip must be positive"),
        (layer("LSTM", linear_before_reset=1), "attribute 'linear_before_reset' is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_layer(source, message):
    with pytest.raises(SourceError, match=f"m.onnx: node 'cell' .*{message}"):
        import_model(source, "m.onnx")


def step_nodes(item):
    """An Elman step from `h` to `h_next` in primitive ops."""
    return [
        node("MatMul", [item, "w"], ["wx"]),
        node("MatMul", ["h", "r"], ["rh"]),
        node("Add", ["wx", "rh"], ["total"]),
        node("Tanh", ["total"], ["h_next"]),
    ]


def keras_loop(steps=6, start=0, stride=1, stop=None, advance="Add"):
    """A while loop as tf2onnx writes it: its own counter, weights and limit carried unchanged, float comparisons."""
    body = graph(
        [
            node("Unsqueeze", ["t", "axes"], ["ts"]),
            node("Gather", ["x", "ts"], ["items"], axis=1),
            node("Squeeze", ["items", "axes"], ["item"]),
            *step_nodes("item"),
            node("Identity", ["h_next"], ["y"]),
            node("Identity", ["r"], ["r_next"]),
            node(advance, ["t", "stride"], ["t_next"]),
            node("Cast", ["t_next"], ["time"], to=FLOAT),
            node("Less" if stride > 0 else "Greater", ["time", "stop"], ["again"]),
        ],
        {"i": [], "go": [], "t": [], "h": None, "r": None},
        ["again", "t_next", "h_next", "r_next", "y"],
        {"axes": [0], "stride": np.int32(stride), "w": random(INPUTS, HIDDEN)},
        {"i": INT64, "go": BOOL, "again": BOOL, "t": INT32, "t_next": INT32},
    )
    nodes = [
        node("Less", ["zero", "one"], ["enter"]),
        node("Loop", ["", "enter", "t0", "h0", "r0"], ["t_last", "h_last", "r_last", "ys"], "loop", body=body),
    ]
    limits = {"zero": 0, "one": 1, "stop": steps if stop is None else stop}
    constants = {name: np.float32(value) for name, value in limits.items()}
    constants |= {"t0": np.int32(start), "r0": random(HIDDEN, HIDDEN)}
    inputs = {"x": [1, steps, INPUTS], "h0": [1, HIDDEN]}
    return model(nodes, inputs, ["t_last", "h_last", "ys"], constants, {"t_last": INT32})


def for_loop(trips=4, condition="always", nodes=(), outputs=("go", "h_next", "y")):
    """A counted loop that also computes with its trip number."""
    body = graph(
        [
            node("Gather", ["x", "i"], ["item"]),
            *step_nodes("item"),
            node("Cast", ["i"], ["time"], to=FLOAT),
            node("Mul", ["time", "gain"], ["ramp"]),
            node("Mul", ["h_next", "ramp"], ["y"]),
            *nodes,
        ],
        {"i": [], "go": [], "h": None},
        outputs,
        {"two": np.int64(2)},
        {"i": INT64, "go": BOOL, "again": BOOL},
    )
    constants = {"trips": np.int64(trips), "always": True, "gain": random(1), "h0": random(HIDDEN)}
    constants |= {"w": random(INPUTS, HIDDEN), "r": random(HIDDEN, HIDDEN)}
    loop = node("Loop", ["trips", condition, "h0"], ["h_last", "ys"], "loop", body=body)
    return model([loop], {"x": [4, INPUTS]}, ["h_last", "ys"], constants)


def scan(steps=4, opset=17, **attributes):
    nodes = [node("Mul", ["a", "b"], ["item"]), *step_nodes("item"), node("Neg", ["h_next"], ["y"])]
    weights = {"w": random(INPUTS, HIDDEN), "r": random(HIDDEN, HIDDEN)}
    body = graph(nodes, {"h": [HIDDEN], "a": [INPUTS], "b": [INPUTS]}, ["h_next", "y"], weights)
    attributes = {"body": body, "num_scan_inputs": 2, "scan_input_axes": [0, -1]} | attributes
    inputs = {"h0": [HIDDEN], "as": [steps, INPUTS], "bs": [INPUTS, steps]}
    return model([node("Scan", inputs, ["h_last", "ys"], "loop", **attributes)], inputs, ["h_last", "ys"], opset=opset)


STOPS_AT_TWO = {"nodes": [node("Less", ["i", "two"], ["again"])], "outputs": ["again", "h_next", "y"]}
LOOPS = {
    "while": keras_loop(),
    "backwards": keras_loop(start=5, stride=-2, stop=-1),
    "for": for_loop(),
    "no_condition": for_loop(3, ""),
    "one_trip": for_loop(1),
    "early_stop": for_loop(np.iinfo(np.int64).max, **STOPS_AT_TWO),
    "scan": scan(),
    "scan_reversed": scan(scan_input_directions=[0, 1], scan_output_directions=[1], scan_output_axes=[-1]),
}


@pytest.mark.parametrize("reloadable", [False, True])
@pytest.mark.parametrize("name", LOOPS)
def test_loop(name, reloadable):
    check(LOOPS[name], reloadable)


def test_a_weight_that_scales_the_counter_stays_reloadable():
    source = for_loop()
    module, inputs = import_model(source, "m.onnx", reloadable=True), samples(source)
    assert_close(
        {"ys": interpret(module, inputs, {"gain": -random(1)})["ys"]}, {"ys": -reference(source, inputs)["ys"]}
    )


@pytest.mark.parametrize("make", [keras_loop, scan, lambda steps: layer("LSTM", steps=steps)])
def test_the_program_does_not_grow_with_the_sequence(make):
    short, long = (lower(import_model(make(steps), "m.onnx")) for steps in (8, 3000))
    assert [op.name for op in short.walk()] == [op.name for op in long.walk()]
    assert [op.trips.value.data for op in long.ops if isinstance(op, la.LoopOp)] == [3000]


def test_a_gather_by_the_counter_is_a_sequence():
    module = import_model(keras_loop(), "m.onnx")
    assert (count(module, la.LoopOp), count(module, la.LookupOp)) == (1, 0)


UNTIL_SMALL = [node("ReduceMax", ["y"], ["peak"], keepdims=0), node("Less", ["ramp", "peak"], ["again"])]
GROWS = [node("Concat", ["h_next", "h_next"], ["wide"], axis=0)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (for_loop(nodes=UNTIL_SMALL, outputs=["again", "h_next", "y"]), "trips must be known .* 'again'"),
        (for_loop(condition="", **STOPS_AT_TWO), "it has no condition input"),
        (for_loop(0), "no trips"),
        (for_loop(5), "reads item 4 of 'x', which has only 4"),
        (for_loop(nodes=GROWS, outputs=["go", "wide", "y"]), r"'h' changes its shape from \[5\] to \[10\]"),
        (for_loop(nodes=[node("Sin", ["y"], ["z"], "wave")], outputs=["go", "h_next", "z"]), "node 'wave' .Sin."),
        (keras_loop(start=1, stride=2, advance="Mul"), "'t' must hold float32, or be an integer that counts"),
        (keras_loop(stride=0, stop=-1), "does not end within"),
        (scan(scan_input_axes=[0, 0]), r"equally long, not \[4, 3\]"),
        (scan(scan_output_directions=[2]), "direction that is 0 or 1"),
        (scan(opset=8), "opset 8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_loop(source, message):
    with pytest.raises(SourceError, match=f"m.onnx: node 'loop' .*{message}"):
        import_model(source, "m.onnx")


def choice(size, condition):
    branches = {
        f"{side}_branch": graph([node(kind, ["x"], [side])], {}, [side])
        for side, kind in (("then", "Tanh"), ("else", "Neg"))
    }
    nodes = [*condition, node("If", ["large"], ["y"], "choice", **branches)]
    return model(nodes, {"x": [size]}, ["y"], {"two": np.int64(2)})


@pytest.mark.parametrize("size", [1, 3])
def test_if_on_a_shape(size):
    check(choice(size, [node("Size", ["x"], ["size"]), node("Greater", ["size", "two"], ["large"])]))


def test_if_on_data_is_refused():
    with pytest.raises(SourceError, match=r"node 'choice' .*'large' must be known at compile time"):
        import_model(choice(1, [node("Cast", ["x"], ["large"], to=BOOL)]), "m.onnx")


def stateful_lstm(outputs):
    """A one-step LSTM that keeps its state, some inputs, and what a scan over them gives."""
    module = import_model(layer("LSTM", "BHC", outputs, steps=1, batch=1), "m.onnx")
    carry_state(module, {"H": "Y_h", "C": "Y_c"})
    x = random(6, 1, INPUTS)
    return module, {"X": x[:, None]}, reference(layer("LSTM", steps=6, batch=1), {"X": x[None]})


def test_state_ports_disappear():
    module, inputs, expected = stateful_lstm(("Y", "Y_h", "Y_c"))
    check_module(module, inputs, {"Y": expected["Y"][0, :, None]})


def test_state_outputs_stay_when_there_are_no_others():
    module, inputs, expected = stateful_lstm(("", "Y_h", "Y_c"))
    found = interpret(module, inputs)
    assert_close({name: array[-1:] for name, array in found.items()}, {name: expected[name] for name in ("Y_h", "Y_c")})


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"H": "Y_h", "c": "Y_h"}, "--state c=Y_h: there is no input 'c'; the inputs are X, H"),
        ({"H": "h"}, "there is no output 'h'; the outputs are Y, Y_h"),
        ({"H": "Y"}, r"'H' has shape \[1, 2, 5\], but 'Y' has \[4, 1, 2, 5\]"),
    ],
)
def test_refused_state(pairs, message):
    module = import_model(layer("GRU", "H"), "m.onnx")
    before = str(module)
    with pytest.raises(SourceError, match=message):
        carry_state(module, pairs)
    assert str(module) == before


def test_state_cannot_take_the_last_input():
    module = import_model(model([node("Neg", ["x"], ["y"])], {"x": [2]}, ["y"]), "m.onnx")
    with pytest.raises(SourceError, match="no input"):
        carry_state(module, {"x": "y"})


EMITTED = {
    "gru_reset_after": layer("GRU", "BH", batch=1, direction="reverse", linear_before_reset=1),
    "while": keras_loop(),
}


@pytest.mark.parametrize("target", ["aie", "hls"])
@pytest.mark.parametrize("name", EMITTED)
def test_emitted_code(name, target):
    inputs = samples(EMITTED[name], 3)
    assert_close(dfc.compile(EMITTED[name], target=target).run(inputs), reference(EMITTED[name], inputs))


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_emitted_code_keeps_its_state(target):
    module, inputs, expected = stateful_lstm(("Y", "Y_h", "Y_c"))
    assert_close(dfc.compile(module, target=target).run(inputs), {"Y": expected["Y"][0, :, None]})
