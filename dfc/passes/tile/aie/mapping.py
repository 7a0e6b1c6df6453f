"""Cuts an AI Engine design into groups of cores, by dynamic programming over where each group ends."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from dfc.analysis.design import Figures
from dfc.analysis.graph import Graph
from dfc.hardware.aie_core import CALL_CYCLES, LOCK_CYCLES
from dfc.hardware.devices import CORE_STREAMS, DMA_CHANNELS, LANES, MEMORY_BYTES, PLIO_INPUTS, PROGRAM_BYTES
from dfc.hardware.target import Target
from dfc.passes.tile.aie.groups import ROUTE, Group, describe, gathering, parts
from dfc.passes.tile.aie.pieces import add_group
from dfc.passes.tile.normalise import Unit
from dfc.passes.tile.plan import Candidate, Plan
from dfc.support.arrays import ceil_div

_SIDES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 14, 16, 20, 25, 32, 40, 50)
MEMORIES_OF_A_CHAINED_CORE = 3
_LONGEST_GROUP = 16
_WIDEST_FRONT = 80
_SLACK = 1.1
"""How far an estimate may pass a limit and still be tried."""


class Design(NamedTuple):
    tiles: int
    latency: int
    interval: int
    groups: tuple[Group, ...]


class _Feed(NamedTuple):
    """A tensor from an earlier group: how many cores hold it, and how many of them one reader needs."""

    group: Group
    holders: int
    sources: int
    words: int

    @staticmethod
    def of(groups: Sequence[Group], maker: int, words: int, ways: int) -> "_Feed":
        group = next(earlier for earlier in reversed(groups) if earlier.first <= maker)
        holders = group.splits[maker - group.first].rows
        return _Feed(group, holders, ceil_div(holders, ways) + bool(holders % ways and ways % holders), words)


class Mapper:
    def __init__(self, graph: Graph, units: Sequence[Unit], target: Target, apart: bool) -> None:
        self.graph, self.target, self.longest = graph, target, 1 if apart else _LONGEST_GROUP
        self.nests = [nest for unit in units for nest in unit.computes]
        self.works = describe(graph, self.nests)
        self.units = [unit for unit in units for _ in unit.computes]
        self._found: dict[int, dict[int, list[Group]]] = {}
        starts = accumulate((len(unit.computes) for unit in units), initial=0)
        self.ends = [n for n in starts if apart or n in (0, len(self.nests)) or self._may_start(n)]

    def _may_start(self, n: int) -> bool:
        """In a long program, a nest with next to no work stays with the one before."""
        work, unit, before = self.works[n], self.units[n], self.units[n - 1]
        if unit.loop is not before.loop or unit.recurrent or before.recurrent or len(self.works) <= _LONGEST_GROUP:
            return True
        return work.vectors * work.steps >= LANES or work.tail > LANES

    def _groups(self, first: int) -> dict[int, list[Group]]:
        """For each place where a group that starts at `first` may end, the grids that can hold it."""
        if first in self._found:
            return self._found[first]
        found = self._found[first] = defaultdict[int, list[Group]](list)
        ends = [end for end in self.ends if end > first][: self.longest]
        ends = [end for end in ends if all(unit.loop is self.units[first].loop for unit in self.units[first:end])]
        works = self.works[first : ends[-1]]
        rows = {parts(n, side) for work in works for n in (work.shares, work.cuts) for side in _SIDES}
        columns = {parts(work.cuts, side) for work in works for side in _SIDES}
        for grid in ((r, c) for r in sorted(rows) for c in sorted(columns) if r * c <= self.target.array.tiles):
            group = Group(*grid, first)
            for n in range(first + 1, ends[-1] + 1):
                group.add(self.works)
                if group.memory > MEMORIES_OF_A_CHAINED_CORE * MEMORY_BYTES or group.largest_array > MEMORY_BYTES:
                    break
                if group.program > PROGRAM_BYTES and n > ends[0]:
                    break
                if n in ends and _cores(group) == prod(grid):
                    found[n].append(replace(group, splits=list(group.splits), entries=dict(group.entries)))
        return found

    def search(self, chains_only: bool) -> list[Design]:
        designs = defaultdict[int, list[Design]](list, {0: [Design(0, 2 * ROUTE, 0, ())]})
        for first in self.ends[:-1]:
            if earlier := self._front(designs.pop(first, [])):
                for end, groups in self._groups(first).items():
                    if allowed := [group for group in groups if group.columns == 1 or not chains_only]:
                        designs[end] += self._extended(earlier, allowed, end)
        return self._front(designs[len(self.nests)])

    def _extended(self, designs: Sequence[Design], groups: Sequence[Group], end: int) -> Iterator[Design]:
        unit, results = self.units[end - 1], LANES * self.works[end - 1].vectors
        trips = unit.loop.trips if unit.loop else 1
        recurrent = any(unit.recurrent for unit in self.units[groups[0].first : end])
        alone = [self._appended(Design(0, 0, 0, ()), group, trips, recurrent, results, end) for group in groups]
        # What it costs to feed a group and to gather its results depends on its shape, so each kind keeps its best.
        kinds = defaultdict[tuple[bool, bool], list[Design]](list)
        for design in alone:
            kinds[design.groups[0].columns == 1, design.groups[0].rows <= CORE_STREAMS + DMA_CHANNELS].append(design)
        for group in (design.groups[0] for kind in kinds.values() for design in self._front(kind)):
            for design in designs:
                yield self._appended(design, group, trips, recurrent, results, end)

    def _appended(self, design: Design, group: Group, trips: int, recurrent: bool, results: int, end: int) -> Design:
        cycles, latency, interval = group.cycles, design.latency, design.interval
        feeds = [_Feed.of(design.groups, maker, *entry) for maker, entry in group.entries.items() if design.groups]
        crowded = sum(feed.sources for feed in feeds) + group.other_sources > CORE_STREAMS + DMA_CHANNELS
        for before, holders, sources, words in feeds:
            chained = before.columns == 1
            if holders > 1 and sources > (1 if chained or crowded else CORE_STREAMS + DMA_CHANNELS):
                latency += gathering(holders, words, chained)
                interval = max(interval, _busy(before) + words + LANES * chained)
            else:
                # Beyond its streams, a core gets shares in buffers, which are handed over under locks.
                latency += 4 * LOCK_CYCLES * (sources > CORE_STREAMS)
                words = min(words, sources * words // holders)
            cycles += words
        latency += ROUTE * bool(design.groups)
        sending = results // group.splits[-1].rows
        busy = trips * (cycles + sending + group.waiting * recurrent) + CALL_CYCLES
        latency += trips * (cycles + group.waiting) + sending * (end == len(self.nests))
        tiles = design.tiles + group.rows * group.columns * ceil_div(group.memory, MEMORY_BYTES)
        return Design(tiles, latency, max(interval, busy), (*design.groups, group))

    def _front(self, designs: Sequence[Design]) -> list[Design]:
        """The designs worth going on with: those that no smaller one beats, within the limits or nearest to them."""
        if not designs:
            return []
        target = self.target
        tiles, latency, interval = np.array([design[:3] for design in designs]).T
        fits = tiles <= max(target.budget["tiles"], tiles.min())
        fits &= interval <= _SLACK * max(target.max_interval or np.inf, interval[fits].min())
        score = interval + 1e-3 * latency if target.goal == "throughput" else latency
        kept, best, fastest = list[Design](), np.inf, np.inf
        same_size, previous = 0, 0
        for n in np.flatnonzero(fits)[np.lexsort((score[fits], tiles[fits]))].tolist():
            same_size = same_size + 1 if tiles[n] == previous else 0
            previous = tiles[n]
            hedge = same_size < 2 and score[n] < _SLACK * best and len(kept) < _WIDEST_FRONT
            if score[n] < 0.995 * best or hedge or (target.max_interval and interval[n] < 0.95 * fastest):
                kept.append(designs[int(n)])
                best, fastest = min(best, score[n]), min(fastest, interval[n])
        return kept

    def plan(self, groups: Sequence[Group], buffered: bool) -> Plan:
        plan, base = Plan(buffered=buffered, state_first=self.target.goal == "latency"), 0
        for group in groups:
            add_group(plan, self.graph, self.nests, self.works, group, base)
            base += group.rows * group.columns
        return plan


def _busy(group: Group) -> int:
    return group.cycles + CALL_CYCLES + sum(words // ways for words, ways in group.entries.values())


def _cores(group: Group) -> int:
    """Those that have work."""
    return max(split.rows * split.columns for split in group.splits)


def aie_candidates(graph: Graph, units: Sequence[Unit], target: Target, apart: bool = False) -> list[Candidate]:
    """With `apart`, only nests that a recurrence ties together share cores."""
    mapper, candidates = Mapper(graph, units, target, apart), list[Candidate]()
    ports = sum(port.elements.size for port in graph.inputs + graph.outputs)
    # The estimate errs differently for grids and for plain chains, so both get their chance to be tried.
    designs = {tuple(map(id, design.groups)): design for only in (False, True) for design in mapper.search(only)}
    edge = sum(port.elements.size for port in graph.inputs) // (PLIO_INPUTS * len(target.array.port_columns))
    for design in designs.values():
        grids, resources = any(group.columns > 1 for group in design.groups), {"tiles": design.tiles}
        estimates = {False: Figures(design.latency, design.interval, resources)}
        hidden = min(ports // max(map(_cores, design.groups)), design.interval // 2)
        if target.goal != "latency" and hidden >= 6 * LANES:
            estimates[True] = Figures(design.latency + hidden, design.interval - hidden + 2 * LANES, resources)
        for buffered, estimate in estimates.items():
            # However many cores there are, their inputs must pass the array's edge.
            paced = replace(estimate, latency=max(estimate.latency, edge), interval=max(estimate.interval, edge))
            candidates.append(Candidate(paced, partial(mapper.plan, design.groups, buffered), (grids, buffered)))
    return candidates
