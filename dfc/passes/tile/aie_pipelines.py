"""Maps a feed-forward program to a pipeline of bands of AI Engine cores, by dynamic programming over the cuts.

From one band to the next, one digit may leave the cores and one may join them, so a core has at most two partners on
each side. Over streams, the last nest of a band runs in step with the first of the next, and nothing is stored.
Buffers cost memory and latency, but no cycles.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from dfc.analysis.design import Figures
from dfc.analysis.graph import Graph
from dfc.hardware.aie_core import CALL_CYCLES, LOCK_CYCLES
from dfc.hardware.devices import LANES, MEMORY_BYTES, PLIO_INPUTS, PLIO_OUTPUTS
from dfc.hardware.target import Target
from dfc.passes.tile.aie_band_wiring import Link, wire
from dfc.passes.tile.aie_bands import Band, Lanes
from dfc.passes.tile.aie_groups import ROUTE
from dfc.passes.tile.aie_stages import Program
from dfc.passes.tile.digits import Digit, size
from dfc.passes.tile.normalise import normalise
from dfc.passes.tile.plan import Candidate
from dfc.support.arrays import ceil_div

_KINDS = ("stream", "buffer")
_MANY_RESULTS = 4
_MOST_MEMORIES = 4
_CROWDED = 0.6
"""Cores that use all four memories in reach cannot be packed to cover more of the array than this."""
_KEPT = 6
_SLACK = 1.06
"""How far an estimate may pass the interval's limit and still be tried."""


class _Design(NamedTuple):
    """Some bands, and the link into each. The cost of the last is open until its link onward is known."""

    bands: tuple[Band, ...] = ()
    links: tuple[Link, ...] = ()
    tiles: int = 0
    memory: int = 0
    """The tiles of the earlier bands, and the bytes of a core of the last."""
    settled: int = 0
    step: int = 0
    rest: int = 0
    """The longest interval so far; the cycles of the nests that run in step; the most that their cores add."""
    waited: int = 2 * ROUTE
    """The latency before those nests."""

    @property
    def interval(self) -> int:
        return max(self.settled, self.step + self.rest)

    @property
    def latency(self) -> int:
        return self.waited + self.step

    @property
    def area(self) -> int:
        return self.tiles + (self.bands[-1].count * ceil_div(self.memory, MEMORY_BYTES) if self.bands else 0)

    def sending(self, link: Link, words: int, channels: int, pace: int = 1) -> "_Design":
        """Each core of the last band sends `words` over its channels, which take `pace` cycles for a word."""
        cycles = pace * words // channels
        if link.kind == "stream":
            return self._replace(step=max(self.step, cycles))
        settled = max(self.settled, self.step + self.rest + channels * (LOCK_CYCLES + 1), cycles)
        return self._replace(
            memory=self.memory + 8 * words, settled=settled, step=0, rest=0, waited=self.latency + cycles
        )

    def then(self, band: Band, link: Link, words: int, channels: int) -> "_Design":
        """Each core of `band` receives `words` over its channels."""
        buffered, step = link.kind == "buffer", max(self.step, band.sweeps[0].cycles)
        overhead = band.overhead + buffered * channels * (LOCK_CYCLES + 1)
        settled, rest, waited = self.settled, max(self.rest, overhead), self.waited + overhead - CALL_CYCLES + ROUTE
        waited += band.sweeps[0].body  # no result leaves before the first trip is over
        if len(band.sweeps) > 1:
            settled, rest = max(settled, self.rest + step), step + band.middle + overhead
            step, waited = band.sweeps[-1].cycles, waited + step + band.middle
        memory = band.memory + 8 * words * buffered
        return _Design((*self.bands, band), (*self.links, link), self.area, memory, settled, step, rest, waited)


def _outlook(band: Band) -> object:
    """What the bands after this one depend on: how long the digits of its cores and of its lanes last."""
    return band.count, sum(digit.last for digit in band.cores), sum(digit.last for digit in band.sweeps[-1].lanes)


class _Mapper:
    def __init__(self, program: Program, target: Target) -> None:
        self._program, self._target, self._stages = program, target, program.stages
        self._ends = [n for n in range(1, len(self._stages) + 1) if not any(n in tie[1:] for tie in program.ties)]
        self._band, self._shared = cache(self._new_band), cache(self._shared_digits)

    def _new_band(self, start: int, end: int, cores: frozenset[Digit], lanes: Lanes, spacing: int = 1) -> Band | None:
        band = Band.of(self._program.works(start, end, cores), cores, lanes, spacing)
        starved = any(size(sweep.lanes) < LANES for sweep in band.sweeps) and any(digit.radix == 2 for digit in cores)
        return band if band.fits and not starved else None

    def _shared_digits(self, start: int, end: int) -> list[Digit]:
        """Those that cores can take throughout these stages, the longest lived and then the youngest last."""
        sets = (set[Digit]() if stage.whole else {*stage.digits} for stage in self._stages[start:end])
        return sorted(set[Digit].intersection(*sets), key=lambda digit: (digit.last, digit.number))

    def _first_cores(self, start: int, end: int) -> Iterator[frozenset[Digit]]:
        """Any number of the digits that last to the end, and of those that last longest among the others."""
        digits, final = self._shared(start, end)[::-1], len(self._stages) - 1
        lasting = [digit for digit in digits if digit.last == final or digit.radix > 2]
        kinds = [[digit for digit in lasting if digit.radix == radix] for radix in {digit.radix for digit in lasting}]
        kinds.append([digit for digit in digits if digit not in lasting])
        for counts in product(*(range(len(kind) + 1) for kind in kinds)):
            yield frozenset(digit for kind, count in zip(kinds, counts, strict=True) for digit in kind[:count])

    def _next_cores(self, before: Band, start: int, end: int) -> Iterator[frozenset[Digit]]:
        digits, last = self._shared(start, end), before.sweeps[-1]
        kept = before.cores.intersection(digits)
        spare = [
            d for d in digits if d.radix == 2 and d not in kept and d not in last.lanes and not last.work.stage.whole
        ]
        fewer = [kept - {digit} for digit in digits if digit in kept and digit.radix == 2][:1]
        for cores in (cores for cores in (kept, *fewer) if size(before.cores - cores) <= 2):
            yield from (cores, *(cores | {digit} for digit in spare[-1:]))

    def _port(self, kind: str, band: Band, words: int, cycles: int, inward: bool) -> tuple[Link, int]:
        """The link to or from the host, and its cycles for a word. Ports beyond the widest have half the rate."""
        ports = len(self._target.array.port_columns) * (PLIO_INPUTS if inward else PLIO_OUTPUTS)
        ways = 1 + (
            words > cycles and 2 * band.count <= ports and words // (band.sweeps[inward - 1].trips * LANES) % 2 == 0
        )
        return Link(kind, ways), 1 + (band.count > ports)

    def _fed_by_host(self, design: _Design, start: int, end: int) -> Iterator[_Design]:
        closed = _Design(design.bands, design.links, design.tiles, design.memory, design.interval)
        for cores, spacing in product(self._first_cores(start, end), (1, 2, 3)):
            band = self._band(start, end, cores, (), spacing)
            if (
                band is None
                or band.earliest < start
                or band.count > 2 * len(self._target.array.port_columns) * PLIO_INPUTS
            ):
                continue
            for kind in _KINDS:
                link, pace = self._port(kind, band, band.inputs, band.sweeps[0].cycles, inward=True)
                fed = closed.sending(link, band.inputs, link.ways, pace)._replace(memory=closed.memory)
                yield fed.then(band, link, band.inputs, link.ways)

    def _fed_by_band(self, design: _Design, start: int, end: int) -> Iterator[_Design]:
        before = design.bands[-1]
        last, words = before.sweeps[-1], LANES * before.sweeps[-1].trips * before.sweeps[-1].work.onward
        for cores in self._next_cores(before, start, end):
            band = self._band(start, end, cores, last.lanes)
            if band is None or not before.start <= band.earliest < start:
                continue
            inward, outward, first = size(before.cores - cores), size(cores - before.cores), band.sweeps[0]
            split = inward == outward == 1 and last.work.onward % 2 == 0 and words > max(last.cycles, first.cycles)
            # A nest that is a core's only one must keep the order of the stream that it reads.
            bound = len(before.sweeps) == 1 < len(design.bands) and design.links[-1].kind == "stream"
            for link in (Link(kind, 1 + split) for kind in _KINDS[bound and not last.loops <= first.loops :]):
                sent = design.sending(link, words, outward * link.ways)
                if self._packs(sent):
                    yield sent.then(band, link, words * inward // outward, inward * link.ways)

    def _packs(self, design: _Design) -> bool:
        memories, room = ceil_div(design.memory, MEMORY_BYTES), _CROWDED * self._target.array.tiles
        packs = memories < _MOST_MEMORIES or (memories == _MOST_MEMORIES and design.area - design.tiles <= room)
        return packs and design.area <= self._budget

    def search(self, budget: int, longest: float) -> list[_Design]:
        self._budget = budget
        designs = defaultdict[int, defaultdict[object, list[_Design]]](partial(defaultdict, list))
        designs[0][None].append(_Design())
        for start in (0, *self._ends[:-1]):
            first = self._program.work(start, start + 1)
            fresh = first is not None and max(first.sources, default=-1) < 0
            for design in (design for alike in designs.pop(start, {}).values() for design in self._front(alike)):
                for end in (end for end in self._ends if end > start):
                    fed = [*(self._fed_by_host(design, start, end) if fresh else ())]
                    for longer in [*fed, *(self._fed_by_band(design, start, end) if start else ())]:
                        if longer.interval <= longest and self._packs(longer):
                            designs[end][_outlook(longer.bands[-1])].append(longer)
        finished: list[_Design] = []
        for design in (design for alike in designs[len(self._stages)].values() for design in alike):
            band = design.bands[-1]
            for kind in _KINDS:
                link, pace = self._port(kind, band, band.outputs, band.sweeps[-1].cycles, inward=False)
                finished.append(
                    design.sending(link, band.outputs, link.ways, pace)._replace(links=(*design.links, link))
                )
        return [design for design in finished if design.interval <= longest and self._packs(design)]

    def _score(self, design: _Design) -> int:
        return design.latency if self._target.goal == "latency" else design.interval

    def _front(self, designs: Sequence[_Design]) -> list[_Design]:
        """Those that no smaller one beats, in their score or in the room that they leave the next link."""
        kept: list[tuple[int, int, _Design]] = []
        for design in sorted(designs, key=lambda design: (design.area, self._score(design), design.rest)):
            score, rest = self._score(design), design.rest
            if all(score < 0.97 * other or rest < 0.8 * busy for other, busy, _ in kept):
                kept.append((score, rest, design))
        best = sorted(kept[_KEPT:], key=lambda entry: entry[0])[: _KEPT * (self._target.goal != "area")]
        return [design for _, _, design in kept[:_KEPT] + best]

    def finalists(self) -> list[_Design]:
        """The best few of each size that beats all smaller ones, within the limits or else without them."""
        target = self._target
        designs = self.search(target.budget["tiles"], _SLACK * (target.max_interval or float("inf")))
        kept, best = list[_Design](), float("inf")
        for design in sorted(
            designs or self.search(target.array.tiles, float("inf")), key=lambda d: (d.area, self._score(d))
        ):
            if self._score(design) < _SLACK * best and (len(kept) < 3 or kept[-3].area < design.area):
                kept.append(design)
                best = min(best, self._score(design))
        return kept


def has_stages(graph: Graph) -> bool:
    """Whether the program has butterflies or delay lines, and nothing that a pipeline of bands cannot hold."""
    nests = [nest for nest in graph.computes() if not graph.is_fixed(nest)]
    plain = not graph.loops and graph.update is None and not any(nest.unroll for nest in nests)
    return plain and any(nest.reduction is None and len(nest.outputs) >= _MANY_RESULTS for nest in nests)


def pipeline_candidates(graph: Graph, target: Target) -> list[Candidate]:
    """`graph` is changed, and belongs to the candidates."""
    program = Program(graph, [nest for unit in normalise(graph, forks=True, joins=True) for nest in unit.computes])
    designs = _Mapper(program, target).finalists() if program.states.distinct else []
    return [
        Candidate(Figures(d.latency, d.interval, {"tiles": d.area}), partial(wire, program, d.bands, d.links), "bands")
        for d in designs
    ]
