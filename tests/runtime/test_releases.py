"""Each Vitis release gets its own spelling of ADF, and the emulator runs them all."""

import subprocess
from functools import cache

import numpy as np
import pytest

import dfc
from dfc.hardware.target import options_of_platform

PROGRAM = 'input x: f32[128]\ninput u: f32[1024]\nparam w = load("tall.npy")\noutput y = x @ w\noutput v = -u\n'


@pytest.fixture(scope="module")
def compiled(sources):
    """Its ports are buffers, and its product is summed over a cascade."""
    path = sources["tall"].with_name("both.dfc")
    path.write_text(PROGRAM)
    return cache(lambda **options: dfc.compile(path, target="aie", goal="throughput", max_tiles=2, **options))


def text(design):
    return "".join(content.decode() for path, content in design.files.items() if path.endswith((".h", ".cc")))


def test_the_vck5000_gets_windows_and_accumulator_streams(compiled, sources):
    design, rng = compiled(device="vck5000"), np.random.default_rng(0)
    for wanted in ("input_window<float>*", "output_window<float>*", "input_stream<accfloat>* in", "connect<window<"):
        assert wanted in text(design)
    for newer in ("_buffer<", "_cascade<", "dimensions("):
        assert newer not in text(design)
    x, u = (rng.standard_normal((5, n)).astype(np.float32) for n in (128, 1024))
    got = design.run({"x": x, "u": u})
    np.testing.assert_allclose(got["y"], x @ np.load(sources["tall"].with_suffix(".npy")), atol=1e-4)
    np.testing.assert_array_equal(got["v"], -u)


def test_2023_1_has_buffer_ports_but_no_cascade_type(compiled):
    design = compiled(vitis="2023.1")
    assert "input_async_buffer<" in text(design)
    assert "_cascade<" not in text(design)
    assert b"xilinx_vck190_base_202310_1.xpfm" in design.files["Makefile"]


def test_2022_2_builds_with_aiecompiler(compiled, tmp_path):
    compiled(device="vck5000").write(tmp_path / "project")
    command = subprocess.check_output(["make", "-ns", "hw"], cwd=tmp_path / "project", text=True).split()
    assert command[0] == "aiecompiler"
    assert command[1].endswith('/xilinx_vck5000_gen4x8_qdma_2_202220_1.xpfm"')
    assert "--target=hw" in command


def test_a_window_that_is_acquired_must_be_async(compiled, edit, tmp_path):
    compiled(device="vck5000").write(tmp_path / "project")
    edit(tmp_path / "project", "src/graph.h", r"(connect<window.*)async\((\S+?)\)", r"\1\2")
    with pytest.raises(dfc.EmulationError, match="a window that is not connected as async"):
        dfc.open_project(tmp_path / "project").run({"x": np.zeros((1, 128)), "u": np.zeros((1, 1024))})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["aie", "--device", "vck5000", "--vitis", "2023.2"], "the last Vitis release for the vck5000 is 2022.2"),
        (["aie", "--vitis", "2021.2"], "a release from 2022.2 on"),
        (["aie", "--vitis", "latest"], "a release from 2022.2 on"),
        (["hls", "--vitis", "2023.2"], "--vitis applies only to --target aie"),
    ],
)
def test_a_release_that_cannot_work(command, sources, tmp_path, options, message):
    status, _, errors = command("compile", sources["negate"], "-o", tmp_path / "out", "--target", *options)
    assert status
    assert message in errors


def test_a_platform_names_a_device_and_a_release():
    assert options_of_platform("xilinx_vck190_base_202410_1") == {"device": "vck190", "vitis": "2024.1"}
    assert options_of_platform("xilinx_u250_gen3x16_xdma_4_1_202210_1") is None
