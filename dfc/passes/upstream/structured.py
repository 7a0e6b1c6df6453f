"""`linalg`'s loop nests. A named op has index maps and a body too, so all take the same path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import f32
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.dialects.linalg.ops import PoolingNchwMaxOp, ReduceOp, YieldOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap

from dfc.dialects.common import ints_of, require, shape_of
from dfc.dialects.functions import REDUCTIONS
from dfc.passes.upstream.elementwise import FUNCTIONS
from dfc.passes.upstream.values import Writer, known
from dfc.support.arrays import Array, Shape
from dfc.support.limits import check_shape

NAMES = tuple(
    f"linalg.{name}"
    for name in (
        *("generic", "reduce", "fill", "copy", "transpose", "matmul"),
        *("add", "sub", "mul", "max", "min", "exp", "log", "sqrt", "select"),
        *("conv_2d_nchw_fchw", "conv_2d_nhwc_fhwc", "conv_2d_nhwc_hwcf", "pooling_nchw_max"),
        *("conv_2d_ngchw_fgchw", "conv_2d_ngchw_gfchw", "conv_2d_nhwgc_gfhwc"),
    )
)
Evaluate = Callable[[Block, Sequence[SSAValue], Sequence[SSAValue]], Sequence[SSAValue]]
"""From a body, its arguments and some of its values, to what stands for those values."""
_KINDS = {reduction.combine: kind for kind, reduction in REDUCTIONS.items()}


@dataclass(frozen=True)
class _Nest:
    maps: Sequence[Sequence[AffineExpr]]
    extents: Shape
    reduced: Shape
    body: Block

    @staticmethod
    def of(op: Operation) -> "_Nest":
        if isinstance(op, ReduceOp):
            extents, reduced = shape_of(op.input), ints_of(op.dimensions)
            loops = AffineMap.identity(len(extents)).results
            kept = [loop for n, loop in enumerate(loops) if n not in reduced]
            return _Nest([loops, kept], extents, reduced, op.region.block)
        op = cast("LinalgStructuredOperation", op)
        maps = [attribute.data for attribute in op.get_indexing_maps()]
        require(not any(each.num_symbols for each in maps), "an index map cannot have symbols")
        kinds = [kind.data for kind in op.get_iterator_types()]
        reduced = tuple(n for n, kind in enumerate(kinds) if kind == IteratorType.REDUCTION)
        spans = [
            (index.position, extent)
            for each, value in zip(maps, op.operands, strict=True)
            for index, extent in zip(each.results, shape_of(value), strict=True)
            if isinstance(index, AffineDimExpr)
        ]
        found = dict(spans)
        require(len(set(spans)) == len(found) == len(kinds), "the operands must give each loop exactly one extent")
        extents = tuple(found[n] for n in range(len(kinds)))
        check_shape(extents, "the loop nest")
        body = _pooling_body(op.body.block) if isinstance(op, PoolingNchwMaxOp) else op.body.block
        return _Nest([each.results for each in maps], extents, reduced, body)

    def gather(self, writer: Writer, value: SSAValue, indices: Sequence[AffineExpr]) -> SSAValue:
        """An operand with one axis for each loop, so that it broadcasts over the nest."""
        counters = cast("Sequence[int]", np.indices(self.extents, sparse=True))
        ones = np.zeros((1,) * len(self.extents), int)
        positions: list[Array] = [ones + index.eval(counters, ()) for index in indices]
        for position, extent in zip(positions, shape_of(value), strict=True):
            inside = position.min() >= 0 and position.max() < extent
            require(inside, f"an index leaves an operand of shape {list(shape_of(value))}")
        return writer.moved(lambda x: x[tuple(positions)] if positions else x.reshape(ones.shape), value)


def _pooling_body(given: Block) -> Block:
    """xDSL's own body compares the input with the window, which is there only for its shape."""
    body = Block(arg_types=given.arg_types)
    larger = (arith.MaximumfOp if body.args[0].type == f32 else arith.MaxSIOp)(body.args[2], body.args[0])
    body.add_ops([larger, YieldOp(larger)])
    return body


def import_nest(writer: Writer, op: Operation, operands: Sequence[SSAValue], evaluate: Evaluate) -> list[SSAValue]:
    nest, count = _Nest.of(op), len(op.results)
    body, parallel = nest.body, [n for n in range(len(nest.extents)) if n not in nest.reduced]
    assert body.last_op is not None
    require(body.last_op.name == "linalg.yield", "the body must end in linalg.yield")
    arguments = [nest.gather(writer, value, indices) for value, indices in zip(operands, nest.maps, strict=True)]
    kept = tuple(1 if n in nest.reduced else extent for n, extent in enumerate(nest.extents))
    results: list[SSAValue] = []
    for yielded, running, indices in zip(body.last_op.operands, body.args[-count:], nest.maps[-count:], strict=True):
        order = [index.position if isinstance(index, AffineDimExpr) else -1 for index in indices]
        require(sorted(order) == parallel, "a result must be indexed by each parallel loop once, and by nothing else")
        if nest.reduced:
            value = _reduce(writer, nest, yielded, running, arguments, evaluate)
        else:
            (value,) = evaluate(body, arguments, [yielded])
        results.append(_ordered(writer, writer.spread(value, kept), order, nest.extents))
    return results


def _ordered(writer: Writer, value: SSAValue, loops: Sequence[int], extents: Shape) -> SSAValue:
    """`value` with the axes of these loops alone, in this order."""
    axes = [*loops, *(n for n in range(len(extents)) if n not in loops)]
    return writer.moved(lambda x: x.transpose(axes).reshape([extents[n] for n in loops]), value)


def _reduce(
    writer: Writer, nest: _Nest, yielded: SSAValue, running: SSAValue, arguments: Sequence[SSAValue], evaluate: Evaluate
) -> SSAValue:
    body, step = nest.body, yielded.owner
    combine = FUNCTIONS.get(step.name, "") if isinstance(step, Operation) else ""
    plain = combine in _KINDS and running.get_user_of_unique_use() is step and yielded.has_one_use()
    require(plain, "a reduction must yield the sum, product, maximum or minimum of its running value and a term")
    (term,) = (value for value in cast("Operation", step).operands if value is not running)
    kind, start, source = _KINDS[combine], arguments[body.args.index(running)], term.owner
    if kind == "sum" and isinstance(source, Operation) and source.name == "arith.mulf":
        total = _contract(writer, nest, *evaluate(body, arguments, source.operands))
    else:
        terms = writer.spread(evaluate(body, arguments, [term])[0], nest.extents)
        total = writer.reshape(writer.reduce(kind, terms, nest.reduced), shape_of(start))
    if (values := known(start)) is not None and (values == REDUCTIONS[kind].identity).all():
        return total
    return writer.map(combine, total, start)


def _contract(writer: Writer, nest: _Nest, a: SSAValue, b: SSAValue) -> SSAValue:
    """A sum of products, as one `la.matmul`."""
    extents, loops = nest.extents, range(len(nest.extents))
    in_a, in_b = ({n for n, extent in enumerate(shape_of(v)) if extent > 1} - set(nest.reduced) for v in (a, b))
    batch, rows, columns, inner = sorted(in_a & in_b), sorted(in_a - in_b), sorted(in_b - in_a), list(nest.reduced)

    def matrices(value: SSAValue, *groups: list[int]) -> SSAValue:
        used = [n for group in groups for n in group]
        value = writer.spread(value, tuple(extents[n] if n in used else 1 for n in loops))
        shape = [prod(extents[n] for n in group) for group in groups]
        return writer.moved(lambda x: x.reshape(shape), _ordered(writer, value, used, extents))

    product = writer.matmul(matrices(a, batch, rows, inner), matrices(b, batch, inner, columns))
    made = batch + rows + columns
    axes = made + [n for n in loops if n not in made]
    shape = [extents[n] if n in made else 1 for n in axes]
    return writer.moved(lambda x: x.reshape(shape).transpose(np.argsort(axes)), product)
