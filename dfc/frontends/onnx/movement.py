"""Ops that only move elements, and those that shape arithmetic starts from. They work on constants too."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import prod

import numpy as np
from onnx import TensorProto

from dfc.dialects.common import F32
from dfc.frontends.onnx.file import array_of
from dfc.frontends.onnx.node import Node, Value, dtype_of_value, handles, like, on_device, shape_of_value
from dfc.support.arrays import Array, ceil_div
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FOLDED, check_count, check_shape


def moved(node: Node, move: Callable[[Array], Array], value: Value) -> Value:
    """Apply a NumPy function that only moves elements."""
    return _moved_together(node, move, [value])


def _moved_together(node: Node, move: Callable[..., Array], values: Sequence[Value]) -> Value:
    if all(isinstance(value, np.ndarray) for value in values):
        return np.asarray(move(*values))
    return like(node.builder.rearrange(move, *(on_device(node.builder, value) for value in values)), *values)


def _reshaped(node: Node, shape: Sequence[int]) -> Value:
    return moved(node, lambda x: x.reshape(shape), node.value(0))


def _checked(shape: Sequence[int]) -> Sequence[int]:
    check_shape([max(extent, 1) for extent in shape])
    return shape


@handles("Identity", constants=True)
def _identity(node: Node) -> Value:
    return node.value(0)


@handles("Constant", constants=True)
def _constant(node: Node) -> Value:
    for name in ("value", "value_float", "value_floats", "value_int", "value_ints"):
        if (value := node.data(name)) is not None:
            return value
    raise SourceError("only dense numeric constants are supported")


@handles("Shape", constants=True)
def _shape(node: Node) -> Value:
    return np.array(node.shape(0)[node.attribute("start", 0) : node.attribute("end")], np.int64)


@handles("Size", constants=True)
def _size(node: Node) -> Value:
    return np.array(prod(node.shape(0)), np.int64)


@handles("ConstantOfShape", constants=True)
def _constant_of_shape(node: Node) -> Value:
    tensor = node.attribute("value")
    if not isinstance(tensor, TensorProto | None):
        raise SourceError("attribute 'value' must be a tensor")
    fill = np.zeros((), F32) if tensor is None else array_of(tensor).reshape(())
    return np.broadcast_to(fill, _checked(node.static(0).tolist()))


@handles("Range", constants=True)
def _range(node: Node) -> Value:
    start, limit, delta = (node.static(n).reshape(()) for n in range(3))
    if delta == 0:
        raise SourceError("its step is zero")
    (count,) = _checked([max(int(np.ceil((limit - start) / delta)), 0)])
    check_count(count, MAX_FOLDED, "its result, which is computed at compile time, has {} elements")
    return (start + delta * np.arange(count)).astype(start.dtype)


@handles("Reshape", constants=True)
def _reshape(node: Node) -> Value:
    keeps_zeros, old = node.attribute("allowzero", 0), node.shape(0)
    return _reshaped(node, [n if n or keeps_zeros else old[axis] for axis, n in enumerate(node.static(1).tolist())])


@handles("Flatten", constants=True)
def _flatten(node: Node) -> Value:
    axis, shape = node.attribute("axis", 1), node.shape(0)
    axis = axis if axis == len(shape) else node.axis(axis)
    return _reshaped(node, [prod(shape[:axis]), prod(shape[axis:])])


@handles("Squeeze", constants=True)
def _squeeze(node: Node) -> Value:
    axes = node.integers(1, "axes")
    if axes == [] and 1 in node.shape(0):
        raise SourceError("its list of axes is empty; runtimes disagree on whether that means all or none")
    return moved(node, lambda x: x.squeeze(None if axes is None else tuple(axes)), node.value(0))


@handles("Unsqueeze", constants=True)
def _unsqueeze(node: Node) -> Value:
    axes = tuple(node.integers(1, "axes") or ())
    return moved(node, lambda x: np.expand_dims(x, axes), node.value(0))


@handles("Transpose", constants=True)
def _transpose(node: Node) -> Value:
    axes = node.attribute("perm")
    return moved(node, lambda x: x.transpose(axes), node.value(0))


@handles("Concat", constants=True)
def _concat(node: Node) -> Value:
    axis, values = node.axis(node.attribute("axis")), [node.value(n) for n in range(len(node.inputs))]
    filled = [value for value in values if prod(shape_of_value(value))] or values
    _checked([sum(prod(shape_of_value(value)) for value in filled)])

    def join(*parts: Array) -> Array:
        return np.concatenate(parts, axis)

    return _moved_together(node, join, filled)


def _taken(node: Node, positions: Array, axis: int) -> Value:
    shape = node.shape(0)
    result = shape[:axis] + positions.shape + shape[axis + 1 :]
    if not prod(_checked(result)) and not isinstance(node.value(0), np.ndarray):
        return np.zeros(result, dtype_of_value(node.value(0)))
    return moved(node, lambda x: x.take(positions, axis), node.value(0))


@handles("Split", constants=True)
def _split(node: Node) -> Sequence[Value]:
    axis = node.axis(node.attribute("axis", 0))
    extent, count = node.shape(0)[axis], node.attribute("num_outputs", len(node.proto.output))
    share = ceil_div(extent, count)
    sizes = node.integers(1, "split") or [share] * (count - 1) + [extent - share * (count - 1)]
    if sum(sizes) != extent or min(sizes) < 0 or len(sizes) != len(node.proto.output):
        raise SourceError(f"sizes {sizes} do not split {extent} elements into {len(node.proto.output)} outputs")
    ends = accumulate(sizes, initial=0)
    return [_taken(node, np.arange(start, stop), axis) for start, stop in pairwise(ends)]


@handles("Slice", constants=True)
def _slice(node: Node) -> Value:
    starts, ends = node.integers(1, "starts") or [], node.integers(2, "ends") or []
    axes, steps = node.integers(3, "axes") or range(len(starts)), node.integers(4, "steps") or [1] * len(starts)
    shape = node.shape(0)
    cuts = [slice(None)] * len(shape)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Going backwards, ONNX clamps a start before the axis to its first element; Python would give nothing.
        cuts[node.axis(axis)] = slice(max(start, -shape[axis]), end, step)
    result = np.broadcast_to(np.zeros((), dtype_of_value(node.value(0))), shape)[tuple(cuts)]
    if not result.size and not isinstance(node.value(0), np.ndarray):
        return result
    return moved(node, lambda x: x[tuple(cuts)], node.value(0))


def gathered(node: Node, axis: int) -> Value:
    """Input 0 at the positions that input 1 gives. A position computed on the device is clamped to the axis."""
    positions, builder, shape = node.value(1), node.builder, node.shape(0)
    if isinstance(positions, np.ndarray):
        return _taken(node, positions, axis)
    index, rank = node.any_tensor(1), len(node.shape(1))
    index = builder.map("if_less", index, 0, builder.map("add", index, shape[axis]), index)
    table = on_device(builder, moved(node, lambda x: np.moveaxis(x, axis, 0), node.value(0)))
    found = like(builder.lookup(table, index), node.value(0))
    return moved(node, lambda x: np.moveaxis(x, range(rank), range(axis, axis + rank)), found)


@handles("Gather", constants=True)
def _gather(node: Node) -> Value:
    return gathered(node, node.axis(node.attribute("axis", 0)))


@handles("Expand", constants=True)
def _expand(node: Node) -> Value:
    shape = _checked(np.broadcast_shapes(node.shape(0), tuple(node.static(1).tolist())))
    return moved(node, lambda x: np.broadcast_to(x, shape), node.value(0))


@handles("Tile", constants=True)
def _tile(node: Node) -> Value:
    repeats: list[int] = node.static(1).tolist()
    _checked([extent * count for extent, count in zip(node.shape(0), repeats, strict=True)])
    return moved(node, lambda x: np.tile(x, repeats), node.value(0))
