"""Where the params of a design that trains lie in the words that load them and read them back."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp

from dfc.dialects import kernel, stream
from dfc.dialects.common import shape_of
from dfc.dialects.la.training import Storage
from dfc.runtime.manifest import Block
from dfc.support.arrays import PAD, ceil_div
from dfc.support.training import BURST_WORDS


def service_channels(module: ModuleOp) -> list[stream.ChannelOp]:
    """From the host, through every core, and back."""
    channels = {channel.writer: channel for channel in stream.channels_of(module) if channel.service is not None}
    chain = [channels[None]] if channels else []
    while chain and (reader := chain[-1].readers[0]) is not None:
        chain.append(channels[reader])
    return chain


def loaded_arrays(module: ModuleOp) -> dict[kernel.ArrayOp, bool]:
    """Each with whether it holds trained weights. Those come last, and on an AI Engine each kind follows the cores."""
    storage, cores = Storage(module), [channel.writer for channel in service_channels(module)]
    arrays = {
        op: op.initial is not None and bool(storage.behind(op.initial).max() != PAD)
        for op in module.walk()
        if isinstance(op, kernel.ArrayOp) and op.loaded is not None
    }
    order = sorted(arrays, key=lambda array: (arrays[array], cores.index(stream.task_of(array)) if cores else 0))
    return {array: arrays[array] for array in order}


def image_of(module: ModuleOp, arrays: dict[kernel.ArrayOp, bool], params: Sequence[Sequence[str]]) -> list[Block]:
    blocks, hls = list[Block](), stream.target_of(module).kind == "hls"
    for (array, weights), names in zip(arrays.items(), params, strict=True):
        rows, lanes = shape_of(array.result)
        stride = ceil_div(lanes, BURST_WORDS) * BURST_WORDS if hls else lanes
        blocks.append(Block(sum(block.words for block in blocks), rows, lanes, stride, weights, names))
    return blocks
