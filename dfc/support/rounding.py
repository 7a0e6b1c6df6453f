"""The ways to round to a whole number, and the formats of a quantised design's ports."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dfc.support.arrays import Array, Shape


def _away(x: Array) -> Array:
    return np.sign(x) * np.ceil(np.abs(x))


def _half_up(x: Array) -> Array:
    return np.sign(x) * np.floor(np.abs(x) + 0.5)


def _half_down(x: Array) -> Array:
    return np.sign(x) * np.ceil(np.abs(x) - 0.5)


def _bipolar(x: Array) -> Array:
    return np.where(x < 0, -1, 1).astype(x.dtype)


ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round": np.rint,  # ties to even
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round_away": _away,
    "round_half_away": _half_up,
    "round_half_in": _half_down,
    "bipolar": _bipolar,  # -1 below zero, and 1 from zero up
}
"""None of them ever falls as its argument rises."""


@dataclass(frozen=True)
class Format:
    """An integer q from `low` to `high` stands for (q - zero) * scale. `scale` and `zero` broadcast over the tensor."""

    scale: Array
    zero: Array
    low: int
    high: int
    rounding: str = "round"

    @property
    def lane_type(self) -> np.dtype[np.generic]:
        """The narrowest whole bytes that hold the integers."""
        kinds = ("uint8", "int8", "uint16", "int16")
        fitting = (kind for kind in kinds if np.iinfo(kind).min <= self.low and self.high <= np.iinfo(kind).max)
        return np.dtype(next(fitting, "int32"))

    def check(self, shape: Shape) -> None:
        """Raises ValueError unless it suits a tensor of this shape."""
        if self.rounding not in ROUNDINGS:
            raise ValueError(f"unknown rounding '{self.rounding}'; choose from {', '.join(ROUNDINGS)}")
        if not -(2**31) <= self.low <= self.high < 2**31:
            raise ValueError("a format's range is its lowest and its highest i32")
        for array in (self.scale, self.zero):
            if array.ndim > len(shape) or any(
                n not in (1, m) for n, m in zip(array.shape[::-1], shape[::-1], strict=False)
            ):
                raise ValueError(f"a format of shape {list(array.shape)} does not fit a tensor of {list(shape)}")
        if not (self.scale.all() and np.isfinite(self.scale).all() and np.isfinite(self.zero).all()):
            raise ValueError("a format's scale and zero must be finite, and its scale not zero")

    def _levels(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num(values / self.scale.astype(np.float32) + self.zero.astype(np.float32))

    def encode(self, values: Array) -> Array:
        """In float32, step by step as QONNX does it."""
        levels = ROUNDINGS[self.rounding](self._levels(values)).astype(np.float64)
        return np.clip(levels, self.low, self.high).astype(np.int32)

    def decode(self, integers: Array) -> Array:
        return ((integers - self.zero.astype(np.float64)) * self.scale).astype(np.float32)

    def saturated(self, values: Array) -> int:
        """How many of `values` lie outside the range."""
        levels = ROUNDINGS[self.rounding](self._levels(values))
        return int(np.count_nonzero((levels < self.low) | (levels > self.high)))
