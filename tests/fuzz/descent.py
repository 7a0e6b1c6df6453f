"""Random models that train. Their oracle is finite differences on ONNX's reference evaluator, in float64."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from scipy import special

import dfc
from dfc.interpreter import Interpreter
from fuzz.case import INVOCATIONS, Dice
from fuzz.models import RandomModel

_OPS = [*["dense", "activation", "join"] * 2, "normalise", "reduce", "move", "convolve", "recurrent"]
_LAYERS = "MatMul", "Gemm", "Conv", "RNN", "GRU", "LSTM"
_STEP, _RATE = 1e-6, 0.03


class LayerNormalization(OpRun):
    """The evaluator's own versions of these three ops round to float32."""

    def _run(self, x, gain, bias, epsilon, **_defaults):
        return ((x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + epsilon) * gain + bias,)


class Erf(OpRun):
    def _run(self, x):
        return (special.erf(x),)


class Gelu(OpRun):
    def _run(self, x, approximate):
        return (x * special.ndtr(x),)


class _Trainable(RandomModel):
    def convolve(self, x, shape):
        channels, length = int(np.prod(shape[:-1])), shape[-1]
        filters, size, pad, stride = self.extent(4), min(self.extent(3), length), self.pick(0, 1), self.pick(1, 1, 2)
        w, x = self.weight(filters, channels, size, terms=channels * size), self.node("Reshape", x, [1, -1, length])
        y = self.node("Conv", x, w, self.normal(filters), pads=[pad] * 2, strides=[stride])
        length = (length + 2 * pad - size) // stride + 1
        if length > 1 and self.chance(0.5):
            y, length = self.node(self.pick("MaxPool", "AveragePool"), y, kernel_shape=[2], strides=[2]), length // 2
        return y, [1, filters, length]

    def classes(self, x, shape):
        size, classes = int(np.prod(shape)), 1 + self.extent(9)
        return self.node("MatMul", self.node("Flatten", x, axis=0), self.weight(size, classes, terms=size)), [
            1,
            classes,
        ]


class _Descent(Dice):
    def __init__(self, seed, case, loss):
        super().__init__(seed)
        self.case, self.loss = case, loss
        self.evaluator = ReferenceEvaluator(case.source, new_ops=[LayerNormalization, Erf, Gelu])
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in case.source.graph.initializer}
        self.labels = {name: self.rng.random(y.shape, np.float32) for name, y in case.expected.items()}

    def outputs(self, weights, sample):
        given = weights | {"x": self.case.inputs["x"][sample]}
        wide = {name: array.astype(float) if array.dtype.kind == "f" else array for name, array in given.items()}
        return dict(zip(self.labels, self.evaluator.run(list(self.labels), wide), strict=True))

    def agrees(self):
        """With ONNX Runtime. The evaluator lacks some forms of the cells, and ignores some of their attributes."""
        with suppress(NotImplementedError, RuntimeError, ValueError):
            found = self.outputs(self.weights, 0)
            return all(np.allclose(found[name], y[0], 1e-4, 1e-4) for name, y in self.case.expected.items())
        return False

    def mean_loss(self, weights, batch, labels):
        outputs = [self.outputs(weights, sample) for sample in batch]
        pairs = [(found[name], labels[name][n]) for n, found in enumerate(outputs) for name in labels]
        if self.loss == "cross-entropy":
            return -sum((label * special.log_softmax(y)).sum() for y, label in pairs) / len(batch)
        return sum(((y - label) ** 2).sum() for y, label in pairs) / 2 / len(batch)

    def check(self, design):
        """The second batch shows whether the first update reached every copy of a weight, and cleared the totals."""
        interpreter = Interpreter(dfc.load(self.case.source, **self.case.options))
        with design.start() as session:
            for batch in np.split(np.arange(INVOCATIONS), [self.pick(1, 3)]):
                inputs = {"x": self.case.inputs["x"][batch]}
                labels = {port.name: self.labels[port.name][batch] for port in design.manifest.labels}
                loss, before = session.train(inputs, labels, _RATE), self.weights
                self.weights = before | session.read_params()
                np.testing.assert_allclose(loss, self.mean_loss(before, batch, labels), 1e-3, 1e-4, err_msg="the loss")
                interpreter.train(inputs | labels, _RATE)
                for name, expected in interpreter.params.items():
                    slope = (before[name] - self.weights[name]) / _RATE
                    error = 1e-3 * max(np.linalg.norm(slope), 0.1)
                    np.testing.assert_allclose(self.weights[name], expected, 0, _RATE * error, err_msg=name)
                    # Along a random direction, a wrong element shows as surely as in the whole gradient.
                    along = self.rng.standard_normal(slope.shape)
                    moved = (before | {name: before[name] + step * along} for step in (_STEP, -_STEP))
                    up, down = (self.mean_loss(weights, batch, labels) for weights in moved)
                    found, wanted = (slope * along).sum(), (up - down) / (2 * _STEP)
                    blur = 4 * np.spacing(up) / _STEP  # once a model has diverged, its loss swamps the step
                    assert abs(found - wanted) <= error + blur, f"the slope in {name} is {found}, not {wanted}"


def training(seed, _folder):
    seeds = np.random.default_rng(seed)
    while True:
        model = _Trainable(seeds.integers(1 << 31))
        loss = model.pick("squared-error", "squared-error", "cross-entropy")
        case = model.case(_OPS, 4, last="classes" if loss == "cross-entropy" else model.pick("dense", "activation"))
        descent = _Descent(seed, case, loss)
        if any(node.op_type in _LAYERS for node in model.nodes) and descent.agrees():
            fit = [model.pool[-1][0]] * (loss == "cross-entropy")
            choices = dfc.Training(fit=fit, masks=model.chance(0.5), layers=model.pick(None, False, True))
            descent.case = replace(case, reading={}, options={"train": choices, "loss": loss}, then=descent.check)
            return descent.case
