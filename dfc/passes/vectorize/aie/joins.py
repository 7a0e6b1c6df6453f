"""Copies that put a short head, such as a filter's history, before a long tail.

One loop cannot load from both, so the copy is cut where they meet. A short filter then reads the tail where it lies,
and only its first results need the copy at all.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import prod

import numpy as np

from dfc.analysis.elements import Locator, substitute
from dfc.analysis.expression import retable
from dfc.analysis.graph import Carry, Compute, Graph
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.nest import ACCUMULATORS
from dfc.support.arrays import PAD, Array, ceil_div

_SHORT = 8 * LANES
"""A copy of no more than this is straight-line code, which can load from anywhere."""
_FEW_TERMS = 32
"""Beside a longer reduction, the copy costs next to nothing."""


class Joins:
    def __init__(self, graph: Graph) -> None:
        self._cuts: dict[Compute, list[int]] = {}
        self._bypasses: dict[Compute, tuple[Array, Array]] = {}
        self.sources: dict[Carry, Array] = {}
        """For the states that follow a join: their next value, where it lay before."""
        for nest in (statement for statement in graph.body if isinstance(statement, Compute)):
            if (head := _head(graph, nest)) is not None:
                seam = head // LANES * LANES, ceil_div(head, LANES) * LANES
                self._cuts[nest] = sorted({0, *seam, self._needed(graph, nest, head)})

    def _needed(self, graph: Graph, join: Compute, head: int) -> int:
        """How much of the join must be copied, if its readers take the rest from its source."""
        (source,), (copy,), length, places = join.reads, join.outputs, join.extents[-1], Locator[None]()
        places.define(copy, None)
        readers = [statement for statement in graph.body if any(map(places.indices, statement.reads))]
        states = [state for state in graph.states if places.indices(state.next)]

        def columns(table: Array) -> Array:
            return np.where(places.owners(table) < 0, length, places.positions(table) % length)

        reader = readers[0] if len(readers) == 1 else None
        if not isinstance(reader, Compute) or reader in self._cuts or reader.unroll[reader.rank - 1] != LANES:
            return length
        if (length - head) % LANES or not 1 < prod(reader.extents[reader.rank :]) <= _FEW_TERMS:
            return length
        last, grain = reader.rank - 1, ACCUMULATORS * LANES
        tables = [np.broadcast_to(table, reader.extents) for table in reader.reads if places.indices(table)]
        read = np.concatenate([np.moveaxis(columns(t), last, 0).reshape(reader.extents[last], -1) for t in tables], 1)
        cut = ceil_div(int(np.flatnonzero(read.min(1) < head).max(initial=0)) + 1, grain) * grain
        if 4 * cut > len(read) or any(columns(state.next).min() < head for state in states):
            return length
        self._cuts[reader], self._bypasses[reader] = [0, cut, len(read)], (copy, source)
        self.sources |= {state: substitute(state.next, copy, source) for state in states}
        return min(ceil_div(max(int(read[:cut].max()) + 1, head), LANES) * LANES, length)

    @property
    def bypassed(self) -> list[Array]:
        """The sources that are read again after their join."""
        return [source for _, source in self._bypasses.values()]

    def parts(self, nest: Compute, addresses: list[Array]) -> Iterator[Compute]:
        """The nest with these addresses for its results, in parts whose operands each lie in one array."""
        whole = replace(nest, outputs=addresses)
        for start, stop in pairwise(self._cuts.get(nest, (0, nest.shape[-1]))):
            part = whole.portion(nest.rank - 1, start, stop) if nest in self._cuts else whole
            if start and nest in self._bypasses:
                old, new = self._bypasses[nest]
                part = replace(part, exprs=retable(part.exprs, partial(substitute, old=old, new=new)))
            yield part


def _head(graph: Graph, nest: Compute) -> int | None:
    """If the nest is a long copy of a state and then of something else: where along its last loop that begins."""
    copies = len(nest.exprs) == 1 and nest.exprs[0].op == "read" and nest.reads[0].shape == nest.extents
    if not copies or nest.unroll[-1] != LANES or prod(nest.extents) <= _SHORT or nest.reads[0].min() == PAD:
        return None
    first = nest.reads[0].reshape(-1, nest.extents[-1])[0]
    others = np.flatnonzero(
        np.isin(first, np.concatenate([[PAD], *(state.elements.ravel() for state in graph.states)]))
    )
    return int(others[-1]) + 1 if others.size and others[-1] + LANES < len(first) else None
