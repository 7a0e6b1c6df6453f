"""Ports, constants and state."""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import ModuleOp, StringAttr, TensorType, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import HasParent, Pure

from dfc.dialects.common import (
    F32,
    I32,
    ancestor,
    dtype_of,
    producer,
    require,
    require_types,
    shape_of,
    tensor,
    users,
)
from dfc.dialects.data import DataAttr
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la.core import LoopOp
from dfc.dialects.la.formats import FormatAttr
from dfc.support.host_types import HOST_TYPES, word_shape, word_type
from dfc.support.rounding import Format


@op_definition
class InputOp(DfcOp):
    """A port that gives one tensor for each invocation. One with the role "label" is fed only for training.

    `host` is the NumPy type that the user sees, if that differs: "complex64" for a last axis of two f32, or an integer
    type such as "int16" for i32. Outputs and params take it too. With a `format`, the user sees floats where the
    device has i32; outputs take that too.

    %x = la.input "x" : tensor<1x16xf32>
    """

    name = "la.input"
    port = prop_def(StringAttr)
    role = opt_prop_def(StringAttr)
    host = opt_prop_def(StringAttr)
    format = opt_prop_def(FormatAttr)
    result = result_def(TensorType)
    assembly_format = "$port (`role` $role^)? (`host` $host^)? (`format` $format^)? attr-dict `:` type($result)"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(
        self, port: str, shape: Sequence[int], dtype: DTypeLike = F32, role: str | None = None, host: str | None = None
    ) -> None:
        super().__init__(properties={"port": StringAttr(port)}, result_types=[tensor(shape, dtype)])
        self.role = None if role is None else StringAttr(role)
        self.host = None if host is None else StringAttr(host)

    def verify_(self) -> None:
        _require_host(self.host, self.result, self.format)
        _require_role(self, "label")


@op_definition
class OutputOp(DfcOp):
    """A port that takes one tensor for each invocation. With `wide`, the host widens i32 to 64 bits.

    One with the role "layer" is sent only when the host asks for it.

    la.output "y" %y : tensor<1x4xf32>
    """

    name = "la.output"
    port = prop_def(StringAttr)
    wide = opt_prop_def(UnitAttr)
    role = opt_prop_def(StringAttr)
    host = opt_prop_def(StringAttr)
    format = opt_prop_def(FormatAttr)
    value = operand_def(TensorType)
    assembly_format = (
        "$port (`role` $role^)? (`host` $host^)? (`format` $format^)? (`wide` $wide^)? $value"
        " attr-dict `:` type($value)"
    )
    traits = traits_def(HasParent(ModuleOp))

    def __init__(
        self, port: str, value: SSAValue, wide: bool = False, role: str | None = None, host: str | None = None
    ) -> None:
        super().__init__(operands=[value], properties={"port": StringAttr(port), "wide": UnitAttr() if wide else None})
        self.role = None if role is None else StringAttr(role)
        self.host = None if host is None else StringAttr(host)

    def verify_(self) -> None:
        _require_host(self.host, self.value, self.format)
        require(self.wide is None or self.host is None, "a wide output cannot have a host type")
        require(self.wide is None or self.format is None, "a wide output cannot have a format")
        require(self.wide is None or dtype_of(self.value) == I32, "only an i32 output can be wide")
        _require_role(self, "layer")


def _require_host(host: StringAttr | None, value: SSAValue, known: FormatAttr | None = None) -> None:
    if known is not None:
        known.check(value)
    if host is not None:
        require(host.data in HOST_TYPES, f"unknown host type {host}; choose from {', '.join(HOST_TYPES)}")
        tail = word_shape((), host.data)
        words = dtype_of(value) if known is None else F32
        fits = words == word_type(host.data) and (not tail or shape_of(value)[-1:] == tail)
        needs = "f32 with a last axis of 2" if tail else "i32"
        require(fits, lambda: f"the host type {host} needs a tensor of {needs}, not {value.type}")


def _require_role(port: InputOp | OutputOp, role: str) -> None:
    if port.role is not None:
        require(port.role.data == role, f'the only role of such a port is "{role}"')
        trains = port.parent and any(op.name == "la.update" for op in port.parent.ops)
        require(trains, "only a program with la.update can give a port a role")


def _require_data(data: DataAttr, result: SSAValue) -> None:
    matches = (data.array.shape, data.array.dtype) == (shape_of(result), dtype_of(result))
    require(
        matches,
        lambda: f"the data has shape {list(data.array.shape)} and type {data.array.dtype}, unlike {result.type}",
    )


@op_definition
class ConstantOp(DfcOp):
    """A tensor known at compile time, or a scalar inside `la.generic`.

    %b = la.constant <f32[2] [0.5, -1.0]> : tensor<2xf32>
    """

    name = "la.constant"
    value = prop_def(DataAttr)
    result = result_def()
    assembly_format = "$value attr-dict `:` type($result)"
    traits = traits_def(Pure())

    def __init__(self, values: ArrayLike, scalar: bool = False) -> None:
        data = DataAttr.of(values)
        kind = tensor(data.array.shape, data.array.dtype)
        super().__init__(properties={"value": data}, result_types=[kind.element_type if scalar else kind])

    def verify_(self) -> None:
        _require_data(self.value, self.result)


@op_definition
class ParamOp(DfcOp):
    """A constant that the host may replace while the design is loaded. No pass looks at its value.

    `origin` identifies the model and the weight that it came from, so that a retrained model can be loaded.
    `dfc-differentiate` does not train one that is `frozen`.

    %w = la.param "w" <f32[2] [0.5, -1.0]> : tensor<2xf32>
    """

    name = "la.param"
    port = prop_def(StringAttr)
    value = prop_def(DataAttr)
    origin = opt_prop_def(StringAttr)
    frozen = opt_prop_def(UnitAttr)
    host = opt_prop_def(StringAttr)
    result = result_def(TensorType)
    assembly_format = (
        "$port $value (`origin` $origin^)? (`frozen` $frozen^)? (`host` $host^)? attr-dict `:` type($result)"
    )
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, port: str, values: ArrayLike, origin: str | None = None, host: str | None = None) -> None:
        data = DataAttr.of(values)
        kind = tensor(data.array.shape, data.array.dtype)
        super().__init__(properties={"port": StringAttr(port), "value": data}, result_types=[kind])
        self.origin = None if origin is None else StringAttr(origin)
        self.host = None if host is None else StringAttr(host)

    def verify_(self) -> None:
        _require_data(self.value, self.result)
        require(dtype_of(self.result) == F32, "a param must hold f32")
        _require_host(self.host, self.result)


def format_of(port: InputOp | OutputOp | ParamOp) -> Format | None:
    return None if isinstance(port, ParamOp) or port.format is None else port.format.value


def host_type(port: InputOp | OutputOp | ParamOp) -> str:
    """The NumPy type of a port or a param, as the user sees it."""
    if port.host is not None:
        return port.host.data
    if format_of(port) is not None:
        return "float32"
    if isinstance(port, OutputOp):
        return "int64" if port.wide else dtype_of(port.value).name
    return dtype_of(port.result).name


@op_definition
class StateOp(DfcOp):
    """A tensor carried between invocations: `initial` in the first, and then what `la.next` last gave it.

    %h = la.state "h" %zeros : tensor<64xf32> -> tensor<64xf32>
    """

    name = "la.state"
    label = prop_def(StringAttr)
    initial = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$label $initial attr-dict `:` type($initial) `->` type($result)"

    def __init__(self, label: str, initial: SSAValue) -> None:
        super().__init__(operands=[initial], properties={"label": StringAttr(label)}, result_types=[initial.type])

    @property
    def next(self) -> SSAValue:
        updates = {op for op in users(self.result, NextOp) if op.state is self.result}
        require(len(updates) == 1, lambda: f"state {self.label} needs exactly one la.next, not {len(updates)}")
        return updates.pop().value

    def verify_(self) -> None:
        require(ancestor(self, LoopOp) is None, "la.state cannot stand in a loop; let the loop carry the value")
        require_types([self.initial, self.next], [self.result.type] * 2, "the initial and next values")


@op_definition
class NextOp(DfcOp):
    """Gives a state its value for the next invocation.

    la.next %h = %h_new : tensor<64xf32>, tensor<64xf32>
    """

    name = "la.next"
    state = operand_def(TensorType)
    value = operand_def(TensorType)
    assembly_format = "$state `=` $value attr-dict `:` type($state) `,` type($value)"

    def __init__(self, state: SSAValue, value: SSAValue) -> None:
        super().__init__(operands=[state, value])

    def verify_(self) -> None:
        require(producer(self.state, StateOp).parent is self.parent, "la.next must stand in the block of its state")
