"""The entry points on an AI Engine. One stream runs from the host through every core and back.

Each call of a kernel starts with a command from that stream. Params are loaded and read back over it, and in an update
it takes each change from the core that holds its total to those that hold the param, in the order of their rows.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, SSAValue

from dfc.analysis.design import time_alone
from dfc.analysis.elements import Elements, translate
from dfc.analysis.expression import Expr, read
from dfc.analysis.graph import Compute
from dfc.dialects import adf, entry, kernel, stream
from dfc.dialects.common import F32, ops_in, shape_of
from dfc.dialects.kernel import Row
from dfc.hardware.devices import LANES, PROGRAM_BYTES
from dfc.passes.entries.changes import Changes, Share, factor
from dfc.passes.vectorize.aie.memory import CoreBuilder
from dfc.passes.vectorize.aie.nest import Nest, result_addresses
from dfc.support.arrays import PAD, Array, numbered
from dfc.support.errors import FitError
from dfc.support.names import Names
from dfc.support.training import COUNT_LANE, RATE_LANE

_STRAIGHT_LINE = 4
"""Entry points run seldom, so they keep their code short."""


@dataclass(frozen=True)
class _Run:
    """Rows of a copy that take their lanes from a total in the same way, so that one loop can gather them."""

    rows: Array
    sources: Array
    """[rows, lanes]: the position in the total's array, or padding."""


@dataclass(frozen=True)
class _Delivery:
    total: Share
    copy: Share | None
    """None is the host, which gets the loss."""
    runs: Sequence[_Run]

    @property
    def receiver(self) -> stream.TaskOp | None:
        return self.copy and self.copy.task

    @property
    def beats(self) -> int:
        return sum(len(run.rows) for run in self.runs)


def add_entries(module: ModuleOp, changes: Changes) -> None:
    deliveries = [delivery for total in changes.totals for delivery in _deliveries(changes, total)]
    tasks = _in_order(stream.tasks_of(module), deliveries)
    deliveries.sort(key=lambda delivery: tasks.index(delivery.total.task))
    names, links = Names(*(op.label.data for op in (*tasks, *stream.channels_of(module)))), list[SSAValue]()
    for label in ["commands", *(f"{task.label.data}_commands" for task in tasks[1:]), "replies"]:
        channel = stream.ChannelOp(names.claim(label), "stream", LANES, F32)
        channel.service = UnitAttr()
        module.body.block.insert_op_before(channel, stream.tasks_of(module)[0])
        links.append(channel.result)
    weights = {copy.array for copy in changes.copies}
    arrays = [[array for array in changes.loaded if array.parent is task.body.block] for task in tasks]
    for n, task in enumerate(tasks):
        core = _Core(task, changes, links[n], links[n + 1], task is tasks[-1])
        for label, trained in (("load_settings", False), ("load_weights", True)):
            mine, *later = ([array for array in own if (array in weights) == trained] for own in arrays[n:])
            core.load(label, mine, _rows([array for own in later for array in own]))
        ahead = set[stream.TaskOp | None]([*tasks[n:], None])
        core.update([d for d in deliveries if d.total.task not in tasks[n + 1 :] and d.receiver in ahead])
        *earlier, mine = ([array for array in own if array in weights] for own in arrays[: n + 1])
        core.save(_rows([array for own in earlier for array in own]), mine)
        if task is tasks[-1]:
            core.reply()
        core.finish()


def _rows(arrays: Sequence[kernel.ArrayOp]) -> int:
    return sum(shape_of(array.result)[0] for array in arrays)


def _deliveries(changes: Changes, total: Share) -> list[_Delivery]:
    targets, places = changes.targets(total), numbered(total.table.shape)
    if targets is None:
        sources = np.full((1, LANES), PAD)
        sources[0, 0] = total.table.argmax()
        return [_Delivery(total, None, _runs(sources))]
    found = (_Delivery(total, copy, _runs(translate(copy.table, targets, places))) for copy in changes.copies)
    return [delivery for delivery in found if delivery.runs]


def _runs(sources: Array) -> list[_Run]:
    rows = np.flatnonzero(sources.max(1) != PAD)
    sources = sources[rows]
    first = np.where(sources == PAD, sources.max(initial=0), sources).min(1, keepdims=True)
    shapes = np.hstack([np.where(sources == PAD, PAD, sources // unit - first // unit) for unit in (1, LANES)])
    _, kinds = np.unique(shapes, axis=0, return_inverse=True)
    return [_Run(rows[kinds == kind], sources[kinds == kind]) for kind in np.unique(kinds)]


def _in_order(tasks: Sequence[stream.TaskOp], deliveries: Sequence[_Delivery]) -> list[stream.TaskOp]:
    """Senders before their receivers, and close to them, so that changes cross different links at the same time."""
    senders = defaultdict[stream.TaskOp, list[stream.TaskOp]](list)
    for delivery in deliveries:
        if delivery.receiver is not None and delivery.receiver is not delivery.total.task:
            senders[delivery.receiver].append(delivery.total.task)
    order, visiting = dict[stream.TaskOp, None](), set[stream.TaskOp]()

    def visit(task: stream.TaskOp) -> None:
        if task in visiting:
            raise FitError(f"task {task.label.data} and another would each have to update the other's weights first")
        visiting.add(task)
        for sender in senders[task]:
            if sender not in order:
                visit(sender)
        order[task] = None
        visiting.remove(task)

    # Tasks that take changes from the same totals come together.
    for task in sorted(tasks, key=lambda task: min(map(tasks.index, senders[task] or [task]))):
        visit(task)
    return list(order)


class _Core:
    def __init__(self, task: stream.TaskOp, changes: Changes, inward: SSAValue, outward: SSAValue, last: bool) -> None:
        self._task, self._changes, self._inward, self._outward = task, changes, inward, outward
        self._elements = Elements()
        self._core = core = CoreBuilder(self._elements)
        core.location = changes.location
        self._totals = [total for total in changes.totals if total.task is task]
        self._command = self._scratch("command")
        with self._point("command"):
            beat = self._read()
            if not last:
                self._write(beat)
            core.store(core.memory.holding(self._command)[0], (None, 0), beat)
            core.add(entry.CommandOp(beat))

    def _scratch(self, label: str) -> Array:
        row = self._elements.new((1, LANES))
        self._core.memory.define(row, self._core.array(label, row.shape, F32))
        return row

    @contextmanager
    def _point(self, label: str) -> Generator[None]:
        block = Block()
        with self._core.inside(block):
            yield
        if block.first_op is not None:
            self._core.add(entry.PointOp(label, block))

    def _read(self) -> SSAValue:
        return self._core.value(stream.ReadOp(self._inward))

    def _write(self, value: SSAValue) -> None:
        self._core.add(stream.WriteOp(self._outward, self._core.plain(value)))

    def _each(self, rows: Array, step: Callable[[Row, Sequence[SSAValue]], None], fast: bool = False) -> None:
        """`step(row, counters)` for each of these rows. Only a `fast` loop is worth the code of a pipeline."""
        core = self._core
        if len(rows) == 1:
            step((None, int(rows[0])), [])
        elif len(rows):
            core.loop(len(rows), lambda n, _: step(core.index(rows, [n]), [n]), may_pipeline=fast and len(rows) > LANES)

    def _each_row(
        self, arrays: Sequence[kernel.ArrayOp], step: Callable[[SSAValue, Row], None], fast: bool = False
    ) -> None:
        for array in arrays:
            self._each(np.arange(_rows([array])), lambda row, _, array=array: step(array.result, row), fast)

    def _forward(self, beats: int, fast: bool = False) -> None:
        self._each(np.arange(beats), lambda _row, _counters: self._write(self._read()), fast)

    def load(self, label: str, arrays: Sequence[kernel.ArrayOp], later: int) -> None:
        with self._point(label):
            self._each_row(arrays, lambda array, row: self._core.store(array, row, self._read()))
            self._forward(later)

    def save(self, earlier: int, arrays: Sequence[kernel.ArrayOp]) -> None:
        with self._point("save_weights"):
            self._forward(earlier)
            self._each_row(arrays, lambda array, row: self._write(self._core.load(array, row)))

    def reply(self) -> None:
        """The command goes back to the host last of all, to end the call."""
        with self._point("reply"):
            self._write(self._core.load(self._core.memory.holding(self._command)[0], (None, 0)))

    def update(self, deliveries: Sequence[_Delivery]) -> None:
        """`deliveries` are those that start here, end here or pass, in the order of their senders."""
        core = self._core
        with self._point("start"):
            for share in (share for share in self._changes.factors if share.task is self._task):
                self._nest(factor(self._lane(RATE_LANE), self._lane(COUNT_LANE)), self._named(share))
            totals = [total.array for total in self._totals]
            self._each_row(totals, lambda array, row: core.store(array, row, core.literal(0.0)), fast=True)
        with self._point("update"):
            for total in self._totals:
                self._to_changes(total)
            passing = 0
            for delivery in deliveries:
                if self._task not in (delivery.total.task, delivery.receiver):
                    passing += delivery.beats
                    continue
                self._forward(passing, fast=True)
                passing = 0
                for run in delivery.runs:
                    self._deliver(run, delivery)
            self._forward(passing, fast=True)

    def _to_changes(self, total: Share) -> None:
        """Overwrite a total with the change that it makes, or with the loss."""
        summed = read(self._named(total))
        if (change := self._changes.formula(total, summed, self._lane(COUNT_LANE))) is not summed:
            self._nest(change, summed.table)

    def _named(self, share: Share) -> Array:
        rows = self._elements.new(share.table.shape)
        self._core.memory.define(rows, share.array.result)
        return rows

    def _lane(self, lane: int) -> Expr:
        return read(self._command[:, lane : lane + 1])

    def _nest(self, expr: Expr, rows: Array) -> None:
        core = self._core
        compute = Compute("update", rows.shape, 2, [expr], [], core.location, (1, LANES))
        nest = Nest(core, compute, _STRAIGHT_LINE, updates=True)
        pattern = nest.pattern(result_addresses(compute, core.addresses(rows).flat[0]))
        nest.emit(lambda _n, at, value: core.put(pattern, at, value))

    def _deliver(self, run: _Run, delivery: _Delivery) -> None:
        core, copy = self._core, delivery.copy

        def step(row: Row, counters: Sequence[SSAValue]) -> None:
            change = self._gather(run, delivery.total, counters) if delivery.total.task is self._task else self._read()
            if copy is None or copy.task is not self._task:
                self._write(change)
            else:
                old = core.load(copy.array.result, row)
                core.store(copy.array.result, row, core.value(adf.FpOp("add", [old, change])))

        self._each(run.rows, step, fast=True)

    def _gather(self, run: _Run, total: Share, counters: Sequence[SSAValue]) -> SSAValue:
        """The selector joins two vectors at a time. Its start may vary, so one loop serves a whole transposition."""
        core, wanted = self._core, np.flatnonzero(run.sources[0] != PAD)
        rows, lanes = np.divmod(run.sources[:, wanted], LANES)
        shifts = lanes[:, 0] - lanes[:, 0].min()
        first = core.index(rows.min(1), counters) if counters else (None, int(rows.min()))
        shift = core.whole(core.index(shifts, counters)) if shifts.any() else None
        parts: list[tuple[SSAValue, dict[int, int]]] = []
        for row in np.unique(rows[0]).tolist():
            mine = rows[0] == row
            vector = core.load(total.array.result, (first[0], first[1] + row - int(rows[0].min())))
            parts.append((vector, dict(zip(wanted[mine].tolist(), (lanes[0] - shifts[0])[mine].tolist(), strict=True))))
        while len(parts) > 1 or shift is not None or any(n != lane for n, lane in parts[0][1].items()):
            parts, shift = [self._join(parts[n : n + 2], shift) for n in range(0, len(parts), 2)], None
        if len(wanted) == LANES:
            return parts[0][0]
        return core.value(adf.SelectOp(int((1 << wanted).sum()), parts[0][0], core.literal(0.0)))

    def _join(
        self, pair: Sequence[tuple[SSAValue, dict[int, int]]], shift: SSAValue | None
    ) -> tuple[SSAValue, dict[int, int]]:
        picks = {n: lane + LANES * half for half, (_, own) in enumerate(pair) for n, lane in own.items()}
        lanes = np.array([picks.get(n, min(picks.values())) for n in range(LANES)])
        return self._core.plain(self._core.select([vector for vector, _ in pair], lanes, shift)), {n: n for n in picks}

    def finish(self) -> None:
        block, built = self._task.body.block, self._core.finish()
        anchor = next(iter(ops_in(block, kernel.ArrayOp)[-1:]), None)
        for op in list(built.ops):
            op.detach()
            if isinstance(op, entry.PointOp) and op.label.data in entry.AFTER_THE_STEP:
                block.add_op(op)
            elif anchor is None:
                assert block.first_op is not None
                block.insert_op_before(anchor := op, block.first_op)
            else:
                block.insert_op_after(op, anchor)
                anchor = op
        if (size := time_alone(self._task).program_bytes) > PROGRAM_BYTES:
            needs = f"task {self._task.label.data} needs about {size:,} bytes of program memory to train"
            raise FitError(f"{needs}; a core has {PROGRAM_BYTES:,}")
