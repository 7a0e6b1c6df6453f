"""Constants from NumPy files."""

from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from dfc.frontends.language.source import unknown
from dfc.frontends.language.values import rounded
from dfc.runtime.data import MALFORMED
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FILE_BYTES, check_shape


def load_array(path: Path, key: str | None) -> Array:
    """The array in a .npy file, or the one called `key` in a .npz file, as f32 or c64."""
    try:
        array = _read(path, key)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror or error}") from None
    except (*MALFORMED, MemoryError):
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
        size = max(member.file_size for member in content.zip.infolist() if member.filename in (key, f"{key}.npy"))
        if size > MAX_FILE_BYTES:
            raise SourceError(f"'{key}' in {path} has over {MAX_FILE_BYTES:,} bytes")
        return np.asarray(content[key])
