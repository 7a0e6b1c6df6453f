"""Random ONNX models, with ONNX Runtime or the qonnx executor as their oracle."""

import numpy as np
from frontends.onnx_models import reference
from onnx import TensorProto, helper, numpy_helper
from quantised.graphs import DOMAIN, Net

from fuzz.case import INVOCATIONS, Case, Dice, stateless

_ACTIVATIONS = "Relu LeakyRelu Elu Celu Selu Gelu Sigmoid HardSigmoid Tanh HardSwish Mish Softplus Softsign Erf Neg Abs"
_REDUCTIONS = ["Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp"]


class RandomModel(Dice):
    """Each op is a method that takes the name of a value and its shape, and gives those of its result."""

    def __init__(self, seed):
        super().__init__(seed)
        self.nodes, self.weights = [], []

    def case(self, ops, most, last=None):
        shape = [self.extent(4) for _ in range(self.pick(0, 1, 1, 2))] + [self.extent(12)]
        self.pool = [("x", shape)]
        for _ in range(self.rng.integers(1, most + 1)):
            x, given = self.pool[-1] if self.chance(0.75) else self.pick(*self.pool)
            self.pool.append(getattr(self, self.pick(*ops))(x, given))
        if last:
            self.pool.append(getattr(self, last)(*self.pool[-1]))
        outputs = dict.fromkeys([self.pool[-1][0], self.pick(*self.pool[1:])[0]][: self.pick(1, 1, 2)])
        ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        source = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self.nodes, "random", source, ports, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        inputs = {"x": self.normal(INVOCATIONS, *shape)}
        return stateless(model, inputs, reference(model, inputs), reading={"reloadable": self.chance(0.2)})

    def node(self, kind, *inputs, results=1, **attributes):
        """An input that is not a name becomes a constant."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.asarray(value, np.float32 if isinstance(value, float) else None)
                self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
            names.append(value if isinstance(value, str) else self.weights[-1].name)
        outputs = [f"t{len(self.nodes)}_{n}" for n in range(results)]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs if results > 1 else outputs[0]

    def weight(self, *shape, terms):
        return self.normal(*shape) / np.float32(terms**0.5)

    def like(self, shape):
        """An earlier value of that shape, or a constant that broadcasts to it."""
        constant = self.normal(*[self.pick(n, n, 1) for n in shape][self.pick(0, 1) :])
        return self.pick(constant, *(name for name, other in self.pool[:-1] if other == shape))

    def dense(self, x, shape):
        width, length = self.extent(), shape[-1]
        if len(shape) != 2:
            return self.node("MatMul", x, self.weight(length, width, terms=length)), [*shape[:-1], width]
        flip = self.pick(0, 1)
        w, bias = self.weight(width, shape[1 - flip], terms=shape[1 - flip]), self.normal(width)
        y = self.node("Gemm", x, w, bias, alpha=self.pick(1.0, -0.5), beta=self.pick(1.0, 2.0), transA=flip, transB=1)
        return y, [shape[flip], width]

    def activation(self, x, shape):
        if self.chance(0.2):
            return self.node(self.pick("Softmax", "LogSoftmax"), x, axis=int(self.rng.integers(len(shape)))), shape
        if self.chance(0.2):
            base = self.node("Add", self.node("Abs", self.node("Tanh", x)), 0.5)
            forms = ["Sqrt"], ["Log"], ["Exp"], ["Reciprocal"], ["Pow", self.pick(-2.0, 0.3, 3.0)]
            kind, *exponent = self.pick(*forms)
            return self.node(kind, base, *exponent), shape
        return self.node(self.pick(*_ACTIVATIONS.split()), x), shape

    def step(self, x, shape):
        """Noise keeps the argument off the edges, where rounding would decide."""
        noisy = self.node("Add", x, self.normal(*shape))
        if self.chance(0.5):
            return self.node(self.pick("Floor", "Ceil", "Round", "Sign", "ThresholdedRelu"), noisy), shape
        if self.chance(0.5):
            axis, last = int(self.rng.integers(len(shape))), self.pick(0, 1)
            index = self.node(self.pick("ArgMax", "ArgMin"), noisy, axis=axis, select_last_index=last)
            return self.node("Gather", self.normal(shape[axis]), index), [*shape[:axis], 1, *shape[axis + 1 :]]
        test = self.node(self.pick("Less", "Greater", "LessOrEqual"), noisy, self.like(shape))
        test = self.node(self.pick("And", "Or", "Xor"), test, self.node("Not", self.node("Less", noisy, 0.3)))
        return self.node("Where", test, x, self.like(shape)), shape

    def join(self, x, shape):
        return self.node(self.pick("Add", "Sub", "Mul", "Max", "Min", "Sum", "PRelu"), x, self.like(shape)), shape

    def normalise(self, x, shape):
        if len(shape) > 1 and self.chance(0.5):
            gain, bias, mean, spread = self.normal(4, shape[1])
            return self.node("BatchNormalization", x, gain, bias, mean, 0.5 + abs(spread)), shape
        return self.node("LayerNormalization", x, *self.normal(2, shape[-1]), epsilon=0.01), shape

    def reduce(self, x, shape):
        axes = self.rng.permutation(len(shape))[: self.pick(1, 1, 2)].tolist()
        y = self.node(f"Reduce{self.pick(*_REDUCTIONS)}", x, axes)
        return y, [1 if n in axes else extent for n, extent in enumerate(shape)]

    def move(self, x, shape):
        axis, kind = int(self.rng.integers(len(shape))), self.pick("Transpose", "Flatten", "Slice", "Gather", "Concat")
        if kind == "Transpose":
            order = self.rng.permutation(len(shape)).tolist()
            return self.node(kind, x, perm=order), [shape[n] for n in order]
        if kind == "Flatten":
            return self.node(kind, x, axis=axis), [int(np.prod(part)) for part in (shape[:axis], shape[axis:])]
        if kind == "Slice":
            start, stride = int(self.rng.integers(shape[axis])), self.pick(1, 2, -1, -3)
            y, length = (
                self.node(kind, x, [start], [999 * stride], [axis], [stride]),
                len(range(shape[axis])[start::stride]),
            )
        elif kind == "Gather":
            length = self.extent(9)
            y = self.node(kind, x, self.rng.integers(-shape[axis], shape[axis], length), axis=axis)
        else:
            y, length = self.node(kind, self.activation(x, shape)[0], x, axis=axis), 2 * shape[axis]
        return y, [*shape[:axis], length, *shape[axis + 1 :]]

    def recurrent(self, x, shape):
        steps, batch, length = shape[0] if len(shape) > 1 else 1, int(np.prod(shape[1:-1])), shape[-1]
        (kind, gates), size = self.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4)), self.extent(9)
        direction = self.pick("forward", "forward", "forward", "reverse", "bidirectional")
        ways, attributes = 1 + (direction == "bidirectional"), {"hidden_size": size, "direction": direction}
        attributes |= {"linear_before_reset": self.pick(0, 1)} if kind == "GRU" else {}
        attributes |= {"clip": 0.8} if self.chance(0.15) else {}
        inputs = [self.node("Reshape", x, [steps, batch, length])]
        inputs += [self.weight(ways, gates * size, n, terms=n) for n in (length, size)]
        inputs += [
            self.pick("", self.normal(ways, 2 * gates * size)),
            "",
            self.pick("", self.normal(ways, batch, size)),
        ]
        if kind == "LSTM":
            inputs += [self.pick("", self.normal(ways, batch, size)), self.pick("", "", self.normal(ways, 3 * size))]
        every, *last = self.node(kind, *inputs, results=2 + (kind == "LSTM"), **attributes)
        if self.chance(0.5):
            return self.pick(*last), [ways, batch, size]
        return self.node("Reshape", every, [steps, ways * batch, size]), [steps, ways * batch, size]


_ORDINARY = ["dense", "activation", "step", "join", "normalise", "reduce", "move"]


def onnx(seed, _folder):
    return RandomModel(seed).case([*_ORDINARY, "dense", "activation", "move"], 6)


def recurrent(seed, _folder):
    return RandomModel(seed).case(_ORDINARY + ["recurrent"] * 14, 2)


def fixed(seed, _folder):
    """A float model in fixed point, calibrated on the inputs that it then gets."""
    case = RandomModel(seed).case([op for op in _ORDINARY if op != "step"] + ["recurrent"], 3)
    options = {"bits": 18 + seed % 7, "calibrate": case.inputs}
    return Case(case.source, case.inputs, case.expected, 3e-3, options=options)


class _Quantised(Dice):
    """Scales are powers of two and biases lie on a grid, so that float32 is exact and results must be equal."""

    def __init__(self, seed):
        super().__init__(seed)
        image = [self.extent(3), *(2 + self.extent(4) for _ in range(2))]
        self.shape = image if self.chance(0.35) else [self.extent()]
        self.net = Net(*self.shape, seed=seed)

    def quantiser(self, x, scale):
        net, kind, bits = self.net, self.pick(*["quant"] * 6, "bipolar", "linear", "trunc"), self.pick(2, 3, 4, 6, 8)
        scale = scale * 2.0 ** (self.pick(1, 2, 3) - bits)
        if kind == "bipolar":
            return net.node(f"{DOMAIN}.BipolarQuant", x, scale)
        if kind == "linear":
            zero = self.pick(np.int8(0), np.int8(-5), np.uint8(0), np.uint8(100))
            return net.node("DequantizeLinear", net.node("QuantizeLinear", x, scale, zero), scale, zero)
        if kind == "trunc":
            fine = net.quant(x, scale, bits + 2)
            return net.node(
                f"{DOMAIN}.Trunc", fine, scale, 0, bits + 2, bits, rounding_mode=self.pick("FLOOR", "ROUND")
            )
        mode = self.pick(*["ROUND"] * 3, "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN")
        return net.quant(x, scale, bits, self.pick(0, 0, 0, 1, 3), self.pick(0, 1, 1), self.pick(0, 1), mode)

    def weights(self, *shape, channels):
        bits = self.pick(1, 2, 2, 3, 4, 6)
        scale = 2.0 ** (1 - bits - self.rng.integers(0, 3, self.pick((), channels)))
        return self.net.quant(self.net.normal(*shape, spread=0.4), scale, bits, narrow=self.pick(0, 1) * (bits > 1))

    def grid(self, *shape):
        return np.rint(self.normal(*shape) * 32) / 64

    def layer(self, x):
        net, shape, width = self.net, self.shape, self.extent(12)
        kind = self.pick("conv", "conv", "pool", "flatten") if len(shape) > 1 else self.pick("dense", "dense", "skip")
        if kind == "flatten":
            self.shape = [int(np.prod(shape))]
            return self.layer(net.node("Flatten", x))
        if kind == "pool":
            size = min(2, *shape[1:])
            self.shape = [shape[0], *(n // size for n in shape[1:])]
            return net.node(self.pick("MaxPool", "AveragePool"), x, kernel_shape=[size] * 2, strides=[size] * 2)
        if kind == "conv":
            size, pad, width = min(self.extent(3), *shape[1:]), self.pick(0, 1), min(width, 4)
            self.shape = [width, *(n + 2 * pad - size + 1 for n in shape[1:])]
            w = self.weights(width, shape[0], size, size, channels=(width, 1, 1, 1))
            return net.node("Conv", x, w, self.grid(width), pads=[pad] * 4, kernel_shape=[size] * 2)
        self.shape = shape if kind == "skip" else [width]
        y = net.node("MatMul", x, self.weights(*shape, *self.shape, channels=(1, *self.shape)))
        if kind == "skip":
            return net.node(self.pick("Add", "Sub", "Max", "Mul"), self.quantiser(y, 2), x)
        return net.node("Add", y, self.grid(width)) if self.chance(0.6) else y

    def case(self):
        net, samples = self.net, 1.5 * self.normal(4 * INVOCATIONS, *self.shape)
        ties = self.rng.random(samples.shape) < 0.3
        samples, x = np.where(ties, np.rint(samples * 16) / 16, samples), self.quantiser("x", 1)
        for last in [False] * self.pick(0, 0, 1, 1, 2) + [True]:
            x = self.layer(x)
            if self.chance(0.3):
                x = net.node("Mul", x, self.grid(self.shape[0], *[1] * (len(self.shape) - 1)) * 4 // 1)
            x = self.pick(lambda x: x, lambda x: net.node("Relu", x), lambda x: net.node("Clip", x, -0.75, 1.5))(x)
            x = x if last and self.chance(0.4) else self.quantiser(x, 2)
        expected = net.expected(samples, x)
        return Case(net.model(x), {"x": samples[:, None]}, expected, 0, {"reloadable": self.chance(0.1)})


def quantised(seed, _folder):
    return _Quantised(seed).case()
