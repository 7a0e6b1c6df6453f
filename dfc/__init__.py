"""A dataflow compiler for AMD AI Engines and Vitis HLS.

design = dfc.compile("model.onnx", target="aie")
design.report["latency_cycles"], design.run({"x": samples}), design.write("out")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dfc.support.collector import collecting_rarely
from dfc.support.errors import (
    DfcError,
    EmulationError,
    FitError,
    MismatchError,
    ProjectError,
    SourceError,
    TrainingError,
)

if TYPE_CHECKING:
    from dfc.api import Design, Point, compile, explore, pipeline, verify
    from dfc.dialects import make_context
    from dfc.dialects.activations import Activation
    from dfc.dialects.arithmetic import Arithmetic, Complex
    from dfc.dialects.blas import Routines
    from dfc.dialects.builder import Builder
    from dfc.dialects.builders import RnnBuilder, StreamBuilder
    from dfc.loading import load
    from dfc.pipelines import Insertion
    from dfc.projects import open_project, read_params
    from dfc.runtime.project import Project
    from dfc.runtime.stamps import Measurement, read_stamps
    from dfc.runtime.timing import Pace
    from dfc.training.descent import Trained, train
    from dfc.training.options import Training
    from dfc.training.subnetworks import subnetwork
    from dfc.verification import Verification

__all__ = [
    "Activation", "Arithmetic", "Builder", "Complex", "Design", "DfcError", "EmulationError", "FitError", "Insertion",
    "Measurement", "MismatchError", "Pace", "Point", "Project", "ProjectError", "RnnBuilder", "Routines",
    "SourceError", "StreamBuilder", "Trained", "Training", "TrainingError", "Verification",
    "compile", "explore", "load", "make_context", "open_project", "pipeline", "read_params", "read_stamps",
    "subnetwork", "train", "verify",
]  # fmt: skip
_HOMES = {
    "Activation": "dialects.activations",
    "Arithmetic": "dialects.arithmetic",
    "Builder": "dialects.builder",
    "Complex": "dialects.arithmetic",
    "Insertion": "pipelines",
    "Measurement": "runtime.stamps",
    "Pace": "runtime.timing",
    "Project": "runtime.project",
    "RnnBuilder": "dialects.builders",
    "Routines": "dialects.blas",
    "StreamBuilder": "dialects.builders",
    "Trained": "training.descent",
    "Training": "training.options",
    "Verification": "verification",
    "load": "loading",
    "make_context": "dialects",
    "open_project": "projects",
    "read_params": "projects",
    "read_stamps": "runtime.stamps",
    "subnetwork": "training.subnetworks",
    "train": "training.descent",
}
"""The modules of the names that are not in `api`."""


def __getattr__(name: str) -> object:
    """The API loads on first use, so that the commands start fast."""
    if name not in __all__:
        raise AttributeError(f"module 'dfc' has no attribute '{name}'")
    with collecting_rarely():
        return getattr(import_module(f"dfc.{_HOMES.get(name, 'api')}"), name)
