"""Changes, in place, the order in which a nest goes through its iterations."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import numpy as np

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.expression import retable
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import is_spatial
from dfc.support.arrays import Array


def permute_loops(nest: Compute, order: Sequence[int]) -> None:
    nest.exprs = retable(nest.exprs, lambda table: table.transpose(order))
    nest.outputs = [output.transpose(order[: nest.rank]) for output in nest.outputs]
    nest.extents = tuple(nest.extents[loop] for loop in order)


def run_over(nest: Compute, loop: int, indices: Array) -> None:
    """Have a loop run over these of its indices, in this order."""
    nest.exprs = retable(nest.exprs, lambda table: table.take(indices, loop) if table.shape[loop] > 1 else table)
    nest.outputs = [output.take(indices, loop) if loop < nest.rank else output for output in nest.outputs]
    nest.extents = (*nest.extents[:loop], len(indices), *nest.extents[loop + 1 :])


def align_loops(graph: Graph, compute: Compute, made: Locator[Compute]) -> None:
    """Order the loops so that operands are used in the order they are made, and weights vary fastest."""
    variables = [table for table in compute.reads if not graph.elements.is_fixed(table)]
    strides, joins = defaultdict[int, int](int), all(expr.op == "read" for expr in compute.exprs)
    for table in sorted(variables, key=np.size)[-1:]:
        real = graph.elements.where(table, Kind.VARIABLE)
        places = made.positions(table) if made.owners(table)[real].min() >= 0 else table
        if is_spatial(compute):  # in a join of images, steps from one to the next say nothing
            real &= made.owners(table) == made.owners(table)[real].max()
        for loop in (loop for loop, extent in enumerate(table.shape) if extent > 1):
            inside = np.delete(real, 0, loop) & np.delete(real, -1, loop)
            steps = np.abs(np.diff(places, axis=loop))[inside]
            # Where a copy joins two tensors, the one long step between them says nothing.
            strides[loop] = int((np.median if joins else np.max)(steps)) if steps.size else 0
    loops, rank = range(len(compute.extents)), compute.rank
    kept = loops[:rank] if len(variables) > 1 and compute.reduction else sorted(loops[:rank], key=lambda n: -strides[n])
    permute_loops(compute, [*kept, *sorted(loops[rank:], key=lambda n: -strides[n])])
    # After a flatten, one reduction loop runs through the operand in some other order.
    for table in [t for t in compute.reads if not graph.elements.is_fixed(t)] if len(variables) == 1 else []:
        if len(loops) == rank + 1 and table.size == compute.extents[-1] == prod(table.shape[rank:]):
            run_over(compute, rank, np.lexsort((made.positions(table).ravel(), made.owners(table).ravel())))
