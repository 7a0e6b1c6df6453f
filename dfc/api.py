"""The public API. The compiler is imported only when it is needed, since running a project does without it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from dfc.hardware.target import Target
from dfc.runtime.data import read_arrays
from dfc.runtime.project import Project, read_project
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.training.options import Training, differentiate, settled, source_copy

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.passes import ModulePass, PassPipeline

    from dfc.pipelines import Insertion
    from dfc.verification import Verification
    from dfc.verification.runs import Data

Source: TypeAlias = "str | PathLike[str] | ModuleOp | ModelProto"


class Design(Project):
    """A project, with the `module` that it was printed from, which `passes` made of the `reference` program."""

    def __init__(
        self, files: Mapping[str, bytes], module: ModuleOp, reference: ModuleOp, passes: Sequence[ModulePass]
    ) -> None:
        super().__init__(files)
        self.module, self.reference, self.passes = module, reference, passes


def load(
    source: Source,
    *,
    reloadable: bool = False,
    state: Mapping[str, str] | None = None,
    train: bool | Training = False,
    loss: str | None = None,
    passes: Sequence[Insertion] = (),
) -> ModuleOp:
    """The IR of an .onnx, .dfc, AIEBLAS .json or .mlir file or of an ONNX model, or a copy of a module.

    With `reloadable`, ONNX weights become params. `state` names inputs to carry on the chip, each with the output
    that is its next value. `train` adds gradient descent on `loss`. Of `passes`, those before dfc-import run here.
    """
    from xdsl.dialects.builtin import ModuleOp

    from dfc import pipelines
    from dfc.dialects.verify import verify, verify_parsed
    from dfc.frontends import may_hold_onnx, read_source

    if isinstance(source, str | PathLike):
        module = read_source(Path(source), reloadable or (bool(train) and may_hold_onnx(Path(source))))
    elif isinstance(source, ModuleOp):
        if reloadable:
            raise SourceError("reloadable applies to ONNX weights; in a module, write la.param")
        module = source.clone()
    elif type(source).__name__ == "ModelProto":
        from dfc.frontends.onnx import import_model

        module = import_model(source, "model", reloadable or bool(train))
    else:
        raise SourceError(f"a source is a path, an onnx.ModelProto or an xDSL module, not a {type(source).__name__}")
    lowerings = [insertion.step for insertion in passes if insertion.lowers]
    if lowerings or isinstance(source, ModuleOp):
        pipelines.run(module, [*lowerings, *pipelines.named("dfc-import")])
        verify_parsed(module)
    verify(module)
    if state:
        from dfc.frontends.state import carry_state

        carry_state(module, state)
    if train or loss:
        differentiate(module, train, loss)
    return module


def compile(
    source: Source,
    *,
    target: str,
    device: str | PathLike[str] | None = None,
    vitis: str | None = None,
    clock: float | None = None,
    goal: str | None = None,
    max_tiles: int | None = None,
    max_dsp: int | None = None,
    max_interval: int | None = None,
    max_utilisation: int | None = None,
    sample_rate: float | None = None,
    reloadable: bool = False,
    state: Mapping[str, str] | None = None,
    train: bool | Training = False,
    loss: str | None = None,
    bits: int | None = None,
    calibrate: Data | None = None,
    passes: Sequence[Insertion] = (),
    progress: Callable[[str], None] | None = None,
) -> Design:
    """Compile for "aie" or "hls". The options are those of `dfc compile`; `progress` hears the name of each step."""
    from dfc import pipelines
    from dfc.analysis.signals import keeping_pace
    from dfc.dialects.verify import verify
    from dfc.lowering import lower
    from dfc.passes.tile.given import target_for

    limits = {
        "max_tiles": max_tiles,
        "max_dsp": max_dsp,
        "max_interval": max_interval,
        "max_utilisation": max_utilisation,
    }
    goal = "area" if goal is None and sample_rate is not None else goal
    options = {"kind": target, "device": device, "vitis": vitis, "clock": clock, "goal": goal, **limits}
    Target.of(**options)  # a bad option is refused before the source is read
    reference = load(source, reloadable=reloadable, state=state, train=settled(train, target), loss=loss, passes=passes)
    chosen = target_for(reference, **options)
    with keeping_pace(reference, chosen, sample_rate) as paced:
        errors = _fixed_point(reference, target, bits, calibrate)
        module = reference.clone()
        steps = pipelines.inserted(pipelines.for_target(paced, module), [each for each in passes if not each.lowers])
        pipelines.run(module, steps, progress)
    verify(module)
    vectorised = any(op.dialect_name() == "kernel" for op in reference.walk())
    files = lower(module, None if vectorised else reference, errors) | (source_copy(source) if train else {})
    return Design(files, module, reference, steps)


def _fixed_point(module: ModuleOp, target: str, bits: int | None, calibrate: Data | None) -> dict[str, Any]:
    """Convert `module` if asked to. Gives what that adds to the report."""
    if bits is None and calibrate is None:
        return {}
    from dfc import fixed_point

    return {"fixed_point": fixed_point.apply(module, target, bits, calibrate)}


def verify(
    source: Source,
    *,
    inputs: Data | None = None,
    expected: Data | None = None,
    tolerance: float | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> Verification:
    """Compile with these options, run the emitted code, and compare. A difference raises MismatchError.

    The inputs are random unless given. The reference is dfc's NumPy interpreter on the source, which is first held
    against `expected`, if that is given. `tolerance` is a share of each output's largest magnitude.
    """
    from dfc.lowering.samples import TOLERANCE
    from dfc.verification import check

    design, allowed = compile(source, progress=progress, **options), TOLERANCE if tolerance is None else tolerance
    return check(design, design.reference, design.passes, inputs, expected, allowed, progress or (lambda _: None))


def pipeline(name: str, passes: Sequence[Insertion] = (), **options: str | float) -> PassPipeline:
    """A named pipeline for a caller to run, with its own passes in it. The options are those of dfc-tile."""
    from xdsl.passes import PassPipeline

    from dfc import pipelines

    return PassPipeline(tuple(pipelines.inserted(pipelines.named(name, **options), passes)))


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
    sample_rate: float | None = None,
    reloadable: bool = False,
    state: Mapping[str, str] | None = None,
    train: bool | Training = False,
    loss: str | None = None,
    bits: int | None = None,
    calibrate: Data | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> list[Point]:
    """The designs that no other beats in latency, interval and area at once, smallest first."""
    from dfc import pipelines
    from dfc.analysis.signals import keeping_pace
    from dfc.dialects import host
    from dfc.passes.tile.front import pareto_front
    from dfc.passes.tile.ranking import area

    base = Target.of(kind=target, **options)
    module = load(source, reloadable=reloadable, state=state, train=settled(train, target), loss=loss)
    if host.comes_as_tasks(module):
        raise SourceError("a spec gives each kernel one core, so there is only one design; compile it for its figures")
    with keeping_pace(module, base, sample_rate) as paced:
        _fixed_point(module, target, bits, calibrate)
        pipelines.run(module, pipelines.named("dfc-prepare") + pipelines.named("dfc-quantise") * (target == "hls"))
        front = list(pareto_front(module, paced, progress))
    return [
        Point(
            figures.latency,
            figures.interval,
            figures.resources,
            area(figures, base),
            found.options,
        )
        for found, figures in front
    ]
