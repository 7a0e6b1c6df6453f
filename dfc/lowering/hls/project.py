"""The files of a Vitis HLS project."""

from typing import Any

from dfc.analysis.design import DesignModel
from dfc.analysis.memory import reloadable_arrays
from dfc.analysis.modes import needs
from dfc.analysis.update import update_tasks
from dfc.dialects import stream, vitis
from dfc.dialects.common import ints_of
from dfc.dialects.locations import describe
from dfc.lowering.c_printer import render
from dfc.lowering.edge import Edge
from dfc.lowering.hls.process import ProcessPrinter, axis_type, beat_type, channels_used, is_port, lane_type
from dfc.lowering.hls.training import TrainingProcess, top_values
from dfc.lowering.samples import Samples, as_text
from dfc.support.errors import SourceError

_MANY_WEIGHTS = 1024


def project_files(model: DesignModel, edge: Edge, report: dict[str, Any], samples: Samples) -> dict[str, str]:
    _check_forward(model)
    files: dict[str, str] = {}
    processes: list[dict[str, object]] = []
    updates = update_tasks(model.module)
    needed = needs(model.module) if updates else {}
    for task in (*model.tasks, *updates):
        printer = TrainingProcess(task, edge, needed) if updates else ProcessPrinter(task, edge)
        files |= {f"src/{path}": text for path, text in printer.data_files.items()}
        processes.append(
            {
                "name": task.label.data,
                "channels": [(channel.label.data, beat_type(channel)) for channel in channels_used(task)],
                "slots": [edge.manifest.slots[edge.slots.index(array)].words for array in reloadable_arrays(task)],
                "extras": printer.extras,
                "updates": task in updates,
                "wide": sum(op.weights.array.size for op in task.walk() if isinstance(op, vitis.DotOp)) > _MANY_WEIGHTS,
                "body": "\n".join(printer.lines),
            }
        )
    manifest = edge.manifest
    for ports, data in ((manifest.input_ports, samples.inputs), (manifest.output_ports, samples.expected)):
        files |= {f"tb/{port.name}.txt": as_text(rows, port.lanes) for port, rows in zip(ports, data, strict=True)}
    values: dict[str, object] = {
        "manifest": manifest,
        "report": report,
        "processes": processes,
        "fifos": [(c.label.data, beat_type(c), ints_of(c.depths)[0]) for c in model.channels if not is_port(c)],
        "part": model.target.fpga.part,
        "family": model.target.fpga.family,
        "period": f"{1000 / model.target.clock_mhz:.6g}",
        "invocations": samples.invocations,
        "tolerances": samples.tolerances,
        "samples": samples,
        "axis_type": axis_type,
        "lane_type": lane_type,
        "integers": any(isinstance(op, vitis.MapOp) and op.is_integer for op in model.module.walk()),
    }
    if updates:
        top, data_files = top_values(model, edge)
        values |= top
        files |= {f"src/{path}": text for path, text in data_files.items()}
        files["src/dfc_training.h"] = render("hls/dfc_training.h", **values)
    for path in (
        "src/top.cpp",
        "src/top.h",
        "src/dfc_hls.h",
        "tb/testbench.cpp",
        "run.tcl",
        "hls.cfg",
        "Makefile",
        "README.md",
    ):
        files[path] = render(f"hls/{path.rpartition('/')[2]}", **values)
    return files


def _check_forward(model: DesignModel) -> None:
    """C simulation runs the processes one after another."""
    order: dict[stream.TaskOp | None, int] = {task: n for n, task in enumerate(model.tasks)}
    for channel in model.channels:
        if channel.kind.data != "stream" or (
            not is_port(channel) and order[channel.writer] > order[channel.readers[0]]
        ):
            raise SourceError(
                f"in HLS, channel {channel.label} must be a stream to a later task", describe(channel.location)
            )
