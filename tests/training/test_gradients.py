"""dfc-differentiate against finite differences on ONNX's reference evaluator."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from scipy.special import log_softmax
from training.networks import Net, perceptron, samples, slopes, squared_error, weights_in

import dfc
from dfc import pipelines
from dfc.interpreter import Interpreter


def check(model, formula=squared_error, labelled=("y",), **options):
    inputs, rng = samples(model, 2), np.random.default_rng(2)
    shapes = ReferenceEvaluator(model).run(list(labelled), {name: x[0] for name, x in inputs.items()})
    labels = {name: rng.random((2, *y.shape), np.float32) for name, y in zip(labelled, shapes, strict=True)}
    expected_loss, expected = slopes(model, inputs, labels, formula)
    module, before = dfc.load(model, **{"train": True} | options), weights_in(model)
    for prepared in (False, True):
        pipelines.run(module, pipelines.named("dfc-prepare") * prepared)
        interpreter = Interpreter(module)
        assert interpreter.train(inputs | labels, 1)[1] == pytest.approx(expected_loss, rel=1e-4)
        assert interpreter.params.keys() == expected.keys()
        for name, slope in expected.items():
            assert slope.any()
            np.testing.assert_allclose(before[name] - interpreter.params[name], slope, rtol=2e-4, atol=2e-5)


@pytest.mark.parametrize(
    "kind",
    [
        *(None, "Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu", "Selu", "Softplus", "Softsign", "HardSigmoid"),
        *("HardSwish", "Mish", "Abs", "Neg", "Exp", "Softmax", "LogSoftmax"),
    ],
)
def test_an_activation(kind):
    check(perceptron([3, 4, 3], [kind], last=kind))


@pytest.mark.parametrize(
    ("kind", "slope"),
    [
        ("Relu", 0),
        ("Softplus", 0.5),
        ("Mish", 0.6),
        ("Gelu", 0.5),
        ("Erf", 2 / np.pi**0.5),
        ("Elu", 1),
        ("Softsign", 1),
    ],
)
def test_the_slope_at_zero_where_a_formula_has_a_seam(kind, slope):
    net = Net(x=[1, 1])
    model = net.model(y=getattr(net, kind)(net.MatMul("x", net.constant([[0.0]], "w"))))
    interpreter, x = Interpreter(dfc.load(model, train=True)), np.ones((1, 1), np.float32)
    y = interpreter.train({"x": x[None], "y": x[None]}, 1)[0]["y"][0]
    assert interpreter.params["w0"] == pytest.approx(slope * (1 - y), abs=1e-4)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda net: net.Flatten("x"),
        lambda net: net.Mul(net.Sub(net.Flatten("x"), [1.0, 2.0, 3.0]), net.Add(net.Flatten("x"), 4.0)),
        lambda net: net.BatchNormalization(net.Flatten("x"), net.weight(3), net.weight(3), [0.1] * 3, [1.5] * 3),
    ],
)
@pytest.mark.parametrize("bypass", [0, 1])
def test_a_masked_input_reaches_no_weight_however_it_is_scaled(prepare, bypass):
    net = Net(x=[1, 1, 3])
    hidden = net.Tanh(net.MatMul(prepare(net), first := net.weight(3, 3)))
    model = net.model(y=net.dense(net.Concat(hidden, net.Flatten("x"), axis=1), 6, 2))
    choices = {"mask(x)": np.float32([1, 0, 1]), "bypass(layer1)": np.float32([bypass])}
    interpreter = Interpreter(dfc.load(model, train=True), choices)
    _, loss = interpreter.train({"x": np.float32([[[[0.5, np.nan, -1]]]]), "y": np.ones((1, 1, 2), np.float32)}, 1)
    assert np.isfinite(loss)
    assert all(np.isfinite(values).all() for values in interpreter.params.values())
    assert (interpreter.params[first] != net.weights[first]).any(1).tolist() == [not bypass, False, not bypass]


def positive(net, h):
    return net.Add(net.Mul(h, h), 1.0)


MIDDLES = {
    "steep leak": lambda net, h: net.LeakyRelu(h, alpha=2.5),
    "negative leak": lambda net, h: net.LeakyRelu(h, alpha=-0.5),
    "learnt leak": lambda net, h: net.PRelu(h, net.weight(4)),
    "gelu": lambda net, h: net.Gelu(h, approximate="tanh"),
    "clip": lambda net, h: net.Clip(h, -0.5, 0.7),
    "max and min": lambda net, h: net.Min(net.Max(h, net.dense("x", 3, 4)), net.dense("x", 3, 4)),
    "where": lambda net, h: net.Where(net.Less(h, 0.0), net.Tanh(h), net.Mul(h, h)),
    "a branch that is not finite": lambda net, h: net.Where(net.Less(0.0, h), net.Log(h), h),
    "quotients": lambda net, h: net.Div(net.Sub(1.0, h), net.Sqrt(positive(net, h))),
    "powers": lambda net, h: net.Add(net.Pow(h, 3.0), net.Pow(positive(net, h), 0.3)),
    "residual": lambda net, h: net.Add(h, net.dense(net.Tanh(h), 4, 4)),
    "shared weights": lambda net, h: net.MatMul(net.Tanh(net.MatMul(h, w := net.weight(4, 4))), net.Transpose(w)),
    "scaled gemm": lambda net, h: net.Gemm(h, net.weight(4, 4), net.weight(1, 4), alpha=0.5, beta=2.0),
    "weights on the left": lambda net, h: net.Transpose(net.Gemm(net.weight(4, 4), h, transB=1)),
    "concat and slice": lambda net, h: net.Slice(net.Concat(h, "x", h, axis=1), [10], [0], [1], [-3]),
    "gather": lambda net, h: net.Gather(h, [3, 0, 3, 3], axis=1),
    "batch norm": lambda net, h: net.BatchNormalization(h, net.weight(4), net.weight(4), [0.1] * 4, [1.5] * 4),
    "layer norm": lambda net, h: net.LayerNormalization(h, net.weight(4), net.weight(4)),
    "gain and shift": lambda net, h: net.Add(net.Mul(net.Mul(h, [2.0]), net.weight(4)), net.weight(4)),
    "sum": lambda net, h: net.Mul(h, net.ReduceMean(h, [1])),
    "extremes": lambda net, h: net.Add(net.Mul(h, net.ReduceMax(h, [1])), net.ReduceMin(h, [1])),
    "product": lambda net, h: net.Add(h, net.ReduceProd(h, [1])),
    "lookup": lambda net, h: net.Add(h, net.Gather(net.weight(3, 4), net.ArgMax("x", axis=1, keepdims=0))),
    "a step beside the path": lambda net, h: net.Mul(h, net.Sign(h)),
}


@pytest.mark.filterwarnings("ignore:invalid value encountered in log")
@pytest.mark.parametrize("name", MIDDLES)
def test_a_layer(name):
    net = Net(x=[1, 3])
    check(net.model(y=net.dense(MIDDLES[name](net, net.dense("x", 3, 4)), 4, 2)))


def test_attention_over_a_sequence():
    net = Net(x=[2, 3, 2])
    query, key, value = (net.Add(net.MatMul("x", net.weight(2, 2)), net.weight(2)) for _ in range(3))
    scores = net.Softmax(net.MatMul(net.Tanh(query), net.Transpose(net.Tanh(key), perm=[0, 2, 1])))
    check(net.model(y=net.MatMul(net.MatMul(net.MatMul(scores, value), net.weight(2, 2, 2)), net.weight(2))))


def test_vectors_and_one_neuron():
    net = Net(x=[3])
    hidden = net.Tanh(net.MatMul(net.weight(4, 3), net.Mul(net.Sub("x", [0.1, 0.2, 0.3]), [2.0, 3.0, 4.0])))
    check(net.model(y=net.Add(net.MatMul(hidden, net.weight(4, 1)), net.weight(1))))


@pytest.mark.parametrize("pool", ["MaxPool", "AveragePool"])
def test_convolutions(pool):
    net = Net(x=[1, 2, 7])
    first = net.Tanh(net.Conv("x", net.weight(2, 1, 3), net.weight(2), group=2, pads=[1, 1]))
    second = net.Conv(net.Pad(first, [0, 0, 2, 0, 0, 0], mode="reflect"), net.weight(2, 2, 2), strides=[2])
    check(net.model(y=net.dense(net.Flatten(getattr(net, pool)(second, kernel_shape=[2])), 6, 2)))


@pytest.mark.parametrize(("cell", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_sequence_through_a_cell(cell, gates):
    net = Net(x=[3, 1, 1])
    weights = net.weight(1, 2 * gates, 1), net.weight(1, 2 * gates, 2), net.weight(1, 4 * gates)
    check(net.model(y=net.dense(net.Reshape(getattr(net, cell)("x", *weights, hidden_size=2), [1, 6]), 6, 1)))


def two_heads():
    net = Net(a=[1, 2], b=[1, 1])
    trunk = net.Tanh(net.dense(net.Concat("a", "b", axis=1), 3, 3))
    head = net.dense(trunk, 3, 2)
    return net.model(y=head, trunk=trunk, best=net.ArgMax(head, axis=1))


def test_several_inputs_and_outputs():
    check(two_heads(), labelled=("y", "trunk"))


def test_labels_for_one_output_and_no_choices():
    check(two_heads(), train=dfc.Training(fit=["y"], masks=False, layers=False))


@pytest.mark.parametrize(
    ("last", "logarithms"), [(None, lambda y: log_softmax(y, -1)), ("Softmax", np.log), ("LogSoftmax", lambda y: y)]
)
def test_cross_entropy(last, logarithms):
    check(perceptron([2, 3, 4], ["Tanh"], last), lambda y, t: -(t * logarithms(y)).sum(), loss="cross-entropy")


def test_cross_entropy_survives_a_probability_of_zero():
    net = Net(x=[1, 2])
    model = net.model(y=net.Softmax(net.MatMul("x", net.constant(np.eye(2), "w"))))
    interpreter = Interpreter(dfc.load(model, train=True, loss="cross-entropy"))
    assert interpreter.train({"x": np.float32([[[500, 0]]]), "y": np.float32([[[0, 1]]])}, 1)[1] == 500
    assert interpreter.params["w0"].tolist() == [[-499, 500], [0, 1]]
