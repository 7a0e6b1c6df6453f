"""From an ONNX file to the first emulated prediction in CPU seconds, and samples in a CPU second, beside hls4ml."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

from benchmarks import first_prediction, networks
from benchmarks.fresh import cost
from benchmarks.models import perceptron

MODELS = {
    "16-128-16": lambda: perceptron([16, 128, 16])[0],
    "jet tagger": networks.jet_tagger,
    "784-256-256-10": lambda: perceptron([784, 256, 256, 10])[0],
    "CNN": networks.cnn,
    "GRU": networks.gru,
}
_VALUES, _TARGETS = 1 << 22, ("hls", "aie")
_ROUNDS = 3
"""The tools take turns, so that a slow spell of the machine hits all alike."""


def measure(model, tool):
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim]
    samples = np.random.default_rng(0).standard_normal((_VALUES // np.prod(shape), *shape), np.float32)
    with TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "model.onnx"))
        np.save(Path(folder, "x.npy"), samples)
        return tuple(map(float, cost(folder, "python", first_prediction.__file__, tool).output.split()[-2:]))


def rows():
    yield "Model", "Tool", "To first prediction", "Of hls4ml's", "Samples/s", "Times hls4ml's"
    for name, make in MODELS.items():
        rounds = [[measure(make(), tool) for tool in ("hls4ml", *_TARGETS)] for _ in range(_ROUNDS)]
        (peer_first, peer_rate), *own = np.median(rounds, 0)
        yield name, "hls4ml", f"{peer_first:.1f}", "", _rounded(peer_rate), ""
        for target, (first, rate) in zip(_TARGETS, own, strict=True):
            yield (
                "",
                f"dfc, {target}",
                f"{first:.1f}",
                f"{first / peer_first:.2f}",
                _rounded(rate),
                _rounded(rate / peer_rate),
            )


def _rounded(value):
    return int(float(f"{value:.2g}"))
