"""One loop nest as one flat HLS pipeline, with the reads and writes of channels that belong to it."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from math import gcd, prod

import numpy as np
from xdsl.ir import Block, SSAValue

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Transfer, blocked
from dfc.analysis.windows import is_spatial
from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import F32, dtype_of, lanes_of
from dfc.dialects.functions import REDUCTIONS
from dfc.dialects.kernel import INDEX
from dfc.dialects.locations import origin
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_storage import best_storage
from dfc.passes.vectorize.hls.intake import Intake, beats_read_together
from dfc.passes.vectorize.hls.integers import IntegerOperators, constant_factor, is_integer
from dfc.passes.vectorize.hls.math import Interleaving, expand
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.support.arrays import Array, Shape, ceil_div, next_power_of_two, numbered
from dfc.support.integers import Range

LONGEST_SHIFT_REGISTER = 16


@dataclass(frozen=True)
class _Lanes:
    """A vector, with its extent on each unrolled axis: first those of the reduction, then those of the results."""

    value: SSAValue
    shape: Shape


@dataclass(frozen=True)
class _Uses:
    """The first and the last step that needs each beat of a channel. An unused one is due by the end."""

    first: Array
    last: Array
    together: int
    """So many beats are always read at once."""
    bordered: bool


def enclosed(compute: Compute) -> range:
    """The result loops that run inside the reduction loops. Those over an image's positions stay outside, to stream."""
    first = compute.rank - 1 if len(compute.extents) > 3 else 0
    return range(first if compute.reduction_outer else compute.rank, compute.rank)


def loop_order(compute: Compute) -> list[int]:
    """The loops from the outermost in."""
    inner = enclosed(compute)
    return [*range(inner.start), *range(compute.rank, len(compute.extents)), *inner]


class Stage:
    def __init__(self, process: ProcessBuilder, operators: Operators, compute: Compute) -> None:
        self.process, self.operators, self.compute = process, operators, compute
        self._trips = [ceil_div(n, factor) for n, factor in zip(compute.extents, compute.unroll, strict=True)]
        self._order = [loop for loop in loop_order(compute) if self._trips[loop] > 1]
        self._extents = [self._trips[loop] for loop in self._order]
        self._block = Block(arg_types=[INDEX] * (1 + len(self._order)))
        self._counters = dict(zip(self._order, self._block.args[1:], strict=True))
        self._turn: list[tuple[SSAValue, int, int]] = []
        """If it idles between steps, the counter and the value at which it works."""
        self._done: dict[Expr, _Lanes] = {}
        self._lead, self._images = 0, is_spatial(compute)
        self._width = compute.unroll[compute.rank :] + compute.unroll[: compute.rank]
        self._integers = IntegerOperators(process, compute)
        self._ranges = self._integers.ranges

    def _arranged(self, table: Array) -> tuple[Array, Shape]:
        """`table` by counter and lane, and the shape of its lanes."""
        count, rank = len(self._trips), self.compute.rank
        table = blocked(table, self.compute.extents, self.compute.unroll)
        table = table.transpose(
            [*loop_order(self.compute), *range(count + rank, 2 * count), *range(count, count + rank)]
        )
        steps = [n for n, loop in zip(table.shape, loop_order(self.compute), strict=False) if loop in self._order]
        return table.reshape(*steps, -1), table.shape[count:]

    def _uses(self, rows: Array) -> _Uses:
        steps, beats = numbered(self._extents), Locator[None]()
        beats.define(rows, None)
        first, last = np.full(len(rows), steps.size - 1), np.full(len(rows), -(1 << 30))
        together, bordered = len(rows), False
        for table in self.compute.reads:
            if (beats.owners(table) == 0).any():
                late, table = self.compute.is_late(table), self._arranged(table)[0]
                mine, beat = beats.owners(table) == 0, beats.positions(table) // rows.shape[1]
                for bound, extreme, end in ((first, np.minimum, slice(1)), (last, np.maximum, slice(-1, None))):
                    ends = [slice(-1, None) if late and loop >= self.compute.rank else end for loop in self._order]
                    when = steps[tuple(slice(None) if n > 1 else at for n, at in zip(table.shape, ends, strict=False))]
                    extreme.at(bound, beat[mine], np.broadcast_to(np.asarray(when)[..., None], table.shape)[mine])
                together = gcd(together, beats_read_together(np.where(mine, beat, -1)))
                bordered |= bool(self.process.elements.where(table, Kind.CONSTANT).any())
        return _Uses(first, last, together if last.max() >= 0 else 1, bordered)

    def emit(
        self, receives: Sequence[tuple[Transfer, bool]], deliver: Callable[[int, SSAValue, kernel.Row], None]
    ) -> None:
        """Each receive says whether later stages need it too. `deliver(result, vector, beat)` takes the results."""
        process, compute = self.process, self.compute
        process.location = compute.location
        uses = [self._uses(transfer.rows) for transfer, _ in receives]
        uses = self._slowed(uses)
        self._lead = max((Intake.lead(use.first) for use in uses), default=0)
        with process.inside(self._block):
            for (transfer, kept), use in zip(receives, uses, strict=True):
                self._receive(transfer, use, kept)
            width = (1,) * (len(compute.extents) - compute.rank) + compute.unroll[: compute.rank]
            results = [self._spread(self._value(expr), width) for expr in expand(compute.exprs)]
            last = [(counter, self._trips[n] - 1, self._trips[n] - 1) for n, counter in self._loops(reduced=True)]
            beat = self._position(reduced=False)
            with self._only(last):
                for result, value in enumerate(results):
                    deliver(result, value, (beat, 0))
            for expr in [expr for expr in self._done if expr.op == "saturate"]:
                self._watch(expr)
        process.add(vitis.PipelineOp(compute.label, self._extents, self._lead, self._block))

    def _slowed(self, uses: list[_Uses]) -> list[_Uses]:
        """A strided layer may have fewer steps than beats. It then idles before each, rather than store the image."""
        steps = prod(self._extents)
        turns = max((len(use.first) for use in uses), default=0) // steps
        if turns < 2 or steps < 2 or not self._images or self._loops(reduced=True):
            return uses
        self._extents.append(turns)
        self._turn = [(self._block.insert_arg(INDEX, len(self._block.args)), turns - 1, turns - 1)]
        return [replace(use, first=use.first * turns + turns - 1, last=use.last * turns + turns - 1) for use in uses]

    def _watch(self, saturation: Expr) -> None:
        """Count what saturates, but not in a lane that overhangs, nor in a sum that is not yet complete."""
        compute, (value, low, high) = self.compute, saturation.args
        lanes, loops = self._done[value], [*range(compute.rank, len(compute.extents)), *range(compute.rank)]
        complete = any(expr.reduces for expr in walk([value]))
        choices: list[list[tuple[int, int, int]]] = []  # for each loop: a range of trips, and their live lanes
        for loop, count in zip(loops, lanes.shape, strict=True):
            last, used = self._trips[loop] - 1, min(compute.extents[loop] % compute.unroll[loop] or count, count)
            if complete and loop >= compute.rank:
                choices.append([(last, last, count)])
            else:
                choices.append(
                    [(0, last, count)] if used == count else [(0, last - 1, count), (last, last, used)][not last :]
                )
        held = Range(self._ranges.of(low).low, self._ranges.of(high).high)
        label = " in ".join(filter(None, (compute.label, origin(compute.location))))
        for choice in product(*choices):
            trips: list[tuple[SSAValue, int, int]] = [
                (self._counters[n], a, b)
                for n, (a, b, _) in zip(loops, choice, strict=True)
                if b - a + 1 < self._trips[n]
            ]
            with self._only(trips):
                live = numbered(lanes.shape)[tuple(slice(used) for _, _, used in choice)]
                self.process.add(vitis.WatchOp(label, self.process.shuffle([lanes.value], live), held))

    def _loops(self, reduced: bool) -> list[tuple[int, SSAValue]]:
        return [(n, counter) for n, counter in self._counters.items() if (n >= self.compute.rank) == reduced]

    def _position(self, reduced: bool) -> SSAValue | None:
        """The number of the step among those of the reduction loops, or of the result loops."""
        return self._number([n for n, _ in self._loops(reduced)])

    def _number(self, loops: Sequence[int]) -> SSAValue | None:
        loops = [n for n in loops if n in self._counters]
        return self.process.index(numbered([self._trips[n] for n in loops]), [self._counters[n] for n in loops])[0]

    @contextmanager
    def _when(self, condition: SSAValue | None) -> Generator[None]:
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
    def _only(self, ranges: Sequence[tuple[SSAValue, int, int]]) -> Generator[None]:
        """Steps after the lead whose counters lie in these ranges."""
        ranges = [*ranges, *self._turn]
        if self._lead and not any(first for _, first, _ in ranges):
            ranges = [*ranges, (self._block.args[0], self._lead, self._lead + prod(self._extents) - 1)]
        with self._when(self.process.within(*ranges) if ranges else None):
            yield

    def _receive(self, transfer: Transfer, uses: _Uses, kept: bool) -> None:
        """Keep the beats in a ring. For a window that slides over an image, that is its line buffer."""
        process, (beats, lanes), step = self.process, transfer.rows.shape, self._block.args[0]
        assert transfer.channel.value is not None
        intake, packed = Intake.of(uses.first, uses.last, self._lead), 1
        # A RAM is copied for each row that a step reads, so beats that are read together share a row.
        if best_storage(intake.held, lanes) != "registers" and 1 < uses.together < beats and self._images and not kept:
            intake, packed = Intake.of(uses.first, uses.last, self._lead, uses.together), uses.together
        rows = beats // packed
        slots = rows if kept else next_power_of_two(intake.held)
        slots = slots if uses.bordered else min(slots, rows)
        array = process.array("received", (slots, packed * lanes), transfer.channel.dtype)
        process.memory.define(transfer.rows, array)
        if intake.period == 1:
            due, beat = process.within((step, 0, beats - 1)) if beats < self._lead + prod(self._extents) else None, step
        else:
            pace = vitis.PaceOp(beats, intake.burst, intake.period)
            process.add(pace)
            due, beat = pace.due, pace.beat
        if slots < rows or (uses.bordered and not kept):
            process.rings.add(array)
        row = None if slots == 1 else process.whole((beat, 0), packed, slots * (slots < rows)), 0
        with self._when(due):
            value = process.value(stream.ReadOp(transfer.channel.value))
            if packed == 1:
                process.add(kernel.StoreOp(array, row, value))
                return
            parts, part = (
                process.array("packed", (packed, lanes), transfer.channel.dtype, "registers"),
                process.whole((beat, 0), mod=packed),
            )
            process.add(kernel.StoreOp(parts, (part, 0), value))
            with self._when(process.within((part, packed - 1, packed - 1))):
                earlier = [process.value(kernel.LoadOp(parts, (None, n))) for n in range(packed - 1)]
                process.add(kernel.StoreOp(array, row, process.shuffle([*earlier, value], numbered([packed, lanes]))))

    def _spread(self, lanes: _Lanes, shape: Shape) -> SSAValue:
        return self.process.shuffle([lanes.value], np.broadcast_to(numbered(lanes.shape), shape))

    def _value(self, expr: Expr) -> _Lanes:
        if expr not in self._done:
            self._done[expr] = self._make(expr)
        return self._done[expr]

    def _make(self, expr: Expr) -> _Lanes:
        if expr.op == "literal":
            return _Lanes(self.process.splat(expr.value, 1, expr.dtype), (1,) * len(self._width))
        if expr.op == "read":
            table, shape = self._arranged(expr.table)
            label = "weights" if prod(expr.table.shape[self.compute.rank :]) > 1 else "constants"
            return _Lanes(self.process.fetch(table, list(self._counters.values()), label), shape)
        if expr.reduces:
            return self._reduce(expr)
        args = [self._value(arg) for arg in expr.args]
        shape = np.broadcast_shapes(*(arg.shape for arg in args))
        values = [self._spread(arg, shape) for arg in args]
        integer = is_integer(expr, self._ranges)
        return _Lanes(self._integers.map(expr, values) if integer else self._map(expr.op, *values), shape)

    def _map(self, function: str, *args: SSAValue) -> SSAValue:
        return self.process.value(vitis.MapOp(function, args, self.compute.fabric and function in ("add", "sub")))

    def _combine(self, total: Expr, a: SSAValue, b: SSAValue) -> SSAValue:
        return (
            self._map(REDUCTIONS[total.op].combine, a, b) if dtype_of(a) == F32 else self._integers.combine(total, a, b)
        )

    def _identity(self, total: Expr, lanes: int) -> SSAValue:
        if self._ranges.dtype(total) == F32:
            return self.process.splat(REDUCTIONS[total.op].identity, lanes)
        return self._integers.identity(total, lanes)

    def _masked(self, terms: SSAValue, total: Expr) -> SSAValue:
        """`terms` with the lanes that overhang a reduction loop made harmless."""
        process, compute, count = self.process, self.compute, prod(self._width)
        for axis, loop in enumerate(range(compute.rank, len(compute.extents))):
            if used := compute.extents[loop] % compute.unroll[loop]:
                lanes = np.where(np.indices(self._width)[axis] < used, numbered(self._width), count)
                masked, last = process.shuffle([terms, self._identity(total, 1)], lanes), self._trips[loop] - 1
                terms = (
                    process.choose(process.within((self._counters[loop], last, last)), masked, terms)
                    if last
                    else masked
                )
        return terms

    def _tree(self, total: Expr, terms: SSAValue, start: SSAValue | None, width: int) -> SSAValue:
        """Combine groups of `width` lanes, and any start, down to one."""
        shuffle = self.process.shuffle
        terms = terms if start is None else shuffle([terms, start], np.arange(lanes_of(terms) + width))
        if total.op == "sum" and dtype_of(terms) != F32:
            return self._integers.tree(total, terms, width, start is not None)
        while (count := lanes_of(terms)) > width:
            half = count // width // 2 * width
            pairs = self._combine(total, shuffle([terms], np.arange(half)), shuffle([terms], np.arange(half, 2 * half)))
            terms = pairs if count == 2 * half else shuffle([pairs, terms], np.r_[:half, 3 * half : half + count])
        return terms

    def _dot(self, total: Expr, table: Array, factor: _Lanes, start: SSAValue | None, width: int) -> SSAValue:
        table, shape = self._arranged(table)
        arrays = numbered(factor.shape), self.process.elements.values(table).reshape(shape)
        lanes, weights = (np.broadcast_to(array, self._width).reshape(-1, width).T for array in arrays)
        return self._integers.dot(total, factor.value, lanes, weights, start, self.compute.fabric)

    def _reduce(self, expr: Expr) -> _Lanes:
        compute, function = self.compute, REDUCTIONS[expr.op].combine
        shape = (1,) * (len(compute.extents) - compute.rank) + compute.unroll[: compute.rank]
        width, steps = prod(shape), prod(self._trips[compute.rank :])
        stride = prod(self._trips[loop] for loop in enclosed(compute))
        bits = None if self._ranges.dtype(expr) == F32 else self._ranges.partial(expr).bits
        wired = constant_factor(self._integers.graph, compute, expr, compute.unroll) if bits else None
        terms = self._value(wired[1] if wired else expr.args[0])
        leaves = None if wired else self._masked(self._spread(terms, self._width), expr)
        start = self._spread(self._value(expr.args[1]), shape) if expr.args[1:] else None
        if wired:
            total = self._dot(expr, wired[0], terms, start if steps == 1 else None, width)
        else:
            assert leaves is not None
            total = self._tree(expr, leaves, start if steps == 1 else None, width)
        if steps == 1:
            return _Lanes(total, shape)
        plan = Interleaving.of(self.operators, function, compute.fabric, steps, stride, bits)
        if plan.recurrent:
            total, start = self._accumulate(expr, total, start, plan.partials, stride), None
        total = self._latest(expr, total, plan.partials, stride)
        return _Lanes(total if start is None else self._combine(expr, total, start), shape)

    def _accumulate(self, expr: Expr, term: SSAValue, start: SSAValue | None, partials: int, stride: int) -> SSAValue:
        process, width, distance = self.process, lanes_of(term), partials * stride
        step, fresh = self._position(reduced=True), self._identity(expr, width)
        assert step is not None
        if start is not None:
            fresh = process.choose(process.within((step, 0, 0)), start, fresh) if partials > 1 else start
        shifts = distance <= LONGEST_SHIFT_REGISTER or partials > 1
        sums = process.array("sums", (distance, width), dtype_of(term), "registers" if shifts else None)
        row = (None, distance - 1) if shifts else (self._number(enclosed(self.compute)), 0)
        previous = process.choose(
            process.within((step, 0, partials - 1)), fresh, process.value(kernel.LoadOp(sums, row))
        )
        total = self._combine(expr, previous, term)
        if shifts:
            process.add(vitis.ShiftOp(sums, total))
        else:
            with self._only([]):
                process.add(kernel.StoreOp(sums, row, total))
            process.add(vitis.DependenceOp(sums, distance))
        return total

    def _latest(self, expr: Expr, value: SSAValue, count: int, stride: int) -> SSAValue:
        """Combine the last `count` values, taken `stride` steps apart. Each operator doubles the span."""
        if count == 1:
            return value
        half = self._latest(expr, value, count // 2, stride)
        total = self._combine(expr, half, self._delayed(half, count // 2 * stride))
        return self._combine(expr, total, self._delayed(value, (count - 1) * stride)) if count % 2 else total

    def _delayed(self, value: SSAValue, steps: int) -> SSAValue:
        line = self.process.array("delayed", (steps, lanes_of(value)), dtype_of(value), "registers")
        old = self.process.value(kernel.LoadOp(line, (None, steps - 1)))
        self.process.add(vitis.ShiftOp(line, value))
        return old
