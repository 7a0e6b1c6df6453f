"""The attribute that says what the integers of a port stand for."""

import numpy as np
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import ParametrizedAttribute, SSAValue
from xdsl.irdl import irdl_attr_definition

from dfc.dialects.common import F32, I32, Ints, dtype_of, ints, ints_of, require, shape_of
from dfc.dialects.data import DataAttr
from dfc.dialects.la.math import broadcast
from dfc.support.integers import Range
from dfc.support.rounding import ROUNDINGS, Format


@irdl_attr_definition
class FormatAttr(ParametrizedAttribute):
    """The host converts float32 to and from integers q in `range`, each of which stands for (q - zero) * scale."""

    name = "la.format"
    scale: DataAttr
    zero: DataAttr
    range: Ints
    rounding: StringAttr

    @staticmethod
    def of(known: Format) -> "FormatAttr":
        scale, zero = (DataAttr.of(np.asarray(values, F32)) for values in (known.scale, known.zero))
        return FormatAttr(scale, zero, ints([known.low, known.high]), StringAttr(known.rounding))

    @property
    def value(self) -> Format:
        low, high = ints_of(self.range)
        return Format(self.scale.array, self.zero.array, low, high, self.rounding.data)

    def check(self, port: SSAValue) -> None:
        ends, shape, arrays = ints_of(self.range), shape_of(port), (self.scale.array, self.zero.array)
        require(dtype_of(port) == I32, "a port with a format must hold i32")
        ordered = len(ends) == 2 and ends[0] <= ends[1] and Range(*ends).within(Range.full(I32))
        require(ordered, "a format's range is its lowest and its highest i32")
        require(
            self.rounding.data in ROUNDINGS, f"unknown rounding {self.rounding}; choose from {', '.join(ROUNDINGS)}"
        )
        require(broadcast(shape, *(a.shape for a in arrays)) == shape, "the format has more elements than the port")
        require(arrays[0].all() and all(np.isfinite(a).all() for a in arrays), "a scale must be finite, and not zero")
