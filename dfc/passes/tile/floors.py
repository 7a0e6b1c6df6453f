"""Bounds that no mapping of a program can beat within a target's limits."""

from math import ceil, prod

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph, Loop, Statement, visit
from dfc.analysis.ranges import Ranges
from dfc.dialects.common import F32
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware import aie_core
from dfc.hardware.devices import LANES
from dfc.hardware.hls_operators import Operators
from dfc.hardware.target import Target
from dfc.passes.tile.layouts import port_lanes
from dfc.passes.vectorize.aie import math as aie_math
from dfc.passes.vectorize.hls import math as hls_math
from dfc.support.arrays import Array, ceil_div
from dfc.support.integers import stored_bits


def multiplications(graph: Graph, integers: bool = True) -> int:
    """Those of the matrix products, in one invocation."""

    def count(statement: Statement) -> int:
        if isinstance(statement, Loop):
            return statement.trips * sum(map(count, statement.body))
        if not isinstance(statement, Compute) or graph.is_fixed(statement) or statement.reduction is None:
            return 0
        term = statement.reduction.args[0]
        counts = integers or (graph.dtype(term) == F32 and hls_math.sign_factor(term) is None)
        return prod(statement.extents) * (counts and term.op == "mul")

    return sum(map(count, graph.body))


def weight_bytes(graph: Graph) -> int:
    elements = graph.elements

    def bits(table: Array) -> int:
        return (
            stored_bits(elements.values(table)) if elements.dtype(table) != F32 and elements.is_constant(table) else 32
        )

    tables = (table for nest in graph.computes() if not graph.is_fixed(nest) for table in nest.reads)
    return sum(table.size * bits(table) for table in tables if elements.is_fixed(table)) // 8


def floors(graph: Graph, target: Target) -> tuple[int, int]:
    """The latency and the interval."""
    if target.kind == "aie":
        interval = ceil_div(multiplications(graph), LANES * target.budget["tiles"])
        port = aie_core.CROSSING_CYCLES + 2 * aie_core.SWITCH_CYCLES + aie_core.STREAM_BEAT_CYCLES
        return 2 * port + max(interval, _Chains(graph, target).longest()), interval + aie_core.CALL_CYCLES
    # Each tensor has one port.
    read = [table for statement in graph.body for table in statement.reads] + [p.elements for p in graph.outputs]
    used = np.concatenate([table.ravel() for table in read])
    beats = [
        ceil_div(int(np.isin(port.elements, used).sum()), port_lanes(graph, port.elements))
        for port in graph.inputs + graph.outputs
    ]
    # Narrow products and wired-in weights need no multiplier, so integers set no floor.
    interval = max(ceil(multiplications(graph, integers=False) / _most_multiply_adds(target)), *beats)
    return 2 + max(interval, _Chains(graph, target).longest()), interval


def _most_multiply_adds(target: Target) -> float:
    """With the best mix of adders on DSP blocks and in fabric, and nothing else on the device."""
    operators, dsp, lut = Operators.of(target), target.budget["dsp"], target.budget["lut"]
    multiply, add, fabric = operators.cost("mul"), operators.cost("add"), operators.cost("add", fabric=True)
    luts_for_a_dsp = (fabric.lut - add.lut) / add.dsp
    mixed = (lut + luts_for_a_dsp * dsp) / (multiply.lut + fabric.lut + luts_for_a_dsp * multiply.dsp)
    return max(min(dsp / multiply.dsp, lut / (multiply.lut + add.lut), mixed), 1)


class _Chains:
    """The longest chain of dependent operations from an input, with every reduction a perfect tree."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self._graph, self._target, self._ready = graph, target, Locator[float]()
        for port in graph.inputs:
            self._ready.define(port.elements, 0)

    def longest(self) -> int:
        visit(self._graph.body, self._nest, self._loop)
        return ceil(max([0, *(self._when(port.elements) for port in self._graph.outputs)]))

    def _when(self, table: Array) -> float:
        return max(self._ready.holding(table), default=float("-inf"))

    def _delay(self, function: str) -> float:
        if self._target.kind == "hls":
            return int(Operators.of(self._target).cost(function).cycles)
        return (
            aie_core.RESULT_LATENCY
            if function in ("mul", "inv")
            else aie_core.ACCUMULATOR_LATENCY * (function != "bitcast")
        )

    def _nest(self, nest: Compute) -> None:
        exprs, ready = (aie_math if self._target.kind == "aie" else hls_math).expand(nest.exprs), dict[Expr, float]()
        ranges = Ranges(self._graph, nest.extents, nest.rank)
        for expr in walk(exprs):
            ready[expr] = max((ready[arg] for arg in expr.args), default=self._when(expr.table))
            if self._target.kind == "hls" and (expr.op == "pick" or ranges.dtype(expr) != F32):
                continue
            if expr.reduces:
                levels = (prod(nest.extents[nest.rank :]) - 1).bit_length()
                ready[expr] = max(ready[expr], ready[expr.args[0]] + levels * self._delay(REDUCTIONS[expr.op].combine))
            elif expr.args:
                ready[expr] += self._delay(expr.op)
        for expr, output in zip(exprs, nest.outputs, strict=True):
            self._ready.define(output, ready[expr])

    def _loop(self, loop: Loop) -> None:
        """Two trips show how much each further one adds."""
        for series in loop.takes:
            self._ready.define(series.item, self._when(series.whole))
        ends = [carry.next for carry in loop.carries] + [series.item for series in loop.makes]
        times = [[self._when(carry.initial) for carry in loop.carries]]
        for _ in range(2):
            for carry, time in zip(loop.carries, times[-1], strict=False):
                self._ready.define(carry.elements, time)
            visit(loop.body, self._nest, self._loop)
            times.append(list(map(self._when, ends)))
        for output, first, second in zip(loop.outputs, times[1], times[2], strict=True):
            self._ready.define(output, second + (loop.trips - 2) * (second - first) if first >= 0 else second)
