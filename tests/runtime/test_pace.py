"""dfc report --pace"""

import numpy as np
import pytest

import dfc

CASES = [(name, target) for name in ("perceptron", "recurrent", "negate") for target in ("aie", "hls")]


def figures(project):
    return project.manifest.inputs[0].shape[0], project.report["latency_cycles"], project.report["interval_cycles"]


@pytest.mark.parametrize(("name", "target"), CASES)
def test_pace_agrees_with_the_report(design, name, target):
    project = design(name, target)
    values, latency, interval = figures(project)
    rare = project.pace(values, 10 * latency)
    assert rare.keeps_up
    assert set(rare.latencies) == {latency}
    assert rare.waiting == values

    assert project.pace(values, interval).keeps_up
    hurried = project.pace(values, interval / 2)
    assert not hurried.keeps_up
    growth = np.diff(hurried.latencies)[-4:].mean()
    assert growth == pytest.approx(interval / 2, abs=1)

    eight = project.pace(8 * values, 20 * (latency + interval))
    assert eight.latencies.min() == latency
    assert eight.latencies.max() == pytest.approx(latency + 7 * interval, rel=0.1)


def test_a_streaming_task_works_while_its_values_trickle_in(design):
    project = design("negate", "hls")
    values, latency, interval = figures(project)
    pace = project.pace(1, 100)
    assert set(pace.latencies) == {latency - interval + 1}
    assert set(pace.latencies_from_first - pace.latencies) == {100 * (values - 1)}
    assert pace.waiting == project.manifest.input_ports[0].lanes


def test_the_command_says_whether_the_design_keeps_up(written, command):
    folder = written("dense", "hls")
    interval = dfc.open_project(folder).report["interval_cycles"]
    _, printed, _ = command("report", folder, "--pace", f"16/{20 * interval}ns")
    assert f"every {2 * interval} cycles" in printed
    assert "keeps up, at 50.0%" in printed
    _, printed, _ = command("report", folder, "--pace", f"32/{interval}")
    assert "CANNOT KEEP UP" in printed
    assert f"a period of at least {2 * interval} cycles" in printed
    assert (folder / "timing.npz").stat().st_size < 2000


@pytest.mark.parametrize("pace", ["16", "0/5", "5/0", "1.5/3", "1/1e999", "1/3 weeks", "999999999/1"])
def test_a_bad_pace_is_refused(written, command, pace):
    status, _, errors = command("report", written("dense", "hls"), "--pace", pace)
    assert status == 1
    assert errors.count("\n") == 1


def test_a_damaged_or_missing_model_is_refused(written, command):
    path = written("dense", "hls") / "timing.npz"
    path.write_bytes(path.read_bytes()[:-100])
    assert "timing.npz: error: damaged" in command("report", path.parent, "--pace", "1/9")[2]
    path.unlink()
    assert "timing.npz: error: missing" in command("report", path.parent, "--pace", "1/9")[2]
    assert command("report", path.parent)[0] == 0
