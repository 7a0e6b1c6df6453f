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


@dataclass(frozen=True)
class Feed:
    """For each write of an input port: how many of the invocation's values must have come, and how many it carries."""

    needs: Array
    carries: Array


def run_paced(
    network: Network, depths: Sequence[int], source: Source, feeds: Mapping[int, Feed], values: int, count: int
) -> tuple[Array, int] | None:
    """When each of `count` invocations ends, and the most values that wait at the source. None means deadlock.

    An invocation has `values` from the source, and each input actor has a feed.
    """
    actors = [Actor(actor.name, actor.trace.repeated(count)) for actor in network.actors]
    links, channel = list(network.links), max(link.channel for link in network.links)
    for port, feed in feeds.items():
        # The source is one more actor. It never waits, and the port reads a token from it before each write.
        channel, trace = channel + 1, actors[port].trace
        arrivals = source.arrival((np.arange(count)[:, None] * values + feed.needs - 1).ravel())
        actors.append(Actor("source", Trace(int(arrivals[-1]), _accesses(arrivals, channel, 1)), "input"))
        events = np.stack([_accesses(trace.events[:, 0], channel, 0), trace.events], 1).reshape(-1, 4)
        actors[port] = Actor(actors[port].name, Trace(trace.cycles, events))
        links.append(Link(channel, port, 0, UNBOUNDED))
    run = Network(actors, links).run([*depths, *[0] * len(feeds)], 1)
    if run is None:
        return None
    start = run.written[-1][0] - int(actors[-1].trace.events[0, 0])
    ends = [
        np.reshape(run.read[n], (count, -1))[:, -1] + actor.trace.cycles - actor.trace.events[-1, 0] - start
        for n, link in enumerate(network.links)
        if (actor := network.actors[link.reader]).role == "output" and len(actor.trace.events)
    ]
    written = {link.channel: times for link, times in zip(links, run.written, strict=True)}
    accepted = np.concatenate([written[network.actors[port].trace.events[0, 1]] for port in feeds]) - start
    order = np.argsort(accepted)
    carried = np.concatenate([np.tile(feed.carries, count) for feed in feeds.values()])[order]
    # Values that the design ignores are dropped, and so are left out of the count.
    gone = (np.cumsum(carried) - carried) * count * values / max(carried.sum(), 1)
    return np.max(ends, 0), round(float((np.minimum(source.given(accepted[order]), count * values) - gone).max()))


def _accesses(cycles: Array, channel: int, writes: int) -> Array:
    return np.c_[cycles, np.tile([channel, writes, 0], (len(cycles), 1))]
