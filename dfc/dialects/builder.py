"""A NumPy-like way to write `la` programs, for front ends and for other compilers."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import la
from dfc.dialects.common import F32, dtype_of, shape_of, tensor
from dfc.dialects.locations import describe
from dfc.support.arrays import Array, numbered
from dfc.support.errors import SourceError
from dfc.support.host_types import word_shape, word_type
from dfc.support.limits import MAX_OPS, check_shape

Operand = SSAValue | float
LoopBody = Callable[[Sequence[SSAValue], Sequence[SSAValue]], tuple[Sequence[SSAValue], Sequence[SSAValue]]]


class Builder:
    """Appends ops to `module`, marked with `location`. Operands that do not fit raise SourceError."""

    def __init__(self) -> None:
        self.module = ModuleOp([])
        self.location: LocationAttr = UnknownLoc()
        self._block = self.module.body.block
        self._count = 0

    def add(self, make: Callable[[], Operation]) -> Sequence[SSAValue]:
        """Append the op that `make` builds, and give its results."""
        try:
            op = make()
            for result in op.results:
                check_shape(shape_of(result))
        except (VerifyException, SourceError) as error:
            raise SourceError(str(error), describe(self.location)) from None
        self._count += 1
        if self._count > MAX_OPS:
            raise SourceError(f"the program has over {MAX_OPS:,} operations", describe(self.location))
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
        return self.add(lambda: la.ConstantOp(np.asarray(values, F32)))[0]

    def param(self, name: str, values: ArrayLike, origin: str | None = None) -> SSAValue:
        """A param stands outside any loop, wherever it is first used."""
        inner, self._block = self._block, self.module.body.block
        try:
            return self.add(lambda: la.ParamOp(name, np.asarray(values, F32), origin))[0]
        finally:
            self._block = inner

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
        table = np.asarray(move(*(numbered(shape_of(v), sum(sizes[:n])) for n, v in enumerate(values))))
        check_shape(table.shape)
        if len(values) == 1 and table.size == sizes[0] and np.array_equal(table.ravel(), np.arange(table.size)):
            return self.reshape(values[0], table.shape)
        return self.add(lambda: la.ReindexOp(values, table))[0]

    def loop(
        self, trips: int, initial: Sequence[SSAValue], sequences: Sequence[SSAValue], body: LoopBody
    ) -> tuple[Sequence[SSAValue], Sequence[SSAValue]]:
        """`body(carried, items)` gives the next carried values and the items to collect; so does this, at the end."""
        outer, count = self._block, len(initial)
        if outer is not self.module.body.block:
            raise SourceError("a loop inside a loop is not supported", describe(self.location))
        items = [tensor(shape_of(value)[1:], dtype_of(value)) for value in sequences]
        block = self._block = Block(arg_types=[value.type for value in initial] + items)
        try:
            carried, collected = body(block.args[:count], block.args[count:])
            self.add(lambda: la.YieldOp(*carried, *collected))
        finally:
            self._block = outer
        results = self.add(lambda: la.LoopOp(trips, initial, sequences, block))
        return results[:count], results[count:]
