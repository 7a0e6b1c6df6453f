"""Rounding and clipping in terms of additions and comparisons, which both targets have."""

from dfc.analysis.expression import Expr, call

_WHOLE = 2.0**23
"""From here on, every float32 is a whole number."""


def _is_small(x: Expr) -> bool:
    """Whether it is clipped so tightly that the sum in `_near` cannot leave the floats that are one apart."""
    limits: set[str] = set()
    while x.op in ("min", "max") and x.args[1].op == "literal" and abs(x.args[1].value) < _WHOLE / 4:
        limits.add(x.op)
        x = x.args[0]
    return len(limits) == 2


def _signed(x: Expr, size: Expr) -> Expr:
    return call("if_less", x, 0, call("neg", size), size)


def _near(x: Expr, small: bool) -> Expr:
    """One of the two whole numbers around `x`: the adder's rounding mode decides which."""
    if small:
        return x + 1.5 * _WHOLE - 1.5 * _WHOLE
    size = call("abs", x)
    return _signed(x, call("if_less", size, _WHOLE, size + _WHOLE - _WHOLE, size))


def _floor(x: Expr, small: bool) -> Expr:
    near = _near(x, small)
    return call("if_less", x, near, near - 1, near)


def _ceil(x: Expr, small: bool) -> Expr:
    near = _near(x, small)
    return call("if_less", near, x, near + 1, near)


def _half_even(x: Expr, small: bool) -> Expr:
    low = _floor(x, small)
    middle, high, half = low + 0.5, low + 1, low * 0.5
    even = call("if_less", call("abs", _near(half, small) - half), 0.25, low, high)
    rounded = call("if_less", x, middle, low, call("if_less", middle, x, high, even))
    return rounded if small else call("if_less", call("abs", x), _WHOLE, rounded, x)


def expand_rounding(expr: Expr, adds_to_nearest: bool) -> Expr:
    """`expr`, spelt out if it rounds. Without `adds_to_nearest`, the result is the same in every rounding mode."""
    if len(expr.args) != 1:
        return expr
    x = expr.args[0]
    small, size = _is_small(x), call("abs", x)
    match expr.op:
        case "round":
            return _near(x, small) if adds_to_nearest else _half_even(x, small)
        case "floor":
            return _floor(x, small)
        case "ceil":
            return _ceil(x, small)
        case "trunc":
            return _signed(x, _floor(size, small))
        case "round_away":
            return _signed(x, _ceil(size, small))
        case "round_half_away":
            return _signed(x, _floor(size + 0.5, small))
        case "round_half_in":
            return _signed(x, _ceil(size - 0.5, small))
        case "bipolar":
            return call("if_less", x, 0, -1, 1)
        case _:
            return expr
