"""Runs the traces of a network's tasks against each other, for its latency and its interval."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from dfc.hardware.summary import Trace

UNBOUNDED = 1 << 40
_IDLE = 1 << 40
"""When the first input comes: so late that every task has run as far as it can without it."""
_EVENTS_PER_RUN = 60_000


@dataclass(frozen=True)
class Actor:
    name: str
    trace: Trace
    role: str = "task"
    """Or "input" or "output", for the host's end of a port."""


@dataclass(frozen=True)
class Link:
    """The path from a channel's writer to one of its readers."""

    channel: int
    reader: int
    latency: int
    holds: int
    """The beats that it holds beyond its FIFO's depth."""
    least: int = 0
    most: int = UNBOUNDED
    """The depths that its FIFO may have."""
    spacing: int = 0
    """The fewest cycles between two writes."""


@dataclass(frozen=True)
class Timing:
    latency: int
    interval: int


@dataclass(frozen=True)
class Run:
    finished: list[list[int]]
    """For each actor, when it ended each invocation."""
    written: list[list[int]]
    read: list[list[int]]


@dataclass(frozen=True)
class Network:
    actors: Sequence[Actor]
    links: Sequence[Link]

    @property
    def events(self) -> int:
        return sum(len(actor.trace.events) for actor in self.actors)

    @property
    def balanced(self) -> bool:
        """Whether each reader takes all that is written."""
        events = np.vstack([actor.trace.events for actor in self.actors])
        written = events[events[:, 2] == 1, 1]
        read = (self.actors[link.reader].trace.events[:, 1] == link.channel for link in self.links)
        return all(mine.sum() == (written == link.channel).sum() for mine, link in zip(read, self.links, strict=True))

    @property
    def busiest(self) -> Actor:
        return max(self.actors, key=lambda actor: (actor.trace.cycles, actor.role == "task"))

    @cached_property
    def _programs(self) -> list[list[tuple[int, int, int, list[int]]]]:
        """For each actor and event: the cycles since the last one, whether it writes, its delay, and its links."""
        by_channel = defaultdict[int, list[int]](list)
        for n, link in enumerate(self.links):
            by_channel[link.channel].append(n)
        inward = {(link.channel, link.reader): [n] for n, link in enumerate(self.links)}
        programs: list[list[tuple[int, int, int, list[int]]]] = []
        for n, actor in enumerate(self.actors):
            events = actor.trace.events
            gaps = np.diff(events[:, 0], prepend=0, append=actor.trace.cycles).tolist()
            rows = zip(gaps, events.tolist(), strict=False)
            program = [(gap, out, delay, by_channel[c] if out else inward[c, n]) for gap, (_, c, out, delay) in rows]
            programs.append([*program, (gaps[-1], 1, 0, [])])
        return programs

    def run(self, depths: Sequence[int], invocations: int, pace: int = 0) -> Run | None:
        """None means deadlock. With `pace`, the inputs of each invocation come that long after those of the last."""
        links, programs = self.links, self._programs
        run = Run([[] for _ in programs], [[] for _ in links], [[] for _ in links])
        written, read = run.written, run.read
        room = [link.holds + depth for link, depth in zip(links, depths, strict=True)]
        clocks = [_IDLE * (actor.role == "input") for actor in self.actors]
        places, waiting = [0] * len(programs), [-1] * len(links)
        ready = deque(range(len(programs)))
        while ready:
            n = ready.popleft()
            program, clock, place, finished = programs[n], clocks[n], places[n], run.finished[n]
            while len(finished) < invocations:
                gap, writes, delay, mine = program[place]
                time, blocked = clock + gap + delay, -1
                for link in mine:
                    mark = len(written[link]) - room[link] if writes else len(read[link])
                    other = read[link] if writes else written[link]
                    if mark >= len(other):
                        blocked = link
                        break
                    if mark >= 0:
                        time = max(time, other[mark] + (1 if writes else links[link].latency))
                    if writes and links[link].spacing and written[link]:
                        time = max(time, written[link][-1] + links[link].spacing)
                if blocked >= 0:
                    waiting[blocked] = n
                    break
                for link in mine:
                    (written if writes else read)[link].append(time)
                    if waiting[link] >= 0:
                        ready.append(waiting[link])
                        waiting[link] = -1
                clock, place = time - delay, place + 1
                if place == len(program):
                    finished.append(clock)
                    place = 0
                    if self.actors[n].role == "input":
                        clock = max(clock, _IDLE + pace * len(finished))
            clocks[n], places[n] = clock, place
        return run if all(len(finished) == invocations for finished in run.finished) else None

    def invocations(self, latency: int) -> int:
        """Enough to fill the pipeline twice over, so that back-pressure shows."""
        wanted = 2 * ceil(latency / max(self.busiest.trace.cycles, 1)) + 6
        return max(min(wanted, _EVENTS_PER_RUN // max(self.events, 1)), 4)

    def completion(self, depths: Sequence[int]) -> int | None:
        """From the first input of one invocation until every task is done with it."""
        run = self.run(depths, 1)
        return None if run is None else max(ends[0] for ends in run.finished) - _IDLE

    def time(self, depths: Sequence[int]) -> Timing | None:
        first = self.run(depths, 1)
        if first is None:
            return None
        outputs = [ends[0] for ends, actor in zip(first.finished, self.actors, strict=True) if actor.role == "output"]
        last = max(outputs, default=0)
        latency = last - _IDLE if last > _IDLE else last
        count = self.invocations(latency)
        steady = self.run(depths, count)
        if steady is None:
            return None
        spans = [ends[-1] - ends[-1 - count // 2] for ends in steady.finished]
        # A task that fills its FIFOs before the first input comes has a gap that is no interval.
        longest = max((span for span in spans if span < _IDLE // 2), default=0)
        return Timing(latency, max(ceil(longest / (count // 2)), self.busiest.trace.cycles))
