"""The ways to unroll one nest on an FPGA, each with a quick estimate of its time and area."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from math import isqrt, prod

import numpy as np

from dfc.analysis.elements import Kind
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_CONTROL
from dfc.hardware.hls_storage import array_cost, best_storage, fifo_cost, multiplexer_luts
from dfc.passes.tile.hls.prices import RESOURCES, Prices
from dfc.passes.vectorize.hls.math import Interleaving
from dfc.passes.vectorize.hls.stage import enclosed, loop_order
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
        self.term_area, self.tail_area, ready = np.zeros(4), np.zeros(4), dict[Expr, float]()
        for expr in prices.body:
            ready[expr] = max((ready[arg] for arg in expr.args), default=0)
            if expr.args and not expr.reduces and not (wired and expr is term):
                area, cycles = prices.operator(expr, fabric)
                if expr.op == "if_less":  # only the multiplexer waits for the choices
                    ready[expr] = max(ready[expr] + prices.select, max(map(ready.__getitem__, expr.args[:2])) + cycles)
                else:
                    ready[expr] += cycles
                (self.term_area if expr in terms else self.tail_area)[:] += area
        self.depth = max(ready.values()) + _CHANNEL_CYCLES


def options_of(
    graph: Graph, compute: Compute, prices: Prices, operators: Operators, widest: int, budget: Array, streams: bool
) -> Options:
    """`widest` limits the lanes of a result. A nest that `streams` an image has its line buffers priced elsewhere."""
    rank, extents, total = compute.rank, compute.extents, prices.total
    reads = [(table, graph.elements.is_fixed(table), prices.read_bits(table)) for table in compute.reads]
    body_of = cache(partial(_Body, prices))
    nests = {outer: replace(compute, reduction_outer=outer) for outer in (False, True)}
    # With the reduction outside all else, windows that overlap would need the whole image at once.
    variables = (table for table, fixed, _ in reads if not fixed and streams and enclosed(nests[True]).start == 0)
    slides = any(frame_of(table, graph.elements.where(table, Kind.VARIABLE), rank) for table in variables)
    # In training three nests and the update pay for each lane, so finer steps are worth the longer search.
    kinds = _FACTORS * (1 if graph.update is None else 3)
    ways = product(
        _unrollings(extents[:rank], widest, streams, kinds),
        _unrollings(extents[rank:], _MOST_LANES, streams, kinds),
        (False, True)[: 2 - slides],
        {False, prices.has_fabric_form()},
    )
    if compute.unroll:
        ways = [(compute.unroll[:rank], compute.unroll[rank:], compute.reduction_outer, compute.fabric)]
    rows: list[tuple[Shape, bool, bool, list[int], int, float, Array, Array]] = []
    for across, along, outer, fabric in ways:
        unroll = across + along
        trips = [ceil_div(extent, factor) for extent, factor in zip(extents, unroll, strict=True)]
        width, terms, beats, turns = prod(across), prod(along), prod(trips[:rank]), prod(trips[rank:])
        dot, between = prices.dot(unroll, fabric), prod(trips[loop] for loop in enclosed(nests[outer]))
        most, same = _MOST_WIRED if dot else _MOST_LANES, fabric and prices.sum_bits and not dot
        if not compute.unroll and (width * terms > most or (outer and 1 in (between, turns)) or same):
            continue
        body = body_of(fabric, dot is not None)
        area, depth = body.term_area * width * terms + body.tail_area * width, body.depth
        storage = LOOP_CONTROL + fifo_cost(2, prices.result_bits * width) + Counter(lut=11 * width)
        if total is not None:
            function, starts = REDUCTIONS[total.op].combine, len(total.args) - 1
            plan = Interleaving.of(operators, function, fabric, turns, between, prices.sum_bits)
            leaves = terms + starts * (turns == 1)
            serial = (
                (plan.recurrent or (starts and turns > 1)) + plan.partials.bit_length() + plan.partials.bit_count() - 2
            )
            (tree, levels), (each, cycles) = dot[:2] if dot else prices.tree(leaves, fabric), prices.combiner(fabric)
            area += tree * (1 if dot else width) + each * width * serial
            depth += levels + cycles * serial
            held = plan.partials * between
            storage += array_cost(
                "lutram" if held <= 128 else "bram",
                held,
                width * (turns > 1),
                True,
                1 + plan.recurrent,
                prices.sum_bits or 32,
            )
        for table, fixed, bits in reads:
            if dot and table is dot[2]:
                continue
            slots, lanes = (
                prod(n for n, size in zip(side, table.shape, strict=True) if size > 1) for side in (trips, unroll)
            )
            if fixed or (slots < beats * turns and not outer and not streams):
                storage += array_cost(best_storage(slots, lanes), slots, lanes, not fixed, 1, bits)
                storage["lut"] += multiplexer_luts(slots, bits * lanes) * (best_storage(slots, lanes) == "registers")
        order = loop_order(nests[outer])
        strides = [prod(trips[n] for n in order[order.index(loop) + 1 :]) for loop in range(len(extents))]
        rows.append(
            (unroll, outer, fabric, strides, beats * turns, depth, area, area + [storage[r] for r in RESOURCES])
        )
    rows.sort(key=lambda row: (row[-1] / budget).max())
    rows = [row for row in rows if (row[-1] <= budget).all()] or rows[:1]
    return Options(*map(np.array, zip(*rows, strict=True)))
