"""Nests that read and write streams as they run, so that the beats never lie in memory."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.elements import Elements
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Transfer
from dfc.dialects import stream
from dfc.dialects.locations import describe
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.memory import CoreBuilder, Cursor
from dfc.passes.vectorize.aie.nest import Nest, jammable
from dfc.passes.vectorize.updates import result_rows
from dfc.support.arrays import PAD, Array, widened
from dfc.support.errors import SourceError

_LONGEST = 128
"""The order of the beats depends on this, so it is the same however long the program grows."""


def _within(table: Array, rows: Array) -> bool:
    return bool(np.isin(table[table != PAD], rows).any())


class DirectNest(Nest):
    """In each step, a channel gives one beat for each of its reads, in the order in which the body names them."""

    def __init__(
        self, core: CoreBuilder, compute: Compute, transfers: Sequence[Transfer], updates: bool = False
    ) -> None:
        super().__init__(core, compute, _LONGEST, updates)
        self._channels = {
            expr: transfer.channel.value
            for transfer in transfers
            for expr in self._body
            if not transfer.sends and expr.op == "read" and _within(expr.table, transfer.rows)
        }
        self._body = [expr for expr in self._body if expr not in self._channels]

    def beats(self, tables: Sequence[Array]) -> Array:
        return widened(np.stack(list(map(self._arranged, tables)), -2), LANES).reshape(-1, LANES)

    def _make(self, expr: Expr, at: Cursor, done: dict[Expr, SSAValue]) -> SSAValue:
        channel = self._channels.get(expr)
        if channel is None:
            return super()._make(expr, at, done)
        waiting = (other for other, source in self._channels.items() if source is channel and other not in done)
        while expr not in done:
            done[next(waiting)] = self.core.value(stream.ReadOp(channel))
        return done[expr]


def direct_beats(compute: Compute, elements: Array, sends: bool) -> Array | None:
    """The beats in which a nest reads or makes these elements. None unless that is one for each table and step."""
    beats: list[Array] = []
    for part in jammable(compute):
        nest = DirectNest(CoreBuilder(Elements()), part, ())
        total = part.reduction
        term, start = ([], []) if total is None else (walk(total.args[:1]), walk(total.args[1:]))
        tail = walk(part.exprs, lambda expr: not expr.reduces)
        reads = [] if sends else [e for e in walk(nest.exprs) if e.op == "read" and _within(e.table, elements)]
        tables = [t for t in part.outputs if _within(t, elements)] if sends else [expr.table for expr in reads]
        places = {tuple(any(e.table is table for e in level) for level in (term, start, tail)) for table in tables}
        spans = part.extents if places == {(True, False, False)} else part.shape
        once = sends or [sum(place) for place in places] == [1]
        if not tables or not once or any(table.squeeze().shape != tuple(n for n in spans if n > 1) for table in tables):
            return None
        beats.append(nest.beats(tables))
    return np.vstack(beats)


def check_direct(compute: Compute, transfer: Transfer, tables_read: Sequence[Array]) -> None:
    """`tables_read` are those of the whole task."""
    rows = transfer.rows
    if transfer.channel.kind == "buffer":
        results = [result_rows(compute, n) for n, output in enumerate(compute.outputs) if _within(output, rows)]
        beats = np.vstack(results) if results and transfer.sends else None
    else:
        beats = direct_beats(compute, rows, transfer.sends)
    readers = [sum(_within(table, rows) for table in tables) for tables in (compute.reads, tables_read)]
    matches = beats is not None and beats.shape == rows.shape and ((beats == rows) | (beats == PAD)).all()
    if not matches or (not transfer.sends and readers[0] != readers[1]):
        cause = f"the direct beats of channel {transfer.channel.label} must be this nest's alone, in its order"
        raise SourceError(cause, describe(compute.location))


def stream_of(output: Array, transfers: Sequence[Transfer]) -> SSAValue | None:
    """The stream or cascade that takes a result as it is made."""
    sends = (each for each in transfers if each.sends and each.channel.kind != "buffer")
    return next((send.channel.value for send in sends if _within(output, send.rows)), None)
