"""Reads what Vitis left in a project's folder, and pairs each figure with the modelled one that means the same."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from dfc.runtime.manifest import Manifest
from dfc.support.errors import ProjectError

_HLS_FLOWS = {"work/hls": "hls.cfg", "work_tcl/solution": "run.tcl"}
"""The folder that each script has Vitis write its reports under."""
_RESOURCE_TAGS = {
    "dsp": ("DSP", "DSP48E"),
    "bram18": ("BRAM_18K",),
    "uram": ("URAM",),
    "lut": ("LUT",),
    "ff": ("FF",),
}
_NANOSECONDS = {"fs": 1e-6, "ps": 1e-3, "ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9, "sec": 1e9}
_NUMBER = r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class Figure:
    name: str
    vendor: float | None
    """None if the tool gave no number."""
    modelled: float | None = None
    """None if the model has no figure that means the same."""


@dataclass(frozen=True)
class VendorReport:
    basis: str
    paths: Sequence[Path]
    figures: Sequence[Figure]
    note: str
    warnings: list[str] = field(default_factory=list[str])


def vendor_reports(folder: Path, manifest: Manifest, model: Mapping[str, Any]) -> Iterator[VendorReport]:
    """Each report that is in `folder`. `model` is the contents of report.json."""
    try:
        if manifest.target == "aie":
            paths = [folder / f"aiesimulator_output/data/{port.name}.txt" for port in manifest.output_ports]
            if any(path.exists() for path in paths):
                yield _dated(_aiesimulator(paths, manifest, model), folder, "data/*")
            return
        for root, script in _HLS_FLOWS.items():
            if (path := folder / root / "syn/report/csynth.xml").exists():
                yield _dated(_synthesis(path, model), folder, script)
            if (path := folder / root / "sim/report/dfc_top_cosim.rpt").exists():
                yield _dated(_cosimulation(path, folder / "tb/testbench.cpp", model), folder, script, "tb/*")
    except OSError as error:
        raise ProjectError(f"cannot read it: {error.strerror}", str(error.filename)) from None


def _dated(report: VendorReport, folder: Path, *other_sources: str) -> VendorReport:
    written = min(path.stat().st_mtime for path in report.paths)
    sources = sorted(path for pattern in ("src/**/*", *other_sources) for path in folder.glob(pattern))
    if newer := next((path for path in sources if path.is_file() and path.stat().st_mtime > written), None):
        report.warnings.append(f"this report is older than {newer.relative_to(folder)}; run the tool again")
    return report


def _damaged(path: Path, reason: str) -> ProjectError:
    return ProjectError(f"damaged report: {reason}; run the tool again, or remove the file", str(path))


def _number(text: str | None) -> float | None:
    """Vitis writes `~0` for next to nothing, and `undef`, `NA`, `?` or a range where it has no one number."""
    found = re.fullmatch(rf"\s*~?({_NUMBER})\s*", text or "")
    return float(found[1]) if found else None


def _nanoseconds(text: str, unit: str, path: Path) -> float | None:
    """A time whose unit is `unit`, unless the text gives its own."""
    found = re.fullmatch(rf"\s*~?({_NUMBER})\s*([a-z]*)\s*", text)
    if found is None:
        return None
    if (unit := found[2] or unit) not in _NANOSECONDS:
        raise _damaged(path, f"'{unit}' is not a unit of time")
    return float(found[1]) * _NANOSECONDS[unit]


def _synthesis(path: Path, model: Mapping[str, Any]) -> VendorReport:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise _damaged(path, str(error)) from None
    timing, used = root.find("PerformanceEstimates/SummaryOfOverallLatency"), root.find("AreaEstimates/Resources")
    if timing is None or used is None:
        raise _damaged(path, "it has no summary of latency and resources")

    def period(section: str, tag: str) -> float | None:
        return _nanoseconds(root.findtext(f"{section}/{tag}", ""), root.findtext(f"{section}/unit", "ns"), path)

    # The worst case of a design with params includes loading them.
    best, worst = (_number(timing.findtext(f"{case}-caseLatency")) for case in ("Best", "Worst"))
    figures = [Figure("cycles of a call with count = 1", best, model["latency_cycles"])]
    figures += [Figure("the same, worst case", worst)] * (worst != best)
    figures += [
        Figure("cycles between such calls", _number(timing.findtext("Interval-min"))),
        Figure("critical path in ns", period("PerformanceEstimates/SummaryOfTimingAnalysis", "EstimatedClockPeriod")),
    ]
    for name, tags in _RESOURCE_TAGS.items():
        count = _number(next(filter(None, map(used.findtext, tags)), None))
        figures.append(Figure(name.upper(), count, model["resources"][name]))
    warnings: list[str] = []
    if (part := root.findtext("UserAssignments/Part")) and not part.startswith(model["device"]):
        warnings.append(f"this report is for the {part}, and the model for the {model['device']}")
    target = period("UserAssignments", "TargetClockPeriod")
    if target and abs(target * model["clock_mhz"] / 1000 - 1) > 0.01:
        warnings.append(f"this report is for {1000 / target:.4g} MHz, and the model for {model['clock_mhz']:g} MHz")
    note = "A call includes its start and done handshakes. The interval within one call is not in this report."
    return VendorReport("estimated by Vitis HLS synthesis", [path], figures, note, warnings)


def _cosimulation(path: Path, test_bench: Path, model: Mapping[str, Any]) -> VendorReport:
    pattern = r"^\|\s*(?:Verilog|VHDL)\s*\|\s*(\w+)\s*\|[^|\n]*\|[^|\n]*\|([^|\n]*)\|"
    rows = [row for row in re.findall(pattern, path.read_text(errors="replace"), re.MULTILINE) if row[0] != "NA"]
    if not rows:
        raise _damaged(path, "it has no result for Verilog or VHDL")
    status, longest = rows[-1]
    if found := re.search(r"\bINVOCATIONS = (\d+)(?:, CALLS = 1)?;", test_bench.read_text(errors="replace")):
        modelled = model["latency_cycles"] + (int(found[1]) - 1) * model["interval_cycles"]
        figure = Figure(f"cycles of a call with count = {found[1]}", _number(longest), modelled)
        note = "The modelled figure is one latency, and one interval for each further invocation."
    else:
        figure = Figure("cycles of the longest call", _number(longest))
        note = "The test bench does not make one call of INVOCATIONS, so the model has no figure for this call."
    warnings = [f"co-simulation did not pass: its status is {status}"] * (status != "Pass")
    return VendorReport("measured in Vitis co-simulation", [path], [figure], note, warnings)


def _invocation_ends(path: Path, words: int) -> list[float]:
    """When the last word of each whole invocation left a port, in ns."""
    times: list[float] = []
    now = None
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        if line.startswith("T "):
            now = _nanoseconds(line[2:], "ns", path)
        elif line.strip() not in ("", "TLAST"):
            if now is None or (times and now < times[-1]):
                raise _damaged(path, f"line {number} has no timestamp, or one out of order")
            times += [now] * len(line.split())
    return times[words - 1 :: words]


def _aiesimulator(paths: Sequence[Path], manifest: Manifest, model: Mapping[str, Any]) -> VendorReport:
    ports = [_invocation_ends(path, port.words) for path, port in zip(paths, manifest.output_ports, strict=True)]
    if [] in ports:
        raise _damaged(paths[ports.index([])], "it ends before the first invocation does")
    ends = [max(times) * model["clock_mhz"] / 1000 for times in zip(*ports, strict=False)]
    interval = (ends[-1] - ends[0]) / (len(ends) - 1) if ends[1:] else None
    figures = [
        Figure(f"cycles between invocations, over {len(ends)}", interval, model["interval_cycles"]),
        Figure("cycles from reset to the end of the first", ends[0]),
    ]
    note = "aiesimulator stamps only outputs, and its time includes starting the array, so it gives no latency."
    return VendorReport("measured in aiesimulator", paths, figures, note)
