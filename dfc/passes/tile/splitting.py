"""Cuts a nest into shares: by its results, or by its reduction, whose partial results are then combined in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dfc.analysis.expression import Expr, call, read, retable, rewrite
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.devices import LANES
from dfc.passes.tile.plan import Piece
from dfc.support.arrays import Array, ceil_div


def shares(nest: Compute, loop: int, count: int, grain: int) -> list[Compute]:
    """At most `count` nests over consecutive ranges of one loop, each a whole number of grains."""
    extent = nest.extents[loop]
    size = ceil_div(ceil_div(extent, grain), count) * grain
    return [nest.portion(loop, start, start + size) for start in range(0, extent, size)]


def head_start(graph: Graph, nest: Compute, start: int, stop: int) -> list[Compute]:
    """Reduce a range of the last loop first, in a nest of its own, which can run while the rest is on its way."""
    last, whole = len(nest.extents) - 1, nest.reduction
    first = nest.portion(last, start, stop)
    assert whole is not None and first.reduction is not None
    first = replace(first, exprs=[first.reduction], outputs=[graph.elements.new(nest.shape, graph.dtype(whole))])
    sums = read(first.outputs[0].reshape(nest.shape + (1,) * (last + 1 - nest.rank)))
    rest = np.r_[:start, stop : nest.extents[last]]
    exprs = rewrite(nest.exprs, lambda expr: call(expr.op, expr.args[0], sums) if expr is whole else expr)
    exprs = retable(exprs, lambda table: table.take(rest, last) if table.shape[last] > 1 else table)
    return [first, replace(nest, extents=(*nest.extents[:last], len(rest)), exprs=exprs)]


def chain(graph: Graph, parts: Sequence[Compute], last_task: int) -> list[Piece]:
    """Reduce the `parts` on consecutive tasks that end in `last_task`, which finishes the nest."""
    if len(parts) == 1:
        return [Piece(parts[0], last_task)]
    whole, first_task = parts[-1], last_task - len(parts) + 1
    rank, total = whole.rank, whole.reduction
    assert total is not None
    combine, sums, partials = REDUCTIONS[total.op].combine, list[Array](), list[Piece]()
    for n, part in enumerate(parts):
        own = part.reduction
        assert own is not None
        sums.append(graph.elements.new(whole.shape, graph.dtype(total)))
        expr = own if part is whole else call(own.op, own.args[0])
        partials.append(Piece(replace(part, exprs=[expr], outputs=[sums[-1]]), first_task + n))
    # A nest whose lanes run along its reduction leaves one result in each row; a last loop of one keeps that.
    apart = whole.unroll[rank - 1] == 1
    extents = whole.shape + (1,) * apart

    def flat(table: Array) -> Array:
        return table.reshape(table.shape[:rank] + (1,) * apart)

    combined: list[Piece] = []
    running = sums[0]
    for n, own in enumerate(sums[1:], 1):
        value: Expr = call(combine, read(own), read(running))
        exprs, outputs = [value], [graph.elements.new(whole.shape, graph.dtype(total))]
        if n == len(sums) - 1:
            exprs, outputs = rewrite(whole.exprs, lambda e, value=value: value if e is total else e), whole.outputs
        unroll = (1,) * (len(extents) - 1) + (LANES,)
        step = Compute(
            whole.label, extents, len(extents), retable(exprs, flat), list(map(flat, outputs)), whole.location, unroll
        )
        combined.append(Piece(step, first_task + n))
        running = outputs[0]
    return partials + combined
