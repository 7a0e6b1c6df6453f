"""Gives an element-wise nest the loops of the nest that it follows, however it picks among that one's results.

The power of a spectrum is written bin by bin, but a butterfly makes two bins that lie far apart, and a real transform
makes some bins twice. With the butterflies' loops, it needs no reordering, and can join their nest.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import Expr, retable, shared
from dfc.analysis.graph import Carry, Compute, Graph
from dfc.passes.tile.digits import States
from dfc.support.arrays import PAD, Array, narrowed

_MOST_COPIES = 4


def follow_producers(graph: Graph, nests: Sequence[Compute]) -> list[Compute]:
    """Iterations that this adds have results and states of their own, which nothing else reads."""
    states, made, found = States(graph), Locator[tuple[Compute, int]](), list[Compute]()
    tied = {n for span in states.spans(nests) for n in span}
    for n, nest in enumerate(nests):
        found.append(nest if n in tied or nest.reduction else _following(graph, nest, made, states) or nest)
        for result, output in enumerate(found[-1].outputs):
            made.define(output, (found[-1], result))
    return found


def _following(graph: Graph, nest: Compute, made: Locator[tuple[Compute, int]], states: States) -> Compute | None:
    elements, olders = graph.elements, [states.previous[output] for output in nest.outputs]
    own = {older.tobytes() for older in olders}
    tables = [table for table in nest.reads if not elements.is_fixed(table) and table.tobytes() not in own]
    producers = {producer for table in tables for producer, _ in made.holding(table)}
    if len(producers) != 1 or any(table.shape != nest.extents or made.owners(table).min() < 0 for table in tables):
        return None
    producer, places = producers.pop(), made.positions(tables[0]).ravel()
    if producer.reduction or any(not np.array_equal(made.positions(table).ravel(), places) for table in tables):
        return None
    # Iterations that read the same results of the producer make one copy of the body.
    owners = np.stack([made.owners(table).ravel() for table in tables], 1)
    firsts, copies = np.unique(owners[:, 0], return_index=True, return_inverse=True)[1:]
    if not 1 < len(firsts) <= _MOST_COPIES or not np.array_equal(owners[firsts][copies], owners):
        return None
    visits = np.full((len(firsts), producer.outputs[0].size), PAD)
    visits[copies, places] = np.arange(places.size)
    if np.count_nonzero(visits != PAD) < places.size or 2 * places.size < visits.size:
        return None

    exprs, outputs = list[Expr](), list[Array]()
    for first, order in zip(firsts, visits.reshape(-1, *producer.shape), strict=True):
        added, moved = order == PAD, dict[bytes, Array]()
        for table, owner in zip(tables, owners[first], strict=True):
            moved[table.tobytes()] = producer.outputs[made.holders[owner][1]]
        for output, older in zip(nest.outputs, olders, strict=True):
            outputs.append(np.where(added, elements.new(added.shape, elements.dtype(output)), output.ravel()[order]))
            if older.max() != PAD:
                state = np.where(added, elements.new(added.shape, elements.dtype(older)), older.ravel()[order])
                zeros = elements.constant(np.zeros(added.sum()), elements.dtype(older))
                graph.states.append(Carry("unused", state[added], zeros, outputs[-1][added], location=nest.location))
                moved[older.tobytes()] = state

        def revisited(table: Array, order: Array = order, moved: dict[bytes, Array] = moved) -> Array:
            known = moved.get(table.tobytes())
            return narrowed(np.broadcast_to(table, nest.extents).ravel()[order]) if known is None else known

        exprs += retable(nest.exprs, revisited)
    return replace(nest, extents=producer.shape, rank=producer.rank, exprs=shared(exprs), outputs=outputs)
