"""Finds the integers and the scales behind constants that were quantised, however the model stores them."""

import numpy as np

from dfc.support.arrays import Array

_NOISE = 2.0**-22
"""Of a float32 product of an integer and a scale, relative to the largest."""
_MOST_STEPS = 1 << 15
_MOST_EXACT_BITS = 20


def _unit(sizes: Array) -> float | None:
    """The largest step of which these distinct, ascending, positive values are all multiples."""
    exponent = np.frexp(sizes[-1])[1] - 50
    whole = np.ldexp(sizes, -exponent)
    if (whole == np.rint(whole)).all():
        divisor = np.gcd.reduce(whole.astype(np.int64))
        if whole[-1] / divisor < 2**_MOST_EXACT_BITS:
            return float(np.ldexp(divisor, exponent))
    counts = np.arange(1.0, _MOST_STEPS + 1)
    for start in range(0, len(sizes), 4):
        steps = counts[:, None] * (sizes[start : start + 4] / sizes[-1])
        counts = counts[(np.abs(steps - np.rint(steps)) <= counts[:, None] * _NOISE).all(1)]
        if not counts.size:
            return None
    return float(sizes[-1] / counts[0])


def _units(rows: Array) -> Array | None:
    units = np.zeros((len(rows), 1))
    for n, row in enumerate(rows):
        if (sizes := np.unique(np.abs(row[row != 0]))).size:
            if (unit := _unit(sizes)) is None:
                return None
            units[n] = unit
    return np.where(units == 0, units.max() or 1, units)


def on_grid(values: Array, rank: int) -> tuple[Array, Array] | None:
    """Integers, and a positive scale that varies along the first `rank` axes only if that saves bits."""
    if not np.isfinite(values).all():
        return None
    shape = values.shape[:rank] + (1,) * (values.ndim - rank)
    by_row, overall = _units(values.reshape(int(np.prod(shape)), -1)), _units(values.reshape(1, -1))
    scales = [] if overall is None else [overall.reshape((1,) * values.ndim)]
    scales += [] if by_row is None else [by_row.reshape(shape)]
    found = [(np.rint(values / scale).astype(np.int64), scale) for scale in scales]
    return min(found, key=lambda pair: int(np.abs(pair[0]).max()).bit_length(), default=None)


def step_for(size: float, top: int) -> float:
    """The smallest power of two of which `top` reach `size`."""
    return float(2.0 ** max(np.ceil(np.log2(size / top)), -120)) if size else 1.0


def rounded_to(values: Array, bits: int) -> tuple[Array, Array]:
    """Signed integers of this width, and one scale that is a power of two."""
    step = step_for(float(np.abs(values).max()), (1 << bits - 1) - 1)
    return np.rint(values / step).astype(np.int64), np.full((1,) * values.ndim, step)
