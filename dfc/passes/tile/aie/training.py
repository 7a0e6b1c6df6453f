"""Maps a program that trains to a pipeline of AI Engine cores: the forward pass, the backward pass, and the totals.

Nothing flows backward within a batch, so each core works on a different sample. A group of cores gathers its results
over the cascade and sends each tensor from one core, since the entry points leave a core only three ports each way.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import NamedTuple

from dfc.analysis.design import Figures
from dfc.analysis.elements import Locator
from dfc.analysis.expression import shared
from dfc.analysis.graph import Compute, Graph
from dfc.hardware.aie_core import BRANCH_CYCLES, LOCK_CYCLES, STREAM_BEAT_CYCLES
from dfc.hardware.devices import CORE_STREAMS, DMA_CHANNELS, LANES, MEMORY_BYTES, PROGRAM_BYTES
from dfc.hardware.target import Target
from dfc.passes.tile.aie.groups import FILL, ROUTE, Group, describe, parts
from dfc.passes.tile.aie.pieces import add_group
from dfc.passes.tile.channels import BUFFERED_STAGES, WORTH_A_BUFFER
from dfc.passes.tile.plan import HOST, Candidate, Piece, Plan
from dfc.passes.tile.totals import adders
from dfc.support.arrays import ceil_div

_PORTS = CORE_STREAMS - 1 + DMA_CHANNELS
_CHAINS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50)
_MEMORIES = 3
_HEAVY = 32
"""Vector instructions from which a nest is worth a core of its own."""
_ENTRY_BYTES = 800
"""Of program memory, to load, save and update the arrays of one nest."""


class _Tensor(NamedTuple):
    maker: int
    words: int
    readers: frozenset[int]
    """The host reads an output as the nest after the last."""
    stages: int
    """About how many cores a sample passes until the last of them has it."""


class _Design(NamedTuple):
    tiles: int
    interval: int
    latency: int
    groups: tuple[Group, ...]


class _Mapper:
    def __init__(self, graph: Graph, target: Target) -> None:
        self.graph, self.target, self._adders = graph, target, adders(graph)
        self.nests = self._ordered()
        self.works = [
            replace(work, tail=1) if self._is_heavy_sum(nest) else work
            for nest, work in zip(self.nests, describe(graph, self.nests), strict=True)
        ]
        self._tensors = self._find_tensors()
        self.hopeful = False
        """Whether a nest alone on its cores may have any number of tensors, in the hope that they share ports."""

    def _is_heavy_sum(self, nest: Compute) -> bool:
        return nest in self._adders and len(nest.extents) > 1 and prod(nest.extents) >= _HEAVY * LANES

    def _ordered(self) -> list[Compute]:
        """A small total is added up where its terms are made, and the large ones come last."""
        graph, made = self.graph, Locator[int]()
        nests = [nest for nest in graph.computes() if not graph.is_fixed(nest)]
        for n, nest in enumerate(nests):
            for output in nest.outputs if nest not in self._adders else ():
                made.define(output, n)

        def place(item: tuple[int, Compute]) -> tuple[bool, int, int]:
            n, nest = item
            makers = [maker for table in nest.reads for maker in made.holding(table)]
            return self._is_heavy_sum(nest), max(makers, default=n) if nest in self._adders else n, n

        ordered = [nest for _, nest in sorted(enumerate(nests), key=place)]
        graph.body[:] = [*filter(graph.is_fixed, graph.body), *ordered]
        return ordered

    def _find_tensors(self) -> list[_Tensor]:
        made, readers = Locator[tuple[int, int]](), defaultdict[tuple[int, int], set[int]](set)
        for n, port in enumerate(self.graph.inputs):
            made.define(port.elements, (HOST, n))
        depths: list[int] = []
        for n, (nest, work) in enumerate(zip(self.nests, self.works, strict=True)):
            sources = {source for table in nest.reads for source in made.holding(table)}
            heavy = work.vectors * work.steps >= _HEAVY
            depths.append(max((depths[maker] for maker, _ in sources if maker != HOST), default=0) + heavy)
            for source in sources:
                readers[source].add(n)
            for result, output in enumerate(nest.outputs):
                made.define(output, (n, result))
        for port in self.graph.outputs:
            for maker, result in made.holding(port.elements):
                readers[maker, -1 - result].add(len(self.nests))  # a port is a channel of its own
        tensors: list[_Tensor] = []
        for (maker, _), users in readers.items():
            words, depth = (0, 0) if maker == HOST else (LANES * self.works[maker].vectors, depths[maker])
            deepest = max((depths[n] for n in users if n < len(depths)), default=0)
            tensors.append(_Tensor(maker, words, frozenset(users), deepest - depth))
        return tensors

    def _groups(self, first: int, buffered: bool) -> Iterator[tuple[int, _Design]]:
        """Each group that starts at `first`, with where it ends."""
        most = max(max(work.shares, work.cuts) for work in self.works[first:])
        sides = {parts(n, side) for work in self.works[first:] for n in (work.shares, work.cuts) for side in _CHAINS}
        for rows in sorted(side for side in sides if side <= min(most, self.target.budget["tiles"])):
            group = Group(rows, 1, first)
            for end in range(first + 1, len(self.nests) + 1):
                group.add(self.works)
                sums = set(map(self._is_heavy_sum, self.nests[first:end]))
                crowded = group.program + _ENTRY_BYTES * (end - first) > PROGRAM_BYTES and end > first + 1
                large = group.memory > _MEMORIES * MEMORY_BYTES or group.largest_array > MEMORY_BYTES
                # Cores that each adjusted the other's weights could not be put in order.
                if crowded or large or (rows > 1 and len(sums) > 1):
                    break
                filled = max(split.rows * split.columns for split in group.splits) == rows
                if filled and (found := self._priced(replace(group, splits=list(group.splits)), end, buffered)):
                    yield end, found

    def _priced(self, group: Group, end: int, buffered: bool) -> _Design | None:
        first, inside = group.first, set(range(group.first, end))
        inward = [t for t in self._tensors if t.maker < first and not inside.isdisjoint(t.readers)]
        outward = [t for t in self._tensors if t.maker in inside and not t.readers <= inside]
        # Tensors that go between the same cores share a port, so these counts are only upper bounds.
        ports = max(len({t.maker for t in inward}), len({t.maker for t in outward}))
        if ports > _PORTS and not (self.hopeful and end == first + 1):
            return None
        cycles, latency, memory = group.cycles + BRANCH_CYCLES, group.waiting + ROUTE, group.memory
        for tensor in inward + outward:
            sent = tensor in outward
            if sent and group.splits[tensor.maker - first].rows > 1:
                cycles += 2 * tensor.words // LANES + FILL
            if buffered and tensor.words >= WORTH_A_BUFFER and tensor.stages <= BUFFERED_STAGES:
                cycles += LOCK_CYCLES + FILL + sent * tensor.words // LANES
                latency, memory = latency + sent * tensor.words, memory + 4 * tensor.words * (1 + sent)
            else:
                cycles += tensor.words + FILL * (tensor.words > 0)
        return _Design(group.rows * ceil_div(memory, MEMORY_BYTES), cycles, cycles + latency, (group,))

    def search(self, buffered: bool) -> list[_Design]:
        designs = defaultdict[int, list[_Design]](list, {0: [_Design(0, 0, ROUTE, ())]})
        for first in range(len(self.nests)):
            earlier, groups = self._front(designs.pop(first, [])), defaultdict[int, list[_Design]](list)
            for end, group in self._groups(first, buffered) if earlier else ():
                groups[end].append(group)
            for end, found in groups.items():
                designs[end] += [
                    _joined(a, b, self._is_heavy_sum(self.nests[first])) for b in self._front(found) for a in earlier
                ]
        return self._front(designs[len(self.nests)])

    def _front(self, designs: Sequence[_Design]) -> list[_Design]:
        """Those that no smaller one matches in interval, or in latency if that is the goal."""
        kept, interval, latency = list[_Design](), float("inf"), float("inf")
        for design in sorted(designs, key=lambda design: design[:3]):
            faster = design.interval < 0.98 * interval or (
                self.target.goal == "latency" and design.latency < 0.95 * latency
            )
            if faster and (design.tiles <= self.target.budget["tiles"] or not kept):
                kept.append(design)
                interval, latency = min(interval, design.interval), min(latency, design.latency)
        return kept

    def update_cycles(self, design: _Design) -> int:
        """Changes that stay on their core are added a few times faster than a stream can carry them."""
        rows = [work.vectors for nest, work in zip(self.nests, self.works, strict=True) if nest in self._adders]
        cores = sum(group.rows for group in design.groups)
        return 4 * sum(rows) + 2 * STREAM_BEAT_CYCLES * max(rows) * (cores > 1)

    def plan(self, groups: Sequence[Group], buffered: bool) -> Plan:
        plan, base = Plan(buffered=buffered), 0
        for group in groups:
            add_group(plan, self.graph, self.nests, self.works, group, base)
            base += group.rows
        for nest in filter(self._is_heavy_sum, self.nests):
            plan.pieces[nest] = [Piece(_in_halves(piece.compute), piece.task) for piece in plan.pieces[nest]]
        return plan


def _joined(a: _Design, b: _Design, beside: bool) -> _Design:
    """The totals are added up `beside` each other, and mostly beside the backward pass."""
    latency = a.latency + (b.latency // 2 if beside else b.latency)
    return _Design(a.tiles + b.tiles, max(a.interval, b.interval), latency, a.groups + b.groups)


def _in_halves(nest: Compute) -> Compute:
    """A bank serves one access in a cycle. With its halves in two banks, a total can be loaded and stored in each."""
    for loop, (extent, grain) in enumerate(zip(nest.extents, nest.unroll, strict=True)):
        if extent % (2 * grain) == 0:
            low, high = nest.portion(loop, 0, extent // 2), nest.portion(loop, extent // 2, extent)
            return replace(low, exprs=shared(low.exprs + high.exprs), outputs=low.outputs + high.outputs)
    return nest


def training_candidates(graph: Graph, target: Target) -> list[Candidate]:
    """`graph` must be normalised, and have no loops."""
    mapper = _Mapper(graph, target)
    if not (candidates := _candidates(mapper)):
        mapper.hopeful = True
    return candidates or _candidates(mapper)


def _candidates(mapper: _Mapper) -> list[Candidate]:
    return [
        Candidate(
            Figures(design.latency + mapper.update_cycles(design), design.interval, {"tiles": design.tiles}),
            partial(mapper.plan, design.groups, buffered),
            ("training", buffered),
        )
        for buffered in (False, True)
        for design in mapper.search(buffered)
    ]
