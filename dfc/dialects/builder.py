"""A NumPy-like way to write `la` programs, for front ends and for other compilers."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from math import prod

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import la
from dfc.dialects.budget import Budget
from dfc.dialects.common import F32, dtype_of, ints, require, shape_of, tensor
from dfc.dialects.locations import describe
from dfc.support.arrays import Array, numbered
from dfc.support.errors import SourceError
from dfc.support.host_types import word_shape, word_type
from dfc.support.limits import LimitError, check_shape

Operand = SSAValue | float
LoopBody = Callable[[Sequence[SSAValue], Sequence[SSAValue]], tuple[Sequence[SSAValue], Sequence[SSAValue]]]


class Builder:
    """Appends ops to `module`, marked with `location`. Operands that do not fit raise SourceError."""

    def __init__(self) -> None:
        self.module = ModuleOp([])
        self.location: LocationAttr = UnknownLoc()
        self.budget = Budget()
        self._block = self.module.body.block
        self._within = "module"

    @contextmanager
    def inside(self, block: Block, of: str) -> Generator[Block]:
        """Append to `block` for a while. It is the body `of` a "module", "task", "loop" or "nest"."""
        outer, self._block, self._within = (self._block, self._within), block, of
        try:
            yield block
        finally:
            self._block, self._within = outer

    def add(self, make: Callable[[], Operation]) -> Sequence[SSAValue]:
        """Append the op that `make` builds, and give its results."""
        try:
            op = make()
            for result in op.results:
                check_shape(shape_of(result))
            self.budget.add(op)
        except LimitError as error:
            raise LimitError(error.message, describe(self.location)) from None
        except (VerifyException, SourceError, ValueError) as error:
            raise SourceError(str(error), describe(self.location)) from None
        op.location = self.location
        self._block.add_op(op)
        return op.results

    def input(self, name: str, shape: Sequence[int], dtype: DTypeLike = F32) -> SSAValue:
        """`dtype` is the host's. A narrower integer gives i32, and complex64 gives f32 with a last axis of 2."""
        words = word_type(dtype)
        host = None if words == np.dtype(dtype) else np.dtype(dtype).name
        return self.add(lambda: la.InputOp(name, word_shape(tuple(shape), dtype), words, host=host))[0]

    def output(self, name: str, value: SSAValue, wide: bool = False, host: str | None = None) -> None:
        self.add(lambda: la.OutputOp(name, value, wide, host=host))

    def constant(self, values: ArrayLike) -> SSAValue:
        return self.add(lambda: la.ConstantOp(self._floats(values), self._within == "nest"))[0]

    def _floats(self, values: ArrayLike) -> Array:
        self.budget.check_constant(np.size(values))
        return np.asarray(values, F32)

    def param(self, name: str, values: ArrayLike, origin: str | None = None) -> SSAValue:
        """A param stands outside any loop, wherever it is first used."""
        with self.inside(self.module.body.block, "module"):
            return self.add(lambda: la.ParamOp(name, self._floats(values), origin))[0]

    def state(self, name: str, initial: SSAValue) -> SSAValue:
        return self.add(lambda: la.StateOp(name, initial))[0]

    def next(self, state: SSAValue, value: SSAValue) -> None:
        if value.type != state.type:
            shapes = f"the state has shape {list(shape_of(state))}, but its next value has {list(shape_of(value))}"
            raise SourceError(shapes, describe(self.location))
        self.add(lambda: la.NextOp(state, value))

    def map(self, function: str, *operands: Operand) -> SSAValue:
        values = [value if isinstance(value, SSAValue) else self.constant(value) for value in operands]
        return self.add(lambda: la.MapOp(function, *values))[0]

    @property
    def is_quantised(self) -> bool:
        """Whether it has a quantiser so far. A float's last bit can then decide a whole step."""
        return any(isinstance(op, la.QuantiseOp) for op in self.module.ops)

    def averaged(self, total: SSAValue, count: ArrayLike) -> SSAValue:
        """A product is quicker, but only a quotient rounds as other runtimes do."""
        exact = self.is_quantised
        return self.map("div" if exact else "mul", total, self.constant(count if exact else np.divide(1, count)))

    def matmul(self, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        return self.add(lambda: la.MatMulOp(lhs, rhs))[0]

    def reduce(self, kind: str, value: SSAValue, axes: Sequence[int]) -> SSAValue:
        return self.add(lambda: la.ReduceOp(kind, value, axes))[0]

    def softmax(self, value: SSAValue, axis: int, log: bool = False) -> SSAValue:
        return self.add(lambda: la.SoftmaxOp(value, axis, log))[0]

    def argmax(self, value: SSAValue, axis: int, last: bool = False) -> SSAValue:
        return self.add(lambda: la.ArgMaxOp(value, axis, last))[0]

    def lookup(self, table: SSAValue, index: SSAValue) -> SSAValue:
        return self.add(lambda: la.LookupOp(table, index))[0]

    def reshape(self, value: SSAValue, shape: Sequence[int]) -> SSAValue:
        return value if tuple(shape) == shape_of(value) else self.add(lambda: la.ReshapeOp(value, shape))[0]

    def transpose(self, value: SSAValue, axes: Sequence[int] | None = None) -> SSAValue:
        order = range(len(shape_of(value)))[::-1] if axes is None else axes
        return self.add(lambda: la.TransposeOp(value, order))[0]

    def slice(self, value: SSAValue, axis: int, start: int, stop: int, step: int = 1) -> SSAValue:
        return self.add(lambda: la.SliceOp(value, axis, start, stop, step))[0]

    def concat(self, values: Sequence[SSAValue], axis: int) -> SSAValue:
        return self.add(lambda: la.ConcatOp(values, axis))[0]

    def rearrange(self, move: Callable[..., Array], *values: SSAValue) -> SSAValue:
        """Apply any NumPy function that only moves elements, such as `lambda x: x[::-1, 0]`."""
        sizes = [prod(shape_of(value)) for value in values]
        numbers = [
            numbered(shape_of(value), start) for value, start in zip(values, accumulate([0, *sizes]), strict=False)
        ]
        table = np.asarray(move(*numbers))
        check_shape(table.shape)
        if len(values) == 1 and table.size == sizes[0] and np.array_equal(table, numbers[0].reshape(table.shape)):
            return self.reshape(values[0], table.shape)
        self.budget.check_constant(table.size)
        return self.add(lambda: la.ReindexOp(values, table))[0]

    def generic(
        self,
        label: str,
        indices: str,
        operands: Sequence[SSAValue],
        body: Callable[..., SSAValue],
        unroll: Sequence[int] | None = None,
    ) -> SSAValue:
        """A loop nest. `indices` reads as in `numpy.einsum`, such as "ij,j->i"; the result's loops come first.

        `body` gets one element of each operand, and makes the result's with `map` and `accumulate`.
        """
        given, _, kept = indices.replace(" ", "").partition("->")
        words, loops = given.split(","), list(dict.fromkeys(kept + given.replace(",", "")))

        def make() -> la.GenericOp:
            require(list(map(len, words)) == [len(shape_of(v)) for v in operands], f"'{indices}' must index each axis")
            extents = {
                c: n for word, v in zip(words, operands, strict=True) for c, n in zip(word, shape_of(v), strict=True)
            }
            require(extents.keys() == set(loops) and len(set(kept)) == len(kept), f"'{indices}' has a bad result")
            used = [(value, sorted(map(loops.index, word))) for value, word in zip(ordered, words, strict=True)]
            op = la.GenericOp(label, tuple(extents[letter] for letter in loops), len(kept), used, block)
            op.unroll = None if unroll is None else ints(unroll)
            op.verify_()
            return op

        with self.inside(
            Block(arg_types=[tensor((), dtype_of(value)).element_type for value in operands]), "nest"
        ) as block:
            result = body(*block.args)
            self.add(lambda: la.YieldOp(result))
        orders = [np.argsort([loops.index(letter) for letter in word]).tolist() for word in words]
        ordered = [v if o == sorted(o) else self.transpose(v, o) for v, o in zip(operands, orders, strict=False)]
        return self.add(make)[0]

    def accumulate(self, kind: str, term: SSAValue, initial: SSAValue | None = None) -> SSAValue:
        """In the body of `generic`: the reduction of `term` over the loops that the result lacks."""
        return self.add(lambda: la.AccumulateOp(kind, term, initial))[0]

    def loop(
        self, trips: int, initial: Sequence[SSAValue], sequences: Sequence[SSAValue], body: LoopBody
    ) -> tuple[Sequence[SSAValue], Sequence[SSAValue]]:
        """`body(carried, items)` gives the next carried values and the items to collect; so does this, at the end."""
        count = len(initial)
        if self._within == "loop":
            raise SourceError("a loop inside a loop is not supported", describe(self.location))
        items = [tensor(shape_of(value)[1:], dtype_of(value)) for value in sequences]
        with self.inside(Block(arg_types=[value.type for value in initial] + items), "loop") as block:
            carried, collected = body(block.args[:count], block.args[count:])
            self.add(lambda: la.YieldOp(*carried, *collected))
        results = self.add(lambda: la.LoopOp(trips, initial, sequences, block))
        return results[:count], results[count:]
