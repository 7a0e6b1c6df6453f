"""Removes what no output depends on."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from dfc.analysis.elements import substitute
from dfc.analysis.expression import retable
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Statement
from dfc.support.arrays import PAD, Array


class _Liveness:
    def __init__(self, graph: Graph) -> None:
        self._live = np.zeros(graph.elements.size + 1, bool)
        self._mark(port.elements for port in graph.outputs)
        self._mark(state.elements for state in graph.totals)
        count = -1
        while count != (count := int(self._live.sum())):
            self._scope(graph.body)
            self._mark(t for state in graph.states if self(state.elements) for t in (state.initial, state.next))

    def __call__(self, table: Array) -> bool:
        return bool(self.each(table).any())

    def each(self, table: Array) -> Array:
        return self._live[table] & (table != PAD)

    def _mark(self, tables: Iterable[Array]) -> None:
        for table in tables:
            self._live[table] = True

    def _scope(self, body: list[Statement]) -> None:
        for statement in reversed(body):
            if isinstance(statement, Loop):
                carries = [carry for carry in statement.carries if self(carry.elements) or self(carry.final)]
                self._mark(table for carry in carries for table in (carry.initial, carry.next))
                self._mark(series.item for series in statement.makes if self(series.whole))
                self._scope(statement.body)
                self._mark(series.whole for series in statement.takes if self(series.item))
            elif any(map(self, statement.outputs)):
                self._mark(statement.reads)


def prune(graph: Graph) -> None:
    for loop in graph.loops:
        _carry_last_items(graph, loop)
    while _drop_unused(graph):
        pass


def _drop_unused(graph: Graph) -> bool:
    """Whether a nest has shrunk, and so may need less of its producers."""
    before = {compute: compute.extents for compute in graph.computes()}
    live = _Liveness(graph)
    graph.states = [state for state in graph.states if live(state.elements)]
    for loop in graph.loops:
        loop.carries = [carry for carry in loop.carries if live(carry.elements) or live(carry.final)]
        loop.takes = [series for series in loop.takes if live(series.item)]
        loop.makes = [series for series in loop.makes if live(series.whole)]
    for scope in graph.scopes:
        scope[:] = [statement for statement in scope if any(map(live, statement.outputs))]
    for compute in graph.computes():
        kept = [n for n, output in enumerate(compute.outputs) if live(output)]
        compute.exprs, compute.outputs = [compute.exprs[n] for n in kept], [compute.outputs[n] for n in kept]
        _shrink(compute, np.any([live.each(output) for output in compute.outputs], axis=0))
    return any(compute.extents != before[compute] for compute in graph.computes())


def _shrink(compute: Compute, used: Array) -> None:
    """Skip the iterations whose results a slice drops."""
    for loop in range(compute.rank):
        wanted = np.flatnonzero(used.any(tuple(n for n in range(compute.rank) if n != loop)))
        if len(wanted) < compute.extents[loop] and not compute.unroll:
            compute.exprs = retable(compute.exprs, lambda t, n=loop, w=wanted: t.take(w, n) if t.shape[n] > 1 else t)
            compute.outputs = [output.take(wanted, loop) for output in compute.outputs]
            compute.extents = (*compute.extents[:loop], len(wanted), *compute.extents[loop + 1 :])


def _carry_last_items(graph: Graph, loop: Loop) -> None:
    """Where only the last item of a sequence is used, carry it, so that the sequence is never stored."""
    live = _Liveness(graph)
    for series in loop.makes:
        if live(series.whole[:-1]) or not live(series.whole):
            continue
        item, last = series.item, series.whole[-1, ...]
        carry = next((carry for carry in loop.carries if np.array_equal(carry.next.ravel(), item.ravel())), None)
        if carry is None:
            dtype = graph.elements.dtype(item)
            elements, final = (graph.elements.new(item.shape, dtype) for _ in range(2))
            carry = Carry("last", elements, graph.elements.constant(np.zeros(item.shape), dtype), item, final)
            loop.carries.append(carry)
        graph.retable(partial(substitute, old=last, new=carry.final))
