"""Real values held as integers. Scales, offsets and limits stay symbolic for as long as they can, at no cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np

from dfc.analysis.expression import Expr
from dfc.dialects.common import F32
from dfc.dialects.functions import FUNCTIONS
from dfc.passes.quantise.grids import on_grid, rounded_to, step_for
from dfc.passes.quantise.integers import WORD, Integers, NotInteger
from dfc.support.arrays import Array
from dfc.support.integers import Range

FLOAT_BITS = 24
_WIDEST_OPERAND = 48
_GUARD_BITS = 4


@dataclass(frozen=True, eq=False)
class Fixed:
    """`clip(q * scale + offset, low, high)`. The arrays broadcast over the nest."""

    q: Expr
    scale: Array = field(default_factory=partial(np.ones, ()))
    offset: Array = field(default_factory=partial(np.zeros, ()))
    low: Array = field(default_factory=partial(np.full, (), -np.inf))
    high: Array = field(default_factory=partial(np.full, (), np.inf))
    trace: Callable[[Array], Array] | None = None
    """From q, the value as the program's own float32 operations give it."""
    seen: float | None = None
    """The largest magnitude on the calibration samples."""

    def real(self, q: Array | int) -> Array:
        return np.clip(q * self.scale + self.offset, self.low, self.high)

    def in_float32(self, q: Array) -> Array:
        return self.real(q).astype(F32) if self.trace is None else self.trace(q)

    @property
    def is_clipped(self) -> bool:
        return bool(np.isfinite(self.low).any() or np.isfinite(self.high).any())

    def then(self, function: str, constant: Array) -> "Fixed":
        """This value, followed by `add`, `sub`, `mul`, `div`, `max` or `min` with a constant."""
        evaluate, wide = FUNCTIONS[function].evaluate, constant.astype(np.float64)
        scale, offset = self.scale, self.offset
        with np.errstate(all="ignore"):
            low, high = evaluate(self.low, wide), evaluate(self.high, wide)
            if function not in ("max", "min"):
                offset = evaluate(offset, wide)
            if function in ("mul", "div"):
                scale, low, high = evaluate(scale, wide), np.minimum(low, high), np.maximum(low, high)
                low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
        if not all(each.all() for each in (np.isfinite(scale), np.isfinite(offset), low < np.inf, high > -np.inf)):
            raise NotInteger("a constant is infinite, or a divisor is zero")
        return Fixed(self.q, scale, offset, low, high, lambda q: evaluate(self.in_float32(q), constant))

    def negated(self) -> "Fixed":
        return self.then("mul", np.asarray(-1, F32))


Number = Fixed | Array


def is_whole(values: Array, tolerance: float = 0.0) -> bool:
    return bool((np.abs(values - np.rint(values)) <= tolerance * np.abs(values)).all())


def fraction_bits(arrays: Sequence[Array], most: int, tolerance: float = 0.0) -> int | None:
    """The fewest that make all of these whole numbers."""
    return next((k for k in range(most + 1) if all(is_whole(a * 2.0**k, tolerance) for a in arrays)), None)


def _constants(value: Number) -> list[Array]:
    """All that its scale must divide, for it to be exact."""
    if not isinstance(value, Fixed):
        return [value]
    return [value.scale, value.offset, *(np.where(np.isfinite(end), end, 0) for end in (value.low, value.high))]


class Arithmetic:
    """With `bits`, results are as precise as that width needs. Without, they are exact, or as precise as float32."""

    def __init__(self, integers: Integers, bits: int | None) -> None:
        self.integers, self.bits = integers, bits
        self._precision = FLOAT_BITS if bits is None else bits + 2
        self._tolerance = 2.0 ** (1 - self._precision)

    def held(self, value: Fixed) -> Range:
        return self.integers.ranges.of(value.q)

    def extremes(self, value: Number) -> tuple[float, float]:
        """In the worst case."""
        ends = [value.real(q) for q in self.integers.ranges.bounds(value.q)] if isinstance(value, Fixed) else [value]
        return min(float(end.min()) for end in ends), max(float(end.max()) for end in ends)

    def size(self, value: Number) -> float:
        seen = value.seen if isinstance(value, Fixed) else None
        return seen or max(map(abs, self.extremes(value)))

    def grid(self, values: Array, rank: int) -> tuple[Array, Array]:
        """Constants as integers, and their scale."""
        found = on_grid(values := self.integers.spread(values).astype(np.float64), rank)
        if self.bits is None and found is None:
            raise NotInteger("the weights are not quantised")
        if not np.isfinite(values).all():
            raise NotInteger("a constant is infinite")
        # A few floats fit some fine grid by chance, whose scale would then cost a multiplier.
        if self.bits is not None and (found is None or Range.of(found[0]).bits > min(self.bits, 8)):
            return rounded_to(values, self.bits)
        assert found is not None
        return found

    def scaled(self, value: Number, scale: Array) -> Expr:
        """The integer nearest to `value / scale`, ties up. The scale is positive."""
        integers = self.integers
        if not isinstance(value, Fixed):
            return integers.constant(np.rint(value / scale))
        q, ratio, offset, places = value.q, value.scale / scale, value.offset / scale + 0.5, 0
        if not is_whole(ratio, self._tolerance):
            mantissas, exponents = np.frexp(ratio)
            if (np.abs(mantissas) != 0.5).any() or exponents.min() < exponents.max():
                # Bits far below the result's last would only widen the multiplier.
                dropped = max(-int(np.frexp(np.abs(ratio).max())[1]) - _GUARD_BITS, 0)
                q, ratio = integers.op("shift_right", q, dropped), ratio * 2.0**dropped
            most = min(integers.ranges.bits(q) + 2, 30 - int(np.frexp(np.abs(ratio).max())[1]))
            places = fraction_bits([ratio], most, self._tolerance) or max(most, 0)
        product = integers.op("mul", q, np.rint(ratio * 2.0**places))
        q = integers.op("shift_right", integers.op("add", product, np.floor(offset * 2.0**places)), places)
        return integers.clip(q, np.floor(value.low / scale + 0.5), np.floor(value.high / scale + 0.5))

    def common_scale(self, values: Sequence[Number]) -> Array:
        """One that holds all of these exactly, with their offsets and limits, or else finely enough."""
        scales = [np.where(v.scale == 0, np.inf, np.abs(v.scale)) for v in values if isinstance(v, Fixed)]
        scale = reduce(np.minimum, scales, np.asarray(np.inf))
        scale = np.where(np.isfinite(scale), scale, scale.min() if np.isfinite(scale).any() else 1.0)
        numbers = [number for value in values for number in _constants(value)]
        if not all(np.isfinite(number).all() for number in numbers):
            raise NotInteger("a constant is infinite")
        finest = max(map(self.size, values)) * 2.0 ** (-self._precision - _GUARD_BITS) or 1.0
        worst = max(abs(end) for value in values for end in self.extremes(value))
        coarsest = step_for(worst, 1 << _WIDEST_OPERAND) if worst else 0.0
        most = int(np.clip(np.ceil(np.log2(scale.max() / finest)), 0, _WIDEST_OPERAND))
        for unit in (scale, 2 ** np.floor(np.log2(scale))):
            if (places := fraction_bits([number / unit for number in numbers], most - _GUARD_BITS)) is not None:
                return self.integers.spread(np.maximum(unit / 2.0**places, coarsest))
        ratios = [(each / scale)[np.isfinite(each / scale)] for each in scales]
        if self.bits is not None and not all(is_whole(np.log2(ratio)) for ratio in ratios):
            return self.integers.spread(max(step_for(finest, 2), coarsest))  # then powers of two need only a shift
        places = fraction_bits([number / scale for number in numbers], most, 2.0 ** (1 - FLOAT_BITS))
        return self.integers.spread(np.maximum(scale / 2.0 ** (most if places is None else places), coarsest))

    def plain(self, value: Number) -> Fixed:
        """With a positive scale, and no offset or limits."""
        scale = self.common_scale([value])
        return Fixed(self.scaled(value, scale), scale, seen=value.seen if isinstance(value, Fixed) else None)

    def unclipped(self, value: Fixed) -> Fixed:
        return self.plain(value) if value.is_clipped else value

    def add(self, a: Fixed, b: Fixed, function: str = "add") -> Fixed:
        a, b = self.unclipped(a), self.unclipped(b)
        terms = [replace(value, offset=np.zeros(())) for value in (a, b)]
        scale = self.common_scale(terms)
        q = self.integers.op(function, *(self.scaled(term, scale) for term in terms))
        return Fixed(q, scale, FUNCTIONS[function].evaluate(a.offset, b.offset))

    def multiply(self, a: Fixed, b: Fixed) -> Fixed:
        a, b = self.plain(self.narrow(a, 1)), self.plain(self.narrow(b, 1))
        return Fixed(self.integers.op("mul", a.q, b.q), a.scale * b.scale)

    def alike(self, function: str, *values: Number) -> Fixed:
        """For a function that commutes with a positive scale."""
        scale = self.common_scale(values)
        return Fixed(self.integers.op(function, *(self.scaled(value, scale) for value in values)), scale)

    def select(self, a: Number, b: Number, then: Number, otherwise: Number) -> Fixed:
        compared, chosen = self.common_scale([a, b]), self.common_scale([then, otherwise])
        operands = map(self.scaled, (a, b, then, otherwise), (compared, compared, chosen, chosen))
        return Fixed(self.integers.op("if_less", *operands), chosen)

    def sum(self, term: Fixed) -> Fixed:
        integers, term = self.integers, self.unclipped(term)
        weights, scale = self.grid(term.scale, integers.rank)
        offset, axes = integers.spread(term.offset), tuple(range(integers.rank, len(integers.extents)))
        offset = np.broadcast_to(offset, offset.shape[: integers.rank] + integers.extents[integers.rank :])
        return Fixed(integers.sum(term.q, weights), scale, integers.spread(offset.sum(axes, keepdims=True)))

    def extreme(self, kind: str, term: Fixed) -> Fixed:
        integers = self.integers
        arrays = [integers.spread(array) for array in (term.scale, term.offset, term.low, term.high)]
        if (term.scale <= 0).any() or any(map(integers.varies_by_term, arrays)):
            scale = self.common_scale([term])
            if integers.varies_by_term(scale):
                fine = step_for(self.size(term), 1 << self._precision + 4)
                scale = scale.min(tuple(range(integers.rank, scale.ndim)), keepdims=True)
                scale = scale if is_whole(term.scale / scale) else np.minimum(scale, fine)
            return Fixed(integers.op(kind, self.scaled(term, scale)), scale)
        return Fixed(integers.op(kind, term.q), arrays[0], arrays[1], arrays[2], arrays[3])

    def word(self, value: Fixed) -> Fixed:
        """Fit to be stored: an i32 with no limits left to apply, and a scale that is nowhere zero."""
        # With a scale such as 3/4, the offset is no float32 number of steps, though a finer grid holds both.
        thirds = fraction_bits([value.scale, value.offset], FLOAT_BITS // 2) is not None and value.scale.all()
        thirds = thirds and fraction_bits([value.offset / value.scale], FLOAT_BITS) is None
        value = self.plain(value) if value.is_clipped or not value.scale.all() or thirds else value
        if value.q.reduces and is_whole(value.offset / value.scale):  # the offset costs nothing as the sum's start
            value = Fixed(self.integers.op("add", value.q, value.offset / value.scale), value.scale)
        if not (held := self.held(value)).within(WORD):
            dropped = held.bits - 31
            value = Fixed(self.integers.op("shift_right", value.q, dropped), value.scale * 2.0**dropped, value.offset)
        return value

    def narrow(self, value: Fixed, spare: int = 0) -> Fixed:
        """With `bits`: rounded to that width, plus `spare`, and saturated to a range that holds what was seen."""
        if self.bits is None or (self.held(value).bits <= self.bits + spare and not value.is_clipped):
            return value
        held = span(self.bits + spare, self.extremes(value)[0] < 0)
        scale = np.asarray(step_for(self.size(value), held.high))
        exact = self.common_scale([value])
        return self.saturated(value, exact if exact.min() >= scale else scale, held)

    def saturated(self, value: Fixed, scale: Array, held: Range) -> Fixed:
        if self.held(value).bits > _WIDEST_OPERAND - 8 and value.scale.all():
            # The worst case of a quotient is so far off that its product with a factor would not fit.
            reach = np.ceil(((2 * held.magnitude * scale + np.abs(value.offset)) / np.abs(value.scale)).max())
            if reach * 256 < self.held(value).magnitude:
                value = replace(value, q=self.integers.clip(value.q, -reach, reach))
        return Fixed(self.integers.clip(self.scaled(value, scale), *held, "saturate"), scale, seen=value.seen)


def span(bits: int, signed: bool) -> Range:
    return Range(-1 << bits - 1, (1 << bits - 1) - 1) if signed else Range(0, (1 << bits) - 1)
