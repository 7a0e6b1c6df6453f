"""Allocates the data memories of an AI Engine array."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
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
    return best if pins or not best.lost else min(best, _by_order(sizes, order, rivals), key=lambda found: found.lost)


def _lost(sizes: Sequence[int], offsets: Sequence[int], rivals: _Rivals) -> int:
    masks = [_mask(offset, size) for offset, size in zip(offsets, sizes, strict=True)]
    return sum(cycles for a, b, cycles in rivals if masks[a] & masks[b])


def _mask(offset: int, size: int) -> int:
    return (2 << (offset + size - 1) // BANK_BYTES) - (1 << offset // BANK_BYTES)


def _greedy(
    sizes: Sequence[int], pins: dict[int, int], order: Sequence[int], rivals: _Rivals, spread: bool
) -> list[int] | None:
    offsets = dict(pins)
    for n in order:
        size, taken = sizes[n], [(offset, offset + sizes[other]) for other, offset in offsets.items()]
        starts = sorted({*range(0, MEMORY_BYTES, BANK_BYTES), *(end for _, end in taken)})
        free = [at for at in starts if at + size <= MEMORY_BYTES and all(at + size <= a or at >= b for a, b in taken)]
        if not free:
            return None
        # Bytes in the same bank settle ties, as a guess at the conflicts with DMA.
        against = Counter({other: sizes[other] / MEMORY_BYTES for other in offsets})
        for a, b, cycles in rivals:
            against[a + b - n] += cycles * (n in (a, b))
        masks = [(_mask(offset, sizes[other]), against[other]) for other, offset in offsets.items() if spread]
        offsets[n] = min(free, key=lambda at: sum(cost for mask, cost in masks if mask & _mask(at, size)))
    return [offsets[n] for n in range(len(sizes))]


def _by_order(sizes: Sequence[int], order: Sequence[int], rivals: _Rivals) -> Layout:
    """For a crowded memory: end to end, with the spare bytes used to keep rivals apart, in the best order found."""
    enemies = [{a + b - n for a, b, _ in rivals if n in (a, b)} for n in range(len(sizes))]

    def laid(order: Sequence[int]) -> Layout:
        offsets, end, spare, in_bank = [0] * len(sizes), 0, MEMORY_BYTES - sum(sizes), set[int]()
        for n in order:
            gap = -end % BANK_BYTES
            if gap <= spare and (not gap or not in_bank.isdisjoint(enemies[n])):
                end, spare, in_bank = end + gap, spare - gap, set[int]()
            in_bank = {n} if end // BANK_BYTES < (end + sizes[n] - 1) // BANK_BYTES else in_bank | {n}
            offsets[n], end = end, end + sizes[n]
        return Layout(_lost(sizes, offsets, rivals), offsets)

    best, random, order = laid(order), Random(0), list(order)
    for _ in range(min(6 * len(order) ** 2, _MOST_ORDERS)):
        other = list(order)
        other.insert(random.randrange(len(order)), other.pop(random.randrange(len(order))))
        if best.lost and (found := laid(other)).lost <= best.lost:
            best, order = found, other
    return best
