"""Shows that a placement's streams fit the switches."""

from collections import deque
from collections.abc import Sequence

from dfc.hardware.devices import LINKS, AieArray, Tile
from dfc.support.errors import FitError

SHIM_ROW = -1
_ROUNDS = 4


def distance(a: Tile, b: Tile) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class Router:
    def __init__(self, array: AieArray) -> None:
        switches = {(column, row) for column in range(array.columns) for row in range(SHIM_ROW, array.rows)}
        self._free = {
            here: {
                there: room
                for (east, north), room in LINKS.items()
                if (there := (here[0] + east, here[1] + north)) in switches
            }
            for here in switches
        }

    def route(self, name: str, source: Tile, sinks: Sequence[Tile]) -> list[tuple[Tile, Tile]]:
        """Grow a tree from `source`, by the shortest free path to each sink in turn, and give its hops."""
        tree: dict[Tile, Tile | None] = {source: None}
        hops: list[tuple[Tile, Tile]] = []
        for sink in sorted(sinks, key=lambda sink: distance(source, sink)):
            came_from, frontier = dict(tree), deque(tree)
            while sink not in came_from:
                if not frontier:
                    raise FitError(f"stream {name} cannot be routed: the switches around tile {sink} are full")
                here = frontier.popleft()
                for there, room in self._free[here].items():
                    if room and there not in came_from:
                        came_from[there] = here
                        frontier.append(there)
            while sink not in tree and (previous := came_from[sink]) is not None:
                tree[sink] = previous
                hops.append((previous, sink))
                sink = previous
        for here, there in hops:
            self._free[here][there] -= 1
        return hops


def check_routes(array: AieArray, streams: Sequence[tuple[str, Sequence[Tile]]]) -> list[list[tuple[Tile, Tile]]]:
    """The hops of each stream, given as a name and its ends, the source first.

    Those that find no way go first in the next round.
    """
    order, failures = list(enumerate(streams)), list[FitError]()
    hops: list[list[tuple[Tile, Tile]]] = [[] for _ in streams]
    for _ in range(_ROUNDS):
        router, failures, stuck = Router(array), list[FitError](), list[int]()
        for n, (place, (name, (source, *sinks))) in enumerate(order):
            try:
                hops[place] = router.route(name, source, sinks)
            except FitError as error:
                failures.append(error)
                stuck.append(n)
        if not failures:
            return hops
        order = [order[n] for n in sorted(range(len(order)), key=lambda n: n not in stuck)]
    raise failures[0]
