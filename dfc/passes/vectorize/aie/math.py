"""Functions in terms of what an AI Engine has: multiply-add, compare, select, and a few scalar instructions."""

from collections.abc import Callable, Sequence
from math import factorial, inf, log, nan

from dfc.analysis.expression import Expr, call, literal, rewrite, shared, walk
from dfc.passes.vectorize.rounding import expand_rounding

# tanh(x) = x P(x^2) / Q(x^2) to 1.3e-6 on [-7, 7], from the constant term up.
_TANH_P = (0.99999569, 0.12302183, 2.2769890e-3, 3.9300136e-6)
_TANH_Q = (1.0, 0.45634031, 2.1072180e-2, 1.4235086e-4)
_TANH_RANGE = 7.0
# ln 2 in two parts; the first is so short that its product with an exponent is exact.
_LN2_HIGH = 0.693359375
_LN2_LOW = log(2) - _LN2_HIGH
_MANTISSA = 2.0**23
_SMALLEST = 2.0**-126


def _polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """Estrin's scheme, whose chain of multiplications is the shortest."""
    terms = [literal(value) for value in coefficients]
    while len(terms) > 1:
        pairs: list[Expr] = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms = pairs + terms[2 * len(pairs) :]
        x = x * x
    return terms[0]


def _clamp(x: Expr, low: float, high: float) -> Expr:
    return call("min", call("max", x, low), high)


def _quotient(a: Expr, b: Expr, offset: float = 0) -> tuple[Expr, Expr]:
    """`offset + a / b` after a Newton step, and `a / b` before it."""
    inverse = call("inv", b)
    rough = a * inverse
    return (rough + offset if offset else rough) + rough * (literal(1) - b * inverse), rough


def _refined(better: Expr, rough: Expr) -> Expr:
    # A Newton step makes NaN of zero and infinity, where the first guess is exact.
    return call("if_less", call("abs", better), inf, better, rough)


def _scaled_tanh(x: Expr, scale: float, offset: float) -> Expr:
    """offset + scale * tanh(scale * x)"""
    x = _clamp(x, -_TANH_RANGE / scale, _TANH_RANGE / scale)
    square = x * x
    numerator = x * _polynomial(square, [c * scale ** (2 * n + 2) for n, c in enumerate(_TANH_P)])
    return _quotient(numerator, _polynomial(square, [c * scale ** (2 * n) for n, c in enumerate(_TANH_Q)]), offset)[0]


def _nearest(x: Expr) -> Expr:
    return x + 1.5 * _MANTISSA - 1.5 * _MANTISSA


def _with_exponent(biased: Expr) -> Expr:
    """2 to the power of (`biased` - 127). The conversion is exact, so its rounding mode does not matter."""
    return call("bitcast", call("to_int", biased * _MANTISSA))


def _exp(x: Expr) -> Expr:
    x = _clamp(x, -87.5, 89.0)
    power = _nearest(x * (1 / log(2)))
    rest = x - power * _LN2_HIGH - power * _LN2_LOW
    return _polynomial(rest, [2 / factorial(n) for n in range(7)]) * _with_exponent(power + 126)


def _log(x: Expr) -> Expr:
    power = _clamp(_nearest(call("to_float", call("bitcast", x)) * (1 / _MANTISSA) - 127), -126, 127)
    doubled = x * _with_exponent(literal(128) - power)
    ratio = _quotient(doubled - 2, doubled + 2)[0]
    result = power * log(2) + ratio * _polynomial(ratio * ratio, [2 / (2 * n + 1) for n in range(6)])
    return call("if_less", x, _SMALLEST, call("if_less", x, 0, nan, -inf), call("if_less", x, inf, result, x))


def _sqrt(x: Expr) -> Expr:
    rough = call("scalar_sqrt", x)
    return _refined(rough + call("inv", rough) * 0.5 * (x - rough * rough), rough)


def _divide(a: Expr, b: Expr) -> Expr:
    return a * (1 / b.value) if b.op == "literal" and 1e-30 < abs(b.value) < 1e30 else _refined(*_quotient(a, b))


def _tanh(x: Expr) -> Expr:
    return _scaled_tanh(x, 1, 0)


def _sigmoid(x: Expr) -> Expr:
    return _scaled_tanh(x, 0.5, 0.5)


_EXPANSIONS: dict[str, Callable[..., Expr]] = {
    "div": _divide,
    "tanh": _tanh,
    "sigmoid": _sigmoid,
    "exp": _exp,
    "log": _log,
    "sqrt": _sqrt,
}


def _expand(expr: Expr) -> Expr:
    return _EXPANSIONS[expr.op](*expr.args) if expr.op in _EXPANSIONS else expand_rounding(expr, adds_to_nearest=False)


def _close_gate(expr: Expr) -> Expr:
    """Our sigmoid stops just above zero. In x * sigmoid(f(x)), as in Swish and Gelu, a large x would magnify that."""
    if expr.op == "mul":
        for x, gate in (expr.args, expr.args[::-1]):
            if gate.op == "sigmoid" and x in walk(gate.args):
                return call("if_less", gate.args[0], -2 * _TANH_RANGE, 0, x) * gate
    return expr


def with_closed_gates(exprs: Sequence[Expr]) -> list[Expr]:
    return rewrite(shared(exprs), _close_gate)


def expand(exprs: Sequence[Expr]) -> list[Expr]:
    return shared(rewrite(with_closed_gates(exprs), _expand))
