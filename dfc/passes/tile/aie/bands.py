"""Runs of stages on bands of identical cores: which digits the lanes take, and a quick estimate of the cost."""

from collections.abc import Sequence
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


class Sweep:
    """A nest on one core of a band. `before` are the lanes of the nest before it."""

    def __init__(self, work: Work, cores: frozenset[Digit], before: Lanes, spacing: int) -> None:
        """A wider `spacing` spreads the shuffles of the lanes over more nests."""
        stage, before = work.stage, before if any(source != HOST for source in work.sources) else ()
        self.work, self.cores, self.lanes = work, cores, _lanes(work, cores, before, spacing)
        self.loops = frozenset(stage.digits).difference(cores, self.lanes)
        self.trips = ceil_div(size(self.loops) * size(self.lanes), LANES) if stage.whole else size(self.loops)
        # Each lane digit that changes costs a shuffle for each vector read.
        swaps = 0 if stage.whole else len({*before} - {*self.lanes})
        loads, stores = len(work.sources) + len(work.constants) + work.states, len(stage.nest.outputs)
        self.body = max(work.instructions + swaps * len(work.sources), ceil_div(loads, 2), stores)
        """The cycles of a trip."""
        self.cycles, self.depth = self.trips * self.body, work.depth + RESULT_LATENCY * swaps
        self.overlap = 0 if stage.whole else self.cycles
        """The cycles in which its streams can run."""
        self.wastes_lanes = not stage.whole and size(self.lanes) < LANES
        tables = (digits for digits, mirrored in work.constants if not (mirrored and digits.isdisjoint(cores)))
        words = LANES * self.trips * work.states + work.weights + sum(size(digits - cores) for digits in tables)
        self.memory = 4 * words
        """The bytes of its states and constants."""


def _lanes(work: Work, cores: frozenset[Digit], before: Lanes, spacing: int) -> Lanes:
    """Lanes keep their digits while they can, and then take those that will last longest, or every few of those."""
    free = [digit for digit in work.stage.digits if digit not in cores]
    if work.stage.whole:
        return _last_that_fit(free)
    spare = sorted({*free} - {*before}, key=lambda digit: (digit.radix == 2, digit.last, digit.number))
    lanes = [digit if digit in free else spare.pop() for digit in before if digit in free or spare]
    spaced = set(spare[::-spacing])
    return _last_that_fit([*sorted(spare, key=lambda digit: (digit.radix == 2, digit in spaced)), *lanes])


def _last_that_fit(digits: list[Digit]) -> Lanes:
    lanes: Lanes = ()
    while digits and size(lanes) * digits[-1].radix <= LANES:
        lanes = (digits.pop(), *lanes)
    return lanes


class Band:
    """Its cores differ in the values of some digits."""

    def __init__(self, sweeps: Sequence[Sweep]) -> None:
        self.sweeps, self.cores, self.start = sweeps, sweeps[0].cores, sweeps[0].work.start
        self.count = size(self.cores)
        self.earliest = min((n for sweep in sweeps for n in sweep.work.sources if n != HOST), default=self.start)
        """The first stage that it reads."""
        self.middle = sum(sweep.cycles for sweep in sweeps) - sum(sweep.overlap for sweep in {sweeps[0], sweeps[-1]})
        """The cycles in which no stream runs."""
        self.flows = len(sweeps) == 1 and not sweeps[0].work.stage.whole
        """Whether the streams in and out run in the same loop."""
        self.overhead = CALL_CYCLES + sum(sweep.depth for sweep in sweeps)
        scratch = [VECTOR_BYTES * sweep.trips * sweep.work.onward for sweep in sweeps[:-1]]
        arrays = max(map(sum, pairwise([0, *scratch])), default=0) + sum(sweep.memory for sweep in sweeps)
        self.memory = STACK_BYTES + HEAP_BYTES + SYNC_BYTES + arrays
        """The bytes of a core, without its buffers."""

    @property
    def inputs(self) -> int:
        """The words that a core takes from the host."""
        return LANES * sum(sweep.trips * sweep.work.sources.count(HOST) for sweep in self.sweeps)

    @property
    def outputs(self) -> int:
        return LANES * sum(sweep.trips * sweep.work.outputs for sweep in self.sweeps)


def can_share_a_core(sweeps: Sequence[Sweep]) -> bool:
    """Whether each of their arrays fits a memory, and their code a core."""
    planes = (sweep.trips * ceil_div(sweep.work.onward, 2) for sweep in sweeps[:-1])
    tables = (sweep.trips for sweep in sweeps if sweep.work.states or sweep.work.constants)
    largest = max(VECTOR_BYTES * max([0, *planes, *tables]), *(4 * sweep.work.weights for sweep in sweeps))
    code = sum(min(sweep.body, 8 * LANES) * 2 + 2 * sweep.depth for sweep in sweeps)
    return largest <= MEMORY_BYTES and 16 * code <= PROGRAM_BYTES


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
