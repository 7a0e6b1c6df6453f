"""Arithmetic, comparisons and casts, in terms of `la.map`."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import prod

import numpy as np
import onnx
from xdsl.ir import SSAValue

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


@handles("Div", "Sqrt", "Exp", "Log", "Floor", "Ceil", "Round")
def _same_name(node: Node) -> Value:
    return node.builder.map(node.proto.op_type.lower(), *map(node.tensor, range(len(node.inputs))))


@handles("Reciprocal")
def _reciprocal(node: Node) -> Value:
    return node.builder.map("div", 1, node.tensor(0))


@handles("Sign")
def _sign(node: Node) -> Value:
    b, x = node.builder, node.tensor(0)
    return b.map("if_less", x, 0, -1, b.map("if_less", 0, x, 1, x))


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
    elif not exponent:
        return b.constant(np.broadcast_to(1, shape))
    else:
        result = x
        for bit in f"{abs(int(exponent)):b}"[1:]:
            result = b.map("mul", result, result)
            result = b.map("mul", result, x) if bit == "1" else result
    return b.map("div", 1, result) if exponent < 0 else result
