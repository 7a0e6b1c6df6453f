"""After a mismatch: finds the first stage of the compiler, and the first value of the program, that are off."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from dfc import pipelines
from dfc.dialects import la, stream
from dfc.dialects.common import ops_in
from dfc.dialects.la.training import update_of
from dfc.lowering import lower
from dfc.runtime.project import Project
from dfc.support.arrays import Array
from dfc.support.errors import DfcError
from dfc.verification.comparison import Difference, first_difference

EMITTED = "emitted code"
_MOST_PROBES = 16
Run = Callable[[ModuleOp | Project], Mapping[str, Array]]
"""Interprets a module, or emulates a project, on the data of this check."""


def is_vectorised(module: ModuleOp) -> bool:
    return any(op.dialect_name() == "kernel" for op in module.walk())


@dataclass(frozen=True)
class Suspect:
    """The passes, up to and including the one after which the results are off."""

    stage: str
    passes: Sequence[ModulePass]
    difference: Difference


def first_stage(
    reference: ModuleOp, passes: Sequence[ModulePass], run: Run, seen: Difference, tolerance: float
) -> Suspect:
    """Vector code has no meaning in the interpreter, so all from dfc-vectorize on is one stage, the emitted code."""
    module, expected = reference.clone(), run(reference)
    for n, step in enumerate(passes):
        if step.name == "dfc-vectorize":
            break
        pipelines.run(module, [step])
        if difference := first_difference(run(module), expected, tolerance):
            return Suspect(step.name, passes[: n + 1], difference)
    return Suspect(EMITTED, passes, seen)


def first_value(
    reference: ModuleOp, suspect: Suspect, run: Run, tolerance: float, progress: Callable[[str], None]
) -> tuple[Operation, Difference] | None:
    """Bisects what the wrong output depends on, by compiling the program again with one such value as its output."""
    outputs = {op.port.data: op for op in ops_in(reference.body.block, la.OutputOp)}
    if stream.tasks_of(reference) or update_of(reference) or suspect.difference.name not in outputs:
        return None
    varying = _varying(reference)
    left, blamed = _ancestry(outputs[suspect.difference.name].value), None
    earliest = suspect.difference.invocation, len(varying)  # a state spreads an error to all that it feeds
    for probe in range(_MOST_PROBES):
        if not (candidates := [value for value in varying if value in left]):
            break
        value = candidates[len(candidates) // 2]
        progress(f"looking for the first wrong value, try {probe + 1}")
        try:
            difference = _probe(reference, value, suspect, run, tolerance)
        except DfcError:  # this value cannot be an output
            left.remove(value)
            continue
        if difference is None or difference.invocation > earliest[0]:
            left -= _ancestry(value, through_state=False)
        elif (moment := (difference.invocation, varying.index(value))) < earliest:
            blamed, earliest, left = (value.op, difference), moment, left & _ancestry(value)
        left.discard(value)
    return blamed


def _varying(module: ModuleOp) -> list[OpResult]:
    """The values that are computed from an input or a state, in program order."""
    found: dict[SSAValue, OpResult] = {}
    for op in module.ops:
        if isinstance(op, la.InputOp | la.StateOp) or any(value in found for value in _used_by(op)):
            found |= {result: result for result in op.results}
    return [value for value in found.values() if not isinstance(value.op, la.InputOp | la.StateOp | la.MovementOp)]


def _used_by(op: Operation) -> list[SSAValue]:
    return [value for inner in op.walk() for value in inner.operands]


def _ancestry(value: SSAValue, through_state: bool = True) -> set[SSAValue]:
    found, waiting = set[SSAValue](), [value]
    while waiting:
        if (value := waiting.pop()) not in found and isinstance(value, OpResult):
            found.add(value)
            waiting += [value.op.next] if through_state and isinstance(value.op, la.StateOp) else _used_by(value.op)
    return found


def _probe(reference: ModuleOp, value: SSAValue, suspect: Suspect, run: Run, tolerance: float) -> Difference | None:
    copies: dict[SSAValue, SSAValue] = {}
    module = reference.clone(copies)
    for output in ops_in(module.body.block, la.OutputOp):
        module.body.block.erase_op(output)
    module.body.block.add_op(la.OutputOp("probe", copies[value]))
    expected = run(module)
    pipelines.run(module, suspect.passes)
    found = run(Project(lower(module, None).files) if suspect.stage == EMITTED else module)
    return first_difference(found, expected, tolerance)
