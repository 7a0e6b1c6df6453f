"""Allocates the data memories of an AI Engine array."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from random import Random
from typing import NamedTuple

from dfc.hardware.devices import BANK_BYTES, LOCKS, MEMORY_BYTES, VECTOR_BYTES, Tile
from dfc.support.arrays import ceil_div

_MOST_ORDERS = 200


@dataclass(eq=False)
class Region:
    """Bytes that must lie together."""

    name: str
    size: int
    tile: Tile | None = None
    offset: int | None = None
    locks: int = 0

    def __post_init__(self) -> None:
        self.size = ceil_div(self.size, VECTOR_BYTES) * VECTOR_BYTES


def banks(offset: int, size: int) -> range:
    return range(offset // BANK_BYTES, (offset + size - 1) // BANK_BYTES + 1)


class Memories:
    def __init__(self) -> None:
        self.regions: dict[Tile, list[Region]] = defaultdict(list)

    def free(self, tile: Tile) -> int:
        return MEMORY_BYTES - sum(region.size for region in self.regions.get(tile, ()))

    def assign(self, region: Region, choices: Sequence[Tile]) -> bool:
        """Put `region` in the first of these tiles that has room, and locks."""
        for tile in choices:
            locks = sum(other.locks for other in self.regions.get(tile, ()))
            if self.free(tile) >= region.size and locks + region.locks <= LOCKS:
                region.tile = tile
                self.regions[tile].append(region)
                return True
        return False

    def lay_out(self, tile: Tile) -> bool:
        """Give each region of the tile an offset."""
        regions = self.regions[tile]
        layout = arrange(tuple((region.size, region.offset) for region in regions), ())
        for region, offset in zip(regions, layout.offsets if layout else (), strict=False):
            region.offset = offset
        return layout is not None


class Layout(NamedTuple):
    lost: int
    """The cycles that rivals in one bank cost."""
    offsets: Sequence[int]


_Rivals = tuple[tuple[int, int, int], ...]


@lru_cache(4096)
def arrange(regions: tuple[tuple[int, int | None], ...], rivals: _Rivals) -> Layout | None:
    """Offsets in one memory for regions with these sizes and pins, in banks of their own as far as space allows.

    Each rivalry numbers two regions, and gives the cycles that are lost if they share a bank.
    """
    sizes, pins = [size for size, _ in regions], {n: pin for n, (_, pin) in enumerate(regions) if pin is not None}
    order = sorted((n for n in range(len(sizes)) if n not in pins), key=lambda n: -sizes[n])
    attempts = (_greedy(sizes, pins, order, rivals, spread) for spread in (True, False))
    offsets = next((offsets for offsets in attempts if offsets is not None), None)
    if offsets is None:
        return None
    best = Layout(_lost(sizes, offsets, rivals), offsets)
    if pins or not best.lost or 2 * sum(sizes) < MEMORY_BYTES:
        return best
    return min(best, _by_order(sizes, order, rivals), key=lambda found: found.lost)


def _lost(sizes: Sequence[int], offsets: Sequence[int], rivals: _Rivals) -> int:
    masks = [_mask(offset, size) for offset, size in zip(offsets, sizes, strict=True)]
    return sum(cycles for a, b, cycles in rivals if masks[a] & masks[b])


def _mask(offset: int, size: int) -> int:
    return (2 << (offset + size - 1) // BANK_BYTES) - (1 << offset // BANK_BYTES)


def _enemies(count: int, rivals: _Rivals) -> list[dict[int, int]]:
    """For each region, the cycles that it loses beside each other one."""
    enemies = [dict[int, int]() for _ in range(count)]
    for a, b, cycles in rivals:
        enemies[a][b] = enemies[b][a] = enemies[a].get(b, 0) + cycles
    return enemies


def _greedy(
    sizes: Sequence[int], pins: dict[int, int], order: Sequence[int], rivals: _Rivals, spread: bool
) -> list[int] | None:
    offsets, masks, gaps = dict[int, int](), dict[int, int](), [(0, MEMORY_BYTES)]
    enemies = _enemies(len(sizes), rivals)
    for n in (*pins, *order):
        size, free = sizes[n], dict[int, int]()  # the first start for each set of banks
        for start, end in gaps:
            for at in (start, *range(start - start % BANK_BYTES + BANK_BYTES, end, BANK_BYTES)):
                if at + size <= end:
                    free.setdefault(_mask(at, size), at)
        if not free and n not in pins:
            return None
        # Bytes in the same bank settle ties, as a guess at the conflicts with DMA.
        costs = [
            (mask, sizes[other] / MEMORY_BYTES + enemies[n].get(other, 0)) for other, mask in masks.items() if spread
        ]
        at = pins[n] if n in pins else free[min(free, key=lambda own: sum([c for mask, c in costs if mask & own]))]
        offsets[n], masks[n] = at, _mask(at, size)
        gaps = [
            (a, b) for start, end in gaps for a, b in ((start, min(end, at)), (max(start, at + size), end)) if a < b
        ]
    return [offsets[n] for n in range(len(sizes))]


def _by_order(sizes: Sequence[int], order: Sequence[int], rivals: _Rivals) -> Layout:
    """For a crowded memory: end to end, with the spare bytes used to keep rivals apart, in the best order found."""
    enemies, room = _enemies(len(sizes), rivals), MEMORY_BYTES - sum(sizes)
    hostile, inevitable = [set(each) for each in enemies], sum(cycles for a, b, cycles in rivals if a == b)

    def laid(order: Sequence[int], most: float) -> Layout:
        """Gives up once more than `most` cycles are lost."""
        offsets, end, spare, in_bank, lost = [0] * len(sizes), 0, room, set[int](), inevitable
        for n in order:
            gap = -end % BANK_BYTES
            if not gap:
                in_bank.clear()
            elif met := hostile[n] & in_bank:
                if gap <= spare:
                    end, spare, gap = end + gap, spare - gap, 0
                    in_bank.clear()
                elif (lost := lost + sum(map(enemies[n].__getitem__, met))) > most:
                    break
            if sizes[n] > (gap or BANK_BYTES):
                in_bank.clear()
            in_bank.add(n)
            offsets[n], end = end, end + sizes[n]
        return Layout(lost, offsets)

    best, order = laid(order, float("inf")), list(order)
    for to, taken in _moves(len(order)):
        if not best.lost:
            break
        other = list(order)
        other.insert(to, other.pop(taken))
        if (found := laid(other, best.lost)).lost <= best.lost:
            best, order = found, other
    return best


@cache
def _moves(count: int) -> list[tuple[int, int]]:
    draw = Random(0).randrange
    return [(draw(count), draw(count)) for _ in range(min(6 * count**2, _MOST_ORDERS))]
