"""Has the element-wise nests around a transform follow the order of its butterflies, which the host then sorts."""

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.graph import Compute, Graph
from dfc.passes.tile.loops import run_over
from dfc.support.arrays import Array, distinct

FEWEST_RESULTS = 4
"""Of a butterfly: two complex numbers."""
_NEVER = 1 << 30


def _operands(graph: Graph, nest: Compute) -> list[Array]:
    return [table for table in nest.reads if table.shape == nest.extents and not graph.elements.is_fixed(table)]


def is_butterfly(graph: Graph, nest: Compute) -> bool:
    """Whether it makes several results from several parts of one tensor."""
    tensors = [tensor.start for table in _operands(graph, nest) for tensor in graph.elements.tensors(table)]
    return len(nest.outputs) >= FEWEST_RESULTS and len({*tensors}) < len(tensors)


def _sort(nest: Compute, times: Array) -> None:
    """Have each loop visit its indices by their earliest time."""
    for loop in range(nest.rank):
        earliest = np.moveaxis(times, loop, 0).reshape(nest.extents[loop], -1).min(1)
        run_over(nest, loop, np.argsort(earliest, kind="stable"))


def order_around_butterflies(graph: Graph, wanted: Locator[None]) -> set[Compute]:
    """Notes in `wanted` the order in which to deliver operands, and gives the nests whose order is settled."""
    nests = [each for each in graph.body if isinstance(each, Compute) and not (each.reduction or each.unroll)]
    butterflies = {nest for nest in nests if is_butterfly(graph, nest)}
    settled, made = set(butterflies), Locator[None]()
    for nest in nests if butterflies else ():
        table = next((table for table in _operands(graph, nest) if made.owners(table).min() >= 0), None)
        if table is not None and nest not in butterflies:
            _sort(nest, made.positions(table))
            settled.add(nest)
        if nest in settled:
            made.define(np.stack(nest.outputs, -1), None)
    for nest in reversed(nests) if butterflies else ():
        times = [np.where(wanted.owners(output) < 0, _NEVER, wanted.positions(output)) for output in nest.outputs]
        if nest not in butterflies:
            if np.min(times) == _NEVER:
                continue
            _sort(nest, np.min(times, 0))
        settled.add(nest)
        if operands := _operands(graph, nest):
            wanted.define(distinct(np.stack(operands, -1)), None)
    return settled
