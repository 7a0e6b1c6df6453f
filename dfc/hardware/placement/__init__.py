"""Places cores, their memory and the ports on an AI Engine array."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from dfc.hardware.devices import CORE_STREAMS, MEMORY_BYTES, AieArray
from dfc.hardware.placement.addresses import assign_addresses, relieve_banks
from dfc.hardware.placement.annealing import Annealer
from dfc.hardware.placement.floorplan import Floorplan, Grid, Netlist, grid_of
from dfc.hardware.placement.netlist import Core, Net
from dfc.hardware.placement.ports import choose_columns, choose_widths
from dfc.hardware.placement.stamping import fewest_tiles, stamp
from dfc.hardware.routing import SHIM_ROW, check_routes
from dfc.support.arrays import Array, ceil_div
from dfc.support.errors import FitError

__all__ = ["Core", "Net", "place"]


def place(array: AieArray, cores: Sequence[Core], nets: Sequence[Net], enough: int = 0) -> None:
    """Fill in every location that is not pinned. Raises FitError if that cannot be done.

    Streams are kept short, unless another way shares more buffers or takes fewer tiles, down to `enough`.
    """
    _check_ports(cores, nets)
    choose_widths(array, nets)
    netlist = Netlist(cores, nets)
    plan, columns = _Search(grid_of(array), netlist, enough).best()
    assign_addresses(plan)
    for core, tile in plan.at.items():
        core.tile = plan.grid.tiles[tile]
    for net, column in columns.items():
        net.column = column


def _check_ports(cores: Sequence[Core], nets: Sequence[Net]) -> None:
    limits = {"stream": CORE_STREAMS, "cascade": 1}
    ports = Counter(
        (end, net.kind, "outputs" if n == 0 else "inputs") for net in nets for n, end in enumerate(net.ends)
    )
    for (core, kind, direction), count in ports.items():
        if core is not None and count > limits.get(kind, count):
            raise FitError(f"task {core.name} has {count} {kind} {direction}; a core has {limits[kind]}")
    sizes = [(region.name, region.size) for core in cores for region in core.regions]
    sizes += [(ping.name, ping.size + pong.size) for net in nets for ping, pong in net.halves.values()]
    for name, size in sizes:
        if size > MEMORY_BYTES:
            raise FitError(f"{name} takes {size:,} bytes; a tile's memory has {MEMORY_BYTES:,}")


class _Search:
    def __init__(self, grid: Grid, netlist: Netlist, enough: int) -> None:
        self._grid, self._netlist, self._fewest = grid, netlist, fewest_tiles(netlist, netlist.cores)
        self._enough = max(enough, self._fewest)
        self._near = grid.rows * 0.01 + np.abs(grid.columns - grid.array.columns // 2) * 0.001
        self._pinned = any(map(netlist.is_pinned, netlist.cores))
        self._settled = all(core.tile is not None for core in netlist.cores)
        if self._fewest > grid.array.tiles:
            raise FitError(f"the tasks and their memory need {self._fewest} tiles; the array has {grid.array.tiles}")

    def _snake(self) -> Array:
        """Up one column and down the next, over as many columns in the middle as are needed, and then outwards."""
        grid, array = self._grid, self._grid.array
        first = (array.columns - ceil_div(self._fewest, array.rows)) // 2
        first = max(first - first // 2 * (self._fewest > len(self._netlist.cores)), 0)
        turns = [*range(array.columns - 1, array.columns - 1 - first, -1), *range(array.columns - first)]
        places = ((turns[column], row) for column, row in grid.tiles)
        return np.array([turn * array.rows + (array.rows - 1 - row if turn % 2 else row) for turn, row in places])

    def _ways(self) -> Iterator[Callable[[], Floorplan]]:
        grid, netlist = self._grid, self._netlist
        yield lambda: Floorplan(grid, netlist, self._near, 1).fill()
        if not self._pinned:
            yield lambda: stamp(grid, netlist, np.abs(grid.columns - grid.array.columns // 2) + 2 * grid.rows)
            yield lambda: stamp(grid, netlist, self._snake())
        if not self._settled:
            yield lambda: Floorplan(grid, netlist, self._snake(), 0).fill()

    def _shortfall(self, plan: Floorplan) -> tuple[int, int]:
        return max(len(plan.used) - self._enough, 0), plan.unshared

    def _could_share(self, plan: Floorplan) -> bool:
        """A cascade chain seldom finds room to move, so it takes a lone core at one end of a buffer."""
        netlist = self._netlist
        lone = {chain[0] for chain in netlist.chains if len(chain) == 1 and chain[0].tile is None}
        return any(not plan.is_shared(net) and not lone.isdisjoint(net.halves) for net in netlist.shareable)

    def _annealed(self, plan: Floorplan, everything: bool) -> Floorplan:
        return Floorplan(self._grid, self._netlist, self._near, 0).fill(Annealer(plan).run(everything))

    def best(self) -> tuple[Floorplan, dict[Net, int]]:
        plans, failures = list[Floorplan](), list[FitError]()
        for way in self._ways():
            try:
                plan = way()
                if any(self._shortfall(plan)):
                    plans.append(plan)
                    continue
                return plan, _wired(plan)
            except _Unroutable as error:
                failures.insert(0, error)
                plans.append(error.plan)
            except FitError as error:
                failures.append(error)
        plans.sort(key=self._shortfall)
        if plans and self._could_share(plans[0]):
            with suppress(FitError):
                plans = sorted([*plans, self._annealed(plans[0], False)], key=self._shortfall)
        for plan in plans:
            try:
                return plan, _wired(plan)
            except _Unroutable as error:
                failures.insert(0, error)
        if plans and not self._settled:
            with suppress(FitError):
                plan = self._annealed(plans[0], True)
                return plan, _wired(plan)
        raise FitError(failures[0].message, failures[0].place)


class _Unroutable(FitError):
    def __init__(self, message: str, plan: Floorplan) -> None:
        super().__init__(message)
        self.plan = plan


def _wired(plan: Floorplan) -> dict[Net, int]:
    """The columns of the ports, with which all streams can be routed. A buffer's stream ends at its memory."""
    relieve_banks(plan)
    tiles = plan.grid.tiles
    ends = {
        net: {end: tiles[plan.loads[net.halves[end][0]].tile if net.halves else plan.at[end]] for end in net.cores}
        for net in plan.netlist.nets
        if net.kind != "cascade" and not plan.is_shared(net)
    }
    spans = {net: [column for column, _ in found.values()] for net, found in ends.items()}
    columns = choose_columns(plan.grid.array, list(ends), spans)
    streams = [
        (net.name, [(columns[net], SHIM_ROW) if end is None else found[end] for end in net.ends])
        for net, found in ends.items()
    ]
    try:
        check_routes(plan.grid.array, streams)
    except FitError as error:
        raise _Unroutable(error.message, plan) from None
    return columns
