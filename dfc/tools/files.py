"""The data files of the commands that run a project."""

import json
import os
from collections.abc import Mapping, Sequence
from os.path import realpath
from pathlib import Path
from typing import Any

from dfc.runtime.data import read_arrays
from dfc.runtime.folder import write_file
from dfc.runtime.manifest import Tensor
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError


def check_destinations(read: Sequence[Path], *destinations: Path | None) -> None:
    """Refuse now what would otherwise fail, or lose data, only after the run."""
    written = [path for path in destinations if path is not None]
    for n, path in enumerate(written):
        if any(realpath(path) == realpath(other) for other in [*read, *written[:n]]):
            raise ProjectError("this run would overwrite a file that it also reads or writes", str(path))
        if path.is_dir() or not (folder := Path(realpath(path)).parent).is_dir():
            reason = "Is a directory" if path.is_dir() else "No such file or directory"
            raise ProjectError(f"cannot write it: {reason}", str(path))
        if not path.exists() and not os.access(folder, os.W_OK):
            raise ProjectError("cannot write it: Permission denied", str(path))


def read_tensors(path: Path, tensors: Sequence[Tensor]) -> dict[str, Array]:
    return read_arrays(path, tensors[0].name if len(tensors) == 1 else None)


def write_stats(path: Path | None, stats: Mapping[str, Any]) -> None:
    if path is not None:
        write_file(path, f"{json.dumps(stats, indent=2)}\n".encode())
