"""Packs each small group of connected cores into a box of as few tiles as possible, and tiles the array with boxes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import rustworkx

from dfc.hardware.devices import MEMORY_BYTES
from dfc.hardware.placement.floorplan import Floorplan, Grid, Netlist, grid_of
from dfc.hardware.placement.netlist import Core
from dfc.hardware.tile_memory import Region
from dfc.support.arrays import Array, ceil_div
from dfc.support.errors import FitError

_LARGEST_GROUP = 16
_CORES_TRIED = 120
"""For each shape of box."""
_MOST_BOXES = 8


def _groups(netlist: Netlist) -> list[list[Core]]:
    graph, numbers = rustworkx.PyGraph[Core, None](), {core: n for n, core in enumerate(netlist.cores)}
    graph.add_nodes_from(netlist.cores)
    edges = [(net.writer, reader) for net in netlist.nets for reader in net.readers]
    graph.add_edges_from_no_data([(numbers[a], numbers[b]) for a, b in edges if a is not None and b is not None])
    return [[netlist.cores[n] for n in group] for group in sorted(map(sorted, rustworkx.connected_components(graph)))]


def fewest_tiles(netlist: Netlist, cores: Sequence[Core]) -> int:
    """A lower bound."""
    sizes = [region.size for core in cores for region in core.regions]
    for core in cores:
        ends = (net for net in netlist.nets_of[core] if core in net.halves)
        sizes += [2 * net.halves[core][0].size for net in ends if net not in netlist.shareable or net.writer is core]
    return max(len(cores), ceil_div(sum(sizes), MEMORY_BYTES), sum(2 * size > MEMORY_BYTES for size in sizes))


def _form(netlist: Netlist, group: Sequence[Core]) -> object:
    numbers = {core: n for n, core in enumerate(group)}
    return tuple(
        (
            tuple((region.size, region.locks) for region in netlist.regions_of(core)),
            tuple(
                (net.kind, numbers.get(net.writer or core), net in netlist.shareable) for net in netlist.nets_of[core]
            ),
        )
        for core in group
    )


def _boxed(grid: Grid, netlist: Netlist, group: Sequence[Core]) -> Floorplan:
    """The best of some seeded attempts, in the few smallest boxes that could hold the group."""
    fewest = fewest_tiles(netlist, group)
    part = Netlist(group, list(dict.fromkeys(net for core in group for net in netlist.nets_of[core])))
    longest, noise, found = max(map(len, part.chains)), np.random.default_rng(0), list[Floorplan]()
    heights = [height for height in range(2, grid.array.rows + 1, 2) if grid.array.rows % height == 0]
    shapes = {(max(ceil_div(fewest, rows), longest) + more, rows) for rows in heights for more in (0, 1)}
    for columns, rows in sorted(shapes, key=lambda shape: (shape[0] * shape[1], shape[1]))[:4]:
        box = grid_of(replace(grid.array, columns=columns, rows=rows))
        for _ in range(_CORES_TRIED // len(group)):
            with suppress(FitError):
                found.append(Floorplan(box, part, noise.random(columns * rows), 0.1).fill(noise=noise))
                if (len(found[-1].used), found[-1].unshared) == (fewest, 0):
                    return found[-1]
    if not found:
        raise FitError(f"no box holds task {group[0].name}")
    return min(found, key=lambda plan: (len(plan.used), plan.unshared))


def stamp(grid: Grid, netlist: Netlist, order: Array) -> Floorplan:
    """Boxes go to the free tiles that come first in `order`. Raises FitError if the design does not suit this."""
    groups = _groups(netlist)
    forms = [_form(netlist, group) for group in groups]
    if max(map(len, groups)) > _LARGEST_GROUP or len(set(forms)) > _MOST_BOXES:
        raise FitError("the design is not made of a few kinds of small group")
    boxes, tiles, homes = dict[object, Floorplan](), dict[Core, int](), dict[Region, int]()
    taken = np.zeros(len(grid.tiles), bool)
    for group, form in zip(groups, forms, strict=True):
        box = boxes[form] = boxes.get(form) or _boxed(grid, netlist, group)
        shape, inner = box.grid.array, np.array([grid.number(tile) for tile in box.grid.tiles])
        # Odd rows are mirrored, so a box can move only by an even number of rows.
        inside = (grid.columns + shape.columns <= grid.array.columns) & (grid.rows + shape.rows <= grid.array.rows)
        covered = np.flatnonzero(inside & (grid.rows % 2 == 0))[:, None] + inner[box.used]
        covered = covered[~taken[covered].any(1)]
        if not len(covered):
            raise FitError(f"the array has no room left for task {group[0].name} and its memory")
        best = covered[np.argmin(order[covered].sum(1))]
        taken[best], moved, model_homes = True, dict(zip(box.used, best.tolist(), strict=True)), box.homes
        for core, model in zip(group, box.netlist.cores, strict=True):
            tiles[core] = moved[box.at[model]]
            for region, original in zip(netlist.regions_of(core), netlist.regions_of(model), strict=True):
                homes[region] = moved[model_homes[original]]
    return Floorplan(grid, netlist, order, 0, homes).fill(tiles)
