"""Constants from NumPy files."""

import zlib
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from dfc.frontends.language.source import unknown
from dfc.frontends.language.values import rounded
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_ELEMENTS, check_shape

_LARGEST_MEMBER = 16 * MAX_ELEMENTS + 4096
"""Bytes of the largest complex128 tensor, with its header."""
_MALFORMED = (ValueError, EOFError, MemoryError, OverflowError, RuntimeError, TokenError, BadZipFile, zlib.error)


def load_array(path: Path, key: str | None) -> Array:
    """The array in a .npy file, or the one called `key` in a .npz file, as f32 or c64."""
    try:
        array = _read(path, key)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror or error}") from None
    except _MALFORMED:
        raise SourceError(f"{path} is damaged, or is not a .npy or .npz file of numbers") from None
    if array.dtype.kind not in "fiubc":
        raise SourceError(f"{path} holds {array.dtype}, not numbers")
    check_shape(array.shape, "an array")
    return rounded(array)


def _read(path: Path, key: str | None) -> Array:
    # Mapping the file lets its shape be checked before its data is read.
    content: Array | NpzFile = np.load(path, mmap_mode="r", allow_pickle=False)
    if not isinstance(content, NpzFile):
        if key is not None:
            raise SourceError(f"{path} holds one array, so it takes no key")
        return content
    with content:
        if key is None or key not in content:
            cause = "a key must name the array" if key is None else unknown("key", key, content.files)
            raise SourceError(f"{cause} ({path} holds {', '.join(content.files) or 'nothing'})")
        assert content.zip is not None
        if content.zip.getinfo(f"{key}.npy").file_size > _LARGEST_MEMBER:
            raise SourceError(f"'{key}' in {path} has over {MAX_ELEMENTS:,} elements")
        return np.asarray(content[key])
