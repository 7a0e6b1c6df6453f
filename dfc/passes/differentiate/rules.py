"""The derivative of each `la` op that is not element-wise."""

from functools import singledispatch
from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.common import int_of, ints_of, shape_of
from dfc.passes.differentiate.editor import Editor, applies, collapsed, size_of
from dfc.support.arrays import PAD, Array, numbered
from dfc.support.limits import check_shape


@singledispatch
def pull(op: Operation, b: Editor, g: SSAValue, n: int) -> SSAValue:
    """What operand `n` gets of `g`, the gradient of the op's result."""
    raise NotImplementedError(op.name)


def has_rule(op: Operation) -> bool:
    return isinstance(op, la.ParamOp | la.MapOp) or pull.dispatch(type(op)) is not pull.dispatch(Operation)


def _swapped(b: Editor, value: SSAValue) -> SSAValue:
    *batch, rows, columns = shape_of(value)
    if 1 in (rows, columns):
        return b.reshape(value, [*batch, columns, rows])
    return b.transpose(value, [*range(len(batch)), len(batch) + 1, len(batch)])


@pull.register
def _(op: la.MatMulOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    left, right = shape_of(op.lhs), shape_of(op.rhs)
    right += (1,) * (len(right) == 1)
    if len(left) == 1 or len(right) == 2:
        left = (prod(left[:-1]), left[-1])
    lhs, rhs = b.reshape(op.lhs, left), b.reshape(op.rhs, right)
    g = b.reshape(g, (*np.broadcast_shapes(left[:-2], right[:-2]), left[-2], right[-1]))
    first, second = (_swapped(b, lhs), g) if n else (g, _swapped(b, rhs))
    product = b.map("mul", first, second) if shape_of(first)[-1] == 1 else b.matmul(first, second)
    return b.reshape(b.sum_to(product, right if n else left), shape_of(op.operands[n]))


@pull.register
def _(op: la.ReduceOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    x, shape, axes = op.input, shape_of(op.input), ints_of(op.axes)
    kept = collapsed(shape, axes)
    g = b.reshape(g, kept)
    if op.kind.data == "sum":
        return b.spread(g, shape)
    if op.kind.data == "product":
        return b.map("mul", g, _product_of_others(b, x, axes))
    y = b.reshape(op.result, kept)
    winners = b.map("if_less", *((x, y) if op.kind.data == "maximum" else (y, x)), 0, 1)
    return b.map("mul", winners, b.map("div", g, b.total(winners, axes)))


def _product_of_others(b: Editor, x: SSAValue, axes: tuple[int, ...]) -> SSAValue:
    """Dividing the whole product by each factor would fail at a zero."""
    zeros, safe = (b.map("if_less", 0, b.map("abs", x), *choices) for choices in ((0, 1), (x, 1)))
    others = b.map("div", b.total(safe, axes, "product"), safe)
    return b.map("if_less", zeros, b.total(zeros, axes), 0, others)


@pull.register
def _(op: la.SoftmaxOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    axes, y = [int_of(op.axis)], op.result
    if op.log is not None:
        return b.map("sub", g, b.map("mul", b.map("exp", y), b.total(g, axes)))
    return b.map("mul", y, b.map("sub", g, b.total(b.map("mul", g, y), axes)))


@pull.register
def _(op: la.LookupOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    rows, count = shape_of(op.table)[0], size_of(op.index)
    wanted = b.map("min", b.map("max", b.reshape(op.index, [1, count, 1]), 0), rows - 1)
    distance = b.map("abs", b.map("sub", wanted, b.constant(np.arange(rows).reshape(-1, 1, 1))))
    picked = b.map("if_less", distance, 0.5, b.reshape(g, [count, size_of(g) // count]), 0)
    return b.reshape(b.total(picked, [1]), shape_of(op.table))


@pull.register
def _(op: la.ReshapeOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    return b.reshape(g, shape_of(op.input))


@pull.register
def _(op: la.TransposeOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    axes, shape = np.argsort(np.mod(ints_of(op.axes), len(shape_of(g)))).tolist(), shape_of(g)
    product = applies(g, "mul")
    # An outer product is made in the order of its weight.
    if product is not None and all(len(shape_of(v)) == len(shape) and shape_of(v) != shape for v in product.inputs):
        return b.map("mul", *(b.transpose(factor, axes) for factor in product.inputs))
    return b.transpose(g, axes)


@pull.register
def _(op: la.MovementOp, b: Editor, g: SSAValue, n: int) -> SSAValue:
    """Each element gets the sum of the gradients of its copies."""
    shape = shape_of(op.operands[n])
    tables = [numbered(shape) if k == n else np.full(shape_of(value), PAD) for k, value in enumerate(op.operands)]
    sources = op.move(*tables, fill=PAD) if isinstance(op, la.ReindexOp) else op.move(*tables)
    copies = _copies(sources.ravel(), prod(shape))

    def gather(*gradient_and_zero: Array) -> Array:
        return np.concatenate(gradient_and_zero, None)[copies]

    return b.reshape(b.total(b.rearrange(gather, g, *[b.number(0)] * (PAD in copies)), [1]), shape)


def _copies(sources: Array, size: int) -> Array:
    """For each of `size` elements, a padded row of the places in `sources` that name it."""
    places = np.flatnonzero(np.not_equal(sources, PAD))
    places = places[np.argsort(sources[places], kind="stable")]
    counts = np.bincount(sources[places], minlength=size)
    check_shape(shape := (size, int(counts.max(initial=1))))
    table = np.full(shape, PAD)
    table[np.arange(shape[1]) < counts[:, None]] = places
    return table
