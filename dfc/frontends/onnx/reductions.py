"""Reductions, Softmax and ArgMax."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.frontends.onnx.node import Node, Value, Whole, handles
from dfc.support.arrays import LARGEST_FLOAT

_KINDS = {"ReduceMax": "maximum", "ReduceMin": "minimum", "ReduceProd": "product"}
_SUMS = ("Sum", "Mean", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")


def _kept(node: Node, value: SSAValue, axes: Sequence[int]) -> SSAValue:
    return node.builder.reshape(value, [1 if axis in axes else extent for axis, extent in enumerate(node.shape(0))])


@handles(*_KINDS, *(f"Reduce{name}" for name in _SUMS))
def _reduce(node: Node) -> Value:
    b, x, name = node.builder, node.tensor(0), node.proto.op_type.removeprefix("Reduce")
    everything = () if node.attribute("noop_with_empty_axes", 0) else range(len(node.shape(0)))
    axes = sorted({node.axis(axis) for axis in node.integers(1, "axes") or everything})
    if name == "LogSumExp":
        # An infinite peak would make NaN of a row that is wholly masked.
        peak = b.map("min", b.map("max", b.reduce("maximum", x, axes), -LARGEST_FLOAT), LARGEST_FLOAT)
        total = b.reduce("sum", b.map("exp", b.map("sub", x, _kept(node, peak, axes))), axes)
        result = b.map("add", b.map("log", total), peak)
    else:
        terms = b.map("abs", x) if name == "L1" else b.map("mul", x, x) if name in ("L2", "SumSquare") else x
        result = b.reduce(_KINDS.get(node.proto.op_type, "sum"), terms, axes)
    if name == "Mean":
        result = b.averaged(result, prod(node.shape(0)[axis] for axis in axes))
    elif name in ("L2", "LogSum"):
        result = b.map("sqrt" if name == "L2" else "log", result)
    return _kept(node, result, axes) if node.attribute("keepdims", 1) else result


@handles("ArgMax", "ArgMin")
def _argmax(node: Node) -> Value:
    b, x, axis = node.builder, node.tensor(0), node.axis(node.attribute("axis", 0))
    scores = x if node.proto.op_type == "ArgMax" else b.map("neg", x)
    index = b.argmax(scores, axis, bool(node.attribute("select_last_index", 0)))
    index = _kept(node, index, [axis]) if node.attribute("keepdims", 1) else index
    return Whole(index, np.dtype(np.int64), node.shape(0)[axis] - 1)


# On constants too, because ONNX's reference knows only the meaning of opset 13.
@handles("Softmax", "LogSoftmax", constants=True)
def _softmax(node: Node) -> Value:
    b, x, shape, log = node.builder, node.tensor(0), node.shape(0), node.proto.op_type == "LogSoftmax"
    if node.opset >= 13:
        return b.softmax(x, node.axis(node.attribute("axis", -1)), log)
    # Before opset 13 it spans all axes from `axis` on.
    axis = node.axis(node.attribute("axis", 1))
    return b.reshape(b.softmax(b.reshape(x, [prod(shape[:axis]), prod(shape[axis:])]), 1, log), shape)
