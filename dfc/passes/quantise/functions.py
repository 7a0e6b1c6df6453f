"""Smooth functions in fixed point: a table, with a straight line between its entries."""

from collections.abc import Callable
from math import ceil, log

import numpy as np

from dfc.analysis.expression import Expr, pick
from dfc.dialects.common import I32
from dfc.dialects.functions import FUNCTIONS
from dfc.passes.quantise.fixed import Arithmetic, Fixed
from dfc.passes.quantise.grids import step_for
from dfc.support.arrays import Array
from dfc.support.integers import Range

_MOST_ENTRIES, _PLAIN_ENTRIES = 4096, 256
_WIDEST_NORMALISED = 30


class Functions:
    def __init__(self, arithmetic: Arithmetic, bits: int) -> None:
        self._arithmetic, self._integers, self._bits = arithmetic, arithmetic.integers, bits

    def _table(self, x: Expr, last: int, function: Callable[[Array], Array]) -> Expr:
        """`function`, to about one unit, of an integer from 0 to `last`."""
        op, places = self._integers.op, 0 if last < _PLAIN_ENTRIES else last.bit_length() - 1

        def knots() -> Array:
            return np.arange((last >> places) + 1 + bool(places)) * 2.0**places

        while places and last >> places - 1 < _MOST_ENTRIES:
            ends, middles = function(knots()), function(knots()[1:] - 2.0 ** (places - 1))
            if np.abs((ends[1:] + ends[:-1]) / 2 - middles).max() <= 0.75:
                break
            places -= 1
        entries, index = np.rint(function(knots())).astype(I32), op("shift_right", x, places)
        if not places:
            return pick(index, entries)
        rise = op("mul", pick(index, np.diff(entries)), op("bit_and", x, (1 << places) - 1))
        line = op("add", pick(index, entries[:-1]), op("shift_right", op("add", rise, 1 << places - 1), places))
        return self._integers.bounded(line, Range.of(entries))

    def _over(self, value: Fixed, first: float, last: float, step: float, above: str) -> tuple[Expr, int, float]:
        """How many steps `value` lies above the start of a domain, the most it can, and that start."""
        integers, start = self._integers, np.floor(first / step) * step
        count = max(ceil((last - start) / step), 1)
        x = self._arithmetic.scaled(value.then("sub", np.asarray(start)), np.asarray(step))
        if above == "saturate":
            return integers.clip(integers.clip(x, 0, np.inf), 0, count, above), count, start
        return integers.clip(x, 0, count), count, start

    def squashed(self, function: str, value: Fixed) -> Fixed:
        """A sigmoid or a tanh, which needs no calibration: beyond the table it is flat."""
        tanh, evaluate = function == "tanh", FUNCTIONS[function].evaluate
        top = (1 << self._bits - tanh) - 1
        unit, reach = 1 / (top + 1), log(4 * (top + 1)) / (1 + tanh)
        step = unit * (1 if tanh else 4)
        x, count, start = self._over(value, -reach, reach, step, "clip")
        q = self._table(x, count, lambda n: np.clip(evaluate(start + n * step) / unit, -top, top))
        return Fixed(q, np.asarray(unit))

    def exp(self, value: Fixed, size: float) -> Fixed:
        """`size` is the largest result that is needed."""
        top = (1 << self._bits) - 1
        unit, step = step_for(size, top), 2.0**-self._bits
        x, count, start = self._over(value, log(unit / 4), log(top * unit), step, "saturate")
        # The last line may end beyond the range; the entries before it set the table's size.
        q = self._table(x, count, lambda n: np.minimum(np.exp(start + n * step) / unit, 2 * top))
        return Fixed(self._integers.clip(q, 0, top), np.asarray(unit))

    def _normalised(self, value: Fixed, stride: int) -> tuple[Expr, Expr, int, Array]:
        """A positive value as `m * 2^(stride * e) * scale`, with m from 1 up to 2^stride.

        Gives m - 1 with so many fraction bits, e, that number of bits, and the scale. Less than one unit counts as one.
        """
        integers, value = self._integers, self._arithmetic.plain(value)
        dropped = max(self._arithmetic.held(value).bits - _WIDEST_NORMALISED, 0)
        q = integers.clip(integers.op("shift_right", value.q, dropped), 1, np.inf)
        most, places = (integers.ranges.of(q).high.bit_length() - 1) // stride, self._bits + 1
        powers = np.arange(most + 1)
        power = integers.staircase(q, 1 << stride * powers[1:], powers)
        raised = integers.op("mul", integers.op("sub", most, power), stride)
        aligned = integers.bounded(integers.op("shift_left", q, raised), Range(0, (1 << stride * (most + 1)) - 1))
        extra = stride * most - places
        fraction = integers.op("shift_right" if extra > 0 else "shift_left", aligned, abs(extra))
        above = integers.bounded(integers.op("sub", fraction, 1 << places), Range(0, ((1 << stride) - 1 << places) - 1))
        return above, power, places, value.scale * 2.0**dropped

    def _of_mantissa(self, value: Fixed, stride: int, function: Callable[[Array], Array]) -> tuple[Expr, Expr, Array]:
        x, power, places, scale = self._normalised(value, stride)
        last = ((1 << stride) - 1 << places) - 1
        return self._table(x, last, lambda n: function(1 + n / 2.0**places) * 2.0**places), power, scale

    def quotient(self, dividend: Fixed | None, value: Fixed) -> Fixed:
        """With no dividend, the reciprocal."""
        integers, arithmetic = self._integers, self._arithmetic
        signed = arithmetic.extremes(value)[0] < 0
        q, power, scale = self._of_mantissa(arithmetic.alike("abs", value) if signed else value, 1, np.reciprocal)
        most = integers.ranges.of(power).high
        if dividend is not None:
            dividend = arithmetic.plain(arithmetic.narrow(dividend, 1))
            q, scale = integers.op("mul", q, dividend.q), scale / dividend.scale
        # Room below keeps the digits of a small quotient.
        room = min(most, 60 - integers.ranges.of(q).bits)
        q = integers.op("shift_right", integers.op("shift_left", q, room), power)
        if signed:
            q = integers.op("if_less", arithmetic.plain(value).q, 0, integers.op("neg", q), q)
        return Fixed(q, 2.0 ** (-self._bits - 1 - room) / scale)

    def sqrt(self, value: Fixed) -> Fixed:
        q, power, scale = self._of_mantissa(value, 2, np.sqrt)
        op = self._integers.op
        root = op("if_less", self._arithmetic.plain(value).q, 1, 0, op("shift_left", q, power))
        return Fixed(root, 2.0 ** (-self._bits - 1) * np.sqrt(scale))

    def log(self, value: Fixed) -> Fixed:
        q, power, scale = self._of_mantissa(value, 1, np.log)
        unit, powers = 2.0 ** (-self._bits - 1), np.arange(self._integers.ranges.of(power).high + 1)
        whole = pick(power, np.rint(powers * log(2) / unit).astype(I32))
        return Fixed(self._integers.op("add", q, whole), np.asarray(unit), np.log(scale))
