"""The `tensor` dialect, and `linalg.broadcast`."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects import tensor
from xdsl.dialects.linalg.ops import BroadcastOp
from xdsl.ir import Operation, SSAValue

from dfc.dialects.common import int_of, ints_of, require, shape_of
from dfc.passes.upstream.values import Writer, form_of
from dfc.support.arrays import Array, Shape

_RESHAPES = ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape")
NAMES = (
    *_RESHAPES,
    *("tensor.empty", "tensor.splat", "tensor.from_elements", "tensor.concat"),
    *("tensor.extract_slice", "tensor.insert_slice", "tensor.pad", "linalg.broadcast"),
)


def import_movement(writer: Writer, op: Operation, operands: Sequence[SSAValue]) -> SSAValue:
    """The operands of `tensor.pad` end with what its body yields. An index has been refused, so all is static."""
    shape, dtype = form_of(op.result_types[0])
    match op:
        case tensor.EmptyOp():
            return writer.literal(np.zeros(shape), dtype)
        case tensor.SplatOp():
            return writer.spread(operands[0], shape)
        case tensor.FromElementsOp():
            return writer.joined(lambda *parts: np.reshape(parts, shape), *operands)
        case tensor.ConcatOp():
            return writer.joined(lambda *parts: np.concatenate(parts, int_of(op.dim)), *operands)
        case tensor.ExtractSliceOp():
            window = _window(op, shape_of(operands[0]))
            return writer.moved(lambda x: x[window].reshape(shape), operands[0])
        case tensor.InsertSliceOp():
            window = _window(op, shape)

            def insert(part: Array, whole: Array) -> Array:
                whole = whole.copy()
                whole[window] = part.reshape(whole[window].shape)
                return whole

            return writer.joined(insert, *operands)
        case tensor.PadOp():
            widths = list(zip(ints_of(op.static_low), ints_of(op.static_high), strict=True))

            def pad(x: Array, fill: Array) -> Array:
                return np.pad(x, widths, constant_values=fill)

            return writer.joined(pad, *operands)
        case BroadcastOp():
            added = ints_of(op.dimensions)
            return writer.moved(lambda x: np.broadcast_to(np.expand_dims(x, added), shape), operands[0])
        case _:
            return writer.moved(lambda x: x.reshape(shape), operands[0])


def _window(op: tensor.ExtractSliceOp | tensor.InsertSliceOp, shape: Shape) -> tuple[Array, ...]:
    ranges: list[Array] = []
    for offset, size, stride, extent in zip(
        ints_of(op.static_offsets), ints_of(op.static_sizes), ints_of(op.static_strides), shape, strict=True
    ):
        inside = 0 < size <= extent and all(0 <= end < extent for end in (offset, offset + stride * (size - 1)))
        require(inside, f"the slice leaves a tensor of shape {list(shape)}")
        ranges.append(offset + stride * np.arange(size))
    return np.ix_(*ranges)
