"""The reading of channels by an HLS pipeline, timed so that each ring holds as little as it can."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import gcd, prod

import numpy as np

from dfc.analysis.elements import Kind, Locator
from dfc.analysis.graph import Transfer
from dfc.analysis.windows import is_spatial
from dfc.dialects import kernel, stream, vitis
from dfc.hardware.hls_storage import best_storage
from dfc.passes.vectorize.hls.steps import Steps
from dfc.support.arrays import Array, next_power_of_two, numbered

_FINEST_PERIOD = 256
_FEW_BEATS = 4
"""A ring of no more than this is not worth a finer pace."""


@dataclass(frozen=True)
class _Uses:
    """The first and the last step that needs each beat of a channel. An unused one is due by the end."""

    first: Array
    last: Array
    together: int
    """So many beats are always read at once."""
    bordered: bool

    @property
    def lead(self) -> int:
        """The steps to read ahead, so that no beat is needed before it has come."""
        return max(int((np.arange(len(self.first)) - self.first).max()), 0)


@dataclass(frozen=True)
class _Pace:
    """`burst` beats at once, and then one every `period` steps. `held` is the most rows that are in use at a time."""

    burst: int
    period: Fraction
    held: int


def receive(steps: Steps, receives: Sequence[tuple[Transfer, bool]]) -> None:
    """Each receive says whether later stages need it too. This settles the pipeline's lead and its idle steps."""
    uses = _slowed(steps, [_uses(steps, transfer.rows) for transfer, _ in receives])
    steps.lead = max((use.lead for use in uses), default=0)
    for (transfer, kept), use in zip(receives, uses, strict=True):
        _receive(steps, transfer, use, kept)


def _uses(steps: Steps, rows: Array) -> _Uses:
    compute, numbers, beats = steps.compute, numbered(steps.extents), Locator[None]()
    beats.define(rows, None)
    first, last = np.full(len(rows), numbers.size - 1), np.full(len(rows), -(1 << 30))
    together, bordered, elements = len(rows), False, steps.process.elements
    for table in compute.reads:
        if not elements.is_fixed(table) and (beats.owners(table) == 0).any():
            bordered |= bool(elements.where(table, Kind.CONSTANT).any())
            late, table = compute.is_late(table), steps.arranged(table)[0]
            mine, beat = beats.owners(table) == 0, beats.positions(table) // rows.shape[1]
            for bound, extreme, end in ((first, np.minimum, slice(1)), (last, np.maximum, slice(-1, None))):
                ends = [slice(-1, None) if late and loop >= compute.rank else end for loop in steps.order]
                when = numbers[tuple(slice(None) if n > 1 else at for n, at in zip(table.shape, ends, strict=False))]
                extreme.at(bound, beat[mine], np.broadcast_to(np.asarray(when)[..., None], table.shape)[mine])
            together = gcd(together, _beats_read_together(np.where(mine, beat, -1)))
    return _Uses(first, last, together if last.max() >= 0 else 1, bordered)


def _slowed(steps: Steps, uses: list[_Uses]) -> list[_Uses]:
    """A strided layer may have fewer steps than beats. It then idles before each, rather than store the image."""
    count = prod(steps.extents)
    turns = max((len(use.first) for use in uses), default=0) // count
    if turns < 2 or count < 2 or not is_spatial(steps.compute) or steps.loops(reduced=True):
        return uses
    steps.slow_down(turns)
    return [replace(use, first=use.first * turns + turns - 1, last=use.last * turns + turns - 1) for use in uses]


def _receive(steps: Steps, transfer: Transfer, uses: _Uses, kept: bool) -> None:
    """Keep the beats in a ring. For a window that slides over an image, that is its line buffer."""
    process, channel, (beats, lanes) = steps.process, transfer.channel, transfer.rows.shape
    assert channel.value is not None
    pace, packed = _slowest(uses, steps.lead), 1
    # A RAM is copied for each row that a step reads, so beats that are read together share a row.
    packs = 1 < uses.together < beats and is_spatial(steps.compute) and not kept
    if packs and best_storage(pace.held, lanes) != "registers":
        pace, packed = _slowest(uses, steps.lead, uses.together), uses.together
    rows = beats // packed
    slots = rows if kept else next_power_of_two(pace.held)
    slots = slots if uses.bordered else min(slots, rows)
    array = process.array("received", (slots, packed * lanes), channel.dtype)
    process.memory.define(transfer.rows, array)
    if beats == 1 and (first := int(uses.first[0])):
        # Waiting sooner, as for a total that is needed only at the end, would hold up all the other channels.
        due, beat = process.within((steps.step, steps.lead + first, steps.lead + first)), None
    elif pace.period == 1:
        due, beat = process.within((steps.step, 0, beats - 1)) if beats < steps.count else None, steps.step
    else:
        process.add(timer := vitis.PaceOp(beats, pace.burst, pace.period))
        due, beat = timer.due, timer.beat
    if slots < rows or (uses.bordered and not kept):
        process.rings.add(array)
    row = None if slots == 1 else process.whole((beat, 0), packed, slots * (slots < rows)), 0
    with steps.when(due):
        value = process.value(stream.ReadOp(channel.value))
        if packed == 1:
            process.add(kernel.StoreOp(array, row, value))
            return
        parts = process.array("packed", (packed, lanes), channel.dtype, "registers")
        part = process.whole((beat, 0), mod=packed)
        process.add(kernel.StoreOp(parts, (part, 0), value))
        with steps.when(process.within((part, packed - 1, packed - 1))):
            earlier = [process.value(kernel.LoadOp(parts, (None, n))) for n in range(packed - 1)]
            process.add(kernel.StoreOp(array, row, process.shuffle([*earlier, value], numbered([packed, lanes]))))


def _slowest(uses: _Uses, lead: int, packed: int = 1) -> _Pace:
    """The slowest regular reading that is never late, where `packed` beats make a row."""
    due, beats = uses.first + lead, len(uses.first)
    released: Array = uses.last.reshape(-1, packed).max(1) + lead

    def measured(burst: int, period: Fraction) -> _Pace:
        stored = vitis.paced(beats, burst, period)[packed - 1 :: packed]
        arrived = np.searchsorted(stored, released, "right")
        return _Pace(burst, period, max(int((arrived - np.arange(len(stored))).max()), 1))

    burst = min(lead + 1, beats)
    period = int(((due[burst:] - burst + 1) // np.arange(1, beats - burst + 1)).min(initial=1 << 30))
    whole = measured(burst, Fraction(period if burst < beats else 1))
    if whole.held <= _FEW_BEATS or (steady := _steady_period(due)) <= 1:
        return whole
    # A stride or a border makes the rate a fraction, and rounding that down would fill the ring with a whole image.
    beat, wait = np.arange(beats), steady - 1
    burst = int((beat + 2 + (due - beat + 1) * wait.denominator // -wait.numerator).max())
    return min(whole, measured(max(burst, 1), steady), key=lambda pace: pace.held)


def _steady_period(due: Array) -> Fraction:
    """The slope of the line that supports `due` from below at its middle."""
    half = len(due) // 2
    left, right = half - 1, half
    for _ in range(6):
        right = half + int(np.argmin((due[half:] - due[left]) / (np.arange(half, len(due)) - left)))
        left = int(np.argmax((due[right] - due[:half]) / (right - np.arange(half))))
    return Fraction(int(due[right] - due[left]), right - left).limit_denominator(_FINEST_PERIOD)


def _beats_read_together(beats: Array) -> int:
    """The largest aligned groups of beats that every step reads whole. `beats` is by step and lane, or negative."""
    ordered = np.sort(beats.reshape(-1, beats.shape[-1]), axis=1)
    gaps = np.diff(ordered, axis=1, prepend=-2, append=1 << 30) > 1
    gaps[:, 1:-1] |= ordered[:, :-1] < 0
    ends = np.r_[ordered[gaps[:, :-1] & (ordered >= 0)], ordered[gaps[:, 1:] & (ordered >= 0)] + 1]
    return int(np.gcd.reduce(ends))
