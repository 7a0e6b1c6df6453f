"""The ranges of integers, and their digits."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dfc.support.arrays import Array

_WIDEST_UNSIGNED = 31
"""From 32 bits up, AMD's types compare an unsigned value with a signed one as C does, which is wrong for negatives."""


class Range(NamedTuple):
    """Both ends are included."""

    low: int
    high: int

    @staticmethod
    def of(*values: ArrayLike) -> "Range":
        return Range(min(int(np.min(v)) for v in values), max(int(np.max(v)) for v in values))

    @staticmethod
    def full(dtype: DTypeLike) -> "Range":
        half = 1 << 8 * np.dtype(dtype).itemsize - 1
        return Range(-half, half - 1)

    @staticmethod
    def hull(ranges: Iterable["Range"]) -> "Range":
        lows, highs = zip(Range(0, 0), *ranges, strict=True)
        return Range(min(lows), max(highs))

    @property
    def signed(self) -> bool:
        return self.low < 0 or self.high >> _WIDEST_UNSIGNED > 0

    @property
    def bits(self) -> int:
        """Of the narrowest type that holds it."""
        return max(max(self.high, ~self.low, 0).bit_length() + self.signed, 1)

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    def within(self, other: "Range") -> bool:
        return other.low <= self.low and self.high <= other.high


def is_bipolar(values: Array) -> bool:
    """Whether they are -1 and 1, which a table holds in one bit each."""
    return bool((np.abs(values) == 1).all() and values.min() < values.max())


def stored_bits(values: Array) -> int:
    return 1 if is_bipolar(values) else Range.of(values).bits


def signed_digits(value: int) -> list[tuple[int, int]]:
    """The fewest pairs of a place and a sign whose powers of two sum to `value`."""
    digits: list[tuple[int, int]] = []
    place = 0
    while value:
        if value & 1:
            digits.append((place, 2 - (value & 3)))
            value -= digits[-1][1]
        value, place = value >> 1, place + 1
    return digits


def digit_counts(values: Array) -> Array:
    """The length of `signed_digits` for each value."""
    sizes = np.abs(values.astype(np.int64))
    return np.bitwise_count(3 * sizes ^ sizes).astype(np.int64)
