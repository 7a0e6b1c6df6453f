"""Training on the emitted code of both targets, against back-propagation in NumPy."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from training.networks import Net, perceptron, samples, slopes, weights_in

import dfc

SIZES, KINDS = [5, 9, 9, 9, 3], ["Relu", "Tanh", "Sigmoid"]
ACTIVATIONS = {
    "Relu": (lambda z: np.maximum(z, 0), lambda a: a > 0),
    "Tanh": (np.tanh, lambda a: 1 - a * a),
    "Sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda a: a * (1 - a)),
    None: (lambda z: z, lambda a: 1),
}
MODEL = perceptron(SIZES, KINDS)
X, Y = (np.random.default_rng(n).normal(size=(11, n)).astype(np.float32) for n in (SIZES[0], SIZES[-1]))


class Oracle:
    """A perceptron whose layers are views of the top left corners of MODEL's weights."""

    def __init__(self, sizes=SIZES, kept=range(4)):
        self.weights = {name: array.astype(float) for name, array in weights_in(MODEL).items()}
        arrays, kinds = list(self.weights.values()), [*KINDS, None]
        self.layers = [
            (arrays[2 * n][:rows, :columns], arrays[2 * n + 1][:rows], *ACTIVATIONS[kinds[n]])
            for n, columns, rows in zip(kept, sizes, sizes[1:], strict=False)
        ]

    def forward(self, x):
        values = [x]
        for w, b, function, _ in self.layers:
            values.append(function(values[-1] @ w.T + b))
        return values

    def train(self, x, y, rate):
        values = self.forward(x)
        error = (values[-1] - y) / len(x)
        for n, (w, b, _, slope) in reversed(list(enumerate(self.layers))):
            delta = error * slope(values[n + 1])
            error = delta @ w
            w -= rate * delta.T @ values[n]
            b -= rate * delta.sum(0)
        return 0.5 * ((values[-1] - y) ** 2).sum() / len(x)

    def epoch(self, x, y, size, rate):
        return sum(
            self.train(x[n : n + size], y[n : n + size], rate) * len(x[n:][:size]) for n in range(0, len(x), size)
        ) / len(x)


def assert_weights(found, expected):
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=2e-5, err_msg=name)


@pytest.fixture(scope="module", params=["aie", "hls"])
def design(request):
    return dfc.compile(MODEL, target=request.param, train=dfc.Training(layers=True))


@pytest.mark.parametrize("seed", [None, 7])
def test_epochs_with_a_short_last_batch(design, seed):
    trained = dfc.train(design, {"x": X}, {"y": Y}, epochs=3, batch_size=4, learning_rate=0.1, shuffle=seed)
    oracle, rng = Oracle(), np.random.default_rng(seed)
    orders = [np.arange(11) if seed is None else rng.permutation(11) for _ in range(3)]
    assert trained.losses == pytest.approx([oracle.epoch(X[order], Y[order], 4, 0.1) for order in orders], rel=1e-4)
    assert trained.params.keys() == oracle.weights.keys()
    assert_weights(weights_in(trained.model()), oracle.weights)
    assert trained.stats["invocations"] == 33


def test_inference_between_batches_uses_the_new_weights_and_trains_nothing(design):
    oracle = Oracle()
    with design.start() as session:
        for count, rate in ((1, 0.2), (11, 0.05), (2, 0.1)):
            outputs = session.run({"x": X})
            assert outputs.keys() == {"y"}
            np.testing.assert_allclose(outputs["y"][:, 0], oracle.forward(X)[-1], atol=2e-5)
            loss = session.train({"x": X[:count]}, {"y": Y[:count]}, rate)
            assert loss == pytest.approx(oracle.train(X[:count], Y[:count], rate), rel=1e-4)
        assert_weights(session.read_params(), oracle.weights)


def test_loading_one_weight_keeps_what_the_others_learnt(design):
    oracle = Oracle()
    with design.start() as session:
        for _ in range(2):
            session.train({"x": X}, {"y": Y}, 0.1)
            oracle.train(X, Y, 0.1)
            oracle.weights["w2"][:] = np.eye(9)
            session.load({"w2": np.eye(9)} | dfc.subnetwork(design))
        assert_weights(session.read_params(), oracle.weights)
        np.testing.assert_allclose(session.run({"x": X})["y"][:, 0], oracle.forward(X)[-1], atol=2e-5)


def test_exported_layers(design):
    with design.start() as session:
        outputs = session.run({"x": X}, layers=True)
    for name, expected in zip(["layer1", "layer2", "layer3", "y"], Oracle().forward(X)[1:], strict=True):
        np.testing.assert_allclose(outputs[name][:, 0], expected, atol=2e-5, err_msg=name)


@pytest.mark.parametrize(
    ("bypass", "sizes", "kept"),
    [
        ([], [3, 7, 4, 6, 2], [0, 1, 2, 3]),
        (["layer2"], [3, 7, 6, 2], [0, 2, 3]),
        (["layer2", "layer3"], [3, 7, 2], [0, 3]),
    ],
)
def test_a_smaller_network(design, bypass, sizes, kept):
    """What lies behind a mask is NaN in the data, and stays as it was in the weights."""
    oracle, before = Oracle(sizes, kept), weights_in(MODEL)
    x, y = np.where(np.arange(5) < 3, X, np.nan), np.where(np.arange(3) < 2, Y, np.nan)
    with design.start() as session:
        session.load(dfc.subnetwork(design, {"x": 3, "layer1": 7, "layer2": 4, "layer3": 6, "y": 2}, bypass))
        for _ in range(2):
            assert session.train({"x": x}, {"y": y}, 0.1) == pytest.approx(oracle.train(X[:, :3], Y[:, :2], 0.1), 1e-4)
        outputs, weights = session.run({"x": x})["y"][:, 0], session.read_params()
        session.load(dfc.subnetwork(design))
        whole = session.run({"x": X})["y"][:, 0]
    np.testing.assert_allclose(outputs, np.pad(oracle.forward(X[:, :3])[-1], [(0, 0), (0, 1)]), atol=2e-5)
    assert_weights(weights, oracle.weights)
    for name, values in oracle.weights.items():
        assert np.array_equal(weights[name][values == before[name]], values[values == before[name]])
    (expected,) = ReferenceEvaluator(MODEL).run(None, {"x": X} | {name: weights[name] for name in before})
    np.testing.assert_allclose(whole, expected, atol=2e-5)


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_a_classifier_with_a_residual_link_and_batch_norm(target):
    net = Net(a=[1, 3], b=[1, 2])
    first = net.BatchNormalization(net.dense("a", 3, 4), net.weight(4), net.weight(4), [0.1] * 4, [1.5] * 4)
    first = net.LeakyRelu(first, alpha=0.1)
    joined = net.Concat(net.Add(first, net.Tanh(net.dense(first, 4, 4))), "b", axis=1)
    scores = net.Softmax(net.dense(joined, 6, 3))
    model = net.model(y=scores, best=net.ArgMax(scores, axis=1))
    inputs, classes = samples(model, 3), np.array([2, 0, 1])
    design = dfc.compile(model, target=target, train=True, loss="cross-entropy")
    trained = dfc.train(design, inputs, {"y": classes}, epochs=1, batch_size=3, learning_rate=0.5)
    loss, gradients = slopes(model, inputs, {"y": np.eye(3)[classes]}, lambda y, t: -(t * np.log(y)).sum())
    assert trained.losses == pytest.approx([loss], rel=1e-4)
    expected = {name: array - 0.5 * gradients.get(name, 0) for name, array in weights_in(model).items()}
    assert_weights(weights_in(trained.model()), expected)

    outputs = design.run(inputs, dfc.subnetwork(design, {"y": 2}))
    full = design.run(inputs)["y"] * [1, 1, 0]
    np.testing.assert_allclose(outputs["y"], full / full.sum(-1, keepdims=True), atol=1e-5)
    assert np.array_equal(outputs["best"].ravel(), full.argmax(-1).ravel())
