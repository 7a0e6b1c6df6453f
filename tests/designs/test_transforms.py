"""Transforms and filter banks on bands of AI Engine cores and in HLS, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.signal import firwin, lfilter

import dfc
from benchmarks.random_programs import assert_close
from dfc import pipelines
from dfc.analysis.reader import read_graph
from dfc.hardware.target import Target
from dfc.passes.tile.aie.pipelines import pipeline_candidates
from dfc.passes.tile.wiring import write_wiring


def noise(*shape, complex_=False):
    planes = np.random.default_rng(0).standard_normal((2, *shape)).astype(np.float32)
    return (planes[0] + 1j * planes[1]).astype(np.complex64) if complex_ else planes[0]


def compiled(folder, text, taps=(), target="aie", **options):
    np.save(folder / "taps.npy", np.asarray(taps, np.float32))
    (folder / "design.dfc").write_text(text.replace("TAPS", 'load("taps.npy")'))
    return dfc.compile(folder / "design.dfc", target=target, **options)


def polyphase(frames, taps):
    rows = np.reshape(taps, (-1, frames.shape[-1]))
    padded = np.concatenate([np.zeros((len(rows) - 1, *frames.shape[1:])), frames])
    return sum(row * padded[n : n + len(frames)] for n, row in enumerate(rows))


def fir(blocks, taps):
    stream = np.moveaxis(blocks, 0, -2)
    return np.moveaxis(lfilter(taps, 1, stream.reshape(*stream.shape[:-2], -1)).reshape(stream.shape), -2, 0)


def assert_near(got, expected):
    assert_close(
        {"y": np.stack([got.real, got.imag]) / np.abs(expected).max()},
        {"y": np.stack([expected.real, expected.imag]) / np.abs(expected).max()},
    )


def test_no_pipeline_is_proposed_twice(tmp_path):
    (tmp_path / "design.dfc").write_text("input x: c64[64]\noutput y = fft(x)")
    module = dfc.load(tmp_path / "design.dfc")
    pipelines.run(module, pipelines.named("dfc-prepare"))
    target = Target.of(kind="aie")
    candidates = pipeline_candidates(read_graph(module.body.block), target)
    designs = [str(write_wiring(candidate.plan(), target)) for candidate in candidates]
    assert len(designs) == len(set(designs)) > 1


def kernels(design, folder):
    design.write(folder / "out")
    return "".join(path.read_text() for path in (folder / "out").rglob("*.cc"))


def test_a_transform_on_one_core_streams_and_never_gathers(tmp_path):
    design = compiled(tmp_path, "input x: c64[512]\noutput y = fft(x)", goal="throughput", max_tiles=1)
    x = noise(2, 512, complex_=True)
    assert_near(design.run({"x": x})["y"], np.fft.fft(x))
    multiply_adds = 6 * 256 * 9 // 8
    assert design.report["interval_cycles"] < 1.6 * multiply_adds
    assert "gathered" not in kernels(design, tmp_path)


def test_a_bank_faster_than_one_port_runs_in_lanes(tmp_path):
    taps, x = noise(3 * 256), noise(4, 256, complex_=True)
    design = compiled(
        tmp_path, "input x: c64[256]\noutput y = ifft(polyphase(x, TAPS))", taps, goal="area", max_interval=240
    )
    assert design.report["resources"]["plio_in"] >= 3
    assert_near(design.run({"x": x})["y"], np.fft.ifft(polyphase(x, taps)))


def test_symmetric_taps_are_stored_once(tmp_path):
    taps, x, text = firwin(512 * 10, 1 / 512), noise(11, 512), "input x: f32[512]\noutput y = polyphase(x, TAPS)"
    taps = taps + taps[::-1]
    design = compiled(tmp_path, text, taps, goal="area")
    assert_near(design.run({"x": x})["y"], polyphase(x, taps))
    assert design.report["resources"]["tiles"] == 1
    assert compiled(tmp_path, text, noise(5120), goal="area").report["resources"]["tiles"] == 2


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_a_spectrometer_sums_the_power_of_long_filters(tmp_path, target):
    text = """
        input x: f32[3, 128]
        state total: f32[3, 65]
        bins = rfft(polyphase(x, TAPS))
        output y = total + real(bins) * real(bins) + imag(bins) * imag(bins)
        next total = y
    """
    taps, x = noise(19 * 128), noise(21, 3, 128)
    design = compiled(tmp_path, text, taps, target, goal="area", max_interval=1000)
    assert_near(design.run({"x": x})["y"], np.cumsum(np.abs(np.fft.rfft(polyphase(x, taps))) ** 2, 0))
    assert "gathered" not in kernels(design, tmp_path)


def test_the_shortest_transforms(tmp_path):
    design = compiled(tmp_path, "input x: c64[3, 8]\ninput r: f32[8]\noutput y = ifft(x)\noutput z = rfft(r)")
    x, r = noise(2, 3, 8, complex_=True), noise(2, 8)
    got = design.run({"x": x, "r": r})
    assert_near(got["y"], np.fft.ifft(x))
    assert_near(got["z"], np.fft.rfft(r))


def test_each_filter_of_several_receivers_runs_near_its_peak(tmp_path):
    taps, x = noise(16), noise(3, 4, 256)
    design = compiled(tmp_path, "input x: f32[4, 256]\noutput y = fir(x, TAPS)", taps, goal="throughput", max_tiles=2)
    assert_near(design.run({"x": x})["y"], fir(x, taps))
    assert design.report["interval_cycles"] < 1.25 * 4 * 256 * 16 / 8 / 2


def test_a_filter_feeds_a_transform(tmp_path):
    taps, x = noise(9), noise(3, 2, 256)
    design = compiled(tmp_path, "input x: f32[2, 256]\noutput y = rfft(fir(x, TAPS))", taps, goal="area")
    assert_near(design.run({"x": x})["y"], np.fft.rfft(fir(x, taps)))


def test_hls_transforms_a_sample_in_each_cycle_with_one_butterfly_a_stage(tmp_path):
    design = compiled(tmp_path, "input x: c64[256]\noutput y = fft(x)", target="hls", goal="area", max_interval=256)
    assert design.report["resources"]["dsp"] <= 8 * (4 * 3 + 6 * 2)


@pytest.mark.parametrize(("target", "needed"), [("aie", "27,962,026"), ("hls", "25,165,824")])
def test_a_transform_that_cannot_fit_is_refused_with_its_size(tmp_path, target, needed):
    with pytest.raises(dfc.FitError, match=rf"design.dfc:2.*1,048,576 points needs at least {needed} bytes"):
        compiled(tmp_path, "input x: c64[1048576]\noutput y = fft(x)", target=target)
