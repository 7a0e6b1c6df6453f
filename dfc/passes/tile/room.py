"""Refuses a program whose data cannot fit the target's memory, however it is mapped."""

from math import prod

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from dfc.dialects import dsp, la
from dfc.dialects.common import shape_of
from dfc.dialects.locations import describe
from dfc.hardware.devices import MEMORY_BYTES
from dfc.hardware.target import Target
from dfc.support.errors import FitError

BRAM18_BYTES, _LUT_BYTES, _COMPLEX_BYTES = 2048, 8, 8
_WORTH_TRYING = 1 << 20
"""Fewer values are quick to compile, and the passes may find that most are never read."""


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


def check_storage(module: ModuleOp, target: Target) -> None:
    """Before any table is built."""
    size, clause = room(target)
    for op in module.body.block.ops:
        count, what = _kept(op)
        if count > max(size, _WORTH_TRYING):
            raise FitError(f"{what} has {count:,} values, each of a byte or more, but {clause}", describe(op.location))
        # A stage reads one frame and writes another, and the twiddles make a third.
        if isinstance(op, dsp.FftOp | dsp.RfftOp):
            *signals, points = shape_of(op.operands[0])
            frame = _COMPLEX_BYTES * (points if isinstance(op, dsp.FftOp) else points * 5 // 8)
            if (needed := frame * (2 * prod(signals) + 1)) > size:
                cause = f"a transform of {points:,} points needs at least {needed:,} bytes for its data and twiddles"
                raise FitError(f"{cause}, but {clause}", describe(op.location))
