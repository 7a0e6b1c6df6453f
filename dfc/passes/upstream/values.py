"""The `la` values that stand for upstream ones. A scalar is a tensor with no axes, and an i1 is 0.0 or 1.0."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneAttr, TensorType, f32, i1, i32
from xdsl.ir import Attribute, SSAValue

from dfc.dialects import la
from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, I32, DType, require, shape_of
from dfc.support.arrays import Array, Shape
from dfc.support.limits import check_shape

_DTYPES: dict[Attribute, DType] = {f32: F32, i32: I32, i1: F32}


def element_of(kind: Attribute) -> Attribute:
    return cast("TensorType", kind).element_type if isinstance(kind, TensorType) else kind


def form_of(kind: Attribute) -> tuple[Shape, DType]:
    """The shape and type of what stands for a value of this type."""
    require(element_of(kind) in _DTYPES, f"{kind} is not supported; use f32, i32 or i1, or tensors of them")
    require(DYNAMIC_INDEX not in shape_of(kind), f"{kind} must have a fixed shape")
    require(isinstance(getattr(kind, "encoding", NoneAttr()), NoneAttr), f"{kind} must have no encoding")
    check_shape(shape_of(kind))
    return shape_of(kind), _DTYPES[element_of(kind)]


def known(value: SSAValue) -> Array | None:
    return value.owner.value.array if isinstance(value.owner, la.ConstantOp) else None


class Writer(Builder):
    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[SSAValue, Callable[[SSAValue, SSAValue], SSAValue]] = {}
        """For the result of a comparison, how to select by it without making the 0.0 or 1.0."""

    def literal(self, values: ArrayLike, dtype: DType) -> SSAValue:
        return self.add(lambda: la.ConstantOp(np.asarray(values, dtype)))[0]

    def joined(self, move: Callable[..., Array], *values: SSAValue) -> SSAValue:
        """`rearrange`, but constants stay constants, so that the start of a reduction can be recognised."""
        arrays = [array for value in values if (array := known(value)) is not None]
        if len(arrays) < len(values):
            return self.rearrange(move, *values)
        return self.literal(move(*arrays), arrays[0].dtype)

    def moved(self, move: Callable[[Array], Array], value: SSAValue) -> SSAValue:
        return self.joined(move, value)

    def spread(self, value: SSAValue, shape: Shape) -> SSAValue:
        return value if shape_of(value) == shape else self.moved(lambda x: np.broadcast_to(x, shape), value)
