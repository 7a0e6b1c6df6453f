"""One task as an HLS process: a single pipeline that never drains where it can be, else a sequence of them."""

from collections.abc import Iterable, Sequence

import numpy as np
from xdsl.ir import Block, SSAValue

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.expression import read
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Statement, Transfer
from dfc.analysis.windows import is_spatial
from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import int_of, integer, ints_of, lanes_of, ops_in
from dfc.hardware.hls_operators import Operators
from dfc.hardware.target import Target
from dfc.passes.vectorize.hls.dependence import promise_distances
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.passes.vectorize.hls.stage import Stage
from dfc.passes.vectorize.updates import updates_in_place
from dfc.passes.writer import replace_body
from dfc.support.arrays import PAD, Array, next_power_of_two, widened


def vectorize_task(task: stream.TaskOp, graph: Graph, target: Target) -> None:
    attempts: list[tuple[Sequence[Statement], int]] = [(graph.body, 1)]
    if len(graph.body) == len(graph.loops) == 1 and not graph.loops[0].carries:
        attempts.insert(0, (graph.loops[0].body, graph.loops[0].trips))
    for body, repeats in attempts:
        block = _Task(graph, target).build(body, graph.states)
        replace_body(task, block)
        if not graph.states and not graph.loops and len(list(graph.computes())) > 1:
            _join(ops_in(block, vitis.PipelineOp))
        pipelines = ops_in(block, vitis.PipelineOp)
        if len(pipelines) == 1 and not ops_in(block, kernel.ForOp):
            pipelines[0].repeats = integer(repeats)
            if graph.states:
                promise_distances(pipelines[0])
            break


def _join(pipelines: Sequence[vitis.PipelineOp]) -> None:
    """Nests that are unrolled in full become one pipeline, with no FIFO between them."""
    first, *rest = pipelines
    if ints_of(first.extents) or any(pipeline.steps > 1 for pipeline in rest):
        return
    block, lead = first.body.block, int_of(first.lead)
    (step,) = block.args
    if lead:
        last, guarded = kernel.WithinOp([(step, lead, lead)]), Block()
        block.add_ops([last, kernel.IfOp(last.result, guarded)])
        block = guarded
    for pipeline in rest:
        zero = kernel.IndexOp(0, [])
        pipeline.body.block.args[0].replace_all_uses_with(zero.result)
        block.add_ops([zero] * (zero.result.first_use is not None))
        for op in list(pipeline.body.block.ops):
            op.detach()
            block.add_op(op)
        pipeline.detach()
        pipeline.erase()


def _carries(rows: Array, beats: Array) -> bool:
    """Whether `rows` are these beats, give or take padding."""
    if len(rows) != len(beats) or rows.shape[1] < beats.shape[1]:
        return False
    return bool(((rows == widened(beats, rows.shape[1])) | (rows == PAD)).all())


class _Task:
    def __init__(self, graph: Graph, target: Target) -> None:
        self.graph, self.process, self.operators = graph, ProcessBuilder(graph.elements), Operators.of(target)
        self._pending: list[Transfer] = []
        """Receives that the next stage will do."""
        carries = graph.states + [carry for loop in graph.loops for carry in loop.carries]
        nests = list(graph.computes())
        alone = len(nests) == 1 and nests[0].reduction is None and not graph.loops
        self._in_place = updates_in_place(graph, Compute.beats) if alone else {}
        """A lone element-wise nest overwrites its state, and so needs no second pipeline to copy it."""
        carries = [carry for carry in carries if carry not in self._in_place.values()]
        self._readers = [table for carry in carries for table in (carry.initial, carry.next)]
        self._readers += [t for scope in graph.scopes for s in scope if not isinstance(s, Loop) for t in s.reads]

    def build(self, body: Sequence[Statement], states: Sequence[Carry]) -> Block:
        for state in states:
            self.process.memory.define(state.elements, self.process.filled("state", _as_rows(state.initial)))
        self._scope(body, [state for state in states if state not in self._in_place.values()])
        return self.process.finish()

    def _read_elsewhere(self, elements: Array, here: Sequence[Array]) -> bool:
        others = list(self._readers)
        for table in here:
            del others[next(n for n, other in enumerate(others) if other is table)]
        return bool(_reading(others, elements))

    def _has_border(self, elements: Array) -> bool:
        """Whether a nest reads these with padding around them. In a ring, its addresses may then run past the ends."""
        tables = (table for nest in self.graph.computes() if is_spatial(nest) for table in nest.reads)
        return any(self.graph.elements.where(table, Kind.CONSTANT).any() for table in _reading(tables, elements))

    def _scope(self, body: Sequence[Statement], carries: Sequence[Carry]) -> None:
        queue = list(body)
        while queue:
            statement = queue.pop(0)
            if isinstance(statement, Loop):
                self._loop(statement)
            elif isinstance(statement, Compute):
                self._stage(statement, statement.reads, queue)
            elif statement.sends:
                queue.insert(0, statement)
                self._stage(self._copy(statement.rows), [], queue)
            else:
                self._pending.append(statement)
        for carry in carries:
            self._stage(self._copy(carry.next), [carry.next], [], self.process.memory.holding(carry.elements)[0])
        self._drain()

    def _copy(self, table: Array) -> Compute:
        rows = _as_rows(table)
        return Compute("copy", rows.shape, 2, [read(rows)], [rows], self.process.location, (1, rows.shape[1]))

    def _drain(self) -> None:
        if self._pending:
            self._stage(Compute("receive", (1,), 1, [], [], self.process.location, (1,)), [], [])

    def _loop(self, loop: Loop) -> None:
        process = self.process
        for carry in loop.carries:
            array = process.array("carried", _as_rows(carry.elements).shape, process.elements.dtype(carry.elements))
            self._stage(self._copy(carry.initial), [carry.initial], [], array)
            process.memory.define(carry.elements, array)
            process.memory.define(carry.final, array)
        self._drain()
        process.loop(loop.trips, lambda _trip, _carried: self._scope(loop.body, loop.carries), may_pipeline=False)

    def _stage(
        self, compute: Compute, reads: Sequence[Array], queue: list[Statement], into: SSAValue | None = None
    ) -> None:
        """Emit a nest. The sends at the head of `queue` that pass its results on join it, and leave the queue."""
        process, beats = self.process, [compute.beats(n) for n in range(len(compute.outputs))]
        sends: list[tuple[int, Transfer]] = []
        for send in list(queue):
            if not (isinstance(send, Transfer) and send.sends):
                break
            result = next((n for n, rows in enumerate(beats) if _carries(send.rows, rows)), None)
            if result is not None and all(send.channel is not other.channel for _, other in sends):
                sends.append((result, send))
                queue.remove(send)
        here = [*reads, *(send.rows for _, send in sends)]
        arrays, following = {} if into is None else {0: into}, list[tuple[Array, SSAValue]]()
        for n, rows in enumerate(beats if compute in self.graph.computes() else ()):
            if (state := self._in_place.get((compute, n))) is not None:
                arrays[n] = process.memory.holding(state.elements)[0]
                following.append((rows, arrays[n]))
            elif self._read_elsewhere(rows, here):
                bordered = self._has_border(rows)
                shape = next_power_of_two(len(rows)) if bordered else len(rows), rows.shape[1]
                arrays[n] = process.array("result", shape, process.elements.dtype(rows))
                process.memory.define(rows, arrays[n])
                process.rings.update([arrays[n]] * bordered)

        def deliver(result: int, value: SSAValue, beat: kernel.Row) -> None:
            if result in arrays:
                process.add(kernel.StoreOp(arrays[result], beat, value))
            for send in (send for n, send in sends if n == result):
                assert send.channel.value is not None
                width, padded = lanes_of(value), value
                if send.channel.lanes > width:
                    zero = process.splat(0, 1, send.channel.dtype)
                    padded = process.shuffle([value, zero], np.minimum(np.arange(send.channel.lanes), width))
                process.add(stream.WriteOp(send.channel.value, padded))

        receives = [(receive, self._read_elsewhere(receive.rows, here)) for receive in self._pending]
        self._pending = []
        Stage(process, self.operators, compute).emit(receives, deliver)
        for rows, array in following:
            process.memory.define(rows, array)


def _reading(tables: Iterable[Array], elements: Array) -> list[Array]:
    """Those that hold any of `elements`."""
    wanted = Locator[None]()
    wanted.define(elements, None)
    return [table for table in tables if (wanted.owners(table) == 0).any()]


def _as_rows(table: Array) -> Array:
    return table.reshape(-1, table.shape[-1] if table.ndim else 1)
