"""Data files, and checking arrays against a design's tensors."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from dfc.runtime.folder import write_file
from dfc.runtime.manifest import Tensor
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError
from dfc.support.frames import RUN_TIME

MALFORMED = (ValueError, EOFError, OverflowError, RuntimeError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)
"""What NumPy raises for a damaged file."""


def read_arrays(path: Path, only_name: str | None = None) -> dict[str, Array]:
    """The arrays of an .npz file. If only one name is possible, an .npy file will do."""
    try:
        found = np.load(path)
        if not isinstance(found, np.ndarray):
            with found:
                return {name: np.asarray(found[name]) for name in found.files}
    except OSError as error:
        raise ProjectError(f"cannot read it: {error.strerror or error}", str(path)) from None
    except MemoryError:
        raise ProjectError("its arrays do not fit in memory, or it is damaged", str(path)) from None
    except MALFORMED as error:
        if str(error).startswith("Object arrays"):
            raise ProjectError("it holds pickled objects, which dfc never loads; save numbers", str(path)) from None
        raise ProjectError("not an .npz file of numeric arrays, or a damaged one", str(path)) from None
    if only_name is None:
        raise ProjectError("it holds one array without a name; save the arrays by name, with numpy.savez", str(path))
    return {only_name: found}


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    # numpy.savez would take a tensor called "file" or "allow_pickle" for its own argument.
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    write_file(path, content.getvalue())


def invocations_in(inputs: Mapping[str, Any]) -> int | None:
    """Going by data that are yet to be checked. None if they are plainly wrong."""
    try:
        return max(map(len, inputs.values()), default=1)
    except (TypeError, AttributeError):
        return None


def check_names(given: Sequence[str], tensors: Sequence[Tensor], what: str, complete: bool) -> None:
    names = [tensor.name for tensor in tensors]
    if not all(isinstance(name, str) for name in cast("Sequence[object]", given)):
        raise ProjectError(f"give each {what} by name, in a dict")
    problems = [f"'{name}' is missing" for name in names if complete and name not in given]
    problems += [f"there is no {what} '{name}'" for name in given if name not in names and (problems or not complete)]
    if problems:
        listed = ", ".join(f"'{name}'" for name in names[:12]) + ", ..." * (len(names) > 12)
        raise ProjectError(f"{'; '.join(problems[:4])}; the design's {what}s are {listed or 'none'}")


def checked_samples(given: Mapping[str, ArrayLike], tensors: Sequence[Tensor], what: str) -> dict[str, Array]:
    """An array for each tensor, with a leading axis of invocations."""
    check_names(list(given), tensors, what, complete=True)
    return {tensor.name: converted(given[tensor.name], tensor, leading=True) for tensor in tensors}


def checked_params(given: Mapping[str, ArrayLike], params: Sequence[Tensor]) -> dict[str, Array]:
    """Copies of the values for any of the params."""
    check_names(list(given), params, "param", complete=False)
    return {t.name: converted(given[t.name], t, leading=False).copy() for t in params if t.name in given}


def converted(values: ArrayLike, tensor: Tensor, leading: bool) -> Array:
    """`values` in the tensor's type and shape; with `leading`, after an axis of invocations."""
    try:
        array, shape = np.asarray(values), tensor.shape
    except ValueError:
        raise ProjectError(f"'{tensor.name}' has rows of different lengths") from None
    kind = np.dtype(tensor.dtype).kind
    if array.dtype.kind not in "fiub" + kind:
        wanted = "numbers" if kind == "c" else "real numbers"
        raise ProjectError(f"'{tensor.name}' holds {array.dtype}; it must hold {wanted}")
    # A batch axis of 1 may serve as the axis of invocations.
    if leading and shape[:1] == (1,) and array.ndim == len(shape) and array.shape[1:] == shape[1:]:
        array = array[:, None]
    if shape[:1] == (RUN_TIME,) and array.shape[leading + 1 :] == shape[1:] and array.ndim > leading:
        shape = array.shape[leading:]
    if array.shape[leading:] != shape or array.ndim != len(shape) + leading:
        wanted = ", ".join(["invocations"] * leading + ["length" if n == RUN_TIME else str(n) for n in shape])
        raise ProjectError(f"'{tensor.name}' has shape {list(array.shape)}, but must have [{wanted}]")
    with np.errstate(all="ignore"):
        result = np.array(array, tensor.dtype, copy=None, order="C")
    lost = np.isinf(result) & np.isfinite(array) if kind in "fc" else result != array
    if result.dtype != array.dtype and lost.any():
        raise ProjectError(f"'{tensor.name}' holds {array[lost].flat[0]}, which {tensor.dtype} cannot")
    return result
