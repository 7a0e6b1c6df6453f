"""Readies a nest over an image for an AI Engine: its operand gets its border in memory, and its loops get long."""

from dataclasses import replace
from math import prod

import numpy as np

from dfc.analysis.elements import Kind
from dfc.analysis.expression import retable
from dfc.analysis.graph import Compute
from dfc.analysis.windows import Frame, frame_of, is_spatial, usual_strides
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.memory import CoreBuilder
from dfc.passes.vectorize.aie.nest import lane_loop
from dfc.support.arrays import PAD, Array, Shape, affine_fit, affine_table, ceil_div

SHORT_REDUCTION = 32
"""Up to this many steps become straight-line code, inside the loops over the results."""
_LONGEST_RUN = 3 * LANES


def windowed(core: CoreBuilder, compute: Compute) -> list[Compute]:
    """Nests that do the work of `compute`, whose outputs are addresses."""
    if compute.reduction is None:
        return [compute]
    compute = replace(compute, exprs=retable(compute.exprs, lambda table: _framed(core, compute, table)))
    if lane_loop(compute) >= compute.rank:
        return [compute]
    if not is_spatial(compute):
        return [_by_runs(core, compute)]
    short = prod(compute.extents[compute.rank :]) <= SHORT_REDUCTION and len(compute.extents) > 3
    return _vectors_outermost(_flattened(compute)) if short else [_flattened(compute)]


def _framed(core: CoreBuilder, compute: Compute, table: Array) -> Array:
    """Copy what the windows slide over, if it lacks its border or is in pieces. The windows are never copied."""
    elements = core.elements
    real = elements.where(table, Kind.VARIABLE)
    if not real.any() or (real.all() and (table.ndim - compute.rank < 2 or affine_fit(core.addresses(table)))):
        return table
    frame = frame_of(table, real, compute.rank)
    if frame is None and not is_spatial(compute):
        return table
    frame = frame or _apart(table, usual_strides(core.addresses(table), real))
    places = _lay_out(frame, core.addresses(frame.elements), elements.where(frame.elements, Kind.VARIABLE))
    # A spare row lets a window that starts in the last one load two.
    rows = np.full((places.max() // LANES + 2, LANES), PAD, table.dtype)
    rows.ravel()[places] = frame.elements
    core.repack("lines", rows)
    copies = elements.new(rows.shape, elements.dtype(table))
    core.memory.define(copies, core.memory.holders[-1])
    return copies.ravel()[places[affine_table(0, frame.strides, table.shape)]]


def _apart(table: Array, strides: Shape) -> Frame:
    """Windows that do not overlap are their own frame, in the order in which they lie in memory."""
    loops = sorted(range(table.ndim), key=lambda loop: (0 < strides[loop] < LANES, -strides[loop]))
    steps = {loop: prod(table.shape[inner] for inner in loops[n + 1 :]) for n, loop in enumerate(loops)}
    pixel = prod(extent for extent, stride in zip(table.shape, strides, strict=True) if 0 < stride < LANES)
    return Frame(table.transpose(loops).ravel(), tuple(steps[loop] for loop in range(table.ndim)), pixel, pixel)


def _lay_out(frame: Frame, addresses: Array, real: Array) -> Array:
    """A position for each element of the frame, in the lane that it has now, so that whole rows can be copied."""
    pixels = addresses.reshape(-1, frame.pixel)[real.reshape(-1, frame.pixel).all(1)]
    if len(pixels) and (pixels % LANES == pixels[0] % LANES).all():
        rows = np.unique(pixels[0] // LANES, return_inverse=True)[1]
        if np.unique(pixels[0]).size == frame.pixel and (len(pixels) > 1 or frame.pixel > 1 or frame.line == 1):
            starts = np.arange(addresses.size // frame.pixel)[:, None] * (rows.max() + 1)
            return ((starts + rows) * LANES + pixels[0] % LANES).ravel()
    first = int(real.argmax())
    line = np.arange(frame.line) + (addresses[first] - first % frame.line) % LANES
    return (np.arange(addresses.size // frame.line)[:, None] * ceil_div(line[-1] + 1, LANES) * LANES + line).ravel()


def _regrouped(compute: Compute, extents: Shape) -> Compute:
    """The same reduction, as loops of these extents."""
    rank, old = compute.rank, compute.extents[compute.rank :]

    def regroup(table: Array) -> Array:
        kept = table.shape[:rank]
        if prod(table.shape[rank:]) == 1:
            return table.reshape(kept + (1,) * len(extents))
        return np.broadcast_to(table, kept + old).reshape(kept + extents)

    unroll = compute.unroll[:rank] + (1,) * len(extents)
    return replace(compute, extents=compute.shape + extents, exprs=retable(compute.exprs, regroup), unroll=unroll)


def _flattened(compute: Compute) -> Compute:
    """One loop over all the taps, which is long enough to pipeline, around the channels that one load brings."""
    *outer, run = compute.extents[compute.rank :]
    if outer and run < LANES // 2 and run * outer[-1] <= _LONGEST_RUN:
        run *= outer.pop()
    run = LANES if run % LANES == 0 else run
    steps = prod(compute.extents[compute.rank :])
    return _regrouped(compute, (steps // run, run)) if outer and run <= _LONGEST_RUN else compute


def _by_runs(core: CoreBuilder, compute: Compute) -> Compute:
    """After a flatten, the operand's pixels may each end in a part of a row. Then each is a trip of its own."""
    tables = [table for table in compute.reads if table.size == table.shape[-1] > 1]
    for table in (table for table in tables if core.elements.where(table, Kind.VARIABLE).all()):
        addresses = core.addresses(table).ravel()
        run = int((np.diff(addresses) != 1).argmax()) + 1
        if (
            1 < run <= _LONGEST_RUN
            and run % LANES
            and table.size % run == 0
            and len(compute.extents) == compute.rank + 1
        ):
            runs = addresses.reshape(-1, run)
            if (runs % LANES == np.arange(run) % LANES).all():
                return _regrouped(compute, runs.shape)
    return compute


def _vectors_outermost(compute: Compute) -> list[Compute]:
    """With a short reduction, the loop over a pixel's vectors would be the one to pipeline, and it is short too."""
    last, channels = compute.rank - 1, compute.extents[compute.rank - 1]
    whole = channels // LANES * LANES
    if channels <= LANES:
        return [compute]
    part = compute.portion(last, 0, whole)

    def split(table: Array) -> Array:
        pair = (whole // LANES, LANES) if table.shape[last] > 1 else (1, 1)
        return np.moveaxis(table.reshape(table.shape[:last] + pair + table.shape[last + 1 :]), last, 0)

    extents = whole // LANES, *part.extents[:last], LANES, *part.extents[last + 1 :]
    exprs, outputs = retable(part.exprs, split), list(map(split, part.outputs))
    part = replace(part, extents=extents, rank=last + 2, exprs=exprs, outputs=outputs, unroll=(1, *part.unroll))
    return [part] + [compute.portion(last, whole, channels)] * (whole < channels)
