"""The .dfc language in float64 NumPy and SciPy. Its expressions are Python's too, so `eval` gives their meaning."""

from collections import defaultdict

import numpy as np
from scipy import signal, special


def _outer(x, y):
    return x[..., :, None] * y[..., None, :]


def _gru(x, h, w, r, bias, reset_after=0):
    (wz, wr, wn), (rz, rr, rn) = np.split(x @ w.T + bias[: len(w)], 3, -1), np.split(h @ r.T + bias[len(w) :], 3, -1)
    update, reset, size = special.expit(wz + rz), special.expit(wr + rr), h.shape[-1]
    recurrent = reset * rn if reset_after else (reset * h) @ r[-size:].T + bias[-size:]
    return (1 - update) * np.tanh(wn + recurrent) + update * h


def _lstm(x, h, c, w, r, bias):
    i, o, f, candidate = np.split(x @ w.T + h @ r.T + bias, 4, -1)
    c = special.expit(f) * c + special.expit(i) * np.tanh(candidate)
    return special.expit(o) * np.tanh(c), c


def _conv(x, w, stride, padding):
    x = np.pad(x, [(0, 0), (padding, padding)])
    return np.array([signal.correlate(x, kernel, "valid", "direct")[0, ::stride] for kernel in w])


def _pad(x, before, after, mode):
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(*before, *after)], mode)


def _take(table, index):
    rows = np.floor(np.nan_to_num(index)).astype(int)
    return table[np.where(rows < 0, rows + len(table), rows).clip(0, len(table) - 1)] + 0 * index[:, None]


def _argmax(x, axis=None):
    return np.argmax(x, axis) + 0 * x.sum(axis) if np.isnan(x).any() else np.argmax(x, axis)


def _transform(function):
    """A NaN may reach both parts of every bin."""
    return lambda x: function(x) + 0j * x.sum(-1, keepdims=True)


_SAME = "abs sqrt exp log tanh real imag conj minimum maximum clip sum mean max dot reshape transpose"
_FUNCTIONS = {name: getattr(np, name) for name in _SAME.split()} | {
    "concat": lambda *parts, axis=-1: np.concatenate(parts, axis),
    "sigmoid": special.expit,
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, slope: np.where(x < 0, slope * x, x),
    "softmax": special.softmax,
    "take": _take,
    "upsample": lambda x, factor: np.kron(x, np.eye(factor)[0]),
    "argmax": _argmax,
    **{name: _transform(getattr(np.fft, name)) for name in ("fft", "ifft", "rfft")},
    "conv": _conv,
    "max_pool": lambda x, size: np.lib.stride_tricks.sliding_window_view(x, size[0], -1)[:, :: size[0]].max(-1),
    "pad": _pad,
    "scal": np.multiply,
    "axpy": lambda alpha, x, y: alpha * x + y,
    "rot": lambda x, y, c, s: (c * x + s * y, c * y - s * x),
    "asum": lambda x: np.abs(x).sum(-1),
    "nrm2": lambda x: np.linalg.norm(x, axis=-1),
    "iamax": lambda x: _argmax(np.abs(x), -1),
    "gemv": lambda alpha, a, x, beta, y, transpose: alpha * x @ (a if transpose else a.T) + beta * y,
    "ger": lambda alpha, x, y, a: alpha * _outer(x, y) + a,
    "gemm": lambda alpha, a, b, beta, c, transpose_b: alpha * a @ (b.mT if transpose_b else b) + beta * c,
    "elman": lambda x, h, w, r, bias: np.tanh(x @ w.T + h @ r.T + bias),
    "gru": _gru,
    "lstm": _lstm,
}


class Oracle:
    """Runs assignments. Each holds at most one signal function, whose whole stream so far is kept."""

    def __init__(self):
        self._blocks = defaultdict(list)

    def run(self, line, values):
        def stream(x, zeros=0):
            self._blocks[line].append(x)
            return np.concatenate([np.zeros((*x.shape[:-1], zeros)), *self._blocks[line]], -1)

        def window(x, length):
            return stream(x, length)[..., -length:]

        signals = {
            "fir": lambda x, taps: signal.lfilter(taps, 1, stream(x, len(taps)))[..., -x.shape[-1] :],
            "window": window,
            "polyphase": lambda x, taps: (window(x, len(taps)) * taps).reshape(*x.shape[:-1], -1, x.shape[-1]).sum(-2),
        }
        names, expression = line.split(" = ")
        with np.errstate(invalid="ignore"):
            results = eval(expression, _FUNCTIONS | signals | values)
        names = names.split(", ")
        values.update(zip(names, map(np.asarray, results if len(names) > 1 else [results]), strict=True))
