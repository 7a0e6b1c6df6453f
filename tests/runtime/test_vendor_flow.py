"""The parts of a project that only Vitis would use: test benches, data files and scripts."""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import pytest

import dfc
from dfc.runtime.build import INCLUDE, compiler, runtime_sources

AMD_HEADERS = Path(find_spec("hls4ml").origin).parent / "templates/vivado/ap_types"
SHIMS = Path(__file__).parent / "Inputs/shims"


def shell(folder, *command, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def succeeds(folder, *command, **options):
    done = shell(folder, *command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def c_simulation(folder):
    """One translation unit, because ap_int.h is slow to compile."""
    flags = ["-std=c++14", "-w", "-ffp-contract=off", "-I", SHIMS, "-I", AMD_HEADERS, "-include", "src/top.cpp"]
    succeeds(folder, compiler()[0], *flags, "tb/testbench.cpp", "-o", "csim")
    return shell(folder / "tb", folder / "csim")


@pytest.mark.parametrize("name", ["perceptron", "recurrent", "reloadable", "trains"])
def test_sequential_c_simulation_passes_with_amd_headers(written, name):
    done = c_simulation(written(name, "hls"))
    # AMD's stream would warn here of a read from an empty FIFO, or of beats left over.
    assert (done.returncode, done.stdout) == (0, "PASS: 0 mismatches\n")


def test_the_test_bench_fails_when_a_weight_is_changed(written, edit):
    folder = written("dense", "hls")
    edit(folder, "src/weights/*", r"^[^,]+", "3.0f")
    done = c_simulation(folder)
    assert done.returncode == 1
    assert "FAIL" in done.stdout


@pytest.mark.parametrize("name", ["reloadable", "trains"])
def test_make_x86sim_runs_the_graphs_own_main_and_compares(written, edit, tmp_path, name):
    """The emulator stands in for both of the vendor's programs."""
    folder, tools = written(name, "aie"), tmp_path / "bin"
    sources = [folder / "src/graph.cpp", *folder.glob("src/kernels/*.cc"), INCLUDE / "dfc/adf_files.cpp"]
    unit = "".join(f'#include "{path}"\n' for path in runtime_sources("aie") + sources)
    (folder / "all.cpp").write_text(unit)  # one translation unit is quicker
    tools.mkdir()
    (tools / "v++").symlink_to(which("true"))
    succeeds(folder, *compiler(), "-O0", "-D__X86SIM__", "-I", INCLUDE, "all.cpp", "-o", tools / "x86simulator")
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    assert "PASS: x86simulator_output/data/out_y.txt, 64 of 64 words" in succeeds(
        folder, "make", "x86sim", env=environment
    )
    edit(folder, "data/in_x.txt", r"^\S+", "100")
    done = shell(folder, "make", "x86sim", env=environment)
    assert done.returncode
    assert "FAIL" in done.stdout


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("T 413 ns\n1.05e+00 7 \nT 416 ns\nTLAST\n-2.0 inf \n", "PASS"),
        ("1 nan -2 inf\n", "PASS"),
        ("1.2 0 -2 inf\n", "FAIL"),
        ("NaN 0 -2 inf\n", "FAIL"),
        ("-nan 0 -2 inf\n", "FAIL"),
        ("1 0 -2 5\n", "FAIL"),
        ("1 0 -2\n", "FAIL"),
        ("1 0 -2 inf 0\n", "FAIL"),
        ("", "FAIL"),
    ],
)
def test_compare_awk(written, output, verdict):
    folder = written("dense", "aie")
    (folder / "want").write_text("1 nan -2 inf\n")
    (folder / "got").write_text(output)
    done = shell(folder, "awk", "-v", "tolerance=0.1", "-f", "compare.awk", "want", "got")
    assert (done.stdout[:4], done.returncode) == (verdict, verdict == "FAIL")


@pytest.mark.parametrize(
    ("target", "goal", "programs"),
    [
        ("aie", "x86sim", ["v++", "x86simulator", "awk"]),
        ("aie", "aiesim", ["v++", "aiesimulator", "awk"]),
        ("aie", "hw", ["v++"]),
        ("hls", "csim", ["vitis-run"]),
        ("hls", "csynth", ["v++"]),
        ("hls", "cosim", ["v++", "vitis-run"]),
        ("hls", "export", ["v++", "vitis-run"]),
    ],
)
def test_make_calls_the_tools_in_order(written, target, goal, programs):
    folder = written("dense", target)
    (folder / "libadf.a").touch()  # as an earlier `make x86sim` may leave
    lines = succeeds(folder, "make", "-n", "--no-print-directory", goal).splitlines()
    assert [line.split()[0] for line in lines] == programs


@pytest.mark.skipif(not which("tclsh"), reason="needs tclsh")
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ({}, ["csim_design", "csynth_design", "cosim_design", "export_design"]),
        ({"STEPS": "csim"}, ["csim_design"]),
        ({"STEPS": "cosim"}, ["csynth_design", "cosim_design"]),
    ],
)
def test_the_tcl_script_agrees_with_the_config_file(written, steps, expected):
    folder = written("dense", "hls")
    stubs = "proc unknown {args} { puts $args }\nsource run.tcl\n"
    calls = [line.split() for line in succeeds(folder, "tclsh", input=stubs, env=os.environ | steps).splitlines()]
    assert [name for name, *_ in calls if name.endswith("_design")] == expected
    config = (folder / "hls.cfg").read_text().splitlines()
    files = [call[-1] for call in calls if call[0] == "add_files"]
    assert files == [line.partition("=")[2] for line in config if ".file=" in line]
    assert all((folder / name).is_file() for name in files)
    assert ["set_part", config[0].removeprefix("part=")] in calls


@pytest.mark.parametrize(("device", "adder"), [("xcvu13p", "fulldsp"), ("xcvc1902", "primitivedsp")])
def test_the_scripts_ask_for_the_operators_that_are_modelled(sources, device, adder):
    files = dfc.compile(sources["negate"], target="hls", device=device, goal="area").files
    assert f"\nsyn.op=op:fadd impl:{adder}\n" in files["hls.cfg"].decode()
    assert f"\nconfig_op fadd -impl {adder}\n" in files["run.tcl"].decode()
