"""timing.npz: the timing model's view of a design, kept so that it can be run from a paced source."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import accumulate
from math import ceil, gcd, isfinite, prod

import numpy as np

from dfc.hardware.network import Actor, Link, Network
from dfc.hardware.pacing import Feed, Source, run_paced
from dfc.hardware.summary import Trace
from dfc.runtime.manifest import Manifest
from dfc.support.arrays import PAD, Array
from dfc.support.errors import ProjectError
from dfc.support.frames import NOMINAL_LENGTH

TIMING = "timing.npz"
MOST_EVENTS = 1_000_000
"""Channel accesses in one invocation. A design with more has no timing.npz."""
_EVENTS_IN_ALL, _FEWEST_INVOCATIONS, _LONGEST = 2_000_000, 2, 10**9


@dataclass(frozen=True)
class Pace:
    """How a design fares with a paced source. Every figure is modelled; times are in cycles."""

    values: int
    """In one invocation, of the largest input."""
    offered_interval: float
    interval: int
    """The design's own."""
    latencies: Array
    """For each invocation that was run, from the coming of its last value to its last output word."""
    latencies_from_first: Array
    waiting: int
    """The most values that the source held at once."""

    @property
    def keeps_up(self) -> bool:
        return self.offered_interval >= self.interval


def dump_timing(network: Network, depths: Sequence[int]) -> bytes:
    """Events are stored as differences, column by column, in which loops compress to almost nothing."""
    traces, content = [actor.trace for actor in network.actors], io.BytesIO()
    np.savez_compressed(
        content,
        actors=np.array([(actor.name, actor.role) for actor in network.actors], "S"),
        traces=np.array([(trace.cycles, len(trace.events)) for trace in traces], np.int64),
        events=np.ascontiguousarray(np.diff(np.vstack([t.events for t in traces]).T, prepend=0), np.int32),
        links=np.array([(depth, *astuple(link)) for link, depth in zip(network.links, depths, strict=True)], np.int64),
    )
    return content.getvalue()


def _load(content: bytes) -> tuple[Network, list[int]]:
    with np.load(io.BytesIO(content)) as found:
        names, traces, links = found["actors"].astype(str).tolist(), found["traces"], found["links"].tolist()
        events = np.split(np.cumsum(found["events"], 1, np.int64).T, np.cumsum(traces[:-1, 1]))
    rows = zip(names, traces[:, 0].tolist(), events, strict=True)
    actors = [Actor(name, Trace(cycles, mine), role) for (name, role), cycles, mine in rows]
    return Network(actors, [Link(*row[1:]) for row in links]), [row[0] for row in links]


def pace(content: bytes | None, manifest: Manifest, latency: int, interval: int, burst: int, period: float) -> Pace:
    if not (0 < burst <= _LONGEST and burst == int(burst) and isfinite(period) and 0 < period <= _LONGEST):
        raise ProjectError(
            f"a burst is a whole number of values and a period is cycles, above 0 and up to {_LONGEST:,}"
        )
    if not manifest.input_ports:
        raise ProjectError("this design has no input to pace")
    if content is None:
        reason = f"compile the project again. A design of over {MOST_EVENTS:,} channel accesses has none"
        raise ProjectError(f"missing; {reason}", TIMING)
    source, values = Source(int(burst), period), max(_sizes(manifest))
    offered = values * period / burst
    try:
        network, depths = _load(content)
        count = _invocations(network, source, values, latency, offered)
        found = run_paced(network, depths, source, _feeds(network, manifest), values, count)
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        found = None
    if found is None:
        raise ProjectError("damaged; compile the project again", TIMING)
    ends, waiting = found
    firsts = np.arange(len(ends)) * values
    return Pace(
        values, offered, interval, ends - source.arrival(firsts + values - 1), ends - source.arrival(firsts), waiting
    )


def _invocations(network: Network, source: Source, values: int, latency: int, offered: float) -> int:
    """Enough for the pipeline to fill, and for the bursts to fall at every place in an invocation, twice over."""
    most, in_burst = max(_EVENTS_IN_ALL // network.events, _FEWEST_INVOCATIONS), ceil(source.burst / values)
    if in_burst > most:
        raise ProjectError(f"a burst of {in_burst:,} invocations is too long to run; the limit here is {most:,}")
    if offered > 100 * _LONGEST:
        raise ProjectError(f"one invocation's values would take over {100 * _LONGEST:,} cycles to come")
    pattern = min(source.burst // gcd(source.burst, values), max(in_burst, 64))
    wanted = min(2 * pattern + network.invocations(latency), most)
    return max(min(wanted, int(200 * _LONGEST / offered)), _FEWEST_INVOCATIONS)


def _sizes(manifest: Manifest) -> list[int]:
    """The values of each input in one invocation. A run-time length is the one for which the design was timed."""
    if manifest.frames:
        return [frame.extent(NOMINAL_LENGTH) * frame.columns for frame in manifest.frames[: len(manifest.inputs)]]
    return [prod(tensor.shape) for tensor in manifest.all_inputs]


def _layouts(manifest: Manifest) -> tuple[list[int], list[Array]]:
    """The parts of each input, and for each input port which of those parts it carries, in order; or padding."""
    if not manifest.frames:
        return [tensor.words for tensor in manifest.all_inputs], [np.asarray(p.layout) for p in manifest.input_ports]
    sizes, layouts = _sizes(manifest), list[Array]()
    for frame, size, start in zip(manifest.frames, sizes, accumulate(sizes, initial=0), strict=False):
        elements = np.arange(-frame.header, frame.blocks())[:, None] * frame.rows * frame.columns + frame.layout
        layouts.append(np.where((frame.layout == PAD) | (elements < 0) | (elements >= size), PAD, start + elements))
    return sizes, layouts


def values_needed(manifest: Manifest) -> tuple[int, Array]:
    """The source's values in an invocation, and how many each part of the inputs waits for. The last is for padding.

    Each input comes in C order, in step with the largest.
    """
    values, (parts, _) = max(_sizes(manifest)), _layouts(manifest)
    return values, np.concatenate([*(-(-np.arange(1, count + 1) * values // count) for count in parts), [1]])


def _feeds(network: Network, manifest: Manifest) -> dict[int, Feed]:
    """A beat waits for the latest value that it holds."""
    sizes, (parts, layouts), (_, needs) = _sizes(manifest), _layouts(manifest), values_needed(manifest)
    paced = np.repeat(np.arange(len(parts) + 1) == np.argmax(sizes), [*parts, 1])
    by_port, feeds = dict(zip((port.name for port in manifest.input_ports), layouts, strict=True)), dict[int, Feed]()
    for n, actor in enumerate(network.actors):
        if actor.role == "input" and len(actor.trace.events):
            beats = by_port[actor.name].reshape(len(actor.trace.events), -1)
            feeds[n] = Feed(np.maximum.accumulate(needs[beats].max(1)), paced[beats].sum(1))
    return feeds
