"""Integer arithmetic in AMD's arbitrary-precision types.

Their sums, products and right shifts lose nothing, and a value wraps only when it is assigned or cast.
"""

from collections.abc import Sequence
from textwrap import wrap

from dfc.analysis.widths import Widths
from dfc.dialects import vitis
from dfc.dialects.common import I32, dtype_of, ints_of
from dfc.hardware.hls_integers import ADDER_INPUTS, multiplied
from dfc.lowering.c_printer import grouped
from dfc.support.integers import Range, signed_digits

_INFIX = {"add": "+", "sub": "-", "mul": "*", "shift_right": ">>", "bit_and": "&"}
_HELPERS = {"max": "larger", "min": "smaller", "abs": "magnitude", "clip": "clip", "times_sign": "times_sign"}
_GROWING = ("add", "sub", "mul", "neg", "shift_right")
_LINE = 100


def integer_type(held: Range) -> str:
    return "int32_t" if held == Range.full(I32) else _exact_type(held)


def _exact_type(held: Range) -> str:
    return f"ap_{'' if held.signed else 'u'}int<{held.bits}>"


def may_inline(op: vitis.MapOp, widths: Widths) -> bool:
    """Whether its expression can stand in that of its user, with no variable to wrap it."""
    user, held = op.result.get_user_of_unique_use(), widths.of(op.result)
    takes_any = isinstance(user, vitis.MapOp) and user.function.data in _GROWING
    return takes_any and op.function.data != "bit_and" and held != Range.full(dtype_of(op.result))


def expression(op: vitis.MapOp, args: Sequence[str], widths: Widths) -> str:
    function, kind = op.function.data, _exact_type(widths.of(op.result))
    if function in ("bounded", "to_int", "to_long"):
        return f"{kind}({args[0]})"
    # Plain integers would overflow where these wrap.
    full = [widths.of(value) == Range.full(I32) for value in op.inputs]
    args = [f"ap_int<32>({arg})" if plain else arg for arg, plain in zip(args, full, strict=True)]
    if function.startswith("shift"):
        most = 8 * dtype_of(op.result).itemsize - 1
        if not widths.of(op.inputs[1]).within(Range(0, most)):
            args[1] = f"dfc::clip<ap_uint<6>>({args[1]}, 0, {most})"
        if not args[1].isdigit():
            args[1] = f"int({args[1]})"
    if function == "shift_left":
        return f"{kind}({args[0]}) << {args[1]}"
    if function in _INFIX:
        return f" {_INFIX[function]} ".join(map(grouped, args))
    if function == "if_less":
        return f"{grouped(args[0])} < {grouped(args[1])} ? {kind}({args[2]}) : {kind}({args[3]})"
    return f"-({args[0]})" if function == "neg" else f"dfc::{_HELPERS[function]}<{kind}>({', '.join(args)})"


def operand_type(op: vitis.DotOp) -> str:
    """A left shift keeps the width of its operand, so that is widened first."""
    return _exact_type(Range(*ints_of(op.range)))


def dot_sums(op: vitis.DotOp, values: str, starts: Sequence[str], widths: Widths) -> list[list[str]]:
    """The lines of each sum, as a tree of shifted copies of the lanes of the array `values`."""
    weights, sums = op.weights.array, list[list[str]]()
    products = multiplied(weights, widths.bits(op.values), op.fabric is not None)
    for n, rows in enumerate(zip(op.lanes.array.tolist(), weights.tolist(), products.tolist(), strict=True)):
        terms: list[tuple[int, int, str]] = []
        for lane, weight, product in zip(*rows, strict=True):
            value = f"{values}[{lane}]"
            if product:
                terms.append((64, 1 if weight > 0 else -1, f"{value} * {abs(weight)}"))
            else:
                terms += [(at, sign, f"{value} << {at}" if at else value) for at, sign in signed_digits(weight)]
        ordered = [(sign, text) for _, sign, text in sorted(terms, key=lambda term: term[0])]
        sums.append(_wrapped(_tree(ordered + [(1, start) for start in starts[n : n + 1]])))
    return sums


def _tree(terms: list[tuple[int, str]]) -> str:
    while len(terms) > 1:
        groups = (terms[n : n + ADDER_INPUTS] for n in range(0, len(terms), ADDER_INPUTS))
        terms = [_added(sorted(group, key=lambda term: -term[0])) for group in groups]
    return next((text if sign > 0 else f"-{_enclosed(text)}" for sign, text in terms), "0")


def _enclosed(text: str) -> str:
    return f"({text})" if " " in text else text


def _added(group: list[tuple[int, str]]) -> tuple[int, str]:
    (sign, first), *rest = group
    others = "".join(f" {'+' if other == sign else '-'} {_enclosed(text)}" for other, text in rest)
    return sign, _enclosed(first) + others if rest else first


def _wrapped(text: str) -> list[str]:
    lines = wrap(text.replace(" << ", "\0<<\0"), _LINE, break_on_hyphens=False, break_long_words=False)
    return [line.replace("\0", " ") for line in lines]
