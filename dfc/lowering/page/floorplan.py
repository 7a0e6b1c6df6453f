"""The AI Engine array from above: cores, what each memory holds, cascades and the streams' routes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from dfc.analysis.design import DesignModel
from dfc.analysis.links import is_shared, tiles_of
from dfc.analysis.memory import memory_map
from dfc.dialects import stream
from dfc.dialects.common import ints_of
from dfc.hardware.devices import MEMORY_BYTES, Tile
from dfc.hardware.routing import SHIM_ROW, check_routes
from dfc.lowering.page.stages import Part
from dfc.support.errors import FitError

WIDTH, GUTTER = 92, 24
"""Of a tile, and of the space beside and below it, where streams run."""
_HEIGHT, _TRACKS, _FEWEST_COLUMNS, _LABELLED_COLUMNS = 74, 5, 9, 13


@dataclass(frozen=True)
class Cell:
    tile: Tile
    x: int
    y: int
    part: Part | None
    memory: Sequence[tuple[str, float, float]]
    """What lies where in its memory: the kind, the start and the size, as shares of the whole."""
    contents: str


@dataclass(frozen=True)
class Line:
    name: str
    kind: str
    path: str
    parts: Sequence[Part]


class Floorplan:
    """Only the columns and rows around those in use are drawn."""

    def __init__(self, model: DesignModel, parts: Mapping[str, Part]) -> None:
        self.array = array = model.target.array
        cores = {ints_of(task.at): parts.get(task.label.data) for task in model.tasks}
        regions = defaultdict[tuple[int, ...], list[tuple[str, int, int]]](list)
        for at, size, kind in sorted(memory_map(model.module)):
            regions[at[:2]] += [(kind, offset, size) for offset in at[2:]]
        ends = {c: tiles_of(c) for c in model.channels}
        shared = {c for c in ends if is_shared(c)}
        wired = [c for c in ends if c.kind.data != "cascade" and c not in shared]
        routes: dict[stream.ChannelOp, Sequence[tuple[Tile, Tile]]] = dict.fromkeys(wired, ())
        with suppress(FitError):  # IR that was placed by hand need not be routable
            routes |= zip(wired, check_routes(array, [(c.label.data, ends[c]) for c in wired]), strict=True)
        used = [*cores, *regions, *(tile for hops in routes.values() for hop in hops for tile in hop)]
        low, high = min(at[0] for at in used), max(at[0] for at in used)
        spare = max((_FEWEST_COLUMNS - (high - low)) // 2, 0)
        self.columns = range(max(low - spare, 0), min(high + spare + 1, array.columns))
        self.rows = range(max(at[1] for at in used) + 1)
        self.far = len(self.columns) > _LABELLED_COLUMNS
        # A wide plan is shown shrunk, so its tiles are taller and its axes' lettering larger.
        self.tile_height = _HEIGHT + 5 * max(len(self.columns) - _LABELLED_COLUMNS, 0) // 2
        self.lettering = max(len(self.columns) * 5 // 4, 12)
        self.width = self.lettering + len(self.columns) * (WIDTH + GUTTER) + GUTTER // 2
        self.height = self.corner((0, SHIM_ROW))[1] + self.tile_height // 2 + 3 * self.lettering // 2
        self.cells = [
            _cell(tile, self.corner(tile), cores.get(tile), regions.get(tile, []))
            for row in self.rows
            for column in self.columns
            if (tile := (column, row))
        ]
        self.ports = defaultdict[int, list[str]](list)
        self.lines: list[Line] = []
        for n, (channel, tiles) in enumerate(ends.items()):
            name, tasks = channel.label.data, (channel.writer, *channel.readers)
            joined = [parts[label] for task in tasks if (label := task.label.data if task else name) in parts]
            if None in tasks:
                self.ports[tiles[tasks.index(None)][0]].append(name)
            if channel in routes:
                self.lines.append(Line(name, "stream", self._route(routes[channel], tiles, n % _TRACKS), joined))
            else:
                self.lines.append(
                    Line(name, channel.kind.data, self._link(tiles[0], tiles[1], channel in shared), joined)
                )

    def corner(self, tile: Tile) -> tuple[int, int]:
        """The top left of a tile."""
        x = self.lettering + GUTTER + (tile[0] - self.columns[0]) * (WIDTH + GUTTER)
        return x, 2 + (len(self.rows) - 1 - tile[1]) * (self.tile_height + GUTTER)

    def _route(self, hops: Sequence[tuple[Tile, Tile]], ends: Sequence[Tile], track: int) -> str:
        """A tile's switch lies off its bottom left corner. Streams take different tracks, so that they stay apart."""
        offset = 4 + 4 * track

        def switch(tile: Tile) -> str:
            x, y = self.corner(tile)
            return f"{x - offset} {y + (10 + 5 * track if tile[1] == SHIM_ROW else self.tile_height + offset)}"

        def tap(tile: Tile) -> str:
            x, y = self.corner(tile)
            return f"M{switch(tile)}V{y + 10 + 5 * track}H{x}"

        return "".join([*(f"M{switch(here)}L{switch(there)}" for here, there in hops), *map(tap, ends)])

    def _link(self, writer: Tile, reader: Tile, shared: bool) -> str:
        """From the side of one tile to the side of its neighbour. Two that share a buffer may be further apart."""
        (x, y), east, north = self.corner(writer), reader[0] - writer[0], reader[1] - writer[1]
        if abs(east) + abs(north) > 1:
            (to_x, to_y), (start, end) = self.corner(reader), ((0.9, 0.9), (1, 0), (0, 1))[east]
            y, to_y = y + self.tile_height * (north < 0), to_y + self.tile_height * (north > 0)
            return f"M{x + int(WIDTH * start)} {y}L{to_x + int(WIDTH * end)} {to_y}"
        if east:
            return f"M{x + WIDTH * (east > 0)} {y + self.tile_height * (4 if shared else 3) // 5}h{east * GUTTER}"
        return f"M{x + WIDTH // 2} {y + self.tile_height * (north < 0)}v{-north * GUTTER}"


def _cell(tile: Tile, corner: tuple[int, int], part: Part | None, regions: Sequence[tuple[str, int, int]]) -> Cell:
    totals, merged = Counter[str](), list[tuple[str, int, int]]()
    for kind, offset, size in regions:
        totals[kind] += size
        follows = merged and merged[-1][0] == kind and sum(merged[-1][1:]) == offset
        start = merged.pop()[1] if follows else offset
        merged.append((kind, start, offset + size - start))
    memory = [(kind, offset / MEMORY_BYTES, size / MEMORY_BYTES) for kind, offset, size in merged]
    return Cell(tile, *corner, part, memory, ", ".join(f"{kind}s {size:,} B" for kind, size in totals.items()))
