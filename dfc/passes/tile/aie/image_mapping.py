"""Maps a program that works on images to the AI Engine: chains of bands for those nests, and grids for the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dfc.analysis.design import Figures
from dfc.analysis.elements import Kind
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of, is_spatial
from dfc.hardware.aie_core import CALL_CYCLES
from dfc.hardware.devices import LANES, MEMORY_BYTES, PROGRAM_BYTES
from dfc.hardware.target import Target
from dfc.passes.tile.aie.groups import HOP, ROUTE, Group
from dfc.passes.tile.aie.image_bands import Bands, Source, add_bands, bands_of, keep, layers_of, needed_words, relaying
from dfc.passes.tile.aie.mapping import MEMORIES_OF_A_CHAINED_CORE, Design, Mapper
from dfc.passes.tile.aie.pieces import add_group
from dfc.passes.tile.normalise import Unit
from dfc.passes.tile.plan import Candidate, Plan
from dfc.support.arrays import Array, ceil_div

_LONGEST_CHAIN = 32
_GAIN_BY_TILE, _CLEAR_GAIN = 0.001, 0.07
_WORTH_SPREADING = 128
"""The words that each core must be spared, for the host to split an input among ports."""


def has_images(graph: Graph, units: Sequence[Unit]) -> bool:
    def convolves(nest: Compute) -> bool:
        if nest.unroll or not is_spatial(nest) or nest.reduction is None:
            return False
        filters = any(graph.elements.is_fixed(t) and t.shape[nest.rank - 1] > 1 for t in nest.reads)
        if len(nest.extents) - nest.rank < 2 and not filters:
            return False
        tables = (table for table in nest.reads if not graph.elements.is_fixed(table))
        return any(frame_of(table, graph.elements.where(table, Kind.VARIABLE), nest.rank) for table in tables)

    return any(convolves(unit.computes[0]) for unit in units if unit.loop is None and not unit.recurrent)


def _counts(extent: int) -> list[int]:
    """The fewest parts that give each size of part."""
    return sorted({ceil_div(extent, ceil_div(extent, n)) for n in range(1, min(extent, _LONGEST_CHAIN) + 1)})


class _ImageMapper(Mapper):
    def __init__(self, graph: Graph, units: Sequence[Unit], target: Target, apart: bool) -> None:
        super().__init__(graph, units, target, apart)
        self.plain = [unit.loop is None and not unit.recurrent for unit in self.units]
        self.layers = layers_of(graph, self.works, self.plain)
        self.ends = sorted({*self.ends, *(n for n, layer in enumerate(self.layers) if layer.image)})

    def _groups(self, first: int) -> dict[int, list[Group]]:
        images = [n for n in range(first, len(self.layers)) if self.layers[n].image]
        if first not in images:
            return {end: groups for end, groups in super()._groups(first).items() if end <= min(images, default=end)}
        found = defaultdict[int, list[Group]](list)
        for end in [end for end in self.ends if end > first and all(self.plain[first:end])][: self.longest]:
            last = self.layers[max(n for n in images if n < end)]
            for bands in _counts(last.lines):
                for slices in (slices for slices in _counts(last.vectors) if bands * slices <= _LONGEST_CHAIN):
                    group = bands_of(self.layers, first, end, bands, slices)
                    if group is not None and (group.program <= PROGRAM_BYTES or end == first + 1):
                        found[end].append(group)
        return found

    def _extended(self, designs: Sequence[Design], groups: Sequence[Group], end: int) -> Iterator[Design]:
        if not isinstance(groups[0], Bands):
            yield from super()._extended(designs, groups, end)
            return
        known: dict[object, tuple[Bands, int, int]] = {}
        for design in designs:
            feeders = {n: self._feeder(design, n) for n in self._makers(groups[0].first, end)}
            shapes = tuple((n, group.rows, cuts.tobytes()) for n, (group, cuts) in feeders.items())
            for number, group in enumerate(groups):
                assert isinstance(group, Bands)
                if (shapes, number) not in known:
                    known[shapes, number] = self._fed(group, end, feeders)
                group, words, delay = known[shapes, number]
                if group.memory > MEMORIES_OF_A_CHAINED_CORE * MEMORY_BYTES or group.largest_array >= MEMORY_BYTES:
                    continue
                results = LANES * self.works[end - 1].vectors // group.splits[-1].rows * (end == len(self.nests))
                busy = [_busy(feeder) + delay + words for feeder, _ in feeders.values()]
                yield Design(
                    design.tiles + group.rows * ceil_div(group.memory, MEMORY_BYTES),
                    design.latency + ROUTE + delay + group.cycles + group.waiting + results,
                    max(design.interval, _busy(group) + results, *busy),
                    (*design.groups, group),
                )

    def _makers(self, first: int, end: int) -> list[int]:
        sources = (source for layer in self.layers[first:end] for source in layer.sources)
        return sorted({source.maker for source in sources if source.maker is not None and source.maker < first})

    def _feeder(self, design: Design, maker: int) -> tuple[Group, Array]:
        """The group that runs a nest, and where it cuts it into bands."""
        group, whole = (
            next(g for g in reversed(design.groups) if g.first <= maker),
            np.array([0, self.layers[maker].lines]),
        )
        return group, group.cuts.get(maker, whole) if isinstance(group, Bands) else whole

    def _fed(self, group: Bands, end: int, feeders: dict[int, tuple[Group, Array]]) -> tuple[Bands, int, int]:
        """The group with the cost of receiving, the words that a core gets, and the cycles until those come."""
        group, received, delay = replace(group), dict[int | None, int](), 0
        for n in range(group.first, end):
            for source in (s for s in self.layers[n].sources if s.maker is None or s.maker < group.first):
                cuts = group.cuts.get(n, np.array([0, self.layers[n].lines]))
                words = needed = needed_words(source, cuts)
                if source.maker is not None:
                    feeder, starts = feeders[source.maker]
                    words, cycles = _relayed(source, cuts, starts, max(feeder.rows // (len(starts) - 1), 1))
                    delay = max(delay, cycles)
                elif (source.first[cuts[1:-1]] <= source.last[cuts[1:-1] - 1]).any():
                    whole = int(source.last[-1]) + 1
                    group.spread = group.slices == 1 and whole - needed >= _WORTH_SPREADING
                    words = whole // group.bands + needed // LANES + 4 * HOP if group.spread else whole
                received[source.maker] = max(received.get(source.maker, 0), words)
                copied = needed // (group.slices if source.channelwise else 1) * source.framed
                keep(group, max(words, needed), copied + copied // 4)
                group.cycles += copied // LANES + 2 * HOP * source.framed
        group.cycles += sum(received.values())
        return group, max(received.values(), default=0), delay

    def plan(self, groups: Sequence[Group], buffered: bool) -> Plan:
        plan, base = Plan(buffered=buffered, state_first=self.target.goal == "latency"), 0
        for group in groups:
            if isinstance(group, Bands):
                add_bands(plan, self.graph, self.nests, self.layers, group, base)
            else:
                add_group(plan, self.graph, self.nests, self.works, group, base)
            base += group.rows * group.columns
        return plan


def _busy(group: Group) -> int:
    return group.cycles + CALL_CYCLES


def _relayed(source: Source, cuts: Array, starts: Array, slices: int) -> tuple[int, int]:
    """The most words that a band of the maker sends out, and the cycles that it takes to collect them."""
    first, last = source.first[cuts[:-1]], source.last[cuts[1:] - 1]
    senders = np.searchsorted(starts, last, "right") - 1
    lines = last[np.searchsorted(senders, senders, "right") - 1] + 1 - first[np.searchsorted(senders, senders)]
    gathering = (int(np.diff(starts).max()) * source.line_words // LANES + slices * HOP) * (slices > 1)
    return int(lines.max()) * source.line_words, gathering + relaying(source, first, senders, starts, slices)


def image_candidates(graph: Graph, units: Sequence[Unit], target: Target, apart: bool) -> list[Candidate]:
    mapper, candidates, fastest = _ImageMapper(graph, units, target, apart), list[Candidate](), np.full(2, np.inf)
    for design in mapper.search(chains_only=False):
        # A trial takes longer the larger it is, so a design must promise clearly more than the smaller ones.
        gains = fastest / (design.latency, design.interval) > 1 + min(design.tiles * _GAIN_BY_TILE, _CLEAR_GAIN)
        if gains[int(target.goal == "throughput")] or (target.max_interval and gains[1]):
            figures = Figures(design.latency, design.interval, {"tiles": design.tiles})
            candidates.append(Candidate(figures, partial(mapper.plan, design.groups, False)))
            fastest = np.minimum(fastest, (design.latency, design.interval))
    return candidates
