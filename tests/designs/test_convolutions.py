"""Convolutional networks and embeddings as emitted code, and the shape of their designs."""

from math import prod

import numpy as np
import pytest
from frontends.onnx_models import assert_close, model, normal, reference

import dfc
from benchmarks.cnns import plain_cnn, random_cnn, samples
from dfc import pipelines
from dfc.analysis.design import DesignModel
from dfc.dialects import kernel, la
from dfc.dialects.common import ints, ops_in, shape_of


def checked(source, **options):
    design, inputs = dfc.compile(source, **options), samples(source, 3)
    assert_close(design.run(inputs), reference(source, inputs))
    return design


def arrays(design, label):
    return [op for op in design.module.walk() if isinstance(op, kernel.ArrayOp) and op.label.data == label]


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (7, {"target": "hls", "max_dsp": 60}),
        (13, {"target": "hls", "goal": "area"}),
        (12, {"target": "aie", "goal": "throughput", "max_tiles": 6}),
        (13, {"target": "aie", "max_tiles": 3, "reloadable": True}),
    ],
)
def test_random_networks(seed, options):
    checked(random_cnn(seed), **options)


def test_hls_layers_overlap_and_keep_only_lines():
    """The strided layer takes 4 pixels in 18 steps, and the unpadded one skips the border, so neither pace is whole."""
    text = """(float[1,2,48,10] x) => (y) {
        a = Conv(x, u) b = Conv<pads=[1,1,1,1], strides=[2,2]>(a, v) y = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(b)
    }"""
    design = checked(model(text, u=normal(4, 2, 3, 3), v=normal(4, 4, 3, 3)), target="hls", max_dsp=150)
    assert max(prod(shape_of(op.result)) for op in arrays(design, "received")) <= 8 * (8 * 4)
    assert not arrays(design, "positions")
    assert design.report["latency_cycles"] < 1.2 * design.report["interval_cycles"]
    assert design.report["interval_cycles"] == DesignModel(design.module).network.busiest.trace.cycles


def test_a_layer_with_fewer_steps_than_beats_idles_between_them():
    text = """(float[1,32,8,2] x) => (y) {
        t = Transpose<perm=[0,3,1,2]>(x) y = Conv<pads=[1,1,1,1], strides=[2,2]>(t, u)
    }"""
    source = model(text, u=normal(2, 2, 3, 3))
    module, inputs = dfc.load(source), samples(source, 3)
    pipelines.run(module, pipelines.named("dfc-prepare"))
    ops_in(module.body.block, la.GenericOp)[0].unroll = ints([1, 1, 2, 3, 3, 2])
    design = dfc.compile(module, target="hls")
    assert_close(design.run(inputs), reference(source, inputs))
    assert prod(shape_of(arrays(design, "received")[0].result)) <= 4 * (8 * 2)


def test_hls_folds_down_to_one_multiplier():
    report = checked(plain_cnn(8, [2, 4, 4]), target="hls", max_dsp=3).report
    products = 64 * 4 * 18 + 16 * 4 * 36 + 160
    assert report["resources"]["dsp"] == 3
    assert products <= report["latency_cycles"] < 1.1 * products


def test_an_image_larger_than_a_tile_is_cut_into_bands_and_moves_by_vectors():
    text = """(float[1,1,36,30] x) => (y) {
        a = Conv<pads=[1,1,1,1]>(x, u) b = Conv<pads=[1,1,1,1], group=8>(a, v) c = Add(a, b) y = GlobalAveragePool(c)
    }"""
    design = checked(model(text, u=normal(8, 1, 3, 3), v=normal(8, 1, 3, 3)), target="aie", max_tiles=8)
    assert design.report["resources"]["cores"] > 1
    assert not any(isinstance(op, kernel.MoveOp) for op in design.module.walk())


def test_aie_cores_divide_the_channels_of_a_wide_layer():
    source = model(
        "(float[1,32,2,4] x) => (y) { a = Conv<pads=[1,1,1,1]>(x, u) b = Relu(a) y = Conv(b, v) }",
        u=normal(32, 32, 3, 3) / 16,
        v=normal(8, 32, 1, 1) / 4,
    )
    assert checked(source, target="aie", max_tiles=5).report["resources"]["cores"] > 2


def test_one_core_convolves_near_its_peak():
    report = dfc.compile(plain_cnn(8, [3, 16, 16]), target="aie", max_tiles=1).report
    products = 64 * 16 * 27 + 16 * 16 * 144 + 640
    assert report["latency_cycles"] < 1.25 * products / 8


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_an_embedding_clamps_its_index(target):
    table, bias = normal(37, 5), normal(5)
    source = model("(int64[3] i) => (y) { e = Gather(table, i) y = Add(e, bias) }", table=table, bias=bias)
    indices = np.array([[0, 36, 17], [-1, -37, -20], [37, 64, 2**31 - 1], [-38, -1000, -(2**31)]])
    rows = [[0, 36, 17], [36, 0, 17], [36, 36, 36], [0, 0, 0]]
    design = dfc.compile(source, target=target, goal="area")
    assert_close(design.run({"i": indices}), {"y": table[rows] + bias})
    assert target == "aie" or design.report["interval_cycles"] <= 3 * 5


def test_the_language_convolves_as_onnx_does(tmp_path):
    weights = {"table": normal(9, 4), "w": normal(6, 2, 3), "b": normal(6)}
    np.savez(tmp_path / "w.npz", **weights)
    (tmp_path / "net.dfc").write_text("""
        input i: i32[12]
        x = transpose(take(load("w.npz", "table"), i))
        c = conv(x, load("w.npz", "w"), load("w.npz", "b"), padding="causal", dilation=2, groups=2)
        p = avg_pool(pad(c, [1], [2], mode="reflect"), [3], stride=2, padding=1)
        output y = concat(max(p, -1), mean(max_pool(c, [5], padding=[0, 3]), -1))
    """)
    text = """(int32[1,12] i) => (y) {
        e = Gather(table, i) x = Transpose<perm=[0,2,1]>(e) c = Conv<pads=[4,0], dilations=[2], group=2>(x, w, b)
        r = Pad<mode="reflect">(c, pads) p = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1]>(r)
        q = MaxPool<kernel_shape=[5], strides=[5], pads=[0,3]>(c)
        s = GlobalMaxPool(p) t = GlobalAveragePool(q) y = Concat<axis=1>(s, t)
    }"""
    i = np.random.default_rng(0).integers(-9, 9, (3, 1, 12), np.int32)
    expected = reference(model(text, **weights, pads=[0, 0, 1, 0, 0, 2]), {"i": i})["y"].reshape(3, 12)
    assert_close(dfc.compile(tmp_path / "net.dfc", target="hls", max_dsp=40).run({"i": i[:, 0]}), {"y": expected})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("conv(x, [[1, 2]])", "filters have the axes"),
        ('conv(x, [[[1], [2]]], padding="full")', 'not "full"'),
        ("conv(x, [[[1], [2]]], stride=[1, 2])", "expected 1 positive strides"),
        ("max_pool(x, [2, 2])", "needs 3 or 4 axes"),
        ("pad(x, [1], [1, 1])", "are not widths"),
        ('pad(x, [1], [1], mode="edge", value=1)', "takes a value"),
    ],
)
def test_the_language_names_a_bad_argument(tmp_path, call, cause):
    (tmp_path / "bad.dfc").write_text(f"input x: f32[2, 8]\noutput y = {call}")
    with pytest.raises(dfc.SourceError, match=rf"(?s)bad.dfc:2:12.*{cause}"):
        dfc.load(tmp_path / "bad.dfc")
