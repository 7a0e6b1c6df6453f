"""Emitted integer code. Several tests hold the right value for a fault that users of similar tools have met."""

import numpy as np
import pytest
from quantised.graphs import DOMAIN, Net, assert_same, has_floats
from runtime.test_vendor_flow import c_simulation

import dfc


def classifier():
    net = Net(16)
    hidden = net.node(
        "Add", net.dense(net.quant("x", 0.125, 6), 16, 21, 5, 2**-4), net.quant(net.normal(21), 2**-7, 12)
    )
    hidden = net.quant(net.node("Relu", hidden), 0.125, 5, signed=0)
    hidden = net.quant(net.batch_norm(net.dense(hidden, 21, 13, 2), 13), 2**-4, 7)
    return net, net.dense(hidden, 13, 5, 12, 2**-10)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "aie", "max_tiles": 2},
        {"target": "hls"},
        {"target": "hls", "goal": "area"},
        {"target": "hls", "clock": 500, "goal": "area", "max_interval": 9},
    ],
)
def test_every_folding_gives_the_executors_bits(options):
    net, y = classifier()
    x, design = net.normal(200, 16, spread=1.5), dfc.compile(net.model(y), **options)
    assert_same(design.run({"x": x}), net.expected(x, y))
    assert options["target"] == "aie" or not has_floats(design)


def test_a_small_network_is_one_pipeline_with_narrow_ports():
    net, y = classifier()
    design = dfc.compile(net.model(y), target="hls")
    assert (design.report["interval_cycles"], len(design.report["tasks"])) == (1, 1)
    assert [port.dtype for port in design.manifest.input_ports] == ["int8"]


def test_an_accumulator_holds_the_worst_case():
    net = Net(300)
    weights = np.float32([[-8, 7, -32768]]).repeat(300, 0)
    q = net.quant("x", 1, 16)
    y = net.quant(net.node("MatMul", q, net.quant(weights, 1, 16)), [2**3, 2**11, 2**23], 24)
    x = np.float32([[-32768] * 300, [16384] * 300, [0] * 300])
    exact = x.astype(float) @ weights
    assert exact.max() > 2**38
    found = dfc.compile(net.model(y), target="hls", max_dsp=8).run({"x": x})[y][:, 0]
    np.testing.assert_array_equal(
        found, exact.clip(-(2**23) * np.array([2**3, 2**11, 2**23]), (2**23 - 1) * np.array([2**3, 2**11, 2**23]))
    )


def test_an_average_sums_wider_than_its_data():
    net = Net(3, 8, 8)
    y = net.quant(net.node("GlobalAveragePool", net.quant("x", 0.25, 4, signed=0)), 2**-4, 6, signed=0)
    x = np.float32(net.rng.random((20, 3, 8, 8)) * [[[1]], [[4]], [[9]]])
    design = dfc.compile(net.model(y), target="hls")
    assert_same(design.run({"x": x}), net.expected(x, y))
    assert not has_floats(design)


@pytest.mark.parametrize(
    "options", [{"target": "aie", "max_tiles": 2}, {"target": "hls", "goal": "area", "max_interval": 400}]
)
def test_a_convolution_keeps_its_bias_and_pads_with_zero(options):
    net = Net(2, 6, 6)
    weights = net.quant(net.normal(4, 2, 3, 3), np.float32([0.5, 0.25, 0.5, 1]).reshape(4, 1, 1, 1), 3)
    conv = net.node("Conv", net.quant("x", 0.125, 6, zero=20, signed=0), weights, net.normal(4), pads=[1, 1, 1, 1])
    active = net.quant(net.batch_norm(conv, 4, spread=3), 0.125, 5, zero=-3)
    largest = net.node("MaxPool", active, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    mean = net.quant(net.node("AveragePool", active, kernel_shape=[2, 2], strides=[2, 2]), 0.125, 5)
    y, x = net.node("Add", largest, mean), net.normal(20, 2, 6, 6)
    design = dfc.compile(net.model(y), **options)
    assert_same(design.run({"x": x}), net.expected(x, y))
    assert options["target"] == "aie" or not has_floats(design)


def test_binary_and_ternary_weights_take_no_multipliers():
    net = Net(40)
    hidden = net.node("MatMul", net.quant("x", 2**-12, 16), net.node(f"{DOMAIN}.BipolarQuant", net.normal(40, 12), 0.5))
    y, x = net.dense(net.node(f"{DOMAIN}.BipolarQuant", net.batch_norm(hidden, 12), 1), 12, 4, 2), net.normal(30, 40)
    design = dfc.compile(net.model(y), target="hls", goal="area", max_interval=40)
    assert_same(design.run({"x": x}), net.expected(x, y))
    assert design.report["resources"]["dsp"] == 0
    assert "times_sign" in (code := design.files["src/top.cpp"].decode())
    assert "] * " not in code


def test_ternary_weights_only_negate_a_float_input():
    net = Net(20)
    y, x = net.quant(net.dense("x", 20, 6, 2, scale=0.75), 0.25, 6), np.float32(net.rng.integers(-40, 40, (30, 20)) / 8)
    design = dfc.compile(net.model(y), target="hls", goal="area", max_interval=30)
    assert_same(design.run({"x": x}), net.expected(x, y))
    assert b"times_sign<float>" in design.files["src/top.cpp"]


def test_zero_weights_cost_nothing_when_unrolled():
    def luts(kept):
        net = Net(32)
        weights = net.normal(32, 32, spread=9) * (net.rng.random((32, 32)) < kept)
        y = net.node("MatMul", net.quant("x", 1, 4), net.quant(weights, 1, 6))
        return dfc.compile(net.model(y), target="hls", max_interval=1).report["resources"]["lut"]

    assert luts(0.2) < 0.3 * luts(1)


def test_a_saturating_classifier_passes_c_simulation_with_amd_headers(tmp_path):
    net, y = classifier()
    dfc.compile(net.model(y), target="hls", goal="area", max_interval=2).write(tmp_path)
    assert c_simulation(tmp_path).stdout == "PASS: 0 mismatches\n"
