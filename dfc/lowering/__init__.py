"""Prints a finished design as the files of a project. Nothing is decided here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.design import DesignModel
from dfc.analysis.signals import sample_figures
from dfc.dialects.printing_rules import check_printable
from dfc.lowering.edge import Edge
from dfc.lowering.report import make_report
from dfc.lowering.samples import make_samples
from dfc.runtime.manifest import MANIFEST, PREPARE, REPORT
from dfc.runtime.timing import MOST_EVENTS, TIMING, dump_timing


@dataclass(frozen=True)
class Lowered:
    files: dict[str, bytes]
    """By relative path: all that a run or a vendor's simulator needs."""
    model: DesignModel
    edge: Edge
    report: Mapping[str, Any]

    def extras(self, instrument: bool) -> dict[str, bytes]:
        """The rest of the project: report.html, timing.npz and the files for a board."""
        from dfc.lowering.board import board_files
        from dfc.lowering.page import PAGE, make_page

        model = self.model
        files = board_files(model, self.edge, self.report, instrument)
        files[PAGE] = make_page(model, self.report, self.edge.manifest).encode(errors="replace")
        if model.network.events <= MOST_EVENTS:
            files[TIMING] = dump_timing(model.network, model.depths())
        return files


def lower(
    design: ModuleOp | DesignModel, reference: ModuleOp | None, notes: Mapping[str, Any] | None = None
) -> Lowered:
    """`notes` join the report.

    The expected test data come from `reference`, the program before it was vectorised. Without one they match anything.
    """
    check_printable(design if isinstance(design, ModuleOp) else design.module)
    model = DesignModel(design) if isinstance(design, ModuleOp) else design
    report, edge = make_report(model) | dict(notes or {}), Edge(model.module)
    if reference is not None:
        report |= sample_figures(reference, report["interval_cycles"], report["clock_mhz"])
    if model.target.kind == "aie":
        from dfc.lowering.aie.project import project_files
    else:
        from dfc.lowering.hls.project import project_files
    files = project_files(model, edge, report, make_samples(reference, edge.manifest))
    files[REPORT] = json.dumps(report, indent=2) + "\n"
    files[MANIFEST] = edge.manifest.dumps()
    if edge.slots:
        files[PREPARE] = f"{edge.prepare!s}\n"
    return Lowered({path: files[path].encode(errors="replace") for path in sorted(files)}, model, edge, report)
