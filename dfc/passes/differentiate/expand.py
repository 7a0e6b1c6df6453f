"""Rewrites an op that has no derivative of its own as ops that have one, by way of its core forms.

So a convolution, a cell or a filter needs nothing here. `dfc-fuse` later joins the pieces again.
"""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import la, make_context
from dfc.dialects.common import dtype_of, int_of, ints_of, ops_in, shape_of
from dfc.dialects.functions import REDUCTIONS
from dfc.passes.decompose import DecomposePass
from dfc.passes.differentiate.activity import refusal
from dfc.passes.differentiate.editor import Editor, reads

MAX_TRIPS = 32
"""A loop is unrolled, since the backward pass needs the values of every trip."""

_Values = dict[SSAValue, SSAValue]


def expand(b: Editor, op: Operation) -> _Values:
    """Replace `op`, and give what stands for each of its results."""
    sources = list(dict.fromkeys(reads(op)))
    ports = [la.InputOp(str(n), shape_of(value), dtype_of(value)) for n, value in enumerate(sources)]
    copy = op.clone({value: port.result for value, port in zip(sources, ports, strict=True)})
    scratch = ModuleOp([*ports, copy, *(la.OutputOp(str(n), value) for n, value in enumerate(copy.results))])
    DecomposePass().apply(make_context(), scratch)
    block, b.location = scratch.body.block, op.location
    values: _Values = {port.result: sources[int(port.port.data)] for port in ops_in(block, la.InputOp)}
    _inline(b, block, values)
    found: _Values = {op.results[int(port.port.data)]: values[port.value] for port in ops_in(block, la.OutputOp)}
    for old, new in found.items():
        old.replace_all_uses_with(new)
    b.module.body.block.erase_op(op)
    return found


def _inline(b: Editor, block: Block, values: _Values) -> list[SSAValue]:
    """Gives what the block yields."""
    for op in block.ops:
        if isinstance(op, la.InputOp | la.OutputOp):
            continue
        operands = [values[value] for value in op.operands]
        if isinstance(op, la.YieldOp):
            return operands
        if isinstance(op, la.GenericOp):
            results = _nest(b, op, operands)
        elif isinstance(op, la.LoopOp):
            results = _unrolled(b, op, operands, values)
        else:
            results = b.add(partial(op.clone, values))
        values.update(zip(op.results, results, strict=True))
    return []


def _nest(b: Editor, op: la.GenericOp, operands: Sequence[SSAValue]) -> list[SSAValue]:
    extents, block = ints_of(op.extents), op.body.block
    kept = extents[: op.rank] + (1,) * (len(extents) - op.rank)
    views = op.spread([np.broadcast_to(False, shape_of(value)) for value in operands])
    values: _Values = {
        argument: b.reshape(value, view.shape)
        for argument, value, view in zip(block.args, operands, views, strict=True)
    }
    inputs: list[SSAValue] = []
    for inner in block.ops:
        inputs = [values[value] for value in inner.operands]
        if isinstance(inner, la.MapOp):
            values[inner.result] = b.map(inner.function.data, *inputs)
        elif isinstance(inner, la.ConstantOp):
            (values[inner.result],) = b.add(partial(la.ConstantOp, inner.value.array))
        elif isinstance(inner, la.AccumulateOp):
            kind, (term, *start) = inner.kind.data, inputs
            total = b.reshape(b.reduce(kind, b.spread(term, extents), range(op.rank, len(extents))), kept)
            values[inner.result] = b.map(REDUCTIONS[kind].combine, total, *start) if start else total
        elif not isinstance(inner, la.YieldOp):
            raise refusal(b.location, f"{inner.name} has no derivative")
    return [b.reshape(b.spread(value, kept), extents[: op.rank]) for value in inputs]


def _unrolled(b: Editor, op: la.LoopOp, operands: list[SSAValue], values: _Values) -> list[SSAValue]:
    trips, count, block = int_of(op.trips), int_of(op.carried), op.body.block
    if trips > MAX_TRIPS:
        raise refusal(b.location, f"it runs for {trips:,} steps, and a gradient passes through at most {MAX_TRIPS}")
    carried, collected = operands[:count], list[list[SSAValue]]()
    for trip in range(trips):
        items = [b.rearrange(itemgetter(trip), sequence) for sequence in operands[count:]]
        values.update(zip(block.args, carried + items, strict=True))
        yielded = _inline(b, block, values)
        carried = yielded[:count]
        collected.append([b.reshape(item, (1, *shape_of(item))) for item in yielded[count:]])
    return carried + [b.concat(items, 0) for items in zip(*collected, strict=True)]
