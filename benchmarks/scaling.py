"""CPU seconds and peak memory of each front end, target and interface, at a usual size and at ten times that."""

import json
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

import dfc
from benchmarks.fresh import cost
from benchmarks.models import perceptron
from benchmarks.networks import gru


def _saved(model, folder):
    onnx.save(model, folder / "model.onnx")
    return "model.onnx"


def layers(folder, count):
    return _saved(perceptron([16] * (count + 1))[0], folder)


def weights(folder, count):
    return _saved(perceptron([100, count // 110, 10])[0], folder)


def steps(folder, count):
    return _saved(gru(count, 8, 16), folder)


def block(folder, count):
    np.save(folder / "taps.npy", np.arange(1, 17, dtype=np.float32))
    (folder / "fir.dfc").write_text(f'input x: f32[{count}]\noutput y = fir(x, load("taps.npy"))')
    return "fir.dfc"


def kernels(folder, count):
    names = [f"k{n}" for n in range(count)]
    chain = [{"blas_op": "scal", "user_name": name, "type": "float", "extra": {"alpha": 2}} for name in names]
    links = [
        {"in": {"kernel": a, "parameter": "out"}, "out": {"kernel": b, "parameter": "x"}} for a, b in pairwise(names)
    ]
    spec = {"platform": "xilinx_vck5000_gen4x8_qdma_2_202220_1", "kernels": chain, "connections": links}
    (folder / "spec.json").write_text(json.dumps(spec))
    return "spec.json"


def ir(folder, count):
    (folder / "model.mlir").write_text(str(dfc.load(perceptron([16] * (count + 1), "Sigmoid")[0])))
    return "model.mlir"


def samples(folder, count):
    np.save(folder / "x.npy", np.random.default_rng(0).standard_normal((count, 16), np.float32))
    return _saved(perceptron([16, 128, 16])[0], folder)


def _compile(folder, source, target):
    return cost(folder, "dfc", "compile", source, "--target", target, "-o", "project")


def _opt(folder, source, target):
    return cost(folder, "dfc-opt", source, "-p", f"dfc-{target}", "-o", "result.mlir")


def _api(folder, source, target):
    return cost(folder, "python", "-c", f"import dfc; dfc.compile({source!r}, target={target!r})")


def _run(folder, source, target):
    dfc.compile(folder / source, target=target).write(folder / "project")
    return cost(folder, "dfc", "run", "project", "--input", "x.npy", "--output", "y.npz")


INTERFACES = {"`dfc compile`": _compile, "`dfc-opt`": _opt, "API": _api, "`dfc run`": _run}
JOBS = [
    ("ONNX, {:,} layers", layers, 4, "`dfc compile`"),
    ("ONNX, {:,} weights", weights, 22_000, "API"),
    ("ONNX, GRU of {:,} steps", steps, 20, "API"),
    (".dfc, FIR of {:,} samples", block, 512, "`dfc compile`"),
    ("AIEBLAS, {:,} kernels", kernels, 10, "`dfc compile`"),
    (".mlir, {:,} layers", ir, 3, "`dfc-opt`"),
    ("16-128-16, {:,} samples", samples, 50_000, "`dfc run`"),
]


def rows():
    yield "Usual job", "Interface", "Target", "Seconds", "At ten times", "MB", "At ten times"
    for name, write, size, interface in JOBS:
        for target in ("aie",) if write is kernels else ("hls", "aie"):
            costs = []
            for scale in (1, 10):
                with TemporaryDirectory() as folder:
                    costs.append(INTERFACES[interface](Path(folder), write(Path(folder), scale * size), target))
            seconds, memory = (f"{each.seconds:.1f}" for each in costs), (each.megabytes for each in costs)
            yield name.format(size), interface, target, *seconds, *memory
