"""What a user stored with an earlier release still opens. The files are that release's own output."""

from pathlib import Path

import numpy as np
import pytest

import dfc
from dfc.interpreter import interpret

X = np.linspace(-0.1, 0.1, 12, dtype=np.float32).reshape(3, 4)
W = np.arange(1, 9, dtype=np.float32).reshape(4, 2)


def stored(*patterns):
    paths = sorted(path for pattern in patterns for path in Path(__file__).parent.glob(f"Inputs/stored-*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.name}")


def expected(w):
    h = np.zeros(2)
    return [h := np.tanh(x @ w + h) for x in X]


@stored("aie", "hls")
def test_a_project_runs_loads_params_and_reports(path, command):
    project = dfc.open_project(path)
    np.testing.assert_allclose(project.run({"x": X})["y"], expected(W), atol=1e-5)
    np.testing.assert_allclose(project.run({"x": X}, {"w": -W})["y"], expected(-W), atol=1e-5)
    status, summary, _ = command("report", path)
    assert status == 0
    assert f"{project.report['latency_cycles']:,} cycles" in summary


@stored("aie/timing.npz")
def test_a_project_is_paced(path):
    project = dfc.open_project(path.parent)
    assert project.pace(4, 10 * project.report["latency_cycles"]).keeps_up


@stored("*-trains")
def test_a_project_trains(path):
    with dfc.open_project(path).start() as session:
        loss = session.train({"x": X}, {"y": np.zeros((3, 2))}, rate=3)
        trained = W - X.T @ X @ W
        assert loss == pytest.approx(np.square(X @ W).sum() / 6)
        np.testing.assert_allclose(session.read_params()["w"], trained, atol=1e-5)
        np.testing.assert_allclose(session.run({"x": X})["y"], X @ trained, atol=1e-5)


@stored("*-quantised")
def test_a_quantised_project_runs(path):
    np.testing.assert_allclose(dfc.open_project(path).run({"x": X})["y"], X @ W, atol=0.02)


@stored("*-lengths")
def test_a_project_takes_its_length_at_run_time(path):
    x = np.arange(-300, 300)
    assert dfc.open_project(path).run({"s_x": [x]})["a_out"] == [np.abs(3 * x).sum()]


@stored("source.*")
def test_a_source_compiles(path):
    design = dfc.compile(path, target="hls", goal="area")
    np.testing.assert_allclose(interpret(design.reference, {"x": X})["y"], expected(W), atol=1e-5)
