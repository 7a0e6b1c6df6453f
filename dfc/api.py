"""The public API. The compiler is imported only when it is needed, since running a project does without it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from dfc.hardware.target import Target
from dfc.runtime.data import read_arrays
from dfc.runtime.project import Project, read_project
from dfc.support.arrays import Array
from dfc.support.errors import SourceError

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.dialects.builtin import ModuleOp

Source: TypeAlias = "str | PathLike[str] | ModuleOp | ModelProto"


class Design(Project):
    """A project, with the IR that it was printed from."""

    def __init__(self, files: Mapping[str, bytes], module: ModuleOp) -> None:
        super().__init__(files)
        self.module = module


def load(source: Source, *, reloadable: bool = False, state: Mapping[str, str] | None = None) -> ModuleOp:
    """The IR of an .onnx, .dfc or .mlir file or of an ONNX model, or a copy of a module.

    With `reloadable`, ONNX weights become params. `state` names inputs to carry on the chip, each with the output
    that is its next value.
    """
    from xdsl.dialects.builtin import ModuleOp

    from dfc.dialects.verify import verify
    from dfc.frontends import read_source

    if isinstance(source, str | PathLike):
        module = read_source(Path(source), reloadable)
    elif isinstance(source, ModuleOp):
        if reloadable:
            raise SourceError("reloadable applies to ONNX weights; in a module, write la.param")
        module = source.clone()
    else:
        from dfc.frontends.onnx import import_model

        module = import_model(source, "model", reloadable)
    verify(module)
    if state:
        from dfc.frontends.state import carry_state

        carry_state(module, state)
    return module


def compile(
    source: Source,
    *,
    target: str,
    device: str | None = None,
    vitis: str | None = None,
    clock: float | None = None,
    goal: str | None = None,
    max_tiles: int | None = None,
    max_dsp: int | None = None,
    max_interval: int | None = None,
    max_utilisation: int | None = None,
    reloadable: bool = False,
    state: Mapping[str, str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Design:
    """Compile for "aie" or "hls". The options are those of `dfc compile`; `progress` hears the name of each step."""
    from dfc import pipelines
    from dfc.dialects.verify import verify
    from dfc.lowering import lower

    limits = {
        "max_tiles": max_tiles,
        "max_dsp": max_dsp,
        "max_interval": max_interval,
        "max_utilisation": max_utilisation,
    }
    chosen = Target.of(kind=target, device=device, vitis=vitis, clock=clock, goal=goal, **limits)
    reference = load(source, reloadable=reloadable, state=state)
    module = reference.clone()
    pipelines.run(module, pipelines.for_target(chosen, module), progress)
    verify(module)
    vectorised = any(op.dialect_name() == "kernel" for op in reference.walk())
    return Design(lower(module, None if vectorised else reference), module)


def open_project(folder: str | PathLike[str]) -> Project:
    """A project as it now is on disk, edits included."""
    return Project(read_project(Path(folder)))


def read_params(path: str | PathLike[str], project: Project) -> dict[str, Array]:
    """New values for a project's params, from an .npz file or from a retrained copy of its ONNX model."""
    path, params = Path(path), project.manifest.params
    if path.suffix.lower() != ".onnx":
        return read_arrays(path, params[0].name if len(params) == 1 else None)
    from dfc.frontends.onnx.reload import weights_of

    return weights_of(path, {param.name: param.origin for param in params})


@dataclass(frozen=True)
class Point:
    """A design on the Pareto front, with the options of `compile` that give it. Its figures are modelled."""

    latency_cycles: int
    interval_cycles: int
    resources: dict[str, int]
    area: float
    options: dict[str, Any]


def explore(
    source: Source,
    *,
    target: str,
    reloadable: bool = False,
    state: Mapping[str, str] | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> list[Point]:
    """The designs that no other beats in latency, interval and area at once, smallest first."""
    from dfc import pipelines
    from dfc.passes.tile.front import pareto_front
    from dfc.passes.tile.ranking import area

    base = Target.of(kind=target, **options)
    module = load(source, reloadable=reloadable, state=state)
    pipelines.run(module, pipelines.named("dfc-prepare"))
    return [
        Point(
            figures.latency,
            figures.interval,
            figures.resources,
            area(figures, base),
            {key: value for key, value in asdict(found).items() if value is not None and key != "kind"},
        )
        for found, figures in pareto_front(module, base, progress)
    ]
