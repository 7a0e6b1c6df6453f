"""A dataflow compiler for AMD AI Engines and Vitis HLS.

design = dfc.compile("model.onnx", target="aie")
design.report["latency_cycles"], design.run({"x": samples}), design.write("out")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dfc.support.errors import DfcError, EmulationError, FitError, ProjectError, SourceError, TrainingError

if TYPE_CHECKING:
    from dfc.api import Design, Point, compile, explore, load, open_project, pipeline, read_params
    from dfc.pipelines import Insertion
    from dfc.training.descent import Trained, train
    from dfc.training.options import Training
    from dfc.training.subnetworks import subnetwork

__all__ = [
    "Design", "DfcError", "EmulationError", "FitError", "Insertion", "Point", "ProjectError", "SourceError",
    "Trained", "Training", "TrainingError",
    "compile", "explore", "load", "open_project", "pipeline", "read_params", "subnetwork", "train",
]  # fmt: skip
_HOMES = {
    "Insertion": "pipelines",
    "Trained": "training.descent",
    "Training": "training.options",
    "subnetwork": "training.subnetworks",
    "train": "training.descent",
}
"""The modules of the names that are not in `api`."""


def __getattr__(name: str) -> object:
    """The API loads on first use, so that the commands start fast."""
    if name not in __all__:
        raise AttributeError(f"module 'dfc' has no attribute '{name}'")
    return getattr(import_module(f"dfc.{_HOMES.get(name, 'api')}"), name)
