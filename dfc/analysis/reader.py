"""Reads the core forms into a Graph."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue

from dfc.analysis.elements import Kind
from dfc.analysis.expression import Expr, call, literal, pick, read, rewrite
from dfc.analysis.graph import Carry, Channel, Compute, Graph, Loop, Port, Series, Statement, Transfer
from dfc.dialects import la, stream
from dfc.dialects.common import F32, dtype_of, int_of, ints_of, lanes_of, shape_of
from dfc.dialects.la.program import format_of
from dfc.dialects.la.training import is_stored
from dfc.dialects.locations import describe
from dfc.support.arrays import PAD, Array, Shape
from dfc.support.errors import SourceError

Rule = Callable[..., Sequence[Array]]
"""`rule(op, reader, *operands)` adds the core forms of an op to the graph, and gives its results."""


def refuse(op: Operation, *_: object) -> Sequence[Array]:
    tiled = op.dialect_name() not in ("la", "rnn", "dsp")
    advice = "this pass cannot run at this stage of the pipeline" if tiled else "run dfc-decompose first"
    raise SourceError(f"unexpected {op.name}: {advice}", describe(op.location))


def _port(op: la.InputOp | la.OutputOp, elements: Array) -> Port:
    role, host = (None if name is None else name.data for name in (op.role, op.host))
    wide = isinstance(op, la.OutputOp) and op.wide is not None
    return Port(op.port.data, elements, op.location, wide, role=role, host=host, format=format_of(op))


class GraphReader:
    def __init__(self, decompose: Rule = refuse, unrolls: bool = False) -> None:
        self.graph = Graph()
        self.elements = self.graph.elements
        self.location: LocationAttr = UnknownLoc()
        self.scope: list[Statement] = self.graph.body
        self._decompose, self._unrolls = decompose, unrolls
        self._tables: dict[SSAValue, Array] = {}
        self._channels: dict[SSAValue, Channel] = {}
        self._states: dict[SSAValue, Carry] = {}

    def compute(self, label: str, exprs: Sequence[Expr], extents: Shape, rank: int | None = None) -> list[Array]:
        """Add a nest whose reads broadcast over `extents`, and give its outputs, which span the first `rank` loops."""
        body = rewrite(exprs, self._as_literal)
        compute, outputs = self.graph.compute(
            label, body, extents, len(extents) if rank is None else rank, self.location
        )
        self.scope.append(compute)
        return outputs

    def _as_literal(self, expr: Expr) -> Expr:
        if expr.op == "read" and self.elements.is_constant(expr.table):
            values = self.elements.values(expr.table).ravel()
            if values.dtype == F32 and (values.view(np.int32) == values[:1].view(np.int32)).all():
                return literal(values[0])
        return expr

    def read(self, block: Block) -> list[Array]:
        """Add the ops of `block` to the current scope, and give what it yields."""
        for op in block.ops:
            self.location = op.location
            if isinstance(op, stream.Access):
                self._transfer(op)
                continue
            operands = [self._table(value) for value in op.operands]
            if isinstance(op, la.YieldOp):
                return operands
            try:
                self._tables.update(zip(op.results, self._op(op, operands), strict=True))
            except SourceError as error:
                raise SourceError(error.message, error.place or describe(op.location)) from None
        return []

    def _table(self, value: SSAValue) -> Array:
        if value not in self._tables:
            if isinstance(value.owner, la.ConstantOp):
                self._tables[value] = self._op(value.owner, [])[0]
            else:
                self._tables[value] = self.elements.new(shape_of(value), dtype_of(value), Kind.PARAM)
                self.elements.outside.append((self._tables[value], value))
        return self._tables[value]

    def _fresh(self, value: SSAValue, kind: Kind = Kind.VARIABLE) -> Array:
        return self.elements.new(shape_of(value), dtype_of(value), kind)

    def _op(self, op: Operation, operands: list[Array]) -> Sequence[Array]:
        graph = self.graph
        match op:
            case la.ConstantOp():
                return [self.elements.constant(op.value.array, dtype_of(op.result))]
            case la.InputOp():
                graph.inputs.append(_port(op, self._fresh(op.result)))
                return [graph.inputs[-1].elements]
            case la.ParamOp() | la.TotalOp() | la.FactorOp():
                elements = self.elements.new(shape_of(op.result), kind=Kind.PARAM, stored=is_stored(op))
                name = op.port.data if isinstance(op, la.ParamOp) else op.name
                graph.params.append(Port(name, elements, op.location, param=op))
                return [elements]
            case la.UpdateOp():
                graph.update = op
                return []
            case la.OutputOp():
                graph.outputs.append(_port(op, operands[0]))
                return []
            case la.StateOp():
                if not self.elements.is_fixed(operands[0]):
                    raise SourceError(f"the initial value of state {op.label} must depend only on constants and params")
                elements = self._fresh(op.result)
                self._states[op.result] = Carry(op.label.data, elements, operands[0], elements, location=op.location)
                graph.states.append(self._states[op.result])
                return [elements]
            case la.NextOp():
                self._states[op.state].next = operands[1]
                return []
            case la.ReindexOp():
                return [op.move(*operands, fill=PAD)]
            case la.MovementOp():
                return [op.move(*operands)]
            case la.GenericOp():
                return self._generic(op, operands)
            case la.LoopOp():
                count, block = int_of(op.carried), op.body.block

                def body(carried: Sequence[Array], items: Sequence[Array]) -> Sequence[Array]:
                    self._tables.update(zip(block.args, [*carried, *items], strict=True))
                    return self.read(block)

                if op.counted is not None:
                    return self.loop(int_of(op.trips), operands[:count], [], body, operands[-1])
                return self.loop(int_of(op.trips), operands[:count], operands[count:], body)
            case _:
                return self._decompose(op, self, *operands)

    def call(self, function: str, args: Sequence[Expr]) -> Expr:
        """The targets take it for granted that the limits of a clip are in order."""
        if function in ("clip", "saturate"):
            low, high = map(self._known, args[1:])
            if low is None or high is None or (low > high).any():
                return call("min", call("max", *args[:2]), args[2])
        return call(function, *args)

    def _known(self, expr: Expr) -> Array | None:
        if expr.op == "read" and self.elements.is_constant(expr.table):
            return self.elements.values(expr.table)
        return np.array(expr.value) if expr.op == "literal" else None

    def _generic(self, op: la.GenericOp, operands: list[Array]) -> list[Array]:
        block, extents = op.body.block, ints_of(op.extents)
        exprs: dict[SSAValue, Expr] = dict(zip(block.args, map(read, op.spread(operands)), strict=True))
        args: list[Expr] = []
        for inner in block.ops:
            args = [exprs[value] for value in inner.operands]
            if isinstance(inner, la.ConstantOp):
                exprs[inner.result] = literal(float(inner.value.array), dtype_of(inner.result))
            elif isinstance(inner, la.PickOp):
                exprs[inner.result] = pick(args[0], inner.entries.array)
            elif isinstance(inner, la.MapOp):
                exprs[inner.result] = self.call(inner.function.data, args)
            elif isinstance(inner, la.AccumulateOp):
                exprs[inner.result] = call(inner.kind.data, *args)
        if op.unroll is None:
            return self.compute(op.label.data, args, extents, op.rank)
        # A schedule refers to the loops as they are written, so they must stay.
        outputs = [self._fresh(value) for value in op.outputs]
        schedule = ints_of(op.unroll), op.reduction_outer is not None, op.fabric is not None
        self.scope.append(Compute(op.label.data, extents, op.rank, args, outputs, op.location, *schedule))
        return outputs

    def loop(
        self,
        trips: int,
        initial: Sequence[Array],
        sequences: Sequence[Array],
        body: Callable[[Sequence[Array], Sequence[Array]], Sequence[Array]],
        count: Array | None = None,
    ) -> list[Array]:
        """Add a loop with the operands and results of `la.loop`. `body(carried, items)` gives what it yields."""
        if count is None and (trips == 1 or self._unrolls):
            carried, collected = initial, list[Sequence[Array]]()
            for trip in range(trips):
                yielded = body(carried, [sequence[trip, ...] for sequence in sequences])
                carried = yielded[: len(initial)]
                collected.append(yielded[len(initial) :])
            return [*carried, *map(np.stack, zip(*collected, strict=True))]
        if self.scope is not self.graph.body:
            raise SourceError("a loop inside a loop is not supported")

        def like(table: Array, shape: Shape) -> Array:
            return self.elements.new(shape, self.elements.dtype(table))

        loop = Loop(trips, location=self.location, count=count)
        carried = [like(table, table.shape) for table in initial]
        loop.takes = [Series(like(whole, whole.shape[1:]), whole) for whole in sequences]
        self.scope = loop.body
        yielded = body(carried, [series.item for series in loop.takes])
        self.scope, self.location = self.graph.body, loop.location
        for elements, start, following in zip(carried, initial, yielded, strict=False):
            loop.carries.append(Carry("carried", elements, start, following, like(start, start.shape), loop.location))
        loop.makes = [Series(item, like(item, (trips, *item.shape))) for item in yielded[len(initial) :]]
        self.scope += [statement for statement in loop.body if self.graph.is_fixed(statement)]
        loop.body = [statement for statement in loop.body if not self.graph.is_fixed(statement)]
        self.scope.append(loop)
        return loop.outputs

    def _transfer(self, op: stream.Access) -> None:
        if not isinstance(op, stream.SendOp | stream.ReceiveOp):
            refuse(op)
        declared = op.declaration
        channel = Channel(declared.label.data, declared.kind.data, lanes_of(declared.beat), dtype_of(declared.beat))
        channel = self._channels.setdefault(declared.result, channel)
        channel.value = declared.result
        if not op.writes:
            self._tables[op.payload] = self._fresh(op.payload)
        self.scope.append(Transfer(channel, self._table(op.payload), op.writes, "direct" in op.properties))


def read_graph(block: Block, decompose: Rule = refuse, unrolls: bool = False) -> Graph:
    """With `unrolls`, each trip of a loop gets nests of its own."""
    reader = GraphReader(decompose, unrolls)
    reader.read(block)
    return reader.graph
