"""dfc-place"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.passes import ModulePass

from dfc.analysis.cores import rivalries
from dfc.analysis.design import DesignModel, beats_at_edge, summary_alone
from dfc.analysis.memory import buffers_of, footprint, locks_of
from dfc.analysis.tasks import byte_size
from dfc.dialects import adf, kernel, stream
from dfc.dialects.common import Ints, int_of, integer, ints, ints_of, ops_in, users
from dfc.dialects.locations import describe
from dfc.hardware.aie_core import time_core
from dfc.hardware.devices import HEAP_BYTES, STACK_BYTES
from dfc.hardware.placement import Core, Net, place
from dfc.hardware.tile_memory import Region
from dfc.support.errors import SourceError

_SPILLS_IN_DEFAULT_STACK = STACK_BYTES // 2


@dataclass(frozen=True)
class PlacePass(ModulePass):
    """Gives each AI Engine task a tile, each array an address and each port a column, and checks the routes.

    Locations that the IR already has are kept.
    """

    name = "dfc-place"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if stream.target_of(op).kind != "aie":
            raise SourceError("dfc-place applies only to the aie target")
        place_design(op)


def _region(name: str, size: int, at: Ints | None, half: int = 0, locks: int = 0) -> Region:
    pin = ints_of(at)
    return Region(name, size, (pin[0], pin[1]), pin[2 + half], locks) if pin else Region(name, size, locks=locks)


def _address(*regions: Region) -> Ints:
    return ints([*(regions[0].tile or ()), *(region.offset or 0 for region in regions)])


def _stack(task: stream.TaskOp, spill_bytes: int) -> tuple[adf.StackOp, Region]:
    name, block = f"the stack of task {task.label.data}", task.body.block
    for pinned in ops_in(block, adf.StackOp):
        return pinned, _region(name, pinned.size, pinned.at)
    size = STACK_BYTES + max(spill_bytes - _SPILLS_IN_DEFAULT_STACK, 0)
    stack = adf.StackOp(size, HEAP_BYTES, (0, 0, 0))
    block.add_op(stack)
    return stack, Region(name, stack.size)


def _core(task: stream.TaskOp, regions: list[Region]) -> Core:
    pin = ints_of(task.at)
    return Core(task.label.data, regions, (pin[0], pin[1]) if pin else None, describe(task.location))


def _nets(module: ModuleOp, cores: dict[stream.TaskOp, Core]) -> dict[stream.ChannelOp, Net]:
    nets: dict[stream.ChannelOp, Net] = {}
    for channel in stream.channels_of(module):
        label, ends = channel.label.data, [end and cores[end] for end in (channel.writer, *channel.readers)]
        column = None if channel.column is None else int_of(channel.column)
        narrow, traffic = channel.narrow is not None, beats_at_edge(channel)
        nets[channel] = Net(label, channel.kind.data, ends[0], ends[1:], column, narrow=narrow, traffic=traffic)
        for task, acquire in sorted(buffers_of(channel).items(), key=lambda pair: not pair[1].writes):
            ping, pong = (_region(f"buffer {label}", byte_size(acquire.result), acquire.at, half, 1) for half in (0, 1))
            nets[channel].halves[cores[task]] = ping, pong
    return nets


def place_design(module: ModuleOp) -> DesignModel:
    """Gives the timing model of the placed design."""
    design = DesignModel(module)
    kinds, target = design.kinds, design.target
    summaries = {task: summary_alone(task) for task in design.bodies} if design.trains else design.bodies
    spills = {model: time_core(body).spill_bytes for model, body in summaries.items()}
    cores: dict[stream.TaskOp, Core] = {}
    regions: dict[kernel.ArrayOp | adf.StackOp, Region] = {}
    for task, model in kinds.models.items():
        mine: dict[kernel.ArrayOp | adf.StackOp, Region] = dict([_stack(task, spills[model])])
        for array in ops_in(task.body.block, kernel.ArrayOp):
            name = f"the {array.label.data} array of task {task.label.data}"
            mine[array] = _region(name, footprint(array), array.at, locks=locks_of(array))
        cores[task] = _core(task, list(mine.values()))
        regions |= mine
    nets = _nets(module, cores)
    rivals = {model: rivalries(body) for model, body in summaries.items()}
    for task, core in cores.items():
        held: dict[object, Sequence[Region]] = {}
        for theirs, own in kinds.counterparts(task).items():
            if isinstance(op := own.owner, kernel.ArrayOp | stream.ChannelOp):
                held[theirs] = [regions[op]] if isinstance(op, kernel.ArrayOp) else nets[op].halves.get(core, ())
        pairs = rivals[kinds.models[task]].items()
        core.rivals = [(*pair, cycles) for (a, b), cycles in pairs for pair in product(held[a], held[b])]
    # Only latency depends on the length of streams.
    enough = target.budget["tiles"] if target.goal == "latency" else 0
    place(target.array, list(cores.values()), list(nets.values()), enough)
    for task, core in cores.items():
        task.at = ints(core.at)
    for op, region in regions.items():
        op.at = _address(region)
    for channel, net in nets.items():
        channel.column = None if net.column is None else integer(net.column)
        channel.narrow = UnitAttr() if net.narrow else None
        for acquire in users(channel.result, adf.AcquireOp):
            if (task := stream.task_of(acquire)) is not None:
                acquire.at = _address(*net.halves[cores[task]])
    return design
