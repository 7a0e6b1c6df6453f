"""Filters, transforms and filter banks in emitted code, against NumPy and SciPy; and sample rates."""

import numpy as np
import pytest
from scipy import signal

import dfc
from dfc.analysis.signals import block_length
from dfc.tools.summary import summary

BOTH = pytest.mark.parametrize("target", ["aie", "hls"])


def written(folder, text, **constants):
    for name, values in constants.items():
        np.save(folder / f"{name}.npy", values)
    (folder / "design.dfc").write_text(text)
    return folder / "design.dfc"


@BOTH
def test_a_tone_lands_in_its_channel_and_leaks_as_the_prototype_predicts(tmp_path, target):
    branches, depth = 32, 6
    taps = signal.firwin(branches * depth, 1 / branches, window=("kaiser", 6))
    text = f'input adc: i16[{branches}]\noutput y = abs(rfft(polyphase(adc, load("taps.npy"))))'
    design = dfc.compile(written(tmp_path, text, taps=taps), target=target, goal="area")
    tones, full_scale = np.array([3, 7.3, 11.5]), 8191
    samples = np.rint(full_scale * np.cos(2 * np.pi * tones[:, None] / branches * np.arange(taps.size)))
    found = design.run({"adc": samples.reshape(-1, branches)})["y"][depth - 1 :: depth] / (full_scale / 2)
    assert found[:2].argmax(1).tolist() == [3, 7]
    for tone, channels in zip(tones, found, strict=True):
        predicted = abs(signal.freqz(taps, worN=np.arange(branches // 2 + 1) - tone, fs=branches)[1])
        np.testing.assert_allclose(channels, predicted, atol=2e-4)


@BOTH
@pytest.mark.parametrize(("frames", "depth"), [(4, 3), (2, 19)])
def test_a_block_of_several_frames(tmp_path, target, frames, depth):
    rng = np.random.default_rng(0)
    taps, x = rng.standard_normal((depth, 16)), rng.standard_normal((24, 16))
    text = f'input x: f32[{frames * 16}]\noutput y = rfft(reshape(polyphase(x, load("taps.npy"), 16), [-1, 16]))'
    design = dfc.compile(written(tmp_path, text, taps=taps.ravel()), target=target, goal="area")
    y = design.run({"x": x.reshape(-1, frames * 16)})["y"].reshape(24, -1)
    branches = [signal.lfilter(own[::-1], 1, samples) for own, samples in zip(taps.T, x.T, strict=True)]
    np.testing.assert_allclose(y, np.fft.rfft(np.transpose(branches)), atol=1e-4)


@BOTH
def test_fast_convolution_of_complex_receivers(tmp_path, target):
    rng = np.random.default_rng(0)
    x, h = (rng.standard_normal(shape) + 1j * rng.standard_normal(shape) for shape in ((3, 2, 16), 16))
    text = 'input x: c64[2, 16]\noutput y = ifft(fft(x) * fft(load("h.npy")))'
    y = dfc.compile(written(tmp_path, text, h=h), target=target, goal="area").run({"x": x})["y"]
    whole = signal.convolve(np.tile(x, 2), h[None, None])
    np.testing.assert_allclose(y, whole[..., 16:32], atol=1e-4)


def test_a_sample_rate_sets_the_interval(tmp_path):
    source = written(tmp_path, "input x: f32[2, 64]\noutput y = tanh(window(x, 64))")
    slow, fast = (dfc.compile(source, target="aie", sample_rate=rate).report for rate in (1e6, 300e6))
    assert slow["resources"]["tiles"] == 1 < fast["resources"]["tiles"]
    assert fast["samples_per_invocation"] == 64
    assert fast["samples_per_second"] == 64 * 1_250_000_000 // fast["interval_cycles"] >= 300e6
    assert "M samples a second, at 64 samples an invocation" in summary(fast)
    with pytest.raises(dfc.FitError, match=r"--sample-rate 2e\+09 \(an interval of 40 cycles\)"):
        dfc.compile(source, target="aie", sample_rate=2e9, max_tiles=1)
    with pytest.raises(dfc.FitError, match="less than a cycle"):
        dfc.compile(source, target="hls", sample_rate=1e10)


def test_only_the_signal_counts_as_samples(tmp_path):
    text = "input taps: f32[100]\ninput x: c64[3, 8]\noutput y = fir(2 * x, taps)"
    assert block_length(dfc.load(written(tmp_path, text))) == 8


@pytest.mark.parametrize("rate", [0, -5, float("nan"), float("inf"), "fast"])
def test_a_sample_rate_must_be_a_positive_number(tmp_path, rate):
    with pytest.raises(dfc.DfcError, match="--sample-rate takes a number"):
        dfc.compile(written(tmp_path, "input x: f32\noutput y = -x"), target="aie", sample_rate=rate)
