"""A task as the timing model reads it, and what the model makes of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from dfc.support.arrays import Array


@dataclass(eq=False)
class Memory:
    rows: int
    lanes: int
    written: bool
    storage: str | None = None
    """On an FPGA, None is a two-port RAM outside the design."""
    bits: int = 32
    banks: frozenset[object] = frozenset()
    """The AI Engine banks that it lies in."""
    holder: object = None
    """The array, or the channel of the buffer, that it stands for."""


@dataclass(eq=False)
class Op:
    kind: str
    inputs: Sequence["Op"] = ()
    lanes: int = 1
    memory: Memory | None = None
    channel: int | None = None
    steps: Array | None = None
    """In an HLS pipeline, the steps in which a channel access takes effect."""
    ways: int = 1
    """How many choices a multiplexer has, or how many terms an address."""
    bits: int | tuple[int, ...] | None = None
    """The width of an integer operator's operands, or of each of them."""
    width: int = 32
    """The bits of each lane of its result."""
    guarded: bool = False
    """Whether it lies behind a branch, outside any pipeline."""
    accumulator: "Op | None" = None
    """The input that an AI Engine instruction needs only at its adder."""


@dataclass(frozen=True)
class Recurrence:
    """`use` takes what `source` made `distance` trips before."""

    use: Op
    source: Op
    distance: int = 1


@dataclass(eq=False)
class Loop:
    trips: int
    body: list["Op | Loop"]
    pipelined: bool = False
    recurrences: list[Recurrence] = field(default_factory=list[Recurrence])
    repeats: int = 0
    """If not 0, the runs of an HLS pipeline in each invocation, between which it does not drain."""


def operations(body: Sequence[Op | Loop]) -> Iterator[Op]:
    for item in body:
        yield from operations(item.body) if isinstance(item, Loop) else [item]


@dataclass(frozen=True)
class Trace:
    """A task's channel accesses in one invocation, in program order, if nothing stalls it.

    Each event is a row: the cycle of issue, the channel, 1 for a write, and the cycles until it takes effect.
    """

    cycles: int = 0
    events: Array = field(default_factory=lambda: np.zeros((0, 4), np.int64))

    def then(self, other: "Trace") -> "Trace":
        return Trace(
            self.cycles + other.cycles, np.vstack([self.events, other.events + np.array([self.cycles, 0, 0, 0])])
        )

    def repeated(self, count: int) -> "Trace":
        events = np.tile(self.events, (count, 1))
        if len(events):
            events[:, 0] += np.repeat(np.arange(count) * self.cycles, len(self.events))
        return Trace(self.cycles * count, events)


def circuit(ops: Sequence[Op], recurrence: Recurrence) -> list[Op]:
    """The ops on the paths from a recurrence's use to its source, in order; none if there is no such path."""
    reached = {recurrence.use: None}
    for op in ops:
        if any(source in reached for source in op.inputs):
            reached[op] = None
    needed = {recurrence.source}
    for op in reversed(reached):
        if op in needed:
            needed.update(op.inputs)
    return [op for op in reached if op in needed]


def longest_path(path: Sequence[Op], delay: Callable[[float, Op, Op], float]) -> float:
    """The time from the issue of a circuit's first op to that of its last.

    `delay(issue, source, op)` is when `op` can issue, given that `source` did at `issue`.
    """
    issue: dict[Op, float] = {path[0]: 0}
    for op in path[1:]:
        issue[op] = max(delay(issue[source], source, op) for source in op.inputs if source in issue)
    return issue[path[-1]]
