"""Activations: those that a cell can have too, and those that are made of them."""

from collections.abc import Callable
from math import pi, sqrt

from xdsl.ir import SSAValue

from dfc.dialects.activations import PARAMETERS, Activation, elu, leaky_relu, linear
from dfc.frontends.onnx.node import Node, Value, handles
from dfc.support.errors import SourceError

_Call = Callable[..., SSAValue]

DEFAULTS = {
    ("leaky_relu", "alpha"): 0.01,
    ("thresholded_relu", "alpha"): 1.0,
    ("elu", "alpha"): 1.0,
    ("hard_sigmoid", "alpha"): 0.2,
    ("hard_sigmoid", "beta"): 0.5,
}
NAMES = {name.replace("_", ""): name for name in PARAMETERS}
"""By ONNX's name in lower case."""


@handles("Sigmoid", "Tanh", "Relu", "LeakyRelu", "ThresholdedRelu", "Elu", "HardSigmoid", "Softplus", "Softsign")
def _named(node: Node) -> Value:
    name = NAMES[node.proto.op_type.lower()]
    parameters = tuple(node.attribute(key, DEFAULTS[name, key]) for key in PARAMETERS[name])
    return Activation(name, parameters).apply(node.builder.map, node.tensor(0))


def _erf(call: _Call, x: SSAValue) -> SSAValue:
    """Abramowitz and Stegun 7.1.26, good to 1.5e-7."""
    t = call("div", 1, linear(call, call("abs", x), 0.3275911, 1))
    series = call("mul", t, 1.061405429)
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series = call("mul", call("add", series, coefficient), t)
    size = call("sub", 1, call("mul", series, call("exp", call("neg", call("mul", x, x)))))
    return call("if_less", x, 0, call("neg", size), size)


def _gelu(call: _Call, x: SSAValue, approximate: str) -> SSAValue:
    if approximate == "tanh":
        inner = linear(call, call("mul", x, x), 0.044715 * sqrt(8 / pi), sqrt(8 / pi))
        return call("mul", x, call("sigmoid", call("mul", x, inner)))
    if approximate != "none":
        raise SourceError(f"approximate='{approximate}' is not supported")
    return call("mul", x, linear(call, _erf(call, call("mul", x, sqrt(0.5))), 0.5, 0.5))


_COMPOSED: dict[str, Callable[[_Call, SSAValue, Node], SSAValue]] = {
    "PRelu": lambda call, x, node: leaky_relu(call, x, node.tensor(1)),
    "Celu": lambda call, x, node: elu(call, x, alpha := node.attribute("alpha", 1.0), 1 / alpha),
    "Selu": lambda call, x, node: call(
        "mul", elu(call, x, node.attribute("alpha", 1.67326319)), node.attribute("gamma", 1.05070102)
    ),
    "HardSwish": lambda call, x, _: call("mul", x, Activation("hard_sigmoid", (1 / 6, 0.5)).apply(call, x)),
    "Swish": lambda call, x, node: call("mul", x, call("sigmoid", call("mul", x, node.attribute("alpha", 1.0)))),
    "Mish": lambda call, x, _: call("mul", x, call("tanh", Activation("softplus").apply(call, x))),
    "Gelu": lambda call, x, node: _gelu(call, x, node.attribute("approximate", "none")),
    "Erf": lambda call, x, _: _erf(call, x),
}


@handles(*_COMPOSED)
def _composed(node: Node) -> Value:
    return _COMPOSED[node.proto.op_type](node.builder.map, node.tensor(0), node)
