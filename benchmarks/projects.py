"""CPU seconds from an ONNX file to a written AI Engine project, beside aie4ml: the least of three runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from benchmarks.fresh import cost
from benchmarks.speed import MODELS

_AIE4ML = """
import aie4ml
config = {"Part": "xcvc1902-vsva2197-2MP-e-S", "AIEConfig": {"Iterations": 1}}
aie4ml.from_onnx("model.onnx", config, output_dir="project").write()
"""
_DFC = "dfc", "compile", "model.onnx", "--target", "aie", "-o", "project"
TOOLS = {"aie4ml": ("python", "-c", _AIE4ML), "dfc": _DFC, "dfc, `--goal area`": (*_DFC, "--goal", "area")}


def seconds(model, command):
    with TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "model.onnx"))
        return cost(folder, *command).seconds


def rows():
    yield "Model", *TOOLS
    # aie4ml has no float softmax, convolution or GRU.
    for name in ("16-128-16", "784-256-256-10"):
        yield name, *(f"{min(seconds(MODELS[name](), command) for _ in range(3)):.1f}" for command in TOOLS.values())
