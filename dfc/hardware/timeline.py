"""When each actor works during one invocation, and the chain of work that sets the latency."""

from dataclasses import dataclass

import numpy as np

from dfc.hardware.network import Network
from dfc.support.arrays import Array


@dataclass(frozen=True)
class Leg:
    """A stretch of the critical path: an actor's work, or with `sender` a beat's way to that actor."""

    actor: int
    start: int
    end: int
    sender: int | None = None


class Timeline:
    """Cycles count from the first input word, with the design idle."""

    def __init__(self, network: Network, depths: list[int], whole: bool = False) -> None:
        """It ends with the last output word; or with `whole`, as for a backward pass, when the last task does."""
        run = network.run(depths, 1)
        assert run is not None
        self._network, self._depths = network, depths
        self._events = [actor.trace.events for actor in network.actors]
        self._accesses: dict[tuple[int, int], Array] = {}
        """For an actor and a channel, which of the actor's events use it."""
        self._writers: dict[int, int] = {}
        self._links: dict[int, dict[int, int]] = {}
        """For each channel, the link to each reader."""
        for n, link in enumerate(network.links):
            self._links.setdefault(link.channel, {})[link.reader] = n
        self._times = [np.zeros(len(events), np.int64) for events in self._events]
        for actor, events in enumerate(self._events):
            for channel in np.unique(events[:, 1]).tolist():
                mine = self._accesses[actor, channel] = np.flatnonzero(events[:, 1] == channel)
                links = self._links[channel]
                if actor not in links:
                    self._writers[channel] = actor
                times = run.read[links[actor]] if actor in links else run.written[next(iter(links.values()))]
                self._times[actor][mine] = times
        roles = [actor.role if len(actor.trace.events) else "idle" for actor in network.actors]
        start = min((int(t[0]) for t, role in zip(self._times, roles, strict=True) if role == "input"), default=0)
        ends = {n: run.finished[n][0] for n, role in enumerate(roles) if whole or role == "output"}
        self._last = max(ends, key=ends.__getitem__)
        start *= ends[self._last] > start  # else no output waits for an input
        self.length = ends[self._last] - start
        self._times = [times - start for times in self._times]
        self._lags = [
            np.r_[0 if role == "input" else -start, times - events[:, 0] - events[:, 3]]
            for times, events, role in zip(self._times, self._events, roles, strict=True)
        ]
        """How far each actor is behind its trace: at first, and after each event."""
        self._stalls = [np.flatnonzero(np.diff(lags)) for lags in self._lags]

    def spans(self, actor: int) -> Array:
        """The start and the end of each stretch in which the actor does not wait."""
        times, lags, stalls = self._times[actor], self._lags[actor], self._stalls[actor]
        issues = np.r_[self._events[actor][:, 0], self._network.actors[actor].trace.cycles]
        following = np.r_[stalls, len(times)]
        # A pipeline still works after its last step has started, until that step's results are out.
        ends = np.maximum(issues[following] + lags[following], np.maximum.accumulate(np.r_[lags[0], times])[following])
        spans = np.clip(np.c_[np.r_[lags[0], times[stalls]], ends], 0, self.length)
        return spans[spans[:, 1] > spans[:, 0]]

    def critical_path(self) -> list[Leg]:
        """Found backwards from the last output word, through whatever each wait was for. It has no gaps."""
        legs, now, actor = list[Leg](), self.length, self._last
        event = len(self._times[actor]) - 1
        while now > 0:
            stalls = self._stalls[actor]
            earlier = int(np.searchsorted(stalls, event, "right"))
            if not earlier:
                legs.append(Leg(actor, 0, now))
                break
            stall = int(stalls[earlier - 1])
            resumed, (cause, event) = min(max(int(self._times[actor][stall]), 0), now), self._awaited(actor, stall)
            sent = min(max(int(self._times[cause][event]), 0), resumed)
            legs += [Leg(actor, resumed, now), Leg(actor, sent, resumed, cause)]
            now, actor = sent, cause
        return [leg for leg in reversed(legs) if leg.end > leg.start]

    def _awaited(self, actor: int, event: int) -> tuple[int, int]:
        """The actor and event that this one waited for: the write of its beat, or the read that made room for it."""
        channel, time = int(self._events[actor][event, 1]), self._times[actor][event]
        beat, writer = int(np.searchsorted(self._accesses[actor, channel], event)), self._writers[channel]
        if actor != writer:
            return writer, int(self._accesses[writer, channel][beat])
        for reader, link in self._links[channel].items():
            freed = beat - self._network.links[link].holds - self._depths[link]
            if freed >= 0 and self._times[reader][read := int(self._accesses[reader, channel][freed])] + 1 == time:
                return reader, read
        return actor, int(self._accesses[actor, channel][beat - 1])  # the channel spaces its writes
