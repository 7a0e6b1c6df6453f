"""Times a whole vectorised design, and counts what it uses."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from dfc.analysis.cores import CoreTimer
from dfc.analysis.links import HLS_DEPTH, links_of, token_cycles
from dfc.analysis.memory import locks_of, memory_map, reloadable_arrays
from dfc.analysis.tasks import Body, summarise
from dfc.analysis.update import time_update
from dfc.analysis.widths import Widths
from dfc.dialects import entry, kernel, stream
from dfc.dialects.common import int_of, ints_of, lanes_of, ops_in, users
from dfc.dialects.kinds import Kinds
from dfc.dialects.la.training import update_of
from dfc.hardware import aie_core
from dfc.hardware.devices import PROGRAM_BYTES
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_CONTROL, time_process
from dfc.hardware.hls_storage import Resources, fifo_cost
from dfc.hardware.network import Actor, Link, Network, Timing
from dfc.hardware.summary import Loop, Op, Trace
from dfc.support.errors import FitError, SourceError

_SAMPLE_TRIPS = 48
"""A much longer sequence is run at this length and at twice it, and the times are extrapolated."""
_MIXED_SAMPLE_TRIPS = 1024
"""The same for run-time loops of unequal trips, all cut in proportion. The longest still outlasts any left whole."""


class ProgramTooLong(FitError):
    """A kernel exceeds the program memory of its core."""


@dataclass(frozen=True)
class Figures:
    latency: int
    interval: int
    resources: dict[str, int]


def beats_at_edge(channel: stream.ChannelOp) -> int:
    """The beats that a port carries in each invocation."""
    accesses = users(channel.result, stream.Access)
    return sum(op.beats for op in accesses if isinstance(op.parent_op(), ModuleOp))


def _carries(op: Operation) -> bool:
    """Whether it is a state, or a loop over a sequence."""
    return isinstance(op, kernel.ForOp) or (isinstance(op, kernel.ArrayOp) and op.is_stored and op.initial is not None)


class DesignModel:
    """The timing model's view of a module. It may be made before the module has its locations and FIFO depths."""

    def __init__(self, module: ModuleOp, batch: bool = False) -> None:
        """With `batch`, an invocation is a whole training batch of one sample."""
        self._batch, self.trains = batch, update_of(module) is not None
        self.module, self.target = module, stream.target_of(module)
        self.tasks, self.channels = stream.tasks_of(module), stream.channels_of(module)
        self.recurrent: set[str] = set()
        self._logic: dict[stream.TaskOp, Resources] = {}
        numbers: dict[SSAValue, int] = {channel.result: n for n, channel in enumerate(self.channels)}
        self.kinds = Kinds(module)
        self._cores = CoreTimer(self.kinds, numbers)
        kind, points = self.target.kind, ("command", "start", "update") if batch else ()
        self.bodies = {task: summarise(task, kind, numbers, points) for task in self.tasks if task.like is None}
        """The step of each task that has code of its own."""
        self._trips = max((_sequence_length(item) for body in self.bodies.values() for item in body), default=0)
        loops = (loop for task in self.tasks for loop in ops_in(task.body.block, kernel.ForOp))
        self._mixed = any(loop.count and int_of(loop.trips) != self._trips for loop in loops)
        self._sample_trips = _MIXED_SAMPLE_TRIPS if self._mixed else _SAMPLE_TRIPS

    @cached_property
    def network(self) -> Network:
        return self._network(self._trips)

    @cached_property
    def sample(self) -> Network:
        """The network, with a long sequence cut short if only loops over it and the host pass its items."""
        if self._trips <= 3 * self._sample_trips:
            return self.network
        short = self._network(self._sample_trips)
        return short if short.balanced else self.network

    def _network(self, trips: int) -> Network:
        cut = _in_proportion if self._mixed else _with_length
        bodies = {task: [cut(op, self._trips, trips) for op in body] for task, body in self.bodies.items()}
        actors = [
            Actor(task.label.data, self._trace(task, bodies[model], trips)) for task, model in self.kinds.models.items()
        ]
        places: dict[stream.TaskOp | None, int] = {task: n for n, task in enumerate(self.tasks)}
        links: list[Link] = []
        for n, channel in enumerate(self.channels):
            writer, readers = channel.writer, channel.readers
            if writer is None or None in readers:
                accesses = actors[places[writer or readers[0]]].trace.events[:, 1] == n
                cycles = token_cycles(channel) if self.target.kind == "aie" else 1
                trace = Trace(cycles, np.array([[0, n, writer is None, 0]], np.int64)).repeated(int(accesses.sum()))
                places[None] = len(actors)
                actors.append(Actor(channel.label.data, trace, "output" if writer else "input"))
            links += links_of(self.target.kind, channel, n, [places[reader] for reader in readers])
        return Network(actors, links)

    def _trace(self, task: stream.TaskOp, body: Body, trips: int) -> Trace:
        if self.target.kind == "hls":
            if self._batch:  # the update waits until every pipeline has drained
                body = [
                    replace(item, repeats=0) if isinstance(item, Loop) and item.repeats == 1 else item for item in body
                ]
            process = time_process(body, Operators.of(self.target))
            self._logic[task] = process.resources
            for _ in reloadable_arrays(task):  # a loop on each side of the FIFO from the load port
                self._logic[task] += LOOP_CONTROL + LOOP_CONTROL + fifo_cost(HLS_DEPTH, 32)
            if process.recurrent and any(map(_carries, task.walk())):
                self.recurrent.add(task.label.data)
            return process.trace
        core = self._cores.time(task, body, trips)
        check_program(task, core.program_bytes)
        if self.trains and not self._batch:  # one call runs a whole batch
            return replace(core.trace, cycles=core.trace.cycles - aie_core.CALL_CYCLES + aie_core.BRANCH_CYCLES)
        locks = sum(map(locks_of, reloadable_arrays(task)))
        return Trace(locks * aie_core.LOCK_CYCLES).then(core.trace)

    def figures(self) -> Figures:
        timing = self.timing()
        resources = self._tiles() if self.target.kind == "aie" else self._fabric()
        return Figures(self._batch_latency() if self.trains else timing.latency, timing.interval, resources)

    def _batch_latency(self) -> int:
        cycles = DesignModel(self.module, batch=True).network.completion(self.depths())
        if cycles is None:
            raise FitError("the design deadlocks in its update")
        return cycles + (self._update[0] if self.target.kind == "hls" else 0)

    @cached_property
    def _update(self) -> tuple[int, Resources]:
        return time_update(self.module, Operators.of(self.target))

    def depths(self) -> list[int]:
        if any(channel.depths is None for channel in self.channels):
            raise SourceError("the channels have no depths; run dfc-size-fifos first")
        return [depth for channel in self.channels for depth in ints_of(channel.depths)]

    def timing(self) -> Timing:
        short = self._time(self.sample)
        if self.sample is self.network:
            return short
        twice, further = self._time(self._network(2 * self._sample_trips)), self._trips / self._sample_trips - 1
        latency, interval = (round(a + further * (b - a)) for a, b in zip(astuple(short), astuple(twice), strict=True))
        return Timing(latency, max(interval, self.network.busiest.trace.cycles))

    def _time(self, network: Network) -> Timing:
        timing = network.time(self.depths())
        if timing is None:
            raise FitError("the design deadlocks at these FIFO depths")
        return timing

    def _fabric(self) -> dict[str, int]:
        total, widths = sum(self._logic.values(), self._update[1]), Widths()
        for channel in self.channels:
            for depth in ints_of(channel.depths):
                total += fifo_cost(depth, widths.bits(channel.result) * lanes_of(channel.beat))
        return {name: total[name] for name in self.target.capacity}

    def _tiles(self) -> dict[str, int]:
        return {
            "tiles": len({ints_of(task.at) for task in self.tasks} | {at[:2] for at, _, _ in memory_map(self.module)}),
            "cores": len(self.tasks),
            "plio_in": sum(channel.writer is None for channel in self.channels),
            "plio_out": sum(None in channel.readers for channel in self.channels),
        }


def _sequence_length(item: Op | Loop) -> int:
    return 0 if not isinstance(item, Loop) else item.repeats if item.pipelined else item.trips


def _with_length(item: Op | Loop, old: int, new: int) -> Op | Loop:
    if not isinstance(item, Loop) or old == new or _sequence_length(item) != old:
        return item
    return replace(item, repeats=new) if item.pipelined else replace(item, trips=new)


def _in_proportion(item: Op | Loop, old: int, new: int) -> Op | Loop:
    if not isinstance(item, Loop) or item.pipelined or old == new or item.trips * _MIXED_SAMPLE_TRIPS % old:
        return item
    return replace(item, trips=item.trips * new // old)


def summary_alone(task: stream.TaskOp) -> Body:
    """An AI Engine task, before the design around it is placed."""
    channels = {access.operands[0]: n for n, access in enumerate(stream.accesses_in(task))}
    return summarise(task, "aie", channels, entry.POINTS)


def check_program(task: stream.TaskOp, size: int) -> None:
    if size > PROGRAM_BYTES:
        needed = f"about {size:,} bytes of program memory"
        raise ProgramTooLong(f"task {task.label.data} needs {needed}; a core has {PROGRAM_BYTES:,}")


def time_alone(task: stream.TaskOp) -> aie_core.CoreTiming:
    return aie_core.time_core(summary_alone(task))
