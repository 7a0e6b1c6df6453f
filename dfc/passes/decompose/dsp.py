"""The core forms of each `dsp` op."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dfc.analysis.expression import call, read
from dfc.analysis.graph import Carry
from dfc.analysis.reader import GraphReader
from dfc.dialects import dsp
from dfc.dialects.common import int_of, shape_of
from dfc.passes.decompose.la import decompose
from dfc.support.arrays import Array

_TAPS_IN_A_NEST = 16
_JOINED = WeakKeyDictionary[GraphReader, dict[object, Array]]()


def _latest_samples(graph: GraphReader, label: str, block: Array, span: int) -> Array:
    """The `span` samples that end with `block`. Those of earlier invocations become a state."""
    length = block.shape[-1]
    if span <= length:
        return block[..., -span:]
    # Filters of one signal, such as the planes of complex taps, share its history.
    joined, key = _JOINED.setdefault(graph, {}), (block.shape, block.tobytes(), span)
    if key in joined:
        return joined[key]
    history = graph.elements.new((*block.shape[:-1], span - length))
    # The mappers are fastest on a nest that reads one tensor, so the two parts are joined once, on the device.
    join, latest = graph.graph.copy(np.concatenate([history, block], -1), graph.location)
    graph.scope.append(join)
    zeros = graph.elements.constant(np.zeros(history.shape))
    graph.graph.states.append(Carry(label, history, zeros, latest[..., length:], location=graph.location))
    return joined.setdefault(key, latest)


@decompose.register
def _(op: dsp.FirOp, graph: GraphReader, block: Array, taps: Array) -> Sequence[Array]:
    windows = sliding_window_view(_latest_samples(graph, "fir_history", block, op.span), len(taps), -1)
    return graph.compute("fir", [call("sum", read(taps[::-1]) * read(windows))], windows.shape, block.ndim)


@decompose.register
def _(op: dsp.PolyphaseOp, graph: GraphReader, block: Array, taps: Array) -> Sequence[Array]:
    """Each earlier frame is a state. It moves on to the next while it is read for the sum, so no pass shifts them."""
    newest, *older = taps.reshape(-1, op.frame_length)[::-1]
    frames = np.split(block, op.block_length // op.frame_length, -1)[::-1]
    shape, count, totals = frames[0].shape, len(frames), [read(frame) * read(newest) for frame in frames]
    for first in range(0, max(len(older), 1), _TAPS_IN_A_NEST):
        rows = older[first : first + _TAPS_IN_A_NEST]
        line = [*frames, *(graph.elements.new(shape) for _ in rows)]
        for delay, row in enumerate(rows, 1):
            totals = [total + read(frame) * read(row) for total, frame in zip(totals, line[delay:], strict=False)]
        results = graph.compute("polyphase", [*totals, *map(read, line)], shape)
        for frame, following in zip(line[count:], results[count:-count], strict=True):
            zeros = np.broadcast_to(graph.elements.constant(0), shape)
            graph.graph.states.append(Carry("frame", frame, zeros, following, location=graph.location))
        totals, frames = list(map(read, results[:count])), results[-count:]
    return [np.concatenate([total.table for total in totals[::-1]], -1)]


@decompose.register
def _(op: dsp.WindowOp, graph: GraphReader, block: Array) -> Sequence[Array]:
    return [_latest_samples(graph, "window_history", block, op.span)]


@decompose.register
def _(op: dsp.UpsampleOp, graph: GraphReader, block: Array) -> Sequence[Array]:
    result = np.full(shape_of(op.result), graph.elements.constant(0))
    result[..., :: int_of(op.factor)] = block
    return [result]
