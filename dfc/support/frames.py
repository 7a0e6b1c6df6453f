"""How a tensor crosses a port in fixed, padded blocks, so that its length can be left to run time."""

from dataclasses import dataclass
from math import prod

import numpy as np

from dfc.support.arrays import PAD, Array, Shape, ceil_div
from dfc.support.host_types import word_type

RUN_TIME = -1
"""In a shape: a leading extent that each invocation chooses."""
NOMINAL_LENGTH = 65_536
"""The run-time length for which a design is timed."""
_MOST_BLOCKS, _MOST_ELEMENTS = 1 << 24, (1 << 31) - 1
"""Blocks may be counted in float32, and a position is an int32."""


@dataclass(frozen=True, eq=False)
class Frame:
    """Padding is zero. Narrow integers share a word, the first in its lowest bits; a scalar has a word to itself."""

    name: str
    dtype: str
    shape: Shape
    rows: int
    """The part of the leading extent that one block holds."""
    layout: Array
    """For each field of a block's words: the element of those rows that it is, or padding."""
    length: str | None = None
    """The name of a run-time extent. Frames that share it have the same length in each invocation."""
    header: bool = False
    """Whether one more block goes first. Its words are the number of blocks, and the rows in the last of them."""

    @property
    def fields(self) -> int:
        """In each word."""
        return 4 // np.dtype(self.dtype).itemsize if self.shape else 1

    @property
    def words(self) -> int:
        """In each block."""
        return self.layout.size // self.fields

    @property
    def columns(self) -> int:
        return prod(self.shape[1:])

    @property
    def longest(self) -> int:
        return min(_MOST_BLOCKS * self.rows, _MOST_ELEMENTS // self.columns)

    def extent(self, length: int) -> int:
        """The leading extent, if the run-time one is `length`."""
        return length if self.length is not None else prod(self.shape[:1])

    def blocks(self, length: int = NOMINAL_LENGTH) -> int:
        """Not counting the header."""
        return ceil_div(self.extent(length), self.rows)

    def total_words(self, length: int = NOMINAL_LENGTH) -> int:
        return (self.header + self.blocks(length)) * self.words

    def check(self) -> None:
        """Raises ValueError if the parts of the frame disagree."""
        if self.dtype not in ("float32", "int8", "int16", "int32", "uint8", "uint16", "uint32"):
            raise ValueError(f"a port cannot hold {self.dtype}")
        fixed = self.shape[self.length is not None :]
        if min(fixed, default=1) < 1 or (self.length is not None and self.shape[:1] != (RUN_TIME,)):
            raise ValueError(f"extents must be positive, but the first is {RUN_TIME} if the length has a name")
        elements = np.sort(self.layout[self.layout != PAD])
        whole = elements.size == self.rows * self.columns > 0 and np.array_equal(elements, np.arange(elements.size))
        if not whole or self.layout.ndim != 1 or self.layout.size % self.fields:
            raise ValueError("the layout must name each element of a block once, and fill whole words")

    @property
    def _field_type(self) -> np.dtype[np.generic]:
        return np.dtype(self.dtype) if self.fields > 1 else word_type(self.dtype)

    def pack(self, values: Array) -> Array:
        """[invocations, *shape] as [invocations, words], in the port's type."""
        count, extent = len(values), prod(values.shape[1:2])
        blocks, size = self.blocks(extent), self.rows * self.columns
        padded = np.zeros((count, blocks * size), self._field_type)
        padded[:, : extent * self.columns] = values.reshape(count, extent * self.columns)
        fields = np.zeros((count, self.header + blocks, self.layout.size), self._field_type)
        padded.reshape(count, blocks, size).take(self.layout, 2, fields[:, self.header :], "wrap")
        fields[..., self.layout == PAD] = 0
        words = fields.view(word_type(self.dtype))
        if self.header:
            words[:, 0, :2] = blocks, (extent - 1) % self.rows + 1
        return words.reshape(count, self.total_words(extent))

    def unpack(self, words: Array, length: int) -> Array:
        """The inverse of `pack`."""
        count, extent, blocks = len(words), self.extent(length), self.blocks(length)
        fields = words.view(self._field_type).reshape(count, self.header + blocks, self.layout.size)[:, self.header :]
        places = np.argsort(self.layout)[np.count_nonzero(self.layout == PAD) :]
        elements = fields.take(places, 2).reshape(count, blocks * places.size)[:, : extent * self.columns]
        return elements.astype(self.dtype).reshape(count, *(extent, *self.shape[1:])[: len(self.shape)])
