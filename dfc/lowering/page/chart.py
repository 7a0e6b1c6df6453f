"""The timeline of one invocation, as rows of bars."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dfc.hardware.timeline import Timeline
from dfc.lowering.page.stages import Part, Stage
from dfc.support.arrays import Array

LEFT, WIDTH, TOP = 190, 890, 24
_TALLEST_ROW, _THINNEST_ROW, _ALL_ROWS, _BETWEEN = 20, 1.5, 480, 3
_MOST_TICKS = 10
_FEW_BARS, _GRAIN = 24, 12
"""A row of more bars has gaps of fewer pixels closed, so that the page does not grow with the number of beats."""
_FEW_TRANSFERS = 80


@dataclass(frozen=True)
class Row:
    part: Part
    y: float
    height: float
    busy: str
    critical: str
    duty: float
    """The share of its bars in which it works."""


@dataclass(frozen=True)
class Band:
    y: float
    height: float
    rows: Sequence[Row]


class Chart:
    def __init__(self, timeline: Timeline, stages: Sequence[Stage]) -> None:
        self.length, self._scale = timeline.length, WIDTH / max(timeline.length, 1)
        legs, self.bands = timeline.critical_path(), list[Band]()
        critical: dict[int, list[tuple[int, int]]] = {}
        for leg in legs:
            if leg.sender is None:
                critical.setdefault(leg.actor, []).append((leg.start, leg.end))
        thin = min(max(_ALL_ROWS / sum(len(stage.parts) for stage in stages), _THINNEST_ROW), _TALLEST_ROW)
        y, middles, stage_of = TOP, dict[int, float](), dict[int, int]()
        for n, stage in enumerate(stages):
            pitch, rows = max(thin, _TALLEST_ROW / len(stage.parts)), list[Row]()
            for k, part in enumerate(stage.parts):
                middle = middles[part.number] = round(y + (k + 0.5) * pitch, 1)
                spans = timeline.spans(part.number), np.array(critical.get(part.number, []), int).reshape(-1, 2)
                working, onpath = map(self._closed, spans)
                duty = min(np.diff(spans[0]).sum() / max(np.diff(working).sum(), 1), 1)
                bars = self._bars(working, middle), self._bars(onpath, middle)
                rows.append(Row(part, middle, round(pitch * 0.75, 1), *bars, round(duty, 2)))
                stage_of[part.number] = n
            self.bands.append(Band(y, round(pitch * len(rows), 1), rows))
            y = round(y + pitch * len(rows) + _BETWEEN)
        self.height = y
        self.transfers = _thinned(
            (self.x(leg.start), middles[leg.sender], self.x(leg.end), middles[leg.actor])
            for leg in legs
            if leg.sender is not None
        )
        self.crowded = self.transfers.count("M") > _FEW_TRANSFERS
        self.shares = Counter[int | None]()
        """The cycles of the critical path in each stage; None stands for the channels."""
        for leg in legs:
            self.shares[stage_of[leg.actor] if leg.sender is None else None] += leg.end - leg.start
        step = next(m * 10**e for e in range(20) for m in (1, 2, 5) if self.length <= _MOST_TICKS * m * 10**e)
        self.ticks = range(0, self.length + 1, step)

    def x(self, cycle: float) -> float:
        return round(LEFT + cycle * self._scale, 1)

    def _closed(self, spans: Array) -> Array:
        if len(spans) <= _FEW_BARS:
            return spans
        starts, ends = spans[:, 0], np.maximum.accumulate(spans[:, 1])
        gaps = (starts[1:] - ends[:-1]) * self._scale > _GRAIN
        return np.c_[starts[np.r_[True, gaps]], ends[np.r_[gaps, True]]]

    def _bars(self, spans: Array, y: float) -> str:
        pairs: list[list[int]] = spans.tolist()
        return "".join(f"M{self.x(start):g} {y:g}h{max((end - start) * self._scale, 0.8):.1f}" for start, end in pairs)


def _thinned(lines: Iterable[tuple[float, float, float, float]]) -> str:
    distinct = {(round(x0), y0, y1): f"M{x0:g} {y0:g}L{x1:g} {y1:g}" for x0, y0, x1, y1 in lines}
    return "".join(distinct.values())
