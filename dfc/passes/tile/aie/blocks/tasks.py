"""The tasks and channels of a blocked bulk."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from dfc.analysis.elements import substitute, translate
from dfc.analysis.expression import Expr, call, read, retable, rewrite, shared, walk
from dfc.analysis.graph import Carry, Channel, Compute, Loop, Statement, Transfer
from dfc.dialects.functions import REDUCTIONS
from dfc.hardware.devices import LANES
from dfc.passes.tile.aie.blocks.blocking import Blocking, Port
from dfc.passes.tile.aie.blocks.bulk import spread
from dfc.passes.tile.wiring import Task, Wiring
from dfc.passes.vectorize.aie.direct import direct_beats
from dfc.passes.vectorize.updates import result_rows
from dfc.support.arrays import PAD, Array, Shape, ceil_div, widened
from dfc.support.names import Names


def wire(blocking: Blocking) -> Wiring:
    grid = _Grid(blocking)
    for position in np.ndindex(blocking.counts):
        grid.add_core(position)
    return grid.wiring


class _Blocks:
    """The elements of one block of each table. All cores use the same numbers, except for their constants."""

    def __init__(self, blocking: Blocking) -> None:
        self.blocking, self.elements = blocking, blocking.bulk.graph.elements
        self._own: dict[object, Array] = {}

    def _key(self, table: Array) -> object:
        return self.blocking.shape_of(table), int(table.flat[0]), int(table.flat[-1]), hash(table.tobytes())

    def own(self, table: Array, copy: int = 0, role: str = "") -> Array:
        """A core's elements for a block of `table`, with an axis for each loop."""
        blocking, key = self.blocking, (self._key(table), copy % self.blocking.copies_of(table), role)
        if key not in self._own:
            shape = [size if n > 1 else 1 for n, size in zip(blocking.shape_of(table), blocking.block, strict=True)]
            self._own[key] = self.elements.new(shape, self.elements.dtype(table))
        return self._own[key]

    def of(self, table: Array, position: Shape, copy: int) -> Array:
        """The program's elements in that block, after an axis of trips. What lies beyond the table is padding."""
        blocking = self.blocking
        shape, picks = blocking.shape_of(table), list[Array]()
        for loop, (extent, size) in enumerate(zip(shape, blocking.block, strict=True)):
            trips = blocking.trips if loop == blocking.loop else 1
            blocks = position[loop] * trips + np.arange(trips)
            if loop == blocking.last:
                blocks = blocks * blocking.copies + copy
            places = blocks[:, None] * size + np.arange(size) if extent > 1 else np.zeros((1, 1), np.int64)
            picks.append(places.reshape(len(places), *(-1 if axis == loop else 1 for axis in range(len(shape)))))
        inside = reduce(np.logical_and, (pick < extent for pick, extent in zip(picks, shape, strict=True)))
        return np.where(inside, table.reshape(shape)[tuple(map(np.minimum, picks, np.subtract(shape, 1)))], PAD)

    def rows(self, own: Array, table: Array) -> Array:
        shape = self.blocking.shape_of(table)
        order = self.blocking.order
        laid = own.transpose(order).reshape([own.shape[loop] for loop in order if shape[loop] > 1] or [1])
        return widened(laid, ceil_div(laid.shape[-1], LANES) * LANES).reshape(-1, LANES)


class _Grid:
    def __init__(self, blocking: Blocking) -> None:
        self.blocking, self.bulk, self.blocks = blocking, blocking.bulk, _Blocks(blocking)
        self.wiring, self._names = Wiring(self.bulk.graph), Names()
        self._channels: dict[object, Channel] = {}
        self._cores: dict[tuple[bool, bool], _Core] = {}

    def add_core(self, position: Shape) -> None:
        blocking = self.blocking
        link = position[-1] % blocking.chain
        role = link == 0, link == blocking.chain - 1
        if role not in self._cores:
            self._cores[role] = _Core(self.blocks, *role)
        core, nest, number = self._cores[role], self.bulk.nests[-1], len(self.wiring.tasks)
        label = self._names.claim(f"{nest.label}{number}")
        constants = partial(self._constants, core, position)

        def placed(statement: Statement) -> Statement:
            if isinstance(statement, Loop):
                return replace(statement, body=list(map(placed, statement.body)))
            if isinstance(statement, Compute):
                return replace(statement, exprs=retable(statement.exprs, constants))
            port = core.ports.get(statement)
            if port is not None:
                return self._at_port(statement, port, position)
            writer = number - (not statement.sends)
            channel = self._channel(("cascade", writer), f"{label}_sums", statement.channel)
            return replace(statement, channel=channel)

        self.wiring.tasks.append(Task(label, list(map(placed, core.body)), nest.location))

    def _constants(self, core: "_Core", position: Shape, table: Array) -> Array:
        found = core.constants.get(int(table.flat[0]))
        if found is None:
            return table
        source, copy = found
        block = self.blocks.of(source, position, copy)[0]
        if PAD in block:
            block = np.where(block == PAD, self.blocks.elements.constant(0, self.blocks.elements.dtype(source)), block)
        return block.ravel()[table - table.flat[0]]

    def _channel(self, key: object, label: str, like: Channel) -> Channel:
        if key not in self._channels:
            self._channels[key] = replace(like, label=self._names.claim(label))
            self.wiring.channels.append(self._channels[key])
        return self._channels[key]

    def _at_port(self, transfer: Transfer, port: Port, position: Shape) -> Transfer:
        """The cores that need the same block share its channel. The first of them has the host fill or drain it."""
        *outer, link = (n * varies for n, varies in zip(position, port.varies, strict=True))
        slot, rows = link % port.bundle, transfer.rows
        key = id(port), *outer, link - slot
        is_new = key not in self._channels
        channel = self._channel(key, transfer.channel.label, transfer.channel)
        if is_new:
            members = [self._on_host(rows, port, (*outer, link - slot + n)) for n in range(port.bundle)]
            self.wiring.host.append(Transfer(channel, np.hstack(members).reshape(-1, LANES), not transfer.sends))
        others = np.full(rows.shape, PAD, rows.dtype)
        return replace(
            transfer, channel=channel, rows=np.vstack([others] * slot + [rows] + [others] * (port.bundle - slot - 1))
        )

    def _on_host(self, rows: Array, port: Port, position: Shape) -> Array:
        """The program's elements that a core's rows stand for, after an axis of trips."""
        if port.nest in self.bulk.tail:
            return rows[None]
        own = np.concatenate([self.blocks.own(table, copy).ravel() for table, copy in port.parts])
        blocks = [self.blocks.of(table, position, copy) for table, copy in port.parts]
        theirs = np.hstack([block.reshape(len(block), -1) for block in blocks])
        places = translate(rows, own, np.arange(own.size))
        return np.where(places == PAD, PAD, theirs[:, places]).astype(np.int32)


class _Core:
    """The statements of the first, the last or any other core of a chain, with stand-ins for channels and constants."""

    def __init__(self, blocks: _Blocks, first: bool, last: bool) -> None:
        self._blocks, self._blocking, self._first, self._last = blocks, blocks.blocking, first, last
        bulk, blocking = blocks.blocking.bulk, blocks.blocking
        self.ports: dict[Transfer, Port] = {}
        self.constants = {
            int(blocks.own(operand.table, copy).flat[0]): (operand.table, copy)
            for operand in bulk.operands
            if operand.fixed
            for copy in range(blocking.copies_of(operand.table))
        }
        """By the first element of their stand-in."""
        self._inputs = [port for port in blocking.inputs if last or not port.late]
        stored = [port for port in self._inputs if port.kind == "buffer" or port.nest is None]
        self._loop = Loop(
            blocking.trips, [self._stored(port) for port in stored if port.repeats], location=bulk.nests[0].location
        )
        self._after: list[Statement] = []
        for nest in bulk.nests:
            if nest.reduction is None:
                self._add_elementwise(nest)
            else:
                self._add_reduction(nest, nest.reduction)
        for nest in bulk.tail if last else ():
            self._add_tail(nest)
        held = [self._stored(port) for port in stored if not port.repeats]
        self.body: list[Statement] = [*held, *([self._loop] if blocking.trips > 1 else self._loop.body), *self._after]

    def _transfer(self, port: Port, rows: Array, sends: bool, direct: bool) -> Transfer:
        graph, table = self._blocking.bulk.graph, port.parts[0][0]
        name = next(p.name for p in (graph.outputs if sends else graph.inputs) if np.isin(p.elements, table).any())
        channel = Channel(f"{'out' if sends else 'in'}_{name}", port.kind, LANES, graph.elements.dtype(table))
        transfer = Transfer(channel, rows, sends, direct)
        self.ports[transfer] = port
        return transfer

    def _stored(self, port: Port) -> Transfer:
        rows = [self._blocks.rows(self._blocks.own(table, copy), table) for table, copy in port.parts]
        return self._transfer(port, np.vstack(rows), False, False)

    def _direct(self, port: Port, compute: Compute, sends: bool) -> Transfer:
        tail = port.nest in self._blocking.bulk.tail
        own = np.concatenate([(t if tail else self._blocks.own(t, copy)).ravel() for t, copy in port.parts])
        if port.kind == "buffer":
            made = (n for n, output in enumerate(compute.outputs) if output.flat[0] in own)
            return self._transfer(port, np.vstack([result_rows(compute, n) for n in made]), sends, True)
        return self._transfer(port, _beats(compute, own, sends), sends, True)

    def _with_ports(self, nest: Compute, compute: Compute, early: bool, late: bool) -> list[Statement]:
        """`compute` is the part of `nest` before the end of its reduction, or that after it, or both."""

        def serves(port: Port) -> bool:
            return port.nest is nest and (late if port.late else early)

        receives = [
            self._direct(port, compute, False) for port in self._inputs if serves(port) and port.kind == "stream"
        ]
        sends = [self._direct(port, compute, True) for port in self._blocking.outputs if serves(port)]
        return [*receives, compute, *sends]

    def _local(self, exprs: Sequence[Expr], copy: int) -> list[Expr]:
        return retable(exprs, lambda table: self._blocks.own(table, copy))

    def _nest(self, nest: Compute, exprs: Sequence[Expr], outputs: Sequence[Array], extents: Shape) -> Compute:
        """A nest over a block, with its lanes on the last result loop or on the reduction."""
        blocking, reduces = self._blocking, any(map(_reduces, exprs))
        order = sorted(blocking.order, key=lambda loop: loop == blocking.last) if reduces else blocking.order
        rank, extents = len(order) - reduces, tuple(extents[loop] for loop in order)
        unroll = tuple(LANES if loop == blocking.lane else 1 for loop in order)
        results = [output.transpose(order).reshape(extents[:rank]) for output in outputs]
        body = shared(retable(exprs, lambda table: table.transpose(order)))
        return Compute(nest.label, extents, rank, body, results, nest.location, unroll)

    def _add_elementwise(self, nest: Compute) -> None:
        copies = range(self._blocking.copies)
        exprs = [expr for copy in copies for expr in self._local(nest.exprs, copy)]
        outputs = [self._blocks.own(output, copy) for copy in copies for output in nest.outputs]
        self._loop.body += self._with_ports(nest, self._nest(nest, exprs, outputs, self._blocking.block), True, False)

    def _add_reduction(self, nest: Compute, total: Expr) -> None:
        blocking, elements = self._blocking, self._blocks.elements
        combine, dtype = partial(call, REDUCTIONS[total.op].combine), blocking.bulk.graph.dtype(total)
        term = reduce(combine, (self._local(total.args, copy)[0] for copy in range(blocking.copies)))
        shape, value, scope = (*blocking.block[:-1], 1), call(total.op, term), self._loop.body
        if blocking.carries:
            before, after, final = (elements.new(shape, dtype) for _ in range(3))
            step = self._nest(nest, [call(total.op, term, read(before))], [after], blocking.block)
            scope += self._with_ports(nest, step, True, False)
            rows = result_rows(step, 0)
            start = elements.constant(np.full(rows.shape, REDUCTIONS[total.op].identity_in(dtype)), dtype)
            carried, ended = (translate(rows, after, table) for table in (before, final))
            self._loop.carries.append(Carry("sums", carried, start, rows, ended, nest.location))
            value, scope = read(final), self._after
        received, sent = elements.new(shape, dtype), elements.new(shape, dtype)
        if not self._first:
            value = call(total.op, term, read(received)) if blocking.relays else combine(value, read(received))
        exprs, outputs = [value], [sent]
        if self._last:
            exprs = rewrite(self._local(nest.exprs, 0), lambda expr: value if expr.reduces else expr)
            outputs = [self._blocks.own(spread(nest, output)) for output in nest.outputs]
        compute = self._nest(nest, exprs, outputs, shape if blocking.carries else blocking.block)

        def cascade(table: Array, sends: bool) -> Transfer:
            # Only nests with the same reduction are sure to visit their results in the same order.
            stored = translate(result_rows(compute, 0), outputs[0], table)
            rows = stored if blocking.carries else _beats(compute, table, sends)
            return Transfer(Channel("", "cascade", LANES, dtype), rows, sends, not blocking.carries)

        scope += [] if self._first else [cascade(received, False)]
        scope += self._with_ports(nest, compute, not blocking.carries, self._last)
        scope += [] if self._last else [cascade(sent, True)]

    def _add_tail(self, nest: Compute) -> None:
        sums = [output for wide in self._blocking.bulk.nests if wide.reduction for output in wide.outputs]
        old, new = (np.concatenate([t.ravel() for t in tables]) for tables in (sums, map(self._blocks.own, sums)))
        unroll = tuple(LANES if loop == nest.rank - 1 else 1 for loop in range(len(nest.extents)))
        compute = replace(nest, exprs=retable(nest.exprs, partial(substitute, old=old, new=new)), unroll=unroll)
        self._after += self._with_ports(nest, compute, False, True)


def _reduces(root: Expr) -> bool:
    return any(expr.reduces for expr in walk([root]))


def _beats(compute: Compute, elements: Array, sends: bool) -> Array:
    rows = direct_beats(compute, elements, sends)
    assert rows is not None
    return rows
