"""Rewrites the constants of element-wise nests, so that an AI Engine needs fewer instructions and less memory."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from dfc.analysis.elements import Elements, Kind
from dfc.analysis.expression import Expr, call, read, retable, rewrite, walk
from dfc.analysis.graph import Compute
from dfc.dialects.common import F32
from dfc.support.arrays import Array

_LARGEST_RATIO = 2.0**27


def factored(nest: Compute, elements: Elements) -> Compute:
    """A sum `c x + s y` that is only added to others becomes `c (x + s/c y)`, whose product joins those additions.

    A butterfly then takes six multiply-adds, not eight (Linzer and Feig, 1993).
    """
    users = defaultdict[Expr, list[str]](list, {root: ["result"] for root in nest.exprs})
    for expr in walk(nest.exprs):
        for arg in expr.args:
            users[arg].append(expr.op)

    @cache
    def ratio(c: Expr, s: Expr) -> Expr | None:
        if not all(e.op == "read" and elements.is_constant(e.table) and elements.dtype(e.table) == F32 for e in (c, s)):
            return None
        with np.errstate(all="ignore"):
            values = elements.values(s.table) / elements.values(c.table)
        return read(elements.constant(values)) if (np.abs(values) <= _LARGEST_RATIO).all() else None

    def rule(expr: Expr) -> Expr:
        added = len(users[expr]) > 1 and {expr.op, *users[expr]} <= {"add", "sub"}
        if not added or any(arg.op != "mul" for arg in expr.args):
            return expr
        (x, c), (y, s) = (arg.args for arg in expr.args)
        return expr if (tangent := ratio(c, s)) is None else call(expr.op, x, y * tangent) * c

    return replace(nest, exprs=rewrite(nest.exprs, rule))


class Pool:
    """Numbers constants anew, as if they were params, so that the IR shows which entries are one and the same.

    A table that equals another, forwards or backwards, gets that one's numbers. Shared taps and the two halves of
    symmetric ones then take one place in a core that reads both.
    """

    def __init__(self, elements: Elements) -> None:
        self._elements, self._first = elements, elements.size
        self._tables: dict[bytes, Array] = {}
        self._values = np.zeros(0, F32)

    def held(self, nest: Compute) -> Compute:
        return replace(nest, exprs=retable(nest.exprs, self._table))

    def _table(self, table: Array) -> Array:
        if not self._elements.is_constant(table) or self._elements.dtype(table) != F32:
            return table
        values = self._elements.values(table).ravel()
        if values.tobytes() not in self._tables:
            numbers = self._elements.new(values.shape, F32, Kind.PARAM)
            self._tables |= {values[::-1].tobytes(): numbers[::-1], values.tobytes(): numbers}
            self._values = np.append(self._values, values)
        return self._tables[values.tobytes()].reshape(table.shape)

    def holds(self, table: Array) -> bool:
        return 0 <= int(table.max()) - self._first < self._values.size

    def values(self, table: Array) -> Array:
        return self._values[table - self._first]
