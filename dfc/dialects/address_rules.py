"""Proves that a vectorised task stays inside its arrays, by working out every index that follows the counters."""

from math import prod

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import int_of, require, shape_of
from dfc.dialects.locations import blaming
from dfc.support.arrays import Array
from dfc.support.limits import MAX_ELEMENTS


def check_addresses(task: stream.TaskOp) -> None:
    _check_block(task.body.block, {}, np.asarray(True))


def _check_block(block: Block, known: dict[SSAValue, Array], active: Array) -> None:
    """`active` has an axis for each enclosing loop, the innermost first, and says where the block runs."""
    for op in block.ops:
        if isinstance(op, (kernel.ForOp, vitis.PipelineOp)):
            trips = op.steps if isinstance(op, vitis.PipelineOp) else 1 if op.count else int_of(op.trips)
            with blaming(op):
                require(trips * active.size <= 2 * MAX_ELEMENTS, f"a task has at most {2 * MAX_ELEMENTS:,} steps")
            counters = {op.body.block.args[0]: np.arange(trips)} if isinstance(op, kernel.ForOp) else op.control()
            known |= {value: steps.reshape(-1, *(1,) * active.ndim) for value, steps in counters.items()}
            _check_block(op.body.block, known, np.broadcast_to(active, (trips, *active.shape)))
        elif isinstance(op, kernel.IfOp):
            _check_block(op.body.block, known, active & known.get(op.condition, False))
        else:
            if op.results and op.results[0] not in known:
                kernel.follow(op, known)
            for index, offset, size, what in _addresses(op):
                if index in known:
                    with blaming(op):
                        _check_range(known[index] + offset, active, size, what)


def _addresses(op: Operation) -> list[tuple[SSAValue, int, int, str]]:
    """Each run-time index of `op`, what is added to it, the size that the sum must stay below, and what that counts."""
    match op:
        case kernel.LoadOp() | kernel.StoreOp() if op.index is not None:
            return [(op.index, int_of(op.offset), shape_of(op.array)[0], "row")]
        case kernel.TableOp():
            return [(op.position, 0, prod(shape_of(op.array)), "element")]
        case kernel.MoveOp():
            pairs = (op.position, op.array), (op.origin, op.source)
            return [(index, 0, prod(shape_of(array)), "element") for index, array in pairs]
        case _:
            return []


def _check_range(addresses: Array, active: Array, size: int, what: str) -> None:
    outside = (addresses < 0) | (addresses >= size)
    if outside.any():
        reached = np.broadcast_to(addresses, active.shape)[active & outside]
        require(not reached.size, f"{what} {reached[:1].sum()} is outside the array")
