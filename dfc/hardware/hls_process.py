"""Schedules an HLS process, as Vitis HLS would: its cycles, its channel accesses and its resources."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log

import numpy as np

from dfc.hardware.hls_operators import Cost, Operators, whole_cycles
from dfc.hardware.hls_storage import Resources, array_cost, best_ram, delay_cost, multiplexer_luts
from dfc.hardware.summary import Loop, Memory, Op, Trace, circuit, longest_path, operations

_CALL_CYCLES = 2
"""Vitis HLS makes a module of each pipelined loop that shares its function with other loops."""
LOOP_OVERHEAD = _CALL_CYCLES + 1
"""Cycles around such a loop, beyond (trips - 1) * II + depth."""
LOOP_CONTROL = Counter(lut=100, ff=60)
_RAM_PORTS = 2
_FREE = ("constant", "wire", "counter", "carried", "shift")
_NOT_OPERATORS = (*_FREE, "select", "index", "load", "store", "read", "write")
_Operator = tuple[str, bool, int | tuple[int, ...] | None]
"""The arguments of `Operators.cost`."""


@dataclass(frozen=True)
class ProcessTiming:
    trace: Trace
    resources: Resources
    recurrent: bool
    """Whether the process must finish one invocation, or one trip, before it starts the next."""


def time_process(body: Sequence[Op | Loop], operators: Operators) -> ProcessTiming:
    loops = [item for item in body if isinstance(item, Loop)]
    flat = any(loop.repeats for loop in loops)
    process = _Process(operators, _CALL_CYCLES * (len(loops) > 1 or not all(loop.pipelined for loop in loops)))
    trace = process.loop(loops[0]) if flat else process.sequence(body)
    resources = process.logic + _memories(body)
    for operator, count in process.cores.items():
        cost = operators.cost(*operator)
        resources += Counter(dsp=count * cost.dsp, lut=count * cost.lut, ff=count * cost.ff)
    return ProcessTiming(trace, resources, not flat or trace.cycles > loops[0].trips * loops[0].repeats)


def _memories(body: Sequence[Op | Loop]) -> Resources:
    total, readers = Resources(), _readers(body)
    shifted = {op.memory for op in operations(body) if op.kind == "shift"}
    for memory, count in readers.items():
        if memory in shifted:
            total += delay_cost(memory.rows, memory.lanes * memory.bits)
        elif memory.storage is not None:
            total += array_cost(memory.storage, memory.rows, memory.lanes, memory.written, count, memory.bits)
    return total


def _readers(body: Sequence[Op | Loop]) -> Counter[Memory]:
    """The most reads of each memory in one step."""
    readers = Counter(op.memory for op in body if isinstance(op, Op) and op.kind == "load" and op.memory)
    for loop in body:
        if isinstance(loop, Loop):
            readers |= _readers(loop.body)
    return readers


def _operator(op: Op) -> _Operator:
    return op.kind.removeprefix("fabric_"), op.kind.startswith("fabric_"), op.bits


def _ports(op: Op) -> tuple[Memory, int] | None:
    """The RAM ports that an op competes for, and their number. Reads of our own RAMs get a copy each instead."""
    if op.memory is None or op.memory.storage == "registers":
        return None
    if op.memory.storage is None:
        return op.memory, _RAM_PORTS
    return (op.memory, 1) if op.kind == "store" else None


@dataclass(frozen=True)
class _Schedule:
    start: dict[Op, float]
    end: dict[Op, float]

    @property
    def depth(self) -> int:
        return max(whole_cycles(max(self.end.values(), default=0)), 1)


class _Process:
    def __init__(self, operators: Operators, call_cycles: int) -> None:
        self._operators, self._call_cycles = operators, call_cycles
        self._costs: dict[Op, Cost] = {}
        self.cores = Counter[_Operator]()
        """Loops that run one after another share their operators."""
        self.logic = Resources()

    def sequence(self, body: Sequence[Op | Loop]) -> Trace:
        """The code before, between and after loops takes at least one state each, which also enters or leaves them."""
        trace, straight = Trace(), list[Op]()
        for item in body:
            if isinstance(item, Op):
                straight.append(item)
            else:
                trace, straight = trace.then(self._straight(straight)).then(self.loop(item)), []
        return trace.then(self._straight(straight))

    def loop(self, loop: Loop) -> Trace:
        self.logic += LOOP_CONTROL
        return self._pipeline(loop) if loop.pipelined else self.sequence(loop.body).repeated(loop.trips)

    def _straight(self, ops: Sequence[Op]) -> Trace:
        schedule = self._schedule(ops)
        for cycle in {int(start) for start in schedule.start.values()}:
            self._share([op for op in ops if int(schedule.start[op]) == cycle], 1)
        self._count_logic(ops, schedule)
        return Trace(schedule.depth, _events(ops, schedule.start, 1, 1))

    def _pipeline(self, loop: Loop) -> Trace:
        ops = list(operations(loop.body))
        schedule = self._schedule(ops)
        bounds = [ceil(accesses / ports) for (_, ports), accesses in Counter(filter(None, map(_ports, ops))).items()]
        bounds += [ceil(self._around(circuit(ops, carry)) / carry.distance) for carry in loop.recurrences]
        interval = max([1, *bounds])
        self._share(ops, interval)
        self._count_logic(ops, schedule)
        events = _events(ops, schedule.start, loop.trips, interval)
        if loop.repeats:
            return Trace(loop.trips * interval, events).repeated(loop.repeats)
        return Trace((loop.trips - 1) * interval + schedule.depth + self._call_cycles, events)

    def _around(self, path: Sequence[Op]) -> int:
        """The cycles around a recurrence."""
        if not path:
            return 0
        slow = [cost for cost in map(self._cost, path) if cost.cycles >= 1]
        if len(slow) == 1 and slow[0].running_sum:
            return slow[0].running_sum
        last = longest_path(path, lambda issue, source, op: self._issue(op, self._end(source, issue)))
        return whole_cycles(self._end(path[-1], last))

    def _cost(self, op: Op) -> Cost:
        if op not in self._costs:
            self._costs[op] = self._price(op)
        return self._costs[op]

    def _price(self, op: Op) -> Cost:
        """For all lanes, except that of an operator, which is for one."""
        operators, memory = self._operators, op.memory
        in_registers = memory is not None and memory.storage == "registers"
        if op.kind in _FREE or (op.kind == "store" and in_registers):
            return Cost(0)
        if op.kind == "select" or in_registers:
            return Cost(
                operators.logic * ceil(log(op.ways, 4) - 1e-9), lut=multiplexer_luts(op.ways, op.width * op.lanes)
            )
        if memory is not None:
            access = operators.access(memory.storage or best_ram(memory.rows))
            return Cost(1 + access * (op.kind == "load"), setup=access)
        if op.kind == "index":
            return Cost(operators.adder * (op.ways - 1).bit_length(), lut=16 * max(len(op.inputs), 1))
        return Cost(1) if op.kind in ("read", "write") else operators.cost(*_operator(op))

    def _issue(self, op: Op, ready: float) -> float:
        """An op chains behind its operands if it fits into the rest of their cycle. A core needs a whole one."""
        cost = self._cost(op)
        if cost.setup is None and cost.cycles >= 1:
            return whole_cycles(ready)
        return ceil(ready) if op.guarded or ready % 1 + (cost.setup or cost.cycles) > 1 else ready

    def _end(self, op: Op, issue: float) -> float:
        cost = self._cost(op)
        return (issue if cost.setup is None else floor(issue)) + cost.cycles

    def _schedule(self, ops: Sequence[Op]) -> _Schedule:
        schedule, taken = _Schedule({}, {}), Counter[tuple[Memory, int]]()
        for op in ops:
            start = self._issue(op, max((schedule.end.get(source, 0) for source in op.inputs), default=0))
            if ports := _ports(op):
                memory, count = ports
                while taken[memory, int(start)] == count:
                    start = int(start) + 1
                taken[memory, int(start)] += 1
            schedule.start[op], schedule.end[op] = start, self._end(op, start)
        return schedule

    def _share(self, ops: Sequence[Op], cycles: int) -> None:
        """Provide the operators to start all of `ops` within so many cycles."""
        lanes = Counter[_Operator]()
        for op in ops:
            if op.kind not in _NOT_OPERATORS:
                lanes[_operator(op)] += op.lanes
        needed = Counter({operator: ceil(count / cycles) for operator, count in lanes.items()})
        self.logic["lut"] += (needed & self.cores).total() * multiplexer_luts(2, 2 * 32)  # a reused operator's inputs
        self.cores |= needed

    def _count_logic(self, ops: Sequence[Op], schedule: _Schedule) -> None:
        """Multiplexers, addresses, and the registers that hold a value until its last use."""
        self.logic["lut"] += sum(self._cost(op).lut for op in ops if op.kind in _NOT_OPERATORS)
        needed: dict[Op, float] = {}
        for op in reversed(ops):
            use = needed.get(op, 0) if op.kind == "wire" else schedule.start[op]
            for source in op.inputs:
                needed[source] = max(needed.get(source, 0), use)
        early: set[Op] = set()  # values that cannot simply be fetched later
        for op in ops:
            if op.kind == "read" or not early.isdisjoint(op.inputs):
                early.add(op)
                if op.kind not in ("wire", "store"):
                    # Integer logic ends within a cycle, and is registered wherever a clock edge then passes.
                    ready = schedule.end[op] if op.bits is None else ceil(schedule.end[op]) - 1
                    self.logic += delay_cost(max(int(needed.get(op, 0) - ready), 0), op.width * op.lanes)


def _events(ops: Sequence[Op], start: dict[Op, float], trips: int, interval: int) -> np.ndarray:
    rows = [Trace().events]
    for op in ops:
        if op.channel is not None:
            steps = np.arange(trips) if op.steps is None else op.steps
            rows.append(
                np.outer(steps, [interval, 0, 0, 0]) + np.array([0, op.channel, op.kind == "write", int(start[op])])
            )
    events = np.vstack(rows)
    return events[np.argsort(events[:, 0], kind="stable")]
