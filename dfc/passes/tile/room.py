"""Refuses a program whose data cannot fit the target's memory, however it is mapped."""

from math import prod

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from dfc.dialects import dsp, la
from dfc.dialects.common import shape_of
from dfc.dialects.locations import describe
from dfc.hardware.devices import MEMORY_BYTES
from dfc.hardware.target import Target
from dfc.support.errors import FitError
from dfc.support.rounding import ROUNDINGS

BRAM18_BYTES, _LUT_BYTES, _COMPLEX_BYTES = 2048, 8, 8
_WORTH_TRYING = 1 << 20
"""Fewer values are quick to compile, and the passes may find that most are never read."""
_LONG_TRANSFORM, _MOST_FILLED = 1 << 17, 90
"""From so many points on, stacks and gaps keep a transform well under this percentage of its tiles' memory."""
_PRODUCTS = (la.MatMulOp, la.ConvOp)
_VIEWS = (la.ReshapeOp, la.TransposeOp)
_READ_EVERYTHING = (*_PRODUCTS, *_VIEWS, la.MapOp, la.ReduceOp, la.SoftmaxOp, la.ArgMaxOp, la.ConcatOp)


def room(target: Target) -> tuple[int, str]:
    """The bytes that a design may use, and a clause that says so."""
    if target.kind == "aie":
        size, what = target.budget["tiles"] * MEMORY_BYTES, f"{target.budget['tiles']} tiles"
    else:
        size = target.budget["bram18"] * BRAM18_BYTES + target.budget["lut"] * _LUT_BYTES
        what = "the usable block RAM and LUTs"
    limit = f" (--max-tiles {target.max_tiles})" if target.max_tiles else ""
    return size, f"{what} of the {target.device}{limit} hold {size:,}"


def _kept(op: Operation) -> tuple[int, str]:
    """The values that it holds from one invocation to the next, and what they are."""
    if isinstance(op, dsp.HistoryOp):
        return (op.span - op.block_length) * prod(shape_of(op.operands[0])[:-1]), "this history"
    return (prod(shape_of(op.result)), "this state") if isinstance(op, la.StateOp) else (0, "")


def _layers(module: ModuleOp) -> list[Operation]:
    """The products of an input's data, of which the outputs surely need every result."""
    variable, needed, layers = set[SSAValue](), set[SSAValue](), list[Operation]()
    for op in module.ops:
        if isinstance(op, la.InputOp) or (isinstance(op, _READ_EVERYTHING) and not variable.isdisjoint(op.operands)):
            variable.update(op.results)
    for op in reversed(module.body.block.ops):
        if isinstance(op, la.OutputOp) or (isinstance(op, _READ_EVERYTHING) and op.results[0] in needed):
            needed.update(op.operands[isinstance(op, la.ConvOp) :])  # strides may skip some of an image
            layers += [op] if isinstance(op, _PRODUCTS) and op.results[0] in variable else []
    return layers


def _is_weight(value: SSAValue) -> bool:
    """A constant whose elements are all equal becomes a literal."""
    op = value.owner
    if isinstance(op, la.ConstantOp):
        return bool(op.value.array.min() < op.value.array.max())
    return isinstance(op, la.ParamOp) or (isinstance(op, _VIEWS) and _is_weight(op.input))


def _check_weights(module: ModuleOp, size: int, clause: str) -> None:
    """Counts only what no pass can shrink. The search counts the rest."""
    for op in module.walk():
        if isinstance(op, la.QuantiseOp) or (isinstance(op, la.MapOp) and op.function.data in ROUNDINGS):
            return
    readers = {value: op for op in _layers(module) for value in op.operands if _is_weight(value)}
    sizes = {value: 4 * prod(shape_of(value)) for value in readers}
    if (needed := sum(sizes.values())) > max(size, 4 * _WORTH_TRYING):
        largest = readers[max(sizes, key=sizes.__getitem__)]
        raise FitError(f"the weights take at least {needed:,} bytes, but {clause}", describe(largest.location))


def check_storage(module: ModuleOp, target: Target) -> None:
    """Before any table is built."""
    size, clause = room(target)
    _check_weights(module, size, clause)
    for op in module.body.block.ops:
        count, what = _kept(op)
        if count > max(size, _WORTH_TRYING):
            raise FitError(f"{what} has {count:,} values, each of a byte or more, but {clause}", describe(op.location))
        # A stage reads one frame and writes another, and the twiddles make a third.
        if isinstance(op, dsp.FftOp | dsp.RfftOp):
            *signals, points = shape_of(op.operands[0])
            frame = _COMPLEX_BYTES * (points if isinstance(op, dsp.FftOp) else points * 5 // 8)
            needed, what = frame * (2 * prod(signals) + 1), "its data and twiddles"
            if target.kind == "aie" and points >= _LONG_TRANSFORM:
                needed, what = needed * 100 // _MOST_FILLED, "its data, twiddles and stacks"
            if needed > size:
                cause = f"a transform of {points:,} points needs at least {needed:,} bytes for {what}"
                raise FitError(f"{cause}, but {clause}", describe(op.location))
