"""Describes a set of steps, such as those in which a tap lies inside an image, by ranges of a pipeline's counters."""

from itertools import combinations
from math import gcd
from typing import NamedTuple

from dfc.support.arrays import Array, Shape, affine_table


class Bound(NamedTuple):
    """A weighted sum of the counters lies from `first` to `last`."""

    weights: Shape
    first: int
    last: int


def bounds_of(flags: Array, known: Array, strides: Shape | None = None) -> list[Bound] | None:
    """Bounds that all hold just where `flags` does, among the `known` steps. None if this finds no such bounds.

    Two counters are added up only in the ratio of their `strides`, as a position and its offset in a window are.
    """
    axes = [axis for axis, extent in enumerate(flags.shape) if extent > 1]
    sums = [{axis: 1} for axis in axes]
    for a, b in combinations(axes, 2) if strides else ():
        if strides and min(strides[a], strides[b]) > 0:
            sums.append({axis: strides[axis] // gcd(strides[a], strides[b]) for axis in (a, b)})
    bounds, left = list[Bound](), known.copy()
    for terms in sums:
        if not (left & ~flags).any():
            break
        weights = tuple(terms.get(axis, 0) for axis in range(flags.ndim))
        values = affine_table(0, weights, [n if axis in terms else 1 for axis, n in enumerate(flags.shape)])
        reached = values[flags.any(tuple(axis for axis in range(flags.ndim) if axis not in terms), keepdims=True)]
        outside = (values < reached.min()) | (values > reached.max())
        if (left & outside).any():
            bounds.append(Bound(weights, int(reached.min()), int(reached.max())))
            left &= ~outside
    return None if (left & ~flags).any() else bounds
