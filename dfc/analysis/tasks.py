"""Summarises a vectorised task for the timing model."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Block, Operation, SSAValue

from dfc.analysis.hls_arithmetic import arithmetic_ops
from dfc.analysis.widths import Widths
from dfc.dialects import adf, entry, kernel, la, stream, vitis
from dfc.dialects.common import int_of, ints_of, lanes_of, ops_in, producer, shape_of, terminator
from dfc.dialects.locations import describe
from dfc.hardware.devices import VECTOR_BYTES
from dfc.hardware.summary import Loop, Memory, Op, Recurrence, operations
from dfc.hardware.tile_memory import banks
from dfc.support.arrays import Array
from dfc.support.errors import SourceError

Body = list[Op | Loop]
_TIMELESS = (la.ConstantOp, la.ReindexOp, kernel.ArrayOp, kernel.YieldOp, adf.StackOp, entry.CommandOp, entry.ReportOp)


def byte_size(array: SSAValue) -> int:
    """Of an AI Engine array or buffer."""
    return shape_of(array)[0] * VECTOR_BYTES


class _Summariser:
    """Follows values and memory; a subclass says what each instruction is."""

    def __init__(self, channels: Mapping[SSAValue, int], points: Collection[str]) -> None:
        self.channels, self._points = channels, points
        self.ops: dict[SSAValue, Op] = {}
        self.memories: dict[SSAValue, Memory] = {}
        self.stores: defaultdict[SSAValue, list[tuple[int | None, Op]]] = defaultdict(list)

    def block(self, block: Block) -> Body:
        body: Body = []
        for op in block.ops:
            if isinstance(op, entry.PointOp):
                body += self.block(op.body.block) if op.label.data in self._points else []
            elif isinstance(op, kernel.ForOp):
                body += self.loop(op)
            elif not isinstance(op, _TIMELESS):
                body += self.instruction(op)
                if op.results and isinstance(last := body[-1], Op):
                    self.ops |= dict.fromkeys(op.results, last)
        return body

    def memory(self, array: SSAValue) -> Memory:
        if array not in self.memories:
            op, (rows, lanes) = producer(array, kernel.ArrayOp), shape_of(array)
            storage = None if op.storage is None else op.storage.data
            self.memories[array] = Memory(rows, lanes, op.is_written, storage, banks=banks_of(op), holder=array)
        return self.memories[array]

    def inputs(self, op: Operation) -> list[Op]:
        return [self.ops[value] for value in op.operands if value in self.ops]

    def loop(self, op: kernel.ForOp) -> Body:
        block = op.body.block
        carried = [Op("carried", [self.ops[value]], lanes_of(value)) for value in op.initial]
        self.ops |= dict(zip(block.args[1:], carried, strict=True))
        self.stores.clear()
        body = self.block(block)
        self.stores.clear()
        sources = [self.ops[value] for value in terminator(block, kernel.YieldOp).values]
        self.ops |= dict(zip(op.results, sources, strict=True))
        recurrences = [Recurrence(use, source) for use, source in zip(carried, sources, strict=True)]
        return [Loop(int_of(op.trips), [*carried, *body], op.pipelined is not None, recurrences)]

    def load(self, array: SSAValue, row: int | None, inputs: Sequence[Op]) -> Op:
        """`row` is None if it varies."""
        earlier = [store for at, store in self.stores[array] if None in (at, row) or at == row]
        memory = self.memory(array)
        return Op("load", [*inputs, *earlier], memory.lanes, memory, ways=memory.rows if row is None else 1)

    def store(self, array: SSAValue, row: int | None, inputs: Sequence[Op]) -> Op:
        op = Op("store", inputs, lanes_of(array), self.memory(array))
        self.stores[array].append((row, op))
        return op

    def instruction(self, op: Operation) -> Body:
        match op:
            case kernel.LoadOp():
                return [self.load(op.array, _row(op), self.inputs(op))]
            case kernel.StoreOp():
                return [self.store(op.array, _row(op), self.inputs(op))]
            case kernel.TableOp():
                return [self.load(op.array, None, self.inputs(op))]
            case _:
                advice = "run dfc-vectorize first" if op.dialect_name() in ("la", "stream") else "wrong target"
                raise SourceError(f"cannot time {op.name}: {advice}", describe(op.location))


def _row(op: kernel.LoadOp | kernel.StoreOp) -> int | None:
    return int_of(op.offset) if op.index is None else None


def banks_of(op: kernel.ArrayOp | adf.AcquireOp) -> frozenset[object]:
    at = ints_of(op.at)
    return frozenset((*at[:2], bank) for offset in at[2:3] for bank in banks(offset, byte_size(op.result)))


class _Core(_Summariser):
    def instruction(self, op: Operation) -> Body:
        inputs = self.inputs(op)
        match op:
            case adf.FpOp():
                adder = inputs[0] if adf.OPERANDS[op.kind.data][0] == "a" else None
                return [Op("compare" if op.kind.data == "lt" else "float", inputs, accumulator=adder)]
            case adf.IntOp() if op.kind.data in adf.PRODUCTS:
                # An integer product is no slower than a float one, and is timed as one.
                return [Op("float", inputs, accumulator=inputs[0] if len(inputs) == 3 else None)]
            case adf.IntOp():
                return [Op("integer_compare" if op.kind.data == "lt" else "integer", inputs)]
            case adf.AccumulatorMove():
                return [Op("shift", inputs)]
            case adf.Selection():
                return [Op("select", inputs)]
            case adf.LanewiseOp():
                return [Op("lanewise", inputs)]
            case kernel.IndexOp():
                # The address units step a pointer for free.
                return [Op("wire" if op.div is None and op.mod is None else "index", inputs)]
            case kernel.ShuffleOp() | kernel.SplatOp() | adf.BitcastOp():
                return [Op("wire", inputs)]
            case kernel.MoveOp():
                element = self.load(op.source, None, inputs)
                return [element, self.store(op.array, None, [element])]
            case stream.ReadOp() | stream.WriteOp():
                kind = "cascade_" * (op.declaration.kind.data == "cascade") + ("write" if op.writes else "read")
                return [Op(kind, inputs, channel=self.channels[op.channel])]
            case adf.AcquireOp():
                rows, lanes = shape_of(op.result)
                self.memories[op.result] = Memory(rows, lanes, op.writes, banks=banks_of(op), holder=op.channel)
                return [Op("acquire", channel=None if op.writes else self.channels[op.channel])]
            case adf.ReleaseOp():
                return [Op("release", channel=self.channels[op.acquire.channel] if op.acquire.writes else None)]
            case adf.SeparatorOp():
                return [Op("separator")]
            case _:
                return super().instruction(op)


class _Process(_Summariser):
    def __init__(self, channels: Mapping[SSAValue, int], points: Collection[str]) -> None:
        super().__init__(channels, points)
        self._pipeline: vitis.PipelineOp | None = None
        self._control: dict[SSAValue, Array] = {}
        self._recurrences: list[Recurrence] = []
        self._widths = Widths()

    def memory(self, array: SSAValue) -> Memory:
        memory = super().memory(array)
        memory.bits = self._widths.bits(array)
        return memory

    def _pipelined(self, op: vitis.PipelineOp) -> Loop:
        self._pipeline, self._control, self._recurrences = op, op.control(), []
        self.stores.clear()
        body = self.block(op.body.block)
        self._recur_through_memory(op)
        self.stores.clear()
        self._pipeline = None
        return Loop(op.steps, body, True, self._recurrences, int_of(op.repeats))

    def _recur_through_memory(self, pipeline: vitis.PipelineOp) -> None:
        """A load that feeds a store to its own array waits for it: as long as promised, or as the addresses allow."""
        promised = {op.array: int_of(op.distance) for op in ops_in(pipeline.body.block, vitis.DependenceOp)}
        loads = [op for op in pipeline.walk() if isinstance(op, kernel.LoadOp)]
        for array, stores in self.stores.items():
            uses = [self.ops[load.result] for load in loads if load.array is array]
            pairs = [(use, store) for use in uses for _, store in stores if store not in use.inputs]
            if pairs:
                runs = 1 if pipeline.repeats is None else 2
                distance = promised.get(array) or pipeline.reuse_distance(array, self._control, runs) or 1
                if distance < runs * pipeline.steps:
                    self._recurrences += [Recurrence(use, store, distance) for use, store in pairs]

    def _loads(self, op: Operation, array: SSAValue) -> list[kernel.LoadOp]:
        loads = (use.operation for use in array.uses)
        return [load for load in loads if isinstance(load, kernel.LoadOp) and load.parent is op.parent]

    def instruction(self, op: Operation) -> Body:
        body = self._instruction(op)
        if op.results and isinstance(op.results[0].type, VectorType) and isinstance(last := body[-1], Op):
            last.width = self._widths.bits(op.results[0])
        return body

    def _instruction(self, op: Operation) -> Body:
        inputs, lanes = self.inputs(op), lanes_of(op.results[0]) if op.results else 1
        match op:
            case vitis.MapOp() | vitis.DotOp() | vitis.PickOp():
                return [*arithmetic_ops(op, inputs, self._widths)]
            case vitis.PipelineOp():
                return [self._pipelined(op)]
            case kernel.IfOp():
                body = self.block(op.body.block)
                for inner in operations(body):
                    inner.guarded = self._pipeline is None
                return body
            case kernel.SplatOp() | entry.ArgumentOp():
                return [Op("constant")]
            case kernel.IndexOp():
                # A constant stride is one shifted term for each of its bits.
                terms = sum(stride.bit_count() for stride in ints_of(op.strides)) + bool(int_of(op.offset))
                return [Op("index", inputs, ways=max(terms, 1))]
            case kernel.WithinOp() | vitis.PaceOp():
                return [Op("counter", inputs)]
            case kernel.ChooseOp():
                return [Op("select", inputs, lanes, ways=2)]
            case kernel.ShuffleOp() if op.shift is not None:
                shifts = self._control.get(op.shift, np.arange(sum(map(lanes_of, op.vectors))))
                return [Op("select", inputs, lanes, ways=np.unique(shifts).size)]
            case kernel.ShuffleOp():
                return [Op("wire", inputs, lanes)]
            case stream.ReadOp() | stream.WriteOp():
                steps = self._pipeline.active(op, self._control) if self._pipeline else None
                kind = "write" if op.writes else "read"
                return [Op(kind, inputs, lanes_of(op.payload), channel=self.channels[op.channel], steps=steps)]
            case vitis.ShiftOp():
                shift = Op("shift", inputs, lanes_of(op.value), self.memory(op.array))
                taps = (load for load in self._loads(op, op.array) if load.result in self.ops)
                self._recurrences += [Recurrence(self.ops[tap.result], shift, int_of(tap.offset) + 1) for tap in taps]
                return [shift]
            case vitis.DependenceOp() | vitis.WatchOp():
                return []
            case _:
                return super().instruction(op)


def summarise(task: stream.TaskOp, target: str, channels: Mapping[SSAValue, int], points: Collection[str] = ()) -> Body:
    """The step, with these entry points."""
    return (_Core if target == "aie" else _Process)(channels, points).block(task.body.block)
