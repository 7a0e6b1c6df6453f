"""Puts cascade chains on the array one after another, each where it costs least and its memory fits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import rustworkx

from dfc.hardware.devices import MEMORY_BYTES, AieArray, Tile
from dfc.hardware.placement.netlist import Core, Net
from dfc.hardware.placement.packing import NOWHERE, Load, Packing
from dfc.hardware.tile_memory import Region
from dfc.support.arrays import Array
from dfc.support.errors import FitError

Chain = Sequence[Core]
UNSHARED = 60
"""What a buffer costs that its two cores cannot share, in hops of a stream."""
_TILE = 12
_MOST_TRIES = 60


class Grid:
    """An array's tiles, numbered row by row."""

    def __init__(self, array: AieArray) -> None:
        self.array = array
        self.tiles = [(column, row) for row in range(array.rows) for column in range(array.columns)]
        self.columns, self.rows = np.array(self.tiles).T
        self.reach = [[self.number(near) for near in array.memories(tile)] for tile in self.tiles]
        self.reaches = np.zeros((array.tiles, array.tiles), np.float32)
        for core, memories in enumerate(self.reach):
            self.reaches[core, memories] = 1
        self.shares: Array = self.reaches @ self.reaches.T > 0

    @cached_property
    def links(self) -> Array:
        """The fewest shared buffers that lead from each tile to each other."""
        return rustworkx.graph_distance_matrix(rustworkx.PyGraph.from_adjacency_matrix(self.shares.astype(float)))

    def number(self, tile: Tile) -> int:
        return tile[1] * self.array.columns + tile[0]

    def step(self, tile: int) -> int:
        """From a tile's number to that of its cascade successor."""
        return -1 if self.tiles[tile][1] % 2 else 1

    def runs(self, length: int) -> Array:
        """Each run of tiles that a chain of this length could take."""
        steps = np.where(self.rows % 2, -1, 1)[:, None] * np.arange(length)
        last = self.columns + steps[:, -1]
        return (np.arange(len(self.tiles))[:, None] + steps)[(last >= 0) & (last < self.array.columns)]


grid_of = cache(Grid)


class Netlist:
    def __init__(self, cores: Sequence[Core], nets: Sequence[Net]) -> None:
        self.cores, self.nets = cores, nets
        self.nets_of = defaultdict[Core, list[Net]](list)
        for net in nets:
            for core in net.cores:
                self.nets_of[core].append(net)
        self.shareable = {net: None for net in nets if net.shareable}
        self.chains = self._in_order(self._chains())
        self.anchors = defaultdict[Core, list[tuple[Core, int]]](list)
        """The pinned cores that buffers lead to from each free one, and how many buffers that takes."""
        for anchor in (core for core in cores if core.tile is not None):
            seen, ring, links = {anchor}, [anchor], 0
            while ring := [b for a in ring for _, b in self.partners(a) if b.tile is None and b not in seen]:
                seen.update(ring := list(dict.fromkeys(ring)))
                links += 1
                for core in ring:
                    self.anchors[core].append((anchor, links))

    def _chains(self) -> list[Chain]:
        following = {net.writer: net.readers[0] for net in self.nets if net.kind == "cascade"}
        followers, chains = set(following.values()), list[list[Core]]()
        for core in self.cores:
            if core not in followers:
                chains.append([core])
                while (follower := following.get(chains[-1][-1])) is not None:
                    chains[-1].append(follower)
        if sum(map(len, chains)) < len(self.cores):
            raise FitError("the cascades form a ring")
        return list(chains)

    def _in_order(self, chains: Sequence[Chain]) -> list[Chain]:
        """Pinned ones first; and each is followed at once by those that it could share a buffer with."""
        chain_of, found = {core: chain for chain in chains for core in chain}, dict[Core, Chain]()
        pinned = [chain for chain in chains if any(self.is_pinned(core) for core in chain)]
        stack = [*reversed(chains), *reversed(pinned)]
        while stack:
            if (chain := stack.pop())[0] not in found:
                found[chain[0]] = chain
                stack += [chain_of[other] for core in chain for _, other in self.partners(core)][::-1]
        return list(({chain[0]: chain for chain in pinned} | found).values())

    def regions_of(self, core: Core) -> list[Region]:
        return core.regions + [half for net in self.nets_of[core] for half in net.halves.get(core, ())]

    def is_pinned(self, core: Core) -> bool:
        return core.tile is not None or any(region.tile is not None for region in self.regions_of(core))

    def partners(self, core: Core) -> list[tuple[Net, Core]]:
        """The buffers that it could share, and with whom."""
        nets = (net for net in self.nets_of[core] if net in self.shareable)
        return [(net, other) for net in nets for other in net.halves if other is not core]


class Floorplan:
    def __init__(
        self, grid: Grid, netlist: Netlist, bias: Array, pull: float, homes: Mapping[Region, int] | None = None
    ) -> None:
        """`bias` is the cost of each tile, and `pull` that of each hop. `homes` is a packing that is known to fit."""
        self.grid, self.netlist, self._bias, self._pull = grid, netlist, bias, pull
        self.packing = Packing(len(grid.tiles), bias.tolist().__getitem__)
        self._homes = homes or {}
        self.packing.kept.update(self._homes.values())
        self.loads: dict[Region, Load] = {}
        """Both ends of a shared buffer have the same one."""
        self.at: dict[Core, int] = {}
        self._apart: set[Net] = set()
        self._taken = np.zeros(len(grid.tiles), bool)
        self._open, self._free = np.zeros(len(grid.tiles), bool), np.full(len(grid.tiles), MEMORY_BYTES, np.float32)
        self._stuck = ""

    def is_shared(self, net: Net) -> bool:
        return net in self.netlist.shareable and len({self.loads[ping] for ping, _ in net.halves.values()}) == 1

    @property
    def homes(self) -> dict[Region, int]:
        return {region: load.tile for region, load in self.loads.items()}

    @property
    def used(self) -> list[int]:
        return list(filter(self.packing.is_open, range(len(self.grid.tiles))))

    @property
    def unshared(self) -> int:
        return sum(not self.is_shared(net) for net in self.netlist.shareable)

    def fill(self, fixed: Mapping[Core, int] | None = None, noise: np.random.Generator | None = None) -> "Floorplan":
        """Raises FitError if something finds no room."""
        settled = self._pins() if fixed is None else fixed
        while (stuck := self._try(settled)) is not None:
            # A buffer that does not fit between its cores may yet fit beside each of them.
            nets = {net for net in self.netlist.shareable if stuck.regions in net.halves.values()} - self._apart
            if not nets:
                raise FitError(self._stuck)
            self._apart |= nets
        for chain in self.netlist.chains:
            if chain[0] not in settled:
                self._place(chain, noise)
        self.packing.drain()
        return self

    def _pins(self) -> dict[Core, int]:
        """One pinned core fixes its whole chain."""
        grid, holders = self.grid, dict[int, Core]()
        for chain in self.netlist.chains:
            pins = [(n, core) for n, core in enumerate(chain) if core.tile is not None]
            if not pins:
                continue
            refusal = f"cannot put task {' and '.join(f'{core.name} at {core.tile}' for _, core in pins)}"
            runs = grid.runs(len(chain))
            for n, core in pins:
                runs = runs[runs[:, n] == (grid.number(core.at) if grid.array.holds(core.at) else NOWHERE)]
            if not len(runs):
                raise FitError(f"{refusal}: the array or the cascade's direction forbids it", pins[0][1].place)
            for core, tile in zip(chain, runs[0].tolist(), strict=True):
                if holders.setdefault(tile, core) is not core:
                    there = "is there" if core.tile else f"is at {grid.tiles[tile]}, where the cascade puts {core.name}"
                    raise FitError(f"{refusal}: task {holders[tile].name} {there}", pins[0][1].place)
        return {core: tile for tile, core in holders.items()}

    def _place(self, chain: Chain, noise: np.random.Generator | None) -> None:
        runs = self.grid.runs(len(chain))
        runs = runs[~self._taken[runs].any(1)]
        room, spare = self.grid.reaches @ self._free, self.grid.reaches @ (self._free * self._open)
        spare += self._free * ~self._open
        cost = self._bias[runs].min(1) + sum(self._costs(core, room, spare)[runs[:, n]] for n, core in enumerate(chain))
        if noise is not None:
            cost = cost + noise.random(len(runs)) * 2 * _TILE
        self._stuck = ""
        for run in runs[np.argsort(cost, kind="stable")[:_MOST_TRIES]].tolist():
            if self._try(dict(zip(chain, run, strict=True))) is None:
                return
        if any(map(self.netlist.is_pinned, chain)) and self._stuck:
            raise FitError(self._stuck, chain[0].place)
        raise FitError(f"the array has no room left for task {chain[0].name} and its memory")

    def _costs(self, core: Core, room: Array, spare: Array) -> Array:
        """Of each tile. `room` is the free memory within its reach, and `spare` that in it or in tiles in use."""
        grid, regions = self.grid, self.netlist.regions_of(core)
        needed = sum(region.size for region in regions)
        cost = np.zeros(len(grid.tiles))
        for net, other in self.netlist.partners(core):
            if other in self.at:
                cost += UNSHARED * ~grid.shares[self.at[other]]
                needed -= sum(half.size for half in net.halves[core])
        cost += _TILE * (~self._open + np.ceil(np.maximum(needed - spare, 0) / MEMORY_BYTES)) + 1e3 * (room < needed)
        for anchor, links in self.netlist.anchors[core]:
            # Keep a quarter of them in hand, for going round what is in the way.
            cost += UNSHARED / 4 * np.maximum(grid.links[self.at[anchor]] - max(0.75 * links, 1), 0)
        for pin in (region.tile for region in regions if region.tile is not None):
            cost += 1e6 * (1 - grid.reaches[:, grid.number(pin)])
        for net in self.netlist.nets_of[core] if self._pull else ():
            others = net.readers if net.writer is core else [net.writer]
            if None in others:
                ports = grid.array.port_columns if net.column is None else [net.column]
                cost += self._pull * (grid.rows + np.abs(grid.columns - np.clip(grid.columns, ports[0], ports[-1])))
            for column, row in (grid.tiles[self.at[other]] for other in others if other in self.at):
                cost += self._pull * (np.abs(grid.columns - column) + np.abs(grid.rows - row))
        return cost

    def _try(self, tiles: Mapping[Core, int]) -> Load | None:
        """Put these cores on these tiles; or else give the load that does not fit."""
        packing, mark = self.packing, len(self.packing.journal)
        self.at |= tiles
        opened = set(tiles.values()) - packing.kept
        packing.kept |= opened
        owners = {self._load([region], [core]): core for core in tiles for region in core.regions}
        loads = {load.regions[0]: load for load in owners}
        for core in tiles:
            for net in self.netlist.nets_of[core]:
                if core in net.halves and net.halves[core][0] not in loads:
                    for end, load in self._buffer(net, core):
                        if (earlier := self.loads.get(net.halves[end][0])) is not None:
                            packing.move(earlier, NOWHERE)
                        loads |= dict.fromkeys(net.halves[end], load)
                        owners[load] = end
        if (stuck := packing.add(owners)) is not None:
            self._stuck = self._explained(stuck, owners[stuck])
            packing.undo(mark)
            packing.kept -= opened
            for core in tiles:
                del self.at[core]
            return stuck
        self.loads |= loads
        self._taken[list(tiles.values())] = True
        for tile in {*tiles.values(), *(t for load, old in packing.journal[mark:] for t in (old, load.tile))} - {
            NOWHERE
        }:
            self._open[tile], self._free[tile] = packing.is_open(tile), packing.free[tile]
        return None

    def _buffer(self, net: Net, core: Core) -> list[tuple[Core, Load]]:
        """What its ends need, now that `core` has a tile. It takes no DMA as long as it may yet be shared."""
        ends = [core]
        if net in self.netlist.shareable:
            ends = [end for end in net.halves if end in self.at]
            halves = max((net.halves[end] for end in ends), key=lambda halves: halves[0].tile is not None)
            if net not in self._apart and (shared := self._load(halves, ends)).choices:
                return [(end, shared) for end in ends]
        return [(end, self._load(net.halves[end], [end], (0, 1) if end is net.writer else (1, 0))) for end in ends]

    def _load(self, regions: Sequence[Region], cores: Sequence[Core], dma: tuple[int, int] = (0, 0)) -> Load:
        first, *others = (self.grid.reach[self.at[core]] for core in cores)
        pin = regions[0].tile
        choices = [t for t in first if pin in (None, self.grid.tiles[t]) and all(t in other for other in others)]
        if (home := self._homes.get(regions[0])) is not None:
            choices = sorted(choices, key=lambda tile: tile != home) if home in choices else []
        return Load(regions, choices, dma)

    def _explained(self, load: Load, core: Core) -> str:
        region, task = load.regions[0], f"task {core.name} at {self.grid.tiles[self.at[core]]}"
        if not load.choices:
            return f"{task} cannot reach {region.name} in tile {region.tile}"
        if any(self.packing.free[tile] >= load.size for tile in load.choices):
            return f"the memories that {task} can reach have no DMA channel or lock left for {region.name}"
        held = _some(other.regions[0].name for tile in load.choices for other in self.packing.loads[tile])
        return f"{region.name} does not fit the memories that {task} can reach, which hold {held}"


def _some(names: Iterable[str]) -> str:
    found = list(dict.fromkeys(names))
    return ", ".join(found[:3]) + f" and {len(found) - 3} more" * (len(found) > 3)
