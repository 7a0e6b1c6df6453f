"""The meaning of the `dsp` ops. One with history is given its latest samples in place of its block."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dfc.dialects import dsp
from dfc.dialects.common import F32, int_of, shape_of
from dfc.interpreter.meanings import meaning
from dfc.support.arrays import Array


def latest_samples(op: dsp.HistoryOp, previous: Array | None, block: Array) -> Array:
    """The `op.span` samples that end with `block`. `previous` is what this gave in the last invocation."""
    earlier = np.zeros((*block.shape[:-1], op.span), F32) if previous is None else previous
    return np.concatenate([earlier, block], -1)[..., -op.span :]


@meaning.register
def _(op: dsp.FirOp, latest: Array, taps: Array) -> Sequence[Array]:
    filtered = [np.convolve(signal, taps, "valid") for signal in latest.reshape(-1, op.span).astype(np.float64)]
    return [np.reshape(filtered, shape_of(op.result))]


@meaning.register
def _(op: dsp.PolyphaseOp, latest: Array, taps: Array) -> Sequence[Array]:
    weighted = sliding_window_view(latest, len(taps), -1)[..., :: op.frame_length, :].astype(np.float64) * taps
    return [weighted.reshape(*weighted.shape[:-1], -1, op.frame_length).sum(-2).reshape(*latest.shape[:-1], -1)]


@meaning.register
def _(op: dsp.FftOp, real: Array, imag: Array) -> Sequence[Array]:
    bins = (np.fft.fft if op.inverse is None else np.fft.ifft)(real + 1j * imag.astype(np.float64))
    return [bins.real, bins.imag]


@meaning.register
def _(op: dsp.RfftOp, signal: Array) -> Sequence[Array]:
    bins = np.fft.rfft(signal.astype(np.float64))
    return [bins.real, bins.imag]


@meaning.register
def _(op: dsp.WindowOp, latest: Array) -> Sequence[Array]:
    return [latest]


@meaning.register
def _(op: dsp.UpsampleOp, block: Array) -> Sequence[Array]:
    result = np.zeros(shape_of(op.result), F32)
    result[..., :: int_of(op.factor)] = block
    return [result]
