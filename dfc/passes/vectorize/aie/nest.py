"""One loop nest as AI Engine instructions."""

from collections import Counter as Tally
from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr, literal, walk
from dfc.analysis.graph import Compute, Graph, blocked
from dfc.dialects import adf
from dfc.dialects.common import F32, I32
from dfc.dialects.functions import REDUCTIONS
from dfc.dialects.locations import describe
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.integer import BITWISE, bitwise
from dfc.passes.vectorize.aie.math import expand
from dfc.passes.vectorize.aie.memory import CoreBuilder, Counter, Cursor, Pattern
from dfc.support.arrays import Array, ceil_div, widened
from dfc.support.errors import SourceError

ACCUMULATORS = 4
_LONGEST_LOOP_BODY = 64
_LONGEST_WHOLE_REDUCTION, _MANY_GROUPS = 128, 4
_FPGA_ONLY = {
    "pick": "an AI Engine's lanes cannot each read a table, as la.pick needs; use la.lookup",
    "to_long": "an AI Engine has no 64-bit lanes; compute in i32",
}
_LANEWISE = {"inv": "inv", "scalar_sqrt": "sqrt", "to_int": "to_int", "to_float": "to_float"}

Sink = Callable[[int, Cursor, SSAValue], None]


def instructions(exprs: Sequence[Expr], stop: Expr | None = None) -> int:
    """About how many vector instructions `exprs` take, not counting what lies under `stop`."""
    body = walk(exprs, lambda expr: expr is not stop)
    costs = (LANES if expr.op in _LANEWISE else expr.op not in ("read", "literal", "mul") for expr in body)
    return sum(costs) + (stop is None)


def lane_loop(compute: Compute) -> int:
    """The loop that the lanes run along. Raises SourceError for a schedule that an AI Engine cannot follow."""
    wide = [loop for loop, factor in enumerate(compute.unroll) if factor > 1]
    if wide not in ([compute.rank - 1], [len(compute.extents) - 1]) or compute.unroll[wide[0]] != LANES:
        message = f"an AI Engine needs an unroll of {LANES} on the last result loop or on the last loop alone"
        raise SourceError(message, describe(compute.location))
    if compute.reduction_outer or compute.fabric:
        raise SourceError("reduction_outer and fabric apply only to HLS", describe(compute.location))
    return wide[0]


def jam_factor(trips: int) -> int:
    return max(factor for factor in range(1, ACCUMULATORS + 1) if trips % factor == 0)


def jammable(compute: Compute) -> list[Compute]:
    """The nest; or, if its vectors do not divide among the accumulators, the most that do, and then the rest."""
    last = compute.rank - 1
    trips = [ceil_div(extent, factor) for extent, factor in zip(compute.shape, compute.unroll, strict=False)]
    if compute.reduction is None or trips[last] < ACCUMULATORS or max(map(jam_factor, trips)) >= ACCUMULATORS - 1:
        return [compute]
    regular = trips[last] // ACCUMULATORS * ACCUMULATORS * compute.unroll[last]
    return [compute.portion(last, 0, regular), compute.portion(last, regular, compute.extents[last])]


class Nest:
    """The axes are: the outer loops, the reduction loops, a block of reduction steps, the accumulators, the lanes."""

    def __init__(self, core: CoreBuilder, compute: Compute, longest: int, updates: bool = False) -> None:
        """Straight-line code is preferred up to `longest` instructions. With `updates`, results overwrite operands."""
        self.core, self.compute, self._updates = core, compute, updates
        self.exprs = expand(compute.exprs)
        self._body = walk(self.exprs)
        self._uses = Tally([*self.exprs, *(arg for expr in self._body for arg in expr.args)])
        self._total = next((expr for expr in self._body if expr.reduces), None)
        self._across = lane_loop(compute) >= compute.rank
        """Whether the lanes run along the reduction, and must be summed at the end."""

        trips = [ceil_div(n, factor) for n, factor in zip(compute.extents, compute.unroll, strict=True)]
        outer, inner = trips[: compute.rank], trips[compute.rank :] or [1]
        term = instructions(self._total.args[:1]) if self._total else 0
        self._jammed = max(reversed(range(compute.rank)), key=lambda loop: jam_factor(outer[loop]))
        self._jam = jam_factor(outer[self._jammed]) if self._total and term <= 2 else 1
        tail, limit = max(instructions(self.exprs, self._total), 1), min(_LONGEST_LOOP_BODY, longest)
        if not self._total and prod(outer) * tail > longest:
            self._jammed, self._jam = self._sharing(outer, limit // tail)
        outer[self._jammed] //= self._jam
        self._steps = inner[-1]
        self._block = min(self._steps, LANES if term <= 4 else 2)
        self._trips = [*outer, *inner[:-1], ceil_div(self._steps, self._block)]
        # A lone accumulator would wait for itself, so a second one takes every other step.
        self._partials = 2 if self._jam == 1 and prod(inner) >= 4 and self._block > 1 else 1

        reduction = self._jam * prod(inner) * term
        group = reduction + self._jam * tail
        straight = prod(outer) * group <= longest
        # With no loop of its own, a reduction never drains: the loop over the groups is pipelined instead.
        whole = min(_LONGEST_WHOLE_REDUCTION, longest) if prod(outer) >= _MANY_GROUPS else limit
        rolled = not straight and reduction > whole
        self.looped = [n > 1 and (rolled if axis >= len(outer) else not straight) for axis, n in enumerate(self._trips)]
        self.looped += [False, False]
        # A short inner loop would spend its time filling and draining, so the loop around it is the one to pipeline.
        for axis in reversed(range(1, len(outer)) if not self._total else ()):
            if any(self.looped[:axis]) and prod(outer[axis:]) * group <= limit:
                self.looped[axis] = False
        self._patterns: dict[Expr, Pattern] = {}

    def _sharing(self, trips: Sequence[int], most: int) -> tuple[int, int]:
        """The loop of an element-wise nest whose unrolling saves the most loads, and by how much to unroll it."""
        shapes = [expr.table.shape for expr in self._body if expr.op == "read"]

        def saved(choice: tuple[int, int]) -> tuple[float, int]:
            loop, factor = choice
            # An operand that all lanes share comes a row at a time, if eight steps are unrolled together.
            shared = sum(shape[loop] == 1 or (shape[-1] == 1 and factor == LANES) for shape in shapes)
            return shared * (1 - 1 / factor), -factor

        factors = range(2, min(LANES, most) + 1)
        choices = [(loop, n) for loop in range(len(trips) - 1) for n in factors if trips[loop] % n == 0]
        return max([(0, 1), *choices], key=saved)

    def _arranged(self, table: Array) -> Array:
        """`table` in the order of access: [outer..., reduction..., accumulators, lanes]."""
        compute, count = self.compute, len(self.compute.extents)
        table = blocked(table.reshape(table.shape + (1,) * (count - table.ndim)), compute.extents, compute.unroll)
        shape = [*table.shape[:count], *[1] * (count == compute.rank), prod(table.shape[count:])]
        jam = self._jam if shape[self._jammed] > 1 else 1
        shape[self._jammed : self._jammed + 1] = shape[self._jammed] // jam, jam
        return np.moveaxis(table.reshape(shape), self._jammed + 1, -2)

    def _in_blocks(self, table: Array) -> Array:
        if table.shape[-3] == 1:
            return table[..., None, :, :]
        padded = widened(np.moveaxis(table, -3, -1), self._trips[-1] * self._block)
        return np.moveaxis(padded, -1, -3).reshape(*table.shape[:-3], -1, self._block, *table.shape[-2:])

    def pattern(self, addresses: Array) -> Pattern:
        """The pattern of a table of addresses that spans the results."""
        return Pattern.of(self._in_blocks(self._arranged(addresses)), self.looped)

    @cached_property
    def _identity(self) -> Expr:
        # As it was written: the instructions that functions expand into have no types of their own.
        total = next(expr for expr in walk(self.compute.exprs) if expr.reduces)
        dtype = Graph(self.core.elements).dtype(total)
        return literal(REDUCTIONS[total.op].identity_in(dtype), dtype)

    def _prepare(self) -> None:
        """Pack the constants, and copy the operands that cannot be loaded as they lie."""
        core = self.core
        literals = [expr for expr in self._body if expr.op == "literal"] + ([self._identity] if self._total else [])
        for dtype in (F32, I32):
            core.declare_literals([expr.value for expr in literals if expr.dtype == dtype], dtype)
        for expr in self._body:
            if expr.op == "read":
                table = self._arranged(expr.table)
                fixed = core.elements.is_fixed(table)
                addresses = self._in_blocks(core.addresses(table))
                if fixed or not core.reachable(self._in_blocks(table), addresses, self.looped):
                    label = "gathered" if not fixed else "weights" if table.shape[-3] > 1 else "constants"
                    addresses = self._in_blocks(core.repack(label, table))
                self._patterns[expr] = Pattern.of(addresses, self.looped)

    def emit(self, sink: Sink) -> None:
        self._prepare()

        def group(cursor: Cursor, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            totals = self._reduce(cursor) if self._total else []
            places = [
                (self._after(cursor, n), {self._total: totals[n]} if self._total else {}) for n in range(self._jam)
            ]
            values = (
                (result, at, self._value(expr, at, done))
                for at, done in places
                for result, expr in enumerate(self.exprs)
            )
            for result, at, value in list(values) if self._updates else values:
                sink(result, at, value)
            return ()

        self._loops([], self._trips[: self.compute.rank], group, ())

    def _after(self, cursor: Cursor, accumulator: int) -> Cursor:
        return [*cursor, *[0] * (len(self._trips) + 1 - len(cursor)), accumulator]

    def _loops(
        self,
        cursor: Cursor,
        trips: Sequence[int],
        body: Callable[[Cursor, Sequence[SSAValue]], Sequence[SSAValue]],
        carried: Sequence[SSAValue],
    ) -> Sequence[SSAValue]:
        if not trips:
            return body(cursor, carried)
        if self.looped[len(cursor)] and trips[0] > 1:
            return self.core.loop(
                trips[0],
                lambda n, values: self._loops([*cursor, Counter(n, trips[0])], trips[1:], body, values),
                carried,
            )
        for n in range(trips[0]):
            carried = self._loops([*cursor, n], trips[1:], body, carried)
        return carried

    def _reduce(self, cursor: Cursor) -> list[SSAValue]:
        assert self._total is not None
        core, (term, *start), kind = self.core, self._total.args, REDUCTIONS[self._total.op]
        ragged = self.compute.extents[-1] % LANES if self._across else 0

        def block(at: Cursor, carried: Sequence[SSAValue]) -> Sequence[SSAValue]:
            sums = list(carried)
            first = at[-1] * self._block if isinstance(at[-1], int) else 0
            for step in range(min(self._block, self._steps - first)):
                for n in range(self._jam):
                    slot, here = n * self._partials + step % self._partials, [*at, step, n]
                    if ragged and isinstance(at[-1], int) and first + step == self._steps - 1:
                        value = core.plain(self._value(term, here, {}))
                        value = core.value(adf.select((1 << ragged) - 1, value, self._value(self._identity, here, {})))
                        sums[slot] = self._instruction(kind.combine, sums[slot], value)
                    else:
                        sums[slot] = self._combine(kind.combine, sums[slot], term, here, {})
            return sums

        def row(at: Cursor, sums: Sequence[SSAValue]) -> Sequence[SSAValue]:
            regular = (self._steps - bool(ragged)) // self._block
            sums = self._loops(at, [regular], block, sums)
            return block([*at, regular], sums) if regular < self._trips[-1] else sums

        sums: Sequence[SSAValue] = [
            core.plain(self._value(start[0], self._after(cursor, n), {}))
            if start and not partial and not self._across
            else self._value(self._identity, cursor, {})
            for n in range(self._jam)
            for partial in range(self._partials)
        ]
        sums = self._loops(cursor, self._trips[len(cursor) : -1], row, sums)
        totals = list(sums) if self._partials == 1 else [self._instruction(kind.combine, *sums)]
        for n, total in enumerate(totals if self._across else ()):
            for distance in (4, 2, 1):
                if distance < self.compute.extents[-1]:
                    total = self._instruction(kind.combine, total, core.select([total], np.arange(LANES) ^ distance))
            totals[n] = self._combine(kind.combine, total, start[0], self._after(cursor, n), {}) if start else total
        return totals

    def _value(self, expr: Expr, at: Cursor, done: dict[Expr, SSAValue]) -> SSAValue:
        if expr not in done:
            done[expr] = self._make(expr, at, done)
        return done[expr]

    def _make(self, expr: Expr, at: Cursor, done: dict[Expr, SSAValue]) -> SSAValue:
        core = self.core
        if expr.op == "read":
            return core.fetch(self._patterns[expr], at)
        if expr.op == "literal":
            return core.literal(expr.value, expr.dtype)
        if expr.op in _FPGA_ONLY:
            raise SourceError(f"{_FPGA_ONLY[expr.op]}, or --target hls", describe(self.compute.location))
        if expr.op == "bounded":
            return self._value(expr.args[0], at, done)
        if expr.op in ("clip", "saturate"):
            x, low, high = expr.args
            return self._combine("min", self._combine("max", self._value(x, at, done), low, at, done), high, at, done)
        if expr.op in BITWISE:
            return bitwise(core, expr, core.plain(self._value(expr.args[0], at, done)))
        if expr.op in ("add", "sub", "min", "max"):
            a, b = expr.args
            if expr.op != "sub" and not self._fuses(b) and (self._fuses(a) or a.op == "literal"):
                a, b = b, a
            return self._combine(expr.op, self._value(a, at, done), b, at, done)
        args = [self._value(arg, at, done) for arg in expr.args]
        if expr.op == "if_less":
            mask = self._instruction("lt", *args[:2])
            return core.value(adf.select(mask, *map(core.plain, args[2:])))
        if expr.op in _LANEWISE:
            return core.value(adf.LanewiseOp(_LANEWISE[expr.op], core.plain(args[0])))
        if expr.op == "bitcast":
            return core.value(adf.BitcastOp(core.plain(args[0])))
        return self._instruction(expr.op, *args)

    def _fuses(self, expr: Expr) -> bool:
        return expr.op == "mul" and self._uses[expr] == 1

    def _combine(self, op: str, first: SSAValue, second: Expr, at: Cursor, done: dict[Expr, SSAValue]) -> SSAValue:
        if op in ("add", "sub") and self._fuses(second):
            factors = [self._value(arg, at, done) for arg in second.args]
            return self._instruction("mac" if op == "add" else "msc", first, *factors)
        return self._instruction(op, first, self._value(second, at, done))

    def _instruction(self, kind: str, *operands: SSAValue) -> SSAValue:
        roles, values = adf.OPERANDS[kind], list(operands)
        commutes = roles.endswith("xz") or kind == "add"
        idle = (
            commutes and adf.selector(values[-1 if kind != "add" else 0]) and not adf.selector(values[roles.index("x")])
        )
        if idle or (roles.endswith("xz") and adf.suits("z", values[-2]) and not adf.suits("z", values[-1])):
            values[-2:] = values[:-3:-1]
        values = [
            value if adf.suits(role, value) else self.core.plain(value)
            for role, value in zip(roles, values, strict=True)
        ]
        return self.core.instruction(kind, values)


def result_addresses(compute: Compute, start: np.int64) -> Array:
    """The address of each result of a nest, when its beats lie in consecutive rows from `start`."""
    shape, along = compute.shape, compute.unroll[compute.rank - 1] > 1
    padded = (*shape[:-1], ceil_div(shape[-1], LANES) * LANES) if along else (*shape, LANES)
    positions = start + np.arange(prod(padded)).reshape(padded)
    return positions[..., : shape[-1]] if along else positions[..., 0]
