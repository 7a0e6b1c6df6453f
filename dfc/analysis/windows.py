"""Finds the tensor that an operand's windows slide over, from its table alone."""

from dataclasses import dataclass
from itertools import product
from math import gcd

import numpy as np

from dfc.analysis.graph import Compute
from dfc.support.arrays import PAD, Array, Shape, affine_table


@dataclass(frozen=True)
class Frame:
    """Each element that the windows visit, padding included, in the order in which a stream should bring them."""

    elements: Array
    strides: Shape
    """How far each loop of the nest moves through `elements`."""
    line: int
    pixel: int
    """The elements from one end of the innermost sliding axis to the other, and at each place on it."""


def is_spatial(nest: Compute) -> bool:
    """Whether it runs over positions, as a layer on images does, and so can start before its input is whole."""
    return len(nest.extents) > 2


def usual_strides(places: Array, known: Array) -> Shape:
    """How far each loop mostly moves through `places`, among the `known` entries."""
    strides: list[int] = []
    for loop in range(places.ndim):
        steps = np.diff(places, axis=loop)[np.delete(known, 0, loop) & np.delete(known, -1, loop)]
        strides.append(abs(int(np.partition(steps, steps.size // 2)[steps.size // 2])) if steps.size else 0)
    return tuple(strides)


def _slide(table: Array, real: Array, outer: int, inner: int) -> tuple[int, int] | None:
    """The steps that these two loops take along one axis, if they share one."""
    pairs, known = (np.moveaxis(array, (outer, inner), (-2, -1)) for array in (table, real))
    fullest = np.unravel_index(int(known.sum((-2, -1)).argmax()), pairs.shape[:-2])
    rows, columns = np.nonzero(known[fullest])
    order = np.argsort(pairs[fullest][rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    repeats = np.diff(pairs[fullest][rows, columns]) == 0
    moves, counts = np.unique(np.c_[np.diff(rows), -np.diff(columns)][repeats], axis=0, return_counts=True)
    if not len(moves):
        return None
    down, across = moves[counts.argmax()].tolist()
    if min(down, across) < 1 or not np.array_equal(pairs[..., down:, :-across], pairs[..., :-down, across:]):
        return None
    return across // gcd(down, across), down // gcd(down, across)


def frame_of(table: Array, real: Array, rank: int) -> Frame | None:
    """None if no windows overlap. `real` marks what is not padding; the first `rank` loops give results."""
    loops = [loop for loop, extent in enumerate(table.shape) if extent > 1]
    axes: list[dict[int, int]] = []
    for outer, inner in product((n for n in loops if n < rank), (n for n in loops if n >= rank)):
        if not any(outer in axis or inner in axis for axis in axes) and (steps := _slide(table, real, outer, inner)):
            axes.append({outer: steps[0], inner: steps[1]})
    if not axes:
        return None
    # A loop that slides alone, such as the rows of a window in a share of one row, goes where the source has it.
    last, others = axes[-1], [loop for loop in loops if not any(loop in axis for axis in axes)]
    before = [{loop: 1} for loop in others if loop < min(last) or rank <= loop < max(last)]
    axes = sorted(axes[:-1] + before, key=min) + [last] + [{loop: 1} for loop in others if {loop: 1} not in before]
    strides, size, line, pixel = [0] * table.ndim, 1, 1, 1
    for axis in reversed(axes):
        pixel = size if axis is last else pixel
        for loop, step in axis.items():
            strides[loop] = step * size
        size *= 1 + sum(step * (table.shape[loop] - 1) for loop, step in axis.items())
        line = size if axis is last else line
    if size > table.size:
        return None
    places, elements = affine_table(0, strides, table.shape), np.full(size, PAD, table.dtype)
    elements[places] = table
    return Frame(elements, tuple(strides), line, pixel) if np.array_equal(elements[places], table) else None
