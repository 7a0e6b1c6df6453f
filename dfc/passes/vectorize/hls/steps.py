"""The loops of a nest as the steps of one flat HLS pipeline."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from math import prod

from xdsl.ir import Block, SSAValue

from dfc.analysis.graph import Compute, blocked
from dfc.dialects import kernel, vitis
from dfc.dialects.kernel import INDEX
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.support.arrays import Array, Shape, ceil_div, numbered


def enclosed(compute: Compute) -> range:
    """The result loops that run inside the reduction loops. Those over an image's positions stay outside, to stream."""
    first = compute.rank - 1 if len(compute.extents) > 3 else 0
    return range(first if compute.reduction_outer else compute.rank, compute.rank)


def loop_order(compute: Compute) -> list[int]:
    """The loops from the outermost in."""
    inner = enclosed(compute)
    return [*range(inner.start), *range(compute.rank, len(compute.extents)), *inner]


class Steps:
    """Only a loop of several trips has a counter. The first `lead` steps just read ahead."""

    def __init__(self, process: ProcessBuilder, compute: Compute) -> None:
        self.process, self.compute, self.lead = process, compute, 0
        self.trips = [ceil_div(n, factor) for n, factor in zip(compute.extents, compute.unroll, strict=True)]
        self.order = [loop for loop in loop_order(compute) if self.trips[loop] > 1]
        self.extents = [self.trips[loop] for loop in self.order]
        self.block = Block(arg_types=[INDEX] * (1 + len(self.order)))
        self.step, self.counters = self.block.args[0], dict(zip(self.order, self.block.args[1:], strict=True))
        self._turn: list[tuple[SSAValue, int, int]] = []
        """If it idles between steps, the counter and the value at which it works."""

    @property
    def count(self) -> int:
        return self.lead + prod(self.extents)

    def slow_down(self, turns: int) -> None:
        """Work only in the last of every so many steps."""
        self.extents.append(turns)
        self._turn = [(self.block.insert_arg(INDEX, len(self.block.args)), turns - 1, turns - 1)]

    def finish(self) -> None:
        self.process.add(vitis.PipelineOp(self.compute.label, self.extents, self.lead, self.block))

    def arranged(self, table: Array) -> tuple[Array, Shape]:
        """`table` by counter and lane, and the shape of its lanes."""
        count, rank = len(self.trips), self.compute.rank
        table = blocked(table, self.compute.extents, self.compute.unroll)
        table = table.transpose(
            [*loop_order(self.compute), *range(count + rank, 2 * count), *range(count, count + rank)]
        )
        steps = [n for n, loop in zip(table.shape, loop_order(self.compute), strict=False) if loop in self.order]
        return table.reshape(*steps, -1), table.shape[count:]

    def loops(self, reduced: bool) -> list[tuple[int, SSAValue]]:
        return [(n, counter) for n, counter in self.counters.items() if (n >= self.compute.rank) == reduced]

    def position(self, reduced: bool) -> SSAValue | None:
        """The number of the step among those of the reduction loops, or of the result loops."""
        return self.number([n for n, _ in self.loops(reduced)])

    def number(self, loops: Sequence[int]) -> SSAValue | None:
        loops = [n for n in loops if n in self.counters]
        return self.process.index(numbered([self.trips[n] for n in loops]), [self.counters[n] for n in loops])[0]

    @contextmanager
    def when(self, condition: SSAValue | None) -> Generator[None]:
        process = self.process
        if condition is None:
            yield
            return
        block, known = Block(), process.known
        with process.inside(block):
            yield
        process.known = known
        process.add(kernel.IfOp(condition, block))

    @contextmanager
    def only(self, ranges: Sequence[tuple[SSAValue, int, int]]) -> Generator[None]:
        """Steps after the lead whose counters lie in these ranges."""
        ranges = [*ranges, *self._turn]
        if self.lead and not any(first for _, first, _ in ranges):
            ranges = [*ranges, (self.step, self.lead, self.count - 1)]
        with self.when(self.process.within(*ranges) if ranges else None):
            yield
