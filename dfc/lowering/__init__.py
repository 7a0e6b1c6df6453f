"""Prints a finished design as the files of a project. Nothing is decided here."""

import json
from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.design import DesignModel
from dfc.analysis.signals import sample_figures
from dfc.dialects.printing_rules import check_printable
from dfc.lowering.board import board_files
from dfc.lowering.edge import Edge
from dfc.lowering.page import PAGE, make_page
from dfc.lowering.report import make_report
from dfc.lowering.samples import make_samples
from dfc.runtime.manifest import MANIFEST, PREPARE, REPORT
from dfc.runtime.timing import MOST_EVENTS, TIMING, dump_timing


def lower(
    design: ModuleOp | DesignModel,
    reference: ModuleOp | None,
    notes: Mapping[str, Any] | None = None,
    views: bool = True,
    instrument: bool = False,
) -> dict[str, bytes]:
    """The project's files, by relative path.

    The expected test data come from `reference`, the program before it was vectorised. Without one they match anything.
    `notes` join the report. Without `views`, report.html, timing.npz and the files for a board are left out.
    """
    module = design if isinstance(design, ModuleOp) else design.module
    check_printable(module)
    model = DesignModel(design) if isinstance(design, ModuleOp) else design
    report, edge = make_report(model) | dict(notes or {}), Edge(module)
    if reference is not None:
        report |= sample_figures(reference, report["interval_cycles"], report["clock_mhz"])
    if model.target.kind == "aie":
        from dfc.lowering.aie.project import project_files
    else:
        from dfc.lowering.hls.project import project_files
    files = project_files(model, edge, report, make_samples(reference, edge.manifest))
    files[REPORT] = json.dumps(report, indent=2) + "\n"
    if views:
        files[PAGE] = make_page(model, report, edge.manifest)
    files[MANIFEST] = edge.manifest.dumps()
    if edge.slots:
        files[PREPARE] = f"{edge.prepare!s}\n"
    contents = {path: text.encode(errors="replace") for path, text in files.items()}
    if views:
        contents |= board_files(model, edge, report, instrument)
    if views and model.network.events <= MOST_EVENTS:
        contents[TIMING] = dump_timing(model.network, model.depths())
    return dict(sorted(contents.items()))
