"""The BLAS routines, written in `la` ops so that chains of them fuse.

A vector lies along the last axis and a matrix along the last two. Leading axes hold independent problems.
"""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from xdsl.ir import SSAValue

from dfc.dialects.arithmetic import Arithmetic, Tensor, is_zero, shape
from dfc.dialects.builder import Builder
from dfc.dialects.locations import describe
from dfc.hardware.devices import LANES
from dfc.support.errors import SourceError

_SHRINK, _LARGE = 2.0**-80, 2.0**45
_GROW, _SMALL = 2.0**86, 2.0**-38
"""Each scale brings the squares of the values beyond its limit into the range of f32."""
_LONGEST_SEARCH = 1 << 24
"""Positions are counted in f32."""
_LONGEST_STORED, _BLOCKS = 4096, range(32, 513)


class Routines:
    """Adds ops to `builder`. Operands come in the order of the reference BLAS, and none is overwritten."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._math = Arithmetic(builder)

    def _require(self, condition: bool, cause: str) -> None:
        if not condition:
            raise SourceError(cause, describe(self._builder.location))

    def _last_axis(self, x: Tensor) -> int:
        self._require(bool(shape(x)), "expected a vector, not a scalar")
        return len(shape(x)) - 1

    def _require_alike(self, x: Tensor, y: Tensor) -> None:
        self._require(shape(x)[-1:] == shape(y)[-1:], f"shapes {list(shape(x))} and {list(shape(y))} differ in length")

    def _matrix(self, a: Tensor, transpose: bool) -> Tensor:
        rank = len(shape(a))
        self._require(rank > 1, f"expected a matrix, not shape {list(shape(a))}")
        order = [*range(rank - 2), rank - 1, rank - 2]
        return self._math.linear(lambda plane: self._builder.transpose(plane, order), a) if transpose else a

    def _view(self, x: Tensor, *index: int | slice | None) -> Tensor:
        return self._math.linear(lambda plane: self._builder.rearrange(itemgetter((..., *index)), plane), x)

    def _update(self, alpha: Tensor, product: Tensor, beta: Tensor | None, old: Tensor | None) -> Tensor:
        """As in BLAS, `old` is not read if `beta` is a constant zero."""
        self._require((beta is None) == (old is None), "beta and the operand that it scales must be given together")
        if beta is None or old is None:
            return self.scal(alpha, product)
        return self.scal(alpha, product) if is_zero(beta) else self.axpy(alpha, product, self.scal(beta, old))

    def scal(self, alpha: Tensor, x: Tensor) -> Tensor:
        return self._math.multiply(alpha, x)

    def axpy(self, alpha: Tensor, x: Tensor, y: Tensor) -> Tensor:
        self._require_alike(x, y)
        return self._math.add(self.scal(alpha, x), y)

    def rot(self, x: Tensor, y: Tensor, c: SSAValue, s: SSAValue) -> tuple[Tensor, Tensor]:
        return self.axpy(c, x, self.scal(s, y)), self._math.subtract(self.scal(c, y), self.scal(s, x))

    def dot(self, x: Tensor, y: Tensor) -> Tensor:
        """Neither operand is conjugated."""
        self._require_alike(x, y)
        terms = self._math.multiply(x, y)
        return self._math.linear(lambda plane: self._builder.reduce("sum", plane, [self._last_axis(plane)]), terms)

    def asum(self, x: SSAValue) -> SSAValue:
        return self._builder.reduce("sum", self._builder.map("abs", x), [self._last_axis(x)])

    def iamax(self, x: SSAValue) -> SSAValue:
        """The first position of the largest magnitude, from 0, as an i32."""
        axis = self._last_axis(x)
        self._require(shape(x)[axis] <= _LONGEST_SEARCH, f"iamax takes at most {_LONGEST_SEARCH:,} elements")
        length, apply = shape(x)[axis], self._builder.map
        width = max(_BLOCKS, key=lambda n: (length % n == 0, n % LANES == 0, n))
        if length < _LONGEST_STORED or length % width:
            return apply("to_int", self._builder.argmax(apply("abs", x), axis))
        return apply("to_int", self._search(x, length // width, width))

    def _search(self, x: SSAValue, trips: int, width: int) -> SSAValue:
        """In one pass, so that `x` is never stored: each place in a block keeps its peak, and how old that is."""
        builder, apply, axis = self._builder, self._builder.map, self._last_axis(x)
        blocks = builder.transpose(builder.reshape(x, [*shape(x)[:-1], trips, width]), [axis, *range(axis), axis + 1])

        def step(carried: Sequence[SSAValue], items: Sequence[SSAValue]) -> tuple[list[SSAValue], list[SSAValue]]:
            (peaks, ages), sizes = carried, apply("abs", items[0])
            return [apply("max", peaks, sizes), apply("if_less", peaks, sizes, 1, apply("add", ages, 1))], []

        zeros = builder.constant(np.zeros(shape(blocks)[1:]))
        (peaks, ages), _ = builder.loop(trips, [zeros, zeros], [blocks], step)
        newest = builder.constant((trips - 1) * width + np.arange(width))
        places = apply("sub", newest, apply("mul", apply("sub", ages, 1), width))
        peak = builder.reshape(builder.reduce("maximum", peaks, [axis]), [*shape(x)[:-1], 1])
        return builder.reduce("minimum", apply("if_less", peaks, peak, trips * width - 1, places), [axis])

    def nrm2(self, x: SSAValue) -> SSAValue:
        """The Euclidean norm, which overflows or underflows only if f32 cannot hold it."""
        return self.norm_of(self.square_sums(x))

    def square_sums(self, x: SSAValue) -> list[SSAValue]:
        """Sums of squares at three scales, for small, ordinary and large values. Those of a vector's parts add up."""
        apply, axis = self._builder.map, self._last_axis(x)
        small = apply("mul", apply("min", apply("abs", x), _SMALL), _GROW)
        scaled = small, apply("min", apply("abs", x), _LARGE), apply("mul", x, _SHRINK)
        return [self._builder.reduce("sum", apply("mul", value, value), [axis]) for value in scaled]

    def norm_of(self, sums: Sequence[SSAValue]) -> SSAValue:
        """A sum serves only if it is so small that none of its terms can have been clamped."""
        apply, (_, ordinary, large) = self._builder.map, sums

        def choose(if_small: SSAValue | float, if_ordinary: SSAValue | float, if_large: SSAValue | float) -> SSAValue:
            modest = apply("if_less", ordinary, _SMALL**2, if_small, if_ordinary)
            return apply("if_less", large, (_LARGE * _SHRINK) ** 2, modest, if_large)

        return apply("mul", apply("sqrt", choose(*sums)), choose(1 / _GROW, 1, 1 / _SHRINK))

    def gemv(
        self,
        alpha: Tensor,
        a: Tensor,
        x: Tensor,
        beta: Tensor | None = None,
        y: Tensor | None = None,
        transpose: bool = False,
    ) -> Tensor:
        matrix = self._matrix(a, transpose)
        fits = shape(matrix)[-1:] == shape(x)[-1:]
        self._require(fits, f"shapes {list(shape(matrix))} and {list(shape(x))} cannot be multiplied")
        return self._update(alpha, self._view(self._math.matmul(matrix, self._view(x, None)), 0), beta, y)

    def ger(self, alpha: Tensor, x: Tensor, y: Tensor, a: Tensor) -> Tensor:
        wanted = (shape(x)[self._last_axis(x)], shape(y)[self._last_axis(y)])
        self._require(shape(a)[-2:] == wanted, f"the matrix must have shape {list(wanted)}, not {list(shape(a))}")
        outer = self._math.multiply(self._view(x, None), self._view(y, None, np.s_[:]))
        return self.axpy(alpha, outer, a)

    def gemm(
        self,
        alpha: Tensor,
        a: Tensor,
        b: Tensor,
        beta: Tensor | None = None,
        c: Tensor | None = None,
        transpose_a: bool = False,
        transpose_b: bool = False,
    ) -> Tensor:
        product = self._math.matmul(self._matrix(a, transpose_a), self._matrix(b, transpose_b))
        if c is not None:
            wanted = shape(product)[-2:]
            self._require(shape(c)[-2:] == wanted, f"c must have shape {list(wanted)}, not {list(shape(c))}")
        return self._update(alpha, product, beta, c)
