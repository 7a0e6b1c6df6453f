"""Schedules a kernel on one AI Engine core. `docs/timing-model.md` gives the source of each figure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

import numpy as np

from dfc.hardware.devices import LANES, VECTOR_BYTES
from dfc.hardware.summary import Loop, Memory, Op, Recurrence, Trace, circuit, longest_path, operations

RESULT_LATENCY = 8  # from a float result or a load to a multiplier, or to anything else
ACCUMULATOR_LATENCY = 2  # from a float result to the accumulator input of the next instruction
LOCK_CYCLES = 7
CALL_CYCLES = 53 - 2 * LOCK_CYCLES  # measured for a kernel with two windows, less its two acquires
BRANCH_CYCLES = 6  # a jump and its five delay slots, which other instructions may share
SWITCH_CYCLES = 4
CASCADE_CYCLES = 4  # unconfirmed: a cycle for each of its FIFO entries
CROSSING_CYCLES = 8  # unconfirmed: two cycles of the PL clock, at a port
STREAM_BEAT_CYCLES = LANES

_REGISTERS = 8 - 2  # two take loads
_SLOTS = {"load": 2, "move": 2}
BUNDLE_BYTES, _NOP_BYTES, _RUNTIME_BYTES = 16, 4, 2048


@dataclass(frozen=True)
class _Instruction:
    latency: int = 0
    slots: tuple[str, ...] = ()
    cycles: int = 1
    """How long it holds its slots."""
    makes_vector: bool = False


_INSTRUCTIONS = {
    "float": _Instruction(RESULT_LATENCY, ("vector",), makes_vector=True),
    "compare": _Instruction(RESULT_LATENCY, ("vector",)),
    "select": _Instruction(2, ("vector",), makes_vector=True),
    "integer": _Instruction(2, ("vector",), makes_vector=True),
    "integer_compare": _Instruction(2, ("vector",)),
    "shift": _Instruction(3, ("shifter", "move"), makes_vector=True),
    "lanewise": _Instruction(1 + LANES + 4, ("scalar", "move"), LANES, makes_vector=True),
    "index": _Instruction(1, ("scalar",)),
    "load": _Instruction(RESULT_LATENCY, ("load",)),
    "store": _Instruction(1, ("store",)),
    "read": _Instruction(STREAM_BEAT_CYCLES, ("port",), STREAM_BEAT_CYCLES, makes_vector=True),
    "write": _Instruction(STREAM_BEAT_CYCLES, ("port",), STREAM_BEAT_CYCLES),
    "cascade_read": _Instruction(1, ("port",), makes_vector=True),
    "cascade_write": _Instruction(1, ("port",)),
    "acquire": _Instruction(LOCK_CYCLES),
    "release": _Instruction(1),
    "separator": _Instruction(),
    "wire": _Instruction(),
    "carried": _Instruction(),
}
_BARRIERS = ("acquire", "release", "separator")


@dataclass(frozen=True)
class CoreTiming:
    trace: Trace
    program_bytes: int
    spill_bytes: int


def time_core(body: Sequence[Op | Loop]) -> CoreTiming:
    timeline = _Timeline()
    timeline.run(body)
    trace = timeline.trace().then(Trace(CALL_CYCLES))
    return CoreTiming(trace, _RUNTIME_BYTES + timeline.program_bytes, VECTOR_BYTES * timeline.spills)


def _latency(source: Op, user: Op) -> int:
    if source is user.accumulator and source.kind == "float" and user.inputs.count(source) == 1:
        return ACCUMULATOR_LATENCY
    return _INSTRUCTIONS[source.kind].latency


def _carry_latency(recurrence: Recurrence, ops: Iterable[Op]) -> int:
    """From the issue of a carried value's source to its use in the next trip."""
    uses = (op for op in ops if recurrence.use in op.inputs)
    if recurrence.source.kind == "float" and all(op.accumulator is recurrence.use for op in uses):
        return ACCUMULATOR_LATENCY
    return _INSTRUCTIONS[recurrence.source.kind].latency


def _resources(op: Op) -> list[object]:
    slots: list[object] = [(op.channel,) if slot == "port" else slot for slot in _INSTRUCTIONS[op.kind].slots]
    # A bank serves one access in a cycle, and we cannot tell which of an array's banks an access goes to.
    return slots + ([] if op.memory is None else [*op.memory.banks] or [op.memory])


def _room(resource: object) -> int:
    return _SLOTS.get(resource, 1) if isinstance(resource, str) else 1


class _Calendar:
    """The bookings of one slot, port or bank."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._booked: dict[int, int] = {}
        self._after: dict[int, int] = {}
        """For each full cycle, a later one with none free in between, so that a search skips long runs."""

    def first_free(self, cycle: int) -> int:
        after, free = self._after, cycle
        while free in after:
            free = after[free]
        while cycle != free:
            after[cycle], cycle = free, after[cycle]
        return free

    def book(self, cycle: int) -> None:
        self._booked[cycle] = count = self._booked.get(cycle, 0) + 1
        if count == self._room:
            self._after[cycle] = cycle + 1


def _reserve(calendars: Sequence[_Calendar], cycle: int, length: int) -> int:
    """Book the first `length` cycles in a row that all calendars have free."""
    tried = None
    while tried != cycle:
        tried = cycle
        for calendar in calendars:
            for n in range(length):
                cycle = calendar.first_free(cycle + n) - n
    for calendar in calendars:
        for n in range(length):
            calendar.book(cycle + n)
    return cycle


def _bound(load: Counter[object]) -> int:
    """The least II that gives each resource the cycles that it is wanted for."""
    return max((ceil(count / _room(resource)) for resource, count in load.items()), default=1)


class _Timeline:
    """Places each instruction in the first cycle that has its operands and its slots."""

    def __init__(self) -> None:
        self.program_bytes = 0
        self.spills = 0
        self._issue: dict[Op, int] = {}
        self._calendars: dict[object, _Calendar] = {}
        self._needs: dict[tuple[str, int | None, Memory | None], list[_Calendar]] = {}
        self._floor = 0  # nothing more may issue before this
        self._end = 0
        self._last_access = 0
        self._stored: dict[Memory, int] = {}
        """When a pipelined loop has made its last store to each array."""
        self._events = [Trace().events]

    def trace(self) -> Trace:
        return Trace(self._end, np.vstack(self._events))

    def run(self, body: Sequence[Op | Loop]) -> None:
        straight: list[Op] = []
        for item in body:
            if isinstance(item, Op):
                straight.append(item)
                continue
            self._straight(straight)
            straight = []
            self._floor = self._end
            (self._pipelined if item.pipelined else self._rolled)(item)
        self._straight(straight)

    def _needed(self, op: Op) -> list[_Calendar]:
        key = op.kind, op.channel, op.memory
        if key not in self._needs:
            self._needs[key] = [self._calendars.setdefault(name, _Calendar(_room(name))) for name in _resources(op)]
        return self._needs[key]

    def _place(self, ops: Sequence[Op]) -> Trace:
        """Schedule `ops`, and give their channel accesses."""
        events: list[list[int]] = []
        issue = self._issue
        for op in ops:
            instruction, calendars = _INSTRUCTIONS[op.kind], self._needed(op)
            cycle = self._floor if calendars else 0
            for source in op.inputs:
                if source in issue and (ready := issue[source] + _latency(source, op)) > cycle:
                    cycle = ready
            if op.memory is not None:
                cycle = max(cycle, self._stored.get(op.memory, 0))
            if op.kind in _BARRIERS:
                cycle = max(cycle, self._end)
                self._floor = self._end = cycle + instruction.latency
            if op.channel is not None:
                cycle = max(cycle, self._last_access)
            if calendars:
                cycle = _reserve(calendars, cycle, instruction.cycles)
                self._end = max(self._end, cycle + instruction.cycles)
            issue[op] = cycle
            if op.channel is not None:
                self._last_access = cycle
                events.append([cycle, op.channel, op.kind.endswith(("write", "release")), 0])
        return Trace(0, np.array(events, np.int64).reshape(-1, 4))

    def _lifetimes(self, ops: Sequence[Op]) -> list[tuple[int, int]]:
        """When each computed vector holds a register."""
        last_use: dict[Op, int] = {}
        for op in reversed(ops):
            use = last_use.get(op, 0) if op.kind == "wire" else self._issue[op]
            for source in op.inputs:
                last_use[source] = max(last_use.get(source, 0), use)
        made = [op for op in ops if _INSTRUCTIONS[op.kind].makes_vector]
        return [(self._issue[op] + _INSTRUCTIONS[op.kind].latency, last_use.get(op, 0) + 1) for op in made]

    def _straight(self, ops: Sequence[Op]) -> None:
        if not ops:
            return
        before = self._end
        self._events.append(self._place(ops).events)
        changes = sorted(
            change for born, dead in self._lifetimes(ops) if dead > born for change in ((born, 1), (dead, -1))
        )
        spills = max(max(accumulate(step for _, step in changes), default=0) - _REGISTERS, 0)
        self.spills = max(self.spills, spills)
        self._end += 2 * spills  # a store and a load each
        busy = len(
            {self._issue[op] + n for op in ops if self._needed(op) for n in range(_INSTRUCTIONS[op.kind].cycles)}
        )
        self.program_bytes += BUNDLE_BYTES * (busy + 2 * spills) + _NOP_BYTES * max(self._end - before - busy, 0)

    def _pipelined(self, loop: Loop) -> None:
        ops, start = [op for op in loop.body if isinstance(op, Op)], self._floor
        first = self._place(ops)
        load = Counter[object]()
        for op in ops:
            for resource in _resources(op):
                load[resource] += _INSTRUCTIONS[op.kind].cycles
        interval = _bound(load)
        for recurrence in loop.recurrences:
            if path := circuit(ops, recurrence):
                around = longest_path(path, lambda issue, source, op: issue + _latency(source, op))
                interval = max(interval, ceil((around + _carry_latency(recurrence, ops)) / recurrence.distance))
        held = sum(max(dead - born, 0) for born, dead in self._lifetimes(ops))
        spills = max(ceil(held / interval) + len(loop.recurrences) - _REGISTERS, 0)
        self.spills = max(self.spills, spills)
        load.update(load=spills, store=spills)
        interval = max(interval, _bound(load))
        depth = self._end - start
        self.program_bytes += BUNDLE_BYTES * (
            interval + min(2 * max(depth - interval, 0), interval * ceil(depth / interval))
        )
        self._events.append(Trace(interval, first.events).repeated(loop.trips).events)
        self._end += (loop.trips - 1) * interval
        # The hardware loop ends here. What is left of its trips is straight code, which later instructions may join.
        self._floor = max(min(start + loop.trips * interval, self._end), self._floor + (loop.trips - 1) * interval)
        self._drain(ops, loop.trips, interval)

    def _drain(self, ops: Sequence[Op], trips: int, interval: int) -> None:
        """Move `ops` from a pipeline's first trip to its last, and book the slots that its epilogue takes."""
        for op in ops:
            first, length = self._issue[op], _INSTRUCTIONS[op.kind].cycles
            self._issue[op] = last = first + (trips - 1) * interval
            for cycle in range(last, max(first, self._floor - length), -interval):
                _reserve(self._needed(op), cycle, length)
            if op.channel is not None:
                self._last_access = last
            if op.kind == "store" and op.memory is not None:
                self._stored[op.memory] = max(self._stored.get(op.memory, 0), last + length)

    def _rolled(self, loop: Loop) -> None:
        inner = _Timeline()
        inner.run(loop.body)
        self.program_bytes += inner.program_bytes + BUNDLE_BYTES * 2
        self.spills = max(self.spills, inner.spills)
        carried = [recurrence for recurrence in loop.recurrences if recurrence.source in inner._issue]
        ready = [inner._issue[each.source] + _carry_latency(each, operations(loop.body)) for each in carried]
        # The jump issues among the trip's last instructions, but not before an inner loop or a lock is over.
        trip = max(inner._end, inner._floor + BRANCH_CYCLES, *ready)
        trace = Trace(self._end).then(Trace(trip, inner.trace().events).repeated(loop.trips))
        self._events.append(trace.events)
        self._floor = self._end = trace.cycles
        self._issue |= {each.source: self._end - trip + inner._issue[each.source] for each in carried}
