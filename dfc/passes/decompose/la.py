"""The core forms of each `la` op. An operand is a table of element numbers, which NumPy can move at no cost."""

from collections.abc import Sequence
from functools import singledispatch

import numpy as np
from xdsl.ir import Operation

from dfc.analysis.expression import call, read
from dfc.analysis.reader import GraphReader, refuse
from dfc.dialects import la
from dfc.dialects.common import int_of, ints_of, shape_of
from dfc.support.arrays import Array


@singledispatch
def decompose(op: Operation, graph: GraphReader, *operands: Array) -> Sequence[Array]:
    return refuse(op)


@decompose.register
def _(op: la.MapOp, graph: GraphReader, *operands: Array) -> Sequence[Array]:
    return graph.compute(
        op.function.data, [graph.call(op.function.data, list(map(read, operands)))], shape_of(op.result)
    )


@decompose.register
def _(op: la.QuantiseOp, graph: GraphReader, x: Array, scale: Array, *others: Array) -> Sequence[Array]:
    scaled, elements = read(x) / read(scale), graph.elements
    if elements.is_constant(scale):
        # An AI Engine's division is not exact, but the reciprocal of a power of two is.
        mantissas, exponents = np.frexp(values := elements.values(scale))
        if ((np.abs(mantissas) == 0.5) & (np.abs(exponents) < 120)).all():
            scaled = read(x) * read(elements.constant(1 / values))
    return graph.compute("quantise", [op.apply(call, scaled, *map(read, others))], shape_of(op.result))


@decompose.register
def _(op: la.MatMulOp, graph: GraphReader, lhs: Array, rhs: Array) -> Sequence[Array]:
    rows = np.atleast_2d(lhs)[..., :, None, :]
    columns = (rhs[None] if rhs.ndim == 1 else rhs.swapaxes(-1, -2))[..., None, :, :]
    extents = np.broadcast_shapes(rows.shape, columns.shape)
    (product,) = graph.compute("matmul", [call("sum", read(rows) * read(columns))], extents, len(extents) - 1)
    return [product.reshape(shape_of(op.result))]


@decompose.register
def _(op: la.ReduceOp, graph: GraphReader, x: Array) -> Sequence[Array]:
    axes = sorted(ints_of(op.axes))
    x = np.moveaxis(x, axes, range(-len(axes), 0))
    return graph.compute(op.kind.data, [call(op.kind.data, read(x))], x.shape, x.ndim - len(axes))


def _peak(graph: GraphReader, label: str, x: Array) -> Array:
    """The maximum along the last axis, which is kept with length 1."""
    return graph.compute(label, [call("maximum", read(x))], x.shape, x.ndim - 1)[0][..., None]


@decompose.register
def _(op: la.SoftmaxOp, graph: GraphReader, x: Array) -> Sequence[Array]:
    x = np.moveaxis(x, int_of(op.axis), -1)
    shifted = read(x) - read(_peak(graph, "softmax_peak", x))
    if op.log is None:
        (powers,) = graph.compute("softmax_exp", [call("exp", shifted)], x.shape)
        (scale,) = graph.compute("softmax_sum", [call("div", 1, call("sum", read(powers)))], x.shape, x.ndim - 1)
        result = read(powers) * read(scale[..., None])
    else:
        (offset,) = graph.compute("softmax_sum", [call("log", call("sum", call("exp", shifted)))], x.shape, x.ndim - 1)
        result = shifted - read(offset[..., None])
    return [np.moveaxis(graph.compute("softmax", [result], x.shape)[0], -1, int_of(op.axis))]


@decompose.register
def _(op: la.ArgMaxOp, graph: GraphReader, x: Array) -> Sequence[Array]:
    x, count = np.moveaxis(x, int_of(op.axis), -1), shape_of(op.input)[int_of(op.axis)]
    positions, peak = graph.elements.constant(np.arange(count)), _peak(graph, "argmax_peak", x)
    kind, loser = ("minimum", count - 1) if op.last is None else ("maximum", 0)
    best = call(kind, call("if_less", read(x), read(peak), loser, read(positions)))
    return graph.compute("argmax", [best], x.shape, x.ndim - 1)


@decompose.register
def _(op: la.LookupOp, graph: GraphReader, table: Array, index: Array) -> Sequence[Array]:
    # The AI Engine has no gather, so each row is kept or dropped by comparison, which also cannot leave the table.
    rows, count = np.moveaxis(table, 0, -1), len(table)
    wanted = call("min", call("max", read(index.reshape(index.shape + (1,) * table.ndim)), 0), count - 1)
    distance = call("abs", wanted - read(graph.elements.constant(np.arange(count))))
    picked = call("sum", call("if_less", distance, 0.5, read(rows), 0))
    return graph.compute("lookup", [picked], index.shape + rows.shape, index.ndim + table.ndim - 1)
