"""The meaning of each op that is a pure function of its operands."""

from collections.abc import Sequence
from functools import singledispatch
from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.common import F32, dtype_of, int_of, ints_of, shape_of
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.dialects.locations import blaming, describe
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FOLDED_PRODUCTS, check_count


def evaluate(op: Operation, operands: Sequence[Array]) -> list[Array]:
    """The results of `op`, in its result types."""
    with np.errstate(all="ignore"):
        results = meaning(op, *operands)
    return [np.asarray(array, dtype_of(value)) for array, value in zip(results, op.results, strict=True)]


@singledispatch
def meaning(op: Operation, *operands: Array) -> Sequence[Array]:
    raise SourceError(f"{op.name} has no meaning in the interpreter", describe(op.location))


def call(function: str, *operands: Array) -> Array:
    return FUNCTIONS[function].evaluate(*operands)


def reduce(kind: str, terms: Array, axes: Sequence[int]) -> Array:
    """Reduce floats in float64, so that the reference does not depend on the order of the terms."""
    floats = terms.dtype.kind == "f"
    total = REDUCTIONS[kind].ufunc.reduce(terms, tuple(axes), np.float64 if floats else terms.dtype, keepdims=True)
    return total.astype(F32) if floats else total


@meaning.register
def _(op: la.ConstantOp) -> Sequence[Array]:
    return [op.value.array]


@meaning.register
def _(op: la.MovementOp, *operands: Array) -> Sequence[Array]:
    return [op.move(*operands)]


@meaning.register
def _(op: la.MapOp, *operands: Array) -> Sequence[Array]:
    return [call(op.function.data, *operands)]


@meaning.register
def _(op: la.PickOp, index: Array) -> Sequence[Array]:
    return [op.entries.array.take(index, mode="clip")]


@meaning.register
def _(op: la.QuantiseOp, x: Array, scale: Array, *others: Array) -> Sequence[Array]:
    return [op.apply(call, x / scale, *others)]


@meaning.register
def _(op: la.MatMulOp, lhs: Array, rhs: Array) -> Sequence[Array]:
    with blaming(op):
        products = prod(shape_of(op.result)) * lhs.shape[-1]
        check_count(products, MAX_FOLDED_PRODUCTS, "it takes {} multiplications at compile time")
    return [lhs.astype(np.float64) @ rhs]


@meaning.register
def _(op: la.ReduceOp, x: Array) -> Sequence[Array]:
    return [np.reshape(reduce(op.kind.data, x, ints_of(op.axes)), shape_of(op.result))]


@meaning.register
def _(op: la.SoftmaxOp, x: Array) -> Sequence[Array]:
    axis = int_of(op.axis)
    shifted = x.astype(np.float64) - x.max(axis, keepdims=True)
    logarithm = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return [np.exp(logarithm) if op.log is None else logarithm]


@meaning.register
def _(op: la.ArgMaxOp, x: Array) -> Sequence[Array]:
    axis = int_of(op.axis)
    return [x.argmax(axis) if op.last is None else x.shape[axis] - 1 - np.flip(x, axis).argmax(axis)]


@meaning.register
def _(op: la.LookupOp, table: Array, index: Array) -> Sequence[Array]:
    return [table[np.clip(np.nan_to_num(index), 0, len(table) - 1).astype(np.int64)]]


@meaning.register
def _(op: la.GenericOp, *operands: Array) -> Sequence[Array]:
    extents, block = ints_of(op.extents), op.body.block
    values: dict[SSAValue, Array] = dict(zip(block.args, op.spread(operands), strict=True))
    inputs: list[Array] = []
    for inner in block.ops:
        inputs = [values[value] for value in inner.operands]
        if isinstance(inner, la.AccumulateOp):
            total = reduce(inner.kind.data, np.broadcast_to(inputs[0], extents), range(op.rank, len(extents)))
            values[inner.result] = REDUCTIONS[inner.kind.data].ufunc(total, inputs[1]) if inputs[1:] else total
        elif inner.results:
            values[inner.results[0]] = meaning(inner, *inputs)[0]
    kept = extents[: op.rank] + (1,) * (len(extents) - op.rank)
    return [np.broadcast_to(result, kept).reshape(extents[: op.rank]) for result in inputs]
