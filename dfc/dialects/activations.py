"""Named activations, each written in the element-wise functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from dfc.dialects.common import require
from dfc.support.arrays import LARGEST_FLOAT

T = TypeVar("T")


class _Formula(Protocol):
    def __call__(self, call: Callable[..., Any], x: Any, alpha: float, beta: float, /) -> Any: ...


def _spline(call: Callable[..., Any], x: Any, height: float) -> Any:
    """The odd cubic that reaches `height`, with no slope, at 2, and stays there (Sapkas, 2024)."""
    x = call("min", call("max", x, -2), 2)
    return call("mul", x, linear(call, call("mul", x, x), -height / 16, 0.75 * height))


def _softsign(call: Callable[..., Any], x: Any) -> Any:
    """From 2^24 on it rounds to 1, so the clamp changes only infinity, which would give NaN."""
    x = call("min", call("max", x, -(2**24)), 2**24)
    return call("div", x, call("add", call("abs", x), 1))


def _softplus(call: Callable[..., Any], x: Any) -> Any:
    small = call("exp", call("neg", call("abs", x)))
    # 1 + small would round a tiny result to zero, and models divide by it; the series of log(1 + small) does not.
    series = call("mul", small, linear(call, small, -0.5, 1))
    return call("add", call("max", x, 0), call("if_less", small, 2**-8, series, call("log", call("add", small, 1))))


def linear(call: Callable[..., T], x: T, scale: float, offset: float) -> T:
    return call("add", call("mul", x, scale), offset)


def leaky_relu(call: Callable[..., T], x: T, slope: T | float) -> T:
    scaled = call("mul", x, slope)
    gentle = isinstance(slope, float) and 0 < slope <= 1
    return call("max", x, scaled) if gentle else call("if_less", x, 0, scaled, x)


def elu(call: Callable[..., T], x: T, alpha: float, rate: float = 1) -> T:
    """`alpha * (exp(rate * x) - 1)` below zero."""
    # In fixed point, a large power in the branch that is not taken would set the scale of the result.
    power = call("exp", call("mul", call("min", x, 0), rate))
    return call("if_less", x, 0, linear(call, power, alpha, -alpha), x)


_FORMULAS: dict[str, _Formula] = {
    "sigmoid": lambda call, x, a, b: call("sigmoid", x),
    "tanh": lambda call, x, a, b: call("tanh", x),
    "relu": lambda call, x, a, b: call("max", x, 0),
    "softsign": lambda call, x, a, b: _softsign(call, x),
    "softplus": lambda call, x, a, b: _softplus(call, x),
    "leaky_relu": lambda call, x, a, b: leaky_relu(call, x, a),
    "thresholded_relu": lambda call, x, a, b: call("if_less", a, x, x, 0),
    "elu": lambda call, x, a, b: elu(call, x, a),
    "affine": lambda call, x, a, b: linear(call, x, a, b),
    "scaled_tanh": lambda call, x, a, b: call("mul", call("tanh", call("mul", x, b)), a),
    "hard_sigmoid": lambda call, x, a, b: call("min", call("max", linear(call, x, a, b), 0), 1),
    "sigmoid_spline": lambda call, x, a, b: call("add", _spline(call, x, 0.5), 0.5),
    "tanh_spline": lambda call, x, a, b: _spline(call, x, 1.0),
}
PARAMETERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_FORMULAS, ()),
    **dict.fromkeys(("leaky_relu", "thresholded_relu", "elu"), ("alpha",)),
    **dict.fromkeys(("affine", "scaled_tanh", "hard_sigmoid"), ("alpha", "beta")),
}


@dataclass(frozen=True)
class Activation:
    name: str
    parameters: tuple[float, ...] = ()

    def __str__(self) -> str:
        numbers = ", ".join(np.format_float_positional(np.float32(value), trim="0") for value in self.parameters)
        return f"{self.name}({numbers})" if numbers else self.name

    def check(self) -> None:
        require(self.name in _FORMULAS, f"unknown activation '{self.name}'; choose from {', '.join(_FORMULAS)}")
        wanted = PARAMETERS[self.name]
        require(len(self.parameters) == len(wanted), f"{self.name} takes {' and '.join(wanted) or 'no parameters'}")
        require(all(abs(value) <= LARGEST_FLOAT for value in self.parameters), f"{self.name} needs finite parameters")

    def apply(self, call: Callable[..., T], x: T) -> T:
        """`call(function, *operands)` applies one of the element-wise functions."""
        alpha, beta, *_ = *self.parameters, 0.0, 0.0
        return _FORMULAS[self.name](call, x, alpha, beta)


@irdl_attr_definition
class ActivationsAttr(Data[tuple[Activation, ...]]):
    """The activations of a cell, such as `<hard_sigmoid(0.2, 0.5), tanh>`."""

    name = "rnn.activations"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Activation, ...]:
        def activation() -> Activation:
            name = parser.parse_identifier()
            numbers = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_number)
            return Activation(name, tuple(map(float, numbers or ())))

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, activation))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")
