"""Convolutional networks as ONNX models: two usual ones, and seeded random ones with awkward sizes."""

from itertools import pairwise
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class _Network:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def constant(self, values: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape: int) -> str:
        return self.constant((self.rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def same(self, x: str, channels: int, filters: int, stride: int = 1) -> str:
        weights = self.weight(filters, channels, 3, 3), self.weight(filters)
        return self.node("Conv", x, *weights, pads=[1] * 4, strides=[stride] * 2)

    def model(self, shape: list[int]) -> onnx.ModelProto:
        """From the input `x` to the last node's output, which becomes `y`."""
        self.nodes[-1].output[0] = "y"
        x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, dims) for n, dims in (("x", shape), ("y", None)))
        graph = helper.make_graph(self.nodes, "cnn", [x], [y], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)

    def window(self, sizes: list[int], same: bool, pools: bool) -> tuple[dict[str, Any], list[int]]:
        """A window's attributes, and the sizes that it gives."""
        axes: list[tuple[int, ...]] = []
        for size in sizes:
            kernel, dilation, stride = (
                self.pick(1, 2, 3, 3, 4),
                self.pick(1, 1, 1, 2),
                1 if same else self.pick(1, 2, 3),
            )
            kernel, dilation = (kernel, dilation) if (kernel - 1) * dilation < size else (1, 1)
            reach = (kernel - 1) * dilation
            before, after = (int(self.rng.integers(kernel if pools else reach + 2)) for _ in range(2))
            before, after = (min(before, reach), reach - min(before, reach)) if same else (before, after)
            axes.append((kernel, dilation, stride, before, after, (size + before + after - reach - 1) // stride + 1))
        kernels, dilations, strides, befores, afters, results = map(list, zip(*axes, strict=True))
        return {"kernel_shape": kernels, "dilations": dilations, "strides": strides, "pads": befores + afters}, results

    def conv(self, x: str, shape: list[int], filters: int, same: bool = False) -> tuple[str, list[int]]:
        attributes, sizes = self.window(shape[2:], same, pools=False)
        groups = self.pick(1, 1, int(np.gcd(shape[1], filters)))
        weights = self.weight(filters, shape[1] // groups, *attributes["kernel_shape"])
        y = self.node("Conv", x, weights, self.weight(filters), group=groups, **attributes)
        return self.node("Relu", y) if self.pick(0, 1) else y, [shape[0], filters, *sizes]

    def layer(self, x: str, shape: list[int]) -> tuple[str, list[int]]:
        kind, filters = (
            self.pick("conv", "conv", "conv", "pool", "pool", "add", "join", "pad"),
            self.pick(1, 2, 3, 6, 8, 12, 16),
        )
        if kind == "conv":
            return self.conv(x, shape, filters)
        if kind == "pool":
            attributes, sizes = self.window(shape[2:], same=False, pools=True)
            name, more = self.pick(("MaxPool", {}), ("AveragePool", {"count_include_pad": self.pick(0, 1)}))
            return self.node(name, x, **attributes, **more), [*shape[:2], *sizes]
        if kind == "add":
            return self.node("Add", self.conv(*self.conv(x, shape, filters, True), shape[1], True)[0], x), shape
        if kind == "join":
            joined = self.node("Concat", self.conv(x, shape, filters, True)[0], x, axis=1)
            return joined, [shape[0], shape[1] + filters, *shape[2:]]
        widths = [[0, 0, *(int(self.rng.integers(min(size, 3))) for size in shape[2:])] for _ in range(2)]
        mode, fill = self.pick("constant", "edge", "reflect"), self.constant(np.float32(self.pick(0, 0.5)))
        padded = self.node("Pad", x, self.constant(np.ravel(widths)), fill, mode=mode)
        return padded, np.sum([shape, *widths], 0).tolist()


def random_cnn(seed: int) -> onnx.ModelProto:
    net = _Network(seed)
    sizes = net.pick(net.rng.integers(8, 40, 1), net.rng.integers(4, 13, 2), net.rng.integers(4, 13, 2)).tolist()
    x, shape = "x", [net.pick(1, 1, 1, 2), net.pick(1, 2, 3, 8), *sizes]
    given = shape
    if net.pick(0, 1):  # channels last
        given, x = (
            [shape[0], *sizes, shape[1]],
            net.node("Transpose", x, perm=[0, len(shape) - 1, *range(1, len(shape) - 1)]),
        )
    if net.pick(0, 0, 1):
        x = net.node("Mul", x, net.constant(np.float32(0.7)))
    for _ in range(net.pick(1, 2, 3, 4)):
        x, shape = net.layer(x, shape)
    head = net.pick("Identity", "Gemm", "Gemm", "GlobalAveragePool", "GlobalMaxPool")
    if head == "Gemm":
        net.node(head, net.node("Flatten", x), net.weight(5, int(np.prod(shape[1:]))), transB=1)
    else:
        net.node(head, x)
    return net.model(given)


def plain_cnn(size: int, channels: list[int]) -> onnx.ModelProto:
    """Each 3 x 3 convolution is followed by a ReLU and a 2 x 2 maximum, and the last by a dense layer."""
    net, x = _Network(0), "x"
    for pair in pairwise(channels):
        x = net.node("MaxPool", net.node("Relu", net.same(x, *pair)), kernel_shape=[2, 2], strides=[2, 2])
    net.node("Gemm", net.node("Flatten", x), net.weight(10, channels[-1] * (size >> len(channels) - 1) ** 2), transB=1)
    return net.model([1, channels[0], size, size])


def residual_cnn(size: int, width: int) -> onnx.ModelProto:
    """A stem on three channels, a residual block, a strided convolution, a global average and a dense layer."""
    net = _Network(0)
    stem = net.node("Relu", net.same("x", 3, width))
    block = net.node("Add", net.same(net.node("Relu", net.same(stem, width, width)), width, width), stem)
    x = net.node("Relu", net.same(net.node("Relu", block), width, 2 * width, stride=2))
    net.node("Gemm", net.node("Flatten", net.node("GlobalAveragePool", x)), net.weight(10, 2 * width), transB=1)
    return net.model([1, 3, size, size])


def samples(model: onnx.ModelProto, count: int) -> dict[str, Any]:
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim]
    return {"x": np.random.default_rng(1).normal(size=(count, *shape)).astype(np.float32)}
