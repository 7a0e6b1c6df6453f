"""The worst-case range of each integer in a nest's body, for each iteration.

A nest stands alone: what it reads may be any i32, unless it is a constant or `bounded` says more.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np

from dfc.analysis.expression import Expr
from dfc.analysis.graph import Graph
from dfc.dialects.common import F32, LONG, DType
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.support.arrays import Array, Shape
from dfc.support.integers import Range

Bounds = tuple[Array, Array]
_SAFE = 2.0**62


def _corners(function: Callable[..., Array], *args: Bounds) -> Bounds:
    """For a function that only rises or only falls along each argument."""
    values = [function(*corner) for corner in product(*args)]
    return reduce(np.minimum, values), reduce(np.maximum, values)


class Ranges:
    def __init__(self, graph: Graph, extents: Shape, rank: int) -> None:
        self._graph, self._extents, self._rank = graph, extents, rank
        self._bounds: dict[Expr, Bounds] = {}
        self._dtypes: dict[Expr, DType] = {}

    def dtype(self, expr: Expr) -> DType:
        if expr not in self._dtypes:
            if expr.op in ("read", "literal", "pick"):
                self._dtypes[expr] = self._graph.dtype(expr)
            else:
                function, operand = FUNCTIONS.get(expr.op), self.dtype(expr.args[0])
                self._dtypes[expr] = operand if function is None else function.gives(operand)
        return self._dtypes[expr]

    def of(self, expr: Expr) -> Range:
        return Range.of(*self.bounds(expr))

    def bits(self, expr: Expr) -> int:
        return 32 if self.dtype(expr) == F32 else self.of(expr).bits

    def bounds(self, expr: Expr) -> Bounds:
        if expr not in self._bounds:
            self._bounds[expr] = self._wrapped(expr, self.unwrapped(expr))
        return self._bounds[expr]

    def _wrapped(self, expr: Expr, bounds: Bounds | None) -> Bounds:
        full = Range.full(self.dtype(expr))
        fits = bounds is not None and Range.of(*bounds).within(full)
        return bounds if bounds and fits else (np.asarray(full.low), np.asarray(full.high))

    def partial(self, total: Expr) -> Range:
        """Of every part of a reduction, in whatever order it is formed."""
        args = [self.bounds(arg) for arg in total.args]
        if total.op == "sum":
            args = [(np.minimum(low, 0), np.maximum(high, 0)) for low, high in args]
            return Range.of(*self._wrapped(total, self._sum(*args)))
        return self.of(total) if total.op == "product" else Range.hull(map(self.of, total.args))

    def _sum(self, term: Bounds, start: Bounds | None = None) -> Bounds | None:
        axes, ends = tuple(range(self._rank, len(self._extents))), list[Array]()
        for end, first in zip(term, start or (0, 0), strict=True):
            shape = (1,) * (len(self._extents) - end.ndim) + end.shape
            terms = np.broadcast_to(end, shape[: self._rank] + self._extents[self._rank :])
            if np.max(np.abs(terms.astype(float)).sum(axes, keepdims=True) + np.abs(np.asarray(first, float))) > _SAFE:
                return None
            ends.append(terms.sum(axes, keepdims=True) + first)
        return ends[0], ends[1]

    def unwrapped(self, expr: Expr) -> Bounds | None:
        """The bounds if the result's type were wide enough; None if they are unknown or huge."""
        elements = self._graph.elements
        if expr.op == "literal":
            return np.asarray(int(expr.value)), np.asarray(int(expr.value))
        if expr.op == "read":
            values = elements.values(expr.table).astype(LONG) if elements.is_constant(expr.table) else None
            return None if values is None else (values, values)
        if expr.op == "pick":
            return np.asarray(int(expr.entries.min())), np.asarray(int(expr.entries.max()))
        if self.dtype(expr.args[0]) == F32 or expr.op == "product":
            return None
        args = [self.bounds(arg) for arg in expr.args]
        if expr.op == "sum":
            return self._sum(*args)
        if expr.reduces:
            axes, pick = tuple(range(self._rank, len(self._extents))), REDUCTIONS[expr.op].ufunc
            low, high = (pick.reduce(np.array(end, ndmin=len(self._extents)), axes, keepdims=True) for end in args[0])
            return _corners(pick, (low, high), args[1]) if args[1:] else (low, high)
        return _function(expr.op, args, 8 * self.dtype(expr).itemsize - 1)


def _function(function: str, args: list[Bounds], longest_shift: int) -> Bounds | None:
    (low, high), *rest = args
    match function:
        case "to_int" | "to_long":
            return low, high
        case "if_less":
            return np.minimum(rest[1][0], rest[2][0]), np.maximum(rest[1][1], rest[2][1])
        case "bit_and":
            return _masked(*args)
        case "shift_right":
            return _corners(
                np.right_shift, args[0], (rest[0][0].clip(0, longest_shift), rest[0][1].clip(0, longest_shift))
            )
        case "shift_left":
            powers = [2 ** end.clip(0, 62) for end in rest[0]]
            return _function("mul", [args[0], (powers[0], powers[1])], longest_shift)
        case _:
            evaluate = FUNCTIONS[function].evaluate
            rough = _corners(evaluate, *((a.astype(float), b.astype(float)) for a, b in args))
            if max(np.abs(end).max() for end in rough) > _SAFE:
                return None
            least, most = _corners(evaluate, *args)
            return (np.where((low < 0) & (high > 0), 0, least) if function == "abs" else least), most


def _masked(a: Bounds, b: Bounds) -> Bounds:
    """A bitwise and never exceeds an operand that is not negative."""
    first, second = Range.of(*a), Range.of(*b)
    if highs := [operand.high for operand in (first, second) if operand.low >= 0]:
        return np.asarray(0), np.asarray(min(highs))
    return np.asarray(-1 << max(~first.low, ~second.low).bit_length()), np.asarray(max(first.high, second.high))
