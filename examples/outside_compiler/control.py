"""A small compiler for feedback controllers, with a dialect of its own, that uses dfc as its back end."""

from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import Float32Type, FloatAttr, ModuleOp, StringAttr, TensorType
from xdsl.ir import Dialect, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def
from xdsl.parser import Parser
from xdsl.passes import ModulePass

import dfc


@irdl_op_definition
class SensorOp(IRDLOperation):
    """One sample of each channel."""

    name = "control.sensor"
    port = prop_def(StringAttr)
    result = result_def(TensorType)
    assembly_format = "$port attr-dict `:` type($result)"


@irdl_op_definition
class AverageOp(IRDLOperation):
    """An exponential moving average, in which the newest sample has this weight."""

    name = "control.average"
    weight = prop_def(FloatAttr[Float32Type])
    signal = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$signal `by` $weight attr-dict `:` type($signal) `->` type($result)"


@irdl_op_definition
class PiOp(IRDLOperation):
    """A proportional and integral controller. The integral stays within `limit`, so that it cannot wind up."""

    name = "control.pi"
    kp = prop_def(FloatAttr[Float32Type])
    ki = prop_def(FloatAttr[Float32Type])
    limit = prop_def(FloatAttr[Float32Type])
    error = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$error `kp` $kp `ki` $ki `limit` $limit attr-dict `:` type($error) `->` type($result)"


@irdl_op_definition
class ActuatorOp(IRDLOperation):
    name = "control.actuator"
    port = prop_def(StringAttr)
    drive = operand_def(TensorType)
    assembly_format = "$port $drive attr-dict `:` type($drive)"


CONTROL = Dialect("control", [SensorOp, AverageOp, PiOp, ActuatorOp])


@dataclass(frozen=True)
class LowerControl(ModulePass):
    """Writes the same controller in dfc's `la` dialect."""

    name = "lower-control"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        b, values = dfc.Builder(), dict[SSAValue, SSAValue]()
        for inner in op.ops:
            b.location = inner.location
            operands = [values[value] for value in inner.operands]
            match inner:
                case SensorOp():
                    values[inner.result] = b.input(inner.port.data, inner.result.type.get_shape())
                case AverageOp():
                    values[inner.result] = _average(b, inner, *operands)
                case PiOp():
                    values[inner.result] = _pi(b, inner, *operands)
                case ActuatorOp():
                    b.output(inner.port.data, *operands)
                case _:
                    raise dfc.SourceError(f"{inner.name} is not a control op")
        op.body.detach_block(0)
        b.module.body.move_blocks(op.body)


def _average(b: dfc.Builder, op: AverageOp, signal: SSAValue) -> SSAValue:
    mean = b.state("mean", b.constant([0.0] * op.result.type.element_count()))
    updated = b.map("add", mean, b.map("mul", b.map("sub", signal, mean), op.weight.value.data))
    b.next(mean, updated)
    return updated


def _pi(b: dfc.Builder, op: PiOp, error: SSAValue) -> SSAValue:
    integral, limit = b.state("integral", b.constant([0.0] * op.result.type.element_count())), op.limit.value.data
    updated = b.map("add", integral, b.map("mul", error, op.ki.value.data))
    updated = b.map("min", b.map("max", updated, -limit), limit)
    b.next(integral, updated)
    return b.map("add", b.map("mul", error, op.kp.value.data), updated)


def compile_controller(path: Path, target: str, device: Path | None = None) -> dfc.Design:
    context = dfc.make_context()
    context.load_dialect(CONTROL)
    module = Parser(context, path.read_text(), str(path)).parse_module()
    module.verify()
    lowering = dfc.Insertion(LowerControl(), before="dfc-import")
    return dfc.compile(module, target=target, device=device, passes=[lowering])
