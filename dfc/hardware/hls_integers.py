"""How integer arithmetic is built on an FPGA, whatever its family and clock."""

from typing import NamedTuple

import numpy as np

from dfc.support.arrays import Array
from dfc.support.integers import Range, digit_counts

ADDER_INPUTS = 3
_WIDEST_LUT_MULTIPLIER = 10
_MOST_DIGITS = 2
"""A constant with no more signed digits than this never takes a multiplier."""


class Level(NamedTuple):
    """Operators of one kind, side by side."""

    function: str
    widths: tuple[int, ...]
    lanes: int


def is_wiring(function: str, by_constant: bool) -> bool:
    """`by_constant` says whether the last operand is one."""
    moves = function in ("shift_left", "shift_right", "bit_and")
    return function in ("bounded", "to_int", "to_long") or (moves and by_constant)


def takes_dsp(*widths: int) -> bool:
    """Whether a product of operands this wide does."""
    return max(widths) > _WIDEST_LUT_MULTIPLIER


def multiplied(weights: Array, bits: int, fabric: bool) -> Array:
    """Which constant weights of values this wide go to DSP blocks. Each of the others is a few shifted copies."""
    return (digit_counts(weights) > _MOST_DIGITS) & (not fabric and takes_dsp(bits, Range.of(weights).bits))


def adder_levels(terms: Array, bits: int, widest: int) -> list[Level]:
    """The trees that sum so many terms each, of about `bits` bits."""
    levels: list[Level] = []
    while terms.max(initial=0) > 1:
        bits = min(bits + 2, widest)
        adders = terms // ADDER_INPUTS + (terms % ADDER_INPUTS > 1)
        levels.append(Level("add", (bits,) * min(int(terms.max()), ADDER_INPUTS), int(adders.sum())))
        terms = -(-terms // ADDER_INPUTS)
    return levels


def dot_levels(weights: Array, bits: int, widest: int, starts: bool, fabric: bool) -> list[Level]:
    """What forms the sums of `weights`, one row for each, with values of `bits` bits. Zero weights take nothing."""
    products, weight_bits = multiplied(weights, bits, fabric), Range.of(weights).bits
    terms = np.where(products, 1, digit_counts(weights)).sum(1) + starts
    if not products.any():
        return adder_levels(terms, bits + 1, widest)  # copies with the same shift are added first
    return [Level("mul", (bits, weight_bits), int(products.sum())), *adder_levels(terms, bits + weight_bits, widest)]
