"""Shows that a placement's streams fit the switches, by negotiated congestion (McMurchie and Ebeling's PathFinder)."""

from collections.abc import Sequence
from functools import cache, lru_cache
from heapq import heappop, heappush

import numpy as np

from dfc.hardware.devices import LINKS, AieArray, Tile
from dfc.support.arrays import Array
from dfc.support.errors import FitError

SHIM_ROW = -1
_ROUNDS, _PATIENCE = 120, 12
"""Routing ends early if this many rounds in a row bring no less congestion."""
_GRUDGE, _DEARER = 0.4, 1.25

Hop = tuple[Tile, Tile]
_Streams = tuple[tuple[Tile, ...], ...]


def distance(a: Tile, b: Tile) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class _Switches:
    def __init__(self, array: AieArray) -> None:
        tiles = [(column, row) for column in range(array.columns) for row in range(SHIM_ROW, array.rows)]
        self.numbers = {tile: n for n, tile in enumerate(tiles)}
        self.hops, self.room = list[Hop](), list[int]()
        self.into = [list[tuple[int, int]]() for _ in tiles]
        """For each switch, the links that lead to it, and where from."""
        for here in tiles:
            for (east, north), room in LINKS.items():
                if (there := (here[0] + east, here[1] + north)) in self.numbers:
                    self.into[self.numbers[there]].append((len(self.hops), self.numbers[here]))
                    self.hops.append((here, there))
                    self.room.append(room)
        across, up = (np.abs(axis[:, None] - axis) for axis in np.array(tiles, np.int16).T)
        self.distances: Array = across + up


_switches = cache(_Switches)


class _Router:
    """Every stream takes its cheapest tree. A link gets dearer while it is overfull, and stays so for having been."""

    def __init__(self, array: AieArray, streams: _Streams) -> None:
        self.switches = _switches(array)
        self._ends = [[self.switches.numbers[end] for end in ends] for ends in streams]
        self.free, self._history = list(self.switches.room), [1.0] * len(self.switches.room)
        self.trees = [list[int]() for _ in streams]
        self._crowding = 0.6

    def _grow(self, source: int, sinks: list[int]) -> list[int]:
        distances, links, tree = self.switches.distances, list[int](), {source}
        away = distances[source]
        while sinks := [sink for sink in sinks if sink not in tree]:
            estimates: list[int] = away.tolist()
            path = self._path(min(sinks, key=estimates.__getitem__), estimates)
            links += [link for link, _ in path]
            tree.update(joined := [switch for _, switch in path])
            away = np.minimum(away, distances[joined].min(0))
        return links

    def _path(self, sink: int, away: list[int]) -> list[tuple[int, int]]:
        """A* from `sink` back to the tree, which is `away` from each switch. Gives each link and where it leads."""
        into, free, history, crowding = self.switches.into, self.free, self._history, self._crowding
        costs, onward, queue = {sink: 0.0}, dict[int, tuple[int, int]](), [(0.0, 0.0, sink)]
        while True:
            _, negated, here = heappop(queue)
            if not away[here]:
                break
            if -negated > costs[here]:
                continue
            for link, before in into[here]:
                cost = history[link] * (1 if free[link] > 0 else 1 + crowding * (1 - free[link])) - negated
                if before not in costs or cost < costs[before]:
                    costs[before], onward[before] = cost, (link, here)
                    heappush(queue, (cost + away[before], -cost, before))
        path: list[tuple[int, int]] = []
        while here != sink:
            path.append(onward[here])
            here = onward[here][1]
        return path

    def negotiate(self) -> bool:
        free, least, waited = self.free, None, 0
        for turn in range(_ROUNDS):
            for n, (source, *sinks) in enumerate(self._ends):
                if not turn or any(free[link] < 0 for link in self.trees[n]):
                    for link in self.trees[n]:
                        free[link] += 1
                    self.trees[n] = self._grow(source, sinks)
                    for link in self.trees[n]:
                        free[link] -= 1
            overfull = [link for link, room in enumerate(free) if room < 0]
            excess = -sum(free[link] for link in overfull)
            least, waited = (excess, 0) if least is None or excess < 0.95 * least else (least, waited + 1)
            if not excess or waited > _PATIENCE + 100 // least:
                break
            for link in overfull:
                self._history[link] -= _GRUDGE * free[link]
            self._crowding = min(self._crowding * _DEARER, 20)
        return min(free) >= 0


def _overfull_cut(array: AieArray, streams: _Streams) -> tuple[int, Tile] | None:
    """A stream and a tile, if more streams must cross between two columns or rows than there are links."""
    for step, room in LINKS.items():
        axis, sign = (0, step[0]) if step[0] else (1, step[1])
        spans = np.array([(sign * ends[0][axis], max(sign * end[axis] for end in ends)) for ends in streams])
        cuts = np.arange(int(spans.min()), int(spans.max()) + 1)[:, None]
        crossing: Array = (spans[:, 0] <= cuts) & (cuts < spans[:, 1])
        if crossing.sum(1).max() > room * (array.columns if axis else array.rows + 1):
            stream = int(np.flatnonzero(crossing[np.argmax(crossing.sum(1))])[-1])
            return stream, max(streams[stream], key=lambda end: sign * end[axis])
    return None


@lru_cache(8)
def _routes(array: AieArray, streams: _Streams) -> list[list[Hop]] | tuple[int, Tile]:
    """The hops; or a stream that finds no way, and where."""
    if (stuck := _overfull_cut(array, streams)) is not None:
        return stuck
    router = _Router(array, streams)
    if router.negotiate():
        return [[router.switches.hops[link] for link in tree] for tree in router.trees]
    worst = int(np.argmin(router.free))
    return max(n for n, tree in enumerate(router.trees) if worst in tree), router.switches.hops[worst][1]


def check_routes(array: AieArray, streams: Sequence[tuple[str, Sequence[Tile]]]) -> list[list[Hop]]:
    """The hops of each stream, given as a name and its ends, the source first."""
    found = _routes(array, tuple(tuple(ends) for _, ends in streams)) if streams else []
    if isinstance(found, tuple):
        raise FitError(f"stream {streams[found[0]][0]} cannot be routed: the switches around tile {found[1]} are full")
    return found
