"""Runs of stages on bands of identical cores: which digits the lanes take, and a quick estimate of the cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from dfc.hardware.aie_core import CALL_CYCLES, LOCK_CYCLES, RESULT_LATENCY
from dfc.hardware.devices import HEAP_BYTES, LANES, MEMORY_BYTES, PROGRAM_BYTES, STACK_BYTES, SYNC_BYTES, VECTOR_BYTES
from dfc.passes.tile.aie.groups import ROUTE
from dfc.passes.tile.aie.stages import Work
from dfc.passes.tile.digits import Digit, size
from dfc.passes.tile.plan import HOST
from dfc.support.arrays import ceil_div

Lanes = tuple[Digit, ...]


@dataclass(frozen=True, eq=False)
class Sweep:
    """A nest on one core of a band."""

    work: Work
    lanes: Lanes
    loops: frozenset[Digit]
    swaps: int
    """The lane digits that differ from those of the nest before. Each costs a shuffle for each vector read."""

    @cached_property
    def trips(self) -> int:
        return ceil_div(size(self.loops) * size(self.lanes), LANES) if self.work.stage.whole else size(self.loops)

    @cached_property
    def body(self) -> int:
        """The cycles of a trip."""
        work = self.work
        loads, stores = len(work.sources) + len(work.constants) + work.states, len(work.stage.nest.outputs)
        return max(work.instructions + self.swaps * len(work.sources), ceil_div(loads, 2), stores)

    @property
    def cycles(self) -> int:
        return self.trips * self.body

    @property
    def overlap(self) -> int:
        """The cycles in which its streams can run."""
        return 0 if self.work.stage.whole else self.cycles

    @property
    def depth(self) -> int:
        return self.work.depth + RESULT_LATENCY * self.swaps


def _lanes(work: Work, cores: frozenset[Digit], before: Lanes, spacing: int) -> Lanes:
    """Lanes keep their digits while they can, and then take those that will last longest, or every few of those."""
    free = [digit for digit in work.stage.digits if digit not in cores]
    if work.stage.whole:
        return next(tuple(free[n:]) for n in range(len(free) + 1) if size(free[n:]) <= LANES)
    spare = sorted({*free} - {*before}, key=lambda digit: (digit.radix == 2, digit.last, digit.number))
    lanes = [digit if digit in free else spare.pop() for digit in before if digit in free or spare]
    lanes = [*sorted(spare, key=lambda digit: (digit.radix == 2, digit in spare[::-spacing])), *lanes]
    return next(tuple(lanes[n:]) for n in range(len(lanes) + 1) if size(lanes[n:]) <= LANES)


@dataclass(frozen=True, eq=False)
class Band:
    """Its cores differ in the values of some digits."""

    cores: frozenset[Digit]
    sweeps: tuple[Sweep, ...]

    @staticmethod
    def of(works: Sequence[Work], cores: frozenset[Digit], lanes: Lanes, spacing: int) -> "Band":
        """`lanes` are those of the nest before. A wider `spacing` spreads their shuffles over more nests."""
        sweeps: list[Sweep] = []
        for work in works:
            before = lanes if any(source != HOST for source in work.sources) else ()
            lanes = _lanes(work, cores, before, spacing)
            swaps = 0 if work.stage.whole else len({*before} - {*lanes})
            sweeps.append(Sweep(work, lanes, frozenset(work.stage.digits) - cores - {*lanes}, swaps))
        return Band(cores, tuple(sweeps))

    @property
    def start(self) -> int:
        return self.sweeps[0].work.start

    @cached_property
    def count(self) -> int:
        return size(self.cores)

    @cached_property
    def earliest(self) -> int:
        """The first stage that it reads."""
        return min((n for sweep in self.sweeps for n in sweep.work.sources if n != HOST), default=self.start)

    @cached_property
    def inputs(self) -> int:
        """The words that a core takes from the host."""
        return LANES * sum(sweep.trips * sweep.work.sources.count(HOST) for sweep in self.sweeps)

    @cached_property
    def outputs(self) -> int:
        return LANES * sum(sweep.trips * sweep.work.outputs for sweep in self.sweeps)

    @cached_property
    def middle(self) -> int:
        """The cycles in which no stream runs."""
        ends = {self.sweeps[0], self.sweeps[-1]}
        return sum(sweep.cycles for sweep in self.sweeps) - sum(sweep.overlap for sweep in ends)

    @cached_property
    def flows(self) -> bool:
        """Whether the streams in and out run in the same loop."""
        return len(self.sweeps) == 1 and not self.sweeps[0].work.stage.whole

    @cached_property
    def overhead(self) -> int:
        return CALL_CYCLES + sum(sweep.depth for sweep in self.sweeps)

    @cached_property
    def memory(self) -> int:
        """The bytes of a core, without its buffers."""
        scratch = [VECTOR_BYTES * sweep.trips * sweep.work.onward for sweep in self.sweeps[:-1]]
        total = STACK_BYTES + HEAP_BYTES + SYNC_BYTES + max(map(sum, pairwise([0, *scratch])), default=0)
        for sweep in self.sweeps:
            total += VECTOR_BYTES * sweep.trips * sweep.work.states + 4 * sweep.work.weights
            for digits, mirrored in sweep.work.constants:
                total += 0 if mirrored and digits.isdisjoint(self.cores) else 4 * size(digits - self.cores)
        return total

    @cached_property
    def fits(self) -> bool:
        """Whether each array fits a memory, and the code its core."""
        planes = (sweep.trips * ceil_div(sweep.work.onward, 2) for sweep in self.sweeps[:-1])
        tables = (sweep.trips for sweep in self.sweeps if sweep.work.states or sweep.work.constants)
        if any(4 * sweep.work.weights > MEMORY_BYTES for sweep in self.sweeps):
            return False
        code = sum(min(sweep.body, 8 * LANES) * 2 + 2 * sweep.depth for sweep in self.sweeps)
        return VECTOR_BYTES * max([0, *planes, *tables]) <= MEMORY_BYTES and 16 * code <= PROGRAM_BYTES


class Link(NamedTuple):
    kind: str
    ways: int = 1
    """The channels between two partners."""


class Pipeline(NamedTuple):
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
        """Two cores can share the memory of a further tile."""
        halves = max(ceil_div(2 * self.memory, MEMORY_BYTES), 2)
        return self.tiles + (ceil_div(self.bands[-1].count * halves, 2) if self.bands else 0)

    def sending(self, link: Link, words: int, channels: int, pace: int = 1) -> "Pipeline":
        """Each core of the last band sends `words` over its channels, which take `pace` cycles for a word."""
        cycles = pace * words // channels
        if link.kind == "stream":
            return self._replace(step=max(self.step, cycles))
        settled = max(self.settled, self.step + self.rest + channels * (LOCK_CYCLES + 1), cycles)
        return self._replace(
            memory=self.memory + 8 * words, settled=settled, step=0, rest=0, waited=self.latency + cycles
        )

    def then(self, band: Band, link: Link, words: int, channels: int) -> "Pipeline":
        """Each core of `band` receives `words` over its channels."""
        buffered, step = link.kind == "buffer", max(self.step, band.sweeps[0].overlap)
        overhead = band.overhead + buffered * channels * (LOCK_CYCLES + 1)
        settled, rest, waited = self.settled, max(self.rest, overhead), self.waited + overhead - CALL_CYCLES + ROUTE
        waited += band.sweeps[0].body  # no result leaves before the first trip is over
        if not band.flows:
            settled, rest = max(settled, self.rest + step), step + band.middle + overhead
            step, waited = band.sweeps[-1].overlap, waited + step + band.middle
        memory = band.memory + 8 * words * buffered
        return Pipeline((*self.bands, band), (*self.links, link), self.area, memory, settled, step, rest, waited)
