"""A network whose every task and transfer is decided, as plain data, and its IR."""

from dataclasses import dataclass, field

from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnitAttr
from xdsl.ir import Block, Region

from dfc.analysis.graph import Carry, Channel, Graph, Statement, Transfer
from dfc.dialects import la, stream
from dfc.dialects.common import ints, producer
from dfc.hardware.devices import Tile
from dfc.hardware.target import Target
from dfc.passes.writer import GraphWriter
from dfc.support.arrays import Array


@dataclass
class Task:
    label: str
    body: list[Statement]
    location: LocationAttr
    states: list[Carry] = field(default_factory=list[Carry])
    at: Tile | None = None
    overlapped: bool = False
    constants: list[tuple[Array, Array]] = field(default_factory=list[tuple[Array, Array]])
    """Elements that the task defines once for all its nests, and their values."""


@dataclass
class Wiring:
    """Of `graph`, only the ports and the nests of constants and params are used. Tasks may reuse element numbers."""

    graph: Graph
    channels: list[Channel] = field(default_factory=list[Channel])
    host: list[Transfer] = field(default_factory=list[Transfer])
    tasks: list[Task] = field(default_factory=list[Task])
    depths: dict[Channel, int] = field(default_factory=dict[Channel, int])
    """Of the FIFOs that are not left to dfc-size-fifos."""


def write_wiring(wiring: Wiring, target: Target) -> ModuleOp:
    writer = GraphWriter(wiring.graph.elements, Block())
    writer.add(stream.TargetOp(target))
    writer.sources(wiring.graph)
    for channel in wiring.channels:
        writer.declare(channel)
    writer.statements([transfer for transfer in wiring.host if transfer.sends])
    top = writer.block
    for task in wiring.tasks:
        writer.block = Block()
        for elements, values in task.constants:
            writer.add(la.ConstantOp(values), elements)
        writer.step(task.states, task.body)
        op, writer.block, writer.location = stream.TaskOp(task.label, writer.block), top, task.location
        op.at = None if task.at is None else ints(task.at)
        op.overlapped = UnitAttr() if task.overlapped else None
        writer.add(op)
    writer.statements([transfer for transfer in wiring.host if not transfer.sends])
    writer.sinks(wiring.graph)
    for channel, depth in wiring.depths.items():
        assert channel.value is not None
        declared = producer(channel.value, stream.ChannelOp)
        declared.depths = ints(depth for _ in declared.readers)
    return ModuleOp(Region(top))
