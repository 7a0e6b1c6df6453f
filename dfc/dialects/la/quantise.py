"""Quantisers, as the user meant them."""

from collections.abc import Callable
from typing import TypeVar

from xdsl.dialects.builtin import StringAttr, TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from dfc.dialects.common import require, shape_of, tensor
from dfc.dialects.definition import op_definition
from dfc.dialects.la.math import SIGNATURE, InferredOp, broadcast, require_floats
from dfc.support.rounding import ROUNDINGS

T = TypeVar("T")


@op_definition
class QuantiseOp(InferredOp):
    """`rounding(clip(x / scale + zero, low, high))`, as whole numbers in f32. The operands broadcast as in NumPy.

    %q = la.quantise "round" %x, %scale, %zero, %low, %high
        : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
    """

    name = "la.quantise"
    rounding = prop_def(StringAttr)
    input = operand_def(TensorType)
    scale = operand_def(TensorType)
    zero = operand_def(TensorType)
    low = operand_def(TensorType)
    high = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$rounding $input `,` $scale `,` $zero `,` $low `,` $high" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, rounding: str, *operands: SSAValue) -> None:
        self.initialise(operands, {"rounding": StringAttr(rounding)})

    def infer(self) -> Attribute:
        require_floats(*self.operands)
        name = self.rounding.data
        require(name in ROUNDINGS, f"unknown rounding '{name}'; choose from {', '.join(ROUNDINGS)}")
        return tensor(broadcast(*map(shape_of, self.operands)))

    def apply(self, call: Callable[..., T], scaled: T, zero: T, low: T, high: T) -> T:
        """The result, given `x / scale`. `call(function, *operands)` applies one of the element-wise functions."""
        return call(self.rounding.data, call("min", call("max", call("add", scaled, zero), low), high))
