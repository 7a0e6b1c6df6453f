"""Chooses an unrolling for every nest of an HLS design, by a beam search over time and area."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from dfc.analysis.design import Figures
from dfc.analysis.elements import Locator
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import is_spatial
from dfc.dialects.vitis import STREAM_BITS
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_OVERHEAD
from dfc.hardware.target import Target
from dfc.passes.tile.digits import States
from dfc.passes.tile.hls.buffers import buffer_areas, port_intake
from dfc.passes.tile.hls.options import Options, options_of
from dfc.passes.tile.hls.prices import RESOURCES, Prices
from dfc.passes.tile.hls.training import TrainingCosts, spine_first
from dfc.passes.tile.layouts import port_lanes
from dfc.passes.tile.normalise import Unit
from dfc.passes.tile.plan import Candidate, Piece, Plan
from dfc.passes.tile.scans import Scan
from dfc.support.arrays import Array, numbered

_SAMPLES = 96
_AREA_STEP, _TIME_STEP = 1.04, 1.02
_KEPT_IN_STEP = 3


@dataclass(frozen=True)
class _Beam:
    """One row for each partial design."""

    choices: Array
    starts: Array
    """For each nest so far, the latest cycle at which it could start and never stall."""
    earliest: Array
    """And the cycle at which it does start, if it streams an image and then waits for each further line."""
    finish: Array
    repeats: Array
    """The cycles that further trips of loops add, or the update."""
    interval: Array
    busy: Array
    """The cycles of the current task so far."""
    operators: Array
    """Those of the current task so far, which its later stages reuse."""
    area: Array


class _Handover(NamedTuple):
    """For each pair of ways of a producer and its consumer."""

    lag: Array
    """How much later the consumer can start, if the producer never stalls."""
    lead: Array
    """The steps that the consumer must read ahead."""
    written: Array
    needed: Array
    """By way: the steps that write and need each of the `_landmarks`."""
    area: Array | None
    """Of the line buffer."""


class _Arrivals(NamedTuple):
    """What a nest's operands mean for it, by partial design and by way. See `_Beam` and `_Handover`."""

    start: Array
    earliest: Array
    lead: Array
    buffers: Array


class _Mapper:
    def __init__(self, graph: Graph, units: Sequence[Unit], target: Target) -> None:
        self.graph, self.units, self.target = graph, units, target
        self.budget = np.array([max(target.budget[name], 0.5) for name in RESOURCES])
        self.nests = [compute for unit in units for compute in unit.computes]
        self.made, self.given = Locator[int](), Locator[None]()
        for n, compute in enumerate(self.nests):
            for output in compute.outputs:
                self.made.define(output, n)
        for table in [port.elements for port in graph.inputs] + [s.item for loop in graph.loops for s in loop.takes]:
            self.given.define(table, None)
        edges = [port.elements for port in graph.outputs] + [s.item for loop in graph.loops for s in loop.makes]
        operators = Operators.of(target)
        self.prices = [Prices(graph, nest, operators) for nest in self.nests]
        widest = [STREAM_BITS // prices.result_bits for prices in self.prices]
        for table in edges:
            for n in self.made.holding(table):
                widest[n] = min(widest[n], port_lanes(graph, table))
        self.streams = [is_spatial(nest) and unit.recurrent == unit.folded for unit in units for nest in unit.computes]

        def ways(n: int, nest: Compute) -> Options:
            return options_of(graph, nest, self.prices[n], operators, widest[n], self.budget, self.streams[n])

        self.options = [ways(n, nest) for n, nest in enumerate(self.nests)]
        self.training = TrainingCosts(graph, self.nests, self.options, target, ways)
        self.fed = [np.zeros_like(options.steps) for options in self.options]
        """For each nest and way, the step that needs the last of its input."""
        self.after_loop = Locator[None]()
        for table in (table for loop in graph.loops for table in loop.outputs):
            self.after_loop.define(table, None)

    def search(self) -> _Beam:
        none, zero = np.zeros((1, 0), np.int64), np.zeros(1)
        beam = _Beam(none, none, none, zero, zero, zero, zero, *np.zeros((2, 1, len(RESOURCES))))
        tied = [stage > 0 for unit in self.units for stage in range(len(unit.computes))]
        cheapest = np.array(
            [(o.area - o.operators * shares).min(0) for o, shares in zip(self.options, tied, strict=True)]
        )
        cheapest[list(map(self.training.is_prepaid, range(len(self.nests))))] = 0
        n = 0
        for unit in self.units:
            for stage in range(len(unit.computes)):
                beam = self._extend(beam, n, unit, stage, cheapest[n + 1 :].sum(0))
                n += 1
        return beam

    def _handover(self, table: Array, producer: int, consumer: int, in_turn: bool) -> _Handover:
        made, before, after = self.made, self.options[producer], self.options[consumer]
        ours = np.isin(made.owners(table), [n for n, holder in enumerate(made.holders) if holder == producer])
        firsts = np.flatnonzero(ours)[np.unique(table[ours], return_index=True)[1]]
        if len(firsts) > _SAMPLES:
            by_use = np.sort(firsts)
            firsts = np.r_[firsts[np.linspace(0, len(firsts) - 1, _SAMPLES // 2, dtype=int)], by_use[: _SAMPLES // 2]]
        nest, places = self.nests[producer], np.where(ours, made.positions(table), -1)
        images = self.streams[producer] or self.streams[consumer]
        marks = _landmarks(places, self.nests[consumer].rank) if images else firsts[:1]
        firsts = np.concatenate([firsts, marks], dtype=np.intp)
        results = np.unravel_index(np.maximum(places.ravel()[firsts], 0), nest.shape)
        sums = [np.array([extent - 1]) for extent in nest.extents[nest.rank :]]
        user, uses = self.nests[consumer], list[Array](np.unravel_index(firsts, table.shape))
        # Reading several beats starts with the pipeline, so then a late use helps only beside an early one.
        early = (other for other in user.reads if not user.is_late(other))
        if user.is_late(table) and (prod(nest.shape) == 1 or any(producer in made.holding(other) for other in early)):
            uses[user.rank :] = [np.full_like(firsts, extent - 1) for extent in user.extents[user.rank :]]
        written, needed = before.step_of([*results, *sums]), after.step_of(uses)
        beats = before.beat_of(results, nest.shape)
        lag, lead = (_most_ahead(side, needed) for side in (written, beats))
        area = None
        if self.streams[consumer]:
            scan, widths = Scan.of(places, ours, self.nests[consumer].rank), before.unroll[:, : nest.rank].prod(1)
            area = buffer_areas(scan, self.nests[consumer], after, widths, self.prices[producer].result_bits, in_turn)
        return _Handover(
            lag + before.depth[:, None], np.maximum(lead, 0), written[:, -len(marks) :], needed[:, -len(marks) :], area
        )

    def _follow(self, beam: _Beam, producer: int, handover: _Handover) -> tuple[Array, Array]:
        """The consumer's `starts` and `earliest`, as far as this producer sets them."""
        way, before = beam.choices[:, producer], self.options[producer]
        late, early = beam.starts[:, producer], beam.earliest[:, producer]
        # A producer's waits spread evenly over its steps, until it has all of its own input.
        written = handover.written[way]
        waited = (late - early)[:, None] * np.minimum((written + 1) / (self.fed[producer][way, None] + 1), 1)
        times = (early + before.depth[way])[:, None] + written + waited
        starts = [time[:, None] - step for time, step in zip(times.T, handover.needed.T, strict=True)]
        return reduce(np.maximum, starts, early[:, None] + handover.lag[way]), starts[0]

    def _intake(self, table: Array, options: Options) -> Array:
        """The steps that each way must read ahead from a port."""
        words = np.unique(table[self.given.owners(table) >= 0]).size
        spans = np.array(table.shape) > 1
        at_once = np.minimum(options.unroll[:, spans].prod(1), words)
        last_use = options.step_of([np.array([n - 1]) for n in table.shape])[:, 0]
        lanes = port_lanes(self.graph, table)
        return np.maximum(np.ceil(np.maximum(at_once, words - last_use * lanes) / lanes) - 1, 0)

    def _overwrites(self, unit: Unit) -> bool:
        """Whether it is one element-wise nest that updates its states in place, and so never drains."""
        alone = len(unit.computes) == 1 and unit.computes[0].reduction is None and unit.loop is None
        return alone and not States(self.graph).spans(unit.computes)

    def _arrivals(self, beam: _Beam, n: int, stage: int) -> _Arrivals:
        nest, options = self.nests[n], self.options[n]
        start, earliest, lead = np.zeros((3, len(beam.finish), len(options.steps)))
        buffers = np.zeros(len(RESOURCES))
        for table in nest.reads:
            for producer in set(self.made.holding(table)):
                handover, ways = self._handover(table, producer, n, producer >= n - stage), beam.choices[:, producer]
                start, earliest = map(np.maximum, (start, earliest), self._follow(beam, producer, handover))
                self.fed[n] = np.maximum(self.fed[n], handover.needed[:, -1])
                if producer < n - stage:
                    lead = np.maximum(lead, handover.lead[ways])
                if handover.area is not None:
                    buffers = buffers + handover.area[ways]
                elif self.training.trains:
                    buffers = buffers + self.training.regrouping(n, table, producer)[ways]
            if self.streams[n] and (given := self.given.owners(table) >= 0).any():
                scan = Scan.of(np.searchsorted(np.unique(table[given]), table), given, nest.rank)
                lanes, bits = port_lanes(self.graph, table), self.prices[n].read_bits(table)
                ahead, storage = port_intake(scan, nest, options, lanes, bits)
                lead, buffers = np.maximum(lead, ahead), buffers + storage
            elif self.given.holding(table):
                lead = np.maximum(lead, self._intake(table, options))
            if self.after_loop.holding(table):
                start = np.maximum(start, beam.finish[:, None])
        start = np.maximum(start, lead + (beam.finish[:, None] + LOOP_OVERHEAD if stage else 0))
        return _Arrivals(start, earliest, lead, buffers)

    def _busy(self, beam: _Beam, n: int, unit: Unit, stage: int, lead: Array) -> Array:
        """The cycles that the nest's task takes, up to the end of this nest."""
        nest, options = self.nests[n], self.options[n]
        if self.training.adds(n):
            return self.training.busy(n, lead)
        if not unit.recurrent or self._overwrites(unit):
            return lead + options.steps
        busy = lead + options.steps + options.depth + LOOP_OVERHEAD + (beam.busy[:, None] if stage else 0)
        if stage == len(unit.computes) - 1 and not unit.folded:  # the state is then copied
            return busy + np.ceil(nest.shape / options.unroll[:, : nest.rank]).prod(1) + 2 * LOOP_OVERHEAD
        return busy

    def _extend(self, beam: _Beam, n: int, unit: Unit, stage: int, still_needed: Array) -> _Beam:
        """Add each way of nest n to each partial design, and keep the promising."""
        options, target, trips = self.options[n], self.target, unit.loop.trips if unit.loop else 1
        start, earliest, lead, buffers = self._arrivals(beam, n, stage)
        follows = self.streams[n] and unit.loop is None and not unit.folded
        scans = options.strides[:, 0] == options.strides.max(1)
        earliest = np.where(follows & (scans | ~options.reduction_outer), np.maximum(earliest, lead), start)
        busy = self._busy(beam, n, unit, stage, lead)
        finish = np.maximum(beam.finish[:, None], start + options.steps + options.depth)
        repeats = np.maximum(beam.repeats[:, None], (trips - 1) * busy + self.training.update(n, beam.choices))
        interval = np.maximum(beam.interval[:, None], trips * busy)
        at_hand, refund = beam.operators * (stage > 0), self.training.refund(n, beam.choices)
        areas: list[Array] = []  # by resource, since NumPy is slow along a short last axis
        for r in range(len(RESOURCES)):
            reused = np.minimum(at_hand[:, r, None], options.operators[:, r]) if stage else 0
            areas.append(beam.area[:, r, None] + options.area[:, r] + buffers[..., r] - reused - refund[:, r, None])
        shares = [area / most for area, most in zip(areas, self.budget, strict=True)]
        excess = reduce(np.maximum, map(np.add, shares, still_needed / self.budget))
        excess = np.where(self.training.allowed(n, beam.choices), excess, np.inf)
        late = interval / (target.max_interval or np.inf)
        # If nothing meets the limits, carry on with the nearest, so that the error can name it.
        fits = excess <= max(excess.min(), 1)
        fits &= late <= max(late[fits].min(), 1)
        size, latency = reduce(np.maximum, shares) + 0.3 * reduce(np.add, shares), finish + repeats
        if target.goal == "throughput":
            scores = [interval + 1e-4 * latency]
        else:
            last_result = options.step_of([np.array([extent - 1]) for extent in self.nests[n].shape])[:, 0]
            first_result = start + options.depth + options.steps - last_result
            scores = [latency, first_result + repeats + 0.1 * latency]
        if unit.folded:  # times add up, so a short nest would buy a few cycles at any price
            scores = [_TIME_STEP ** np.ceil(np.log(score) / np.log(_TIME_STEP)) for score in scores]
        kept = np.flatnonzero(fits)[_promising(size[fits], [score[fits] for score in scores], self.training.trains)]
        old, way = np.divmod(kept, len(options.steps))
        return _Beam(
            np.c_[beam.choices[old], way],
            np.c_[beam.starts[old], start[old, way]],
            np.c_[beam.earliest[old], earliest[old, way]],
            finish[old, way],
            repeats[old, way],
            interval[old, way],
            busy[old, way],
            np.maximum(at_hand[old], options.operators[way]),
            np.stack([area[old, way] for area in areas], 1),
        )

    def _joins(self, before: Unit, unit: Unit, n: int, choices: Array) -> bool:
        """Whether nest n shares the pipeline of the one before. Beside integer logic, a FIFO is slow."""
        integers = any(prices.sum_bits for prices in self.prices)
        if not integers or any(each.recurrent or each.loop for each in (before, unit)):
            return False
        reads = self.nests[n].reads
        involved = {n - 1, n, *(producer for table in reads for producer in self.made.holding(table))}
        waits = any(self.given.holding(t) or self.after_loop.holding(t) or self._reads_state(t) for t in reads)
        return not waits and all(self.options[m].steps[choices[m]] == 1 for m in involved)

    def _reads_state(self, table: Array) -> bool:
        return any(np.isin(table, state.elements).any() for state in self.graph.states)

    def plan(self, choices: Array) -> Plan:
        plan, n, task = Plan(), 0, -1
        for number, unit in enumerate(self.units):
            task += not (number and self._joins(self.units[number - 1], unit, n, choices))
            for nest in unit.computes:
                options, way = self.options[n], choices[n]
                scheduled = replace(
                    nest,
                    unroll=tuple(options.unroll[way].tolist()),
                    reduction_outer=bool(options.reduction_outer[way]),
                    fabric=bool(options.fabric[way]),
                )
                plan.pieces[nest] = [Piece(scheduled, task)]
                n += 1
        return plan


def _landmarks(places: Array, rank: int) -> Array:
    """Where a table has the latest of the `places` that these need: the first result, the first of each of the last
    two lines, the first term of every result, and the whole nest.
    """
    index = numbered(places.shape)
    lines = [index[(line, *(0,) * (rank - 1))] for line in (0, max(len(index) - 2, 0), -1)]
    parts = [*lines, index[(..., *(0,) * (places.ndim - rank))], index]
    return np.array([part.flat[places.ravel()[part].argmax()] for part in parts])


def _most_ahead(done: Array, needed: Array) -> Array:
    """For each pair of rows, the largest difference."""
    (done, mine), (needed, theirs) = _distinct_rows(done), _distinct_rows(needed)
    return reduce(np.maximum, map(np.subtract.outer, done.T, needed.T))[np.ix_(mine, theirs)]


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """And the place of each row among them. Sorting rows as bytes is far quicker than along an axis."""
    rows = np.ascontiguousarray(rows, np.int32)
    keys: Array = rows.view(f"V{rows[0].nbytes}").ravel()
    kinds, firsts = np.unique(keys, return_index=True)
    return rows[firsts], np.searchsorted(kinds, keys)


def _promising(size: Array, scores: Sequence[Array], wide: bool) -> Array:
    """The best few by each score in each narrow band of sizes, unless a smaller design is far better."""
    bands = (np.log(size / size.min()) / np.log(_AREA_STEP) * (1 + wide)).astype(np.int64)
    kept = [np.array([size.argmin()])]
    for score in scores:
        best = np.full(bands.max() + 1, np.inf)
        np.minimum.at(best, bands, score)
        near = np.flatnonzero(score <= 1.25 * np.minimum.accumulate(best)[bands])
        order = near[np.lexsort((size[near], score[near], bands[near]))]
        if wide:  # designs that differ only in which adders are in fabric would crowd out all others
            order = order[np.r_[True, (np.diff(bands[order]) != 0) | (np.diff(score[order]) != 0)]]
        most = _KEPT_IN_STEP * (1 + wide)
        kept.append(order[np.arange(len(order)) - np.searchsorted(bands[order], bands[order]) < most])
    return np.unique(np.concatenate(kept))


def folded(units: Sequence[Unit], count: int) -> list[Unit]:
    """Each run of `count` plain nests as one unit."""
    found: list[Unit] = []
    for plain, run in groupby(units, lambda unit: unit.loop is None and not unit.recurrent):
        members = list(run)
        for start in range(0, len(members), count if plain else 1):
            nests = [nest for unit in members[start : start + count] for nest in unit.computes]
            found.append(Unit(nests, None, True, True) if plain and len(nests) > 1 else members[start])
    return found


def hls_candidates(graph: Graph, units: Sequence[Unit], target: Target) -> list[Candidate]:
    mapper = _Mapper(graph, spine_first(graph, units), target)
    beam = mapper.search()
    return [
        Candidate(
            Figures(ceil(latency), ceil(interval), {"uram": 0} | dict(zip(RESOURCES, map(ceil, area), strict=True))),
            partial(mapper.plan, choices),
        )
        for latency, interval, area, choices in zip(
            beam.finish + beam.repeats, beam.interval, beam.area, beam.choices, strict=True
        )
    ]
