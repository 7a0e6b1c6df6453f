"""Writes a Graph back as IR."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnitAttr, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue

from dfc.analysis.elements import Elements, Kind, Locator
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Carry, Channel, Compute, Graph, Loop, Statement, Transfer
from dfc.dialects import la, stream
from dfc.dialects.common import ELEMENT_TYPES, dtype_of, ints, shape_of, tensor
from dfc.support.arrays import PAD, Array, distinct, numbered


class GraphWriter:
    def __init__(self, elements: Elements, block: Block) -> None:
        self.block = block
        self.location: LocationAttr = UnknownLoc()
        self._elements = elements
        self._values = Locator[SSAValue]()
        self._params: dict[SSAValue, SSAValue] = {}
        for table, value in elements.outside:
            self._values.define(table, value)

    def add(self, op: Operation, *defines: Array) -> Sequence[SSAValue]:
        op.location = self.location
        self.block.add_op(op)
        for table, result in zip(defines, op.results, strict=False):
            self._values.define(table, result)
        return op.results

    def view(self, table: Array) -> SSAValue:
        """A tensor of the elements that `table` numbers."""
        elements, values = self._elements, self._values
        kinds = {tensor.kind for tensor in elements.tensors(table)}
        if kinds <= {Kind.CONSTANT}:
            return self.add(la.ConstantOp(elements.values(table)))[0]
        if Kind.CONSTANT in kinds:
            constants = distinct(table[elements.where(table, Kind.CONSTANT)])
            self.add(la.ConstantOp(elements.values(constants)), constants)
        indices = values.indices(table)
        sources = [values.holders[index] for index in indices]
        owners, picks, padding = values.owners(table), values.positions(table), table == PAD
        assert ((owners >= 0) | padding).all(), "an element is read before it is defined"
        if len(sources) > 1:
            starts = np.zeros(len(values.holders), np.int32)
            starts[indices] = np.cumsum([0] + [prod(shape_of(source)) for source in sources[:-1]])
            picks = picks + starts[owners]
        picks = np.where(padding, PAD, picks)
        if len(sources) == 1 and np.array_equal(picks, numbered(shape_of(sources[0]))):
            return sources[0]
        return self.add(la.ReindexOp(sources, picks))[0]

    def sources(self, graph: Graph) -> None:
        for port in graph.inputs:
            self.location = port.location
            dtype = self._elements.dtype(port.elements)
            op = la.InputOp(port.name, port.elements.shape, dtype, port.role, port.host)
            op.format = port.format and la.FormatAttr.of(port.format)
            self.add(op, port.elements)
        for port in graph.params:
            assert port.param is not None
            self.location = port.location
            self.add(port.param.clone(self._params), port.elements)
        self.statements([statement for statement in graph.body if graph.is_fixed(statement)])

    def sinks(self, graph: Graph) -> None:
        for port in graph.outputs:
            self.location = port.location
            op = la.OutputOp(port.name, self.view(port.elements), port.wide, port.role, port.host)
            op.format = port.format and la.FormatAttr.of(port.format)
            self.add(op)
        if graph.update is not None:
            self.location = graph.update.location
            self.add(graph.update.clone(self._params))

    def step(self, states: Sequence[Carry], body: Sequence[Statement]) -> None:
        values: list[SSAValue] = []
        for state in states:
            self.location = state.location
            values += self.add(la.StateOp(state.label, self.view(state.initial)), state.elements)
        self.statements(body)
        for state, value in zip(states, values, strict=True):
            self.location = state.location
            self.add(la.NextOp(value, self.view(state.next)))

    def statements(self, body: Sequence[Statement]) -> None:
        for statement in body:
            if isinstance(statement, Transfer):
                self._transfer(statement)
                continue
            self.location = statement.location
            if isinstance(statement, Loop):
                self._loop(statement)
            else:
                self._compute(statement)

    def declare(self, channel: Channel) -> None:
        channel.value = self.add(stream.ChannelOp(channel.label, channel.kind, channel.lanes, channel.dtype))[0]

    def _transfer(self, transfer: Transfer) -> None:
        channel = transfer.channel.value
        assert channel is not None
        if transfer.sends:
            self.add(stream.SendOp(channel, self.view(transfer.rows), transfer.direct))
        else:
            self.add(stream.ReceiveOp(channel, len(transfer.rows), transfer.direct), transfer.rows)

    def _compute(self, compute: Compute) -> None:
        body, scalars = Block(), dict[Expr, SSAValue]()
        operands: list[tuple[SSAValue, list[int]]] = []
        for expr in walk(compute.exprs):
            if expr.op == "read":
                loops = [loop for loop, extent in enumerate(expr.table.shape) if extent > 1]
                operands.append((self.view(expr.table.squeeze()), loops))
                scalars[expr] = body.insert_arg(ELEMENT_TYPES[dtype_of(operands[-1][0])], len(body.args))
                continue
            args = [scalars[arg] for arg in expr.args]
            if expr.op == "literal":
                scalar = la.ConstantOp(np.asarray(expr.value, expr.dtype), scalar=True)
            elif expr.op == "pick":
                scalar = la.PickOp(args[0], expr.entries)
            else:
                scalar = la.AccumulateOp(expr.op, *args) if expr.reduces else la.MapOp(expr.op, *args)
            body.add_op(scalar)
            scalars[expr] = scalar.result
        body.add_op(la.YieldOp(*(scalars[expr] for expr in compute.exprs)))
        op = la.GenericOp(compute.label, compute.extents, compute.rank, operands, body)
        if compute.unroll:
            op.unroll = ints(compute.unroll)
            op.reduction_outer = UnitAttr() if compute.reduction_outer else None
            op.fabric = UnitAttr() if compute.fabric else None
        self.add(op, *compute.outputs)

    def _loop(self, loop: Loop) -> None:
        initial = [self.view(carry.initial) for carry in loop.carries]
        sequences = [self.view(series.whole) for series in loop.takes]
        count = None if loop.count is None else self.view(loop.count)
        arguments = [carry.elements for carry in loop.carries] + [series.item for series in loop.takes]
        outer, self.block = self.block, Block(arg_types=[tensor(t.shape, self._elements.dtype(t)) for t in arguments])
        for table, value in zip(arguments, self.block.args, strict=True):
            self._values.define(table, value)
        self.statements(loop.body)
        yielded = [carry.next for carry in loop.carries] + [series.item for series in loop.makes]
        self.add(la.YieldOp(*map(self.view, yielded)))
        body, self.block, self.location = self.block, outer, loop.location
        self.add(la.LoopOp(loop.trips, initial, sequences, body, count), *loop.outputs)


def replace_body(op: Operation, block: Block) -> None:
    region = op.regions[0]
    region.detach_block(region.block).drop_all_references()
    region.add_block(block)


def write_graph(graph: Graph, module: ModuleOp) -> None:
    """Replace the program in `module`."""
    writer = GraphWriter(graph.elements, Block())
    writer.sources(graph)
    writer.step(graph.states, [statement for statement in graph.body if not graph.is_fixed(statement)])
    writer.sinks(graph)
    replace_body(module, writer.block)
