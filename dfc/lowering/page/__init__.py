"""report.html: one page, which needs no other file and no network."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from dfc.analysis.design import DesignModel
from dfc.hardware.timeline import Timeline
from dfc.lowering.page import chart, floorplan, graph
from dfc.lowering.page.stages import make_stages, parts_and_wires
from dfc.runtime.manifest import Manifest
from dfc.support import wording

if TYPE_CHECKING:
    from jinja2 import Template


PAGE = "report.html"


@cache
def _template() -> "Template":
    """Unlike the sources' templates, these escape every value, since users' names are among them.

    The page is rendered once, so optimising its templates would cost more than it saves.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("dfc.lowering")
    environment = Environment(
        loader=loader, undefined=StrictUndefined, autoescape=True, trim_blocks=True, optimized=False
    )
    return environment.get_template("page/report.html")


def make_page(model: DesignModel, report: Mapping[str, Any], manifest: Manifest) -> str:
    parts, wires = parts_and_wires(model.network, report)
    stages, by_name = make_stages(parts, wires), {part.name: part for part in parts}
    capacity = report["capacity"]
    return _template().render(
        report=report,
        manifest=manifest,
        target=model.target,
        fullest=max(capacity, key=lambda name: report["resources"][name] / max(capacity[name], 1)),
        parts=by_name,
        wires=wires,
        stages=stages,
        graph=graph.lay_out(stages, wires),
        chart=chart.Chart(Timeline(model.sample, model.depths(), whole=manifest.trains), stages),
        plan=floorplan.Floorplan(model, by_name) if model.target.kind == "aie" else None,
        sizes={"graph": graph, "chart": chart, "plan": floorplan},
        wording=wording,
    )
