"""Integer arithmetic on an AI Engine. Products and shifts pass through its wide accumulators, and wrap on leaving."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from dfc.analysis.expression import Expr
from dfc.dialects import adf, kernel
from dfc.dialects.common import I32, int_of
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
    product = core.value(adf.IntOp(kind, [*(_addend(core, value) for value in addend), x, z]))
    return core.value(adf.DownshiftOp(product, 0))


def bitwise(core: KernelBuilder, expr: Expr, x: SSAValue) -> SSAValue:
    """`expr` is one of BITWISE, and `x` its first operand."""
    number = int(expr.args[1].value)
    if expr.args[1].op != "literal":
        raise SourceError(f"on an AI Engine, {expr.op} takes a constant second operand", describe(core.location))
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


def _addend(core: KernelBuilder, value: SSAValue) -> SSAValue:
    """A sum stays in its accumulator, since the bits that leaving it would drop never reach the lower ones."""
    op = value.owner
    if isinstance(op, adf.DownshiftOp) and not int_of(op.places) and op.parent is core.block:
        return op.input
    return _upshifted(core, value, 0)
