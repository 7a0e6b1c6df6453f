"""Times the reading of a channel by an HLS pipeline, so that its ring holds as little as it can."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from dfc.dialects.vitis import paced
from dfc.support.arrays import Array

_FINEST_PERIOD = 256
_FEW_BEATS = 4
"""A ring of no more than this is not worth a finer pace."""


@dataclass(frozen=True)
class Intake:
    """`burst` beats at once, and then one every `period` steps. `held` is the most rows that are in use at a time."""

    burst: int
    period: Fraction
    held: int = 0

    @staticmethod
    def lead(first_use: Array) -> int:
        """The steps to read ahead, so that no beat is needed before it has come."""
        return max(int((np.arange(len(first_use)) - first_use).max()), 0)

    @staticmethod
    def of(first_use: Array, last_use: Array, lead: int, packed: int = 1) -> "Intake":
        """The slowest regular reading that is never late. Uses are steps after the lead; `packed` beats make a row."""
        due, beats = first_use + lead, len(first_use)

        def measured(intake: Intake) -> Intake:
            stored = paced(beats, intake.burst, intake.period)[packed - 1 :: packed]
            released: Array = last_use.reshape(-1, packed).max(1) + lead
            arrived = np.searchsorted(stored, released, "right")
            return replace(intake, held=max(int((arrived - np.arange(len(stored))).max()), 1))

        burst = min(lead + 1, beats)
        period = int(((due[burst:] - burst + 1) // np.arange(1, beats - burst + 1)).min(initial=1 << 30))
        whole = measured(Intake(burst, Fraction(period if burst < beats else 1)))
        if whole.held <= _FEW_BEATS or (steady := _steady_period(due)) <= 1:
            return whole
        # A stride or a border makes the rate a fraction, and rounding that down would fill the ring with a whole image.
        beat, wait = np.arange(beats), steady - 1
        burst = int((beat + 2 + (due - beat + 1) * wait.denominator // -wait.numerator).max())
        return min(whole, measured(Intake(max(burst, 1), steady)), key=lambda intake: intake.held)


def _steady_period(due: Array) -> Fraction:
    """The slope of the line that supports `due` from below at its middle."""
    half = len(due) // 2
    left, right = half - 1, half
    for _ in range(6):
        right = half + int(np.argmin((due[half:] - due[left]) / (np.arange(half, len(due)) - left)))
        left = int(np.argmax((due[right] - due[:half]) / (right - np.arange(half))))
    return Fraction(int(due[right] - due[left]), right - left).limit_denominator(_FINEST_PERIOD)


def beats_read_together(beats: Array) -> int:
    """The largest aligned groups of beats that every step reads whole. `beats` is by step and lane, or negative."""
    ordered = np.sort(beats.reshape(-1, beats.shape[-1]), axis=1)
    gaps = np.diff(ordered, axis=1, prepend=-2, append=1 << 30) > 1
    gaps[:, 1:-1] |= ordered[:, :-1] < 0
    ends = np.r_[ordered[gaps[:, :-1] & (ordered >= 0)], ordered[gaps[:, 1:] & (ordered >= 0)] + 1]
    return int(np.gcd.reduce(ends))
