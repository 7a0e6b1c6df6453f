"""Runs a network from a source that gives its values in bursts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dfc.hardware.network import UNBOUNDED, Actor, Link, Network
from dfc.hardware.summary import Trace
from dfc.support.arrays import Array


@dataclass(frozen=True)
class Source:
    """Gives `burst` values at once, every `period` cycles, and holds those that the design cannot yet take."""

    burst: int
    period: float

    def arrival(self, value: Array) -> Array:
        """The cycle in which each value comes. They are numbered from 0."""
        return np.ceil(value // self.burst * self.period).astype(np.int64)

    def given(self, cycle: Array) -> Array:
        return (np.floor(cycle / self.period).astype(np.int64) + 1) * self.burst


def run_paced(
    network: Network, depths: Sequence[int], source: Source, needs: Mapping[int, Array], values: int, count: int
) -> tuple[Array, int] | None:
    """When each of `count` invocations ends, and the most values that wait at the source. None means deadlock.

    `needs` says, for each input actor and each of its writes, how many of an invocation's `values` must have come.
    """
    actors = [Actor(actor.name, actor.trace.repeated(count)) for actor in network.actors]
    links, channel = list(network.links), max(link.channel for link in network.links)
    taken: dict[int, Array] = {}
    for port, need in needs.items():
        # The source is one more actor. It never waits, and the port reads a token from it before each write.
        channel, trace = channel + 1, actors[port].trace
        taken[len(links)] = (np.arange(count)[:, None] * values + need).ravel()
        arrivals = source.arrival(taken[len(links)] - 1)
        actors.append(Actor("source", Trace(int(arrivals[-1]), _accesses(arrivals, channel, 1)), "input"))
        events = np.stack([_accesses(trace.events[:, 0], channel, 0), trace.events], 1).reshape(-1, 4)
        actors[port] = Actor(actors[port].name, Trace(trace.cycles, events))
        links.append(Link(channel, port, 0, UNBOUNDED))
    run = Network(actors, links).run([*depths, *[0] * len(needs)], 1)
    if run is None:
        return None
    first = len(network.links)
    start = run.written[first][0] - int(source.arrival(taken[first][:1] - 1)[0])
    ends = [
        np.reshape(run.read[n], (count, -1))[:, -1] + actor.trace.cycles - actor.trace.events[-1, 0] - start
        for n, link in enumerate(network.links)
        if (actor := network.actors[link.reader]).role == "output"
    ]
    waiting = 0
    for link, numbers in taken.items():
        mine = network.actors[links[link].reader].trace.events[0, 1]
        accepted = np.array(next(run.written[n] for n, each in enumerate(links) if each.channel == mine)) - start
        given = np.minimum(source.given(accepted), count * values)
        before = np.maximum(np.r_[0, numbers[:-1]], (numbers - 1) // values * values)
        waiting = max(waiting, int((given - before).max()))
    return np.max(ends, 0), waiting


def _accesses(cycles: Array, channel: int, writes: int) -> Array:
    return np.c_[cycles, np.tile([channel, writes, 0], (len(cycles), 1))]
