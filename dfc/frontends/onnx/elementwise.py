"""Arithmetic, comparisons and activations, in terms of `la.map`."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import pi, prod, sqrt

import numpy as np
import onnx
from xdsl.ir import SSAValue

from dfc.dialects.activations import Activation
from dfc.dialects.builder import Builder, Operand
from dfc.dialects.common import F32, DType, shape_of
from dfc.frontends.onnx.node import EXACT, Node, Value, Whole, bound_of, dtype_of_value, handles, like
from dfc.support.errors import SourceError

_BOOL = np.dtype(bool)
_LARGEST_MULTIPLIED_POWER = 16


def _exact_inputs(node: Node) -> list[SSAValue]:
    values = [node.value(n) for n in range(len(node.inputs))]
    if len(dtypes := sorted({dtype_of_value(value).name for value in values})) > 1:
        raise SourceError(f"its inputs must have one type, not {' and '.join(dtypes)}")
    if any(isinstance(value, Whole) and value.bound > EXACT for value in values):
        raise SourceError(f"integers that may pass {EXACT:,} would not be exact; cast them to float first")
    return [node.any_tensor(n) for n in range(len(values))]


_Bound = Callable[[list[float]], float]
_ARITHMETIC: dict[str, tuple[str, _Bound]] = {
    "Add": ("add", sum),
    "Sum": ("add", sum),
    "Sub": ("sub", sum),
    "Mul": ("mul", prod),
    "Max": ("max", max),
    "Min": ("min", max),
    "Neg": ("neg", max),
    "Abs": ("abs", max),
    "And": ("mul", prod),
    "Or": ("max", max),
}


@handles(*_ARITHMETIC)
def _arithmetic(node: Node) -> Value:
    (function, bound), inputs, builder = _ARITHMETIC[node.proto.op_type], _exact_inputs(node), node.builder
    unary, dtype = function in ("neg", "abs"), dtype_of_value(node.value(0))
    result = builder.map(function, *inputs) if unary else reduce(lambda a, b: builder.map(function, a, b), inputs)
    if dtype == F32:
        return result
    if dtype != _BOOL and (dtype.kind != "i" or dtype.itemsize < 4):
        raise SourceError(f"arithmetic on {dtype} is not supported")
    return Whole(result, dtype, bound([bound_of(node.value(n)) for n in range(len(inputs))]))


@handles("Div", "Sqrt", "Exp", "Log", "Tanh", "Sigmoid")
def _same_name(node: Node) -> Value:
    return node.builder.map(node.proto.op_type.lower(), *map(node.tensor, range(len(node.inputs))))


@handles("Mean")
def _mean(node: Node) -> Value:
    total = reduce(lambda a, b: node.builder.map("add", a, b), map(node.tensor, range(len(node.inputs))))
    return node.builder.map("mul", total, 1 / len(node.inputs))


def _differ(b: Builder, x: Operand, y: Operand, yes: float = 1, no: float = 0) -> SSAValue:
    return b.map("if_less", x, y, yes, b.map("if_less", y, x, yes, no))


@handles("Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal", "Xor", "Not")
def _compare(node: Node) -> Value:
    kind, builder, (x, *rest) = node.proto.op_type, node.builder, _exact_inputs(node)
    if kind in ("Equal", "Xor", "Not"):
        return Whole(_differ(builder, x, rest[0] if rest else 0, kind == "Xor", kind != "Xor"), _BOOL, 1)
    left, right = (x, rest[0]) if kind in ("Less", "GreaterOrEqual") else (rest[0], x)
    strict = not kind.endswith("Equal")
    return Whole(builder.map("if_less", left, right, strict, not strict), _BOOL, 1)


@handles("Where")
def _where(node: Node) -> Value:
    return like(node.builder.map("if_less", 0, *map(node.any_tensor, range(3))), node.value(1), node.value(2))


@handles("Cast", "CastLike", constants=True)
def _cast(node: Node) -> Value:
    for only_for_small_floats in ("saturate", "round_mode"):
        node.attribute(only_for_small_floats)
    value, to = node.value(0), node.attribute("to")
    dtype: DType = dtype_of_value(node.value(1)) if to is None else onnx.helper.tensor_dtype_to_np_dtype(to)
    # NumPy's own number types only: the small floats would need `saturate` and `round_mode`.
    if isinstance(value, np.ndarray) and issubclass(dtype.type, np.number | np.bool_):
        return value.astype(dtype)
    if dtype == F32:
        return value.value if isinstance(value, Whole) else value
    if dtype == _BOOL:
        return Whole(_differ(node.builder, node.any_tensor(0), 0), dtype, 1)
    if isinstance(value, Whole) and dtype.kind == "i" and value.bound < 1 << 8 * dtype.itemsize - 1:
        return Whole(value.value, dtype, value.bound)
    raise SourceError(f"a cast from {dtype_of_value(value)} to {dtype} is not supported")


@handles("Dropout", constants=True)
def _dropout(node: Node) -> Sequence[Value]:
    node.attribute("ratio")
    node.attribute("seed")
    if node.has(2) and node.static(2).any():
        raise SourceError("it is in training mode; export the model after eval()")
    # Before opset 12, the mask has no defined value outside training.
    return [node.value(0), np.ones(node.shape(0), bool)] if node.opset >= 12 else [node.value(0)]


@handles("Clip")
def _clip(node: Node) -> Value:
    given = [node.value(n) for n in range(3) if node.has(n)]
    tensor = node.tensor if dtype_of_value(node.value(0)) == F32 else node.any_tensor
    value = tensor(0)
    for n, attribute, function in ((1, "min", "max"), (2, "max", "min")):
        if (limit := tensor(n) if node.has(n) else node.attribute(attribute)) is not None:
            value = node.builder.map(function, value, limit)
    return like(value, *given)


@handles("PRelu")
def _prelu(node: Node) -> Value:
    x = node.tensor(0)
    return node.builder.map("if_less", x, 0, node.builder.map("mul", x, node.tensor(1)), x)


@handles("Pow")
def _pow(node: Node) -> Value:
    b, x, exponents = node.builder, node.tensor(0), node.static(1)
    if np.unique(exponents).size != 1:
        raise SourceError("only one exponent for all elements is supported")
    shape, exponent = np.broadcast_shapes(shape_of(x), exponents.shape), float(exponents.flat[0])
    x = b.rearrange(partial(np.broadcast_to, shape=shape), x)
    if abs(exponent) == 0.5:
        result = b.map("sqrt", x)
    elif not exponent.is_integer():
        return b.map("exp", b.map("mul", b.map("log", x), exponent))
    elif abs(exponent) > _LARGEST_MULTIPLIED_POWER:
        raise SourceError(f"whole exponents beyond {_LARGEST_MULTIPLIED_POWER} are not supported")
    else:
        result = b.constant(np.ones(shape))
        for bit in f"{abs(int(exponent)):b}":
            result = b.map("mul", result, result)
            result = b.map("mul", result, x) if bit == "1" else result
    return b.map("div", 1, result) if exponent < 0 else result


def _linear(b: Builder, x: SSAValue, scale: float, offset: float) -> SSAValue:
    return b.map("add", b.map("mul", x, scale), offset)


def _leaky(b: Builder, x: SSAValue, alpha: float) -> SSAValue:
    scaled = b.map("mul", x, alpha)
    return b.map("max", x, scaled) if 0 < alpha <= 1 else b.map("if_less", x, 0, scaled, x)


def _elu(b: Builder, x: SSAValue, alpha: float, inner: float = 1) -> SSAValue:
    # In fixed point, a large power in the branch that is not taken would set the scale of the result.
    power = b.map("exp", b.map("mul", b.map("min", x, 0), inner))
    return b.map("if_less", x, 0, _linear(b, power, alpha, -alpha), x)


def _named(b: Builder, name: str, x: SSAValue, *parameters: float) -> SSAValue:
    return Activation(name, parameters).apply(b.map, x)


def _softplus(b: Builder, x: SSAValue) -> SSAValue:
    small = b.map("exp", b.map("neg", b.map("abs", x)))
    # 1 + small would round a tiny result to zero, and models divide by it; the series of log(1 + small) does not.
    series = b.map("mul", small, _linear(b, small, -0.5, 1))
    return b.map(
        "add", b.map("max", x, 0), b.map("if_less", small, 2**-8, series, b.map("log", b.map("add", small, 1)))
    )


def _erf(b: Builder, x: SSAValue) -> SSAValue:
    """Abramowitz and Stegun 7.1.26, good to 1.5e-7."""
    t = b.map("div", 1, _linear(b, b.map("abs", x), 0.3275911, 1))
    series = b.map("mul", t, 1.061405429)
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series = b.map("mul", b.map("add", series, coefficient), t)
    size = b.map("sub", 1, b.map("mul", series, b.map("exp", b.map("neg", b.map("mul", x, x)))))
    return b.map("if_less", x, 0, b.map("neg", size), size)


def _gelu(b: Builder, x: SSAValue, approximate: str) -> SSAValue:
    if approximate == "tanh":
        inner = _linear(b, b.map("mul", x, x), 0.044715 * sqrt(8 / pi), sqrt(8 / pi))
        return b.map("mul", x, b.map("sigmoid", b.map("mul", x, inner)))
    if approximate != "none":
        raise SourceError(f"approximate='{approximate}' is not supported")
    return b.map("mul", x, _linear(b, _erf(b, b.map("mul", x, sqrt(0.5))), 0.5, 0.5))


_Activation = Callable[[Builder, SSAValue, Node], SSAValue]
_ACTIVATIONS: dict[str, _Activation] = {
    "Relu": lambda b, x, _: _named(b, "relu", x),
    "LeakyRelu": lambda b, x, node: _leaky(b, x, node.attribute("alpha", 0.01)),
    "ThresholdedRelu": lambda b, x, node: _named(b, "thresholded_relu", x, node.attribute("alpha", 1.0)),
    "Elu": lambda b, x, node: _elu(b, x, node.attribute("alpha", 1.0)),
    "Celu": lambda b, x, node: _elu(b, x, node.attribute("alpha", 1.0), 1 / node.attribute("alpha", 1.0)),
    "Selu": lambda b, x, node: b.map(
        "mul", _elu(b, x, node.attribute("alpha", 1.67326319)), node.attribute("gamma", 1.05070102)
    ),
    "HardSigmoid": lambda b, x, node: _named(
        b, "hard_sigmoid", x, node.attribute("alpha", 0.2), node.attribute("beta", 0.5)
    ),
    "HardSwish": lambda b, x, _: b.map("mul", x, _named(b, "hard_sigmoid", x, 1 / 6, 0.5)),
    "Swish": lambda b, x, node: b.map("mul", x, b.map("sigmoid", b.map("mul", x, node.attribute("alpha", 1.0)))),
    "Softplus": lambda b, x, _: _softplus(b, x),
    "Softsign": lambda b, x, _: _named(b, "softsign", x),
    "Mish": lambda b, x, _: b.map("mul", x, b.map("tanh", _softplus(b, x))),
    "Gelu": lambda b, x, node: _gelu(b, x, node.attribute("approximate", "none")),
    "Erf": lambda b, x, _: _erf(b, x),
    "Reciprocal": lambda b, x, _: b.map("div", 1, x),
    "Sign": lambda b, x, _: b.map("if_less", x, 0, -1, b.map("if_less", 0, x, 1, x)),
    "Floor": lambda b, x, _: b.map("floor", x),
    "Ceil": lambda b, x, _: b.map("ceil", x),
    "Round": lambda b, x, _: b.map("round", x),
}


@handles(*_ACTIVATIONS)
def _activation(node: Node) -> Value:
    return _ACTIVATIONS[node.proto.op_type](node.builder, node.tensor(0), node)
