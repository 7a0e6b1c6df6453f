"""The derivative of each element-wise function.

An activation's slope is written in its output, which the next layer's weight gradient needs anyway.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from dfc.dialects import la
from dfc.dialects.common import shape_of, users
from dfc.passes.differentiate.activity import refusal
from dfc.passes.differentiate.editor import Editor, applies, literal
from dfc.passes.differentiate.gradient import Gradient, Guard

_Rule = Callable[[Editor, SSAValue, Sequence[SSAValue], SSAValue, int], SSAValue]
_RULES: dict[str, _Rule] = {  # the editor, the result's gradient, the operands, the result, and which operand
    "add": lambda b, g, x, y, n: g,
    "sub": lambda b, g, x, y, n: b.map("neg", g) if n else g,
    "mul": lambda b, g, x, y, n: b.map("mul", g, x[1 - n]),
    "div": lambda b, g, x, y, n: b.map("mul", b.map("div", g, x[1]), b.map("neg", y)) if n else b.map("div", g, x[1]),
    "neg": lambda b, g, x, y, n: b.map("neg", g),
    "abs": lambda b, g, x, y, n: _pull_abs(b, g, x[0]),
    "sqrt": lambda b, g, x, y, n: b.map("if_less", 0, y, b.map("div", b.map("mul", g, 0.5), y), 0),
    "exp": lambda b, g, x, y, n: b.map("mul", g, y),
    "log": lambda b, g, x, y, n: b.map("div", g, x[0]),
    "tanh": lambda b, g, x, y, n: b.map("mul", g, b.map("sub", 1, b.map("mul", y, y))),
    "sigmoid": lambda b, g, x, y, n: b.map("mul", g, b.map("mul", y, b.map("sub", 1, y))),
}


def pull_map(op: la.MapOp, b: Editor, g: Gradient, n: int) -> Gradient | None:
    """What operand `n` gets of the result's gradient, still in the result's shape."""
    function, x, y = op.function.data, op.inputs, _passed_on(op.result)
    if leak := _leak(op):
        source, slope = leak
        if x[n] is not source:
            return None
        return replace(g, value=b.map("if_less", 0, y, g.value, b.map("mul", g.value, slope)))
    if function == "if_less":
        return g.where(Guard(x[0], x[1], n == 2))
    if function in ("max", "min"):
        return _pull_extreme(op, g, y, n)
    if function not in _RULES:
        raise refusal(op.location, f"{function} has no derivative")
    return replace(g, value=_RULES[function](b, g.value, x, y, n))


def _chooser(value: SSAValue) -> la.MapOp | None:
    """The selection that alone uses `value`, as one of its choices."""
    user = value.get_user_of_unique_use()
    if not isinstance(user, la.MapOp) or user.function.data != "if_less" or value in user.inputs[:2]:
        return None
    return user if shape_of(user.result) == shape_of(value) else None


def _passed_on(value: SSAValue) -> SSAValue:
    """`value` after any masks. It differs only where the gradient is zero, so one tensor serves both passes."""
    while (user := _chooser(value)) and not _leak(user):
        value = user.result
    return value


def _pull_abs(b: Editor, g: SSAValue, x: SSAValue) -> SSAValue:
    """Beside a ReLU, zero counts as negative here too, so that a smooth sum of the two keeps its slope there."""
    if any(op.function.data == "max" and literal(op.inputs[1]) == 0 for op in users(x, la.MapOp)):
        return b.map("if_less", 0, x, g, b.map("neg", g))
    return b.map("if_less", x, 0, b.map("neg", g), g)


def _pull_extreme(op: la.MapOp, g: Gradient, y: SSAValue, n: int) -> Gradient:
    """A tie goes to a constant, so that a ReLU has no slope at zero; between two others, to the second."""
    loser = int(literal(op.inputs[0]) is not None)
    other = op.inputs[1 - loser]
    if op.function.data == "min" and literal(other) == 0:
        return g.where(Guard(other, op.inputs[loser], less=False))  # the half that a ReLU leaves, zero included
    if op.function.data == "min":
        return g.where(Guard(y, other, n == loser))
    mask = _chooser(op.result)
    if literal(other) == 0 and mask is not None and mask.result is y and literal(mask.inputs[3]) == 0:
        # A masked neuron is zero, which already stops the gradient.
        g = g.unless((Guard(mask.inputs[0], mask.inputs[1]),))
    return g.where(Guard(other, y, n == loser))


def _leak(op: la.MapOp) -> tuple[SSAValue, float] | None:
    """The input and the lower slope of a leaky ReLU, whose output has the sign of its input."""
    if op.function.data == "max":
        (x, scaled), steepest = op.inputs, 1.0
    elif op.function.data == "if_less" and op.inputs[0] is op.inputs[3] and literal(op.inputs[1]) == 0:
        (scaled, x), steepest = op.inputs[2:], float("inf")
    else:
        return None
    product = applies(scaled, "mul")
    slope = literal(product.inputs[1]) if product is not None and product.inputs[0] is x else None
    return (x, slope) if slope is not None and 0 <= slope <= steepest else None
