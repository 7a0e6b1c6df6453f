"""An element-wise nest of one loop and one row of lanes, whose streams run inside that loop."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Statement
from dfc.dialects import stream
from dfc.dialects.kernel import Row
from dfc.hardware.devices import LANES, MEMORY_BYTES, VECTOR_BYTES
from dfc.passes.vectorize.aie.memory import CoreBuilder, Cursor
from dfc.passes.vectorize.aie.nest import Nest, instructions
from dfc.support.arrays import PAD, Array, numbered

_MOST_DIGITS = 4
_LONGEST_STRAIGHT = 64


def is_sweep(statement: Statement) -> bool:
    if not isinstance(statement, Compute):
        return False
    return statement.rank == 2 and statement.unroll == (1, LANES) and statement.extents[1] <= LANES


def _free_products(exprs: Sequence[Expr]) -> set[Expr]:
    """The products that are only ever added, so that each addition can be a multiply-add."""
    body = walk(exprs)
    kept = {*exprs, *(arg for expr in body for arg in expr.args if expr.op not in ("add", "sub"))}
    return {expr for expr in body if expr.op == "mul"} - kept


def vector_instructions(exprs: Sequence[Expr]) -> int:
    body, free = walk(exprs), _free_products(exprs)
    firsts = {e.args[0] for e in body if e.op == "sub" or (e.op == "add" and e.args[1] in free)}
    return instructions(exprs) - 1 + sum(expr.op == "mul" and (expr not in free or expr in firsts) for expr in body)


class SweepBuilder(CoreBuilder):
    most_rows = LANES

    def index(self, table: Array, counters: Sequence[SSAValue], known: Array | None = None) -> Row:
        """Also by a formula on a few fields of the counter's bits, each a shift and a mask."""
        fields: list[tuple[int, int, int]] = []
        rest, div = table, 1
        while table.ndim == 1 and known is None and len(rest) > 1:
            step = int(rest[1] - rest[0])
            runs = [len(rest), *(1 << n for n in range(len(rest).bit_length(), 0, -1) if len(rest) % (1 << n) == 0)]
            if not (run := next((n for n in runs if (np.diff(rest.reshape(-1, n)) == step).all()), 0)):
                break
            fields += [(div, run * (run < len(rest)), step)] * bool(step)
            rest, div = rest[::run], div * run
        if table.ndim != 1 or len(rest) > 1 or not 0 < len(fields) <= _MOST_DIGITS:
            return super().index(table, counters, known)
        terms = [(self.whole((counters[0], 0), div, mod), step) for div, mod, step in reversed(fields)]
        return self.combine(0, terms), int(table[0])


class Inlet(NamedTuple):
    """A stream, and the array that stands for the beats of one trip. Nothing is left of that array in the end."""

    channel: SSAValue
    array: SSAValue
    beats: int


class Outlet(NamedTuple):
    """A stream, and the results that it takes in each trip."""

    channel: SSAValue
    results: Sequence[int]


def _in_turn(counts: Sequence[int]) -> list[tuple[int, int]]:
    """Each port and each of its beats, mixed so that all ports are busy at once."""
    return sorted(
        ((n, beat) for n, count in enumerate(counts) for beat in range(count)), key=lambda p: p[1] / counts[p[0]]
    )


class Sweep(Nest):
    def __init__(
        self, core: CoreBuilder, compute: Compute, longest: int, inlets: Sequence[Inlet], outlets: Sequence[Outlet]
    ) -> None:
        super().__init__(core, compute, longest)
        self._inlets, self._outlets, self._free, self._jam = inlets, outlets, _free_products(self.exprs), 1
        self._length, trips = max(vector_instructions(self.exprs), len(self.exprs)), compute.extents[0]
        self._trips = [trips, 1, 1]
        # Straight-line code keeps its stream accesses in order, so each trip would wait for the last one's results.
        straight = trips * self._length <= min(longest, _LONGEST_STRAIGHT) and not (inlets and outlets)
        self.looped = [trips > 1 and not straight, *[False] * 4]

    def _fuses(self, expr: Expr) -> bool:
        return expr in self._free or super()._fuses(expr)

    def _prepare(self) -> None:
        core, body = self.core, self._body
        tables = {expr: np.broadcast_to(expr.table, self.compute.extents) for expr in body if expr.op == "read"}
        fixed = {expr: table for expr, table in tables.items() if core.elements.is_fixed(table)}
        self._patterns = {expr: self.pattern(addresses) for expr, addresses in self._packed(fixed).items()}
        for expr, table in tables.items():
            if any(array is inlet.array for array in core.memory.holding(table) for inlet in self._inlets):
                self._patterns[expr] = self.pattern(core.addresses(table[:1]))
        self._body = [expr for expr in body if expr not in self._patterns]
        super()._prepare()

    def _packed(self, tables: dict[Expr, Array]) -> dict[Expr, Array]:
        """Store each distinct entry once. Tables that change in the same trips share an array, and even a row."""
        firsts: dict[bytes, Expr] = {}
        mirrors: dict[Expr, Expr] = {}
        alike = defaultdict[object, dict[Expr, Array]](dict)
        for expr, table in tables.items():
            if (mirror := firsts.get(np.flip(table).tobytes())) is not None:
                mirrors[expr] = mirror
            else:
                firsts[table.tobytes()] = expr
                alike[_repeats(table)[1].tobytes(), self.core.elements.dtype(table)][expr] = table
        addresses: dict[Expr, Array] = {}
        for group in alike.values():
            addresses |= self._stored(group)
        return addresses | {expr: np.flip(addresses[mirror]) for expr, mirror in mirrors.items()}

    def _stored(self, tables: dict[Expr, Array]) -> dict[Expr, Array]:
        core, (trips, turn) = self.core, _repeats(next(iter(tables.values())))
        rows: list[list[Array]] = []
        places: dict[Expr, tuple[int, Array]] = {}
        for expr, table in tables.items():
            lanes, picks = _repeats(table.T)
            floats = core.elements.dtype(table) == np.float32
            lanes, picks = (lanes, picks) if floats else (numbered(picks.shape),) * 2
            if not rows or len(rows[-1]) + len(lanes) > LANES or not floats:
                rows.append([])
            places[expr] = len(rows) - 1, len(rows[-1]) + picks
            rows[-1] += list(table[trips].T[lanes])
        packed = np.full((len(trips), len(rows), LANES), PAD, np.int32)
        for n, columns in enumerate(rows):
            packed[:, n, : len(columns)] = np.transpose(columns)
        width = rows_together(len(rows), len(trips), self._length)
        parts = [packed[:, first : first + width] for first in range(0, len(rows), width)]
        starts = [core.register(core.filled("constants", part.reshape(-1, LANES))) for part in parts]
        return {
            expr: starts[row // width] + LANES * (turn[:, None] * parts[row // width].shape[1] + row % width) + lanes
            for expr, (row, lanes) in places.items()
        }

    def run(self, stores: Sequence[tuple[int, Array]]) -> None:
        """`stores` are results and their addresses."""
        self._prepare()
        core, outlets = self.core, self._outlets
        patterns = [(result, self.pattern(addresses)) for result, addresses in stores]

        def trip(cursor: Cursor, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            for n, beat in _in_turn([inlet.beats for inlet in self._inlets]):
                core.store(self._inlets[n].array, (None, beat), core.value(stream.ReadOp(self._inlets[n].channel)))
            at, done = self._after(cursor, 0), dict[Expr, SSAValue]()
            values = [self._value(expr, at, done) for expr in self.exprs]
            for result, pattern in patterns:
                core.put(pattern, at, values[result])
            for n, beat in _in_turn([len(outlet.results) for outlet in outlets]):
                core.add(stream.WriteOp(outlets[n].channel, core.plain(values[outlets[n].results[beat]])))
            return ()

        self._loops([], self._trips[:1], trip, ())


def rows_together(count: int, trips: int, accesses: int) -> int:
    """How many of a trip's `count` rows to keep in one array, which must fit a memory and serve one access a cycle."""
    return max(min(count, accesses, MEMORY_BYTES // VECTOR_BYTES // trips), 1)


def _repeats(table: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, and for each row which of those it equals."""
    _, firsts, inverse = np.unique(table, return_index=True, return_inverse=True, axis=0)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[inverse.ravel()]
