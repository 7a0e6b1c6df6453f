"""The attribute that says what the integers of a port stand for."""

import numpy as np
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import ParametrizedAttribute, SSAValue
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.exceptions import VerifyException

from dfc.dialects.common import F32, I32, Ints, dtype_of, ints, ints_of, require, shape_of
from dfc.dialects.data import DataAttr
from dfc.support.rounding import Format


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
        require(dtype_of(port) == I32, "a port with a format must hold i32")
        require(len(ints_of(self.range)) == 2, "a format's range has two ends")
        try:
            self.value.check(shape_of(port))
        except ValueError as error:
            raise VerifyException(str(error)) from None
