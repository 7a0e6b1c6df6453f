"""Ragged vectors at the ends of arrays, whole numbers from params, and limits that are only just met."""

import numpy as np
import pytest

import dfc
from dfc.dialects.builder import Builder
from dfc.interpreter import interpret


def source(tmp_path, text):
    path = tmp_path / "design.dfc"
    path.write_text(text)
    return path


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_an_integer_output_of_a_param_follows_its_loads(tmp_path, target):
    text = "input x: f32[3]\nparam p = [[1, 2, 3], [4, 1, 0]]\noutput y = argmax(p, 1)\noutput z = x\n"
    x = {"x": np.ones(3, np.float32)}
    with dfc.compile(source(tmp_path, text), target=target).start() as session:
        assert session.step(x)["y"].tolist() == [2, 0]
        session.load({"p": np.array([[0, 9, 0], [0, 0, 9]], np.float32)})
        assert session.step(x)["y"].tolist() == [1, 2]


def test_a_reversed_ragged_view_stays_inside_its_array(tmp_path):
    text = "input x: f32[2, 165]\nt = x * x\noutput y = tanh(t[::-1, 134::-1])\noutput z = sum(t)\n"
    x = np.random.default_rng(0).standard_normal((2, 2, 165)).astype(np.float32)
    got = dfc.compile(source(tmp_path, text), target="aie", max_tiles=1).run({"x": x})
    np.testing.assert_allclose(got["y"], np.tanh((x * x)[:, ::-1, 134::-1]), atol=1e-5)


def test_an_interval_that_another_goal_reaches_is_not_refused(tmp_path):
    text = "input x: f32[3, 3, 7]\ninput taps: f32[4]\nw = [2, 3, 4, 5, 6, 7, 8]\n"
    path = source(tmp_path, text + "output y = fir((x + [1, 2, 3, 4, 5, 6, 7]) @ w, taps)\n")
    fastest = dfc.compile(path, target="hls", clock=50, goal="throughput").report
    limits = {"max_interval": fastest["interval_cycles"], "max_dsp": fastest["resources"]["dsp"]}
    assert dfc.compile(path, target="hls", clock=50, **limits).report["interval_cycles"] <= limits["max_interval"]


def test_a_state_passes_through_and_around_a_loop_that_only_moves_items():
    b = Builder()
    x = b.input("x", (9,))
    older, newer = (b.state(name, b.constant(np.arange(9))) for name in ("older", "newer"))
    _, (items,) = b.loop(9, [], [older], lambda _, items: ([], items))
    b.next(newer, b.map("tanh", b.map("add", b.map("add", items, newer), x)))
    b.next(older, newer)
    b.output("y", items)
    inputs = {"x": np.random.default_rng(0).standard_normal((4, 9)).astype(np.float32)}
    got = dfc.compile(b.module, target="hls").run(inputs)
    np.testing.assert_allclose(got["y"], interpret(b.module, inputs)["y"], atol=1e-5)


def test_a_sum_of_roots_and_logarithms(tmp_path):
    text = "input x: f32[11]\noutput roots = sum(sqrt(x))\noutput largest = max(log(x))\n"
    x = np.random.default_rng(0).uniform(0.1, 9, (2, 11)).astype(np.float32)
    got = dfc.compile(source(tmp_path, text), target="aie").run({"x": x})
    np.testing.assert_allclose([got["roots"], got["largest"]], [np.sqrt(x).sum(1), np.log(x).max(1)], rtol=1e-5)
