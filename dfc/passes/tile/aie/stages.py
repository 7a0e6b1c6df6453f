"""A feed-forward program as a row of stages, and what each costs an AI Engine, alone or fused with those after it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import prod

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Graph
from dfc.hardware.aie_core import ACCUMULATOR_LATENCY, RESULT_LATENCY
from dfc.hardware.devices import LANES
from dfc.passes.tile.aie.constants import Pool, factored
from dfc.passes.tile.aie.following import follow_producers
from dfc.passes.tile.aie.groups import describe
from dfc.passes.tile.digits import Digit, Stage, States, size, stages_of
from dfc.passes.tile.plan import HOST
from dfc.passes.vectorize.aie.math import expand
from dfc.passes.vectorize.aie.sweep import vector_instructions
from dfc.support.arrays import PAD, Array, ceil_div

_LONGEST_FUSED_BODY = 48
"""Two stages of butterflies fit; three would keep sixteen vectors alive."""


@dataclass(frozen=True, eq=False)
class Work:
    """The stages from `start` to before `end` as one nest. Counts are for each iteration."""

    stage: Stage
    start: int
    end: int
    instructions: int
    depth: int
    sources: tuple[int, ...]
    """For each vector that it reads and does not own: the stage that makes it, or HOST."""
    constants: tuple[tuple[frozenset[Digit], bool], ...]
    """For each table: the digits along which it varies, and whether it is an earlier one backwards."""
    states: int
    onward: int
    outputs: int
    """The results that later stages read, and those that go to the host."""
    weights: int = 0
    """The words of a whole nest's constants."""


def _depth(exprs: Sequence[Expr]) -> int:
    ready: dict[Expr, int] = {}
    for expr in walk(exprs):
        delays = (ACCUMULATOR_LATENCY if arg.op in ("add", "sub") else 0 for arg in expr.args)
        fused = expr.op in ("add", "sub") and expr.args[1].op == "mul"
        times = [ready[arg] + delay for arg, delay in zip(expr.args, delays, strict=True)]
        if fused:
            ready[expr] = max(times[0] if expr.args[0].args else RESULT_LATENCY, ready[expr.args[1]])
        else:
            ready[expr] = max((ready[arg] + RESULT_LATENCY for arg in expr.args), default=0)
    return max(ready.values()) + RESULT_LATENCY


class Program:
    def __init__(self, graph: Graph, nests: Sequence[Compute]) -> None:
        nests = follow_producers(graph, nests)
        self.graph, self.states = graph, States(graph)
        self.ties = self.states.spans(nests)
        """Runs of stages that must share a core."""
        whole = {n for n, nest in enumerate(nests) if nest.reduction or any(n in tie for tie in self.ties)}
        nests = [nest if n in whole else factored(nest, graph.elements) for n, nest in enumerate(nests)]
        self.pool = Pool(graph.elements)
        pooled = [nest if n in whole else self.pool.held(nest) for n, nest in enumerate(nests)]
        self.stages = stages_of(pooled, whole, self.states)
        self._made = Locator[int]()
        self._last_read = np.full(graph.elements.size + 1, -1, np.int32)
        self.leaves = np.zeros(graph.elements.size + 1, bool)
        """Whether each element goes to the host."""
        for port in graph.inputs:
            self._made.define(port.elements, HOST)
        for port in graph.outputs:
            self.leaves[port.elements] = True
        for n, nest in enumerate(nests):
            for output in nest.outputs:
                self._made.define(output, n)
            for table in nest.reads:
                self._last_read[table] = n
        self._last_read[PAD] = -1
        self._kept = self.leaves.copy()
        self._kept[np.flatnonzero(self.states.previous != PAD)] = True
        self._scheduled = {n: work for n, work in enumerate(describe(graph, nests) if whole else ()) if n in whole}
        self._works: dict[tuple[int, int], Work | None] = {}

    def work(self, start: int, end: int) -> Work | None:
        """None if these stages cannot be one nest."""
        if (start, end) not in self._works:
            stage = self.stages[start] if end == start + 1 else self._fused(start, end)
            self._works[start, end] = stage and self._described(stage, start, end)
        return self._works[start, end]

    def _fused(self, start: int, end: int) -> Stage | None:
        parts = self.work(start, end - 1), self.work(end - 1, end)
        if parts[0] is None or parts[1] is None or any(part and part.stage.whole for part in parts):
            return None
        common = size({*parts[0].stage.digits} & {*parts[1].stage.digits})
        if sum(part.instructions * size(part.stage.digits) // common for part in parts if part) > _LONGEST_FUSED_BODY:
            return None
        return parts[0].stage.fused(parts[1].stage, self._kept | (self._last_read >= end))

    def _described(self, stage: Stage, start: int, end: int) -> Work:
        nest, elements, exprs = stage.nest, self.graph.elements, expand(stage.nest.exprs)
        fixed = [table for table in nest.reads if elements.is_fixed(table)]
        work = Work(
            stage,
            start,
            end,
            max(vector_instructions(exprs), 1),
            _depth(exprs),
            tuple(min(makers) for table in nest.reads if (makers := self._made.holding(table))),
            () if stage.whole else tuple(_table_use(stage, table, fixed[:n]) for n, table in enumerate(fixed)),
            sum(bool(self.states.previous[output].max() != PAD) for output in nest.outputs),
            sum(bool(self._last_read[output].max() >= end) for output in nest.outputs),
            sum(bool(self.leaves[output].any()) for output in nest.outputs),
        )
        if not stage.whole:
            return work
        each = self._scheduled[start]
        cycles = each.vectors * (each.steps * each.term + each.tail + 2 * RESULT_LATENCY * (each.steps > 2 * LANES))
        return replace(
            work,
            stage=replace(stage, nest=each.nest),
            instructions=ceil_div(cycles, ceil_div(prod(nest.shape), LANES)),
            weights=sum(operand.words for operand in each.operands if operand.fixed),
        )

    def works(self, start: int, end: int, cores: Collection[Digit]) -> list[Work]:
        """These stages in as few nests as still fill the lanes, when cores take some digits."""

        def fills(first: int, stop: int) -> Work | None:
            work = self.work(first, stop)
            free = [digit for digit in work.stage.digits if digit.radix == 2 and digit not in cores] if work else []
            return work if stop == first + 1 or size(free) >= LANES else None

        found: list[Work] = []
        while start < end:
            longer = takewhile(bool, (fills(start, stop) for stop in range(start + 1, end + 1)))
            found += [work for work in longer if work][-1:]
            start = found[-1].end
        # The nests at the two ends may have to wait for streams, so a stage that is left over goes between them.
        if len(found) > 2 and found[-2].start < end - 2 < found[-1].start:
            moved = [fills(found[-2].start, end - 2), fills(end - 2, end)]
            found[-2:] = [work for work in moved if work] if all(moved) else found[-2:]
        return found


def _table_use(stage: Stage, table: Array, earlier: Sequence[Array]) -> tuple[frozenset[Digit], bool]:
    digits = frozenset(digit for digit, extent in zip(stage.digits, table.shape, strict=True) if extent > 1)
    return digits, any(np.array_equal(np.flip(table), other) for other in earlier)
