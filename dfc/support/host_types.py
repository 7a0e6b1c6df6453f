"""The types that a port or a param may have on the host. The device holds 32-bit words only."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dfc.support.arrays import Array, Shape
from dfc.support.rounding import Format

COMPLEX = "complex64"
HOST_TYPES = (COMPLEX, "int8", "int16", "uint8", "uint16", "uint32")
"""A complex number is a last axis of two floats. An integer is an int32, which keeps a uint32's bits."""


def word_type(dtype: DTypeLike) -> np.dtype[np.generic]:
    return np.dtype(np.float32 if np.dtype(dtype).kind in "fc" else np.int32)


def word_shape(shape: Shape, dtype: DTypeLike) -> Shape:
    return (*shape, 2) if np.dtype(dtype).kind == "c" else shape


def host_shape(shape: Shape, dtype: DTypeLike) -> Shape:
    return shape[:-1] if np.dtype(dtype).kind == "c" else shape


def to_words(values: ArrayLike, dtype: DTypeLike, known: Format | None = None) -> Array:
    if known is not None:
        return known.encode(to_words(values, dtype))
    array = np.asarray(values, dtype)
    if array.dtype.kind == "c":
        return np.ascontiguousarray(array[..., None]).view(np.float32)
    return array.astype(word_type(dtype), copy=False)


def from_words(words: Array, dtype: DTypeLike, known: Format | None = None) -> Array:
    """An integer that the host's type cannot hold wraps, as in NumPy."""
    words = words if known is None else known.decode(words)
    if np.dtype(dtype).kind == "c":
        return np.ascontiguousarray(words).view(np.complex64)[..., 0]
    return words.astype(dtype, copy=False)
