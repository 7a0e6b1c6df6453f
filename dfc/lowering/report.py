"""report.json: the modelled figures, and what limits them."""

from typing import Any

from dfc.analysis.design import DesignModel
from dfc.dialects import host, stream
from dfc.dialects.common import ints_of, lanes_of, ops_in
from dfc.dialects.locations import origin
from dfc.dialects.ports import port_type
from dfc.dialects.vitis import PORT_BITS
from dfc.hardware.devices import LANES
from dfc.runtime.manifest import FORMAT_VERSION
from dfc.support.frames import NOMINAL_LENGTH

_NEARLY = 0.9


def make_report(model: DesignModel) -> dict[str, Any]:
    figures, target = model.figures(), model.target
    busy = {actor.name: actor.trace.cycles for actor in model.network.actors}
    report: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "target": target.kind,
        "device": target.device,
        "clock_mhz": target.clock_mhz,
        "goal": target.goal,
        "basis": "model",
        "latency_cycles": figures.latency,
        "interval_cycles": figures.interval,
        "resources": figures.resources,
        "capacity": target.capacity,
        "bottleneck": _bottleneck(model, figures.interval),
    }
    if any(op.length is not None for op in host.frame_ops(model.module)):
        report["nominal_length"] = NOMINAL_LENGTH
        report["note"] = (
            f"Lengths are given at run time; these cycles are for {NOMINAL_LENGTH:,} elements, or rows of a matrix."
        )
    if floor := ints_of(ops_in(model.module.body.block, stream.TargetOp)[0].floor):
        latency, interval = floor
        report["floor"] = {
            "latency_cycles": latency,
            "interval_cycles": interval,
            "latency_ratio": round(figures.latency / latency, 2),
            "interval_ratio": round(figures.interval / interval, 2),
        }
    report["tasks"] = [
        {"name": task.label.data, "source": origin(task.location), "busy_cycles": busy[task.label.data]}
        | ({} if task.at is None else {"tile": ints_of(task.at)})
        for task in model.tasks
    ]
    report["channels"] = [
        {
            "name": channel.label.data,
            "kind": channel.kind.data,
            "writer": (writer := channel.writer) and writer.label.data,
            "readers": [reader and reader.label.data for reader in channel.readers],
            "depths": ints_of(channel.depths),
        }
        for channel in model.channels
    ]
    return report


def _bottleneck(model: DesignModel, interval: int) -> dict[str, Any]:
    """What sets the interval."""
    actors, kind = model.network.actors, "task"
    busiest = model.network.busiest
    # A narrow HLS port only keeps pace with its task, and would widen with it.
    widest = 32 * LANES if model.target.kind == "aie" else PORT_BITS
    full = {c.label.data for c in model.channels if 8 * port_type(c).itemsize * lanes_of(c.beat) == widest}
    ports = [actor for actor in actors if actor.role != "task" and actor.name in full]
    port = max(ports, key=lambda actor: actor.trace.cycles, default=None)
    if port is not None and port.trace.cycles >= _NEARLY * interval:
        kind, busiest = "port", port
    elif busiest.name in model.recurrent or (busiest.trace.cycles < interval and _on_a_cycle(model, busiest.name)):
        kind = "recurrence"
    return {"kind": kind, "name": busiest.name, "busy_cycles": busiest.trace.cycles}


def _on_a_cycle(model: DesignModel, label: str) -> bool:
    edges = [(c.writer.label.data, r.label.data) for c in model.channels for r in c.readers if c.writer and r]
    reached: set[str] = set()
    while further := {reader for writer, reader in edges if writer == label or writer in reached} - reached:
        reached |= further
    return label in reached
