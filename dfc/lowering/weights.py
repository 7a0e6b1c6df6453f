"""The text of an array's contents. Formatting each float on its own would be a third of a large model's compile."""

import numpy as np

from dfc.lowering.c_printer import literals
from dfc.support.arrays import Array

_VALUES_IN_LINE = 8
_FEWEST_DIGITS, _MOST_DIGITS = 6, 9
"""A float32 keeps any number of 6 digits, and any float32 is told apart by 9."""
_PATTERN = np.frombuffer(b"-0.00000000e-00f, ", np.uint8)
_SIGN, _DIGITS, _EXPONENT = 0, (1, *range(3, 11)), 11


def initialiser(values: Array) -> str:
    """The lines between an array's braces. Each value reads back exactly."""
    if values.dtype == np.float32 and np.isfinite(values).all():
        return _scientific(values.ravel())
    words = literals(values)
    return "".join(", ".join(words[n : n + _VALUES_IN_LINE]) + ",\n" for n in range(0, len(words), _VALUES_IN_LINE))


def _scientific(values: Array) -> str:
    """Fills in a copy of the pattern for each value, and drops the characters that it does not need."""
    mantissas, exponents = _decimal(np.abs(values))
    text, used = np.repeat(_PATTERN[:, None], values.size, 1), np.ones((_PATTERN.size, values.size), bool)
    significant = np.zeros(values.size, bool)
    for n, place in reversed(list(enumerate(_DIGITS))):
        mantissas, digit = np.divmod(mantissas, 10)
        text[place] += digit.astype(np.uint8)
        significant |= digit > 0
        used[place] = significant | (n < 2)
    used[_SIGN] = np.signbit(values)
    text[_EXPONENT + 1, exponents > 0] = ord("+")
    text[_EXPONENT + 2 : _EXPONENT + 4] += np.array(np.divmod(np.abs(exponents), 10), np.uint8)
    used[_EXPONENT : _EXPONENT + 4] = exponents != 0
    text[-1, _VALUES_IN_LINE - 1 :: _VALUES_IN_LINE] = text[-1, -1:] = ord("\n")
    return text.T[used.T].tobytes().decode()


def _decimal(magnitudes: Array) -> tuple[Array, Array]:
    """Each one's digits, filled out with zeros, and its power of ten. They are as few as lie well within its range."""
    exact = magnitudes.astype(np.float64)
    margin = 0.499 * (exact - np.nextafter(magnitudes, np.float32(0)))
    exponents = np.floor(np.log10(np.where(exact > 0, exact, 1)))
    unit = 10 ** (exponents + 1 - _MOST_DIGITS)
    scaled, margin = exact / unit, margin / unit
    mantissas = np.rint(scaled)
    for dropped in range(1, _MOST_DIGITS - _FEWEST_DIGITS + 1):
        shorter = np.rint(scaled / 10**dropped) * 10**dropped
        mantissas = np.where(np.abs(shorter - scaled) < margin, shorter, mantissas)
    carried = mantissas >= 10**_MOST_DIGITS
    return np.where(carried, mantissas / 10, mantissas).astype(np.uint32), (exponents + carried).astype(np.int8)
