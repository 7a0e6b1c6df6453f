"""The API for a project on disk. It does without the compiler, and so starts fast."""

from os import PathLike
from pathlib import Path

from dfc.runtime.data import read_arrays
from dfc.runtime.folder import as_written
from dfc.runtime.project import Project, read_project
from dfc.support.arrays import Array


def open_project(folder: str | PathLike[str]) -> Project:
    """A project as it now is on disk, edits included."""
    files = read_project(Path(folder))
    kernels = {name: content for name, content in files.items() if name.startswith("src/kernels/")}
    return Project(files, edited=not as_written(Path(folder), kernels))


def read_params(path: str | PathLike[str], project: Project) -> dict[str, Array]:
    """New values for a project's params, from an .npz file or from a retrained copy of its ONNX model."""
    path, params = Path(path), project.manifest.params
    if path.suffix.lower() != ".onnx":
        return read_arrays(path, params[0].name if len(params) == 1 else None)
    from dfc.frontends.onnx.reload import weights_of

    return weights_of(path, {param.name: param.origin for param in params})
