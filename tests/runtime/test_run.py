"""`dfc run`: the compiler, the cache, data files and statistics."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from dfc.runtime.build import compiler

X = np.random.default_rng(2).standard_normal((3, 16)).astype(np.float32)


@pytest.fixture
def run(command, tmp_path):
    """Runs a project on `in é.npz`, which holds X unless the test has written it."""

    def run(folder, *options):
        if not (tmp_path / "in é.npz").exists():
            np.savez(tmp_path / "in é.npz", x=X)
        return command("run", folder, "--input", tmp_path / "in é.npz", "--output", tmp_path / "out é.npz", *options)

    return run


def result(tmp_path):
    with np.load(tmp_path / "out é.npz") as arrays:
        return arrays["y"]


def assert_short_error(outcome, message):
    status, output, errors = outcome
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert ": error: " in errors
    assert message in errors


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_results_and_statistics(written, design, run, weights, tmp_path, target):
    assert run(written("dense", target), "--stats", tmp_path / "stats.json")[0] == 0
    np.testing.assert_allclose(result(tmp_path), X @ weights, atol=1e-5)
    stats, manifest = json.loads((tmp_path / "stats.json").read_text()), design("dense", target).manifest
    assert stats["invocations"] == 3
    for port in manifest.input_ports + manifest.output_ports:
        assert stats["transfers"][port.name] == 3 * (port.words if target == "aie" else port.beats)
    if target == "aie":
        assert 16 * 16 / 8 <= sum(stats["vector_ops"].values()) / 3 <= design("dense", target).report["interval_cycles"]


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_new_params(written, run, weights, tmp_path, target):
    folder, params = written("reloadable", target), tmp_path / "params.npz"
    np.savez(tmp_path / "in é.npz", x=X[:, None])
    np.savez(params, w=weights.T)
    assert run(folder, "--params", params)[0] == 0
    np.testing.assert_allclose(result(tmp_path)[:, 0], X @ weights.T, atol=1e-5)
    np.savez(params, v=weights)
    assert_short_error(run(folder, "--params", params), "params.npz: error: there is no param 'v'")


def test_cxx_is_honoured_builds_are_cached_and_edits_are_picked_up(written, run, edit, tmp_path, monkeypatch):
    folder, log, wrapper = written("dense", "hls"), tmp_path / "calls", tmp_path / "my c++"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\nexec {shlex.quote(compiler()[0])} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CXX", f"{shlex.quote(str(wrapper))} -pipe")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    run(folder)
    calls, before = log.read_text(), result(tmp_path)
    assert all("-pipe" in call and "-O0" in call for call in calls.splitlines())
    run(folder)
    assert log.read_text() == calls
    edit(folder, "src/weights/*", r"^[^,]+", "3.0f")
    edit(folder, "src/top.cpp", r"(?s)(.*)(#pragma HLS DATAFLOW)", r'#include <stdio.h>\n\1puts("hello");\n\2')
    assert run(folder)[::2] == (0, "hello\n")
    assert not np.allclose(result(tmp_path), before)
    assert "runtime.cpp" in calls
    assert "runtime.cpp" not in log.read_text().removeprefix(calls)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("CXX", "no-such-compiler", "needs a C++17 compiler, and 'no-such-compiler' was not found"),
        ("PATH", "", "install g++ or set CXX"),
        ("CXX", "false", "false (status 1)"),
        ("CXXFLAGS", "-D'", "cannot split CXXFLAGS"),
        ("DFC_CACHE_DIR", f"{__file__}/cache", "cannot use the build cache"),
    ],
)
def test_a_bad_environment(written, run, monkeypatch, variable, value, message):
    folder = written("dense", "hls")
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv(variable, value)
    assert_short_error(run(folder), message)


def damaged(path):
    np.savez_compressed(path, x=np.arange(4800.0).reshape(-1, 16))
    content = path.read_bytes()
    path.write_bytes(content[:60] + b"\xff" * 40 + content[100:])


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda path: np.savez(path, z=X), "'x' is missing; there is no input 'z'"),
        (lambda path: np.savez(path, x=X[:, :5]), "has shape [3, 5], but must have [invocations, 16]"),
        (lambda path: np.savez(path, x=X[0]), "has shape [16]"),
        (lambda path: np.savez(path, x=X.astype(object)), "it holds pickled objects"),
        (lambda path: np.savez(path, x=X * 1j), "must hold real numbers"),
        (lambda path: np.savez(path, x=np.full((1, 16), 1e300)), "holds 1e+300, which float32 cannot"),
        (lambda path: path.write_text("1, 2, 3"), "not an .npz file"),
        (lambda path: path.touch(), "not an .npz file"),
        (lambda path: path.mkdir(), "cannot read it"),
        (damaged, "damaged"),
    ],
)
def test_a_bad_data_file_is_named(written, run, tmp_path, save, message):
    save(tmp_path / "in é.npz")
    outcome = run(written("dense", "hls"))
    assert_short_error(outcome, message)
    assert "in é.npz: error" in outcome[2]
    assert not (tmp_path / "out é.npz").exists()


@pytest.mark.parametrize("x", [X.astype(">f8"), np.asfortranarray(X), X.astype(int), X[:0]])
def test_other_types_orders_and_zero_invocations(written, run, weights, tmp_path, x):
    np.savez(tmp_path / "in é.npz", x=x)
    assert run(written("dense", "hls"))[0] == 0
    np.testing.assert_allclose(result(tmp_path), (x @ weights).astype(np.float32), atol=1e-5, strict=True)


def test_a_run_does_not_overwrite_its_input(written, run, tmp_path):
    assert_short_error(run(written("dense", "hls"), "--stats", tmp_path / "in é.npz"), "would overwrite")


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(?s)\n.*", "", "damaged"),
        (r'"layout": \[\[0', '"layout": [[900', "does not fit"),
        ('"hls"', '"gpu"', "no target is called gpu"),
        ("float32", "real", "damaged"),
        ('"name": "x"', '"name": []', "'name' has the wrong type"),
        (r'"layout": \[', '"layout": [[0, 1000000000000], ', "a layout is too long"),
        (r'"layout": \[\[0, \d+', '"layout": [[0, -1', "a list of runs"),
        (r'"shape": \[16', '"shape": [-16', "'x' cannot have shape [-16]"),
        (r'"lanes": \d+', '"lanes": 0', "beats of 0 lanes"),
        ('"in_x"', '"in x"', "a port cannot be called 'in x'"),
        ('"out_y"', '"in_x"', "'in_x' is listed twice"),
        ('"slots"', '"slits"', "'slots' is missing"),
        ('"format_version": 2', '"format_version": 99', "newer dfc"),
    ],
)
def test_a_damaged_manifest(written, run, edit, pattern, replacement, message):
    folder = written("dense", "hls")
    edit(folder, "dfc.json", pattern, replacement)
    assert_short_error(run(folder), message)


@pytest.mark.parametrize(
    ("name", "file", "pattern", "replacement", "message"),
    [
        ("reloadable", "dfc.json", r'"words": \d+', '"words": 999', "does not match dfc.json in slot 0"),
        ("reloadable", "dfc.json", r'"params": \["w', '"params": ["v', "there is no param 'v'"),
        ("reloadable", "prepare.mlir", "(?s).+", "", "prepare.mlir: error: missing or damaged"),
        ("trains", "dfc.json", '"offset": 0', '"offset": 1', "block 0 of 'image' does not fit"),
        ("trains", "dfc.json", '"TRAIN"', '"LEARN"', "unknown flag 'LEARN'"),
        ("trains", "dfc.json", ', "trained": true', "", "does not match dfc.json in param 'u'"),
    ],
)
def test_params_that_do_not_fit_the_project(written, run, edit, tmp_path, name, file, pattern, replacement, message):
    folder = written(name, "hls")
    edit(folder, file, pattern, replacement)
    np.savez(tmp_path / "new.npz", **{"u" if name == "trains" else "w": np.ones((16, 16))})
    assert_short_error(run(folder, "--params", tmp_path / "new.npz"), message)


def test_a_folder_that_is_no_project(run, tmp_path):
    assert_short_error(run(tmp_path), "not a dfc project")


def test_a_kernel_that_the_graph_does_not_name_is_not_built(written, run):
    folder = written("dense", "aie")
    (folder / "src/kernels/Earlier.cc").write_text('#include "Earlier.h"\n')
    assert run(folder)[::2] == (0, "")


def test_help_imports_nothing_heavy():
    program = "from dfc.tools.main import main; main(['--help'])"
    done = subprocess.run([sys.executable, "-X", "importtime", "-c", program], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "compile" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "xdsl", "onnx", "lark", "jinja2", "rich", "rustworkx"}


def test_a_program_that_another_process_prunes_does_not_stop_a_build(design, tmp_path, monkeypatch):
    monkeypatch.setenv("DFC_CACHE_DIR", str(tmp_path))
    (tmp_path / "design-gone").symlink_to("nowhere")
    assert (design("negate", "hls").run({"x": np.ones((1, 256))})["y"] == -1).all()
