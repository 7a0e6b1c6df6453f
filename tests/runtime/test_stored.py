"""What a user stored with an earlier release still opens. The files are that release's own output."""

from pathlib import Path

import numpy as np
import pytest

import dfc

RELEASES = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("Inputs/stored-*")), ids=lambda p: p.name
)
X = np.linspace(-0.1, 0.1, 12, dtype=np.float32).reshape(3, 4)
W = np.arange(1, 9, dtype=np.float32).reshape(4, 2)


def expected(w):
    h = np.zeros(2)
    return [h := np.tanh(x @ w + h) for x in X]


@RELEASES
@pytest.mark.parametrize("target", ["aie", "hls"])
def test_a_project_runs_loads_params_and_reports(release, target, command):
    project = dfc.open_project(release / target)
    np.testing.assert_allclose(project.run({"x": X})["y"], expected(W), atol=1e-5)
    np.testing.assert_allclose(project.run({"x": X}, {"w": -W})["y"], expected(-W), atol=1e-5)
    status, summary, _ = command("report", release / target)
    assert status == 0
    assert f"{project.report['latency_cycles']:,} cycles" in summary


@RELEASES
@pytest.mark.parametrize("name", ["source.dfc", "source.mlir"])
def test_a_source_compiles(release, name):
    design = dfc.compile(release / name, target="hls", goal="area")
    np.testing.assert_allclose(design.run({"x": X})["y"], expected(W), atol=1e-5)
