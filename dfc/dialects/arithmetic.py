"""Writes arithmetic and signal processing on real or complex tensors, as ops on planes of f32."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.ir import SSAValue

from dfc.dialects import dsp, la
from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, shape_of
from dfc.dialects.locations import describe
from dfc.support.arrays import Array, Shape
from dfc.support.errors import SourceError
from dfc.support.host_types import COMPLEX, to_words

_SQUARABLE, _SHRINK, _GROW = 2.0**50, 2.0**-70, 2.0**90
"""A magnitude beyond the first, or below its reciprocal, is scaled so that f32 holds its square."""


@dataclass(frozen=True)
class Complex:
    """Two tensors of one shape."""

    real: SSAValue
    imag: SSAValue


Tensor = SSAValue | Complex
Bilinear = Callable[[SSAValue, SSAValue], SSAValue]


def planes(x: Tensor) -> tuple[SSAValue, ...]:
    return (x.real, x.imag) if isinstance(x, Complex) else (x,)


def shape(x: Tensor) -> Shape:
    return shape_of(planes(x)[0])


def is_zero(x: Tensor) -> bool:
    return all(isinstance(plane.owner, la.ConstantOp) and not plane.owner.value.array.any() for plane in planes(x))


def _interleaved(real: Array, imag: Array) -> Array:
    return np.stack([real, imag], -1)


class Arithmetic:
    """Adds ops to `builder`. A result is complex if an operand is, as in NumPy."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def input(self, name: str, extents: Sequence[int], dtype: DTypeLike = F32) -> Tensor:
        port = self.builder.input(name, extents, dtype)
        return self._split(port) if np.dtype(dtype).kind == "c" else port

    def output(self, name: str, x: Tensor) -> None:
        if isinstance(x, Complex):
            self.builder.output(name, self.builder.rearrange(_interleaved, x.real, x.imag), host=COMPLEX)
        else:
            self.builder.output(name, x)

    def constant(self, values: ArrayLike) -> Tensor:
        array, constant = np.asarray(values), self.builder.constant
        return (
            Complex(constant(np.real(array)), constant(np.imag(array))) if array.dtype.kind == "c" else constant(array)
        )

    def param(self, name: str, values: ArrayLike) -> Tensor:
        if not np.iscomplexobj(values):
            return self.builder.param(name, values)
        return self._split(self.builder.add(lambda: la.ParamOp(name, to_words(values, COMPLEX), host=COMPLEX))[0])

    def state(self, name: str, initial: Tensor) -> Tensor:
        state = self.builder.state
        if isinstance(initial, Complex):
            return Complex(state(f"{name}_real", initial.real), state(f"{name}_imag", initial.imag))
        return state(name, initial)

    def next(self, state: Tensor, x: Tensor) -> None:
        if isinstance(x, Complex) and not isinstance(state, Complex):
            cause = "the state is real, but its next value is complex; declare it as c64"
            raise SourceError(cause, describe(self.builder.location))
        for plane, value in zip(
            planes(state), planes(self.complex(x) if isinstance(state, Complex) else x), strict=True
        ):
            self.builder.next(plane, value)

    def _split(self, pairs: SSAValue) -> Complex:
        return Complex(*(self.builder.rearrange(partial(np.take, indices=n, axis=-1), pairs) for n in (0, 1)))

    def _zeros(self, extents: Shape) -> SSAValue:
        return self.builder.constant(np.zeros(extents, F32))

    def complex(self, x: Tensor) -> Complex:
        return x if isinstance(x, Complex) else Complex(x, self._zeros(shape(x)))

    def real(self, x: Tensor) -> SSAValue:
        return planes(x)[0]

    def imag(self, x: Tensor) -> SSAValue:
        return self.complex(x).imag

    def conj(self, x: Tensor) -> Tensor:
        return Complex(x.real, self.builder.map("neg", x.imag)) if isinstance(x, Complex) else x

    def linear(self, function: Callable[[SSAValue], SSAValue], x: Tensor) -> Tensor:
        """A function that treats both planes alike, such as a sum or any movement of elements."""
        return Complex(function(x.real), function(x.imag)) if isinstance(x, Complex) else function(x)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        real = self.builder.concat([self.real(x) for x in parts], axis)
        if any(isinstance(x, Complex) for x in parts):
            return Complex(real, self.builder.concat([self.imag(x) for x in parts], axis))
        return real

    def bilinear(self, function: Bilinear, a: Tensor, b: Tensor) -> Tensor:
        """A function that is linear in each operand, such as a product or a filter."""
        if not isinstance(a, Complex) or not isinstance(b, Complex):
            if isinstance(a, Complex):
                return self._scaled(function, a, self.real(b))
            return self._scaled(lambda x, y: function(y, x), b, a) if isinstance(b, Complex) else function(a, b)
        by_real, by_imag = self._scaled(function, a, b.real), self._scaled(function, a, b.imag)
        return Complex(
            self._combine("sub", by_real.real, by_imag.imag), self._combine("add", by_real.imag, by_imag.real)
        )

    def _scaled(self, function: Bilinear, a: Complex, b: SSAValue) -> Complex:
        """A plane of constant zeros, as in `1j * x`, costs nothing."""
        results: list[SSAValue] = []
        for plane in planes(a):
            result = function(plane, b)
            if is_zero(plane) or is_zero(b):
                result, unused = self._zeros(shape_of(result)), result.owner
                if isinstance(unused, dsp.HistoryOp):  # it is not pure, so no pass would remove it
                    unused.detach()
                    unused.erase()
            results.append(result)
        return Complex(*results)

    def _combine(self, function: str, a: SSAValue, b: SSAValue) -> SSAValue:
        if shape_of(a) == shape_of(b) and is_zero(b):
            return a
        if shape_of(a) == shape_of(b) and is_zero(a):
            return b if function == "add" else self.builder.map("neg", b)
        return self.builder.map(function, a, b)

    def _sum(self, function: str, a: Tensor, b: Tensor) -> Tensor:
        if isinstance(a, Complex) or isinstance(b, Complex):
            a, b = self.complex(a), self.complex(b)
            return Complex(self._combine(function, a.real, b.real), self._combine(function, a.imag, b.imag))
        return self.builder.map(function, a, b)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return self._sum("add", a, b)

    def subtract(self, a: Tensor, b: Tensor) -> Tensor:
        return self._sum("sub", a, b)

    def negative(self, x: Tensor) -> Tensor:
        return self.linear(partial(self.builder.map, "neg"), x)

    def multiply(self, a: Tensor, b: Tensor) -> Tensor:
        return self.bilinear(partial(self.builder.map, "mul"), a, b)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return self.bilinear(self.builder.matmul, a, b)

    def divide(self, a: Tensor, b: Tensor) -> Tensor:
        apply = self.builder.map
        if not isinstance(b, Complex):
            return self.linear(lambda plane: apply("div", plane, b), a)
        scale, real, imag, square = self._squared(b, _SHRINK, _GROW)
        inverse = apply("div", 1, square)
        reciprocal = Complex(*(apply("mul", apply("mul", plane, inverse), scale) for plane in (real, imag)))
        return self.multiply(a, self.conj(reciprocal))

    def abs(self, x: Tensor) -> SSAValue:
        """The magnitude, which overflows or underflows only if f32 cannot hold it."""
        apply = self.builder.map
        if not isinstance(x, Complex):
            return apply("abs", x)
        undo, _, _, square = self._squared(x, 1 / _SHRINK, 1 / _GROW)
        return apply("mul", apply("sqrt", square), undo)

    def _squared(self, x: Complex, if_large: float, if_small: float) -> tuple[SSAValue, SSAValue, SSAValue, SSAValue]:
        """The factor that applies, or 1; the planes, scaled where need be; and the square of their magnitude."""
        apply = self.builder.map
        size = apply("max", apply("abs", x.real), apply("abs", x.imag))

        def choose(large: float, small: float) -> SSAValue:
            return apply("if_less", size, 1 / _SQUARABLE, small, apply("if_less", size, _SQUARABLE, 1, large))

        scale = choose(_SHRINK, _GROW)
        real, imag = apply("mul", x.real, scale), apply("mul", x.imag, scale)
        return choose(if_large, if_small), real, imag, apply("add", apply("mul", real, real), apply("mul", imag, imag))

    def fir(self, x: Tensor, taps: Tensor) -> Tensor:
        return self.bilinear(lambda a, b: self.builder.add(lambda: dsp.FirOp(a, b))[0], x, taps)

    def polyphase(self, x: Tensor, taps: Tensor, branches: int | None = None) -> Tensor:
        return self.bilinear(lambda a, b: self.builder.add(lambda: dsp.PolyphaseOp(a, b, branches))[0], x, taps)

    def window(self, x: Tensor, length: int) -> Tensor:
        return self.linear(lambda plane: self.builder.add(lambda: dsp.WindowOp(plane, length))[0], x)

    def upsample(self, x: Tensor, factor: int) -> Tensor:
        return self.linear(lambda plane: self.builder.add(lambda: dsp.UpsampleOp(plane, factor))[0], x)

    def rfft(self, x: SSAValue) -> Complex:
        return Complex(*self.builder.add(lambda: dsp.RfftOp(x)))

    def fft(self, x: Tensor, inverse: bool = False) -> Complex:
        signal = self.complex(x)
        return Complex(*self.builder.add(lambda: dsp.FftOp(signal.real, signal.imag, inverse)))
