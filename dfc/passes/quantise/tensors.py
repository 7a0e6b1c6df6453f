"""What has become of each element of the float program."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dfc.analysis.elements import Elements, Kind
from dfc.dialects.common import I32
from dfc.passes.quantise.integers import WORD
from dfc.support.arrays import Array, narrowed
from dfc.support.integers import Range


@dataclass(frozen=True)
class Coded:
    """A table of integer elements, each of which stands for `q * scale + offset`."""

    table: Array
    held: Range
    scale: Array
    offset: Array = field(default_factory=partial(np.zeros, ()))


def _filled(values: Array, known: Array) -> Array:
    """`values`, continued where they are not known so that they vary along as few axes as they can."""
    values = np.where(known, values, np.nan)
    for axis in reversed(range(values.ndim)):
        least, most = (extreme.reduce(values, axis, keepdims=True) for extreme in (np.fmin, np.fmax))
        values = least if np.array_equal(least, most, equal_nan=True) else values
    return np.where(np.isnan(values), np.nanmax(values), values)


class Tensors:
    """An element that is neither moved nor coded stays as it is."""

    def __init__(self, elements: Elements) -> None:
        self._elements, size = elements, elements.size
        self._new, self._coded = np.arange(size, dtype=np.int32), np.zeros(size, bool)
        self._scale, self._offset = np.ones(size), np.zeros(size)
        self._low, self._high = np.zeros(size, np.int32), np.zeros(size, np.int32)

    def define(self, old: Array, new: Array | Coded) -> None:
        self._coded[old] = isinstance(new, Coded)
        self._new[old] = new.table if isinstance(new, Coded) else new
        if isinstance(new, Coded):
            self._scale[old], self._offset[old] = new.scale, new.offset
            self._low[old], self._high[old] = new.held

    def moved(self, table: Array) -> Array:
        return self._new[table]

    def is_coded(self, table: Array) -> Array:
        return self._coded[table]

    def coded(self, table: Array) -> Coded | None:
        """If `table` holds integers, and otherwise only constants, such as padding."""
        mine, constant = self._coded[table], self._elements.where(table, Kind.CONSTANT)
        if not mine.any() or not (mine | constant).all():
            return None
        held = Range.of(self._low[table[mine]], self._high[table[mine]])
        if mine.all():
            return Coded(self._new[table], held, narrowed(self._scale[table]), narrowed(self._offset[table]))
        scale, offset = (_filled(values[table], mine) for values in (self._scale, self._offset))
        values = np.zeros(table.shape)
        values[constant] = self._elements.values(table[constant])
        levels = (values - offset) / scale
        # An infinity only pads an extreme, for which the end of the range serves.
        levels = np.where(np.isinf(levels), np.clip(levels, *held), levels)
        fits = (np.abs(levels - np.rint(levels)) <= 2.0**-22 * np.abs(levels)) & (np.abs(levels) <= WORD.high)
        integers, positions = np.unique(np.where(fits, np.rint(levels), 0)[constant], return_inverse=True)
        new = self._new[table]
        new[constant] = self._elements.constant(integers, I32)[positions]
        return Coded(new, Range.of(held, integers), scale, narrowed(np.where(mine | fits, offset, values)))
