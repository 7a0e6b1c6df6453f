"""The data of one check, and how each form of the program runs on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from dfc.interpreter import interpret
from dfc.lowering.samples import random_inputs, sampled_tensors
from dfc.runtime.data import check_names, checked_samples, converted
from dfc.runtime.lengths import sized_inputs
from dfc.runtime.manifest import Tensor
from dfc.runtime.project import Project
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError

_FEWEST, _MOST, _WORDS = 4, 32, 1 << 21
"""Random invocations: enough to fill a filter's history, unless they would have more words than this in all."""
Data = Mapping[str, ArrayLike] | Array
"""Arrays by name; or just the array, where only one name is possible."""


def _named(given: Data, tensors: Sequence[Tensor]) -> Mapping[str, ArrayLike]:
    if isinstance(given, Mapping):
        return given
    if len(tensors) != 1:
        raise ProjectError(f"one array is not enough; name each of {', '.join(tensor.name for tensor in tensors)}")
    return {tensors[0].name: given}


@dataclass(frozen=True)
class Runs:
    inputs: Mapping[str, Array]
    count: int

    @staticmethod
    def of(design: Project, given: Data | None) -> "Runs":
        manifest = design.manifest
        if given is None:
            words = sum(tensor.words for tensor in sampled_tensors(manifest))
            given = random_inputs(manifest, min(max(_WORDS // max(words, 1), _FEWEST), _MOST))
        given = _named(given, manifest.inputs)
        if manifest.frames:
            inputs, _ = sized_inputs(manifest, given)
        else:
            inputs = checked_samples(given, manifest.inputs, "input")
        counts = {name: len(array) for name, array in inputs.items()}
        if len(set(counts.values())) > 1 or 0 in counts.values():
            raise ProjectError(f"the inputs must have one number of invocations, above 0: {counts}")
        return Runs(inputs, min(counts.values(), default=1))

    def __call__(self, program: ModuleOp | Project) -> Mapping[str, Array]:
        if isinstance(program, Project):
            return program.run(self.inputs)
        return interpret(program, self.inputs)


def checked_outputs(given: Data, design: Project, count: int) -> dict[str, Array]:
    """A user's own results, for any of the outputs."""
    tensors = design.manifest.outputs
    given = _named(given, tensors)
    check_names(list(given), tensors, "output", complete=False)
    outputs = {t.name: converted(given[t.name], t, leading=True) for t in tensors if t.name in given}
    if {len(array) for array in outputs.values()} != {count}:
        raise ProjectError(f"the expected data must hold an output for each of the {count:,} invocations")
    return outputs
