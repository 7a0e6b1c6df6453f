"""The emitted code of every routine, in every type, against NumPy."""

import os
import subprocess
from shutil import which

import numpy as np
import pytest
from aieblas.specs import ROUTINES, check, compile_spec, kernel, random_inputs, spec

import dfc
from dfc.runtime.build import INCLUDE, compiler, runtime_sources
from dfc.support.errors import ProjectError
from dfc.tools.main import main

LENGTHS = (1, 4097, 0, 7, 1024)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int16", "uint16", "int8", "uint8"])
def test_integers_wrap_as_in_numpy(every_routine, dtype):
    content, design, session = every_routine(dtype)
    for length in LENGTHS:
        check(session, content, random_inputs(design, np.random.default_rng(length), length))
    assert session.stats["vector_ops"].keys() == ROUTINES.keys()


@pytest.mark.parametrize("dtype", ["int32", "int16", "int8"])
def test_the_most_negative_integer_has_the_largest_magnitude(every_routine, dtype):
    content, design, session = every_routine(dtype)
    inputs, limits = random_inputs(design, np.random.default_rng(0), 5000), np.iinfo(dtype)
    inputs["iamax_x"][:] = limits.max
    inputs["iamax_x"][[4203, 4204, 4999]] = limits.min
    assert check(session, content, inputs)["iamax_out"] == 4203


def test_integer_roots_are_truncated_exactly(every_routine):
    _, design, session = every_routine("uint32")
    roots = np.array([0, 1, 2, 4097, 46340, 46341, 65535])
    # The sums are r^2, and one less than (r + 1)^2.
    for root in roots:
        for x in ([root], [root] + [1] * (2 * root)):
            inputs = random_inputs(design, np.random.default_rng(0), 1) | {"nrm2_x": np.array(x, np.uint32)}
            assert session.step(inputs)["nrm2_out"] == root


def test_floats_at_any_length(every_routine):
    content, design, session = every_routine("float")
    for length in LENGTHS:
        check(session, content, random_inputs(design, np.random.default_rng(length), length))


@pytest.mark.parametrize("scale", [1e-44, 1e-38, 1e-20, 1e-11, 1e-9, 1e13, 1e15, 1e20, 5e36])
def test_nrm2_neither_overflows_nor_underflows(every_routine, scale):
    _, design, session = every_routine("float")
    inputs = random_inputs(design, np.random.default_rng(0), 1500)
    x = inputs["nrm2_x"] = inputs["nrm2_x"] * np.float32(scale)
    assert session.step(inputs)["nrm2_out"] == pytest.approx(np.linalg.norm(x.astype(float)), rel=1e-5, abs=2e-45)


def test_nrm2_passes_on_infinity_and_nan(every_routine):
    _, design, session = every_routine("float")
    inputs = random_inputs(design, np.random.default_rng(0), 3)
    for special in (np.inf, np.nan, 0):
        np.testing.assert_equal(session.step(inputs | {"nrm2_x": [0, -special, 0]})["nrm2_out"], special)


@pytest.mark.parametrize("places", [[], [0], [5, 6], [9, 16], [1030, 2049], [2047, 2048], [2499]])
def test_iamax_gives_the_first_of_equal_maxima(every_routine, places):
    _, design, session = every_routine("float")
    inputs = random_inputs(design, np.random.default_rng(0), 1) | {"iamax_x": np.zeros(2500)}
    inputs["iamax_x"][places] = [-2, 2][: len(places)]
    assert session.step(inputs)["iamax_out"] == (places or [0])[0]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"axpy_y": np.zeros(4)}, "'axpy_y' has length 4, but must match 'axpy_x': 3"),
        ({"gemv_y": np.zeros(4)}, "'gemv_y' has length 4, but must match 'gemv_A': 3"),
        ({"gemv_x": np.zeros(31)}, r"'gemv_x' has shape \[1, 31\], but must have \[invocations, 32\]"),
        ({"gemv_A": np.zeros((3, 31))}, r"'gemv_A' has shape \[1, 3, 31\]"),
        ({"asum_x": 1.0}, r"must have \[invocations, length\]"),
        ({"dot_in_size_n": 2}, "a length comes from the shape of the data"),
    ],
)
def test_data_that_do_not_fit(every_routine, inputs, message):
    _, design, session = every_routine("float")
    with pytest.raises(ProjectError, match=message):
        session.step(random_inputs(design, np.random.default_rng(0), 3) | inputs)


def test_a_matrix_may_come_flat(every_routine):
    _, design, session = every_routine("float")
    inputs = random_inputs(design, np.random.default_rng(0), 21)
    flat = session.step(inputs | {"gemv_A": inputs["gemv_A"].ravel()})
    np.testing.assert_array_equal(flat["gemv_out"], session.step(inputs)["gemv_out"])


def test_gemv_of_any_width(tmp_path):
    widths = [("float", 4), ("float", 52), ("float", 1100), ("float", 8192), ("int8", 5), ("int16", 2050)]
    content = spec([kernel("gemv", f"g{n}", dtype, window_size=size) for n, (dtype, size) in enumerate(widths)])
    design = compile_spec(tmp_path, content)
    assert [t.shape for t in design.manifest.inputs if t.name.endswith("x")] == [
        (1,),
        (13,),
        (275,),
        (2048,),
        (5,),
        (1025,),
    ]
    with design.start() as session:
        for length in (1, 530, 9):
            check(session, content, random_inputs(design, np.random.default_rng(length), length))


def test_the_commands_and_the_projects_own_test(tmp_path, capsys):
    """A written project runs in `dfc run`, and under `make x86sim` with the emulator for the vendor's programs."""
    content = spec([kernel("axpy", dtype="int16"), kernel("dot"), kernel("scal")], "dot.out>scal.alpha", profile=True)
    folder, tools = tmp_path / "project", tmp_path / "bin"
    compile_spec(tmp_path, content).write(folder)
    assert main(["report", str(folder)]) == 0
    assert "the figures are for 65,536 elements" in capsys.readouterr().out
    assert dfc.open_project(folder).manifest.profile

    x = np.arange(10).reshape(2, 5)
    np.savez(tmp_path / "in.npz", axpy_alpha=[2, -3], axpy_x=x, axpy_y=x, dot_x=x, dot_y=x, scal_x=np.ones((2, 1)))
    assert main(["run", str(folder), "--input", str(tmp_path / "in.npz"), "--output", str(tmp_path / "out.npz")]) == 0
    got = np.load(tmp_path / "out.npz")
    assert (got["axpy_out"].tolist(), got["scal_out"].tolist()) == ((x * [[3], [-2]]).tolist(), [[30], [255]])

    sources = [folder / "src/graph.cpp", *folder.glob("src/kernels/*.cc"), INCLUDE / "dfc/adf_files.cpp"]
    (folder / "all.cpp").write_text("".join(f'#include "{path}"\n' for path in runtime_sources("aie") + sources))
    tools.mkdir()
    (tools / "aiecompiler").symlink_to(which("true"))
    build = [*compiler(), "-O0", "-D__X86SIM__", "-I", INCLUDE, "all.cpp", "-o", tools / "x86simulator"]
    subprocess.run(build, cwd=folder, check=True)
    path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["make", "x86sim"], cwd=folder, env=os.environ | path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("PASS")) == (0, 2), done.stdout + done.stderr
