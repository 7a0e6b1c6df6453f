"""A run of nests over an image on one chain of AI Engine cores, each of which takes a band of lines.

Between nests, the lines that a neighbour needs go down the cascade and up a stream. Or the cores of a band divide its
channels, and then each needs only its own results. A last reduction over the whole image is summed along the cascade,
and what follows it runs on the chain's last core.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.expression import retable
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of, is_spatial
from dfc.hardware.devices import LANES, PROGRAM_BYTES
from dfc.passes.tile.aie.groups import FILL, HOP, ROUTE, Group, Split, Work
from dfc.passes.tile.plan import Piece, Plan
from dfc.passes.tile.relays import rounds
from dfc.passes.tile.splitting import chain
from dfc.passes.vectorize.aie.nest import jam_factor
from dfc.passes.vectorize.aie.windows import SHORT_REDUCTION
from dfc.support.arrays import Array, ceil_div

_LOOP_CYCLES = 3 * FILL


@dataclass(frozen=True)
class Source:
    """What a nest reads of one tensor. A line is a trip of the maker's first loop, or a word of an input."""

    maker: int | None
    first: Array
    last: Array
    """For each trip of the reader's first loop, the lines that it needs."""
    line_words: int
    channelwise: bool
    """Whether each of the reader's channels needs only the same channel."""
    framed: bool
    """Whether the reader copies it, to give it a border."""
    across_lines: int | None
    across_channels: int | None
    """The reduction loop that alone runs through the lines, or the channels."""


@dataclass(frozen=True)
class Layer:
    """`image` says whether the nest can be cut into bands."""

    work: Work
    image: bool
    sources: Sequence[Source]

    @property
    def lines(self) -> int:
        return self.work.nest.extents[0]

    @property
    def vectors(self) -> int:
        """Those of one pixel, which cores can divide."""
        nest = self.work.nest
        return ceil_div(nest.shape[-1], LANES) if nest.rank > 1 and nest.unroll[nest.rank - 1] > 1 else 1


def layers_of(graph: Graph, works: Sequence[Work], plain: Sequence[bool]) -> list[Layer]:
    """`plain` says which nests stand outside every loop and recurrence."""
    made, layers = Locator[int](), list[Layer]()
    for n, work in enumerate(works):
        nest, sources = work.nest, list[Source]()
        for table in (table for table in nest.reads if not graph.elements.is_fixed(table)):
            real, owners = graph.elements.where(table, Kind.VARIABLE), made.owners(table)
            makers = np.array([*made.holders, -1])[owners]
            framed = not real.all() and frame_of(table, real, nest.rank) is not None
            for maker in np.flatnonzero(np.bincount(makers[real] + 1)).tolist():
                places = made.positions(table) if maker else table - table[real & (makers < 0)].min()
                before = works[maker - 1] if maker else None
                sources.append(_source(nest, places, real & (makers == maker - 1), maker, before, framed))
        follows = any(source.maker is not None and layers[source.maker].image for source in sources)
        scans = any(source.last[0] < source.first[-1] for source in sources)
        closes = nest.rank == 1 and any(source.across_lines is not None for source in sources)
        image = plain[n] and not closes and (scans or nest.rank > 1) and (is_spatial(nest) or (follows and scans))
        layers.append(Layer(work, image, sources))
        for output in nest.outputs:
            made.define(output, n)
    return layers


def _source(nest: Compute, places: Array, mine: Array, number: int, before: Work | None, framed: bool) -> Source:
    shape = before.nest.shape if before else (int(places[mine].max()) + 1,)
    lines, channels, others = places // prod(shape[1:]), places % shape[-1], tuple(range(1, places.ndim))
    first, last = lines.min(others, initial=shape[0] - 1, where=mine), lines.max(others, initial=0, where=mine)
    first, last = (np.broadcast_to(ends, nest.extents[:1]) for ends in (first, last))
    own = np.indices(places.shape, sparse=True)[nest.rank - 1]
    channelwise = shape[-1] == nest.shape[-1] and bool((channels == own)[mine].all())

    def alone(index: Array) -> int | None:
        loops = [loop for loop, n in enumerate(index.shape) if n > 1 and np.diff(index, axis=loop).any()]
        return loops[0] if len(loops) == 1 and loops[0] >= nest.rank and mine.all() else None

    words = max(LANES * before.vectors // shape[0], 1) if before else 1
    # A line that lies wholly in the border needs nothing, and goes with the next.
    first, last = np.minimum.accumulate(first[::-1])[::-1], np.maximum.accumulate(last)
    return Source(
        number - 1 if before else None, first, last, words, channelwise, framed, alone(lines), alone(channels)
    )


@dataclass
class Bands(Group):
    """To the groups that follow, it is one column of `bands * slices` cores."""

    bands: int = 1
    slices: int = 1
    cuts: dict[int, Array] = field(default_factory=dict[int, Array])
    """For each nest that is cut into bands, the line at which each starts, and then the number of lines."""
    closing: int | None = None
    """The nest whose reduction is summed along the chain."""
    spread: bool = False
    """Whether the host gives each core a part of the input, or all of it to all."""


def _even(extent: int, count: int) -> Array:
    return -(-np.arange(count + 1) * extent // count)


def _halos(source: Source, cuts: Array, starts: Array) -> tuple[int, int]:
    """The most lines that a band needs from the bands before it, and from those after it."""
    before, after = starts[:-1] - source.first[cuts[:-1]], source.last[cuts[1:] - 1] + 1 - starts[1:]
    return max(int(before.max()), 0), max(int(after.max()), 0)


def relaying(source: Source, firsts: Array, senders: Array, starts: Array, slices: int) -> int:
    """The cycles to bring lines down the cascade, from each of the `firsts` on to the band of its sender."""
    hops = int((senders + 1 - np.searchsorted(starts, firsts, "right")).max())
    beats = int((starts[senders] - firsts).max()) * source.line_words // LANES
    passes = rounds(hops, len(starts) - 1) or len(starts) - 2
    return passes * (beats + (slices + 1) * HOP) if hops > 0 else 0


def bands_of(layers: Sequence[Layer], first: int, end: int, bands: int, slices: int) -> Bands | None:
    """None if a core could not get the results that it needs. The estimate leaves out what earlier groups send."""
    group, cores = Bands(bands * slices, 1, first, bands=bands, slices=slices), bands * slices
    stop = next((n for n in range(first, end) if not layers[n].image), end)
    for n in reversed(range(first, stop)):
        layer = layers[n]
        cuts = group.cuts.setdefault(n, _even(layer.lines, bands))
        if layer.vectors < slices or np.diff(cuts).min() < 1:
            return None
        for source in (source for source in layer.sources if source.maker is not None and source.maker >= first):
            assert source.maker is not None
            starts = np.r_[0, source.first[cuts[1:-1]], layers[source.maker].lines]
            starts = _even(starts[-1], bands) if any(_halos(source, cuts, starts)) else starts
            starts = group.cuts.setdefault(source.maker, starts)
            if (source.last[cuts[1:-1] - 1] >= starts[2:]).any():  # a core has a stream only from the next one
                return None
            if slices > 1 and (any(_halos(source, cuts, starts)) or not source.channelwise):
                return None
    if cores > 1 and stop < end:
        inner = [source for source in layers[stop].sources if source.maker in group.cuts]
        loops = {inner[0].across_lines} if len(inner) == len(layers[stop].sources) == 1 else {None}
        if None not in loops and (slices == 1 or inner[0].across_channels in loops):
            group.closing = stop
        if any(layers[n].image for n in range(stop, end)):
            return None
    for n in range(first, end):
        _add(group, layers, n)
    if group.program > PROGRAM_BYTES:  # its loops are then rolled, which takes less room and more time
        group.program, group.cycles = group.program // 2, group.cycles * 3 // 2
    return group


def _add(group: Bands, layers: Sequence[Layer], n: int) -> None:
    layer, work, cores = layers[n], layers[n].work, group.rows
    nest, vectors, steps, share = work.nest, work.vectors, work.steps, 1.0
    if n in group.cuts:
        share = ceil_div(layer.vectors, group.slices) / layer.vectors
        vectors = ceil_div(round(vectors * share) * int(np.diff(group.cuts[n]).max()), layer.lines)
    elif n == group.closing:
        share, steps = 1 / cores, ceil_div(steps, cores)
        group.waiting += (cores - 1) * (HOP + vectors)
    jam = max(map(jam_factor, (*nest.shape[n in group.cuts : -1], vectors)))
    loops = vectors / (jam if steps > SHORT_REDUCTION else nest.shape[-2] if nest.rank > 2 else vectors)
    group.cycles += round(vectors * (steps * work.term + work.tail) + loops * _LOOP_CYCLES) + work.tail_latency
    group.splits.append(Split(cores if n in group.cuts else 1, 1))
    group.program += 16 * (40 + min(4 * steps * work.term, 160) + work.tail * min(vectors, 4))
    arrays = [round(operand.words * share) for operand in work.operands if operand.fixed]
    keep(group, *arrays, *[LANES * vectors] * len(nest.outputs))
    for source in layer.sources:
        if source.maker is not None and source.maker >= group.first:
            words = needed_words(source, group.cuts.get(n), group.slices if source.channelwise else 1)
            keep(group, *[words + words // 4] * source.framed)
            group.cycles += (words // LANES + 2 * HOP) * source.framed
            if n in group.cuts and any(halos := _halos(source, group.cuts[n], starts := group.cuts[source.maker])):
                keep(group, sum(halos) * source.line_words, *[words] * (not source.framed))
                group.cycles += 2 * (halos[1] * source.line_words + ROUTE) * (halos[1] > 0)
                group.cycles += relaying(source, source.first[group.cuts[n][:-1]], np.arange(group.bands), starts, 1)
            if source.maker in group.cuts and n not in group.cuts and n != group.closing and cores > 1:
                keep(group, words)
                group.waiting += cores * HOP + words // LANES


def keep(group: Group, *arrays: int) -> None:
    """Count arrays of so many words."""
    group.memory += 4 * sum(arrays)
    group.largest_array = max([group.largest_array, *(4 * words for words in arrays)])


def needed_words(source: Source, cuts: Array | None, slices: int = 1) -> int:
    """The most that one band reads."""
    cuts = np.array([0, len(source.first)]) if cuts is None else cuts
    return int((source.last[cuts[1:] - 1] + 1 - source.first[cuts[:-1]]).max()) * source.line_words // slices


def add_bands(
    plan: Plan, graph: Graph, nests: Sequence[Compute], layers: Sequence[Layer], group: Bands, base: int
) -> None:
    """`base` is the number of the group's first task."""
    last, made = base + group.rows - 1, Locator[int]()
    plan.chained |= set(range(base, last))
    plan.bands |= {base + n: base + (n // group.slices + 1) * group.slices - 1 for n in range(group.rows)}
    plan.spread |= set(range(base, last + 1) if group.spread else ())
    for n in range(group.first, group.first + len(group.splits)):
        nest = layers[n].work.nest
        if n in group.cuts:
            cuts, ends = group.cuts[n].tolist(), (_even(layers[n].vectors, group.slices) * LANES).tolist()
            parts = [nest.portion(0, cuts[band], cuts[band + 1]) for band in range(group.bands)]
            if group.slices > 1:
                parts = [part.portion(nest.rank - 1, *ends[k : k + 2]) for part in parts for k in range(group.slices)]
            plan.pieces[nests[n]] = [Piece(part, task) for task, part in enumerate(parts, base)]
            for piece in plan.pieces[nests[n]]:
                for output in piece.compute.outputs:
                    made.define(output, piece.task)
        elif n == group.closing:
            plan.pieces[nests[n]] = chain(graph, _by_holder(nest, layers[n], made, range(base, last + 1)), last)
        else:
            plan.pieces[nests[n]] = [Piece(nest, last)]


def _by_holder(nest: Compute, layer: Layer, made: Locator[int], tasks: range) -> list[Compute]:
    """The part of a reduction that each of these tasks can do with its own results."""
    loop, table = layer.sources[0].across_lines, next(table for table in nest.reads if made.holding(table))
    assert loop is not None
    holders = np.array(made.holders)[np.moveaxis(made.owners(table), loop, 0).reshape(table.shape[loop], -1)[:, 0]]
    parts: list[Compute] = []
    for mine in (np.flatnonzero(holders == task) for task in tasks):
        exprs = retable(nest.exprs, lambda table, mine=mine: table.take(mine, loop) if table.shape[loop] > 1 else table)
        parts.append(replace(nest, extents=(*nest.extents[:loop], len(mine), *nest.extents[loop + 1 :]), exprs=exprs))
    return parts
