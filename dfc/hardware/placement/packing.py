"""Decides which tile's memory holds each array and buffer, among those that its cores can reach."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dfc.hardware.devices import DMA_CHANNELS, LOCKS, MEMORY_BYTES
from dfc.hardware.tile_memory import Region

NOWHERE = -1
_LONGEST_PUSH = 4


@dataclass(eq=False)
class Load:
    """Regions that must lie in one tile. Tiles are numbers here."""

    regions: Sequence[Region]
    choices: Sequence[int]
    """The best first."""
    dma: tuple[int, int] = (0, 0)
    """The channels that it takes, into the memory and out of it."""
    tile: int = NOWHERE

    def __post_init__(self) -> None:
        self.size = sum(region.size for region in self.regions)
        self.locks = sum(region.locks for region in self.regions)


class Packing:
    """Fills the tiles that are in use before it opens another. Every move can be taken back."""

    def __init__(self, tiles: int, rank: Callable[[int], float]) -> None:
        """Tiles of low `rank` are opened first."""
        self.loads: list[list[Load]] = [[] for _ in range(tiles)]
        self.free = [MEMORY_BYTES] * tiles
        self.kept: set[int] = set()
        """Tiles that are in use whatever their memory holds."""
        self._locks, self._inward, self._outward = [LOCKS] * tiles, [DMA_CHANNELS] * tiles, [DMA_CHANNELS] * tiles
        self._rank = rank
        self.journal: list[tuple[Load, int]] = []

    def is_open(self, tile: int) -> bool:
        return tile in self.kept or bool(self.loads[tile])

    def fits(self, load: Load, tile: int) -> bool:
        return (
            load.size <= self.free[tile]
            and load.locks <= self._locks[tile]
            and load.dma[0] <= self._inward[tile]
            and load.dma[1] <= self._outward[tile]
        )

    def move(self, load: Load, tile: int) -> None:
        self.journal.append((load, load.tile))
        self._move(load, tile)

    def _move(self, load: Load, tile: int) -> None:
        for at, sign, change in ((load.tile, 1, list[Load].remove), (tile, -1, list[Load].append)):
            if at != NOWHERE:
                change(self.loads[at], load)
                self.free[at] += sign * load.size
                self._locks[at] += sign * load.locks
                self._inward[at] += sign * load.dma[0]
                self._outward[at] += sign * load.dma[1]
        load.tile = tile

    def undo(self, mark: int) -> None:
        """Go back to when the journal had this length."""
        while len(self.journal) > mark:
            self._move(*self.journal.pop())

    def add(self, loads: Iterable[Load]) -> Load | None:
        """Gives the first load that finds no room, if any."""
        left: list[Load] = []
        for load in sorted(loads, key=lambda load: (len(load.choices) > 1, -load.size)):
            if load.choices and self.is_open(load.choices[0]) and self.fits(load, load.choices[0]):
                self.move(load, load.choices[0])
            else:
                left.append(load)
        for load in left:
            if not (self._push(load, set(), False) or self._settle(load, True) or self._push(load, set(), True)):
                return load
        return None

    def _settle(self, load: Load, opens: bool, avoided: int = NOWHERE) -> bool:
        room = [tile for tile in load.choices if tile != avoided and self.fits(load, tile)]
        tile = next(filter(self.is_open, room), min(room, key=self._rank, default=None) if opens else None)
        if tile is not None:
            self.move(load, tile)
        return tile is not None

    def _push(self, load: Load, seen: set[int], opens: bool, depth: int = _LONGEST_PUSH) -> bool:
        """Make room for `load` by moving others on, which may in turn do the same."""
        if self._settle(load, opens):
            return True
        for tile in load.choices if depth else ():
            if tile in seen or not self.loads[tile]:
                continue
            seen.add(tile)
            mark, others = len(self.journal), [other for other in self.loads[tile] if len(other.choices) > 1]
            short = load.size - self.free[tile]
            # The smallest that frees enough goes first, and then the largest of the rest.
            for other in sorted(others, key=lambda other: (other.size < short, abs(other.size - short))):
                before = len(self.journal)
                self.move(other, NOWHERE)
                if self.fits(load, tile):
                    self.move(load, tile)
                    if self._push(other, seen, opens, depth - 1):
                        return True
                    self.undo(before)
                elif not self._settle(other, opens, tile):
                    self.undo(before)
            self.undo(mark)
        return False

    def drain(self) -> None:
        """Empty the tiles without a core whose loads fit elsewhere."""
        spare = [tile for tile, loads in enumerate(self.loads) if loads and tile not in self.kept]
        for tile in sorted(spare, key=lambda tile: -self.free[tile]):
            mark, loads = len(self.journal), sorted(self.loads[tile], key=lambda load: -load.size)
            for load in loads:
                self.move(load, NOWHERE)
            if not all(self._push(load, set(), False) for load in loads):
                self.undo(mark)
