"""An overlapped task as an AI Engine kernel. Its nests take their transfers in, and share their scratch arrays."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from xdsl.ir import Block, SSAValue

from dfc.analysis.elements import Locator
from dfc.analysis.graph import Carry, Compute, Graph, Statement, Transfer
from dfc.dialects.common import DType
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.sweep import (
    Inlet,
    Outlet,
    Sweep,
    SweepBuilder,
    is_sweep,
    rows_together,
    vector_instructions,
)
from dfc.passes.vectorize.aie.task import CoreTask, require_rows
from dfc.passes.vectorize.updates import result_rows
from dfc.support.arrays import PAD, Array, ceil_div, numbered
from dfc.support.errors import SourceError


@dataclass(eq=False)
class _Scratch:
    """An array, the tensors that it holds in turn, and the last statement that reads any."""

    dtype: DType
    tensors: list[Array] = field(default_factory=list[Array])
    until: int = 0


class OverlappedTask(CoreTask):
    def __init__(self, graph: Graph, longest: int) -> None:
        if graph.loops:
            raise SourceError("an overlapped task cannot have a loop")
        super().__init__(graph, longest)
        self.core = SweepBuilder(graph.elements)
        self._inlets, self._outlets = defaultdict[Statement, list[Transfer]](list), dict[Transfer, list[int]]()
        self._sends, self._remaining = defaultdict[Statement, list[Transfer]](list), list[Statement]()

    def _results_sent_in_place(self) -> dict[tuple[Compute, int], Transfer]:
        return {}

    def build(self) -> Block:
        for statement in self.graph.body:
            if isinstance(statement, Transfer):
                require_rows(statement.rows)
        self._take_transfers_in()
        self._allocate()
        core, held = self.core, list[SSAValue]()
        for statement in self._remaining:
            if isinstance(statement, Compute) and is_sweep(statement):
                self._sweep(statement)
            elif isinstance(statement, Transfer) and statement.channel.kind == "buffer" and not statement.sends:
                held.append(self._acquire(statement))
                core.memory.define(statement.rows, held[-1])
            else:
                self._scope([statement], ())
        self._scope([], self.graph.states)
        for buffer in held:
            self._release(buffer)
        return core.finish()

    def _take_transfers_in(self) -> None:
        """Those next to a nest join its loop, if each trip has beats of its own."""
        body, last_read = self.graph.body, self._last_reads(self.graph.body)
        for n, nest in enumerate(body):
            if not isinstance(nest, Compute) or not is_sweep(nest):
                continue
            before, after = _leading(body[:n][::-1], sends=False), _leading(body[n + 1 :], sends=True)
            channels = [transfer.channel for transfer in before + after]
            for receive in (each for each in before[::-1] if channels.count(each.channel) == 1):
                passing = receive.channel.kind != "buffer" and last_read[receive.rows].max() <= n
                if passing and _in_step(nest, receive.rows):
                    self._inlets[nest].append(receive)
            for send in (each for each in after if channels.count(each.channel) == 1):
                if (results := _results_in(nest, send.rows)) is not None:
                    self._sends[nest].append(send)
                    self._outlets[send] = results
        taken = {*self._outlets, *(receive for receives in self._inlets.values() for receive in receives)}
        self._remaining = [statement for statement in body if statement not in taken]

    def _last_reads(self, body: list[Statement]) -> Array:
        """For each element, the last of these statements that reads it. A state's next value is read after all."""
        last = np.full(self.graph.elements.size + 1, -1)
        lasting = [state.next for state in self.graph.states] + self._joins.bypassed
        for n, tables in enumerate([*(statement.reads for statement in body), lasting]):
            for table in tables:
                last[table] = n
        last[PAD] = -1
        return last

    def _allocate(self) -> None:
        core, elements, last_read = self.core, self.graph.elements, self._last_reads(self._remaining)
        self._allocate_states()
        arrays: list[_Scratch] = []
        for time, statement in enumerate(self._remaining):
            for rows in self._tensors(statement, last_read):
                dtype = elements.dtype(rows)
                array = next((each for each in arrays if each.until < time and each.dtype == dtype), _Scratch(dtype))
                arrays += [] if array.tensors else [array]
                array.tensors.append(rows)
                array.until = max(int(last_read[rows].max()), time)
        # A spare row lets a window that starts in the last one load two.
        spare = any(isinstance(statement, Compute) and not is_sweep(statement) for statement in self._remaining)
        for each in arrays:
            array = core.array("scratch", (max(map(len, each.tensors)) + spare, LANES), each.dtype)
            for rows in each.tensors:
                core.memory.define(rows, array)

    def _tensors(self, statement: Statement, last_read: Array) -> list[Array]:
        """What a statement leaves in scratch arrays. The results of a trip lie together."""
        if not isinstance(statement, Compute):
            return [] if isinstance(statement, Transfer) and statement.channel.kind == "buffer" else statement.outputs
        results = [
            result_rows(statement, n) for n in range(len(statement.outputs)) if (statement, n) not in self._updates
        ]
        if not is_sweep(statement):
            return results
        kinds = defaultdict[DType, list[Array]](list)
        for rows in (rows for rows in results if last_read[rows].max() >= 0):
            kinds[self.graph.elements.dtype(rows)].append(rows)
        ways = {k: ceil_div(len(r), rows_together(len(r), statement.extents[0], len(r))) for k, r in kinds.items()}
        return [_interleaved(kinds[k][way::count]) for k, count in ways.items() for way in range(count)]

    def _allocate_states(self) -> None:
        """The states that one nest updates lie together, as far as its loads and stores can share a bank."""
        core, elements, together = self.core, self.graph.elements, defaultdict[object, list[Carry]](list)
        makers = {carry: nest for (nest, _), carry in self._updates.items() if is_sweep(nest)}
        for state in self.graph.states:
            require_rows(state.elements)
            plain = state in makers and elements.is_constant(state.initial)
            together[(makers[state], elements.dtype(state.elements)) if plain else state].append(state)
        for states in together.values():
            accesses = vector_instructions(makers[states[0]].exprs) // 2 if states[1:] else 1
            width = rows_together(len(states), len(states[0].elements), accesses)
            for some in (states[first : first + width] for first in range(0, len(states), width)):
                array = core.filled("state", _interleaved([state.initial for state in some]))
                core.memory.define(_interleaved([state.elements for state in some]), array)
                results = {carry: result_rows(*result) for result, carry in self._updates.items() if carry in some}
                if results:
                    core.memory.define(_interleaved([results[state] for state in some]), array)

    def _sweep(self, nest: Compute) -> None:
        core, trips = self.core, nest.extents[0]
        core.location, inlets = nest.location, list[Inlet]()
        for receive in self._inlets[nest]:
            assert receive.channel.value is not None
            beats = len(receive.rows) // trips
            inlets.append(
                Inlet(receive.channel.value, core.array("beats", (beats, LANES), receive.channel.dtype), beats)
            )
            core.memory.define(receive.rows, inlets[-1].array)
        stores = [
            (n, addresses) for n, addresses in enumerate(map(core.addresses, nest.outputs)) if addresses.min() != PAD
        ]
        buffers, outlets = list[SSAValue](), list[Outlet]()
        for send in self._sends[nest]:
            assert send.channel.value is not None
            if send.channel.kind != "buffer":
                outlets.append(Outlet(send.channel.value, self._outlets[send]))
                continue
            buffers.append(self._acquire(send))
            addresses = core.register(buffers[-1]) + numbered((trips, len(send.rows) // trips, LANES))
            stores += [(n, addresses[:, slot, : nest.extents[1]]) for slot, n in enumerate(self._outlets[send])]
        if inlets:
            self._separate()
        Sweep(core, nest, self.longest, inlets, outlets).run(stores)
        self._worked = True
        for buffer in buffers:
            self._release(buffer)


def _leading(statements: list[Statement], sends: bool) -> list[Transfer]:
    """The sends, or the receives, that these begin with."""
    found: list[Transfer] = []
    for statement in statements:
        if not isinstance(statement, Transfer) or statement.sends != sends:
            break
        found.append(statement)
    return found


def _interleaved(tensors: list[Array]) -> Array:
    return np.stack(tensors, 1).reshape(-1, LANES)


def _in_step(nest: Compute, rows: Array) -> bool:
    """Whether each trip of the nest reads only its own share of the rows, and always in the same way."""
    trips, received = nest.extents[0], Locator[None]()
    received.define(rows, None)
    tables = [np.broadcast_to(table, nest.extents) for table in nest.reads if received.indices(table)]
    share = rows.size // trips
    for table in tables:
        here, places = received.owners(table) == 0, received.positions(table) - share * np.arange(trips)[:, None]
        if (here != here[0]).any() or ((places != places[0]) | (places < 0) | (places >= share))[here].any():
            return False
    return len(rows) % trips == 0


def _results_in(nest: Compute, rows: Array) -> list[int] | None:
    """The results that each trip adds to the rows, if that is all that they are."""
    if len(rows) % nest.extents[0]:
        return None
    results = {result_rows(nest, n).tobytes(): n for n in range(len(nest.outputs))}
    columns = [column.tobytes() for column in rows.reshape(nest.extents[0], -1, LANES).swapaxes(0, 1)]
    return [results[column] for column in columns] if results.keys() >= {*columns} else None
