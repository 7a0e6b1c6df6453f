"""How a nest scans a tensor that streams into it on an FPGA: the beats that suit it, and what its line buffer takes."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import gcd, prod

import numpy as np

from dfc.analysis.windows import usual_strides
from dfc.hardware.hls_storage import Resources, array_cost, best_storage, multiplexer_luts
from dfc.support.arrays import Array, Shape, affine_table, ceil_div, next_power_of_two

_ADDRESS_LUTS = 32


@dataclass(frozen=True)
class Scan:
    """Each loop moves through the stream by its stride. Along a loop that the operand ignores, its extent is 1."""

    extents: Shape
    strides: Shape
    rank: int
    words: int
    bordered: bool

    @staticmethod
    def of(places: Array, known: Array, rank: int) -> "Scan":
        """`places` are the positions of the `known` entries in the stream. Irregular ones give their usual stride."""
        return Scan(places.shape, usual_strides(places, known), rank, int(places[known].max()) + 1, not known.all())

    def moves(self, unroll: Shape, loops: range) -> list[int]:
        """The words by which a step of each of these loops moves on, if it has more than one."""
        return [unroll[n] * self.strides[n] for n in loops if unroll[n] < self.extents[n]]

    def reach(self, unroll: Shape) -> int:
        """The words that must have come before the first step."""
        return 1 + sum((min(u, n) - 1) * s for u, n, s in zip(unroll, self.extents, self.strides, strict=True))

    def port_width(self, unroll: Shape, most: int) -> int:
        """The widest beat in which a window's words keep their lanes as it moves."""
        across, along = (self.moves(unroll, loops) for loops in (range(self.rank), range(self.rank, len(unroll))))
        widths = range(1, min(most, self.words, prod(map(min, unroll, self.extents))) + 1)
        return max(w for w in widths if gcd(*across) % w == 0 and all(m % w == 0 or w % m == 0 for m in along if m))

    def span(self, unroll: Shape, order: list[int], extents: Shape) -> int:
        """About the most words that are in use at a time, if the loops of a nest of `extents` run in this order."""
        order = [loop for loop in order if unroll[loop] < extents[loop]]
        outer_move = 0
        for n, loop in enumerate(order):
            inner = self.reach(tuple(extents[m] if m in order[n + 1 :] else u for m, u in enumerate(unroll)))
            move = unroll[loop] * self.strides[loop]
            if move < inner:  # this loop comes back to what its last trip read
                return min(inner + max(outer_move - extents[loop] * self.strides[loop], 0), self.words)
            outer_move = move
        return self.reach(unroll)

    def buffer(self, unroll: Shape, span: int, width: int, bits: int) -> Resources:
        """What it takes to keep `span` words that come `width` at a time, and to read them."""
        return _buffer(self, tuple(map(min, unroll, self.extents)), span, width, bits)


@lru_cache(1024)
def _lanes(scan: Scan, unroll: Shape) -> tuple[Array, int, int]:
    """A step's distinct words, what its moves are a multiple of, and the length of its aligned runs of words."""
    offsets = np.unique(affine_table(0, scan.strides, unroll))
    move = gcd(*scan.moves(unroll, range(len(unroll))))
    breaks = np.flatnonzero(np.diff(offsets) > 1)
    run = gcd(move, int(offsets[-1]) + 1, *(offsets[breaks] + 1).tolist(), *offsets[breaks + 1].tolist())
    return offsets, move, run


@lru_cache(4096)
def _buffer(scan: Scan, unroll: Shape, span: int, width: int, bits: int) -> Resources:
    offsets, move, run = _lanes(scan, unroll)
    cost = Counter(lut=bits * len(offsets) * scan.bordered)
    if run > width and run % width == 0 and span < scan.words and best_storage(ceil_div(span, width), 1) != "registers":
        width = run
        cost["ff"] += bits * width
    slots = min(next_power_of_two(ceil_div(span, width)), ceil_div(scan.words, width))
    shifts, storage = width // gcd(move, width), best_storage(slots, width)
    readers = len(np.unique(offsets // width)) if shifts == 1 else len(offsets) // gcd(run, width)
    cost["lut"] += multiplexer_luts(shifts, bits * len(offsets)) + _ADDRESS_LUTS * readers * (move > 0)
    cost["lut"] += multiplexer_luts(slots, bits * width) * readers * (storage == "registers" and move > 0)
    return cost + array_cost(storage, slots, width, True, readers, bits)
