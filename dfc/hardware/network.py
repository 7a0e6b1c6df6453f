"""Runs the traces of a network's tasks against each other, for its latency and its interval."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import ceil, inf

import numpy as np

from dfc.hardware.summary import Trace

UNBOUNDED = 1 << 40
_IDLE = 1 << 40
"""When the first input comes: so late that every task has run as far as it can without it."""
_EVENTS_PER_RUN = 60_000
_READ, _WRITE, _BROADCAST, _END = range(4)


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


_TIMINGS: dict[tuple[bytes, tuple[int, ...]], Timing] = {}
"""The search, FIFO sizing and the report each build the same network anew, and time it at the same depths."""
_MOST_TIMINGS = 256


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

    @cached_property
    def events(self) -> int:
        return sum(len(actor.trace.events) for actor in self.actors)

    @property
    def balanced(self) -> bool:
        """Whether each reader takes all that is written."""
        events = np.vstack([actor.trace.events for actor in self.actors])
        written = np.bincount(events[events[:, 2] == 1, 1], minlength=max(self._outward, default=0) + 1)
        read = (self.actors[link.reader].trace.events[:, 1] == link.channel for link in self.links)
        return all(mine.sum() == written[link.channel] for mine, link in zip(read, self.links, strict=True))

    @cached_property
    def busiest(self) -> Actor:
        return max(self.actors, key=lambda actor: (actor.trace.cycles, actor.role == "task"))

    @cached_property
    def _programs(self) -> list[list[tuple[int, int, int, int]]]:
        """For each event of each actor: its action, its link or channel, the cycles since the last, and any latency."""
        links = self.links
        inward = {(link.channel, link.reader): n for n, link in enumerate(links)}
        plain = {channel: n for channel, (n, *more) in self._outward.items() if not more and not links[n].spacing}
        programs: list[list[tuple[int, int, int, int]]] = []
        for n, actor in enumerate(self.actors):
            times, channels, writes, delays = actor.trace.events.T
            *gaps, rest = np.diff(times + delays, prepend=0, append=actor.trace.cycles).tolist()
            rows = list(zip(channels.tolist(), writes.tolist(), gaps, strict=True))
            steps = {
                (c, out, gap): (_READ, inward[c, n], gap, links[inward[c, n]].latency)
                if not out
                else (_WRITE, plain[c], gap, 0)
                if c in plain
                else (_BROADCAST, c, gap, 0)
                for c, out, gap in set(rows)
            }
            programs.append([*map(steps.__getitem__, rows), (_END, 0, rest, 0)])
        return programs

    @cached_property
    def _outward(self) -> dict[int, list[int]]:
        """The links of each channel."""
        found = defaultdict[int, list[int]](list)
        for n, link in enumerate(self.links):
            found[link.channel].append(n)
        return found

    def run(self, depths: Sequence[int], invocations: int, pace: int = 0) -> Run | None:
        """None means deadlock. With `pace`, the inputs of each invocation come that long after those of the last."""
        run = Run([[] for _ in self.actors], [[] for _ in self.links], [[] for _ in self.links])
        return run if self._simulation(run, depths, pace)(invocations) else None

    def _simulation(self, run: Run, depths: Sequence[int], pace: int = 0) -> Callable[[int], bool]:
        """A function that takes `run` on to so many invocations, and says whether it got there."""
        written, read, outward = run.written, run.read, self._outward
        rooms = [link.holds + depth for link, depth in zip(self.links, depths, strict=True)]
        spacings, waiting, ready = [link.spacing for link in self.links], [-1] * len(self.links), deque[int]()

        def play(n: int) -> Generator[None]:
            """Pauses whenever the actor must wait. This loop is most of the time that a large design takes."""
            is_input, finished = self.actors[n].role == "input", run.finished[n]
            clock = _IDLE * is_input
            while True:
                for action, link, gap, latency in self._programs[n]:
                    clock += gap
                    if action == _READ:
                        mine, other = read[link], written[link]
                        while len(mine) >= len(other):
                            waiting[link] = n
                            yield
                        if (time := other[len(mine)] + latency) > clock:
                            clock = time
                    elif action == _WRITE:
                        mine, other = written[link], read[link]
                        if (mark := len(mine) - rooms[link]) >= 0:
                            while mark >= len(other):
                                waiting[link] = n
                                yield
                            if other[mark] >= clock:
                                clock = other[mark] + 1
                    else:
                        if action == _BROADCAST:
                            clock = yield from broadcast(n, outward[link], clock)
                        continue
                    mine.append(clock)
                    if waiting[link] >= 0:
                        ready.append(waiting[link])
                        waiting[link] = -1
                finished.append(clock)
                if is_input:
                    clock = max(clock, _IDLE + pace * len(finished))
                while len(finished) >= wanted:
                    yield

        def broadcast(n: int, links: list[int], clock: int) -> Generator[None, None, int]:
            for link in links:
                mine, other = written[link], read[link]
                if (mark := len(mine) - rooms[link]) >= 0:
                    while mark >= len(other):
                        waiting[link] = n
                        yield
                    if other[mark] >= clock:
                        clock = other[mark] + 1
                if spacings[link] and mine:
                    clock = max(clock, mine[-1] + spacings[link])
            for link in links:
                written[link].append(clock)
                if waiting[link] >= 0:
                    ready.append(waiting[link])
                    waiting[link] = -1
            return clock

        wanted, players = 0, list(map(play, range(len(self.actors))))

        def advance(invocations: int) -> bool:
            nonlocal wanted
            wanted = invocations
            ready.extend(range(len(players)))
            while ready:
                next(players[ready.popleft()])
            return all(len(finished) == invocations for finished in run.finished)

        return advance

    def invocations(self, latency: int) -> int:
        """Enough to fill the pipeline twice over, so that back-pressure shows."""
        wanted = 2 * ceil(latency / max(self.busiest.trace.cycles, 1)) + 6
        return max(min(wanted, _EVENTS_PER_RUN // max(self.events, 1)), 4)

    def completion(self, depths: Sequence[int]) -> int | None:
        """From the first input of one invocation until every task is done with it."""
        run = self.run(depths, 1)
        return None if run is None else max(ends[0] for ends in run.finished) - _IDLE

    @cached_property
    def _digest(self) -> bytes:
        """Of all that decides the times."""
        links = [(link.channel, link.reader, link.latency, link.holds, link.spacing) for link in self.links]
        actors = [(actor.role, actor.trace.cycles, len(actor.trace.events)) for actor in self.actors]
        return sha256(
            b"".join([repr((links, actors)).encode(), *(a.trace.events.tobytes() for a in self.actors)])
        ).digest()

    def latency(self, depths: Sequence[int]) -> int | None:
        """A fifth of the work of `time`, or less."""
        first = self.run(depths, 1)
        return None if first is None else self._latency(first)

    def _latency(self, run: Run) -> int:
        outputs = [ends[0] for ends, actor in zip(run.finished, self.actors, strict=True) if actor.role == "output"]
        last = max(outputs, default=0)
        return last - _IDLE if last > _IDLE else last

    def time(self, depths: Sequence[int], patience: float = inf) -> Timing | None:
        """None means deadlock, or a latency above `patience`."""
        key = self._digest, tuple(depths)
        if key not in _TIMINGS:
            run = Run([[] for _ in self.actors], [[] for _ in self.links], [[] for _ in self.links])
            advance = self._simulation(run, depths)
            if not advance(1) or (latency := self._latency(run)) > patience:
                return None
            if not advance(count := self.invocations(latency)):
                return None
            spans = [ends[-1] - ends[-1 - count // 2] for ends in run.finished]
            # A task that fills its FIFOs before the first input comes has a gap that is no interval.
            longest = max((span for span in spans if span < _IDLE // 2), default=0)
            if len(_TIMINGS) >= _MOST_TIMINGS:
                del _TIMINGS[next(iter(_TIMINGS))]
            _TIMINGS[key] = Timing(latency, max(ceil(longest / (count // 2)), self.busiest.trace.cycles))
        return _TIMINGS[key] if _TIMINGS[key].latency <= patience else None
