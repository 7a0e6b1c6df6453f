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
_VALUES = 1 << 22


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
        peer_first, peer_rate = measure(make(), "hls4ml")
        yield name, "hls4ml", f"{peer_first:.1f}", "", _rounded(peer_rate), ""
        for target in ("hls", "aie"):
            first, rate = measure(make(), target)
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
