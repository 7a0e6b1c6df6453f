"""Has inputs, and the element-wise nests that follow them, deliver an image in the order that its reader scans it."""

from functools import partial

import numpy as np

from dfc.analysis.elements import Kind, Locator, substitute
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of, is_spatial
from dfc.passes.tile.butterflies import order_around_butterflies
from dfc.passes.tile.loops import permute_loops, run_over
from dfc.support.arrays import Array, distinct


def order_streams(graph: Graph) -> None:
    """An input's elements are numbered anew, since the later steps send them by rising number."""
    elements, wanted = graph.elements, Locator[None]()
    ordered = order_around_butterflies(graph, wanted)
    for nest in reversed(graph.body):
        if not isinstance(nest, Compute) or graph.is_fixed(nest) or nest.unroll or nest in ordered:
            continue
        scans = nest.reduction is not None and nest.rank > 1 and is_spatial(nest)
        if not scans and not (wanted.holders and _follow(nest, wanted) and nest.reduction is None):
            continue
        for table in nest.reads:
            if table.shape[0] > 1 and not elements.is_fixed(table):
                real = elements.where(table, Kind.VARIABLE)
                frame = frame_of(table, real, nest.rank)
                wanted.define(distinct(elements.variables(table if frame is None else frame.elements)), None)
    for port in graph.inputs:
        order = _order(port.elements, wanted)
        if (np.diff(order) < 0).any():
            numbers = elements.new(order.shape, elements.dtype(port.elements))
            renumber = partial(substitute, old=port.elements.ravel()[order], new=numbers)
            graph.retable(renumber)
            port.elements = renumber(port.elements)


def _order(table: Array, wanted: Locator[None]) -> Array:
    """The flat positions in `table`, by when their elements are wanted. Those that are not come last."""
    return np.lexsort((wanted.positions(table).ravel(), wanted.owners(table).ravel() < 0))


def _follow(nest: Compute, wanted: Locator[None]) -> bool:
    """Make the results in the wanted order, if there is one."""
    output = next((output for output in nest.outputs if wanted.holding(output)), None)
    if output is None:
        return False
    if nest.rank == 1:
        run_over(nest, 0, _order(output, wanted))
    else:
        places = wanted.positions(output)
        loops = sorted(range(nest.rank), key=lambda loop: -np.abs(np.diff(places, axis=loop)).max(initial=0))
        permute_loops(nest, [*loops, *range(nest.rank, len(nest.extents))])
    return True
