"""Writes integer expressions that cannot overflow: each is i32 where its worst case fits, and i64 elsewhere."""

import numpy as np
from numpy.typing import ArrayLike

from dfc.analysis.expression import Expr, call, literal, read
from dfc.analysis.graph import Graph
from dfc.analysis.ranges import Ranges
from dfc.dialects.common import I32, LONG
from dfc.support.arrays import Array, Shape, narrowed
from dfc.support.integers import Range

Operand = Expr | Array | int
WORD = Range.full(I32)


class NotInteger(Exception):
    """An operation has no integer form here. The message says why."""


class Integers:
    def __init__(self, graph: Graph, extents: Shape, rank: int) -> None:
        self.graph, self.extents, self.rank = graph, extents, rank
        self.ranges = Ranges(graph, extents, rank)

    def spread(self, values: ArrayLike) -> Array:
        """`values` with an axis for each loop, of length 1 wherever they do not vary."""
        return narrowed(np.array(values, ndmin=len(self.extents)))

    def varies_by_term(self, values: ArrayLike) -> bool:
        """Whether they differ along a reduction loop."""
        return max(self.spread(values).shape[self.rank :], default=1) > 1

    def constant(self, values: ArrayLike) -> Expr:
        array = self.spread(values)
        if not (np.abs(array.astype(float)) < 2.0**61).all():
            raise NotInteger("a constant needs over 62 bits")
        array = array.astype(LONG)
        if not Range.of(array).within(WORD):
            return self.op("add", self.op("shift_left", array >> 30, 30), array & (1 << 30) - 1)
        return literal(array.item(), I32) if array.size == 1 else read(self.graph.elements.constant(array, I32))

    def op(self, function: str, *operands: Operand) -> Expr:
        first, *rest = (value if isinstance(value, Expr) else self.constant(value) for value in operands)
        if function == "mul" and not isinstance(factor := operands[1], Expr):
            mantissas, exponents = np.frexp(factor)
            if (mantissas == 0.5).all():
                return self.op("shift_left", first, exponents - 1)
            if (np.asarray(factor) == -1).all():
                return self.op("neg", first)
        if function in ("add", "sub", "shift_left", "shift_right") and self.ranges.of(rest[0]) == (0, 0):
            return first if not isinstance(operands[1], Expr) else self._typed(function, first, *rest)
        return self._typed(function, first, *rest)

    def _typed(self, function: str, *args: Expr) -> Expr:
        far = function == "shift_right" and self.ranges.of(args[1]).high > 31
        words = all(self.ranges.dtype(arg) == I32 for arg in args)
        if words and not far and self._fits(short := call(function, *args)):
            return short
        return self._shortened(call(function, *map(self._long, args)))

    def _fits(self, expr: Expr) -> bool:
        bounds = self.ranges.unwrapped(expr)
        return bounds is not None and Range.of(*bounds).within(WORD)

    def _long(self, expr: Expr) -> Expr:
        return expr if self.ranges.dtype(expr) == LONG else call("to_long", expr)

    def _shortened(self, expr: Expr) -> Expr:
        if self.ranges.unwrapped(expr) is None:
            raise NotInteger("a value needs over 62 bits")
        return call("to_int", expr) if self._fits(expr) else expr

    def sum(self, values: Expr, weights: Array) -> Expr:
        """Over the reduction loops."""
        factors = [values] if (weights == 1).all() else [self.constant(weights), values]
        if len(factors) == 1 and values.op == "mul":
            factors = list(values.args)

        def total(factors: list[Expr]) -> Expr:
            return call("sum", call("mul", *factors) if factors[1:] else factors[0])

        if all(self.ranges.dtype(factor) == I32 for factor in factors):
            short = total(factors)
            if (not factors[1:] or self._fits(short.args[0])) and self.ranges.partial(short) != WORD:
                return short
        long = total(list(map(self._long, factors)))
        if self.ranges.partial(long) == Range.full(LONG):
            raise NotInteger("a sum needs over 62 bits")
        return self._shortened(long)

    def clip(self, value: Expr, low: Array | float, high: Array | float, function: str = "clip") -> Expr:
        """A limit that `value` cannot pass, such as an infinite one, costs nothing."""
        held = self.ranges.of(value)
        low, high = (np.asarray(np.clip(end, np.asarray(low), np.asarray(high))) for end in held)
        raises, lowers = (low > held.low).any(), (high < held.high).any()
        if (raises and lowers) or (function == "saturate" and (raises or lowers)):
            return self.op(function, value, low, high)
        return self.op("max", value, low) if raises else self.op("min", value, high) if lowers else value

    def bounded(self, value: Expr, held: Range) -> Expr:
        """`value`, which is known to lie in `held`."""
        return value if self.ranges.of(value).within(held) else self.op("bounded", value, *held)

    def staircase(self, value: Expr, thresholds: Array, levels: Array) -> Expr:
        """`levels[n]`, where `value` reaches n of the ascending `thresholds`."""
        if not len(thresholds):
            return self.constant(levels[0])
        half = len(thresholds) // 2
        below = self.staircase(value, thresholds[:half], levels[: half + 1])
        above = self.staircase(value, thresholds[half + 1 :], levels[half + 1 :])
        return self.op("if_less", value, thresholds[half], below, above)
