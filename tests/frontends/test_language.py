"""The .dfc language against NumPy and SciPy."""

import re
import runpy
import sys
from math import prod
from pathlib import Path

import numpy as np
import pytest
from frontends.language_programs import LSTM, TAPS, assert_close, check, lowered, normal, parse
from scipy.signal import lfilter
from scipy.special import expit, softmax

import dfc
from dfc.dialects import la
from dfc.dialects.common import dtype_of, ints_of, ops_in, shape_of
from dfc.dialects.locations import describe
from dfc.frontends.language import parse_dfc, read_dfc
from dfc.interpreter import interpret
from dfc.support.errors import SourceError

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "language.md").read_text()
STEPS = 7


POLICY = {"w": normal(3, 4), "head": normal(4, 2)}


@pytest.fixture(scope="module")
def policy(folder):
    """policy.onnx: `h_new = tanh(x @ w + h)` and `action = h_new @ head`."""
    import onnx.parser

    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        policy (float[1, 3] x, float[1, 4] h) => (float[1, 2] action, float[1, 4] h_new) {
            projected = MatMul(x, w)
            total = Add(projected, h)
            h_new = Tanh(total)
            action = MatMul(h_new, head)
        }
    """)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in POLICY.items())
    onnx.save(model, folder / "policy.onnx")


def stream_of(blocks):
    return np.concatenate(list(blocks), -1)


def filtered(blocks, taps):
    return np.array(np.split(lfilter(np.float64(taps), 1, stream_of(blocks)), len(blocks), -1))


def windows(blocks, length):
    stream = stream_of([np.zeros((*blocks.shape[1:-1], length)), *blocks])
    return np.array([stream[..., (n + 1) * blocks.shape[-1] :][..., :length] for n in range(len(blocks))])


def upsampled(blocks, factor):
    return np.kron(blocks, np.eye(factor)[0])


# Expressions

NUMPY = vars(np) | {
    "concat": lambda *parts, axis=-1: np.concatenate(parts, axis),
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, slope=0.01: np.where(x < 0, slope * x, x),
    "sum": lambda x, axis=None: np.sum(x, tuple(axis) if isinstance(axis, list) else axis),
    "sigmoid": expit,
    "softmax": lambda x, axis=-1: softmax(x, axis),
    "tanh_spline": lambda x: np.where(abs(x) < 2, 12 / 16 * x - x**3 / 16, np.sign(x)),
    "sigmoid_spline": lambda x: np.where(abs(x) < 2, 0.5 + 12 / 32 * x - x**3 / 32, x > 0),
}
SHAPES = {"s": (), "v": (4,), "m": (3, 4), "t": (2, 4, 3)}
EXPRESSIONS = """
    s - v - m; s + v * m / 3 - 1; (s + v) * m; 8 / 4 / 2 * v; 1 / (2 + abs(m)); -v; - -v; v * -2; v - -+s; -m[0] * 2
    1e-2 * v + .5 - 2. + 1E+1; 2 * 3; v * [1, -2, 3.5, 4e0]; [[1, 0, 0], [0, 1, 1]] @ m
    m @ v; v @ v; v @ t; m @ t; 2 * m @ v + s; dot(v, v); dot(m, v); dot(t, m)
    v[0]; v[-1]; v[1:]; v[:-1]; v[::-1]; v[3:0:-2]; v[-9:9]; v[1::]; v[:]; m[1, 2]; m[1][2]; m[:, 1 + 1]; t[..., 0]
    t[1, ..., ::-1]; t[...]; s[...]; (m @ t)[0, 1:]
    reshape(m, [2, 6]); reshape(t, [-1, 2 * 3]); reshape(s, [1, 1]); reshape(v[:1], []); transpose(t)
    transpose(t, [1, -1, 0]); concat(v); concat(v, v[:1], [1, 2]); concat(m, m); concat(m, transpose(t[0]), axis=0)
    relu(m); leaky_relu(m); leaky_relu(m, 0.2); leaky_relu(m, 3); leaky_relu(m, -1); leaky_relu(m, v)
    sigmoid(m); tanh(m); exp(m); log(1 + abs(m)); sqrt(abs(m)); sum(t, [0, -1])
    softmax(m); softmax(t, axis=1); clip(m, -0.5, v * v); minimum(m, v); maximum(0.25, m)
    sum(t); sum(t, 1); sum(m, axis=-2); sum(s); argmax(m); argmax(m, axis=0); argmax(v) + 0.5
    tanh_spline(2 * t); sigmoid_spline(2 * t)
"""


@pytest.mark.parametrize("expression", re.split(r";\s|\n\s*", EXPRESSIONS.strip()))
def test_expression_reads_as_numpy(folder, expression):
    ports = "".join(f"input {name}: f32{list(shape)}\n" for name, shape in SHAPES.items())
    inputs = {name: normal(STEPS, *shape) for name, shape in SHAPES.items()}
    expected = [eval(expression, NUMPY | {k: np.float64(v[n]) for k, v in inputs.items()}) for n in range(STEPS)]
    check(parse(folder, f"{ports}output y = {expression}"), inputs, {"y": expected})


def test_integers_convert_when_used_and_pass_through_otherwise(folder):
    module = parse(folder, "input n: i32[3]\noutput same = n\noutput half = n / 2")
    n = np.int32([[1, -(2**24), 2**24 + 1]])
    for version in (module, lowered(module)):
        found = interpret(version, {"n": n})
        assert found["same"].dtype == np.int32
        assert found["same"].tolist() == n.tolist()
        assert found["half"].tolist() == [[0.5, -(2**23), 2**23]]


def test_long_chains_do_not_recurse(folder):
    module = parse(folder, f"input x: f32\noutput y = {'-' * 2001}x{' + 1' * 1100}")
    assert interpret(module, {"x": np.float32([3])})["y"].tolist() == [1097]


# Statements


def test_states_change_together_between_invocations(folder):
    text = """
        input x: f32[2]
        state a: f32[2] = 1
        state b = [2, 3]
        next a = b
        next b = a + x
        output y = a
    """
    x, a, b, expected = normal(STEPS, 2), np.ones(2), np.array([2, 3]), []
    for item in x:
        expected.append(a)
        a, b = b, a + item
    check(parse(folder, text), {"x": x}, {"y": expected})


@pytest.mark.parametrize("replaced", [None, normal(2, 9)])
def test_params_have_a_computed_default_and_can_start_a_state(folder, replaced):
    text = 'input x: f32[9]\nparam w: f32[2, 9] = 2 * load("lowpass.npy")[::-1]\nstate h = -w\nnext h = h + x\n'
    x, w = normal(STEPS, 9), np.tile(2 * TAPS[::-1], (2, 1)) if replaced is None else replaced
    expected = (np.cumsum(x, 0) - x)[:, None] - w
    check(parse(folder, text + "output y = h"), {"x": x}, {"y": expected}, None if replaced is None else {"w": w})


def test_no_word_is_reserved(folder):
    text = "input input: f32\nstate state: f32\nsum = sum(input)\nnext state = sum\noutput output = state"
    check(parse(folder, text), {"input": np.float32([4, 5, 6])}, {"output": [0, 4, 5]})


def test_every_op_knows_its_place(folder):
    module = parse(folder, "input x: f32[2]\n\noutput y = relu(x) * 3")
    places = [describe(op.location).removeprefix(str(folder / "design.dfc")) for op in module.ops]
    assert places == [":1:7", ":3:12", ":3:12", ":3:20", ":3:20", ":3:8"]


# Signals


@pytest.mark.parametrize("shape", [(1,), (4,), (8,), (20,), (2, 3, 5)])
@pytest.mark.parametrize("taps", [1, 2, 9])
def test_fir_filters_the_whole_stream(folder, shape, taps):
    module = parse(folder, f'input x: f32{list(shape)}\noutput y = fir(x, load("lowpass.npy")[:{taps}])')
    x = normal(STEPS, *shape)
    check(module, {"x": x}, {"y": filtered(x, TAPS[:taps])})


def test_fir_of_a_constant_has_a_transient(folder):
    module = parse(folder, "input x: f32[2]\noutput y = x * fir([1, 1], [1, 1, 1, 1])")
    check(module, {"x": np.ones((3, 2))}, {"y": [[1, 2], [3, 4], [4, 4]]})


def test_fir_takes_params_and_computed_taps(folder):
    text = "input x: f32[4]\ninput k: f32[9]\nparam p: f32[9] = 0\noutput a = fir(x, p)\noutput b = fir(x, 2 * k)"
    x, k = normal(STEPS, 4), normal(STEPS, 9)
    varying = [filtered(x, 2 * taps)[n] for n, taps in enumerate(k)]
    check(parse(folder, text), {"x": x, "k": k}, {"a": filtered(x, TAPS), "b": varying}, {"p": TAPS})


def multiply_adds(module):
    nests = ops_in(lowered(module).body.block, la.GenericOp)
    return sum(prod(ints_of(nest.extents)) for nest in nests if nest.rank < len(ints_of(nest.extents)))


@pytest.mark.parametrize(("index", "kept"), [("5::6", 6), ("::-4", 9), ("-1", 1)])
def test_a_slice_after_fir_never_computes_dropped_outputs(folder, index, kept):
    module = parse(folder, f'input x: f32[2, 36]\noutput y = fir(x, load("lowpass.npy"))[:, {index}]')
    x = normal(STEPS, 2, 36)
    check(module, {"x": x}, {"y": eval(f"y[..., {index}]", {"y": filtered(x, TAPS)})})
    assert multiply_adds(module) == 2 * kept * len(TAPS)


def test_unused_signal_ops_vanish(folder):
    module = parse(folder, "input x: f32[4]\nunused = window(fir(upsample(x, 2), [1, 2]), 20)\noutput y = x")
    assert [op.name for op in lowered(module).ops] == ["la.input", "la.output"]


@pytest.mark.parametrize("shape", [(1,), (3,), (2, 3)])
@pytest.mark.parametrize("n", [1, 3, 4, 11])
def test_window_and_upsample(folder, shape, n):
    module = parse(folder, f"input x: f32{list(shape)}\noutput w = window(x, {n})\noutput u = upsample(x, {n})")
    x = normal(STEPS, *shape)
    check(module, {"x": x}, {"w": windows(x, n), "u": upsampled(x, n)})


# Cells and models


def elman_step(x, h, w, r, bias):
    return np.tanh(w @ x + r @ h + bias[:4] + bias[4:])


def gru_step(x, h, w, r, bias, reset_after=False):
    given, remembered = (w @ x + bias[:12]).reshape(3, 4), (r @ h + bias[12:]).reshape(3, 4)
    update, reset = expit(given[:2] + remembered[:2])
    memory = reset * remembered[2] if reset_after else r[8:] @ (reset * h) + bias[20:]
    return (1 - update) * np.tanh(given[2] + memory) + update * h


@pytest.mark.parametrize(
    ("call", "gates", "step"),
    [
        ("elman(x, h, w, r, bias)", 1, elman_step),
        ("gru(x, h, w, r, bias)", 3, gru_step),
        ("gru(x, h, w, r)", 3, lambda x, h, w, r, bias: gru_step(x, h, w, r, 0 * bias)),
        ("gru(x, h, w, r, bias, reset_after=1)", 3, lambda *operands: gru_step(*operands, reset_after=True)),
    ],
)
def test_cell(folder, call, gates, step):
    weights = {"w": normal(4 * gates, 3), "r": normal(4 * gates, 4), "bias": normal(8 * gates)}
    text = "".join(f"{name} = {value.tolist()}\n" for name, value in weights.items())
    module = parse(folder, f"{text}input x: f32[3]\nstate h: f32[4]\noutput y = {call}\nnext h = y")
    x, states = normal(STEPS, 3), [np.zeros(4)]
    for item in x:
        states.append(step(item, states[-1], *weights.values()))
    check(module, {"x": x}, {"y": states[1:]})


def lstm_outputs(x, bias=LSTM["bias"], peepholes=(0, 0, 0)):
    h, c, outputs = np.zeros(4), np.zeros(4), []
    for item in x:
        i, o, f, n = (LSTM["w"] @ item + LSTM["r"] @ h + bias[:16] + bias[16:]).reshape(4, 4)
        c = expit(f + peepholes[2] * c) * c + expit(i + peepholes[0] * c) * np.tanh(n)
        h = expit(o + peepholes[1] * c) * np.tanh(c)
        outputs.append(h)
    return np.array(outputs)


def test_lstm_unpacks_into_its_states(folder):
    text = """
        input x: f32[3]
        state h: f32[4]
        state c: f32[4]
        file = "lstm.npz"
        next h, c = lstm(x, h, c, load(file, "w"), load(file, "r"), peepholes=load(file, "peepholes"))
        output previous = h
    """
    x = normal(STEPS, 3)
    outputs = lstm_outputs(x, np.zeros(32), LSTM["peepholes"].reshape(3, 4))
    check(parse(folder, text), {"x": x}, {"previous": [np.zeros(4), *outputs[:-1]]})


def policy_outputs(x, w=POLICY["w"]):
    states = [np.zeros((1, 4))]
    for item in x:
        states.append(np.tanh(item @ w + states[-1]))
    return {"action": np.array(states[1:]) @ POLICY["head"], "h_new": states[1:]}


def test_reloadable_makes_params_of_a_models_weights(folder, policy):
    text = 'input x: f32[1, 3]\nstate h: f32[1, 4]\noutput action, h_new = onnx("policy.onnx", x, h)\nnext h = h_new'
    assert not ops_in(parse(folder, text).body.block, la.ParamOp)
    module, x, w = parse(folder, text, reloadable=True), normal(STEPS, 1, 3), normal(3, 4, seed=1)
    assert {op.port.data for op in ops_in(module.body.block, la.ParamOp)} == {"policy.w", "policy.head"}
    check(module, {"x": x}, policy_outputs(x, w), {"policy.w": w})


def test_a_model_used_twice_shares_its_reloadable_weights(folder, policy):
    text = """
        input x: f32[1, 3]
        first, h = onnx("policy.onnx", x, [[0, 0, 0, 0]])
        output action, h_new = onnx("policy.onnx", x, h)
    """
    x, w = normal(1, 1, 3), normal(3, 4, seed=1)
    expected = {name: values[1:] for name, values in policy_outputs([x[0], x[0]], w).items()}
    check(parse(folder, text, reloadable=True), {"x": x}, expected, {"policy.w": w})


def test_reloadable_models_need_different_names(folder, policy, tmp_path):
    (tmp_path / "policy.onnx").write_bytes((folder / "policy.onnx").read_bytes())
    text = f"""
        input x: f32[1, 3]
        a, h = onnx("policy.onnx", x, [[0, 0, 0, 0]])
        b, g = onnx("{tmp_path / "policy.onnx"}", x, h)
    """
    with pytest.raises(SourceError, match="would have the same names"):
        parse(folder, text, reloadable=True)


def test_a_models_error_points_at_the_call(folder, policy):
    with pytest.raises(SourceError, match=r"(?s)design.dfc:2:8: .*policy.onnx.*\[5\].*\^"):
        parse(folder, 'input x: f32[5]\na, b = onnx("policy.onnx", x, x)')


# The manual


def smoothed_power(x):
    return {"power": lfilter([0.1], [1, -0.9], (filtered(x, TAPS)[:, 3::4] ** 2).sum(1))}


def resampled(stereo):
    return {"resampled": filtered(upsampled(stereo, 3), 3 * TAPS)[..., ::2], "mean": windows(stereo, 16).mean(-1)}


def edge_strength(image):
    rows = np.pad(image[..., 0], [(0, 0), (0, 0), (1, 1)])
    left, middle, right = rows[..., :-2], rows[..., 1:-1], rows[..., 2:]
    edges = abs(np.stack([left - right, left - 2 * middle + right], 1))
    return {"strength": edges.reshape(-1, 2, 3, 2, 3, 2).max((3, 5)).mean((2, 3))}


def residual(a, x, b):
    left = np.einsum("nij,nj->ni", a, x) - b
    return {"error": np.linalg.norm(left, axis=1), "worst": abs(left).argmax(1)}


MANUAL_MEANINGS = [
    smoothed_power,
    lambda x: {"y": 0.5 * (x[:, 0, ::-2] - x[:, 0, -2::-2])},
    resampled,
    edge_strength,
    residual,
    lambda x: {"y": lstm_outputs(x)},
    policy_outputs,
]
MANUAL_EXAMPLES = list(zip(re.findall(r"```dfc\n(.*?)```", MANUAL, re.DOTALL), MANUAL_MEANINGS, strict=True))


def inputs_for(module):
    ports = ops_in(module.body.block, la.InputOp)
    return {op.port.data: normal(STEPS, *shape_of(op.result)).astype(dtype_of(op.result)) for op in ports}


@pytest.mark.parametrize(("text", "meaning"), MANUAL_EXAMPLES, ids=range(len(MANUAL_EXAMPLES)))
def test_manual_example(folder, policy, text, meaning):
    module = parse(folder, text)
    inputs = inputs_for(module)
    check(module, inputs, meaning(*inputs.values()))


def test_manual_shows_a_real_error():
    with pytest.raises(SourceError) as caught:
        parse_dfc("input a: f32[4]\ninput b: f32[3]\noutput y = a + b", Path("design.dfc"))
    assert f"```text\n{caught.value.diagnostic}\n```" in MANUAL


# Emitted code


@pytest.mark.parametrize("target", ["aie", "hls"])
@pytest.mark.parametrize("example", [0, 2])
def test_emitted_code(folder, target, example):
    text, meaning = MANUAL_EXAMPLES[example]
    path = folder / f"example{example}.dfc"
    path.write_text(text)
    design, inputs = dfc.compile(path, target=target), inputs_for(read_dfc(path))
    assert_close(design.run(inputs), meaning(*inputs.values()))


def test_beam_control_example(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py", "--target", "hls", "--steps", "200", "-o", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "beam_control" / "run.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert float(re.search(r"largest error in 200 steps: (.*)", printed)[1]) < 1e-5
    assert "modelled latency" in printed
    assert (tmp_path / "hls" / "report.json").is_file()
