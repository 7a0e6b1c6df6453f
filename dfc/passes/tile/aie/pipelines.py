"""Maps a feed-forward program to a pipeline of bands of AI Engine cores, by dynamic programming over the cuts.

From one band to the next, one digit may leave the cores and one may join them, so a core has at most two partners on
each side. Over streams, the last nest of a band runs in step with the first of the next, and nothing is stored.
Buffers cost memory and latency, but no cycles.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from math import inf, prod

import numpy as np

from dfc.analysis.design import Figures
from dfc.analysis.graph import Graph
from dfc.hardware.devices import LANES, MEMORY_BYTES, PLIO_INPUTS, PLIO_OUTPUTS
from dfc.hardware.target import Target
from dfc.passes.tile.aie.band_wiring import wire
from dfc.passes.tile.aie.bands import Band, Lanes, Link, Pipeline, Sweep, can_share_a_core
from dfc.passes.tile.aie.stages import Program
from dfc.passes.tile.butterflies import FEWEST_RESULTS, is_butterfly
from dfc.passes.tile.digits import Digit, size
from dfc.passes.tile.normalise import normalise
from dfc.passes.tile.plan import HOST, Candidate, Tangle
from dfc.support.arrays import PAD, ceil_div
from dfc.support.errors import FitError

_KINDS = ("stream", "buffer")
_MOST_MEMORIES = 4
_CROWDED = 0.6
"""Cores that use all four memories in reach cannot be packed to cover more of the array than this."""
_COSTLY = 100
"""Tiles from which a trial takes seconds, and is not repeated for the cycle or two that other lanes might save."""
_KEPT = 5
_SLACK = 1.06
"""How far an estimate may pass a limit, or the best so far, and still be tried."""


@dataclass(frozen=True)
class _Bounds:
    tiles: float
    interval: float = inf
    latency: float = inf


class _Mapper:
    def __init__(self, program: Program, target: Target) -> None:
        self._program, self._target, self._stages = program, target, program.stages
        self._ends = [n for n in range(1, len(self._stages) + 1) if not any(n in tie[1:] for tie in program.ties)]
        self._band, self._shared = cache(self._new_band), cache(self._shared_digits)
        self._works, self._sweep, self._following = cache(program.works), cache(Sweep), cache(self._next_cores)
        self._bounds = _Bounds(inf)

    def _new_band(self, start: int, end: int, cores: frozenset[Digit], lanes: Lanes, spacing: int = 1) -> Band | None:
        """`lanes` are those of the nest before."""
        sweeps: list[Sweep] = []
        for work in self._works(start, end, cores):
            sweeps.append(self._sweep(work, cores, sweeps[-1].lanes if sweeps else lanes, spacing))
        idle = any(sweep.wastes_lanes for sweep in sweeps) and any(digit.radix == 2 for digit in cores)
        return Band(sweeps) if not idle and can_share_a_core(sweeps) else None

    def _shared_digits(self, start: int, end: int) -> list[Digit]:
        """Those that cores can take throughout these stages, the longest lived and then the youngest last."""
        first, *others = ({*stage.digits} - stage.bound for stage in self._stages[start:end])
        return sorted(first.intersection(*others), key=lambda digit: (digit.last, digit.number))

    def _first_cores(self, start: int, end: int) -> Iterator[frozenset[Digit]]:
        """Any number of the digits that last to the end, and of those that last longest among the others."""
        digits, final = self._shared(start, end)[::-1], len(self._stages) - 1
        lasting = [digit for digit in digits if digit.last == final or digit.radix > 2]
        kinds = [[digit for digit in lasting if digit.radix == radix] for radix in {digit.radix for digit in lasting}]
        kinds.append([digit for digit in digits if digit not in lasting])
        for counts in product(*(range(len(kind) + 1) for kind in kinds)):
            cores = frozenset(digit for kind, count in zip(kinds, counts, strict=True) for digit in kind[:count])
            if size(cores) <= min(2 * self._wide_ports(inward=True), self._bounds.tiles):
                yield cores

    def _next_cores(self, last: Sweep, end: int) -> list[tuple[frozenset[Digit], int]]:
        """The digits that the cores of a band can take after this nest, and how many cores that makes."""
        digits, found = self._shared(last.work.end, end), list[frozenset[Digit]]()
        kept, taken = last.cores.intersection(digits), {*last.cores, *last.lanes}
        spare = [digit for digit in digits if digit.radix == 2 and digit not in taken and not last.work.stage.whole]
        fewer = [kept - {digit} for digit in digits if digit in kept and digit.radix == 2][:1]
        for cores in (cores for cores in (kept, *fewer) if size(last.cores - cores) <= 2):
            found += (cores, *(cores | {digit} for digit in spare[-1:]))
        return [(cores, size(cores)) for cores in found]

    def _wide_ports(self, inward: bool) -> int:
        return len(self._target.array.port_columns) * (PLIO_INPUTS if inward else PLIO_OUTPUTS)

    def _port(self, kind: str, band: Band, words: int, sweep: Sweep, inward: bool) -> tuple[Link, int]:
        """The link to or from the host, and its cycles for a word. Ports beyond the wide ones have half the rate."""
        ports, halves = self._wide_ports(inward), words % (2 * LANES * sweep.trips) == 0 and not sweep.work.stage.whole
        return Link(kind, 1 + (halves and words > sweep.cycles and 2 * band.count <= ports)), 1 + (band.count > ports)

    def _fed_by_host(self, design: Pipeline, start: int, end: int, spacing: int) -> Iterator[Pipeline]:
        closed = Pipeline(design.bands, design.links, design.tiles, design.memory, design.interval)
        for cores in self._first_cores(start, end):
            band = self._band(start, end, cores, (), spacing)
            if band is None or band.earliest < start:
                continue
            for kind in _KINDS:
                link, pace = self._port(kind, band, band.inputs, band.sweeps[0], inward=True)
                fed = closed.sending(link, band.inputs, link.ways, pace)._replace(memory=closed.memory)
                yield fed.then(band, link, band.inputs, link.ways)

    def _fed_by_band(self, design: Pipeline, start: int, end: int) -> Iterator[Pipeline]:
        before, last = design.bands[-1], design.bands[-1].sweeps[-1]
        words, room = LANES * last.trips * last.work.onward, self._bounds.tiles - design.area
        for cores, count in self._following(last, end):
            band = self._band(start, end, cores, last.lanes) if count <= room else None
            if band is None or not before.start <= band.earliest < start or band.overhead > self._bounds.interval:
                continue
            inward, outward, first = size(before.cores - cores), size(cores - before.cores), band.sweeps[0]
            halves = inward == outward == 1 and last.work.onward % 2 == 0 and last.overlap and first.overlap
            ways = 2 if halves and words > max(last.cycles, first.cycles) else 1
            # A nest that is a core's only one must keep the order of the stream that it reads.
            bound = before.flows and before.earliest < before.start and design.links[-1].kind == "stream"
            for link in (Link(kind, ways) for kind in _KINDS[bound and not last.loops <= first.loops :]):
                if self._allows(sent := design.sending(link, words, outward * ways)):
                    yield sent.then(band, link, words * inward // outward, inward * ways)

    def _drained(self, design: Pipeline) -> Iterator[Pipeline]:
        band = design.bands[-1]
        for kind in _KINDS:
            link, pace = self._port(kind, band, band.outputs, band.sweeps[-1], inward=False)
            yield design.sending(link, band.outputs, link.ways, pace)._replace(links=(*design.links, link))

    def _allows(self, design: Pipeline) -> bool:
        bounds, area, memories = self._bounds, design.area, ceil_div(design.memory, MEMORY_BYTES)
        crowded = area - design.tiles > _CROWDED * self._target.array.tiles
        within = area <= bounds.tiles and design.interval <= bounds.interval and design.latency <= bounds.latency
        return within and memories + crowded <= _MOST_MEMORIES

    def _search(self, spacing: int) -> list[Pipeline]:
        designs = defaultdict[int, defaultdict[object, list[Pipeline]]](lambda: defaultdict(list))
        designs[0][None].append(Pipeline())
        for start in (0, *self._ends[:-1]):
            first = self._program.work(start, start + 1)
            fresh = first is not None and {*first.sources} <= {HOST}
            for design in (design for alike in designs[start].values() for design in self._front(alike)):
                for end in (end for end in self._ends if end > start):
                    longer = [*self._fed_by_host(design, start, end, spacing)] if fresh else []
                    longer += self._fed_by_band(design, start, end) if start else ()
                    for each in filter(self._allows, longer):
                        # The bands that can follow depend on how many of the cores' digits have yet to leave.
                        leaving = sum(digit.last < len(self._stages) - 1 for digit in each.bands[-1].cores)
                        designs[end][each.bands[-1].count, leaving].append(each)
        ends = (design for alike in designs[len(self._stages)].values() for design in alike)
        return [finished for design in ends for finished in self._drained(design) if self._allows(finished)]

    def _score(self, design: Pipeline) -> int:
        return design.latency if self._target.goal == "latency" else design.interval

    def _front(self, designs: Sequence[Pipeline]) -> list[Pipeline]:
        """Those that no smaller one beats, in their score or in the room that they leave the next link."""
        kept: list[tuple[int, Pipeline]] = []
        for design in sorted(designs, key=lambda design: (design.area, self._score(design), design.rest)):
            score = self._score(design)
            if all(score < 0.97 * other or design.rest < 0.8 * rival.rest for other, rival in kept):
                kept.append((score, design))
        best = sorted(kept[_KEPT:], key=lambda entry: entry[0])[: _KEPT * (self._target.goal != "area")]
        return [design for _, design in kept[:_KEPT] + best]

    def _within(self, bounds: _Bounds) -> list[Pipeline]:
        """Each further choice of lanes is searched only near the best so far."""
        designs: list[Pipeline] = []
        for spacing in (1, 2, 3):
            self._bounds = bounds
            if designs := designs + self._search(spacing):
                measure = {"area": "tiles", "throughput": "interval", "latency": "latency"}[self._target.goal]
                best = min(design.area if measure == "tiles" else self._score(design) for design in designs)
                bounds = replace(bounds, **{measure: min(getattr(bounds, measure), _SLACK * best)})
            elif bounds.interval == inf:  # lanes change only the cycles
                break
        return designs

    def finalists(self) -> list[Pipeline]:
        """The best few of each size that beats all smaller ones, within the limits or else without them."""
        target, kept, best = self._target, list[Pipeline](), inf
        tiles, interval = target.budget["tiles"], _SLACK * (target.max_interval or inf)
        attempts = dict.fromkeys([_Bounds(tiles, interval), _Bounds(tiles), _Bounds(target.array.tiles)])
        designs = next((found for bounds in attempts if (found := self._within(bounds))), list[Pipeline]())
        for design in sorted(designs, key=lambda design: (design.area, self._score(design))):
            if self._score(design) < _SLACK * best and (len(kept) < 3 or kept[-3].area < design.area):
                kept.append(design)
                best = min(best, self._score(design))
        unlike: dict[Hashable, Pipeline] = {}
        for design in sorted(kept, key=lambda design: (design.area, self._score(design), design.latency)):
            unlike.setdefault(_identity(design), design)
        return list(unlike.values())


def _identity(design: Pipeline) -> Hashable:
    """The searches find some designs again, and others with only the lanes changed. Those place and route alike."""
    lanes = [sweep.lanes for band in design.bands for sweep in band.sweeps if design.area < _COSTLY]
    return design.area, design.links, *((band.start, band.cores) for band in design.bands), *lanes


def has_stages(graph: Graph) -> bool:
    """Whether the program has butterflies, delay lines or the histories of many signals, and no loop or update."""
    nests = [nest for nest in graph.computes() if not graph.is_fixed(nest)]
    if graph.loops or graph.update is not None or any(nest.unroll for nest in nests):
        return False
    joins = (nest for nest in nests if nest.rank > 1 and [expr.op for expr in nest.exprs] == ["read"])
    histories = any(np.isin(state.next, join.outputs[0]).any() for join in joins for state in graph.states)
    return histories or any(nest.reduction is None and len(nest.outputs) >= FEWEST_RESULTS for nest in nests)


def suits_grids(graph: Graph, alone: bool) -> bool:
    """Whether grids of cores are worth a search: `alone`, where no bands fit, or else as their rivals."""
    nests = [nest for nest in graph.computes() if not graph.is_fixed(nest)]
    if any(nest.reduction for nest in nests):
        return True
    ragged = any(prod(nest.extents) % LANES for nest in nests)
    return (alone or ragged) and not any(is_butterfly(graph, nest) for nest in nests)


def _reads_an_input_twice(graph: Graph) -> bool:
    """Two nests would want it in different orders, so a third must copy it first."""
    readers = np.zeros(graph.elements.size + 1, np.int32)
    for nest in graph.computes():
        readers[np.concatenate([[PAD], *(table.ravel() for table in nest.reads)])] += 1
    return any(readers[port.elements].max() > 1 for port in graph.inputs)


def pipeline_candidates(graph: Graph, target: Target) -> list[Candidate]:
    """`graph` is changed, and belongs to the candidates."""
    forks = not _reads_an_input_twice(graph)
    program = Program(graph, [nest for unit in normalise(graph, forks, staged=True) for nest in unit.computes])
    if not program.states.distinct:
        raise Tangle("a result becomes two states")
    if not (designs := _Mapper(program, target).finalists()):
        cause = f"its stages, with their data and constants, need more than {target.array.tiles} tiles"
        raise FitError(f"no design fits the {target.device}: {cause}")
    return [
        Candidate(Figures(d.latency, d.interval, {"tiles": d.area}), partial(wire, program, d.bands, d.links), "bands")
        for d in designs
    ]
