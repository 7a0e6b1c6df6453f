"""The arithmetic of one loop nest, in one flat HLS pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Compute, Transfer
from dfc.dialects import kernel, vitis
from dfc.dialects.common import F32, dtype_of, lanes_of
from dfc.dialects.functions import REDUCTIONS
from dfc.dialects.locations import origin
from dfc.hardware.hls_operators import Operators
from dfc.passes.vectorize.hls.intake import receive
from dfc.passes.vectorize.hls.integers import IntegerOperators, constant_factor, is_integer
from dfc.passes.vectorize.hls.math import Interleaving, expand
from dfc.passes.vectorize.hls.operands import ProcessBuilder
from dfc.passes.vectorize.hls.steps import Steps, enclosed
from dfc.support.arrays import Array, Shape, numbered
from dfc.support.integers import Range

_LONGEST_SHIFT_REGISTER = 16


@dataclass(frozen=True)
class _Lanes:
    """A vector, with its extent on each unrolled axis: first those of the reduction, then those of the results."""

    value: SSAValue
    shape: Shape


class Stage:
    def __init__(self, process: ProcessBuilder, operators: Operators, compute: Compute) -> None:
        self.process, self.operators, self.compute = process, operators, compute
        self._done: dict[Expr, _Lanes] = {}
        self._steps = Steps(process, compute)
        self._width = compute.unroll[compute.rank :] + compute.unroll[: compute.rank]
        self._result_shape = (1,) * (len(compute.extents) - compute.rank) + compute.unroll[: compute.rank]
        self._integers = IntegerOperators(process, compute)
        self._ranges = self._integers.ranges

    def emit(
        self, receives: Sequence[tuple[Transfer, bool]], deliver: Callable[[int, SSAValue, kernel.Row], None]
    ) -> None:
        """Each receive says whether later stages need it too. `deliver(result, vector, beat)` takes the results."""
        process, compute, steps = self.process, self.compute, self._steps
        process.location = compute.location
        with process.inside(steps.block):
            receive(steps, receives)
            results = [self._spread(self._value(expr), self._result_shape) for expr in expand(compute.exprs)]
            last = [(counter, steps.trips[n] - 1, steps.trips[n] - 1) for n, counter in steps.loops(reduced=True)]
            beat = steps.position(reduced=False)
            with steps.only(last):
                for result, value in enumerate(results):
                    deliver(result, value, (beat, 0))
            for expr in [expr for expr in self._done if expr.op == "saturate"]:
                self._watch(expr)
        steps.finish()

    def _watch(self, saturation: Expr) -> None:
        """Count what saturates, but not in a lane that overhangs, nor, outside the sum, before that is complete."""
        compute, (value, low, high) = self.compute, saturation.args
        lanes, loops = self._done[value], [*range(compute.rank, len(compute.extents)), *range(compute.rank)]
        late = saturation not in walk(expr for expr in self._done if expr.reduces)
        choices: list[list[tuple[int, int, int]]] = []  # for each loop: a range of trips, and their live lanes
        for loop, count in zip(loops, lanes.shape, strict=True):
            last, used = self._steps.trips[loop] - 1, min(compute.extents[loop] % compute.unroll[loop] or count, count)
            if late and loop >= compute.rank:
                choices.append([(last, last, count)])
            elif used == count:
                choices.append([(0, last, count)])
            else:
                choices.append([(0, last - 1, count)] * bool(last) + [(last, last, used)])
        held = Range(self._ranges.of(low).low, self._ranges.of(high).high)
        label = " in ".join(filter(None, (compute.label, origin(compute.location))))
        for choice in product(*choices):
            trips: list[tuple[SSAValue, int, int]] = [
                (self._steps.counters[n], a, b)
                for n, (a, b, _) in zip(loops, choice, strict=True)
                if b - a + 1 < self._steps.trips[n]
            ]
            with self._steps.only(trips):
                live = numbered(lanes.shape)[tuple(slice(used) for _, _, used in choice)]
                self.process.add(vitis.WatchOp(label, self.process.shuffle([lanes.value], live), held))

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
            table, shape = self._steps.arranged(expr.table)
            label = "weights" if prod(expr.table.shape[self.compute.rank :]) > 1 else "constants"
            return _Lanes(self.process.fetch(table, list(self._steps.counters.values()), label), shape)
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
        if dtype_of(a) == F32:
            return self._map(REDUCTIONS[total.op].combine, a, b)
        return self._integers.combine(total, a, b)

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
                masked, last = process.shuffle([terms, self._identity(total, 1)], lanes), self._steps.trips[loop] - 1
                if last:
                    masked = process.choose(process.within((self._steps.counters[loop], last, last)), masked, terms)
                terms = masked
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
        table, shape = self._steps.arranged(table)
        arrays = numbered(factor.shape), self.process.elements.values(table).reshape(shape)
        lanes, weights = (np.broadcast_to(array, self._width).reshape(-1, width).T for array in arrays)
        return self._integers.dot(total, factor.value, lanes, weights, start, self.compute.fabric)

    def _reduce(self, expr: Expr) -> _Lanes:
        compute, function, shape = self.compute, REDUCTIONS[expr.op].combine, self._result_shape
        width, steps = prod(shape), prod(self._steps.trips[compute.rank :])
        stride = prod(self._steps.trips[loop] for loop in enclosed(compute))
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
        step, fresh = self._steps.position(reduced=True), self._identity(expr, width)
        assert step is not None
        if start is not None:
            fresh = process.choose(process.within((step, 0, 0)), start, fresh) if partials > 1 else start
        shifts = distance <= _LONGEST_SHIFT_REGISTER or partials > 1
        sums = process.array("sums", (distance, width), dtype_of(term), "registers" if shifts else None)
        row = (None, distance - 1) if shifts else (self._steps.number(enclosed(self.compute)), 0)
        previous = process.choose(
            process.within((step, 0, partials - 1)), fresh, process.value(kernel.LoadOp(sums, row))
        )
        total = self._combine(expr, previous, term)
        if shifts:
            process.add(vitis.ShiftOp(sums, total))
        else:
            with self._steps.only([]):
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
