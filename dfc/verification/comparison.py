"""Holds results against a reference."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dfc.lowering.samples import magnitude
from dfc.support.arrays import Array, Shape


@dataclass(frozen=True)
class Difference:
    """The first element that is off."""

    name: str
    invocation: int
    index: Shape
    found: object
    expected: object

    def __str__(self) -> str:
        found, expected = (
            f"{value:.7g}" if isinstance(value, float | complex) else value for value in (self.found, self.expected)
        )
        element = f"element {list(self.index)} " if self.index else ""
        return f"in invocation {self.invocation}, {element or 'it '}is {found}, not {expected}"


def errors(found: Array, expected: Array) -> Array:
    """Each element's error, as a share of the largest expected magnitude. An integer is either right or infinitely off.

    An expected NaN matches anything, since what the device makes of a NaN is unspecified.
    """
    if expected.dtype.kind not in "fc":
        return np.where(found == expected, 0, np.inf)
    with np.errstate(all="ignore"):
        off = np.nan_to_num(np.abs(found - expected) / magnitude(expected), nan=np.inf, posinf=np.inf)
    return np.where((found == expected) | np.isnan(expected), 0, off)


def first_difference(found: Mapping[str, Array], expected: Mapping[str, Array], tolerance: float) -> Difference | None:
    """In the earliest invocation that has one."""
    differences: list[Difference] = []
    for name, wanted in expected.items():
        if name not in found or found[name].shape != wanted.shape:
            shape = f"of shape {list(found[name].shape)}" if name in found else "missing"
            return Difference(name, 0, (), shape, f"of shape {list(wanted.shape)}")
        if (wrong := errors(found[name], wanted) > tolerance).any():
            place = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
            differences.append(Difference(name, place[0], place[1:], found[name][place].item(), wanted[place].item()))
    return min(differences, key=lambda difference: difference.invocation, default=None)
