"""The check of a design that trains: its inference, and one batch on random labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from dfc.interpreter import Interpreter
from dfc.runtime.project import Project
from dfc.support.arrays import Array
from dfc.support.host_types import to_words
from dfc.verification.runs import Runs

_RATE = 1.0
"""Large, so that a wrong gradient shows in its weight."""


@dataclass(frozen=True)
class TrainingRuns(Runs):
    labels: Mapping[str, Array]

    @staticmethod
    def after(runs: Runs, design: Project) -> "TrainingRuns":
        rng = np.random.default_rng(0)
        labels = {t.name: rng.random((runs.count, *t.shape)).astype(t.dtype) for t in design.manifest.labels}
        return TrainingRuns(runs.inputs, runs.count, labels)

    def __call__(self, program: ModuleOp | Project) -> Mapping[str, Array]:
        outputs, loss, weights = self._emulate(program) if isinstance(program, Project) else self._interpret(program)
        trained = {
            f"{name} after a batch": to_words(array, array.dtype)[None] for name, array in sorted(weights.items())
        }
        return {**outputs, "the batch's loss": np.array([loss]), **trained}

    def _emulate(self, project: Project) -> tuple[Mapping[str, Array], float, Mapping[str, Array]]:
        with project.start(self.count) as inference, project.start(self.count) as training:
            outputs = inference.run(self.inputs, layers=bool(project.manifest.layers))
            return outputs, training.train(self.inputs, self.labels, _RATE), training.read_params()

    def _interpret(self, module: ModuleOp) -> tuple[Mapping[str, Array], float, Mapping[str, Array]]:
        interpreter = Interpreter(module)
        return *interpreter.train({**self.inputs, **self.labels}, _RATE), interpreter.params
