"""The ways to unroll one nest on an FPGA, each with a quick estimate of its time and area."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import compress, product
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from dfc.analysis.elements import Kind
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_CONTROL
from dfc.hardware.hls_storage import array_cost, best_ram, best_storage, fifo_cost, multiplexer_luts
from dfc.passes.tile.hls.prices import RESOURCES, Prices, as_area
from dfc.passes.vectorize.hls.math import Interleaving
from dfc.passes.vectorize.hls.steps import enclosed, loop_order
from dfc.support.arrays import Array, Shape, ceil_div

_MOST_LANES = 4096
_MOST_WIRED = 16384
"""Weights that are wired in make no loop for the tool to unroll."""
_FACTORS = 12
_CHANNEL_CYCLES = 3
_LONG_PRIME = 11


@dataclass(frozen=True)
class Options:
    """One row for each way."""

    unroll: Array
    reduction_outer: Array
    fabric: Array
    strides: Array
    """The steps between two trips of each loop."""
    steps: Array
    depth: Array
    operators: Array
    """The part of the area that stages of one task share."""
    area: Array

    def only(self, ways: Array) -> "Options":
        return Options(*(getattr(self, field.name)[ways] for field in fields(self)))

    def beat_of(self, results: Sequence[Array], shape: Shape) -> Array:
        """For each way, the beat that carries each of these results."""
        beats = np.zeros((len(self.steps), 1), np.int64)
        for n, (index, extent) in enumerate(zip(results, shape, strict=True)):
            beats = beats * -(-extent // self.unroll[:, n, None]) + index // self.unroll[:, n, None]
        return beats

    def step_of(self, iterations: Sequence[Array]) -> Array:
        """For each way, the step that runs each of these iterations."""
        terms = (index // self.unroll[:, n, None] * self.strides[:, n, None] for n, index in enumerate(iterations))
        return sum(terms, np.zeros((len(self.steps), 1), np.int64))


def _unrollings(extents: Shape, most: int, even: bool, kinds: int) -> list[Shape]:
    """Inner loops unroll fully before the next one starts to. With `even`, only a long prime loop may overhang."""
    found: dict[int, tuple[float, Shape]] = {}
    for loop in reversed(range(len(extents))):
        extent, inner = extents[loop], extents[loop + 1 :]
        factors = {ceil_div(extent, ceil_div(extent, f)) for f in range(1, min(extent, most // prod(inner)) + 1)}
        if even and (extent < _LONG_PRIME or any(extent % f == 0 for f in range(2, isqrt(extent) + 1))):
            factors = {factor for factor in factors if extent % factor == 0}
        for factor in factors:
            waste = ceil_div(extent, factor) * factor / extent
            found[factor * prod(inner)] = waste, (1,) * loop + (factor, *inner)
    # Keep the least wasteful in each band of widths, and always the two ends.
    widest = max(found, default=1)
    bands: dict[int, Shape] = {}
    for lanes, (_, unroll) in sorted(found.items(), key=lambda item: (item[1][0], item[0] & (item[0] - 1))):
        bands.setdefault(-1 if lanes == widest else int(np.log(lanes) / np.log(max(widest, 2)) * kinds + 0.5), unroll)
    return sorted(bands.values(), key=prod) or [()]


class _Body:
    """A nest's operators, split into those before the reduction and those after it."""

    def __init__(self, prices: Prices, fabric: bool, wired: bool) -> None:
        """With `wired`, the products of its sum are priced elsewhere."""
        term = prices.total.args[0] if prices.total else None
        terms = set(walk([term])) if term else set[Expr]()
        self.term_area, self.tail_area = np.zeros((2, len(RESOURCES)))
        ready: dict[Expr, float] = {}
        for expr in prices.body:
            operands = [ready[arg] for arg in expr.args]
            ready[expr] = max(operands, default=0)
            if expr.args and not expr.reduces and not (wired and expr is term):
                area, ready[expr] = prices.operator(expr, fabric, operands)
                (self.term_area if expr in terms else self.tail_area)[:] += area
        self.depth = max(ready.values()) + _CHANNEL_CYCLES


class _Way(NamedTuple):
    """A row of `Options`."""

    unroll: Shape
    reduction_outer: bool
    fabric: bool
    strides: list[int]
    steps: int
    depth: float
    operators: Array
    area: Array


class _Estimator:
    def __init__(self, graph: Graph, compute: Compute, prices: Prices, operators: Operators, streams: bool) -> None:
        self._compute, self._prices, self._operators, self._streams = compute, prices, operators, streams
        self._reads = [(table, graph.elements.is_fixed(table), prices.read_bits(table)) for table in compute.reads]
        self._nests = {outer: replace(compute, reduction_outer=outer) for outer in (False, True)}
        self._body, self._tree = cache(partial(_Body, prices)), cache(prices.tree)
        self._combiner = cache(prices.combiner)

    def way(self, unroll: Shape, outer: bool, fabric: bool) -> _Way | None:
        """None if it is too wide, or the same as another."""
        compute, prices, rank, nest = self._compute, self._prices, self._compute.rank, self._nests[outer]
        trips = [ceil_div(extent, factor) for extent, factor in zip(compute.extents, unroll, strict=True)]
        width, terms, turns = prod(unroll[:rank]), prod(unroll[rank:]), prod(trips[rank:])
        dot, between = prices.dot(unroll, fabric), prod(trips[loop] for loop in enclosed(nest))
        same = (outer and 1 in (between, turns)) or (fabric and prices.sum_bits and not dot)
        if not compute.unroll and (same or width * terms > (_MOST_WIRED if dot else _MOST_LANES)):
            return None
        body = self._body(fabric, dot is not None)
        operators, depth = body.term_area * (width * terms) + body.tail_area * width, body.depth
        storage = _control(width, prices.result_bits)
        if prices.total is not None:
            function, starts = REDUCTIONS[prices.total.op].combine, len(prices.total.args) - 1
            plan = Interleaving.of(self._operators, function, fabric, turns, between, prices.sum_bits)
            tree, levels = dot[:2] if dot else self._tree(terms + starts * (turns == 1), fabric)
            each, cycles = self._combiner(fabric)
            serial = plan.joins + (plan.recurrent or (starts and turns > 1))
            operators += tree * (1 if dot else width) + each * (width * serial)
            depth += levels + cycles * serial
            sums = plan.partials * between
            storage = storage + _sums(sums, width * (turns > 1), 1 + plan.recurrent, prices.sum_bits or 32)
        for table, fixed, bits in self._reads:
            spans = [size > 1 for size in table.shape]
            slots, lanes = prod(compress(trips, spans)), prod(compress(unroll, spans))
            rereads = slots < prod(trips) and not outer and not self._streams
            if (fixed or rereads) and not (dot and table is dot[2]):
                storage = storage + _operand(slots, lanes, not fixed, bits)
        order = loop_order(nest)
        strides = [prod(trips[n] for n in order[order.index(loop) + 1 :]) for loop in range(len(trips))]
        return _Way(unroll, outer, fabric, strides, prod(trips), depth, operators, operators + storage)


@cache
def _control(lanes: int, bits: int) -> Array:
    """The loop, and the FIFO for its results."""
    return as_area(LOOP_CONTROL + fifo_cost(2, bits * lanes) + Counter(lut=11 * lanes))


@cache
def _sums(rows: int, lanes: int, readers: int, bits: int) -> Array:
    return as_area(array_cost(best_ram(rows), rows, lanes, True, readers, bits))


@cache
def _operand(rows: int, lanes: int, written: bool, bits: int) -> Array:
    storage = best_storage(rows, lanes)
    cost = array_cost(storage, rows, lanes, written, 1, bits)
    cost["lut"] += multiplexer_luts(rows, bits * lanes) * (storage == "registers")
    return as_area(cost)


def _choices(graph: Graph, compute: Compute, widest: int, streams: bool) -> list[tuple[Shape, bool]]:
    """Unrollings, each with whether the reduction is outermost."""
    rank, extents, elements = compute.rank, compute.extents, graph.elements
    # With the reduction outside all else, windows that overlap would need the whole image at once.
    encloses = streams and enclosed(replace(compute, reduction_outer=True)).start == 0
    variables = (table for table in compute.reads if encloses and not elements.is_fixed(table))
    slides = any(frame_of(table, elements.where(table, Kind.VARIABLE), rank) for table in variables)
    # In training three nests and the update pay for each lane, so finer steps are worth the longer search.
    kinds = _FACTORS * (1 if graph.update is None else 3)
    across = _unrollings(extents[:rank], widest, streams, kinds)
    along = _unrollings(extents[rank:], _MOST_LANES, streams, kinds)
    return [(a + b, outer) for a, b, outer in product(across, along, (False, True)[: 2 - slides])]


def options_of(
    graph: Graph, compute: Compute, prices: Prices, operators: Operators, widest: int, budget: Array, streams: bool
) -> Options:
    """`widest` limits the lanes of a result. A nest that `streams` an image has its line buffers priced elsewhere."""
    if compute.unroll:
        choices, fabrics = [(compute.unroll, compute.reduction_outer)], [compute.fabric]
    else:
        choices, fabrics = _choices(graph, compute, widest, streams), [False, True][: 1 + prices.has_fabric_form()]
    estimator = _Estimator(graph, compute, prices, operators, streams)
    ways = filter(None, (estimator.way(*choice, fabric) for choice in choices for fabric in fabrics))
    options = Options(*map(np.array, zip(*ways, strict=True)))
    shares = (options.area / budget).max(1)
    return options.only(np.argsort(shares, kind="stable")[: max(int((shares <= 1).sum()), 1)])
