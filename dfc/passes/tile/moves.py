"""Works out which beats each task must send to which others."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dfc.analysis.elements import Locator, translate
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Series
from dfc.hardware.devices import CORE_STREAMS
from dfc.passes.tile.plan import HOST, Piece, Plan
from dfc.support.arrays import PAD, Array, widened

Layout = Callable[[Sequence[tuple[Compute | None, Array]]], Array]
"""The beats in which to deliver some tables to the nests that read them."""


@dataclass(eq=False)
class Move:
    """Beats that go from one task to others. Times are positions in one order of the whole program."""

    source: int
    sent: Array
    received: Array
    time: float
    loops: tuple[Loop | None, Loop | None]
    """The loops in which they are sent and received."""
    needs: dict[int, float]
    """When each receiver first needs them."""
    port: str | None = None
    urgent: bool = False
    """Whether it gathers a carried value, which nothing should hold up."""


@dataclass(eq=False)
class Holder:
    task: int
    rows: Array
    time: float | None
    """None if the elements are there from the start, and can wait until they are needed."""
    loop: Loop | None = None
    family: list["Holder"] = field(default_factory=list["Holder"])
    """The holders of all shares of the same tensor."""
    port: str | None = None
    series: Series | None = None
    per_trip: "Holder | None" = None
    """For a collected sequence, what is sent in each trip."""
    wanted: dict[int, list[tuple[float, Compute | None, Array]]] = field(default_factory=lambda: defaultdict(list))


class Moves:
    def __init__(self, graph: Graph, plan: Plan, layout: Layout, lanes: int | None, fan_in: int = CORE_STREAMS) -> None:
        """With `lanes`, all beats have that width and may be broadcast, as on an AI Engine.

        There, a tensor that lies on more than `fan_in` cores is gathered on one before it is sent on.
        """
        self.graph, self.plan = graph, plan
        self._layout, self._lanes, self._fan_in = layout, lanes, fan_in
        self._nest_starts: list[int] = []
        self.moves: list[Move] = []
        self.pieces: list[tuple[float, Loop | None, Piece]] = []
        self.carries: list[tuple[int, Loop | None, Carry]] = []
        self.spans: dict[Loop, tuple[float, float]] = {}
        self._holders = Locator[Holder]()
        self._gathered: dict[Holder, Holder] = {}
        self._lay_out()
        self._collect_needs()
        for holder in self._holders.holders + list(dict.fromkeys(self._gathered.values())):
            self._deliver(holder)
        self.moves.sort(key=lambda move: move.time)

    def _define(self, holders: list[Holder]) -> None:
        for holder in holders:
            holder.family = holders
            self._holders.define(holder.rows, holder)

    def _lay_out(self) -> None:
        for port in self.graph.inputs:
            self._define([Holder(HOST, port.elements, None, port=port.name)])
        for statement in self.graph.body:
            if isinstance(statement, Loop):
                start = len(self.pieces) - 0.7
                for compute in statement.body:
                    self._lay_out_nest(compute, statement)
                self.spans[statement] = start, len(self.pieces) - 0.8
                self._lay_out_edges(statement)
            else:
                self._lay_out_nest(statement, None)
        for state in self.graph.states:
            self._share_out(state, None)

    def _lay_out_nest(self, nest: object, loop: Loop | None) -> None:
        families = defaultdict[int, list[Holder]](list)
        self._nest_starts.append(len(self.pieces))
        for piece in self.plan.pieces.get(nest, ()) if isinstance(nest, Compute) else ():
            time = len(self.pieces)
            self.pieces.append((time, loop, piece))
            for n, output in enumerate(piece.compute.outputs):
                rows = piece.compute.beats(n)
                holder = Holder(piece.task, widened(rows, self._lanes or rows.shape[1]), time + 0.1, loop)
                families[self.graph.elements.tensors(output)[0].start].append(holder)
        for family in families.values():
            self._define(family)

    def _share_out(self, carry: Carry, loop: Loop | None) -> None:
        """Each task keeps the part of a carried value that it makes, laid out like the result that replaces it."""
        inside, after = list[Holder](), list[Holder]()
        for maker in self._holders.holding(carry.next):
            following = maker.rows[(translate(maker.rows, carry.next, carry.next) != PAD).any(1)]
            tables = (carry.elements, carry.initial, carry.final)
            elements, initial, final = (translate(following, carry.next, t) if t.size else t for t in tables)
            self.carries.append(
                (maker.task, loop, Carry(carry.label, elements, initial, following, final, carry.location))
            )
            inside.append(Holder(maker.task, elements, -2 if self.plan.state_first and not loop else None, loop))
            if loop is not None:
                after.append(Holder(maker.task, final, self.spans[loop][1]))
        self._define(inside)
        self._define(after)

    def _lay_out_edges(self, loop: Loop) -> None:
        for carry in loop.carries:
            self._share_out(carry, loop)
        for series in loop.takes:
            source = self._holders.holding(series.whole)[-1]
            self._define([Holder(source.task, series.item, None, loop, port=source.port, series=series)])
        for series in loop.makes:
            makers = self._holders.holding(series.item)
            rows = makers[0].rows if len(makers) == 1 else self._layout([(None, series.item)])
            rows = rows[np.isin(rows, series.item).any(1)] if self._lanes else rows
            per_trip = Holder(makers[-1].task, translate(rows, series.item, series.item), makers[-1].time, loop)
            self._define([Holder(per_trip.task, _all_trips(rows, series), per_trip.time, per_trip=per_trip)])

    def _collect_needs(self) -> None:
        for task, loop, carry in self.carries:
            if loop is not None:
                self._need(task, carry.initial, self.spans[loop][0])
        for time, loop, piece in self.pieces:
            for table in piece.compute.reads:
                self._need(piece.task, table, time - 0.4, loop, piece.compute)
        for holder in list(self._holders.holders):
            if holder.series is not None and holder.loop is not None and holder.task != HOST:
                self._need(holder.task, holder.series.whole, self.spans[holder.loop][0])
            if (sender := holder.per_trip) is not None and sender.time is not None:
                self._need(sender.task, sender.rows, sender.time + 0.02, sender.loop)
        for port in self.graph.outputs:
            for holder in self._holders.holding(port.elements):
                self._send(holder, {HOST: np.inf}, [port.elements], port.name)

    def _need(
        self, task: int, table: Array, time: float, loop: Loop | None = None, nest: Compute | None = None
    ) -> None:
        foreign = [holder for holder in self._holders.holding(table) if holder.task != task]
        for holder in foreign:
            when = time if loop is None or holder.loop is loop else self.spans[loop][0]
            tasks = {other.task for other in foreign if other.family is holder.family}
            chained = all(member.task in self.plan.chained for member in holder.family[:-1])
            hub = self._gathered.get(holder)
            if self._lanes and (
                len(tasks) > (1 if chained else min(self._fan_in, CORE_STREAMS) if holder.loop else self._fan_in)
                or (hub is not None and task in (hub.task, *hub.wanted))
            ):
                holder = hub or self._gather(holder.family, when)
            if holder.task != task:
                holder.wanted[task].append((when, nest, table))

    def _ahead_of(self, needed: float) -> float:
        """Just before the whole nest that needs something, so that no share of it waits behind another's results."""
        start = self._nest_starts[bisect_right(self._nest_starts, needed + 0.5) - 1] if needed > -0.5 else 0
        return min(needed, start - 0.4) - 0.05

    def _gather(self, family: list[Holder], needed: float) -> Holder:
        """A core has few ports, so shares pass from holder to holder, and the last one hands them on together."""
        last, rows = family[-1], family[0].rows
        time = self._ahead_of(needed) - 0.05 if last.time is None else last.time
        for sender, receiver in pairwise(family):
            if sender.task != receiver.task:
                self.moves.append(
                    Move(
                        sender.task,
                        rows,
                        rows,
                        time,
                        (last.loop, last.loop),
                        {receiver.task: time},
                        None,
                        last.time is None,
                    )
                )
            rows = np.vstack([rows, receiver.rows])
        in_order = sorted(family, key=lambda member: member.rows.max())
        hub = Holder(last.task, np.vstack([member.rows for member in in_order]), time + 0.01, last.loop)
        self._gathered |= dict.fromkeys(family, hub)
        return hub

    def _deliver(self, holder: Holder) -> None:
        groups = [[task] for task in holder.wanted]
        if holder.task == HOST and self._lanes:
            groups = self._by_share(holder)
        elif self._lanes and groups:
            groups = [list(holder.wanted)]
        for tasks in groups:
            needs = {task: min(time for time, _, _ in holder.wanted[task]) for task in tasks}
            uses = [(nest, table) for task in tasks for _, nest, table in holder.wanted[task]]
            if holder.task == HOST or holder.series is not None:
                rows = self._layout([(nest, translate(table, holder.rows, holder.rows)) for nest, table in uses])
                sent = rows if holder.series is None else _all_trips(rows, holder.series)
                self.moves.append(
                    Move(
                        holder.task,
                        sent,
                        rows,
                        self._ahead_of(min(needs.values())),
                        (None, holder.loop),
                        needs,
                        holder.port,
                    )
                )
            else:
                self._send(holder, needs, [table for _, table in uses])

    def _by_share(self, holder: Holder) -> list[list[int]]:
        """The host may split an input among ports, but never send an element twice."""
        shares, own = defaultdict[bytes, list[int]](list), Locator[None]()
        own.define(holder.rows, None)
        for task, uses in holder.wanted.items():
            used = np.concatenate([table.ravel() for _, _, table in uses])
            shares[np.unique(used[own.owners(used) == 0]).astype(np.int32).tobytes()].append(task)
        everything = np.frombuffer(b"".join(shares), np.int32)
        return list(shares.values()) if np.unique(everything).size == everything.size else [list(holder.wanted)]

    def _send(self, holder: Holder, needs: dict[int, float], tables: list[Array], port: str | None = None) -> None:
        rows, sender = holder.rows, holder.per_trip or holder
        if self._lanes and holder.per_trip is None:
            rows = rows[np.isin(rows, np.concatenate([table[table != PAD] for table in tables])).any(1)]
        time = self._ahead_of(min(needs.values())) if holder.time is None else holder.time + 0.03
        sent = rows if holder.per_trip is None else sender.rows
        self.moves.append(Move(holder.task, sent, rows, time, (sender.loop, holder.loop), needs, port))


def _all_trips(rows: Array, series: Series) -> Array:
    """The beats of a whole sequence, given those of one item."""
    places = translate(rows, series.item, np.arange(series.item.size))
    picked = series.whole.reshape(len(series.whole), -1)[:, places]
    return np.where(places == PAD, PAD, picked).reshape(-1, rows.shape[1])
