"""What an expression can stand for, and the conversions between those."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from dfc.dialects.arithmetic import Arithmetic, Complex, Tensor, shape
from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, dtype_of, shape_of
from dfc.support.arrays import Array, Shape
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_RANK, check_shape

Number = float | complex
Value = Tensor | Number | Array | str | tuple[Tensor, ...]
"""A tensor, a number, a list of numbers, a string, or several results."""

_UNDERFLOW, _OVERFLOW = 2.0**-150, 2.0**128 - 2.0**103
"""The magnitudes from which f32 rounds to zero and to infinity."""
_LARGEST_WHOLE = 2.0**53


def _describe(value: Value) -> str:
    match value:
        case SSAValue():
            return f"a tensor of shape {list(shape_of(value))}"
        case Complex():
            return f"a complex tensor of shape {list(shape(value))}"
        case str():
            return "a string"
        case tuple():
            return f"{len(value)} results; unpack them, as in `a, b = ...`"
        case np.ndarray():
            return f"a list of shape {list(value.shape)}"
        case _:
            return f"{value:g}"


def _expected(wanted: str, value: Value) -> SourceError:
    return SourceError(f"expected {wanted}, not {_describe(value)}")


def rounded(values: Array) -> Array:
    """`values` rounded to f32 or c64. They must be finite before and after."""
    dtype, name = (np.complex64, "c64") if values.dtype.kind == "c" else (F32, "f32")
    with np.errstate(over="ignore"):
        result = np.array(values, dtype)
    if not (finite := np.isfinite(result)).all():
        raise SourceError(f"the value {values[~finite][0]} is not a finite {name}")
    return result


def in_range(number: Number) -> Number:
    size = max(abs(number.real), abs(number.imag))
    if size >= _OVERFLOW:
        raise SourceError(f"the number is too large for f32, whose limit is {_OVERFLOW:.2g}")
    if 0 < size <= _UNDERFLOW:
        raise SourceError("the number is too small for f32, and would become 0")
    return number


def parse_number(digits: str) -> Number:
    if digits.endswith("j"):
        return parse_number(digits[:-1]) * 1j
    # Some literals underflow even in float64.
    nonzero = digits.lower().partition("e")[0].strip("0.") != ""
    return in_range(max(float(digits), _UNDERFLOW * nonzero))


def as_list(items: Sequence[Value]) -> Array:
    arrays: list[Array] = []
    for item in items:
        if not isinstance(item, Number | np.ndarray):
            raise SourceError(f"a list holds only numbers and lists, not {_describe(item)}; concat joins tensors")
        arrays.append(np.asarray(item))
        if arrays[-1].shape != arrays[0].shape:
            raise SourceError(f"the items of a list have shapes {list(arrays[0].shape)} and {list(arrays[-1].shape)}")
    if arrays:
        check_shape((len(arrays), *arrays[0].shape), "a list")
    return np.array(arrays)


def as_tensor(builder: Builder, value: Value) -> Tensor:
    """A tensor of whichever element type `value` has."""
    if isinstance(value, str | tuple):
        raise _expected("a tensor", value)
    return value if isinstance(value, Tensor) else Arithmetic(builder).constant(value)


def as_floats(builder: Builder, value: Value) -> Tensor:
    """A real or a complex tensor."""
    tensor = as_tensor(builder, value)
    return tensor if isinstance(tensor, Complex) or dtype_of(tensor) == F32 else builder.map("to_float", tensor)


def as_real(builder: Builder, value: Value) -> SSAValue:
    tensor = as_floats(builder, value)
    if isinstance(tensor, Complex):
        raise SourceError("expected real numbers, not complex ones; take real(), imag() or abs() first")
    return tensor


def as_string(value: Value) -> str:
    if not isinstance(value, str):
        raise _expected("a string", value)
    return value


def as_whole(value: Value) -> int:
    if not isinstance(value, float) or not value.is_integer() or abs(value) > _LARGEST_WHOLE:
        raise _expected("a whole number", value)
    return int(value)


def as_wholes(value: Value) -> Shape:
    """A shape or an order of axes."""
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind == "c":
        raise _expected("a list of whole numbers", value)
    if len(value) > MAX_RANK:
        raise SourceError(f"this list names {len(value)} axes; the limit is {MAX_RANK}")
    return tuple(as_whole(float(item)) for item in value)
