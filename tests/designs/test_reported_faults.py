"""Kinds of fault that users of similar compilers have reported. Each test's docstring says which it rules out.

Those of quantised models are in tests/quantised.
"""

from pathlib import Path

import numpy as np
import pytest
from frontends.onnx_models import assert_close, model, normal, reference

import dfc
from benchmarks.cnns import samples
from dfc.dialects import stream
from dfc.dialects.common import ints, ints_of

each_target = pytest.mark.parametrize("options", [{"target": "aie", "max_tiles": 3}, {"target": "hls", "max_dsp": 200}])

COVERED_ELSEWHERE = {
    "a GRU's recurrent bias is lost": "frontends/test_onnx_recurrent.py::test_emitted_code",
    "the two kinds of GRU reset are confused": "frontends/test_onnx_recurrent.py::test_layer",
    "a layer's name is reserved, or no identifier": "frontends/test_onnx.py::test_awkward_and_colliding_names",
    "a placement needs too many DMA channels": "hardware/test_placement.py::test_a_third_buffer_takes_a_neighbours_dma",
    "placing over 100 kernels never ends": "hardware/test_placement.py::test_designs_that_fill_the_array",
    "a simulation never ends": "runtime/test_vendor_flow.py::test_make_x86sim_runs_the_graphs_own_main_and_compares",
    "a forked stream has a copy that is never read": (
        "runtime/test_vendor_flow.py::test_sequential_c_simulation_passes_with_amd_headers"
    ),
}


@pytest.mark.parametrize("fault", COVERED_ELSEWHERE)
def test_the_other_test_exists(fault):
    file, name = COVERED_ELSEWHERE[fault].split("::")
    assert f"def {name}(" in (Path(__file__).parents[1] / file).read_text()


def check(source, inputs, options):
    found = dfc.compile(source, **options).run(inputs)
    assert_close(found, reference(source, inputs))
    return found


@each_target
def test_one_dimensional_layers(options):
    """A Conv with no `strides` stops the import; dilation is dropped; 1-D average pooling fails; a residual graph that
    states no shapes is left without them; layer sizes come out empty when the weights are listed among the inputs.
    """
    text = """(float[1,2,17] x, float[3,2,2] u, float[3,3,3] v, float[15,4] w) => (y) {
        a = Conv(x, u) b = Conv<dilations=[4], pads=[8,0]>(a, v) c = Add(a, b)
        d = AveragePool<kernel_shape=[3], strides=[3]>(c) e = Flatten(d) y = MatMul(e, w)
    }"""
    source = model(text, u=normal(3, 2, 2), v=normal(3, 3, 3), w=normal(15, 4))
    check(source, samples(source, 3), options)


@each_target
def test_flatten_order_and_a_wide_average(options):
    """A flatten sees the channels in the wrong order, first or last; an average of 64 large values overflows."""
    text = """(float[1,8,8,2] x) => (first, last, mean) {
        t = Transpose<perm=[0,3,1,2]>(x) a = Conv<pads=[1,1,1,1], strides=[2,4]>(t, u)
        f = Flatten(a) first = MatMul(f, w)
        b = Transpose<perm=[0,2,3,1]>(a) g = Flatten(b) last = MatMul(g, w)
        large = Add(t, offsets) mean = GlobalAveragePool(large)
    }"""
    source = model(text, u=normal(3, 2, 3, 3), w=normal(24, 2), offsets=np.float32([[[3e4]], [[-7e5]]]))
    check(source, samples(source, 3), options)


@each_target
def test_unnormalised_inputs_and_a_close_softmax(options):
    """Inputs pass a default fixed-point range; a table-based softmax changes the winning class."""
    source = model("(float[1,4] x) => (z, p) { z = MatMul(x, w) p = Softmax(z) }", w=np.eye(4, dtype=np.float32) / 64)
    x = np.float32([[40000, 40000.25, 39999.75, -40000], [3, 2.99, 3.01, -500], [-255, -254.9, -255.1, -256]])
    assert check(source, {"x": x[:, None]}, options)["p"].argmax(-1).ravel().tolist() == [1, 2, 1]


@each_target
def test_a_state_that_is_a_port(options):
    """The code for an LSTM whose state is an input and an output declares a parameter twice."""
    text = """(float[1,1,3] x, float[1,1,4] h, float[1,1,4] c) => (y, h1, c1) {
        y, h1, c1 = LSTM<hidden_size=4>(x, w, r, b, "", h, c)
    }"""
    source = model(text, w=normal(1, 16, 3), r=normal(1, 16, 4), b=normal(1, 32))
    check(source, {"x": normal(2, 1, 1, 3), "h": normal(2, 1, 1, 4), "c": normal(2, 1, 1, 4, seed=1)}, options)


def test_a_bypass_has_room_for_the_lines_that_it_skips():
    """A skip connection around convolutions hangs on the board; a tensor with two readers gives wrong results.

    The emulator bounds each FIFO at its emitted depth, so a right answer shows that the depths suffice.
    """
    text = """(float[1,2,8,12] x) => (y) {
        a = Conv(x, u) b = Conv<pads=[1,1,1,1]>(a, v) c = Conv<pads=[1,1,1,1]>(b, v) y = Add(a, c)
    }"""
    source = model(text, u=normal(2, 2, 1, 1), v=normal(2, 2, 3, 3))
    design, inputs = dfc.compile(source, target="hls", max_dsp=200), samples(source, 3)
    assert_close(design.run(inputs), reference(source, inputs))

    bypass = max(stream.channels_of(design.module), key=lambda channel: ints_of(channel.depths))
    assert 2 * 12 <= ints_of(bypass.depths)[0] < 8 * 12
    bypass.depths = ints([12])
    with pytest.raises(dfc.FitError, match="deadlock"):
        dfc.compile(design.module, target="hls")
