"""A run of nests on a grid of AI Engine cores: how each is split, and a quick estimate of the cost.

Rows split the results of a nest. Columns split its reduction, and add their partial sums over the cascade. If there is
one column, the rows themselves form a cascade, which can gather their results or add their partial sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph
from dfc.analysis.windows import frame_of, is_spatial, usual_strides
from dfc.hardware import aie_core
from dfc.hardware.devices import CORE_STREAMS, HEAP_BYTES, LANES, STACK_BYTES, SYNC_BYTES
from dfc.passes.vectorize.aie.math import expand
from dfc.passes.vectorize.aie.nest import ACCUMULATORS, instructions, lane_loop
from dfc.passes.vectorize.aie.task import STRAIGHT_LINE
from dfc.support.arrays import Array, ceil_div

FILL = aie_core.RESULT_LATENCY
HOP = aie_core.CASCADE_CYCLES + aie_core.RESULT_LATENCY + 1
ROUTE = 4 * aie_core.SWITCH_CYCLES


@dataclass(frozen=True)
class Operand:
    words: int
    by_result: bool
    by_reduction: bool
    """Whether it varies along the loops that rows and columns split."""
    fixed: bool
    maker: int | None
    """The nest that makes it, or its next value. None for an input, or for what comes from outside a loop."""
    tensors: tuple[int, ...]


@dataclass(frozen=True)
class Work:
    """What the estimate needs to know of a nest."""

    nest: Compute
    split: int
    cut: int
    """The loops that rows and columns split."""
    shares: int
    cuts: int
    """The most parts that they give."""
    vectors: int
    steps: int
    term: int
    tail: int
    tail_latency: int
    operands: Sequence[Operand]

    @property
    def split_grain(self) -> int:
        return self.nest.unroll[self.split]

    @property
    def cut_grain(self) -> int:
        return LANES if self.cut == len(self.nest.extents) - 1 else 1


def _with_lanes(graph: Graph, nest: Compute, made: Locator[int]) -> Compute:
    """Lanes run along the last result loop, or along the reduction if that takes fewer instructions and copies."""
    if nest.unroll:
        return nest

    def cost(loop: int) -> int:
        count = prod(nest.extents) // nest.extents[loop] * ceil_div(nest.extents[loop], LANES)
        for table in nest.reads:
            if table.shape[loop] > 1 and not graph.elements.is_fixed(table) and made.owners(table).min() >= 0:
                count += 2 * table.size * int(abs(np.median(np.diff(made.positions(table), axis=loop))) != 1)
            elif (
                table.shape[loop] > 1
                and is_spatial(nest)
                and (real := graph.elements.where(table, Kind.VARIABLE)).any()
            ):
                places = made.positions(table) if made.holding(table) else table
                scattered = usual_strides(places, real)[loop] != 1 and (
                    not real.all() or frame_of(table, real, nest.rank)
                )
                count += 2 * table.size * bool(scattered)
        return count + (5 * LANES * prod(nest.shape) if loop >= nest.rank and prod(nest.shape) > 1 else 0)

    along = min(nest.rank - 1, len(nest.extents) - 1, key=cost)
    return replace(nest, unroll=tuple(LANES if loop == along else 1 for loop in range(len(nest.extents))))


def describe(graph: Graph, nests: Sequence[Compute]) -> list[Work]:
    made = Locator[int]()
    for n, nest in enumerate(nests):
        for output in nest.outputs:
            made.define(output, n)
    for carry in graph.states + [carry for loop in graph.loops for carry in loop.carries]:
        for maker in made.holding(carry.next)[-1:]:
            made.define(carry.elements, maker)
            made.define(carry.final, maker)
    return [_describe(graph, _with_lanes(graph, nest, made), made) for nest in nests]


def tail_latency(exprs: Sequence[Expr]) -> int:
    """The cycles of the longest chain of instructions, apart from a reduction's own."""
    depth: dict[Expr, int] = {}
    for expr in walk(exprs):
        own = 0 if not expr.args or expr.reduces else 2 if expr.op in ("add", "sub", "min", "max") else FILL + 1
        depth[expr] = own + max((depth[arg] for arg in expr.args), default=0)
    return max(depth.values())


def _describe(graph: Graph, nest: Compute, made: Locator[int]) -> Work:
    trips = [ceil_div(extent, factor) for extent, factor in zip(nest.extents, nest.unroll, strict=True)]
    weights = max((table for table in nest.reads if graph.elements.is_fixed(table)), key=np.size, default=None)
    heavy = weights is not None and weights.size > 2048

    def merit(loop: int) -> tuple[bool, int]:
        return heavy and weights is not None and weights.shape[loop] > 1, min(trips[loop], 8)

    split = max(reversed(range(nest.rank)), key=merit)
    cut = max(range(nest.rank, len(trips)), key=nest.extents.__getitem__, default=split)
    cuts = ceil_div(nest.extents[cut], LANES if cut == len(trips) - 1 else 1) if cut >= nest.rank else 1
    exprs = expand(nest.exprs)
    total = next((expr for expr in walk(exprs) if expr.reduces), None)

    def operand(table: Array) -> Operand:
        fixed = graph.elements.is_fixed(table)
        maker = None if fixed else next(iter(made.holding(table)[-1:]), None)
        along, tensors = lane_loop(nest), tuple(tensor.start for tensor in graph.elements.tensors(table))
        padded = table.size // table.shape[along] * trips[along] * LANES if table.shape[along] > 1 else table.size
        words = padded if fixed else ceil_div(np.unique(table).size, LANES) * LANES
        return Operand(words, table.shape[split] > 1, cuts > 1 and table.shape[cut] > 1, fixed, maker, tensors)

    term = instructions(total.args[:1]) - 1 if total else 0
    tail = instructions(exprs, total) + 3 * FILL * (nest.unroll[nest.rank - 1] == 1)
    steps, vectors = prod(trips[nest.rank :]), prod(trips[: nest.rank])
    operands = list(map(operand, nest.reads))
    return Work(
        nest,
        split,
        cut,
        trips[split],
        cuts,
        vectors,
        steps,
        max(term, bool(total)),
        tail,
        tail_latency(exprs),
        operands,
    )


def parts(available: int, wanted: int) -> int:
    """How many equal shares come of `available` grains when `wanted` are asked for."""
    return ceil_div(available, ceil_div(available, wanted))


@dataclass(frozen=True)
class Split:
    rows: int
    columns: int


@dataclass
class Group:
    """The estimate is for the busiest core, and grows as nests are added."""

    rows: int
    columns: int
    first: int
    splits: list[Split] = field(default_factory=list[Split])
    cycles: int = 0
    waiting: int = 0
    """Cycles on the path through the group in which the core does nothing."""
    memory: int = STACK_BYTES + HEAP_BYTES + SYNC_BYTES
    largest_array: int = 0
    program: int = 0
    entries: dict[int, tuple[int, int]] = field(default_factory=dict[int, tuple[int, int]])
    """For each nest of an earlier group that it reads: the words, and into how many parts its cores divide them."""
    other_sources: int = 0
    """Ports that inputs and the group's own gathers take."""
    shared: set[int] = field(default_factory=set[int])
    """The nests whose results every core has got."""

    def add(self, works: Sequence[Work]) -> None:
        work = works[self.first + len(self.splits)]
        rows, columns = parts(work.shares, self.rows), parts(work.cuts, self.columns)
        choices = [Split(rows, columns), Split(1, columns)]
        if self.columns == 1:
            choices.append(Split(1, parts(work.cuts, self.rows)))
        # A nest takes all its rows if its weights need them.
        split = min(dict.fromkeys(choices), key=lambda s: sum(self._cost(works, work, s)) + _weights(work, s) // 4)
        cycles, waiting = self._cost(works, work, split)
        self.splits.append(split)
        self.cycles += cycles
        self.waiting += waiting
        vectors = _share(work.vectors, work.shares, split.rows)
        results = LANES * vectors * (len(work.nest.outputs) + 2 * (split.columns > 1))
        self.memory += 4 * (_weights(work, split) + results * (vectors > 8))
        self.largest_array = max(
            self.largest_array, 4 * LANES * vectors, *(4 * _part(o, work, split) for o in work.operands)
        )
        self.program += 16 * (40 + min(vectors * work.steps * work.term, 32) + work.tail * min(vectors, 4))
        for operand in (operand for operand in work.operands if not operand.fixed):
            if operand.maker is None or operand.maker < self.first or self._travels(works, operand, work, split):
                self.memory += 4 * _part(operand, work, split)
            if operand.maker is None:
                self.other_sources += 1
            elif operand.maker < self.first:
                entry = operand.words, max(operand.words // _part(operand, work, split), 1)
                self.entries[operand.maker] = max(entry, self.entries.get(operand.maker, entry))
            elif self._travels(works, operand, work, split):
                self.other_sources += 2 * (self.columns > 1)
                self.shared.add(operand.maker)

    def _spread(self, works: Sequence[Work], maker: int) -> int:
        done = maker - self.first < len(self.splits)
        return self.splits[maker - self.first].rows if done else parts(works[maker].shares, self.rows)

    def _travels(self, works: Sequence[Work], operand: Operand, work: Work, split: Split) -> bool:
        if operand.maker is None or operand.maker < self.first:
            return False
        spread = self._spread(works, operand.maker)
        if split.columns > 1 and self.columns == 1:
            return not (operand.by_reduction and spread == split.columns)
        return split.columns > 1 or spread != split.rows or (spread > 1 and not operand.by_result)

    def _cost(self, works: Sequence[Work], work: Work, split: Split) -> tuple[int, int]:
        """The cycles that the nest adds to the core, and those that it waits."""
        vectors, steps = _share(work.vectors, work.shares, split.rows), _share(work.steps, work.cuts, split.columns)
        rolled = ceil_div(vectors, ACCUMULATORS) if steps * min(vectors, ACCUMULATORS) > 64 else 1
        cycles = max(vectors * (steps * work.term + work.tail), 1) + rolled * (
            2 * FILL + work.tail_latency + 4 * (rolled > 1)
        )
        waiting = 0
        if split.columns > 1:
            cycles += HOP + 2 * vectors
            waiting += (split.columns - 2) * (HOP + (vectors if vectors > 16 else 0))
        for operand in (operand for operand in work.operands if not operand.fixed):
            if operand.maker is None:
                cycles += _part(operand, work, split)
            elif operand.maker not in self.shared and self._travels(works, operand, work, split):
                spread = self._spread(works, operand.maker)
                # Straight-line code starts on the first beat, while the rest is still coming.
                hidden = min(operand.words - LANES, vectors * steps) * (vectors * steps <= STRAIGHT_LINE[0])
                cycles += operand.words - hidden + (operand.words if spread > 2 and self.columns > 1 else 0)
                waiting += gathering(spread, operand.words, self.columns == 1) + ROUTE * (split != Split(1, 1))
        return cycles, waiting


def gathering(holders: int, words: int, chained: bool) -> int:
    """The cycles until the last of some cores has what they all hold."""
    if chained:
        return (holders - 1) * (aie_core.CASCADE_CYCLES + 1) + words // LANES
    return (holders - 1) * (ROUTE + FILL) + words if holders > CORE_STREAMS else 0


def _share(total: int, grains: int, count: int) -> int:
    return ceil_div(total * ceil_div(grains, count), grains)


def _part(operand: Operand, work: Work, split: Split) -> int:
    """The words of it that one core reads."""
    words = _share(operand.words, work.shares, split.rows) if operand.by_result else operand.words
    return _share(words, work.cuts, split.columns) if operand.by_reduction else words


def _weights(work: Work, split: Split) -> int:
    return sum(_part(operand, work, split) for operand in work.operands if operand.fixed)
