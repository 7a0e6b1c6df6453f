"""Arithmetic, as the user meant it."""

from collections.abc import Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import StringAttr, TensorType, UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from dfc.dialects.common import (
    ELEMENT_TYPES,
    F32,
    DType,
    Int,
    Ints,
    dtype_of,
    int_of,
    integer,
    ints,
    ints_of,
    require,
    require_types,
    shape_of,
    tensor,
)
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.support.arrays import Shape

SIGNATURE = " attr-dict `:` functional-type(operands, results)"


class InferredOp(DfcOp):
    """An op whose one result type follows from its operands and properties."""

    def infer(self) -> Attribute:
        """The result type. Raises VerifyException if the operands do not fit together."""
        raise NotImplementedError

    def initialise(
        self, operands: Sequence[SSAValue | Sequence[SSAValue]], properties: Mapping[str, Attribute | None]
    ) -> None:
        super().__init__(operands=operands, properties=properties, result_types=[tensor(())])
        try:
            self.results[0]._type = self.infer()  # pyright: ignore[reportPrivateUsage]
        except VerifyException:
            self.drop_all_references()
            raise

    def verify_(self) -> None:
        require_types(self.results, [self.infer()], "the result")


def broadcast(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise VerifyException(f"shapes {' and '.join(str(list(s)) for s in shapes)} do not broadcast") from None


def require_floats(*values: SSAValue) -> None:
    require(all(dtype_of(value) == F32 for value in values), "the operands must hold f32")


def without_axes(shape: Shape, axes: Sequence[int]) -> Shape:
    valid = all(0 <= axis < len(shape) for axis in axes) and len(set(axes)) == len(axes)
    require(valid, f"{list(axes)} are not distinct axes of shape {list(shape)}")
    return tuple(extent for axis, extent in enumerate(shape) if axis not in axes)


def check_call(function: str, inputs: Sequence[SSAValue]) -> DType:
    """Gives the element type of the result."""
    require(function in FUNCTIONS, lambda: f"unknown function '{function}'; choose from {', '.join(FUNCTIONS)}")
    known = FUNCTIONS[function]
    require(len(inputs) == known.arity, f"{function} takes {known.arity} operands, not {len(inputs)}")
    dtypes = set(map(dtype_of, inputs))
    require(len(dtypes) == 1, f"the operands of {function} must have one element type")
    require(dtypes.issubset(known.takes), lambda: f"{function} takes {ELEMENT_TYPES[known.takes[0]]}")
    return known.gives(dtypes.pop())


def check_reduction(kind: str) -> None:
    require(kind in REDUCTIONS, f"unknown reduction '{kind}'; choose from {', '.join(REDUCTIONS)}")


@op_definition
class MapOp(InferredOp):
    """An element-wise function of tensors, which broadcast as in NumPy, or of scalars.

    `if_less(a, b, x, y)` is `x` where `a < b`, and `y` elsewhere. `to_int` rounds toward zero, and `round` to
    the nearest, ties to even. Integers wrap. A shift is by 0 to 31 places, and `shift_right` rounds down.

    %y = la.map "max"(%x, %zero) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    """

    name = "la.map"
    function = prop_def(StringAttr)
    inputs = var_operand_def()
    result = result_def()
    assembly_format = "$function `` `(` $inputs `)`" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, function: str, *inputs: SSAValue) -> None:
        self.initialise([inputs], {"function": StringAttr(function)})

    def infer(self) -> Attribute:
        gives = check_call(self.function.data, self.inputs)
        if any(isinstance(value.type, TensorType) for value in self.inputs):
            return tensor(broadcast(*map(shape_of, self.inputs)), gives)
        return ELEMENT_TYPES[gives]


@op_definition
class MatMulOp(InferredOp):
    """`numpy.matmul`, with its rules for vectors and for leading axes.

    %y = la.matmul %w, %x : (tensor<8x4xf32>, tensor<4xf32>) -> tensor<8xf32>
    """

    name = "la.matmul"
    lhs = operand_def(TensorType)
    rhs = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$lhs `,` $rhs" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.initialise([lhs, rhs], {})

    def infer(self) -> Attribute:
        require_floats(self.lhs, self.rhs)
        a, b = shape_of(self.lhs), shape_of(self.rhs)
        require(a and b and a[-1] == b[-2:][0], f"shapes {list(a)} and {list(b)} cannot be multiplied")
        return tensor(broadcast(a[:-2], b[:-2]) + a[-2:-1] + (b[-1:] if len(b) > 1 else ()))


@op_definition
class ReduceOp(InferredOp):
    """The `sum`, `product`, `maximum` or `minimum` over some axes, which the result lacks.

    %s = la.reduce "sum" %x over [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    """

    name = "la.reduce"
    kind = prop_def(StringAttr)
    axes = prop_def(Ints)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$kind $input `over` $axes" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, kind: str, value: SSAValue, axes: Sequence[int]) -> None:
        self.initialise([value], {"kind": StringAttr(kind), "axes": ints(axes)})

    def infer(self) -> Attribute:
        require_floats(self.input)
        check_reduction(self.kind.data)
        return tensor(without_axes(shape_of(self.input), ints_of(self.axes)))


@op_definition
class SoftmaxOp(InferredOp):
    """Softmax along an axis, or with `log` its logarithm. The maximum is subtracted first, so nothing overflows.

    %p = la.softmax %x along 1 : (tensor<1x5xf32>) -> tensor<1x5xf32>
    """

    name = "la.softmax"
    axis = prop_def(Int)
    log = opt_prop_def(UnitAttr)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "(`log` $log^)? $input `along` $axis" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, axis: int, log: bool = False) -> None:
        self.initialise([value], {"axis": integer(axis), "log": UnitAttr() if log else None})

    def infer(self) -> Attribute:
        require_floats(self.input)
        without_axes(shape_of(self.input), [int_of(self.axis)])
        return self.input.type


@op_definition
class ArgMaxOp(InferredOp):
    """The position of the first maximum along an axis, or with `last` of the last, as a whole number in f32.

    %i = la.argmax %x along 1 : (tensor<1x5xf32>) -> tensor<1xf32>
    """

    name = "la.argmax"
    axis = prop_def(Int)
    last = opt_prop_def(UnitAttr)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "(`last` $last^)? $input `along` $axis" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, axis: int, last: bool = False) -> None:
        self.initialise([value], {"axis": integer(axis), "last": UnitAttr() if last else None})

    def infer(self) -> Attribute:
        require_floats(self.input)
        return tensor(without_axes(shape_of(self.input), [int_of(self.axis)]))


@op_definition
class LookupOp(InferredOp):
    """`table[index]` along the table's first axis. An index is a whole number in f32, and is clamped to the table.

    %label = la.lookup %classes[%i] : (tensor<4xf32>, tensor<1xf32>) -> tensor<1xf32>
    """

    name = "la.lookup"
    table = operand_def(TensorType)
    index = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$table `[` $index `]`" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, table: SSAValue, index: SSAValue) -> None:
        self.initialise([table, index], {})

    def infer(self) -> Attribute:
        require_floats(self.table, self.index)
        require(shape_of(self.table), "the table needs at least one axis")
        return tensor(shape_of(self.index) + shape_of(self.table)[1:])
