"""QONNX's quantisers, and ONNX's QuantizeLinear and DequantizeLinear."""

from functools import partial

import numpy as np
import onnx
from numpy.typing import ArrayLike
from xdsl.ir import SSAValue

from dfc.dialects import la
from dfc.dialects.common import F32, DType
from dfc.frontends.onnx.node import Node, Value, Whole, dtype_of_value, handles
from dfc.support.arrays import Array
from dfc.support.errors import SourceError

_ROUNDINGS = {
    "ROUND": "round",
    "HALF_EVEN": "round",
    "FLOOR": "floor",
    "CEIL": "ceil",
    "DOWN": "trunc",
    "ROUND_TO_ZERO": "trunc",
    "UP": "round_away",
    "HALF_UP": "round_half_away",
    "HALF_DOWN": "round_half_in",
}
_INTEGER_TYPES = {f"{sign}int{bits}": (bits, not sign) for sign in ("", "u") for bits in (2, 4, 8, 16)}
_MOST_BITS = 64


def _numbers(node: Node, n: int) -> Array:
    values = node.static(n).astype(F32)
    if not np.isfinite(values).all():
        raise SourceError(f"input '{node.proto.input[n]}' must be finite")
    return values


def _scale(node: Node, n: int) -> Array:
    if not (scale := _numbers(node, n)).all():
        raise SourceError(f"its scale '{node.proto.input[n]}' cannot be zero")
    return scale


def _bits(node: Node, n: int) -> Array:
    bits = _numbers(node, n).astype(np.float64)
    if (bits != np.rint(bits)).any() or bits.min() < 1 or bits.max() > _MOST_BITS:
        raise SourceError(f"its bit width '{node.proto.input[n]}' must be a whole number from 1 to {_MOST_BITS}")
    return bits


def _limits(bits: Array, signed: bool, narrow: bool = False) -> tuple[Array, Array]:
    return (narrow - 2 ** (bits - 1), 2 ** (bits - 1) - 1) if signed else (0 * bits, 2**bits - 1 - narrow)


def _rounding(node: Node, default: str) -> str:
    mode = node.attribute("rounding_mode", default)
    if str(mode).upper() not in _ROUNDINGS:
        raise SourceError(f"unknown rounding_mode '{mode}'; choose from {', '.join(_ROUNDINGS)}")
    return _ROUNDINGS[mode.upper()]


def _quantised(node: Node, rounding: str, x: SSAValue, *parameters: ArrayLike) -> SSAValue:
    """`parameters` are the scale, the zero point and the limits."""
    constants = list(map(node.builder.constant, parameters))
    return node.builder.add(partial(la.QuantiseOp, rounding, x, *constants))[0]


def _restored(node: Node, levels: SSAValue, scale: Array, zero: ArrayLike) -> SSAValue:
    b = node.builder
    return b.map("mul", b.map("sub", levels, b.constant(zero)), b.constant(scale))


@handles("qonnx.Quant", "qonnx.IntQuant")
def _quant(node: Node) -> Value:
    scale, zero, bits = _scale(node, 1), _numbers(node, 2), _bits(node, 3)
    signed, narrow, rounding = node.attribute("signed", 1), node.attribute("narrow", 1), _rounding(node, "ROUND")
    limits = _limits(bits, bool(signed), bool(narrow))
    if signed and (bits == 1).any():
        if (bits != 1).any():
            raise SourceError("a signed width of 1 bit, which means -1 or 1, cannot be mixed with other widths")
        rounding, limits = "bipolar", (-1, 1)
    return _restored(node, _quantised(node, rounding, node.tensor(0), scale, zero, *limits), scale, zero)


@handles("qonnx.BipolarQuant")
def _bipolar_quant(node: Node) -> Value:
    return _restored(node, _quantised(node, "bipolar", node.tensor(0), 1, 0, -1, 1), _numbers(node, 1), 0)


@handles("qonnx.Trunc")
def _trunc(node: Node) -> Value:
    """The first version has five inputs, and never clips. The second has six."""
    b, scale, zero, rounding = node.builder, _scale(node, 1), _numbers(node, 2), _rounding(node, "FLOOR")
    levels = b.map("round", b.map("add", b.map("div", node.tensor(0), b.constant(scale)), b.constant(zero)))
    if len(node.inputs) == 5:
        dropped = b.constant(2 ** (_bits(node, 4) - _bits(node, 3)))
        return _restored(node, b.map(rounding, b.map("mul", levels, dropped)), scale, zero)
    if len(node.inputs) != 6:
        raise SourceError(f"it takes 5 or 6 inputs, not {len(node.inputs)}")
    new_scale = _scale(node, 4)
    if (new_scale / scale <= 0).any():
        raise SourceError("its two scales must have the same sign")
    step = 2 ** np.rint(np.log2(new_scale / scale))
    limits = _limits(_bits(node, 5), bool(node.attribute("signed", 1)), bool(node.attribute("narrow", 0)))
    return _restored(node, _quantised(node, rounding, levels, step, 0, *limits), new_scale, zero / step)


def _linear_parameters(node: Node) -> tuple[Array, Array]:
    """The scale and the zero point, shaped to broadcast over the first input."""
    shape, axis, block = node.shape(0), node.attribute("axis", 1), node.attribute("block_size", 0)
    if node.static(1).dtype != F32:
        raise SourceError(f"its scale holds {node.static(1).dtype}; only float32 is supported")

    def spread(values: Array) -> Array:
        if values.size == 1:
            return values.reshape(())
        along = node.axis(axis)
        if block:
            return values.take(np.arange(shape[along]) // block, along)
        return values.reshape(shape[along], *(1,) * (len(shape) - along - 1))

    return spread(_scale(node, 1)), spread(_numbers(node, 2) if node.has(2) else np.zeros((), F32))


@handles("QuantizeLinear", constants=True)
def _quantize_linear(node: Node) -> Value:
    node.attribute("saturate")  # matters only for small floats
    if node.attribute("precision", 0) not in (0, onnx.TensorProto.FLOAT):
        raise SourceError("only float32 precision is supported")
    named = onnx.helper.tensor_dtype_to_np_dtype(node.attribute("output_dtype", 0) or onnx.TensorProto.UINT8)
    dtype: DType = node.static(2).dtype if node.has(2) else named
    if dtype.name not in _INTEGER_TYPES:
        raise SourceError(f"it gives {dtype}; only integers of up to 16 bits are supported")
    (scale, zero), (bits, signed) = _linear_parameters(node), _INTEGER_TYPES[dtype.name]
    low, high = _limits(np.asarray(float(bits)), signed)
    # Unlike QONNX, this rounds before it adds the zero point.
    levels = _quantised(node, "round", node.tensor(0), scale, 0, low - zero, high - zero)
    return Whole(node.builder.map("add", levels, node.builder.constant(zero)), dtype, float(max(-low, high)))


@handles("DequantizeLinear", constants=True)
def _dequantize_linear(node: Node) -> Value:
    value, (scale, zero) = node.value(0), _linear_parameters(node)
    if node.attribute("output_dtype", 0) not in (0, onnx.TensorProto.FLOAT):
        raise SourceError("only a float32 result is supported")
    if (dtype := dtype_of_value(value)).name not in (*_INTEGER_TYPES, "int32"):
        raise SourceError(f"its input holds {dtype}; only integers are supported")
    if isinstance(value, np.ndarray):
        return np.asarray((value.astype(F32) - zero) * scale)
    return _restored(node, node.any_tensor(0), scale, zero)
