"""The update on an FPGA: a second dataflow region, over arrays that the top function lends to each region in turn.

Each param has a process of its own, which adjusts every copy of it. A copy that is blocked like the total is written
in the same pass; any other is filled afterwards from the new values.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

import numpy as np
import rustworkx
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, SSAValue

from dfc.analysis.elements import Elements, translate
from dfc.analysis.expression import Expr, call, read, walk
from dfc.dialects import entry, kernel, la, stream, vitis
from dfc.dialects.common import F32, lanes_of, shape_of, upstream_of
from dfc.dialects.kernel import INDEX, Row
from dfc.hardware.hls_storage import array_cost
from dfc.hardware.target import Target
from dfc.passes.entries.changes import Changes, Share, factor
from dfc.passes.vectorize.hls.dependence import promise_distances
from dfc.passes.vectorize.hls.math import expand
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.support.arrays import PAD, Array, numbered
from dfc.support.names import Names

_COUNT = call("to_float", Expr("count"))
_LONGEST_IN_LUTS = 64
"""Beyond this a lane takes twice the LUTs, which are what a design that trains runs out of."""


def add_entries(module: ModuleOp, changes: Changes) -> None:
    names = Names(*(op.label.data for op in (*stream.tasks_of(module), *stream.channels_of(module))))
    shares = [*changes.totals, *changes.factors]
    for array in [*changes.loaded, *(share.array for share in shares)]:
        _lend(array, names)
    _use_block_ram([share.array for share in (*changes.copies, *changes.totals)], stream.target_of(module))
    points = {"start": Block(), "update": Block()}

    def add_task(point: str, process: "_Update") -> None:
        task = stream.TaskOp(names.numbered(point), process.builder.finish())
        task.location = process.builder.location
        points[point].add_op(task)

    if changes.factors:
        process = _Update(changes, [])
        process.start()
        add_task("start", process)
    for totals, copies in _related(changes):
        process = _Update(changes, copies)
        for total in totals:
            process.add(total)
        add_task("update", process)
    for label, block in points.items():
        if block.first_op is not None:
            point = entry.PointOp(label, block)
            point.location = changes.location
            module.body.block.add_op(point)


def _use_block_ram(arrays: Sequence[kernel.ArrayOp], target: Target) -> None:
    """Up to half of it, less what larger arrays take."""

    def blocks(array: kernel.ArrayOp) -> int:
        rows, lanes = shape_of(array.result)
        return array_cost("bram", rows, lanes, True)["bram18"]

    left = target.budget["bram18"] // 2 - sum(blocks(array) for array in arrays if array.storage == StringAttr("bram"))
    for array in arrays:
        long = array.storage == StringAttr("lutram") and shape_of(array.result)[0] > _LONGEST_IN_LUTS
        if long and blocks(array) <= left:
            array.storage, left = StringAttr("bram"), left - blocks(array)


def _lend(array: kernel.ArrayOp, names: Names) -> None:
    """Move an array out of its task, with the views that fill it."""
    task = stream.task_of(array)
    assert task is not None and task.parent is not None
    array.label = StringAttr(names.claim(f"{task.label.data}_{array.label.data}"))
    views = [op for op in upstream_of([array]) if isinstance(op, la.ReindexOp | la.ConstantOp)]
    for op in [*(view for view in views if view.parent is task.body.block), array]:
        op.detach()
        task.parent.insert_op_before(op, task)


def _related(changes: Changes) -> list[tuple[list[Share], list[Share]]]:
    """Totals and the copies that they adjust, in groups that share no array."""
    shares = [*changes.totals, *changes.copies]
    graph: rustworkx.PyGraph[Share, None] = rustworkx.PyGraph()
    graph.add_nodes_from(shares)
    for n, total in enumerate(changes.totals):
        for m, copy in enumerate(changes.copies, len(changes.totals)):
            if changes.adjusts(total, copy):
                graph.add_edge(n, m, None)
    groups = sorted(map(sorted, rustworkx.connected_components(graph)))
    count = len(changes.totals)
    return [([shares[n] for n in g if n < count], [shares[n] for n in g if n >= count]) for g in groups if g[0] < count]


def _alike(copy: Share, targets: Array) -> tuple[Array, Array] | None:
    """If each row of `copy` is one row of `targets`: its row for each of those, and the lane that each lane takes."""
    known = targets != PAD
    places = translate(targets, copy.table, numbered(copy.table.shape))
    if (places[known] == PAD).any() or copy.filled.sum() != known.sum() or len(copy.table) != len(targets):
        return None
    rows, lanes = (np.where(known, part, PAD) for part in np.divmod(places, copy.table.shape[1]))
    row, lane = rows.max(1), lanes.max(0)
    if not ((rows == row[:, None]) & (lanes == lane))[known].all() or np.unique(row).size < row.size:
        return None
    if np.unique(lane[lane != PAD]).size < (lane != PAD).sum():
        return None
    picks = np.zeros(copy.table.shape[1], np.int64)
    picks[lane[lane != PAD]] = np.flatnonzero(lane != PAD)
    return row, picks


class _Update:
    def __init__(self, changes: Changes, copies: Sequence[Share]) -> None:
        self._changes, self._copies, self._elements = changes, copies, Elements()
        self._elements.new((changes.storage.size,))  # so that a number in storage is that of an element
        self.builder = ProcessBuilder(self._elements)
        self._counters: Sequence[SSAValue] = ()
        self._fabric = False

    def start(self) -> None:
        self.builder.location = self._changes.location
        with self._pipeline("factor", 1):
            value = self._value(factor(Expr("rate"), _COUNT))
            for share in self._changes.factors:
                rows, lanes = shape_of(share.array.result)
                spread = self.builder.shuffle([value], np.zeros(lanes, int))
                for row in range(rows):
                    self._store(share.array.result, np.array([row]), spread)

    def add(self, total: Share) -> None:
        builder, targets = self.builder, self._changes.targets(total)
        builder.location = total.task.location
        self._fabric = any(isinstance(op, vitis.MapOp) and op.fabric is not None for op in total.task.walk())
        builder.memory.define(total.table, total.array.result)
        change = self._changes.formula(total, read(total.table), _COUNT)
        if targets is None:
            with self._pipeline("loss", 1):
                builder.add(entry.ReportOp(builder.shuffle([self._value(change)], total.table[0].argmax()[None])))
                self._clear(total)
            return
        copies = [copy for copy in self._copies if self._changes.adjusts(total, copy)]
        alike = {copy: found for copy in copies if (found := _alike(copy, targets)) is not None}
        others = [copy for copy in copies if copy not in alike]
        for copy in [*others, *alike]:  # the old values come from the last
            builder.memory.define(copy.table, copy.array.result)
        held = np.where(builder.memory.owners(targets) >= 0, targets, PAD)
        kept = builder.array("adjusted", targets.shape, F32) if others else None
        with self._pipeline("adjust", len(targets)):
            new = self._value(read(held) + change) if copies else None
            for copy, (rows, picks) in alike.items():
                assert new is not None
                self._store(copy.array.result, rows, builder.shuffle([new], picks))
            if new is not None and kept is not None:
                self._store(kept, np.arange(len(targets)), new)
            self._clear(total)
        if kept is not None:
            adjusted = self._elements.new(targets.shape)
            builder.memory.define(adjusted, kept)
            for copy in others:
                self._refill(copy, translate(copy.table, targets, adjusted))

    def _refill(self, copy: Share, adjusted: Array) -> None:
        own = self._elements.new(copy.table.shape)
        self.builder.memory.define(own, copy.array.result)
        table = np.where(copy.filled & (adjusted == PAD), own, adjusted)
        with self._pipeline("refill", len(table)):
            self._store(copy.array.result, np.arange(len(table)), self._value(read(table)))

    @contextmanager
    def _pipeline(self, label: str, rows: int) -> Generator[None]:
        """One step for each row."""
        extents = [rows] * (rows > 1)
        block = Block(arg_types=[INDEX] * (1 + len(extents)))
        self._counters = block.args[1:]
        with self.builder.inside(block):
            yield
        pipeline = vitis.PipelineOp(label, extents, 0, block)
        self.builder.add(pipeline)
        promise_distances(pipeline)

    def _by_step(self, table: Array) -> Array:
        return table if self._counters else table[0, ...]

    def _row(self, rows: Array) -> Row:
        return self.builder.index(self._by_step(rows), self._counters)

    def _store(self, array: SSAValue, rows: Array, value: SSAValue) -> None:
        self.builder.add(kernel.StoreOp(array, self._row(rows), value))

    def _clear(self, total: Share) -> None:
        rows, lanes = shape_of(total.array.result)
        self._store(total.array.result, np.arange(rows), self.builder.splat(0, lanes))

    def _value(self, root: Expr) -> SSAValue:
        builder, values = self.builder, dict[Expr, SSAValue]()
        (root,) = expand([root])
        for expr in walk([root]):
            if expr.op == "read":
                values[expr] = builder.fetch(self._by_step(expr.table), self._counters, "constants")
            elif expr.op == "literal":
                values[expr] = builder.splat(expr.value, 1, expr.dtype)
            elif expr.op in entry.ARGUMENTS:
                values[expr] = builder.value(entry.ArgumentOp(expr.op))
            else:
                args = [values[arg] for arg in expr.args]
                lanes = np.arange(max(map(lanes_of, args)))
                spread = [builder.shuffle([arg], lanes % lanes_of(arg)) for arg in args]
                values[expr] = builder.value(vitis.MapOp(expr.op, spread, self._fabric and expr.op in ("add", "sub")))
        return values[root]
