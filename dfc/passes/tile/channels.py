"""Gives each move a channel, within the ports that a core has."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from dfc.analysis.elements import Elements
from dfc.dialects.common import F32
from dfc.hardware.devices import CORE_STREAMS, DMA_CHANNELS
from dfc.passes.tile.moves import Move
from dfc.passes.tile.plan import HOST, Plan, Tangle

WORTH_A_BUFFER = 48
BUFFERED_STAGES = 2
"""A buffer holds up its writer if a reader is further down a pipeline than this. A stream's FIFO can be any depth."""
_LARGEST_BUFFER = 2048


@dataclass(eq=False)
class Route:
    """Moves that follow each other on one channel."""

    kind: str
    moves: list[Move]

    @property
    def ports(self) -> list[tuple[int, bool]]:
        """Each core at an end, and whether it writes."""
        ends = [(self.moves[0].source, True), *((task, False) for task in self.receivers)]
        return [end for end in ends if end[0] != HOST]

    @property
    def receivers(self) -> list[int]:
        return sorted({task for move in self.moves for task in move.needs})

    @property
    def can_buffer(self) -> bool:
        move = self.moves[0]
        once = len(self.moves) == 1 and move.loops == (None, None)
        return self.kind == "stream" and once and move.sent.size <= _LARGEST_BUFFER

    def join(self) -> None:
        """Make one move of all, so that a buffer can take them, if none is needed before the last is made."""
        last = max(self.moves, key=lambda move: move.time)
        needs = {task: min(move.needs.get(task, np.inf) for move in self.moves) for task in self.receivers}
        if last.time < min(needs.values()) and all(move.loops == (None, None) for move in self.moves):
            sent, received = [move.sent for move in self.moves], [move.received for move in self.moves]
            last.sent, last.received, last.needs, self.moves = np.vstack(sent), np.vstack(received), needs, [last]


def aie_routes(moves: Sequence[Move], plan: Plan, elements: Elements) -> list[Route]:
    """Moves share channels only as far as they must: first ports of the design, then sets of receivers."""
    crowded: set[int] = set()
    for sharing in range(3):
        groups = defaultdict[tuple[str, Hashable], list[Move]](list)
        for move in moves:
            dtype, once = elements.dtype(move.sent), move.loops[0] is move.loops[1]
            cascades = move.source in plan.chained and set(move.needs) == {move.source + 1} and dtype == F32 and once
            pooled = sharing == 2 and HOST not in move.needs and not crowded.isdisjoint((move.source, *move.needs))
            receivers = move.loops[0] if pooled and not cascades else frozenset(move.needs)
            path = move.source, receivers, dtype, once or move, move.port if sharing == 0 else None
            groups["cascade" if cascades else "stream", path].append(move)
        routes = [Route(kind, group) for (kind, _), group in groups.items()]
        crowded = _use_buffers(routes, plan.buffered, elements.has_storage)
        if not crowded:
            for route in routes:
                for move in route.moves:
                    move.needs = dict.fromkeys(route.receivers, np.inf) | move.needs
            return routes
    raise Tangle(f"a core would need more than {CORE_STREAMS} streams and {DMA_CHANNELS} buffers in one direction")


def _stages(routes: Sequence[Route]) -> dict[Route, int]:
    """How many cores lie on the longest way from each route's writer to one of its readers."""
    depths = Counter[int]()
    for route in sorted(routes, key=lambda route: route.moves[0].source):
        for task in (task for task in route.receivers if task > route.moves[0].source):
            depths[task] = max(depths[task], depths[route.moves[0].source] + (route.kind != "cascade"))
    return {route: max(depths[task] for task in route.receivers) - depths[route.moves[0].source] for route in routes}


def _use_buffers(routes: Sequence[Route], eagerly: bool, trains: bool) -> set[int]:
    """Turn streams into buffers where ports run short, and give the cores that still have too few.

    In a design that trains, the entry points take a stream, and many tensors skip far ahead.
    """
    streams, stages = CORE_STREAMS - trains, _stages(routes) if trains else dict.fromkeys(routes, 0)
    used = Counter((route.kind, port) for route in routes for port in route.ports)
    for route in sorted(routes, key=lambda route: (max(stages[route], BUFFERED_STAGES), -route.moves[0].sent.size)):
        move = route.moves[0]
        suits = stages[route] <= BUFFERED_STAGES if trains else move.port is not None
        pays = eagerly and suits and move.sent.size >= WORTH_A_BUFFER
        wanted = pays or any(used["stream", port] > streams for port in route.ports)
        if wanted and trains and not pays and route.kind == "stream":
            route.join()
        if wanted and route.can_buffer and all(used["buffer", port] < DMA_CHANNELS for port in route.ports):
            route.kind = "buffer"
            used.subtract(("stream", port) for port in route.ports)
            used.update(("buffer", port) for port in route.ports)
    return {task for (kind, (task, _)), count in used.items() if kind == "stream" and count > streams}
