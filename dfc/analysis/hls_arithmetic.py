"""Summarises the operators of an HLS process for the timing model."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from dfc.analysis.widths import Widths
from dfc.dialects import kernel, la, vitis
from dfc.dialects.common import int_of, lanes_of, producer, shape_of
from dfc.hardware.hls_integers import dot_levels, is_wiring
from dfc.hardware.hls_operators import parts_of
from dfc.hardware.summary import Memory, Op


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


def arithmetic_ops(op: vitis.MapOp | vitis.DotOp | vitis.PickOp, inputs: Sequence[Op], widths: Widths) -> list[Op]:
    """The last gives the result."""
    lanes, bits = lanes_of(op.result), widths.bits(op.result)
    if isinstance(op, vitis.MapOp):
        return _map(op, inputs, widths)
    if isinstance(op, vitis.PickOp):  # each lane has a copy of the table
        array, rows = producer(op.array, kernel.ArrayOp), shape_of(op.array)[0]
        memory = Memory(rows, lanes, False, array.storage.data if array.storage else "registers", bits)
        return [Op("load", inputs, lanes, memory, ways=rows)]
    ops = [Op("wire", inputs, lanes)]
    for level in dot_levels(op.weights.array, widths.bits(op.values), bits, bool(op.start), op.fabric is not None):
        width = sum(level.widths) if level.function == "mul" else max(level.widths)
        ops.append(Op(level.function, ops[-1:], level.lanes, bits=level.widths, width=width))
    return ops


def _map(op: vitis.MapOp, inputs: Sequence[Op], widths: Widths) -> list[Op]:
    function, lanes, ops = op.function.data, lanes_of(op.result), list[Op]()
    if op.bits is not None:
        return [Op(function, inputs, lanes, bits=int_of(op.bits))]
    if op.is_integer and is_wiring(function, _is_constant(op.inputs[-1])):
        return [Op("wire", inputs, lanes)]
    operands = tuple(map(widths.bits, op.inputs)) if op.is_integer else None
    for part in parts_of(function, operands, widths.bits(op.result)):
        kind = "fabric_" * (op.fabric is not None) + part.function
        ops.append(Op(kind, [*ops, *inputs[part.operands]], lanes, bits=part.bits, width=1))
    ops[-1].width = widths.bits(op.result)
    return ops
