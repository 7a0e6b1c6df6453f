"""What the operators of one nest take on an FPGA, for the search's estimates."""

from collections.abc import Sequence
from math import prod

import numpy as np

from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.ranges import Ranges
from dfc.dialects.common import F32
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.hls_integers import Level, adder_levels, dot_levels, is_wiring, multiplied
from dfc.hardware.hls_operators import Cost, Operators, parts_of
from dfc.hardware.hls_storage import Resources, array_cost, best_storage
from dfc.passes.vectorize.hls.integers import constant_factor, is_integer, operator_of
from dfc.passes.vectorize.hls.math import expand
from dfc.support.arrays import Array, Shape, next_power_of_two
from dfc.support.integers import stored_bits

RESOURCES = ("dsp", "lut", "ff", "bram18")


def as_area(resources: Resources) -> Array:
    return np.array([resources[name] for name in RESOURCES], float)


class Prices:
    """An area is a row of `RESOURCES`, and a delay is in cycles."""

    def __init__(self, graph: Graph, compute: Compute, operators: Operators) -> None:
        self._graph, self._compute, self._operators = graph, compute, operators
        self.exprs, self.ranges = expand(compute.exprs), Ranges(graph, compute.extents, compute.rank)
        self.body = walk(self.exprs)
        self.total = next((expr for expr in self.body if expr.reduces), None)
        self.sum_bits = None
        """Of an integer reduction."""
        if self.total is not None and self.ranges.dtype(self.total) != F32:
            self.sum_bits = self.ranges.partial(self.total).bits
        self.result_bits = max(map(self.ranges.bits, self.exprs))
        self._dots: dict[tuple[int, bool], tuple[Array, float]] = {}

    def read_bits(self, table: Array) -> int:
        elements = self._graph.elements
        if elements.dtype(table) != F32 and elements.is_constant(table):
            return stored_bits(elements.values(table))
        reads = [expr for expr in self.body if expr.table is table]
        users = [expr for expr in self.body if not set(reads).isdisjoint(expr.args)]
        bounded = users and all(user.op == "bounded" for user in users)
        return max(map(self.ranges.bits, users if bounded else reads), default=32)

    def has_fabric_form(self) -> bool:
        """Whether `fabric` can spare DSP blocks."""
        if any(expr.op in ("add", "sub", "sum") and self.ranges.dtype(expr) == F32 for expr in self.body):
            return True
        found = self._factor(self._compute.extents)
        if found is None:
            return False
        return bool(multiplied(self._graph.elements.values(found[0]), self.ranges.bits(found[1]), False).any())

    def operator(self, expr: Expr, fabric: bool, ready: Sequence[float]) -> tuple[Array, float]:
        """Its area, and when it ends if its operands are `ready` at these times."""
        ranges, function, widths = self.ranges, expr.op, None
        if expr.op == "pick":
            rows = next_power_of_two(len(expr.entries))
            return as_area(array_cost(best_storage(rows, 1), rows, 1, False, 1, ranges.bits(expr))), max(ready) + 2
        area, end = np.zeros(len(RESOURCES)), 0.0
        if is_integer(expr, ranges):
            function, order = operator_of(expr, ranges)
            if is_wiring(function, expr.args[-1].op in ("literal", "to_long")):
                return area, max(ready)
            widths = tuple(ranges.bits(expr.args[n]) for n in order)
        for part in parts_of(function, widths, ranges.bits(expr)):
            each, cycles = _priced(self._operators.cost(part.function, fabric, part.bits))
            area, end = area + each, max(end, *ready[part.operands]) + cycles
        return area, end

    def combiner(self, fabric: bool) -> tuple[Array, float]:
        assert self.total is not None
        return _priced(self._operators.cost(REDUCTIONS[self.total.op].combine, fabric, self.sum_bits))

    def tree(self, leaves: int, fabric: bool) -> tuple[Array, float]:
        """For one result."""
        assert self.total is not None
        if self.sum_bits is not None and self.total.op == "sum":
            return self._levels(adder_levels(np.array([leaves]), self.ranges.bits(self.total.args[0]), self.sum_bits))
        area, delay = self.combiner(fabric)
        return area * (leaves - 1), delay * (leaves - 1).bit_length()

    def _factor(self, unroll: Shape) -> tuple[Array, Expr] | None:
        return constant_factor(self._graph, self._compute, self.total, unroll) if self.total and self.sum_bits else None

    def dot(self, unroll: Shape, fabric: bool) -> tuple[Array, float, Array] | None:
        """If the weights are wired in: the area and delay of all products and trees, and the weights' table."""
        if (found := self._factor(unroll)) is None:
            return None
        assert self.total is not None and self.sum_bits is not None
        (table, other), rank = found, self._compute.rank
        terms, rows = prod(unroll[rank:]), prod(table.shape[:rank])
        if (terms, fabric) not in self._dots:
            weights = self._graph.elements.values(table)
            weights = np.broadcast_to(weights, table.shape[:rank] + unroll[rank:]).reshape(rows, terms)
            levels = dot_levels(weights, self.ranges.bits(other), self.sum_bits, len(self.total.args) > 1, fabric)
            self._dots[terms, fabric] = self._levels(levels)
        area, delay = self._dots[terms, fabric]
        return area * prod(unroll[:rank]) / rows, delay, table

    def _levels(self, levels: Sequence[Level]) -> tuple[Array, float]:
        area, delay = np.zeros(len(RESOURCES)), 0.0
        for level in levels:
            each, cycles = _priced(self._operators.cost(level.function, bits=level.widths))
            each[RESOURCES.index("ff")] += min(cycles, 1) * max(level.widths)  # its share of the pipeline's registers
            area, delay = area + each * level.lanes, delay + cycles
        return area, delay


def _priced(cost: Cost) -> tuple[Array, float]:
    return np.array([cost.dsp, cost.lut, cost.ff, 0.0]), cost.cycles
