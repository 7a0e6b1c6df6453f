"""The C++ that both targets share: indentation, names, indices, loops and literals."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import kernel, la
from dfc.dialects.common import int_of, ints_of, lanes_of
from dfc.dialects.locations import describe, origin
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.names import Names, inert
from dfc.support.training import Mode

if TYPE_CHECKING:
    from jinja2 import Environment

COUNTERS = "ijkmpq"
_SPECIAL = {"inff": "INFINITY", "-inff": "-INFINITY", "nanf": "NAN"}
_LINE = 120


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("dfc.lowering")
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.j2").render(call=call, listed=listed, **values)


def listed(head: str, items: Iterable[str], tail: str, indent: int = 0) -> str:
    """Items between commas, on as many lines as they need."""
    *words, last = list(items) or [""]
    lines = [" " * indent + head]
    for n, word in enumerate([*(f"{word}," for word in words), last + tail]):
        if len(lines[-1]) + len(word) >= _LINE:
            lines.append(" " * (indent + 4) + word)
        else:
            lines[-1] += " " * bool(n) + word
    return "\n".join(lines)


def call(function: str, arguments: Iterable[str], indent: int = 4) -> str:
    return listed(f"{function}(", arguments, ");", indent)


def literals(values: Array) -> list[str]:
    """The shortest text that gives each value back exactly."""
    words: list[str] = values.ravel().astype(str).tolist()
    if values.dtype.kind != "f":
        return words
    return (
        [f"{word}f" for word in words] if np.isfinite(values).all() else [_SPECIAL.get(f"{w}f", f"{w}f") for w in words]
    )


def linear(offset: int, terms: Sequence[tuple[str, int]]) -> str:
    parts = [name if stride == 1 else f"{stride} * {grouped(name)}" for name, stride in terms if stride]
    return " + ".join(parts + [str(offset)] * bool(offset or not parts)).replace("+ -", "- ")


def asked(need: Mode) -> str:
    """The test of whether a call's mode has any of these flags."""
    return f"mode & {grouped(' | '.join(f'dfc::{flag.name}' for flag in need))}"


def grouped(expression: str) -> str:
    """`expression`, safe to use as an operand."""
    depth = 0
    for character in expression:
        depth += (character in "([") - (character in ")]")
        if character == " " and not depth:
            return f"({expression})"
    return expression


class CPrinter:
    """Prints the body of a task. `text` holds the C++ expression of each value."""

    def __init__(self, *reserved: str) -> None:
        self.lines: list[str] = []
        self.text: dict[SSAValue, str] = {}
        self.names = Names(*reserved, *COUNTERS)
        self._depth = 1
        self._origin: str | None = None

    def line(self, text: str) -> None:
        self.lines.append(text if text.startswith("#") or not text else "    " * self._depth + text)

    @contextmanager
    def braces(self, head: str) -> Generator[None]:
        self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")

    def cite(self, op: Operation) -> None:
        """Name the part of the source that the next lines compute."""
        if (source := origin(op.location)) not in (None, self._origin):
            self._origin = source
            self.line(f"// {inert(source or '')}")

    def row(self, op: kernel.LoadOp | kernel.StoreOp) -> str:
        terms = [] if op.index is None else [(self.text[op.index], 1)]
        return f"{self.text[op.array]}[{linear(int_of(op.offset), terms)}]"

    def block(self, block: Block) -> None:
        for op in block.ops:
            if not isinstance(op, la.ConstantOp | la.ReindexOp | kernel.ArrayOp | kernel.YieldOp):
                self.op(op)

    def element(self, array: SSAValue, position: str) -> str:
        lanes = lanes_of(array)
        where = f"[{position}][0]" if lanes == 1 else f"[{grouped(position)} / {lanes}][{grouped(position)} % {lanes}]"
        return self.text[array] + where

    def divided(self, index: str, symbol: str, divisor: int) -> str:
        """The quotient for `/`, and the remainder for `%`."""
        return f"{index} {symbol} {divisor}"

    def op(self, op: Operation) -> None:
        text = self.text
        match op:
            case kernel.IndexOp():
                value = linear(
                    int_of(op.offset), list(zip(map(text.__getitem__, op.inputs), ints_of(op.strides), strict=True))
                )
                for symbol, operand in (("/", op.div), ("%", op.mod)):
                    value = value if operand is None else self.divided(grouped(value), symbol, int_of(operand))
                text[op.result] = value
            case kernel.TableOp():
                text[op.result] = self.names.numbered("at")
                self.line(f"const int {text[op.result]} = {self.element(op.array, text[op.position])};")
            case _:
                raise SourceError(f"{op.name} cannot be printed for this target", describe(op.location))
