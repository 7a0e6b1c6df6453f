"""Integer operators of an HLS pipeline, each as wide as its worst case needs."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.ranges import Ranges
from dfc.dialects import vitis
from dfc.dialects.common import F32, I32, LONG, DType, lanes_of
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.hls_integers import ADDER_INPUTS
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.support.arrays import Array, next_power_of_two
from dfc.support.integers import Range

_SIGNS = Range(-1, 1)


def is_integer(expr: Expr, ranges: Ranges) -> bool:
    """Whether it is an operator on integers that gives one, or a table read."""
    return expr.op == "pick" or (bool(expr.args) and F32 not in (ranges.dtype(expr), ranges.dtype(expr.args[0])))


def operator_of(expr: Expr, ranges: Ranges) -> tuple[str, tuple[int, ...]]:
    """The function that computes `expr`, and the order of its operands."""
    if expr.op == "mul":
        for order in ((0, 1), (1, 0)):
            if ranges.of(expr.args[order[1]]).within(_SIGNS):
                return "times_sign", order
    return "clip" if expr.op == "saturate" else expr.op, tuple(range(len(expr.args)))


def constant_factor(graph: Graph, compute: Compute, total: Expr, unroll: Sequence[int]) -> tuple[Array, Expr] | None:
    """If each lane of a sum of products has the same weight in every step: the weights' table, and the other factor."""
    term, loops = total.args[0], list(zip(compute.extents, unroll, strict=True))
    if total.op != "sum" or term.op != "mul" or any(extent % factor for extent, factor in loops[compute.rank :]):
        return None
    for weight, other in (term.args, term.args[::-1]):
        table = (weight.args[0] if weight.op == "to_long" else weight).table
        whole = table.size and all(n in (1, factor) for n, factor in zip(table.shape, unroll, strict=True))
        if whole and graph.elements.is_constant(table):
            return table, other
    return None


class IntegerOperators:
    def __init__(self, process: ProcessBuilder, compute: Compute) -> None:
        self.graph, self._process = Graph(process.elements), process
        self.ranges = Ranges(self.graph, compute.extents, compute.rank)

    def map(self, expr: Expr, args: Sequence[SSAValue]) -> SSAValue:
        if expr.op == "pick":
            return self._pick(expr, args[0])
        function, order = operator_of(expr, self.ranges)
        return self._map(function, [args[n] for n in order], self.ranges.of(expr))

    def _map(self, function: str, args: Sequence[SSAValue], held: Range) -> SSAValue:
        return self._process.value(vitis.MapOp(function, args, held=held))

    def _pick(self, expr: Expr, index: SSAValue) -> SSAValue:
        process, entries, inside = self._process, expr.entries, Range(0, len(expr.entries) - 1)
        if not self.ranges.of(expr.args[0]).within(inside):
            index = self._map("clip", [index, *(process.splat(end, lanes_of(index), I32) for end in inside)], inside)
        # Idle lanes hold any index that the wires can carry.
        rows = np.pad(entries, (0, next_power_of_two(len(entries)) - len(entries)), "edge")[:, None]
        return process.value(vitis.PickOp(process.filled("table", process.elements.constant(rows, rows.dtype)), index))

    def _constant(self, value: int, lanes: int, dtype: DType) -> SSAValue:
        """`value`; or beyond i32, a power of two that is at least as far from zero."""
        shift = 0 if Range(value, value).within(Range.full(I32)) else min(abs(value).bit_length(), 62)
        value = int(np.sign(value)) if shift else value
        vector = self._process.splat(value, lanes, I32)
        vector = self._map("to_long", [vector], Range(value, value)) if dtype == LONG else vector
        if shift:
            places = self._constant(shift, lanes, dtype)
            return self._map("shift_left", [vector, places], Range(value << shift, value << shift))
        return vector

    def identity(self, total: Expr, lanes: int) -> SSAValue:
        """For an extreme, the other end of its range will do, and keeps the wires few."""
        held = self.ranges.partial(total)
        value = {"sum": 0, "product": 1, "maximum": held.low, "minimum": held.high}[total.op]
        return self._constant(value, lanes, self.ranges.dtype(total))

    def combine(self, total: Expr, *args: SSAValue) -> SSAValue:
        return self._map(REDUCTIONS[total.op].combine, args, self.ranges.partial(total))

    def tree(self, total: Expr, terms: SSAValue, width: int, starts: bool) -> SSAValue:
        """Sum groups of `width` lanes, three at a time. With `starts`, the last group is the sum's start."""
        shuffle, partial = self._process.shuffle, self.ranges.partial(total)
        term, start = (Range.hull(map(self.ranges.of, args)) for args in (total.args[:1], total.args[1 : 1 + starts]))
        summed = 1
        while (count := lanes_of(terms) // width) > 1:
            inputs, summed = min(count, ADDER_INPUTS), summed * ADDER_INPUTS
            part = count // inputs * width
            low, high = summed * term.low + start.low, summed * term.high + start.high
            wraps = partial == Range.full(self.ranges.dtype(total))
            held = partial if wraps else Range(max(low, partial.low), min(high, partial.high))
            groups = [shuffle([terms], np.arange(n * part, (n + 1) * part)) for n in range(inputs)]
            parts, left = [self._map("add", groups, held)], np.arange(inputs * part, count * width)
            if left.size == 2 * width:
                parts.append(self._map("add", [shuffle([terms], half) for half in np.split(left, 2)], held))
            elif left.size:
                parts.append(shuffle([terms], left))
            terms = shuffle(parts, np.arange(sum(map(lanes_of, parts))))
        return terms

    def dot(
        self, total: Expr, values: SSAValue, lanes: Array, weights: Array, start: SSAValue | None, fabric: bool
    ) -> SSAValue:
        """`lanes` and `weights` have a row for each sum."""
        return self._process.value(vitis.DotOp(values, lanes, weights, start, self.ranges.partial(total), fabric))
