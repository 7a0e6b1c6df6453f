"""Integer arithmetic on an AI Engine. Products and shifts pass through its wide accumulators, and wrap on leaving."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr
from dfc.dialects import adf, kernel, la
from dfc.dialects.common import I32, int_of, producer
from dfc.dialects.locations import describe
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.builder import KernelBuilder
from dfc.support.errors import SourceError

BITWISE = ("shift_left", "shift_right", "bit_and")


def integer_instruction(core: KernelBuilder, kind: str, operands: Sequence[SSAValue]) -> SSAValue:
    """As `adf.fp`, on i32."""
    if kind == "neg":
        return core.value(adf.IntOp("sub", [core.value(kernel.SplatOp(0, LANES, I32)), *operands]))
    if kind not in adf.PRODUCTS:
        return core.value(adf.IntOp(kind, operands))
    *addend, x, z = operands
    product = core.value(adf.IntOp(kind, [*(_addend(core, value) for value in addend), _factor(core, x, z), z]))
    return core.value(adf.DownshiftOp(product, 0))


def bitwise(core: KernelBuilder, expr: Expr, x: SSAValue) -> SSAValue:
    """`expr` is one of BITWISE, and `x` its first operand."""
    second = expr.args[1]
    is_table = second.op == "read" and core.elements.is_constant(second.table)
    numbers = np.unique(core.elements.values(second.table)) if is_table else [second.value] * (second.op == "literal")
    if len(numbers) != 1:
        raise SourceError(
            f"on an AI Engine, {expr.op} takes one constant as its second operand", describe(core.location)
        )
    number = int(numbers[0])
    if expr.op != "bit_and":
        places = min(max(number, 0), 31)
        return _shifted_left(core, x, places) if expr.op == "shift_left" else _shifted_right(core, x, places)
    if number < 0 or number & (number + 1):
        raise SourceError("on an AI Engine, bit_and can only keep the lowest bits", describe(core.location))
    bits = number.bit_length()
    return core.value(adf.IntOp("sub", [x, _shifted_left(core, _shifted_right(core, x, bits), bits)]))


def _upshifted(core: KernelBuilder, x: SSAValue, places: int) -> SSAValue:
    return core.once(("upshift", x, places), lambda: adf.UpshiftOp(x, places))


def _shifted_left(core: KernelBuilder, x: SSAValue, places: int) -> SSAValue:
    return core.value(adf.DownshiftOp(_upshifted(core, x, places), 0))


def _shifted_right(core: KernelBuilder, x: SSAValue, places: int) -> SSAValue:
    return core.value(adf.DownshiftOp(_upshifted(core, x, 0), places))


def _factor(core: KernelBuilder, x: SSAValue, z: SSAValue) -> SSAValue:
    """A sum that is shifted right need not wrap first, if `z` is a constant that moves it as far back."""
    shift = x.owner
    if not isinstance(shift, adf.DownshiftOp) or not isinstance(unshifted := shift.input.owner, adf.UpshiftOp):
        return x
    total, places = _accumulator_of(core, unshifted.input), int_of(shift.places)
    if total is None or int_of(unshifted.places) or not _is_multiple(z, 1 << places):
        return x
    return core.value(adf.DownshiftOp(total, places))


def _is_multiple(value: SSAValue, of: int) -> bool:
    load = value.owner
    if not isinstance(load, kernel.LoadOp) or load.index is not None:
        return False
    array = load.array.owner
    if not isinstance(array, kernel.ArrayOp) or array.label.data != "literals":
        return False
    literals = producer(array.operands[0], la.ConstantOp).value.array
    return not (literals[int_of(load.offset)].astype(np.int64) % of).any()


def _accumulator_of(core: KernelBuilder, value: SSAValue) -> SSAValue | None:
    op = value.owner
    return op.input if isinstance(op, adf.DownshiftOp) and not int_of(op.places) and op.parent is core.block else None


def _addend(core: KernelBuilder, value: SSAValue) -> SSAValue:
    """A sum stays in its accumulator, since the bits that leaving it would drop never reach the lower ones."""
    return _accumulator_of(core, value) or _upshifted(core, value, 0)
