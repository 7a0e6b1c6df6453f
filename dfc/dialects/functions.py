"""The element-wise functions and the reductions, with their meaning in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dfc.dialects.common import F32, I32, LONG, DType
from dfc.support.arrays import Array
from dfc.support.rounding import ROUNDINGS


@dataclass(frozen=True)
class Function:
    arity: int
    evaluate: Callable[..., Array]
    takes: tuple[DType, ...] = (F32,)
    """All operands have the same one of these types. Integers wrap."""
    converts_to: DType | None = None

    def gives(self, operand: DType) -> DType:
        return operand if self.converts_to is None else self.converts_to


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _if_less(a: Array, b: Array, then: Array, otherwise: Array) -> Array:
    return np.where(a < b, then, otherwise)


def _shift_left(x: Array, places: Array) -> Array:
    return x << np.clip(places, 0, 8 * x.itemsize - 1)


def _shift_right(x: Array, places: Array) -> Array:
    return x >> np.clip(places, 0, 8 * x.itemsize - 1)


def _to_int(x: Array) -> Array:
    return x.astype(I32)


def _to_long(x: Array) -> Array:
    return x.astype(LONG)


def _to_float(x: Array) -> Array:
    return x.astype(F32)


_NUMBERS, _INTEGERS = (F32, I32, LONG), (I32, LONG)
FUNCTIONS: dict[str, Function] = {
    "add": Function(2, np.add, _NUMBERS),
    "sub": Function(2, np.subtract, _NUMBERS),
    "mul": Function(2, np.multiply, _NUMBERS),
    "div": Function(2, np.divide),
    "max": Function(2, np.maximum, _NUMBERS),
    "min": Function(2, np.minimum, _NUMBERS),
    "neg": Function(1, np.negative, _NUMBERS),
    "abs": Function(1, np.abs, _NUMBERS),
    "sqrt": Function(1, np.sqrt),
    "exp": Function(1, np.exp),
    "log": Function(1, np.log),
    "tanh": Function(1, np.tanh),
    "sigmoid": Function(1, _sigmoid),
    "if_less": Function(4, _if_less, _NUMBERS),
    **{name: Function(1, rounding) for name, rounding in ROUNDINGS.items()},
    "shift_left": Function(2, _shift_left, _INTEGERS),
    "shift_right": Function(2, _shift_right, _INTEGERS),
    "bit_and": Function(2, np.bitwise_and, _INTEGERS),
    # Each of these three is x, held from low to high. `saturate` has the emulator count the values that were outside.
    # `bounded` promises that none is, so it costs nothing and tells the range of a value that a nest reads.
    **dict.fromkeys(("clip", "saturate", "bounded"), Function(3, np.clip, _INTEGERS)),
    "to_int": Function(1, _to_int, (F32, LONG), I32),
    "to_long": Function(1, _to_long, (I32,), LONG),
    "to_float": Function(1, _to_float, (I32,), F32),
}


@dataclass(frozen=True)
class Reduction:
    combine: str
    identity: float
    ufunc: np.ufunc

    def identity_in(self, dtype: DType) -> float:
        return self.identity if dtype == F32 else float(np.clip(self.identity, -(2**31), 2**31 - 1))


REDUCTIONS: dict[str, Reduction] = {
    "sum": Reduction("add", 0.0, np.add),
    "product": Reduction("mul", 1.0, np.multiply),
    "maximum": Reduction("max", -np.inf, np.maximum),
    "minimum": Reduction("min", np.inf, np.minimum),
}
