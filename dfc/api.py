"""The API that compiles. A `progress` function hears the name of each step."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline

from dfc import pipelines
from dfc.analysis.signals import keeping_pace
from dfc.dialects import stream
from dfc.dialects.verify import verify as verify_ir
from dfc.hardware.target import Target
from dfc.loading import Source, load
from dfc.lowering import lower
from dfc.lowering.samples import TOLERANCE
from dfc.options import LoadOptions, Options, TargetOptions, among, check_known
from dfc.passes.tile.front import pareto_front
from dfc.passes.tile.given import target_for
from dfc.passes.tile.ranking import area
from dfc.runtime.project import Extras, Project
from dfc.support.collector import collecting_rarely
from dfc.support.errors import SourceError
from dfc.training.options import settled, source_copy
from dfc.verification import Verification, check
from dfc.verification.blame import is_vectorised

if TYPE_CHECKING:
    from dfc.verification.runs import Data

Progress = Callable[[str], None]


class Design(Project):
    """A project, with the `module` that it was printed from, which `passes` made of the `reference` program."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        extras: Extras,
        module: ModuleOp,
        reference: ModuleOp,
        passes: Sequence[ModulePass],
    ) -> None:
        super().__init__(files, extras)
        self._module, self.reference, self.passes = module, reference, passes

    @property
    def module(self) -> ModuleOp:
        _ = self.files  # some are still to be printed from it, and the caller may change it
        return self._module


@dataclass(frozen=True)
class Point:
    """A design on the Pareto front, with the options of `compile` that give it. Its figures are modelled."""

    latency_cycles: int
    interval_cycles: int
    resources: dict[str, int]
    area: float
    options: dict[str, Any]


@collecting_rarely()
def compile(source: Source, *, target: str, progress: Progress | None = None, **options: Unpack[Options]) -> Design:
    """Compile for "aie" or "hls"."""
    with _program(source, target, options) as (reference, chosen, notes):
        module = reference.clone()
        steps = _with_own_passes(pipelines.for_target(chosen, module), options)
        pipelines.check_room(module, steps)
        model = pipelines.run(module, steps, progress)
    verify_ir(module)
    lowered = lower(model or module, None if is_vectorised(reference) else reference, notes)
    files = lowered.files | (source_copy(source) if options.get("train") else {})
    return Design(files, partial(lowered.extras, options.get("instrument", False)), module, reference, steps)


def verify(
    source: Source,
    *,
    target: str,
    inputs: Data | None = None,
    expected: Data | None = None,
    tolerance: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Verification[Design]:
    """Compile, run the emitted code, and compare. A difference raises MismatchError.

    The inputs are random unless given. The reference is dfc's NumPy interpreter on the source, which is first held
    against `expected`, if that is given. `tolerance` is a share of each output's largest magnitude.
    """
    design = compile(source, target=target, progress=progress, **options)
    allowed = TOLERANCE if tolerance is None else tolerance
    return check(design, design.reference, design.passes, inputs, expected, allowed, progress or (lambda _: None))


@collecting_rarely()
def explore(
    source: Source, *, target: str, progress: Progress | None = None, **options: Unpack[Options]
) -> list[Point]:
    """The designs that no other beats in latency, interval and area at once, smallest first."""
    with _program(source, target, options) as (module, chosen, _):
        if stream.tasks_of(module):
            raise SourceError("this source fixes its tasks, so there is only one design; compile it for its figures")
        steps = pipelines.for_target(chosen, module)
        pipelines.check_room(module, _with_own_passes(steps, options))
        pipelines.run(module, _with_own_passes(steps[: [step.name for step in steps].index("dfc-tile")], options))
        return [
            Point(figures.latency, figures.interval, figures.resources, area(figures, chosen), found.options)
            for found, figures in pareto_front(module, chosen, progress)
        ]


def pipeline(name: str, passes: Sequence[pipelines.Insertion] = (), **options: str | float) -> PassPipeline:
    """A named pipeline for a caller to run, with its own passes in it. The options are those of dfc-tile."""
    return PassPipeline(tuple(pipelines.inserted(pipelines.named(name, **options), passes)))


@contextmanager
def _program(source: Source, kind: str, options: Options) -> Generator[tuple[ModuleOp, Target, dict[str, Any]]]:
    """The program as the options make it, its target, and what they add to the report."""
    check_known(options, Options)
    rate, bits, samples = options.get("sample_rate"), options.get("bits"), options.get("calibrate")
    given = among(options, TargetOptions) | {"kind": kind}
    if rate is not None and given.get("goal") is None:
        given["goal"] = "area"
    Target.of(**given)  # a bad option is refused before the source is read
    reading = among(options, LoadOptions)
    reading["train"] = settled(options.get("train", False), kind)
    module, notes = load(source, **reading), dict[str, Any]()
    with keeping_pace(module, target_for(module, **given), rate) as target:
        if bits is not None or samples is not None:
            from dfc import fixed_point

            notes["fixed_point"] = fixed_point.apply(module, kind, bits, samples)
        yield module, target, notes


def _with_own_passes(steps: Sequence[ModulePass], options: Options) -> list[ModulePass]:
    return pipelines.inserted(steps, [insertion for insertion in options.get("passes", ()) if not insertion.lowers])
