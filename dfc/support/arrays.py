"""Array aliases, and the index arithmetic that several layers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

PAD = -1
"""In a table of element numbers: a position that holds nothing."""
LARGEST_FLOAT = float(np.finfo(np.float32).max)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def next_power_of_two(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


def numbered(shape: Sequence[int], start: int = 0) -> Array:
    """An array whose elements count up from `start` in row-major order."""
    return np.arange(start, start + int(np.prod(shape, dtype=np.int64)), dtype=np.int32).reshape(shape)


def take(values: Array, table: Array, fill: float = 0) -> Array:
    """The elements of `values` that `table` numbers, with `fill` at its padding."""
    picked = np.asarray(values.ravel()[table])
    return np.where(table == PAD, picked.dtype.type(fill), picked) if table.min(initial=0) < 0 else picked


def in_rows(table: Array, width: int) -> Array:
    """`table` flattened and cut into rows of `width`, the last one padded."""
    flat = table.ravel()
    return np.append(flat, np.full(-flat.size % width, PAD, flat.dtype)).reshape(-1, width)


def widened(rows: Array, width: int) -> Array:
    """`rows` with each row padded to `width`."""
    wide = np.full((*rows.shape[:-1], width), PAD, rows.dtype)
    wide[..., : rows.shape[-1]] = rows
    return wide


def distinct(table: Array) -> Array:
    """The entries of `table` other than padding, once each, in order of first appearance."""
    flat = table[table != PAD]
    return flat[np.sort(np.unique(flat, return_index=True)[1])]


def narrowed(table: Array) -> Array:
    """`table` with each axis along which it does not vary cut to length 1."""
    for axis, extent in enumerate(table.shape):
        if extent > 1:
            first = table.take([0], axis)
            if np.array_equal(table.take([1], axis), first) and (table == first).all():
                table = first
    return table


def affine_fit(table: Array, known: Array | None = None) -> tuple[int, Shape] | None:
    """An offset and strides that give `table` wherever it is `known`, if this finds any."""
    table, known = table.astype(np.int64), np.broadcast_to(True if known is None else known, table.shape)
    if not known.any():
        return 0, (0,) * table.ndim
    strides: list[int] = []
    for axis in range(table.ndim):
        values, valid = table.swapaxes(0, axis), known.swapaxes(0, axis)
        steps = (values[1:] - values[:-1])[valid[1:] & valid[:-1]]
        strides.append(int(steps[0]) if steps.size else 0)
    offsets: Array = np.asarray(table - affine_table(0, strides, table.shape))[known]
    return (int(offsets[0]), tuple(strides)) if (offsets == offsets[0]).all() else None


def affine_table(offset: int, strides: Sequence[int], shape: Sequence[int]) -> Array:
    table = np.full((1,) * len(shape), offset, np.int64)
    for stride, index in zip(strides, np.indices(shape, sparse=True), strict=True):
        table = table + stride * index
    return table
