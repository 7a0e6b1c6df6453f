"""Rounds a value that is held as an integer, with all that was done to it since: a shift, thresholds or a product."""

import numpy as np

from dfc.analysis.expression import Expr
from dfc.passes.quantise.fixed import FLOAT_BITS, Arithmetic, Fixed, fraction_bits, is_whole
from dfc.passes.quantise.integers import Integers
from dfc.support.arrays import Array
from dfc.support.integers import Range
from dfc.support.rounding import ROUNDINGS

_CHEAP_THRESHOLDS, _MOST_THRESHOLDS = 7, 15
_MOST_SEARCHED = 1 << 20
"""Thresholds, over all channels."""


def requantise(arithmetic: Arithmetic, value: Fixed, rounding: str) -> Fixed:
    integers, held = arithmetic.integers, arithmetic.held(value)
    places = fraction_bits([value.scale, value.offset], 30)
    reach = held.magnitude * np.abs(value.scale).max() + np.abs(value.offset).max()
    shifts = (np.frexp(value.scale)[0] == 0.5).all() and is_whole(value.offset / value.scale)
    if places is None or rounding == "bipolar" or not (shifts or reach * 2.0**places <= 2**FLOAT_BITS):
        # The program's float32 operations round, so follow them step by step.
        if (exact := _Steps(integers, value, rounding).expression()) is not None:
            return Fixed(exact)
        places = max(FLOAT_BITS - 2 - int(max(map(abs, arithmetic.extremes(value)))).bit_length(), 2)
    if rounding == "bipolar":
        return Fixed(integers.op("if_less", arithmetic.scaled(value, np.asarray(2.0**-places)), 0, -1, 1))
    return Fixed(_shifted(arithmetic, value, places, rounding))


def _shifted(arithmetic: Arithmetic, value: Fixed, places: int, rounding: str) -> Expr:
    """Rounds `value` from so many fraction bits."""
    integers, step = arithmetic.integers, np.asarray(2.0**-places)
    op, half, almost = integers.op, (1 << places) // 2, (1 << places) - 1
    low, high = ROUNDINGS[rounding](value.low), ROUNDINGS[rounding](value.high)
    below, above = {
        "floor": (0, 0),
        "ceil": (almost, almost),
        "trunc": (almost, 0),
        "round_away": (0, almost),
        "round": (half, half),
        "round_half_away": (almost - half, half),
        "round_half_in": (half, almost - half),
    }[rounding]
    if below != above and (low < 0).any():
        fine = arithmetic.scaled(Fixed(value.q, value.scale, value.offset), step)
        raised = op("add", fine, op("if_less", fine, 0, below, above))
    else:
        raised = arithmetic.scaled(Fixed(value.q, value.scale, value.offset + above * step), step)
    whole = op("shift_right", raised, places)
    if rounding != "round" or not places:
        return integers.clip(whole, low, high)
    # A tie has left no fraction, and went up. Clearing the last bit takes an odd result back down.
    top = float(high.max())
    if not low.any() and (high == top).all() and np.frexp(top + 1)[0] == 0.5 and top < 2**30:
        # Bits above an unsigned range rule a tie out, so it can be found while the value is clipped.
        rest = (1 << max(integers.ranges.bits(raised), places)) - 1 & ~(int(top) << places)
        clipped = integers.clip(whole, low, high)
        return op("if_less", op("bit_and", raised, rest), 1, op("bit_and", clipped, -2), clipped)
    return integers.clip(op("if_less", op("bit_and", raised, almost), 1, op("bit_and", whole, -2), whole), low, high)


class _Steps:
    """The integers at which the result steps up. `rising` is q, negated in the channels whose scale is negative."""

    def __init__(self, integers: Integers, value: Fixed, rounding: str) -> None:
        self._integers, self._value, self._rounding = integers, value, ROUNDINGS[rounding]
        self._signs = integers.spread(np.where(value.scale < 0, -1, 1))
        held = integers.ranges.of(value.q)
        self._first, self._last = (np.where(self._signs > 0, a, -b) for a, b in (held, held[::-1]))
        self._least, self._most = self._level(self._first), self._level(self._last)
        self._bipolar = rounding == "bipolar"

    def _level(self, rising: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._rounding(self._value.in_float32(rising * self._signs)).astype(np.float64)

    def _thresholds(self, levels: Array) -> Array:
        """For each level and channel, the first `rising` that reaches it, or one beyond the last."""
        low, high = self._first, self._last + 1
        while (low < high).any():
            middle = (low + high) >> 1
            reached = (self._level(middle) >= levels) | (low == high)
            low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
        return low

    def expression(self) -> Expr | None:
        low, high = self._least.min(), self._most.max()
        if not (high - low + 1) * self._least.size <= _MOST_SEARCHED or max(-low, high) >= 2**FLOAT_BITS:
            return None
        levels = np.array([-1, 1]) if self._bipolar else np.arange(int(low), max(int(high), int(low) + 1) + 1)
        levels = levels.reshape(-1, *(1,) * self._signs.ndim)
        thresholds = self._thresholds(levels[1:])
        if len(thresholds) > _CHEAP_THRESHOLDS:
            for ends in ((low, high), (self._least, self._most)):
                if (line := self._line(levels[1:], thresholds, *ends)) is not None:
                    return line
        if len(thresholds) > _MOST_THRESHOLDS:
            return None
        rises = self._signs > 0
        ascending = np.where(rises, thresholds, 1 - thresholds[::-1])
        return self._integers.staircase(self._value.q, ascending, np.where(rises, levels, levels[::-1]))

    def _line(self, levels: Array, thresholds: Array, low: Array, high: Array) -> Expr | None:
        """`clip((q * factor + offset) >> places, low, high)` with the narrowest factors that give every threshold."""
        integers, slope = self._integers, np.minimum(np.abs(self._value.scale), len(levels) + 1)
        slope = np.where(self._least == self._most, 0, slope)
        reaches, misses = (thresholds <= self._last) & (levels > low), (thresholds > self._first) & (levels <= high)
        spare, never = 60 - Range.of(thresholds).bits, 1 << 62
        for places in range(60 - Range.of(levels).bits):
            factor = np.rint(slope * 2.0**places).astype(np.int64)
            if Range.of(factor).bits > min(spare, 31):
                return None
            needed = (levels << places) - thresholds * factor
            least, most = np.where(reaches, needed, -never).max(0), np.where(misses, needed + factor - 1, never).min(0)
            if (least <= most).all():
                offset = np.where(least > -never, least, np.where(most < never, most, 0))
                line = integers.op("add", integers.op("mul", self._value.q, factor * self._signs), offset)
                return integers.clip(integers.op("shift_right", line, places), low, high)
        return None
