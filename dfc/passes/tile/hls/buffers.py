"""What the line buffer between two nests takes, for each pair of ways to unroll them."""

from dataclasses import replace

import numpy as np

from dfc.analysis.graph import Compute
from dfc.passes.tile.hls.options import Options
from dfc.passes.tile.hls.prices import as_area
from dfc.passes.tile.scans import Scan
from dfc.passes.vectorize.hls.steps import loop_order
from dfc.support.arrays import Array, Shape, ceil_div


def _ways(scan: Scan, nest: Compute, options: Options) -> list[tuple[Shape, int]]:
    """Each way's unrolling, and the words that it keeps."""
    spans = dict[tuple[Shape, bool], int]()
    ways: list[tuple[Shape, bool]] = [
        (tuple(u), outer) for u, outer in zip(options.unroll.tolist(), options.reduction_outer.tolist(), strict=True)
    ]
    for unroll, outer in set(ways):
        spans[unroll, outer] = scan.span(unroll, loop_order(replace(nest, reduction_outer=outer)), nest.extents)
    return [(way[0], spans[way]) for way in ways]


def buffer_areas(scan: Scan, nest: Compute, options: Options, widths: Array, bits: int, whole: bool) -> Array:
    """By the producer's way, whose beats have these `widths`, then by the reader's way, and then by resource.

    With `whole`, the producer ends before the reader starts.
    """
    widths, width_of = np.unique(widths, return_inverse=True)
    ways = [
        (tuple(map(min, unroll, scan.extents)), scan.words if whole else span)
        for unroll, span in _ways(scan, nest, options)
    ]
    areas = {way: [as_area(scan.buffer(*way, width, bits)) for width in widths.tolist()] for way in set(ways)}
    return np.array([areas[way] for way in ways]).swapaxes(0, 1)[width_of]


def port_intake(scan: Scan, nest: Compute, options: Options, lanes: int, bits: int) -> tuple[Array, Array]:
    """For each way of a nest that reads a port: the steps that it reads ahead, and the area of its buffer."""
    leads, areas = list[int](), list[Array]()
    for (unroll, span), steps in zip(_ways(scan, nest, options), options.steps.tolist(), strict=True):
        width = scan.port_width(unroll, lanes)
        leads.append(max(scan.reach(unroll) // width, ceil_div(scan.words, width) - steps))
        areas.append(as_area(scan.buffer(unroll, max(span, leads[-1] * width), width, bits)))
    return np.array(leads), np.array(areas)
