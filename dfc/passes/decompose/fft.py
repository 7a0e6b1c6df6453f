"""The core forms of the Fourier transforms: one element-wise nest for each stage of a decimation in time.

Between stages, element `[..., n, k, j]` is bin `k + radix * j` of the transform of every few samples from `n` on.
Both `n` and `j` count in bit-reversed order, so that a stage needs only the two transforms that were made last.
The first stage has a larger radix, since it needs no twiddles. Real samples give bins in conjugate pairs, so there `k`
stops at half the radix. Every stage is then regular, and the work is that of a complex transform of 5/8 the length.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from dfc.analysis.expression import Expr, literal, read
from dfc.analysis.reader import GraphReader
from dfc.dialects import dsp
from dfc.passes.decompose.la import decompose
from dfc.support.arrays import Array, numbered

_COMPLEX_RADIX, _REAL_RADIX = 4, 8
_SMALLEST_COSINE = 2.0**-27
"""Stands for zero, within rounding, so that a target may factor the cosine out of a twiddle."""

Planes = tuple[Array, Array]


def _bit_reversed(count: int) -> Array:
    return np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel()


def _stage(graph: GraphReader, bins: Sequence[Expr], like: Array) -> Planes:
    """`bins` are real and imaginary parts in turn. They make a new last axis."""
    results = graph.compute("fft", bins, like.shape)
    return np.stack(results[::2], -1), np.stack(results[1::2], -1)


def _parts(samples: Array, radix: int) -> list[Array]:
    return [part[..., _bit_reversed(part.shape[-1])] for part in np.split(samples, radix, -1)]


def _complex_start(graph: GraphReader, real: Array, imag: Array) -> Planes:
    (ar, br, cr, dr), (ai, bi, ci, di) = (map(read, _parts(plane, _COMPLEX_RADIX)) for plane in (real, imag))
    pr, pi, qr, qi = ar + cr, ai + ci, br + dr, bi + di
    ur, ui, vr, vi = ar - cr, ai - ci, br - dr, bi - di
    bins = [pr + qr, pi + qi, ur + vi, ui - vr, pr - qr, pi - qi, ur - vi, ui + vr]
    real, imag = _stage(graph, bins, ar.table)
    return real[..., None], imag[..., None]


def _real_start(graph: GraphReader, samples: Array) -> Planes:
    x, zero = list(map(read, _parts(samples, _REAL_RADIX))), literal(0)
    s, d = [x[n] + x[n + 4] for n in range(4)], [x[n] - x[n + 4] for n in range(4)]
    even, odd, p, q = s[0] + s[2], s[1] + s[3], (d[1] - d[3]) * sqrt(0.5), (d[1] + d[3]) * sqrt(0.5)
    bins = [even + odd, zero, d[0] + p, x[6] - x[2] - q, s[0] - s[2], s[3] - s[1], d[0] - p, d[2] - q, even - odd, zero]
    real, imag = _stage(graph, bins, x[0].table)
    return real[..., None], imag[..., None]


def _bins(plane: Array, radix: int) -> Array:
    return np.add.outer(numbered(plane.shape[-2:-1]), radix * _bit_reversed(plane.shape[-1]))


def _butterflies(graph: GraphReader, planes: Planes, radix: int, scale: float = 1, conjugates: bool = False) -> Planes:
    """Doubles the length of the transforms. With `conjugates`, the upper half of the bins is conjugated."""
    (ar, br), (ai, bi) = ([read(plane[..., n::2, :, :]) for n in (0, 1)] for plane in planes)
    angles = np.pi * _bins(planes[0], radix) / (radix * planes[0].shape[-1])
    cosines = np.where(np.abs(np.cos(angles)) < _SMALLEST_COSINE, _SMALLEST_COSINE, np.cos(angles))
    cos, sin = (read(graph.elements.constant(scale * values)) for values in (cosines, np.sin(angles)))
    tr, ti, like = br * cos + bi * sin, bi * cos - br * sin, ar.table
    if scale != 1:
        ar, ai = ar * scale, ai * scale
    real, imag = _stage(graph, [ar + tr, ai + ti, ar - tr, ti - ai if conjugates else ai - ti], like)
    return real.reshape(*like.shape[:-1], -1), imag.reshape(*like.shape[:-1], -1)


@decompose.register
def _(op: dsp.FftOp, graph: GraphReader, real: Array, imag: Array) -> Sequence[Array]:
    # With the planes exchanged before and after, the transform is the inverse one.
    order, scale = (1, 1.0) if op.inverse is None else (-1, 1 / real.shape[-1])
    planes = _complex_start(graph, *(real, imag)[::order])
    while (steps := planes[0].shape[-3]) > 1:
        planes = _butterflies(graph, planes, _COMPLEX_RADIX, scale if steps == 2 else 1)
    natural = np.argsort(_bins(planes[0], _COMPLEX_RADIX), axis=None)
    return [plane.reshape(real.shape)[..., natural] for plane in planes[::order]]


@decompose.register
def _(op: dsp.RfftOp, graph: GraphReader, samples: Array) -> Sequence[Array]:
    planes, points = _real_start(graph, samples), samples.shape[-1]
    while (steps := planes[0].shape[-3]) > 1:
        planes = _butterflies(graph, planes, _REAL_RADIX, conjugates=steps == 2)
    bins = _bins(planes[0], _REAL_RADIX).ravel()
    firsts = np.unique(np.minimum(bins, points - bins), return_index=True)[1]
    return [plane.reshape(*samples.shape[:-1], -1)[..., firsts] for plane in planes]
