"""The timestamps that an instrumented design's host saves, and the latency and throughput that they show."""

import json
from dataclasses import dataclass
from math import isfinite
from os import PathLike
from pathlib import Path

import numpy as np

from dfc.runtime.data import read_arrays
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError

STAMPS_VERSION = 1
_FEWEST_BURSTS = 4
"""From which to tell whether a design keeps up."""


@dataclass(frozen=True)
class Measurement:
    """Times are in cycles of the design's clock, to within `tick`. Each array has an entry for each invocation."""

    device: str
    clock_mhz: float
    tick: int
    burst: int
    """0 if the inputs came at full rate."""
    period: int
    values: int | None
    """In one invocation, of the largest input. This and the modelled figures are None if lengths vary."""
    modelled_latency: int | None
    modelled_interval: int | None
    ends: Array
    """When the last output word came."""
    starts: Array | None
    """When the first input word was accepted; None without inputs."""

    @property
    def latencies(self) -> Array | None:
        return None if self.starts is None else self.ends - self.starts

    @property
    def interval(self) -> float | None:
        """Over the later half of the run, when the FIFOs have filled, and over whole bursts where there are several."""
        ends, arrivals = self.ends, self._arrivals
        marks = np.arange(len(ends)) if arrivals is None else np.unique(arrivals, return_index=True)[1]
        marks = marks if len(marks) > 1 else np.arange(len(ends))
        first, last = marks[(len(marks) - 1) // 2], marks[-1]
        return float((ends[last] - ends[first]) / (last - first)) if last > first else None

    @property
    def _arrivals(self) -> Array | None:
        """When the pacer gave each invocation's last value."""
        if not self.burst or self.values is None:
            return None
        bursts = (np.arange(1, len(self.ends) + 1) * self.values - 1) // self.burst
        return -(-bursts * self.period // self.tick) * self.tick

    @property
    def latencies_from_source(self) -> Array | None:
        """From the coming of each invocation's last value, as `Pace.latencies`."""
        return None if (arrivals := self._arrivals) is None else self.ends - arrivals

    @property
    def keeps_up(self) -> bool | None:
        """Whether the last bursts waited no longer than the first. None if the run cannot tell."""
        if (arrivals := self._arrivals) is None:
            return None
        lags = (self.ends - arrivals)[np.unique(arrivals, return_index=True)[1]]
        quarter = len(lags) // _FEWEST_BURSTS
        return bool(lags[-quarter:].min() <= lags[:quarter].max() + self.tick) if quarter else None


def read_stamps(path: str | PathLike[str]) -> Measurement:
    """What a file of timestamps shows, which the host of a design compiled with `instrument` has saved."""
    arrays = read_arrays(Path(path), "")
    if "metadata" not in arrays or "pace" not in arrays:
        raise ProjectError("it holds no stamps; the host of a design compiled with --instrument saves them", str(path))
    try:
        about = json.loads(arrays["metadata"].item())
        if about["format_version"] > STAMPS_VERSION:
            raise ProjectError("these stamps are from a design of a newer dfc", str(path))
        tick, clock, (burst, period) = int(about["tick"]), float(about["clock_mhz"]), map(int, arrays["pace"])
        inputs, outputs = ([a for name, a in arrays.items() if name.startswith(side)] for side in ("in/", "out/"))
        stamps = np.stack(inputs + outputs).astype(np.int64, casting="same_kind") * tick
        if stamps.ndim != 3 or stamps.shape[2] != 2 or not stamps.size or not outputs:
            raise ValueError("each port needs a first and a last stamp for each invocation")
        if (np.diff(stamps.reshape(len(stamps), -1), prepend=0) < 0).any():
            raise ValueError("time runs backwards")
        figures = [about[key] and int(about[key]) for key in ("values", "latency_cycles", "interval_cycles")]
        if not (
            tick > 0 and isfinite(clock) and clock > 0 and 0 <= burst < 1 << 31 and bool(burst) <= period < 1 << 31
        ):
            raise ValueError("its clock or its pace is impossible")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise ProjectError(f"damaged stamps ({error})", str(path)) from None
    ends = stamps[len(inputs) :, :, 1].max(0)
    starts = stamps[: len(inputs), :, 0].min(0) if inputs else None
    values, latency, interval = figures
    return Measurement(str(about.get("device")), clock, tick, burst, period, values, latency, interval, ends, starts)
