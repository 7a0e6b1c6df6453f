"""Gives the regions of a floorplan their offsets, and moves a region next door if that frees a bank."""

from collections import Counter, defaultdict

from dfc.hardware.placement.floorplan import Floorplan
from dfc.hardware.tile_memory import Layout, Region, arrange
from dfc.support.errors import FitError

_MOST_TRIED = 20
"""Of one tile's regions. Each try lays the whole tile out again, so trying all would take quadratic time."""


class _Banks:
    def __init__(self, plan: Floorplan) -> None:
        self._packing, self._rivals = plan.packing, defaultdict[Region, list[tuple[Region, int]]](list)
        self.kept = {region: region for load in plan.loads.values() for region in load.regions}
        """For each region, the one that is laid out: a shared buffer has two names for each half."""
        for net in filter(plan.is_shared, plan.netlist.shareable):
            for halves in net.halves.values():
                self.kept |= zip(halves, plan.loads[halves[0]].regions, strict=True)
        self._at_stake = Counter[Region]()
        for core in plan.netlist.cores:
            for first, second, cycles in core.rivals:
                self._rivals[self.kept[first]].append((self.kept[second], cycles))
                for region in (first, second):
                    self._at_stake[self.kept[region]] += cycles

    def layout(self, tile: int) -> tuple[list[Region], Layout | None]:
        regions = [region for load in self._packing.loads[tile] for region in load.regions]
        regions.sort(key=lambda region: -region.size)
        numbers = {region: n for n, region in enumerate(regions)}
        rivals = [(numbers[a], numbers[b], cycles) for a in regions for b, cycles in self._rivals[a] if b in numbers]
        return regions, arrange(tuple((region.size, region.offset) for region in regions), tuple(sorted(rivals)))

    def _lost(self, *tiles: int) -> float:
        return sum(float("inf") if (found := self.layout(tile)[1]) is None else found.lost for tile in tiles)

    def relieve(self, tile: int) -> None:
        packing = self._packing
        loads = list(packing.loads[tile]) if self._lost(tile) else []
        if len(loads) > _MOST_TRIED:
            loads.sort(key=lambda load: -sum(self._at_stake[region] for region in load.regions))
        for load in loads[:_MOST_TRIED]:
            for other in load.choices:
                if other != tile and packing.is_open(other) and packing.fits(load, other) and self._lost(tile):
                    mark, before = len(packing.journal), self._lost(tile, other)
                    packing.move(load, other)
                    if self._lost(tile) < before and self._lost(tile, other) < before:
                        break
                    packing.undo(mark)


def relieve_banks(plan: Floorplan) -> None:
    banks = _Banks(plan)
    for tile in plan.used:
        banks.relieve(tile)


def assign_addresses(plan: Floorplan) -> None:
    banks = _Banks(plan)
    for tile in plan.used:
        regions, layout = banks.layout(tile)
        if layout is None:
            raise FitError(f"the pinned arrays of tile {plan.grid.tiles[tile]} leave no room for the others")
        for region, offset in zip(regions, layout.offsets, strict=True):
            region.tile, region.offset = plan.grid.tiles[tile], offset
    for region, kept in banks.kept.items():
        region.tile, region.offset = kept.tile, kept.offset
