"""Complex numbers and narrow integers, in emitted code, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.signal import lfilter

import dfc
from dfc.interpreter import interpret
from dfc.support.errors import ProjectError

RNG = np.random.default_rng(0)


def noise(*shape):
    return (RNG.standard_normal(shape) + 1j * RNG.standard_normal(shape)).astype(np.complex64)


def written(folder, text, **constants):
    np.savez(folder / "data.npz", **constants)
    (folder / "design.dfc").write_text(text)
    return folder / "design.dfc"


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_ports_params_states_and_filters(tmp_path, target):
    text = """
        input x: c64[6]
        input adc: i16[6]
        param w = load("data.npz", "w")
        state phase: c64 = 1
        next phase = phase * (0.6 + 0.8j)
        output y = w @ fir(x * phase + adc / 8192, load("data.npz", "taps"))
    """
    w, taps, x, adc = noise(2, 6), noise(3), noise(5, 6), RNG.integers(-8192, 8192, (5, 6))
    design = dfc.compile(written(tmp_path, text, w=0 * w + 1j, taps=taps), target=target, goal="area")
    design.write(tmp_path / "out")
    project = dfc.open_project(tmp_path / "out")
    assert [(t.shape, t.dtype) for t in project.manifest.inputs] == [((6,), "complex64"), ((6,), "int16")]
    y = project.run({"x": x, "adc": adc}, {"w": w})["y"]
    mixed = x * (0.6 + 0.8j) ** np.arange(5)[:, None] + adc / 8192
    assert y.dtype == np.complex64
    np.testing.assert_allclose(y, lfilter(taps, 1, mixed.ravel()).reshape(5, 6) @ w.T, atol=1e-4)
    with pytest.raises(ProjectError, match="'adc' holds 32768, which int16 cannot"):
        project.run({"x": x, "adc": adc * 0 + 32768})
    with pytest.raises(ProjectError, match="'adc' holds complex64; it must hold real numbers"):
        project.run({"x": x, "adc": x})


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_magnitudes_and_quotients_span_the_range_of_f32(tmp_path, target):
    text = "input a: c64[8]\ninput b: c64[8]\noutput size = abs(a)\noutput ratio = a / b"
    scales = np.float32([1e-36, 1e-25, 1e-15, 1, 1e14, 1e16, 1e25, 1e37])
    a, b = noise(4, 8) * scales, noise(4, 8) * scales
    a[0, 3] = 0
    got = dfc.compile(written(tmp_path, text), target=target, goal="area").run({"a": a, "b": b})
    np.testing.assert_allclose(got["size"], abs(a.astype(complex)), 2e-6)
    np.testing.assert_allclose(got["ratio"], a.astype(complex) / b, 2e-6)


EXPRESSIONS = {
    "r + 1j * r[::-1]": lambda x, r: r + 1j * r[::-1],
    "2 - x / r": lambda x, r: 2 - x / r,
    "r / x - -x": lambda x, r: r / x + x,
    "x * (1 + 2j) / (3 - 1j)": lambda x, r: x * (1 + 2j) / (3 - 1j),
    "real(x) + imag(conj(x)) + imag(r)": lambda x, r: x.real - x.imag,
    "concat(x[1], r, [1j, 2])": lambda x, r: np.r_[x[1], r, 1j, 2],
    "transpose(reshape(x, [4, 4])) @ x[0, :4]": lambda x, r: x.reshape(4, 4).T @ x[0, :4],
    "dot(r, x[0]) + sum(x)": lambda x, r: r @ x[0] + x.sum(),
    "upsample(x, 2)": lambda x, r: np.kron(x, [1, 0]),
    "window(x, 10)": lambda x, r: np.c_[np.zeros((2, 2)), x],
    "fir(r, [1j, 2j])": lambda x, r: lfilter([1j, 2j], 1, r),
    "fir(x, r)": lambda x, r: lfilter(r, 1, x),
    "polyphase(x, concat(r, x[0]))": lambda x, r: x * x[0],
    "fft(x)": lambda x, r: np.fft.fft(x),
    "fft(r)": lambda x, r: np.fft.fft(r),
    "ifft(x)": lambda x, r: np.fft.ifft(x),
    "rfft(r)": lambda x, r: np.fft.rfft(r),
}


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions_read_as_numpy(tmp_path, expression):
    module = dfc.load(written(tmp_path, f"input x: c64[2, 8]\ninput r: f32[8]\noutput y = {expression}"))
    x, r = noise(2, 8), noise(8).real
    wanted = EXPRESSIONS[expression](x, r)
    (y,) = interpret(module, {"x": x[None], "r": r[None]})["y"]
    assert (y.shape, np.iscomplexobj(y)) == (wanted.shape, np.iscomplexobj(wanted))
    np.testing.assert_allclose(y, wanted, 1e-5, 1e-5)
