"""--bits, against float."""

import json

import numpy as np
import pytest
from frontends.onnx_models import reference
from quantised.graphs import Net, assert_same, has_floats, interpreted
from runtime.test_vendor_flow import c_simulation

import dfc
from benchmarks.models import cell, perceptron
from benchmarks.random_programs import RandomProgram
from dfc import fixed_point
from dfc.dialects.verify import verify
from dfc.interpreter import interpret
from dfc.support.errors import DfcError
from dfc.tools.main import main


def converted(source, bits, inputs):
    module = dfc.load(source)
    found = fixed_point.apply(module, "hls", bits, inputs)
    verify(module)
    assert "xf32" not in str(module) and ": f32" not in str(module)
    return module, found["errors"]


def relative_error(found, expected):
    return np.abs(found - expected).max() / np.abs(expected).max()


def positive(net):
    return net.node("Add", net.node("Abs", "x"), 0.05)


FUNCTIONS = {
    **{op: lambda net, op=op: net.node(op, "x") for op in ("Sigmoid", "Tanh", "Exp", "Softmax", "LogSoftmax")},
    **{op: lambda net, op=op: net.node(op, "x") for op in ("Elu", "Softplus", "Softsign", "Erf", "HardSigmoid")},
    **{op: lambda net, op=op: net.node(op, positive(net)) for op in ("Sqrt", "Log", "Reciprocal")},
    "Selu of large values": lambda net: net.node("Selu", net.node("Mul", "x", 8.0)),
    "LeakyRelu": lambda net: net.node("LeakyRelu", "x", alpha=0.1),
    "Div": lambda net: net.node("Div", "x", net.node("Sub", net.node("Tanh", "x"), 1.5)),
    "BatchNorm": lambda net: net.batch_norm("x", 8),
    "Mean": lambda net: net.node("ReduceMean", net.node("Mul", "x", "x"), axes=[1]),
    "Min": lambda net: net.node("ReduceMin", net.node("Mul", "x", net.normal(8)), axes=[1]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_as_accurate_as_its_bits(name):
    net = Net(8)
    y, x = FUNCTIONS[name](net), net.normal(24, 8, spread=1.5)
    expected = reference(net.model(y), {"x": x[:, None]})[y]
    for bits, allowed in ((10, 2**-3.5), (16, 2**-9.5), (22, 2**-15)):
        module, (error,) = converted(net.model(y), bits, {"x": x})
        found = interpreted(module, x)[y]
        assert relative_error(found, expected) < allowed
        assert error["largest_error"] == pytest.approx(np.abs(found - expected).max(), abs=1e-5)


def test_features_that_are_not_normalised_get_their_range():
    model, function = perceptron([10, 12, 3])
    x = np.random.default_rng(0).normal(0, 3000, (40, 10)).astype(np.float32)
    design = dfc.compile(model, target="hls", bits=16, calibrate={"x": x})
    assert relative_error(design.run({"x": x})["y"][:, 0], function(x)) < 2e-4
    assert not has_floats(design)


def test_softmax_keeps_the_winning_class():
    """Even for logits that are a step apart, and for a confident input after unsure samples."""
    net = Net(5)
    y = net.node("Softmax", "x")
    unsure = np.float32([[7, 7.1, 6.9, 7, 7], [-7] * 5])
    x = np.float32([[5, 5.01, 0, -3, 4.99], [-7, -7, 7, -7, -7], [1.01, 1, 1, 1, 1]])
    found = interpreted(converted(net.model(y), 16, {"x": unsure})[0], x)[y]
    np.testing.assert_array_equal(found.argmax(-1).ravel(), [1, 2, 0])
    np.testing.assert_allclose(found, reference(net.model(y), {"x": x[:, None]})[y], atol=3e-4)


def test_a_class_stays_whole_however_few_the_bits():
    net = Net(40)
    y, x = net.node("Cast", net.node("ArgMax", "x", axis=1), to=1), np.eye(40, dtype=np.float32)[[0, 17, 39]]
    np.testing.assert_array_equal(interpreted(converted(net.model(y), 4, {"x": x})[0], x)[y].ravel(), [0, 17, 39])


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_a_cell_keeps_its_state_in_fixed_point(kind, tmp_path):
    source, function = cell(tmp_path, kind, 3, 6)
    x = np.random.default_rng(0).normal(0, 1, (30, 3)).astype(np.float32)
    module, _ = converted(source, 16, {"x": x})
    assert relative_error(interpret(module, {"x": x})["y"], function(x)) < 1e-3


def test_a_loop_that_must_be_unrolled_folds_its_constant_start():
    program = RandomProgram(1, stateful=True, size=8, widest=20)
    design = dfc.compile(program.module, target="hls", goal="area", bits=6, calibrate=program.samples)
    assert not design.manifest.slots
    assert_same(design.run(program.samples), interpret(design.reference, program.samples))


def test_the_emulator_and_amd_headers_give_the_interpreters_bits(tmp_path):
    net = Net(4, 3)
    w, r, b = net.normal(1, 15, 3), net.normal(1, 15, 5), net.normal(1, 30)
    states = net.node("GRU", net.node("Transpose", "x", perm=[1, 0, 2]), w, r, b, hidden_size=5)
    flat = net.node("Reshape", states, np.int64([1, 20]))
    y, x = net.node("Softmax", net.node("MatMul", flat, net.normal(20, 3))), net.normal(12, 4, 3)
    design = dfc.compile(net.model(y), target="hls", bits=18, calibrate={"x": x}, max_dsp=40)
    assert relative_error(design.run({"x": x})[y], reference(net.model(y), {"x": x[:, None]})[y]) < 3e-4
    assert_same(design.run({"x": 3 * x}), interpreted(design.reference, 3 * x))
    assert not has_floats(design)
    design.write(tmp_path)
    assert c_simulation(tmp_path).stdout == "PASS: 0 mismatches\n"


def test_the_commands_tell_the_error_and_what_saturated(tmp_path, capsys):
    """Idle lanes and unfinished sums must not count, so the layer is folded unevenly."""
    weights = np.zeros((7, 11), np.float32)
    weights[:, :3], weights[:, 10] = [100, -100, 1], 0.5
    np.save(tmp_path / "w.npy", weights)
    (tmp_path / "m.dfc").write_text('input x: f32[11]\noutput y = load("w.npy") @ x')
    x = np.zeros((4, 11), np.float32)
    x[:, :3] = [[0.9, 0.9, 0.4], [0.5, 0.5, -0.4], [0.9, 0, 0], [0, 0, -3]]
    np.savez(tmp_path / "typical.npz", x=x[:2])
    np.savez(tmp_path / "in.npz", x=x)
    project, stats = str(tmp_path / "p"), tmp_path / "stats.json"
    options = ["--bits", "12", "--calibrate", str(tmp_path / "typical.npz"), "--goal", "area", "--max-interval", "9"]
    assert main(["compile", str(tmp_path / "m.dfc"), "--target", "hls", "-o", project, *options]) == 0
    assert (
        "12-bit fixed point against float32, on 2 calibration samples:\n  y: largest error" in capsys.readouterr().out
    )
    files = ["--input", str(tmp_path / "in.npz"), "--output", str(tmp_path / "out.npz"), "--stats", str(stats)]
    assert main(["run", project, *files]) == 0
    assert "input x: 1 of 44 values\n  matmul in line 2: 14 of 28 values" in capsys.readouterr().out
    assert json.loads(stats.read_text())["saturation"]["input x"] == {"saturated": 1, "values": 44}
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["y"][:, 0], [0.4, -0.4, 0.5, -0.5], atol=1e-3)


X = np.ones((2, 4), np.float32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibrate": None}, "go together"),
        ({"bits": None}, "go together"),
        ({"bits": 25}, "from 2 to 24"),
        ({"target": "aie"}, "only to --target hls"),
        ({"reloadable": True}, "fixed weights"),
        ({"calibrate": {"z": X}}, "'x' is missing"),
        ({"calibrate": {"x": X[:, :3]}}, "has shape"),
        ({"calibrate": {"x": X[:0]}}, "at least one"),
        ({"calibrate": {"x": X * np.nan}}, "not finite"),
        ({"calibrate": "nowhere.npz"}, "cannot read it"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(DfcError, match=message):
        dfc.compile(perceptron([4, 2])[0], **{"target": "hls", "bits": 8, "calibrate": {"x": X}} | options)
