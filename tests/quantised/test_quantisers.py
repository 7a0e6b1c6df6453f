"""Each kind of quantiser against the qonnx executor and ONNX Runtime, as floats and as integers."""

import numpy as np
import pytest
from frontends.onnx_models import reference
from quantised.graphs import DOMAIN, Net, as_integers, assert_same, has_floats, interpreted

import dfc
from dfc.support.errors import SourceError

MODES = ["ROUND", "FLOOR", "CEIL", "DOWN", "UP", "HALF_UP", "HALF_DOWN"]


def check(net, x, *outputs, integers=True):
    expected, model = net.expected(x, *outputs), net.model(*outputs)
    assert_same(interpreted(dfc.load(model), x), expected)
    module = as_integers(model)
    assert_same(interpreted(module, x), expected)
    assert not integers or "xf32" not in str(module)
    return module


def every_mode(net, x, scale, bits, **options):
    return [net.quant(x, scale, bits, mode=mode, **options) for mode in MODES]


def test_floats_round_in_every_mode_on_both_targets():
    near = np.float32([0.49999997, 0.50000006, 1e-10, 2**22 + 0.5, 2**23 + 1, 2**24 + 2, 1e20, 126.5])
    x = np.r_[np.arange(-32, 32) / 4, near, -near].astype(np.float32).reshape(-1, 8)
    net = Net(8)
    outputs = (
        every_mode(net, "x", 1, 8) + every_mode(net, "x", 1, 32)[:3] + [net.node(f"{DOMAIN}.BipolarQuant", "x", 2)]
    )
    joined = net.node("Concat", *outputs, axis=1)
    for target in ("aie", "hls"):
        design = dfc.compile(net.model(joined), target=target, goal="area")
        assert_same(design.run({"x": x}), net.expected(x, joined))


@pytest.mark.parametrize(
    ("scale", "bits", "options"),
    [
        (0.5, 4, {}),
        (0.25, 5, {"signed": 0}),
        (0.5, 4, {"signed": 0, "narrow": 1, "zero": 3}),
        ([0.5, 1, 0.25, 2], 3, {"narrow": 1}),
        (0.75, 6, {"zero": [0, 1, -2, 3]}),
        ([0.317, 0.1131, -0.73, 1.913], 7, {}),
        (0.37, 2, {}),
        (0.5, 1, {}),
        (0.5, 1, {"signed": 0}),
        (2**-6, 12, {}),
    ],
)
def test_integers_requantise_in_every_mode(scale, bits, options):
    net = Net(4)
    outputs = every_mode(net, net.quant("x", 2**-4, 8), scale, bits, **options)
    check(net, np.tile(np.arange(-130, 130, dtype=np.float32)[:, None] / 16, 4), *outputs)


@pytest.mark.parametrize("mode", MODES)
def test_the_host_applies_an_inputs_quantiser(mode):
    net = Net(3)
    y = net.node("Neg", net.quant("x", [0.3, 0.5, 1.7], 5, zero=2, mode=mode))
    check(net, np.tile(np.arange(-60, 60, dtype=np.float32)[:, None] / 4, 3), y)


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 8])
def test_batch_norm_and_relu_merge_into_the_requantiser(bits):
    net = Net(24, seed=bits)
    total = net.dense(net.quant("x", 0.25, 4), 24, 16, 3)
    normed = net.batch_norm(total, 16)
    outputs = net.quant(normed, 4 / 2**bits, bits), net.quant(net.node("Relu", normed), 4 / 2**bits, bits, signed=0)
    module = check(net, net.normal(150, 24), *outputs)
    assert str(module).count("la.generic") == 1


def test_both_versions_of_trunc():
    x = np.tile(np.arange(-130, 130, dtype=np.float32)[:, None] / 4, 2)
    net = Net(2)
    q = net.quant("x", 0.25, 8)
    check(net, x, *(net.node(f"{DOMAIN}.Trunc", q, 0.25, 0, 8, 5, rounding_mode=mode) for mode in MODES[:3]))
    net = Net(2)
    q, trunc = net.quant("x", 0.25, 8), f"{DOMAIN}.Trunc"
    check(net, x, *(net.node(trunc, q, 0.25, 4, 8, 1, 5, rounding_mode="ROUND", signed=s, narrow=s) for s in (0, 1)))


@pytest.mark.parametrize("domain", ["finn.custom_op.general", "onnx.brevitas"])
def test_older_domains_need_no_import(domain):
    net = Net(5)
    y, x = net.quant("x", 0.25, 3), net.normal(4, 5)
    assert_same(interpreted(dfc.load(net.model(y, domain=domain)), x), net.expected(x, y))


def test_what_has_no_integer_form_stays_in_float():
    net = Net(6)
    hidden = net.node("MatMul", net.quant("x", 0.25, 5), net.normal(6, 4))
    y = net.dense(net.quant(net.node("Tanh", hidden), 0.125, 4), 4, 3, 3)
    module = check(net, net.normal(30, 6), y, integers=False)
    assert 'la.map "tanh"' in str(module)


def test_skip_connections_products_and_leaky_relu():
    net = Net(8)
    x = net.quant("x", 0.125, 6)
    hidden = net.quant(net.node("LeakyRelu", net.dense(x, 8, 8, 4), alpha=0.25), 0.5, 5)
    joined = net.node("Concat", net.node("Add", hidden, x), net.node("Mul", hidden, x), net.node("Abs", x), axis=1)
    check(net, net.normal(40, 8), net.quant(net.dense(joined, 24, 4, 2, scale=[1, 0.5, 2, 0.25]), 0.5, 8))


def test_quantize_linear_with_clip_zero_points_and_an_axis():
    net = Net(6)
    scale, zero = np.float32([0.5, 0.25, 1, 0.125]), np.uint8([3, 0, 7, 4])
    x = net.node("DequantizeLinear", net.node("QuantizeLinear", "x", 0.125, np.uint8(127)), 0.125, np.uint8(127))
    weights = net.node("DequantizeLinear", net.rng.integers(-7, 8, (6, 4), np.int8), scale, np.int8([0, 1, 0, -2]))
    levels = net.node(
        "Clip", net.node("QuantizeLinear", net.node("MatMul", x, weights), scale, zero), *np.uint8([1, 14])
    )
    y, inputs = net.node("DequantizeLinear", levels, scale, zero), np.float32(net.rng.integers(-9, 9, (60, 6)) / 16)
    expected = reference(net.model(y), {"x": inputs[:, None]})
    assert_same(interpreted(dfc.load(net.model(y)), inputs), expected)
    design = dfc.compile(net.model(y), target="hls")
    assert_same(design.run({"x": inputs}), expected)
    assert not has_floats(design)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda net: net.quant("x", 0, 4), "cannot be zero"),
        (lambda net: net.quant("x", np.inf, 4), "must be finite"),
        (lambda net: net.quant("x", 1, 2.5), "whole number from 1 to 64"),
        (lambda net: net.quant("x", 1, [1, 2]), "cannot be mixed"),
        (lambda net: net.quant("x", 1, 4, mode="STOCHASTIC"), "unknown rounding_mode"),
        (lambda net: net.quant("x", [1, 2, 3], 4), "do not broadcast"),
        (lambda net: net.quant("x", "x", 4), "known at compile time"),
        (lambda net: net.node(f"{DOMAIN}.Quant", "x", 1, 0, 4, training=1), "attribute 'training'"),
        (lambda net: net.node(f"{DOMAIN}.FloatQuant", "x", 1, 4, 3, 7, 448), "not supported"),
        (lambda net: net.node("QuantizeLinear", "x", 1, np.int32(0)), "only integers of up to 16 bits"),
    ],
)
def test_a_bad_quantiser_is_refused(build, message):
    net = Net(2)
    with pytest.raises(SourceError, match=message):
        dfc.load(net.model(build(net)))
