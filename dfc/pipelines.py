"""Makes and runs the named pipelines."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from itertools import dropwhile
from typing import TYPE_CHECKING, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec
from xdsl.utils.exceptions import DiagnosticException

from dfc.dialects import host, make_context, stream
from dfc.dialects.verify import verify_parsed
from dfc.hardware.target import Target
from dfc.passes import PASSES, PIPELINES
from dfc.support.errors import DfcError, SourceError

if TYPE_CHECKING:
    from dfc.analysis.design import DesignModel
    from dfc.passes.tile import TilePass

_DEEPEST = 10_000


@dataclass(frozen=True)
class Insertion:
    """A caller's own pass, to run `before` the first pass of that name in a pipeline, or `after` the last."""

    step: ModulePass
    _: KW_ONLY
    before: str | None = None
    after: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.step, ModulePass) or (self.before is None) == (self.after is None):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise DfcError("an insertion takes an instance of xDSL's ModulePass, and either `before` or `after`")

    @property
    def lowers(self) -> bool:
        """Whether it comes first, where the program may still be in the caller's own dialects."""
        return self.before == "dfc-import"

    def position(self, names: Sequence[str]) -> float:
        anchor = self.before or self.after
        places = [n for n, name in enumerate(names) if name == anchor]
        if not places:
            choices = ", ".join(dict.fromkeys(names))
            raise DfcError(f"cannot insert {self.step.name}: '{anchor}' does not run here; choose from {choices}")
        return places[0] - 0.25 if self.before else places[-1] + 0.25


def expand(spec: ArgSpec) -> Iterator[ModulePass]:
    """The passes that a name stands for. The options of a target's pipeline go to dfc-tile."""
    if spec.name not in PASSES and spec.name not in PIPELINES:
        raise DfcError(f"unknown pass '{spec.name}'; choose from {', '.join([*PIPELINES, *PASSES])}")
    names = PIPELINES.get(spec.name, [spec.name])
    for name in names:
        options = dict(spec.parameters) if name == "dfc-tile" or "dfc-tile" not in names else {}
        if name == "dfc-tile" != spec.name:
            options["target"] = (spec.name.removeprefix("dfc-"),)
        try:
            yield PASSES[name]().from_spec(ArgSpec(name, options))
        except ValueError as error:
            raise DfcError(f"{spec.name}: {' '.join(str(error).split())}") from None


def named(name: str, **options: str | float) -> list[ModulePass]:
    return list(expand(ArgSpec(name, {key: (value,) for key, value in options.items()})))


def for_target(target: Target, module: ModuleOp) -> list[ModulePass]:
    """The target's pipeline, from the stage that `module` has reached."""
    passes = named(f"dfc-{target.kind}", **target.options)
    if not stream.tasks_of(module) or host.comes_as_tasks(module):
        return passes
    tiled_for = stream.target_of(module)
    if tiled_for.kind != target.kind or target not in (tiled_for, Target.of(kind=target.kind)):
        raise SourceError(f"this IR is already tiled for the {tiled_for.device}; give --target {tiled_for.kind} alone")
    return passes[[step.name for step in passes].index("dfc-tile") + 1 :]


def _as_tiling(step: ModulePass) -> "TilePass | None":
    """The search is slow to import, and most pipelines do without it."""
    return cast("TilePass", step) if step.name == "dfc-tile" else None


def check_room(module: ModuleOp, passes: Sequence[ModulePass]) -> None:
    """Refuses what dfc-tile cannot fit, before the passes ahead of it build their tables."""
    for step in passes:
        if step.name not in PASSES:  # a caller's pass may shrink the program
            return
        if (tiling := _as_tiling(step)) is not None:
            from dfc.passes.tile.room import check_storage

            check_storage(module, tiling.target_of(module))


def merged(passes: Sequence[ModulePass]) -> list[ModulePass]:
    """Where only its own pipeline follows dfc-tile, it finishes the design, since its search does that work anyway."""
    names = tuple(step.name for step in passes)
    for n, step in enumerate(passes):
        if (tiling := _as_tiling(step)) is not None and (whole := PIPELINES.get(f"dfc-{tiling.target}")):
            rest = tuple(dropwhile("dfc-tile".__ne__, whole))
            if rest and names[n : n + len(rest)] == rest:
                return [*passes[:n], replace(tiling, finish=True), *passes[n + len(rest) :]]
    return list(passes)


def inserted(passes: Sequence[ModulePass], insertions: Sequence[Insertion]) -> list[ModulePass]:
    names = [step.name for step in passes]
    extra = [(insertion.position(names), insertion.step) for insertion in insertions]
    return [step for _, step in sorted([*enumerate(passes), *extra], key=lambda pair: pair[0])]


@contextmanager
def _deep_recursion() -> Generator[None]:
    """Passes recurse through expressions, and some dozens of fused activations outgrow Python's usual limit."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _DEEPEST))
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


def run(
    module: ModuleOp, passes: Sequence[ModulePass], before: Callable[[str], None] | None = None
) -> "DesignModel | None":
    """Gives the timing model of the result, if the last pass made one."""
    context, passes, model = make_context(), merged(passes), None
    for n, step in enumerate(passes):
        model = None
        if step.name in PIPELINES["dfc-prepare"] and host.comes_as_tasks(module):
            continue
        if before is not None:
            before(step.name)
        if step.name in PASSES:
            with _deep_recursion():
                model = tiling.tile(module) if (tiling := _as_tiling(step)) else step.apply(context, module)
            continue
        # Our passes take valid IR for granted, so what a caller's pass leaves is checked, unless it is for dfc-import.
        try:
            step.apply(context, module)
            if all(later.name != "dfc-import" for later in passes[n:]):
                verify_parsed(module)
        except (DiagnosticException, SourceError) as error:
            raise SourceError(" ".join(str(error).split()), f"pass {step.name}") from error
    return model
