"""The order in which the host, or the sender of a sequence, delivers elements: the one that suits their reader."""

from collections.abc import Sequence

import numpy as np

from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of
from dfc.dialects.vitis import PORT_BITS
from dfc.hardware.devices import LANES
from dfc.passes.tile.scans import Scan
from dfc.passes.vectorize.hls.steps import loop_order
from dfc.support.arrays import PAD, Array, ceil_div, distinct, in_rows, next_power_of_two, widened

Uses = Sequence[tuple[Compute | None, Array]]


def port_lanes(graph: Graph, table: Array) -> int:
    """The most lanes of a beat that carries these elements to or from the host."""
    wholes = [series.whole for loop in graph.loops for series in loop.takes + loop.makes if _meet(series.item, table)]
    ports = [port for port in graph.inputs + graph.outputs if any(_meet(port.elements, t) for t in (table, *wholes))]
    return PORT_BITS // max((8 * port.format.lane_type.itemsize if port.format else 32 for port in ports), default=32)


def _meet(a: Array, b: Array) -> bool:
    return bool(np.isin(a, b, kind="table").any())


def _everything(uses: Uses) -> Array:
    elements = np.unique(np.concatenate([table.ravel() for _, table in uses]))
    return elements[elements != PAD]


def _one_to_one(uses: Uses) -> bool:
    """Whether the first use visits every element once."""
    visited = uses[0][1][uses[0][1] != PAD]
    return visited.size == np.unique(visited).size == _everything(uses).size


def aie_layout(uses: Uses) -> Array:
    nest, table = uses[0]
    if not _one_to_one(uses):
        words, frame = _everything(uses), nest and frame_of(table, table != PAD, nest.rank)
        if not frame or frame.line == frame.elements.size:
            return in_rows(words, LANES)
        # Each line of an image starts a row, so that it can be copied by rows.
        line = int((frame.elements.reshape(-1, frame.line) != PAD).sum(1).max())
        return widened(in_rows(words, line), ceil_div(line, LANES) * LANES).reshape(-1, LANES)
    if nest is not None and table.shape[along := nest.unroll.index(LANES)] > 1:
        table = np.moveaxis(table, along, -1)
    table = np.atleast_1d(table.squeeze())
    if (table == PAD).any() and nest is not None:
        return in_rows(distinct(table), LANES)
    return widened(table, ceil_div(table.shape[-1], LANES) * LANES).reshape(-1, LANES)


def hls_layout(graph: Graph, uses: Uses) -> Array:
    nest, table = uses[0]
    most = port_lanes(graph, table)
    if nest is not None and frame_of(table, table != PAD, nest.rank):
        words = _everything(uses)
        width = Scan.of(np.searchsorted(words, table), table != PAD, nest.rank).port_width(nest.unroll, most)
        return widened(in_rows(words, width), next_power_of_two(width))
    steps = np.zeros(table.shape, np.int64)
    if nest is None and table.ndim > 1:
        steps += np.indices(table.shape)[:-1].sum(0)
    elif nest is not None:
        for loop in loop_order(nest):
            trips = ceil_div(nest.extents[loop], nest.unroll[loop])
            steps = steps * trips + np.indices(table.shape, sparse=True)[loop] // nest.unroll[loop]
    order = np.argsort(steps, axis=None, kind="stable")
    visited, when = table.ravel()[order], steps.ravel()[order]
    firsts = np.unique(visited, return_index=True)[1]
    width = min(int(np.unique(when[firsts[visited[firsts] != PAD]], return_counts=True)[1].max()), most)
    # A butterfly reads several parts of a port at once.
    if all(user is nest for user, _ in uses) and sum(part.size for _, part in uses) == _everything(uses).size:
        width = min(width * len(uses), most)
    rows = in_rows(distinct(visited) if _one_to_one(uses) else _everything(uses), width)
    return widened(rows, next_power_of_two(width))
