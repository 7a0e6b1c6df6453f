"""Goals and limits steer the mapping, and whatever it picks computes the right thing."""

import numpy as np
import pytest

import dfc
from benchmarks.models import perceptron
from benchmarks.random_programs import assert_close
from dfc import pipelines
from dfc.dialects.builder import Builder


def check(design, function, width):
    x = np.random.default_rng(1).standard_normal((3, 1, width)).astype(np.float32)
    assert_close(design.run({"x": x}), {"y": function(x)})


def test_a_layer_too_large_for_one_tile_is_split():
    module, function = perceptron([300, 100, 10])
    design = dfc.compile(module, target="aie", goal="area")
    assert 4 <= design.report["resources"]["tiles"] <= 5  # the weights take 3.8 memories
    check(design, function, 300)


def test_partial_sums_ride_the_cascade():
    module, function = perceptron([203, 13])
    design = dfc.compile(module, target="aie", max_tiles=4)
    assert any(channel["kind"] == "cascade" for channel in design.report["channels"])
    check(design, function, 203)


def test_large_ports_use_buffers_for_throughput():
    module, function = perceptron([200, 24])
    design = dfc.compile(module, target="aie", goal="throughput", max_tiles=1)
    assert any(channel["kind"] == "buffer" for channel in design.report["channels"])
    check(design, function, 200)


def test_one_tile_runs_near_its_peak():
    report = dfc.compile(perceptron([16, 128, 16])[0], target="aie", goal="throughput", max_tiles=1).report
    assert 4096 / 8 < report["interval_cycles"] < 4096 / 8 / 0.78


@pytest.mark.parametrize("dsp", [6, 10, 60])
def test_a_dsp_limit_is_kept_and_sets_a_floor(dsp):
    module, function = perceptron([16, 128, 16])
    design = dfc.compile(module, target="hls", max_dsp=dsp)
    report = design.report
    assert report["resources"]["dsp"] <= dsp
    floor = 4096 / (dsp // 6 * 2)  # each layer gets whole multipliers, of three DSP blocks
    assert 4096 * 3 / dsp <= min(report["interval_cycles"], report["latency_cycles"])
    assert max(report["interval_cycles"], report["latency_cycles"]) <= 1.3 * floor + 60
    check(design, function, 16)


@pytest.mark.parametrize(("target", "resource"), [("aie", "tiles"), ("hls", "dsp")])
def test_each_goal_wins_on_its_own_measure(target, resource):
    module = perceptron([24, 48, 8])[0]
    latency, throughput, area = (
        dfc.compile(module, target=target, goal=g).report for g in ("latency", "throughput", "area")
    )
    assert latency["latency_cycles"] <= 1.05 * throughput["latency_cycles"] < area["latency_cycles"]
    assert throughput["interval_cycles"] <= latency["interval_cycles"] < area["interval_cycles"]
    assert area["resources"][resource] < latency["resources"][resource]
    for report in (latency, throughput, area):
        assert all(report["floor"][key] <= report[key] for key in ("latency_cycles", "interval_cycles"))


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([16, 128, 16], {"target": "aie", "max_tiles": 1, "max_interval": 300}, r"--max-interval 300.*interval 6\d\d"),
        ([16, 128, 16], {"target": "hls", "max_dsp": 12, "max_interval": 100}, r"--max-interval 100; the nearest"),
        ([16, 128, 16], {"target": "hls", "max_dsp": 2}, r"--max-dsp 2; the nearest.* dsp 3,"),
        ([200, 200], {"target": "aie", "max_tiles": 2}, r"160,800 bytes.*2 tiles.*65,536"),
        ([2000, 2000], {"target": "aie"}, r"at least 16,000,000 bytes.*400 tiles"),
        ([1000, 1000], {"target": "hls", "device": "xc7z020"}, r"4,004,000 bytes.*xc7z020"),
    ],
)
def test_limits_that_cannot_be_met_are_named(sizes, options, message):
    with pytest.raises(dfc.FitError, match=message):
        dfc.compile(perceptron(sizes)[0], **options)


def test_a_join_of_more_tensors_than_a_core_has_ports():
    builder, rng = Builder(), np.random.default_rng(0)
    inputs = {f"x{n}": rng.standard_normal((2, 3, 4)).astype(np.float32) for n in range(5)}
    zero, parts = builder.constant(np.zeros(4)), []
    for name in inputs:
        _, (sums,) = builder.loop(
            3, [zero], [builder.input(name, [3, 4])], lambda s, x: ([builder.map("add", *s, *x)],) * 2
        )
        parts.append(sums)
    builder.output("y", builder.concat(parts, 1))
    expected = np.concatenate([x.cumsum(1) for x in inputs.values()], 2)
    assert_close(dfc.compile(builder.module, target="aie").run(inputs), {"y": expected})


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_each_explored_point_is_what_its_options_give(target):
    module = perceptron([16, 32, 8])[0]
    points = dfc.explore(module, target=target)
    costs = [(point.area, point.latency_cycles, point.interval_cycles) for point in points]
    assert len(points) > 2
    assert not any(a != b and all(np.less_equal(a, b)) for a in costs for b in costs)
    point = points[len(points) // 2]
    report = dfc.compile(module, target=target, **point.options).report
    assert (report["latency_cycles"], report["resources"]) == (point.latency_cycles, point.resources)


def test_the_report_names_the_bottleneck():
    assert dfc.compile(perceptron([16, 128, 16])[0], target="aie", goal="area").report["bottleneck"]["kind"] == "task"
    assert dfc.compile(perceptron([512, 2])[0], target="hls", goal="throughput").report["bottleneck"]["kind"] == "port"
    builder = Builder()
    total = builder.state("total", builder.constant(np.zeros(8)))
    following = builder.map("tanh", builder.map("add", total, builder.input("x", [8])))
    builder.next(total, following)
    builder.output("y", following)
    assert dfc.compile(builder.module, target="hls").report["bottleneck"]["kind"] == "recurrence"
    assert dfc.compile(perceptron([16, 32, 16])[0], target="hls", max_dsp=3).report["bottleneck"]["kind"] == "task"


def test_run_time_parameters_spill_when_a_tile_runs_out_of_locks():
    module, function = perceptron([8] * 11)
    design = dfc.compile(module, target="aie", reloadable=True)
    assert len(design.manifest.slots) == 20
    check(design, function, 8)


def test_a_chain_of_functions_too_long_for_one_core_is_cut(tmp_path):
    np.save(tmp_path / "w.npy", w := np.random.default_rng(0).standard_normal((8, 16), np.float32))
    steps = "".join(f"v{n + 1} = tanh(v{n} + 1) * v0\n" for n in range(20))
    (path := tmp_path / "chain.dfc").write_text(
        f'input x: f32[8]\nv0 = x @ load("w.npy") / 9\n{steps}output y = v20\noutput z = v2'
    )
    x = np.random.default_rng(1).standard_normal((3, 8), np.float32)
    values = [x @ w / 9]
    for _ in range(20):
        values.append(np.tanh(values[-1] + 1) * values[0])
    design = dfc.compile(path, target="aie", goal="area")
    found = design.run({"x": x})
    assert design.report["resources"]["cores"] > 1
    np.testing.assert_allclose(np.r_[found["y"], found["z"]], np.r_[values[20], values[2]], atol=2e-5)


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_the_searchs_own_design_is_that_of_the_passes_one_by_one(target):
    merged = dfc.load(perceptron([9, 24, 5])[0])
    stepwise, passes = merged.clone(), pipelines.named(f"dfc-{target}")
    assert pipelines.run(merged, passes) is not None
    for step in passes:
        pipelines.run(stepwise, [step])
    assert str(merged) == str(stepwise)


def test_a_gate_still_closes_where_a_long_chain_is_cut(tmp_path):
    steps = "".join(f"v{n + 1} = v{n} * sigmoid(v{n}) - 1000000\n" for n in range(19))
    (path := tmp_path / "gates.dfc").write_text(f"input v0: f32[16]\n{steps}output y = v19")
    design = dfc.compile(path, target="aie", goal="area")
    assert design.report["resources"]["cores"] > 1
    np.testing.assert_array_equal(design.run({"v0": np.full((1, 16), -1e6)})["y"], -1e6)
