"""Summarises the integer operators of an HLS process for the timing model."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from dfc.analysis.widths import Widths
from dfc.dialects import kernel, la, vitis
from dfc.dialects.common import lanes_of, producer, shape_of
from dfc.hardware.hls_integers import dot_levels, is_wiring
from dfc.hardware.summary import Memory, Op


def is_integer(op: vitis.MapOp | vitis.DotOp | vitis.PickOp) -> bool:
    """Whether its operands' ranges set its cost."""
    return not isinstance(op, vitis.MapOp) or (op.is_integer and op.bits is None)


def _is_constant(value: SSAValue) -> bool:
    match op := value.owner:
        case kernel.SplatOp():
            return True
        case kernel.LoadOp() if isinstance(array := op.array.owner, kernel.ArrayOp):
            return op.index is None and array.initial is not None and not array.is_written
        case kernel.ShuffleOp() | vitis.MapOp():
            return all(map(_is_constant, op.operands))
        case _:
            return isinstance(op, la.ConstantOp)


def integer_ops(op: vitis.MapOp | vitis.DotOp | vitis.PickOp, inputs: Sequence[Op], widths: Widths) -> list[Op]:
    """The last gives the result."""
    lanes, bits = lanes_of(op.result), widths.bits(op.result)
    if isinstance(op, vitis.PickOp):  # each lane has a copy of the table
        array, rows = producer(op.array, kernel.ArrayOp), shape_of(op.array)[0]
        memory = Memory(rows, lanes, False, array.storage.data if array.storage else "registers", bits)
        return [Op("load", inputs, lanes, memory, ways=rows)]
    if isinstance(op, vitis.MapOp):
        if is_wiring(op.function.data, _is_constant(op.inputs[-1])):
            return [Op("wire", inputs, lanes)]
        if op.function.data == "if_less":  # only the multiplexer waits for the choices
            less = Op("less", inputs[:2], lanes, bits=tuple(map(widths.bits, op.inputs[:2])), width=1)
            return [less, Op("choose", [less, *inputs[2:]], lanes, bits=(bits,))]
        return [Op(op.function.data, inputs, lanes, bits=tuple(map(widths.bits, op.inputs)))]
    ops = [Op("wire", inputs, lanes)]
    for level in dot_levels(op.weights.array, widths.bits(op.values), bits, bool(op.start), op.fabric is not None):
        width = sum(level.widths) if level.function == "mul" else max(level.widths)
        ops.append(Op(level.function, ops[-1:], level.lanes, bits=level.widths, width=width))
    return ops
