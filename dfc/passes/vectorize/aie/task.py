"""One task as an AI Engine kernel: where its tensors lie, and how they come and go."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
from xdsl.ir import Block, SSAValue

from dfc.analysis.design import check_program, time_alone
from dfc.analysis.elements import Locator
from dfc.analysis.expression import read
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Statement, Transfer
from dfc.analysis.memory import reloadable_arrays
from dfc.dialects import adf, kernel, stream
from dfc.dialects.common import ops_under, producer
from dfc.hardware.devices import LANES, PROGRAM_BYTES
from dfc.passes.vectorize.aie.direct import DirectNest, check_direct, stream_of
from dfc.passes.vectorize.aie.joins import Joins
from dfc.passes.vectorize.aie.memory import CoreBuilder, Cursor
from dfc.passes.vectorize.aie.nest import Nest, jammable, result_addresses
from dfc.passes.vectorize.aie.windows import windowed
from dfc.passes.vectorize.updates import result_rows, updates_in_place
from dfc.passes.writer import replace_body
from dfc.support.arrays import PAD, Array, distinct, in_rows
from dfc.support.errors import SourceError

STRAIGHT_LINE = (128, 32, 4)
"""Instructions that a nest may take as straight-line code; the next figure is tried if the program grows too long."""
_IN_A_RECURRENCE = 320
"""Straight-line code overlaps with reading its operands and with the nests around it, which shortens a recurrence."""
_SURELY_FITS = 300
_ENTRY_BYTES = 640
"""What the entry points of a design that trains will add for each array."""
_VECTORS_KEPT = 4
_UNROLLED_ROWS, _MANY_ROWS = 16, 64
"""A transfer of up to so many rows is straight-line code; of half as many, in a task that moves many rows in all."""


def vectorize_task(task: stream.TaskOp, graph: Graph, kind: "type[CoreTask]", trains: bool = False) -> None:
    recurrent = not trains and (graph.states or any(loop.carries for loop in graph.loops))
    lengths = (_IN_A_RECURRENCE,) * bool(recurrent) + STRAIGHT_LINE
    size = 0
    # Blocks of a run-time length are long, and gain nothing from straight-line code.
    for longest in lengths[-2:] if any(loop.count is not None for loop in graph.loops) else lengths:
        replace_body(task, kind(graph, longest).build())
        room = PROGRAM_BYTES * 0.95 - trains * _ENTRY_BYTES * (2 + len(reloadable_arrays(task)))
        if not trains and len(ops_under(task)) < _SURELY_FITS:
            return
        if (size := time_alone(task).program_bytes) <= room:
            return
    check_program(task, size)  # now, before the other tasks are vectorised and all are placed


class CoreTask:
    def __init__(self, graph: Graph, longest: int) -> None:
        self.graph, self.longest = graph, longest
        self.core = CoreBuilder(graph.elements)
        self._statements = [
            statement for scope in graph.scopes for statement in scope if not isinstance(statement, Loop)
        ]
        self._in_place = self._results_sent_in_place()
        self._updates, self._joins = updates_in_place(graph), Joins(graph)
        rows = sum(len(statement.rows) for statement in self._statements if isinstance(statement, Transfer))
        self._unrolled_rows = min(longest, _UNROLLED_ROWS // 2 if rows > _MANY_ROWS else _UNROLLED_ROWS)
        self._worked = False

    def build(self) -> Block:
        self._allocate()
        self._scope(self.graph.body, self.graph.states)
        return self.core.finish()

    def _tables_read(self) -> list[Array]:
        carries = self.graph.states + [carry for loop in self.graph.loops for carry in loop.carries]
        return [t for statement in self._statements for t in statement.reads] + [carry.next for carry in carries]

    def _results_sent_in_place(self) -> dict[tuple[Compute, int], Transfer]:
        """Results that only fill an output buffer, and so are written straight into it."""
        found: dict[tuple[Compute, int], Transfer] = {}
        for compute, send in zip(self._statements, self._statements[1:], strict=False):
            if (
                isinstance(compute, Compute)
                and isinstance(send, Transfer)
                and send.sends
                and not send.direct
                and send.channel.kind == "buffer"
            ):
                for n, output in enumerate(compute.outputs):
                    readers = sum(bool(np.isin(table, output).any()) for table in self._tables_read())
                    if readers == 1 and np.array_equal(send.rows, result_rows(compute, n)):
                        found[compute, n] = send
        return found

    def _allocate(self) -> None:
        """Give each tensor rows. Tensors that one operand joins lie end to end, so that joining them is free."""
        graph, core = self.graph, self.core
        tensors = [("carried", carry.elements) for loop in graph.loops for carry in loop.carries]
        results: dict[int, tuple[Compute, int]] = {}
        for statement in self._statements:
            if isinstance(statement, Compute):
                for n in (n for n in range(len(statement.outputs)) if (statement, n) not in self._in_place):
                    results[len(tensors)] = statement, n
                    tensors.append(("result", result_rows(statement, n)))
            elif not statement.sends and statement.channel.kind != "buffer":
                tensors.append(("received", statement.rows))
        homes, groups = Locator[int](), [[n] for n in range(len(tensors))]
        for n, (_, rows) in enumerate(tensors):
            require_rows(rows)
            homes.define(rows, n)
        for table in (table for compute in graph.computes() for table in compute.reads):
            if len(homes.indices(table)) > 1:
                owners: list[int] = distinct(homes.owners(table)).tolist()
                joined = list(dict.fromkeys(m for n in owners for m in groups[n]))
                for n in joined:
                    groups[n] = joined
        alone = {result for n, result in results.items() if len(groups[n]) == 1}
        self._updates = {result: carry for result, carry in self._updates.items() if result in alone}
        for n, group in enumerate(groups):
            if group[0] == n and results.get(n) not in self._updates:
                rows = np.concatenate([tensors[m][1] for m in group])
                # A spare row lets a window that starts in the last one load two.
                shape = (len(rows) + (len(rows) > 4), LANES)
                core.memory.define(rows, core.array(tensors[n][0], shape, graph.elements.dtype(rows)))
        for state in graph.states:
            require_rows(state.elements)
            core.memory.define(state.elements, core.filled("state", state.initial))
        for result, carry in self._updates.items():
            self._overlay(result_rows(*result), carry.elements)

    def _overlay(self, rows: Array, older: Array) -> None:
        """Let `rows` take the place of `older`."""
        memory = self.core.memory
        memory.define(np.append(np.full(int(memory.positions(older).flat[0]), PAD), rows), memory.holding(older)[0])

    def _scope(self, body: Sequence[Statement], carries: Sequence[Carry]) -> None:
        core, held, queue = self.core, list[SSAValue](), list(body)
        while queue:
            statement = queue.pop(0)
            if _is_direct(statement, sends=False) or isinstance(statement, Compute):
                queue.insert(0, statement)
                self._fused(queue, held)
            elif _is_direct(statement, sends=True):
                raise SourceError("a direct send must follow its nest")
            elif isinstance(statement, Loop):
                self._loop(statement, held)
            elif statement.channel.kind != "buffer" and statement.sends:
                self._send(statement)
            elif statement.channel.kind != "buffer":
                self._receive(statement, queue)
            elif not statement.sends:
                held.append(self._acquire(statement))
                core.memory.define(statement.rows, held[-1])
            elif statement not in self._in_place.values():
                buffer = self._acquire(statement)
                self._copy(statement.rows, core.register(buffer))
                self._release(buffer)
        for carry in (carry for carry in carries if carry not in self._updates.values()):
            self._copy(self._joins.sources.get(carry, carry.next), core.addresses(carry.elements).flat[0])
        for buffer in held:
            core.add(adf.ReleaseOp(buffer))

    def _loop(self, loop: Loop, held: list[SSAValue]) -> None:
        core = self.core
        for carry in loop.carries:
            self._copy(carry.initial, core.addresses(carry.elements).flat[0])
        self._worked = True  # from the second trip on
        counts = list[SSAValue]()
        if loop.count is not None:
            self._mover(in_rows(loop.count, LANES)).emit(lambda _n, _at, count: counts.append(core.plain(count)))
        used = {statement.channel.value for statement in loop.body if isinstance(statement, Transfer)}
        for buffer in [buffer for buffer in held if producer(buffer, adf.AcquireOp).channel in used]:
            held.remove(buffer)
            self._release(buffer)
        if counts:
            core.counted_loop(loop.trips, counts[0], lambda: self._scope(loop.body, loop.carries))
        else:
            core.loop(loop.trips, lambda _trip, _carried: self._scope(loop.body, loop.carries), may_pipeline=False)
        for carry in loop.carries:
            self._overlay(carry.final, carry.elements)

    def _fused(self, queue: list[Statement], held: list[SSAValue]) -> None:
        """Take a nest from the queue, with the direct receives before it and the direct sends after it."""
        before = sum(1 for _ in takewhile(partial(_is_direct, sends=False), queue))
        end = before + 1 + sum(1 for _ in takewhile(partial(_is_direct, sends=True), queue[before + 1 :]))
        compute, transfers = next(iter(queue[before:]), None), [s for s in queue[:end] if isinstance(s, Transfer)]
        if not isinstance(compute, Compute):
            raise SourceError("a direct receive must precede its nest")
        del queue[:end]
        for transfer in transfers:
            check_direct(compute, transfer, self._tables_read())
            if transfer.channel.kind == "buffer":
                held.append(self._acquire(transfer))
                self.core.memory.define(transfer.rows, held[-1])
        if before:
            self._separate()
        self._compute(compute, [transfer for transfer in transfers if transfer.channel.kind != "buffer"])

    def _compute(self, compute: Compute, streams: Sequence[Transfer]) -> None:
        core = self.core
        core.location, self._worked = compute.location, True
        sends = [self._in_place.get((compute, n)) for n in range(len(compute.outputs))]
        buffers = {n: self._acquire(send) for n, send in enumerate(sends) if send is not None}
        starts = [
            core.register(buffers[n]) if n in buffers else core.addresses(output).flat[0]
            for n, output in enumerate(compute.outputs)
        ]
        older = dict(core.known)
        updates = any(nest is compute for nest, _ in self._updates)
        addresses = [result_addresses(compute, start) for start in starts]
        wholes = (
            n
            for whole in self._joins.parts(compute, addresses)
            for n in ([whole] if streams else windowed(core, whole))
        )
        for part in (part for whole in wholes for part in jammable(whole)):
            nest = DirectNest(core, part, streams, updates) if streams else Nest(core, part, self.longest, updates)
            self._emit(nest, part.outputs, [stream_of(output, streams) for output in compute.outputs])
        if len(older) > _VECTORS_KEPT:  # later nests load them again, rather than spill what they need
            core.known = {key: value for key, value in core.known.items() if older.get(key) is not value}
        for buffer in buffers.values():
            self._release(buffer)

    def _mover(self, rows: Array) -> Nest:
        require_rows(rows)
        compute = Compute("copy", rows.shape, 2, [read(rows)], [], self.core.location, (1, LANES))
        return Nest(self.core, compute, self._unrolled_rows)

    def _copy(self, rows: Array, start: np.int64) -> None:
        nest = self._mover(rows)
        self._emit(nest, [result_addresses(nest.compute, start)])

    def _emit(self, nest: Nest, addresses: Sequence[Array], streams: Sequence[SSAValue | None] = (None,)) -> None:
        core, patterns = self.core, list(map(nest.pattern, addresses))

        def sink(result: int, at: Cursor, value: SSAValue) -> None:
            core.put(patterns[result], at, value)
            if (channel := streams[result]) is not None:
                core.add(stream.WriteOp(channel, core.plain(value)))

        nest.emit(sink)

    def _send(self, transfer: Transfer) -> None:
        core, channel = self.core, transfer.channel.value
        assert channel is not None
        if len(transfer.rows):
            self._mover(transfer.rows).emit(lambda _n, _at, v: core.add(stream.WriteOp(channel, core.plain(v))))
        self._worked = True

    def _receive(self, transfer: Transfer, queue: list[Statement]) -> None:
        """Rows that the next statement passes to one other core go on one by one, without waiting for the rest."""
        core, channel, rows, onward = self.core, transfer.channel.value, transfer.rows, None
        send = queue[0] if queue and isinstance(queue[0], Transfer) and queue[0].sends else None
        if send is not None and _passes_on(send) and np.array_equal(send.rows[: len(rows)], rows):
            onward, queue[0] = send.channel.value, replace(send, rows=send.rows[len(rows) :])
        array, first = core.memory.holding(rows)[0], int(core.memory.positions(rows).flat[0]) // LANES

        def take(row: kernel.Row) -> None:
            assert channel is not None
            value = core.value(stream.ReadOp(channel))
            core.store(array, row, value)
            if onward is not None:
                core.add(stream.WriteOp(onward, value))

        self._separate()
        if len(rows) > self._unrolled_rows:
            core.loop(len(rows), lambda n, _: take((n, first)))
        else:
            for n in range(len(rows)):
                take((None, first + n))

    def _separate(self) -> None:
        """A read that blocks stalls the whole core, so it must not move ahead of work or of a write."""
        if self._worked:
            self.core.add(adf.SeparatorOp())
        self._worked = False

    def _acquire(self, transfer: Transfer) -> SSAValue:
        assert transfer.channel.value is not None
        self._separate()
        return self.core.value(adf.AcquireOp(transfer.channel.value, len(transfer.rows), transfer.sends))

    def _release(self, buffer: SSAValue) -> None:
        self.core.add(adf.ReleaseOp(buffer))
        self._worked = True


def _is_direct(statement: Statement, sends: bool) -> bool:
    return isinstance(statement, Transfer) and statement.direct and statement.sends == sends


def _passes_on(send: Transfer) -> bool:
    channel = send.channel.value
    return (
        send.channel.kind != "buffer" and channel is not None and len(producer(channel, stream.ChannelOp).readers) == 1
    )


def require_rows(rows: Array) -> None:
    if rows.shape[1:] != (LANES,):
        raise SourceError(f"an AI Engine task moves and keeps rows of {LANES}, not shape {list(rows.shape)}")
