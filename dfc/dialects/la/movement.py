"""Ops that only move elements. They cost nothing on the device: later passes fold them into addresses."""

from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, prop_def, result_def, traits_def, var_operand_def
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from dfc.dialects.common import Int, Ints, dtype_of, int_of, integer, ints, ints_of, require, shape_of, tensor
from dfc.dialects.definition import op_definition
from dfc.dialects.la.math import SIGNATURE, InferredOp
from dfc.support.arrays import Array


class MovementOp(InferredOp):
    def move(self, *arrays: Array) -> Array:
        """The op's meaning. It serves for values, and for the numbers of elements too."""
        raise NotImplementedError

    def infer(self) -> Attribute:
        require(len({dtype_of(value) for value in self.operands}) == 1, "the operands must have one element type")
        shapes = [shape_of(value) for value in self.operands]
        try:
            moved = self.move(*(np.broadcast_to(False, shape) for shape in shapes))
        except (ValueError, IndexError) as error:
            raise VerifyException(f"cannot apply to {' and '.join(str(list(s)) for s in shapes)}: {error}") from None
        return tensor(moved.shape, dtype_of(self.operands[0]))


@op_definition
class ReshapeOp(MovementOp):
    """`numpy.reshape`.

    %y = la.reshape %x to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
    """

    name = "la.reshape"
    shape = prop_def(Ints)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$input `to` $shape" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, shape: Sequence[int]) -> None:
        self.initialise([value], {"shape": ints(shape)})

    def move(self, *arrays: Array) -> Array:
        return arrays[0].reshape(ints_of(self.shape))


@op_definition
class TransposeOp(MovementOp):
    """`numpy.transpose`.

    %y = la.transpose %x to [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    """

    name = "la.transpose"
    axes = prop_def(Ints)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$input `to` $axes" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, axes: Sequence[int]) -> None:
        self.initialise([value], {"axes": ints(axes)})

    def move(self, *arrays: Array) -> Array:
        return arrays[0].transpose(ints_of(self.axes))


@op_definition
class SliceOp(MovementOp):
    """The positions `range(start, stop, step)` along an axis. They must all lie inside it.

    %y = la.slice %x [1, 6, 2] along 0 : (tensor<8xf32>) -> tensor<3xf32>
    """

    name = "la.slice"
    range = prop_def(Ints)
    axis = prop_def(Int)
    input = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$input $range `along` $axis" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, axis: int, start: int, stop: int, step: int = 1) -> None:
        self.initialise([value], {"range": ints([start, stop, step]), "axis": integer(axis)})

    def move(self, *arrays: Array) -> Array:
        start, stop, step = ints_of(self.range)
        positions, axis = range(start, stop, step), int_of(self.axis)
        if not positions or not all(0 <= end < arrays[0].shape[axis] for end in (positions[0], positions[-1])):
            raise ValueError(f"{positions} is empty or leaves the axis")
        return arrays[0].take(np.arange(start, stop, step), axis)


@op_definition
class ConcatOp(MovementOp):
    """`numpy.concatenate`.

    %y = la.concat %a, %b along 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    """

    name = "la.concat"
    axis = prop_def(Int)
    inputs = var_operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$inputs `along` $axis" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, values: Sequence[SSAValue], axis: int) -> None:
        self.initialise([values], {"axis": integer(axis)})

    def move(self, *arrays: Array) -> Array:
        return np.concatenate(arrays, int_of(self.axis))
