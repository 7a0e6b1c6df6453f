"""The scalar body of a loop nest, as a graph of expressions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dfc.dialects.common import F32, DType
from dfc.dialects.functions import REDUCTIONS
from dfc.support.arrays import Array

_NO_TABLE = np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Expr:
    """`op` is a function; a reduction of `args[0]`, starting from `args[1]` if present; "read"; "literal"; "pick"."""

    op: str
    args: tuple["Expr", ...] = ()
    table: Array = field(default_factory=lambda: _NO_TABLE)
    """For a read: the element for each iteration, with one axis for each loop, broadcast where it does not vary."""
    value: float = 0.0
    dtype: DType = F32
    """Of a literal or a pick."""
    entries: Array = field(default_factory=lambda: _NO_TABLE)
    """For a pick: the values that `args[0]` chooses from."""

    @property
    def reduces(self) -> bool:
        return self.op in REDUCTIONS

    def __add__(self, other: "Expr | float") -> "Expr":
        return call("add", self, other)

    def __sub__(self, other: "Expr | float") -> "Expr":
        return call("sub", self, other)

    def __mul__(self, other: "Expr | float") -> "Expr":
        return call("mul", self, other)

    def __truediv__(self, other: "Expr | float") -> "Expr":
        return call("div", self, other)


def read(table: Array) -> Expr:
    return Expr("read", table=np.asarray(table))


def literal(value: float, dtype: DType = F32) -> Expr:
    """A bare number among the arguments of `call` stands for an f32 literal."""
    return Expr("literal", value=float(np.asarray(value, dtype)), dtype=dtype)


def pick(index: Expr, entries: Array) -> Expr:
    return Expr("pick", (index,), dtype=entries.dtype, entries=entries)


def call(op: str, *args: Expr | float) -> Expr:
    return Expr(op, tuple(arg if isinstance(arg, Expr) else literal(arg) for arg in args))


def walk(roots: Iterable[Expr], into: Callable[[Expr], bool] = lambda _: True) -> list[Expr]:
    """Each expression once, after its arguments. Those of an expression that fails `into` are left out."""
    seen: dict[Expr, None] = {}

    def visit(expr: Expr) -> None:
        if expr not in seen:
            for arg in expr.args if into(expr) else ():
                visit(arg)
            seen[expr] = None

    for root in roots:
        visit(root)
    return list(seen)


def rewrite(roots: Sequence[Expr], rule: Callable[[Expr], Expr]) -> list[Expr]:
    """Apply `rule` to every expression, arguments first."""
    done: dict[Expr, Expr] = {}
    for expr in walk(roots):
        args = tuple(done[arg] for arg in expr.args)
        done[expr] = rule(expr if args == expr.args else replace(expr, args=args))
    return [done[root] for root in roots]


def retable(roots: Sequence[Expr], change: Callable[[Array], Array]) -> list[Expr]:
    return rewrite(roots, lambda expr: read(change(expr.table)) if expr.op == "read" else expr)


def shared(roots: Sequence[Expr]) -> list[Expr]:
    """`roots` with equal expressions made one."""
    known: dict[object, Expr] = {}

    def first_like(e: Expr) -> Expr:
        key = e.op, e.args, e.table.shape, e.table.tobytes(), e.value.hex(), e.dtype, e.entries.tobytes()
        return known.setdefault(key, e)

    return rewrite(roots, first_like)
