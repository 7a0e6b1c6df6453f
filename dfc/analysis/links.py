"""What each channel holds on its way to each reader, and how long that takes."""

from dfc.analysis.memory import buffers_of
from dfc.dialects import stream
from dfc.dialects.common import int_of, ints_of, shape_of
from dfc.hardware import aie_core
from dfc.hardware.devices import CASCADE_DEPTH, LANES, PLIO_BITS, SWITCH_FIFO_WORDS, Tile
from dfc.hardware.network import UNBOUNDED, Link
from dfc.hardware.routing import SHIM_ROW, distance
from dfc.support.errors import SourceError

HLS_DEPTH = 2
"""Of a port's register slice, and of the smallest FIFO that can take a beat in every cycle."""


def tile_of(channel: stream.ChannelOp, end: stream.TaskOp | None) -> Tile:
    if (channel.column if end is None else end.at) is None:
        raise SourceError("the design is not placed; run dfc-place first")
    column, row = (int_of(channel.column), SHIM_ROW) if end is None else ints_of(end.at)
    return column, row


def is_shared(channel: stream.ChannelOp) -> bool:
    """Whether it is a buffer that both its ends address, so that it needs no route."""
    places = [acquire.at for acquire in buffers_of(channel).values()]
    return len(places) == 2 and places[0] == places[1] and len(channel.readers) == 1


def tiles_of(channel: stream.ChannelOp) -> list[Tile]:
    """Its ends, the writer first. Where a DMA carries a buffer, they are the memories that hold it."""
    buffers = {} if is_shared(channel) else buffers_of(channel)
    places = {task: (at[0], at[1]) for task, acquire in buffers.items() if (at := ints_of(acquire.at))}
    return [(end and places.get(end)) or tile_of(channel, end) for end in (channel.writer, *channel.readers)]


def port_bits(channel: stream.ChannelOp) -> int:
    return PLIO_BITS if channel.narrow is None else PLIO_BITS // 2


def token_cycles(channel: stream.ChannelOp) -> int:
    """How long it takes to move what one access of an AI Engine channel does: a beat, or a whole buffer."""
    beats = next((shape_of(acquire.result)[0] for acquire in buffers_of(channel).values()), 1)
    return LANES * beats * PLIO_BITS // port_bits(channel)


def links_of(target: str, op: stream.ChannelOp, channel: int, actors: list[int]) -> list[Link]:
    """`channel` and `actors` number the channel and its readers. Depths that the IR has are fixed."""
    if target == "aie":
        return _aie_links(op, channel, actors)
    writer, links = op.writer, list[Link]()
    for n, (reader, actor) in enumerate(zip(op.readers, actors, strict=True)):
        pinned, at_edge = ints_of(op.depths)[n : n + 1], None in (writer, reader)
        least, most = (pinned or (HLS_DEPTH,) * at_edge) * 2 or (HLS_DEPTH, UNBOUNDED)
        links.append(Link(channel, actor, 1, 0, least, most))
    return links


def _aie_links(op: stream.ChannelOp, channel: int, actors: list[int]) -> list[Link]:
    if op.kind.data == "cascade":
        return [Link(channel, actors[0], aie_core.CASCADE_CYCLES, CASCADE_DEPTH, 0, 0)]
    (source, *sinks), writer, cycles, links = tiles_of(op), op.writer, token_cycles(op), list[Link]()
    if is_shared(op):
        return [Link(channel, actors[0], 0, 1, 0, 0)]
    for n, (reader, sink, actor) in enumerate(zip(op.readers, sinks, actors, strict=True)):
        switches = distance(source, sink) + 1
        latency = switches * aie_core.SWITCH_CYCLES + aie_core.CROSSING_CYCLES * (None in (writer, reader))
        if op.kind.data == "stream":
            # A FIFO in memory drops TLAST, which an output needs.
            most = SWITCH_FIFO_WORDS // LANES if reader is None else UNBOUNDED
            latency += (cycles - LANES) * (writer is None)
            links.append(Link(channel, actor, latency, switches, *(ints_of(op.depths)[n : n + 1] * 2 or (0, most))))
        else:
            # A token stands for a half that is full and not yet acquired.
            latency += cycles * (reader is not None)
            links.append(Link(channel, actor, latency, 1 + bool(writer and reader), 0, 0, cycles))
    return links
