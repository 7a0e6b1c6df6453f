"""Maps a bulk onto a grid of cores, through which its operands stream in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, product
from math import floor, inf, log, prod
from typing import NamedTuple

from dfc.analysis.graph import Graph
from dfc.dialects.common import F32
from dfc.hardware.devices import LANES, PLIO_CHANNELS, PLIO_INPUTS, PLIO_OUTPUTS, AieArray
from dfc.hardware.target import Target
from dfc.passes.tile.aie.blocks.blocking import PORTS, ROOM, Blocking, Work
from dfc.passes.tile.aie.blocks.bulk import Bulk, find_bulk
from dfc.passes.tile.aie.blocks.tasks import wire
from dfc.passes.tile.plan import Candidate
from dfc.support.arrays import Shape, ceil_div

_GAIN = 0.97
"""More cores must make a design at least this much faster."""
_NEAR = 1.25
_GRIDS_TRIED, _TRIPS_TRIED = 8, 4


class _Grid(NamedTuple):
    cores: int
    cycles: float
    """A bound."""
    lane: int
    counts: Shape


def block_candidates(graph: Graph, target: Target) -> list[Candidate]:
    """For each number of cores that pays, the blocking that should be best."""
    bulk = find_bulk(graph)
    if bulk is None:
        return []
    works, front = list(map(Work.of, bulk.nests)), list[Blocking]()

    def score(blocking: Blocking) -> float:
        figures = blocking.figures
        ports = figures.resources["plio_in"] + figures.resources["plio_out"]
        cycles = figures.latency if target.goal == "latency" and not target.max_interval else figures.interval
        return cycles * (1 + ports / 2000)

    for cores, least, lane, counts in _promising(sorted(_grids(bulk, works, target)), target):
        same_size = bool(front) and prod(front[-1].counts) == cores
        wanted = score(front[-1]) * (1 if same_size else _GAIN) if front else inf
        if least < wanted:
            best = min(_blockings(Blocking(bulk, works, lane, counts, 0, 1), target), key=score, default=None)
            if best is not None and score(best) < wanted:
                front[len(front) - same_size :] = [best]
    return [Candidate(blocking.figures, partial(wire, blocking), ("blocks", blocking.is_starved)) for blocking in front]


def _promising(grids: Sequence[_Grid], target: Target) -> list[_Grid]:
    """The few with the best bounds in each range of sizes. The ranges are narrow where the goal may be met."""
    if not grids:
        return []
    aim = target.max_interval or (inf if target.goal == "area" else 0)
    aim = max(aim, _NEAR * min(grid.cycles for grid in grids))
    enough = next(grid.cores for grid in grids if grid.cycles <= aim)
    kept: list[_Grid] = []
    for _, alike in groupby(grids, lambda grid: floor(log(grid.cores, 1.05 if 1 <= grid.cores / enough < 3 else 1.5))):
        kept += sorted(alike, key=lambda grid: (grid.cycles, grid.cores))[:_GRIDS_TRIED]
    return sorted(kept)


def _counts(grains: int, most: int) -> list[int]:
    """Numbers of cores among which the grains divide with none left idle; of the large ones, only some."""
    sides = (n for n in range(1, min(grains, most) + 1) if n <= 16 or not n % (2 if n <= 50 else 8))
    return sorted({ceil_div(grains, ceil_div(grains, side)) for side in sides})


def _grids(bulk: Bulk, works: Sequence[Work], target: Target) -> Iterator[_Grid]:
    tiles, space, columns = target.budget["tiles"], bulk.space, len(target.array.port_columns)
    fed = [operand.table for operand in bulk.operands if not operand.fixed]
    at_edge = max(
        sum(table.size for table in fed) / (PLIO_CHANNELS * columns / 2),
        sum(output.size for _, output in bulk.results) / (PLIO_OUTPUTS * columns),
    )
    step, longest = sum(work.term or work.tail for work in works), target.array.columns if bulk.reduces else tiles
    if any(nest.reduction and bulk.graph.dtype(nest.reduction) != F32 for nest in bulk.nests):
        longest = 1  # a cascade carries only floats
    results = sorted(range(len(space) - bulk.reduces), key=lambda loop: (space[loop] >= 4 * LANES, loop))
    lanes = {loop for loop in results[-2:] if space[loop] > 1}
    if all(space[loop] < 4 * LANES for loop in results):
        lanes.add(len(space) - 1)
    for lane in sorted(lanes):
        grains = [ceil_div(extent, LANES) if loop == lane else extent for loop, extent in enumerate(space)]
        sides = [_counts(n, min(tiles, longest) if loop == len(space) - 1 else tiles) for loop, n in enumerate(grains)]
        for counts in product(*sides):
            chains = prod(counts[: len(space) - bulk.reduces])
            cores = prod(counts)
            if cores <= tiles and chains <= PLIO_OUTPUTS * columns and _may_fit(bulk, counts, target.array):
                words = sum(prod(map(ceil_div, table.shape, counts)) for table in fed) / PORTS
                yield _Grid(cores, max(step * prod(map(ceil_div, grains, counts)), words, at_edge), lane, counts)


def _may_fit(bulk: Bulk, counts: Shape, array: AieArray) -> bool:
    """Whether the rows hold the chains, and a tile holds what stays in it while some loop streams through."""
    chain = counts[-1] if bulk.reduces else 1
    if prod(counts) > array.rows * (array.columns // chain) * chain:
        return False
    shares = [(operand, prod(map(ceil_div, operand.table.shape, counts))) for operand in bulk.operands]
    results = prod(map(ceil_div, bulk.space[:-1], counts)) * bulk.reduces
    return any(
        sum(words * (1 if o.fixed else 2) for o, words in shares if o.fixed or o.table.shape[loop] == 1)
        + results * (loop == len(counts) - 1)
        <= ROOM
        for loop in range(len(counts))
    )


def _blockings(whole: Blocking, target: Target) -> Iterator[Blocking]:
    columns = len(target.array.port_columns)
    for loop in range(len(whole.counts)):
        for ways in range(1, PORTS + 1):
            found = list(_timings(replace(whole, loop=loop, ways=ways)))
            for blocking in (each for each in found if each.figures.resources["plio_out"] <= PLIO_OUTPUTS * columns):
                if (inputs := blocking.figures.resources["plio_in"]) <= PLIO_INPUTS * columns:
                    yield blocking
                elif inputs <= PLIO_CHANNELS * columns and blocking.is_starved:
                    yield replace(blocking, narrow=True)
            if not any(blocking.is_starved for blocking in found):
                break


def _timings(whole: Blocking) -> Iterator[Blocking]:
    """The fewest trips whose blocks fit a tile's memory, and some larger numbers, which start sooner."""
    grains, found = ceil_div(whole.block[whole.loop], LANES if whole.loop == whole.lane else 1), 0
    wanted = [n << shift for shift in range(grains.bit_length()) for n in (1, 3)]
    tried = {ceil_div(grains, ceil_div(grains, n)) for n in wanted}
    for trips in sorted(tried):
        blocking = replace(whole, trips=trips)
        if not blocking.is_possible or found >= _TRIPS_TRIED:
            return
        if blocking.fits:
            found += 1
            yield blocking
