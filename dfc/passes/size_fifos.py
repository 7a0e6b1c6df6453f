"""dfc-size-fifos"""

from collections import Counter
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.analysis.design import DesignModel
from dfc.analysis.links import is_shared, tile_of
from dfc.analysis.memory import buffers_of, in_memory, memory_map
from dfc.dialects.common import ints, ints_of
from dfc.hardware.devices import DMA_CHANNELS, VECTOR_BYTES, Tile
from dfc.hardware.fifo_sizing import THOROUGH, size_fifos
from dfc.hardware.routing import distance
from dfc.hardware.tile_memory import Memories, Region
from dfc.support.errors import FitError


@dataclass(frozen=True)
class SizeFifosPass(ModulePass):
    """Gives each channel the smallest depths at which the design is as fast as with unbounded FIFOs.

    Depths that the IR already has are kept; if they deadlock, that is an error.
    """

    name = "dfc-size-fifos"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        size_design(DesignModel(op))


def size_design(model: DesignModel, effort: int = THOROUGH) -> None:
    depths = iter(size_fifos(model.sample, effort))
    for channel in model.channels:
        channel.depths = ints(next(depths) for _ in channel.readers)
    if model.target.kind == "aie":
        _place_deep_fifos(model)


def _place_deep_fifos(model: DesignModel) -> None:
    """Each takes memory, and a DMA channel in both directions, in a tile near its reader."""
    if not any(in_memory(depth) for channel in model.channels for depth in ints_of(channel.depths)):
        return
    memories, array, fifos = Memories(), model.target.array, Counter[Tile]()
    for (column, row, offset), size, kind in memory_map(model.module):
        memories.assign(Region(kind, size, offset=offset), [(column, row)])
        fifos[column, row] += kind == "fifo"
    carried = (op for channel in model.channels if not is_shared(channel) for op in buffers_of(channel).values())
    buffers = Counter((ints_of(op.at)[:2], op.writes) for op in carried)
    everywhere = [(column, row) for column in range(array.columns) for row in range(array.rows)]
    for channel in (channel for channel in model.channels if channel.fifos is None):
        places: list[int] = []
        for reader, depth in zip(channel.readers, ints_of(channel.depths), strict=True):
            if not in_memory(depth):
                continue
            fifo, near = Region("fifo", depth * VECTOR_BYTES), tile_of(channel, reader)
            for tile in sorted(
                everywhere, key=lambda t, near=near: distance(t, near) + 4 * (t not in memories.regions)
            ):
                busy = fifos[tile] + max(buffers[tile, False], buffers[tile, True])
                if busy < DMA_CHANNELS and memories.assign(fifo, [tile]):
                    if memories.lay_out(tile):
                        fifos[tile] += 1
                        places += [*tile, fifo.offset or 0]
                        break
                    memories.regions[tile].remove(fifo)
            else:
                raise FitError(f"channel {channel.label.data} needs a FIFO of {fifo.size:,} bytes, which no tile holds")
        channel.fifos = ints(places) if places else None
