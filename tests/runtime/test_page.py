"""report.html"""

import html
import json
import re
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from xdsl.dialects.builtin import NameLoc, NoneAttr, StringAttr

import dfc
from dfc.analysis.design import DesignModel
from dfc.hardware.timeline import Timeline

AWKWARD = "</title></svg><img src=x id=injected>\"'&{{ 7 }}µ"
CHROMIUM = shutil.which("chromium")
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const boxes = (selector) => all(selector).map((item) => item.getBoundingClientRect());
const apart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
const overlaps = (list) => list.some((a, n) => list.slice(0, n).some((b) => !apart(a, b)));
const lettering = all("svg text").filter((text) => text.getBoundingClientRect().width)
  .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a);
const seen = {
  heading: document.querySelector("h1").textContent,
  injected: all("#injected, img").length,
  fetched: performance.getEntriesByType("resource").length,
  overflows: document.documentElement.scrollWidth > innerWidth,
  height: document.body.offsetHeight,
  overlaps: overlaps(boxes(".node rect")) || overlaps(boxes(".core rect")),
  lettering: Math.min(...lettering),
  cores: boxes(".core rect").map((box) => box.width),
};
document.querySelector("#timeline [data-part]").dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
seen.dimmed = all("#graph .node.dim").length;
seen.nodes = all("#graph .node").length;
for (let n = 0; n < 4; n++) document.querySelector("[aria-label='Zoom in']")?.click();
seen.labelled = boxes(".core .name").filter((box) => box.width).length;
document.body.textContent = JSON.stringify(seen);
</script>"""


def chain(target, tasks):
    """So many tasks in a row, each from a line of its own, with awkward names wherever a user can give one."""
    b = dfc.Builder()
    net = dfc.StreamBuilder(b, target)
    channels = [net.channel(f"link{n}", 8) for n in range(tasks + 1)]
    net.send(channels[0], b.input(AWKWARD, [1, 8]))
    for n, (inward, outward) in enumerate(pairwise(channels)):
        b.location = NameLoc(StringAttr(f"{AWKWARD} {n}"), NoneAttr())
        with net.task(f"negate{n}"):
            net.send(outward, b.generic("neg", "ij->ij", [net.receive(inward, 1)], lambda x: b.map("neg", x), [1, 8]))
    b.output("y", net.receive(channels[-1], 1))
    return dfc.compile(b.module, target=target)


@pytest.mark.parametrize("target", ["aie", "hls"])
@pytest.mark.parametrize("name", ["perceptron", "recurrent", "tall", "negate"])
def test_the_critical_path_spans_the_latency_through_work(design, name, target):
    project = design(name, target)
    model = DesignModel(project.module)
    timeline = Timeline(model.network, model.depths())
    legs, roles = timeline.critical_path(), [actor.role for actor in model.network.actors]
    assert (legs[0].start, legs[-1].end) == (0, project.report["latency_cycles"])
    assert all(before.end == after.start for before, after in pairwise(legs))
    assert (roles[legs[0].actor if legs[0].sender is None else legs[0].sender], roles[legs[-1].actor]) == (
        "input",
        "output",
    )
    for leg in (leg for leg in legs if leg.sender is None):
        working = np.zeros(timeline.length, bool)
        for start, end in timeline.spans(leg.actor):
            working[start:end] = True
        assert working[leg.start : leg.end].all()


@pytest.mark.parametrize(("target", "view"), [("aie", "floorplan"), ("hls", "resources")])
def test_the_page_has_the_figures_and_needs_nothing_else(design, target, view):
    project = design("perceptron", target)
    page, report = project.files["report.html"].decode(), project.report
    assert "Modelled figures" in page
    assert all(f'id="{part}"' in page for part in (view, "graph", "timeline", "bottleneck", "path"))
    assert f"<p>{report['latency_cycles']:,} cycles" in page
    assert f"<b>{report['bottleneck']['name']}</b>" in page
    assert all(f"<td>{item['name']}<" in page for item in report["tasks"] + report["channels"])
    assert re.findall(r"https?:|\bsrc=|@import|href=(?!\"data:)|url\((?!#)", page) == []


def test_names_stay_text():
    page = chain("aie", 2).files["report.html"].decode()
    assert "<img" not in page
    assert AWKWARD in html.unescape(page)


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium")
@pytest.mark.parametrize(("target", "tasks"), [("aie", 3), ("aie", 400), ("hls", 3), ("hls", 60)])
def test_in_a_browser(target, tasks, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(chain(target, tasks).files["report.html"].decode().replace("</body>", PROBE))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--window-size=1280,900"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run([CHROMIUM, *flags, path.as_uri()], capture_output=True, text=True, timeout=120)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout, re.DOTALL)[1]))
    assert seen["heading"].startswith(AWKWARD[:40])
    assert not any(seen[fault] for fault in ("injected", "fetched", "overflows", "overlaps"))
    assert seen["height"] < 4000
    assert seen["lettering"] >= 9
    assert seen["dimmed"] == seen["nodes"] - 1
    assert len(seen["cores"]) == seen["labelled"] == tasks * (target == "aie")
    assert min(seen["cores"], default=20) >= 16
