"""Functions in terms of the operators that Vitis HLS has, and the shape of a reduction that spans several steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from dfc.analysis.expression import Expr, call, literal, rewrite, shared
from dfc.hardware.hls_operators import Operators
from dfc.passes.vectorize.rounding import expand_rounding
from dfc.support.arrays import ceil_div, next_power_of_two


def sign_factor(expr: Expr) -> Expr | None:
    """If it is a float product whose first factor can only be -1, 0 or 1: the integer behind that."""
    if expr.op != "mul" or expr.args[0].op != "to_float" or (sign := expr.args[0].args[0]).op != "bounded":
        return None
    return sign if all(end.op == "literal" and abs(end.value) <= 1 for end in sign.args[1:]) else None


def _expand(expr: Expr) -> Expr:
    if expr.op == "sigmoid":
        return literal(1) / (call("exp", call("neg", expr.args[0])) + 1)
    if expr.op == "tanh":
        return literal(1) - literal(2) / (call("exp", expr.args[0] * 2) + 1)
    if expr.op in ("min", "max") and expr.args[0].op == "literal":
        return call(expr.op, *reversed(expr.args))  # a NaN survives only as the first operand
    if (sign := sign_factor(expr)) is not None:
        return call("times_sign", expr.args[1], sign)
    return expand_rounding(expr, adds_to_nearest=True)


def expand(exprs: Sequence[Expr]) -> list[Expr]:
    return shared(rewrite(exprs, _expand))


@dataclass(frozen=True)
class Interleaving:
    """How to combine `steps` terms, `stride` cycles apart, without ever waiting for the operator."""

    partials: int
    """This many running results take turns; the last value of each is combined at the end."""
    recurrent: bool
    """If not, there are no more terms than turns, and they are simply combined."""

    @property
    def joins(self) -> int:
        """The operators in a row that combine the running results."""
        return self.partials.bit_length() + self.partials.bit_count() - 2

    @staticmethod
    def of(
        operators: Operators, function: str, fabric: bool, steps: int, stride: int, bits: int | None = None
    ) -> "Interleaving":
        turns = next_power_of_two(ceil_div(operators.turnaround(function, fabric, bits), stride))
        return Interleaving(min(turns, steps), steps > turns)
