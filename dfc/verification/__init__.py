"""Runs a design's emitted code, and holds its results against the interpreter's on the source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Generic, TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.dialects.locations import describe
from dfc.runtime.project import Project
from dfc.support.errors import DfcError, MismatchError, ProjectError, SourceError, in_place
from dfc.verification.blame import EMITTED, first_stage, first_value, is_vectorised
from dfc.verification.comparison import Difference, errors, first_difference
from dfc.verification.runs import Data, Runs, checked_outputs
from dfc.verification.training import TrainingRuns

SOURCE = "source"
INPUTS, EXPECTED = "inputs", "expected"
"""The places of errors in the caller's data."""
P = TypeVar("P", bound=Project)


@dataclass(frozen=True)
class Verification(Generic[P]):
    """What a check that passed has shown."""

    design: P
    invocations: int
    tolerance: float
    errors: dict[str, float]
    """The largest error of each output, as a share of its largest magnitude."""
    unchecked: int
    """The elements for which the reference gives NaN, which matches anything."""


def check(
    design: P,
    reference: ModuleOp,
    passes: Sequence[ModulePass],
    inputs: Data | None,
    expected: Data | None,
    tolerance: float,
    progress: Callable[[str], None],
) -> Verification[P]:
    if not (isfinite(tolerance) and tolerance >= 0):
        raise DfcError(f"--tolerance must be a number from 0 up, not {tolerance}")
    if is_vectorised(reference):
        raise SourceError("vectorised IR has no reference to be held against; verify the source that it came from")
    if inputs is None and expected is not None:
        raise ProjectError("--expected needs the --input that it belongs to")
    with in_place(INPUTS):
        runs = Runs.of(design, inputs)
    if design.manifest.trains:
        runs = TrainingRuns.after(runs, design)
    progress("interpreting the source")
    wanted = runs(reference)
    if expected is not None:
        with in_place(EXPECTED):
            theirs = checked_outputs(expected, design, runs.count)
        if difference := first_difference(wanted, theirs, tolerance):
            raise _mismatch(SOURCE, "as dfc reads the source, it differs from the expected data", difference)
    unchecked = sum(int(np.isnan(values).sum()) for values in wanted.values())
    if unchecked == sum(values.size for values in wanted.values()):
        raise ProjectError("the reference gives only NaN on these inputs; give --input within the program's domain")
    progress("running the emitted code")
    found = runs(design)
    if (difference := first_difference(found, wanted, tolerance)) is None:
        largest = {name: float(errors(found[name], values).max(initial=0)) for name, values in wanted.items()}
        return Verification(design, runs.count, tolerance, largest, unchecked)
    progress("looking for the first wrong stage")
    suspect = first_stage(reference, passes, runs, difference, tolerance)
    where = "in the emitted code, after dfc-tile" if suspect.stage == EMITTED else f"after {suspect.stage}"
    mismatch = _mismatch(suspect.stage, f"the results first differ from the reference {where}", suspect.difference)
    if blamed := first_value(reference, suspect, runs, tolerance, progress):
        op, difference = blamed
        function = op.properties.get("function")
        mismatch.place, mismatch.op = describe(op.location), f"{op.name} {function}" if function else op.name
        mismatch.message += f"\n  first wrong value, this {mismatch.op}: {difference}"
    raise mismatch


def _mismatch(stage: str, heading: str, difference: Difference) -> MismatchError:
    message = f"{heading}\n  output '{difference.name}': {difference}"
    return MismatchError(message, stage, difference.name, difference.invocation, difference.index)
