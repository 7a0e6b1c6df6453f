"""Writes each loop of a nest as prime digits, and follows those digits from nest to nest.

Two nests share a digit if an iteration reads only what was made with the same value of it. So a run of nests falls
apart along the digits that all of them share: receivers, the branches of a filter bank, the lanes of a transform.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import Expr, retable, rewrite, shared, walk
from dfc.analysis.graph import Compute, Graph
from dfc.passes.tile.loops import run_over
from dfc.support.arrays import PAD, Array, Shape, numbered


class Digit(NamedTuple):
    number: int
    """Digits are numbered as they first appear."""
    radix: int
    last: int
    """The last nest that has it."""


def size(digits: Collection[Digit]) -> int:
    return prod([digit.radix for digit in digits])


@dataclass(frozen=True, eq=False)
class Stage:
    """An element-wise nest with one loop for each digit. Or, if `whole`, any nest, and the digits of its results."""

    nest: Compute
    digits: tuple[Digit, ...]
    whole: bool = False
    bound: frozenset[Digit] = frozenset()
    """The digits that no cores can divide: those across which a state passes, and a whole nest's last loop."""

    def share(self, values: Mapping[Digit, int]) -> Compute:
        """Of a whole nest, the iterations where some digits have these values."""
        nest, digits = replace(self.nest), iter(self.digits)
        for loop, extent in enumerate(nest.shape):
            own = [next(digits) for _ in _primes(extent)]
            kept = numbered(_primes(extent))[*(values.get(digit, slice(None)) for digit in own), ...]
            run_over(nest, loop, kept.ravel())
        return nest

    def unrolled(self, digits: Collection[Digit]) -> "Stage":
        """With a copy of the body for each value of these digits."""
        kept = tuple(digit for digit in self.digits if digit not in digits)
        exprs, outputs = list[Expr](), list[Array]()
        for index in product(*(range(d.radix) if d in digits else [slice(None)] for d in self.digits)):

            def cut(table: Array, index: Sequence[int | slice] = index) -> Array:
                places = (at if n > 1 or isinstance(at, slice) else 0 for at, n in zip(index, table.shape, strict=True))
                return table[*places, ...]

            exprs += retable(self.nest.exprs, cut)
            outputs += map(cut, self.nest.outputs)
        return self._with(shared(exprs), outputs, kept)

    def ordered(self, digits: Sequence[Digit]) -> "Stage":
        axes, nest = list(map(self.digits.index, digits)), self.nest
        exprs = retable(nest.exprs, lambda table: table.transpose(axes))
        return self._with(exprs, [output.transpose(axes) for output in nest.outputs], tuple(digits))

    def _with(self, exprs: list[Expr], outputs: list[Array], digits: tuple[Digit, ...]) -> "Stage":
        extents = tuple(digit.radix for digit in digits)
        return Stage(replace(self.nest, extents=extents, rank=len(extents), exprs=exprs, outputs=outputs), digits)

    def fused(self, later: "Stage", needed: Array) -> "Stage | None":
        """One nest over the digits of both. Results of this one are kept if they have an element that is `needed`."""
        common = [digit for digit in later.digits if digit in self.digits]
        first, second = (stage.unrolled({*stage.digits} - {*common}).ordered(common).nest for stage in (self, later))
        made = Locator[Expr]()
        for output, expr in zip(first.outputs, first.exprs, strict=True):
            made.define(output, expr)
        values: dict[Expr, Expr] = {}
        for expr in (expr for expr in walk(second.exprs) if expr.op == "read"):
            for n in made.indices(expr.table):
                if not np.array_equal(expr.table, first.outputs[n]):
                    return None
                values[expr] = first.exprs[n]
        kept = [n for n, output in enumerate(first.outputs) if needed[output].any()]
        exprs = [first.exprs[n] for n in kept] + rewrite(second.exprs, lambda expr: values.get(expr, expr))
        return later._with(shared(exprs), [first.outputs[n] for n in kept] + second.outputs, tuple(common))


def _primes(extent: int) -> list[int]:
    """Largest first."""
    factor = next((n for n in range(2, int(extent**0.5) + 1) if extent % n == 0), extent)
    return [] if extent == 1 else [*_primes(extent // factor), factor]


def _radices(shape: Shape) -> Shape:
    return tuple(prime for extent in shape for prime in _primes(extent))


def _in_digits(nest: Compute) -> Compute:
    """With a loop for each digit of its results."""

    def split(table: Array) -> Array:
        loops = zip(table.shape, nest.shape, strict=False)
        digits = [prime if n > 1 else 1 for n, extent in loops for prime in _primes(extent)]
        return table.reshape([*digits, *table.shape[nest.rank :]])

    shape, exprs, outputs = _radices(nest.shape), retable(nest.exprs, split), list(map(split, nest.outputs))
    return replace(nest, extents=shape + nest.extents[nest.rank :], rank=len(shape), exprs=exprs, outputs=outputs)


def _kept_digits(positions: Array, known: Array, radices: Shape) -> Iterator[tuple[int, int]]:
    """Each axis of `positions` that is a digit of the `known` positions themselves, and that digit."""
    corner = np.unravel_index(known.argmax(), known.shape)
    strides = {prod(radices[n + 1 :]): n for n in range(len(radices))}
    for axis, extent in enumerate(positions.shape):
        line = positions[*corner[:axis], :, *corner[axis + 1 :]]
        stride = int(line[1] - line[0]) if extent > 1 else 0
        if stride in strides and radices[strides[stride]] == extent:
            shape = -1, extent, prod(positions.shape[axis + 1 :])
            values = positions.reshape(shape) // stride % extent
            if np.equal(values, numbered((extent, 1))).all(where=known.reshape(shape)):
                yield axis, strides[stride]


class States:
    """For each element that becomes a state: the element of the state, and its initial value."""

    def __init__(self, graph: Graph) -> None:
        self.previous, self.initial = np.full((2, graph.elements.size + 1), PAD, np.int32)
        self.distinct = True
        """Whether no element becomes two states."""
        for state in graph.states:
            self.distinct &= bool((self.previous[state.next] == PAD).all())
            self.previous[state.next], self.initial[state.next] = state.elements, state.initial

    def spans(self, nests: Sequence[Compute]) -> list[range]:
        """The runs of nests around each state that some iteration reads and another one updates."""
        owners, found = Locator[tuple[int, Array]](), list[range]()
        for n, nest in enumerate(nests):
            for older in (self.previous[output] for output in nest.outputs):
                if older.max() != PAD:
                    owners.define(older, (n, older))
                    found += [range(n, n + 1)] * int(older.min() == PAD)
        for n, nest in enumerate(nests):
            for table in nest.reads:
                apart = (m for m, older in owners.holding(table) if m != n or not np.array_equal(table, older))
                found += [range(min(m, n), max(m, n) + 1) for m in apart]
        return found


def _links(nest: Compute, made: Locator[int], radices: Sequence[Shape]) -> dict[int, set[tuple[int, int]]]:
    """For each nest that this one reads, the pairs of digits that agree in every read."""
    links: dict[int, set[tuple[int, int]]] = {}
    for table in nest.reads:
        makers, foreign = set(made.holding(table)), made.owners(table) < 0
        for maker in makers:
            kept = _kept_digits(made.positions(table), ~foreign, radices[maker]) if len(makers) == 1 else ()
            pairs = {(own, theirs) for own, theirs in kept if own < nest.rank}
            links[maker] = links.get(maker, pairs) & pairs
    return links


def stages_of(nests: Sequence[Compute], whole: Collection[int], states: States) -> list[Stage]:
    """The nests numbered in `whole` are left as they are."""
    split, radices, made = list(map(_in_digits, nests)), [_radices(nest.shape) for nest in nests], Locator[int]()
    for n, nest in enumerate(split):
        for output in nest.outputs:
            made.define(output, n)
            made.define(states.previous[output], n)
    classes = {(n, axis): [(n, axis)] for n, own in enumerate(radices) for axis in range(len(own))}
    links = [_links(nest, made, radices) for nest in split]
    for n, found in enumerate(links):
        for own, theirs in (((n, a), (maker, b)) for maker, pairs in found.items() for a, b in sorted(pairs)):
            joined = sorted(classes[own] + classes[theirs])
            if len({nest for nest, _ in joined}) == len(joined):
                classes |= dict.fromkeys(joined, joined)
    numbers, stages = {place: number for number, place in enumerate(classes)}, list[Stage]()
    for n, own in enumerate(radices):
        places = [classes[n, axis] for axis in range(len(own))]
        digits = tuple(Digit(numbers[each[0]], radix, each[-1][0]) for each, radix in zip(places, own, strict=True))
        free = [{a for a, b in pairs if a == b or maker > n} for maker, pairs in links[n].items() if maker >= n]
        free += [{*range(len(_radices(nests[n].shape[:-1])))}] * (n in whole)
        bound = frozenset(digit for axis, digit in enumerate(digits) if any(axis not in axes for axes in free))
        stages.append(Stage(nests[n] if n in whole else split[n], digits, n in whole, bound))
    return stages
