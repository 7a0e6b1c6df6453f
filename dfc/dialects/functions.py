"""The element-wise functions and the reductions, with their meaning in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dfc.dialects.common import F32, I32, DType
from dfc.support.arrays import Array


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
    return x << np.clip(places, 0, 31)


def _shift_right(x: Array, places: Array) -> Array:
    return x >> np.clip(places, 0, 31)


def _to_int(x: Array) -> Array:
    return x.astype(I32)


def _to_float(x: Array) -> Array:
    return x.astype(F32)


_NUMBERS = (F32, I32)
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
    "floor": Function(1, np.floor),
    "round": Function(1, np.rint),
    "shift_left": Function(2, _shift_left, (I32,)),
    "shift_right": Function(2, _shift_right, (I32,)),
    "bit_and": Function(2, np.bitwise_and, (I32,)),
    "to_int": Function(1, _to_int, converts_to=I32),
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
