"""Rules for where values may flow: padding into no result, and the host's data only through channels."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from dfc.dialects import la, stream
from dfc.dialects.common import ops_in, ops_under, require, shape_of
from dfc.dialects.locations import blaming
from dfc.support.arrays import PAD, Array


def check_padding(module: ModuleOp) -> None:
    """Tasks may compute on padding and drop what comes of it. Before tiling, padding may only be moved."""
    if not ops_in(module.body.block, la.InputOp):
        return  # such a program lays out params in padded arrays
    tiled, padded = bool(stream.tasks_of(module)), dict[SSAValue, Array]()
    for op in module.ops if tiled else module.walk():
        tainted = any(value in padded for value in op.operands)
        if tainted and not isinstance(op, la.MovementOp):
            with blaming(op):
                harmless = tiled and not isinstance(op, la.OutputOp)
                require(harmless, "an operand holds padding (-1 in la.reindex), whose value is unspecified")
        elif isinstance(op, la.MovementOp) and (tainted or (isinstance(op, la.ReindexOp) and PAD in op.table.array)):
            masks = [padded.get(value, np.zeros(shape_of(value), bool)) for value in op.operands]
            mask = op.move(*masks, fill=True) if isinstance(op, la.ReindexOp) else op.move(*masks)
            if mask.any():
                padded[op.results[0]] = mask


def check_host(module: ModuleOp) -> None:
    """In a tiled design, the host sends its inputs, and makes its outputs of what it receives."""
    tasks = stream.tasks_of(module)
    if not tasks:
        return
    inward, outward = set[SSAValue](), set[SSAValue]()
    for op in module.ops:
        if isinstance(op, stream.TaskOp):
            continue
        for inner in ops_under(op):
            with blaming(inner):
                _check_use(inner, op, not inward.isdisjoint(inner.operands), not outward.isdisjoint(inner.operands))
        if isinstance(op, la.InputOp) or not inward.isdisjoint(op.operands):
            inward.update(op.results)
        if isinstance(op, stream.ReceiveOp) or not outward.isdisjoint(op.operands):
            outward.update(op.results)
    for value in (value for op in module.ops for value in op.results if value in inward or value in outward):
        for use in value.uses:
            with blaming(use.operation):
                require(stream.task_of(use.operation) is None, "a task can get the host's data only through a channel")


def _check_use(op: Operation, outermost: Operation, of_input: bool, of_received: bool) -> None:
    if isinstance(op, stream.SendOp):
        require(not of_received, "the host cannot send what it has received")
    elif isinstance(op, la.OutputOp):
        require(not of_input, "an output must come from a channel, not straight from an input")
    else:
        moves = op is outermost and isinstance(op, la.MovementOp)
        require(moves or not (of_input or of_received), "the host can only reorder and pad the data of a port")
        require(not isinstance(op, la.StateOp), "in a tiled design, state belongs to a task")
