"""What takes a project to a board: data movers, link and package rules, and host libraries in C++ and Python."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np

from dfc.analysis.design import DesignModel
from dfc.analysis.links import port_bits
from dfc.hardware.devices import FPGAS, PLIO_BITS
from dfc.hardware.target import Target
from dfc.lowering.board.calls import arguments
from dfc.lowering.board.description import GRAPH, describe_data, describe_params, length_names
from dfc.lowering.board.kernel import Dues, KernelPrinter
from dfc.lowering.board.movers import Movers
from dfc.lowering.board.tables import Tables, field_lines
from dfc.lowering.c_printer import render
from dfc.lowering.edge import Edge
from dfc.lowering.hls.process import axis_type
from dfc.runtime.manifest import Manifest
from dfc.runtime.stamps import STAMPS_VERSION
from dfc.runtime.timing import values_needed
from dfc.support.arrays import ceil_div, next_power_of_two
from dfc.support.names import inert

_PLATFORMS = {
    "xczu9eg": "$(XILINX_VITIS)/base_platforms/xilinx_zcu102_base_202320_1/xilinx_zcu102_base_202320_1.xpfm",
    "xcvc1902": "$(XILINX_VITIS)/base_platforms/xilinx_vck190_base_202320_1/xilinx_vck190_base_202320_1.xpfm",
    "xcu250": "xilinx_u250_gen3x16_xdma_4_1_202210_1",
}
_MOST_DUES = 1024
"""Entries in the table of one port's pacer. Beats beyond that many share them."""


def board_files(model: DesignModel, edge: Edge, report: Mapping[str, Any], instrument: bool) -> dict[str, bytes]:
    manifest, target, tables = edge.manifest, model.target, Tables()
    aie = target.kind == "aie"
    widths = {channel.label.data: port_bits(channel) for channel in model.channels} if aie else {}
    movers = Movers(manifest, widths, FPGAS["xcvc1902"] if aie else target.fpga)
    # A PLIO of full width then keeps up with its stream.
    tick = PLIO_BITS // 32 if aie else 1
    design = describe_data(manifest, movers, tables)
    if edge.slots:
        describe_params(design, model, edge, tables)
    if aie:
        # Public hosts for the VCK5000 leave the graph to run from load time, so only params make ours control it.
        design.graph = GRAPH * (target.device != "vck5000" or bool(manifest.slots))
    else:
        design.kernel = "dfc_trainer" if manifest.trains else "dfc_top"
        design.first_argument = len(manifest.input_ports + manifest.output_ports) + bool(manifest.slots)
    if instrument:
        design.tick, design.metadata = tick, _metadata(manifest, report, tick)
    kernel = KernelPrinter(movers, design.tick, _dues(manifest, movers) if instrument else {})
    texts = {f"board/pl/{path}": text for path, text in kernel.files.items()}
    values: dict[str, object] = {"manifest": manifest, "movers": movers, "design": design}
    values |= arguments(design, length_names(manifest), bool(manifest.frames)) | _flow(target)
    values |= {"hertz": round(target.clock_mhz * 1e6 / tick), "axis_type": axis_type, "field_lines": field_lines}
    paths = ["board/rules.mk", "board/link.cfg", *(f"board/host/design.{suffix}" for suffix in ("h", "cpp", "py"))]
    paths += [] if aie else ["kernel.cfg", *["board/pl/trainer.cpp"] * manifest.trains]
    texts |= {path: render(f"board/{path.rpartition('/')[2]}", **values) for path in paths}
    fixed = ["pl/dfc_movers.h", *["pl/dfc_probe.h"] * instrument, *(f"host/dfc_host.{s}" for s in ("h", "cpp", "py"))]
    folder = files("dfc.lowering") / "templates" / "board"
    return {
        **{path: text.encode() for path, text in texts.items()},
        **{f"board/{path}": (folder / path.partition("/")[2]).read_bytes() for path in fixed},
        "board/host/design.bin": tables.content,
    }


def _flow(target: Target) -> dict[str, object]:
    if target.kind == "aie":
        return {"aie": True, "versal": True, "embedded": target.device != "vck5000"}
    family = target.fpga.family
    return {
        "aie": False,
        "versal": family == "versal",
        "embedded": family == "versal" or family.startswith("zynq"),
        "platform": _PLATFORMS.get(target.device) if target.part is None else None,
        "part": target.fpga.part,
        "family": family,
        "period": f"{1000 / target.clock_mhz:.6g}",
    }


def _dues(manifest: Manifest, movers: Movers) -> dict[str, Dues]:
    dues: dict[str, Dues] = {}
    for n, mover in enumerate(mover for mover in movers.data if mover.inward):
        if manifest.frames:
            values = manifest.frames[n].rows * manifest.frames[n].columns
            needs = np.r_[1 : values + 1, 1]
        else:
            values, needs = values_needed(manifest)
        for tap in mover.taps:
            beats = np.maximum.accumulate(needs[tap.keys].reshape(tap.beats, -1).max(1))
            group = next_power_of_two(ceil_div(tap.beats, _MOST_DUES))
            dues[tap.name] = Dues(values, group, np.maximum.reduceat(beats, np.arange(0, tap.beats, group)))
    return dues


def _metadata(manifest: Manifest, report: Mapping[str, Any], tick: int) -> str:
    """What a file of stamps says of its design."""
    fixed = not manifest.frames
    return json.dumps(
        {
            "format_version": STAMPS_VERSION,
            "target": manifest.target,
            "device": inert(report["device"]),
            "clock_mhz": report["clock_mhz"],
            "tick": tick,
            "values": values_needed(manifest)[0] if fixed and manifest.all_inputs else None,
            **{key: report[key] if fixed else None for key in ("latency_cycles", "interval_cycles")},
        }
    )
