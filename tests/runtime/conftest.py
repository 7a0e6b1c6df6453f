"""Tiny designs, each compiled once, and copies of their projects to edit."""

import re
from functools import cache

import numpy as np
import onnx
import pytest

import dfc
from dfc.tools.main import main

PROGRAMS = {
    "dense": 'input x: f32[16]\noutput y = x @ load("w.npy")',
    "tall": 'input x: f32[128]\noutput y = x @ load("tall.npy")',
    "negate": "input x: f32[256]\noutput y = -x",
    "softmax": "input x: f32[64]\noutput y = softmax(x)",
    "perceptron": 'input x: f32[16]\nw = load("w.npy")\noutput y = softmax(relu(x @ w) @ transpose(w))',
    "recurrent": 'input x: f32[16]\nstate h: f32[16]\noutput y = tanh(h @ load("w.npy") + x)\nnext h = y',
    "trains": 'input x: f32[16]\nparam u = load("w.npy")\nparam v = load("w.npy")\noutput y = tanh(x @ u) @ v',
}
OPTIONS = {
    "negate": {"goal": "area"},
    "dense": {"goal": "area"},
    "trains": {"goal": "area", "train": True},
    "reloadable": {"goal": "area", "reloadable": True},
}


@pytest.fixture(scope="session")
def weights():
    return np.random.default_rng(0).standard_normal((16, 16)).astype(np.float32) / 4


@pytest.fixture(scope="session")
def sources(tmp_path_factory, weights):
    """The path of each program, by name."""
    folder = tmp_path_factory.mktemp("sources")
    np.save(folder / "w.npy", weights)
    np.save(folder / "tall.npy", np.random.default_rng(1).standard_normal((128, 16)).astype(np.float32))
    for name, text in PROGRAMS.items():
        (folder / f"{name}.dfc").write_text(f"{text}\n")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> dense (float[1, 16] x) => (float[1, 16] y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, folder / "reloadable.onnx")
    return {path.stem: path for path in folder.iterdir() if path.suffix != ".npy"}


@pytest.fixture(scope="session")
def design(sources):
    return cache(lambda name, target: dfc.compile(sources[name], target=target, **OPTIONS.get(name, {})))


@pytest.fixture
def written(design, tmp_path):
    """Writes a design's project, under a name that a careless command line would break on."""

    def write(name, target):
        folder = tmp_path / f"réseau {name} {target}"
        design(name, target).write(folder)
        return folder

    return write


@pytest.fixture(scope="session")
def edit():
    def replace(folder, files, pattern, replacement, count=1):
        """Edits the first of these files that has the pattern."""
        for path in sorted(folder.glob(files)):
            text, found = re.subn(pattern, replacement, path.read_text(), count=count)
            if found:
                path.write_text(text)
                return
        pytest.fail(f"no {files} has {pattern}")

    return replace


@pytest.fixture
def command(capsys):
    """Runs `dfc`, and gives its status, output and errors."""
    return lambda *arguments: (main([str(argument) for argument in arguments]), *capsys.readouterr())
