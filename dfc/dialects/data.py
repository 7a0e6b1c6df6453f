"""The attribute that holds constants and index tables. Unlike `dense<...>`, it prints every float exactly."""

from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from dfc.dialects.common import ELEMENT_TYPES, F32, I32, DType
from dfc.support.arrays import Array, Shape, affine_fit
from dfc.support.errors import SourceError
from dfc.support.limits import check_shape

_LONGEST_LIST = 64


class Blob(NamedTuple):
    shape: Shape
    dtype: DType
    content: bytes


def _decimal(value: Any) -> str:
    if value == 0 or 1e-4 <= abs(value) < 1e7:
        return np.format_float_positional(value, trim="0")
    return np.format_float_scientific(value, trim="0")


@irdl_attr_definition
class DataAttr(Data[Blob]):
    """An array, written as a list, as little-endian bytes, or as an offset and strides.

    <f32[2] [1.0, -0.5]>    <f32[2] "0000803f000000bf">    <i32[2, 3] 4 + [1, 2]>
    """

    name = "la.data"

    @staticmethod
    def of(values: ArrayLike) -> "DataAttr":
        array = np.asarray(values)
        dtype = F32 if array.dtype.kind == "f" else I32
        return DataAttr(Blob(array.shape, dtype, array.astype(dtype, copy=False).tobytes()))

    @cached_property
    def array(self) -> Array:
        return np.frombuffer(self.data.content, self.data.dtype).reshape(self.data.shape)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{ELEMENT_TYPES[self.data.dtype]}{list(self.data.shape)} {self._values()}>")

    def _values(self) -> str:
        array = self.array
        if array.dtype == I32:
            if array.size > 4 and (fit := affine_fit(array)):
                return f"{fit[0]} + {list(fit[1])}"
            if array.size <= _LONGEST_LIST:
                return str(array.ravel().tolist())
        elif array.size <= _LONGEST_LIST and np.isfinite(array).all():
            words = [_decimal(value) for value in array.ravel()]
            if np.array([float(word) for word in words], F32).tobytes() == self.data.content:
                return f"[{', '.join(words)}]"
        return f'"{self.data.content.hex()}"'

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Blob:
        with parser.in_angle_brackets():
            start = parser.pos
            dtype = {"f32": F32, "i32": I32}.get(parser.parse_identifier())
            if dtype is None:
                parser.raise_error("expected f32 or i32", start)
            shape = tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer))
            try:
                check_shape(shape)
                with np.errstate(over="raise"):
                    values = _parse_values(parser, shape, dtype)
            except (SourceError, ValueError, ArithmeticError) as error:
                parser.raise_error(f"bad data: {error}", start)
            if values.size != prod(shape):
                parser.raise_error(f"shape {list(shape)} needs {prod(shape)} values, not {values.size}", start)
            return Blob(shape, dtype, values.tobytes())


def _parse_values(parser: AttrParser, shape: Shape, dtype: DType) -> Array:
    if (text := parser.parse_optional_str_literal()) is not None:
        return np.frombuffer(bytes.fromhex(text), dtype)
    if dtype == F32:
        return np.array(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_number), dtype)
    offset = parser.parse_optional_integer()
    if offset is not None:
        parser.parse_punctuation("+")
    numbers = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
    if offset is None:
        return np.array(numbers, dtype)
    if len(numbers) != len(shape):
        raise ValueError("each axis needs one stride")
    spans = [stride * (extent - 1) for stride, extent in zip(numbers, shape, strict=True)]
    ends = offset + sum(min(span, 0) for span in spans), offset + sum(max(span, 0) for span in spans)
    np.array(ends, dtype)  # raises where the cast below would wrap
    # In 32 bits, a partial sum may wrap, but the whole comes out right.
    axes = zip(numbers, np.indices(shape, sparse=True), strict=True)
    return sum(((stride * index).astype(dtype) for stride, index in axes), np.full((), offset, dtype))
