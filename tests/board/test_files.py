"""What only Vitis and XRT would use: the rules, and the sources against the vendor's own headers."""

import ast
import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from designs.test_scale import scalers

import dfc
from dfc.dialects.functions import FUNCTIONS
from dfc.hardware.devices import FPGAS
from dfc.lowering.board.banking import routes_for
from dfc.lowering.board.movers import Movers
from dfc.runtime.build import compiler
from dfc.runtime.manifest import Manifest, Port, Tensor
from dfc.support.training import Mode

AMD_HEADERS = Path(find_spec("hls4ml").origin).parent / "templates/vivado/ap_types"
SHIMS = Path(__file__).parents[1] / "runtime/Inputs/shims"
PLAIN, TUNED = "input x: f32[4, 6]\noutput y = -transpose(x)", "input x: f32[8]\nparam g = 2.0\noutput y = g * x"


def written(folder, text, **options):
    (folder / "design.dfc").write_text(text)
    dfc.compile(folder / "design.dfc", goal="area", **options).write(folder)
    return folder


def shell(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "target", "device", "linked", "boot", "deferred"),
    [
        (PLAIN, "aie", "vck190", "linked.xsa", "sd", True),
        (PLAIN, "aie", "vck5000", "linked.xsa", "ospi", False),
        (TUNED, "aie", "vck5000", "linked.xsa", "ospi", True),
        (PLAIN, "hls", "xczu9eg", "linked.xclbin", "sd", False),
        (PLAIN, "hls", "xcvc1902", "linked.xsa", "sd", False),
        (PLAIN, "hls", "xcu250", "design.xclbin", None, False),
    ],
)
def test_make_compiles_links_and_packages(tmp_path, text, target, device, linked, boot, deferred):
    done = shell(written(tmp_path, text, target=target, device=device), "make", "-sn", "xclbin", "COMMON_IMAGE=linux")
    movers, design, link, *package = (line.split() for line in done.stdout.replace("\\\n", "").splitlines())
    assert movers[-3:] == ["board/pl/movers.cpp", "-o", "build/hw/movers.xo"]
    part = "libadf_hw.a" if target == "aie" else "build/core.xo"
    assert part in (" ".join(design) if target == "aie" else (tmp_path / design[5]).read_text())
    assert link[-7:] == ["-l", "--config", "board/link.cfg", movers[-1], part, "-o", f"build/hw/{linked}"]
    assert len(package) == bool(boot)
    for words in package:
        assert {f"--package.boot_mode={boot}", link[-1], "build/hw/design.xclbin"} < set(words)
        assert ("--package.defer_aie_run" in words, '"linux/Image"' in words) == (deferred, boot == "sd")


def test_make_asks_for_a_platform_that_it_cannot_know(tmp_path):
    folder = written(tmp_path, PLAIN, target="hls", device="xc7z020")
    assert "Set PLATFORM" in shell(folder, "make", "-n", "link").stderr
    assert shell(folder, "make", "-n", "link", "PLATFORM=mine.xpfm").returncode == 0
    assert shell(folder, "make", "-n", "csim").returncode == 0


def test_make_host_gives_a_library_that_links_with_xrt(tmp_path, shared):
    folder = written(tmp_path, TUNED, target="aie")
    (folder / "build").mkdir()
    shutil.copy(shared.host[0], folder / "build")  # it is slow to compile, and the same for every design
    (folder / "main.cpp").write_text('#include "design.h"\nint main() { Design("a").load({}); }\n')
    link = [compiler()[0], "main.cpp", "-Iboard/host", "build/libdesign.a", "-lxrt_coreutil", "-luuid", "-pthread"]
    for command in (["make", "host", "CXXFLAGS="], link):
        done = shell(folder, *command)
        assert done.returncode == 0, done.stderr


def test_the_movers_compile_as_cpp14_with_amd_headers(tmp_path):
    folder = written(tmp_path, PLAIN, target="aie", instrument=True)
    assert "reorder<" in (folder / "board/pl/movers.cpp").read_text()
    flags = ["-std=c++14", "-w", "-fsyntax-only", "-I", SHIMS, "-I", AMD_HEADERS]
    done = shell(folder, compiler()[0], *flags, "board/pl/movers.cpp")
    assert done.returncode == 0, done.stderr


def test_params_that_a_host_cannot_prepare_keep_their_compiled_values(tmp_path):
    whole = "tensor<1x2x8xf32>"
    derived = rf"%p = \1\n%w = la.softmax %p along 2 : ({whole}) -> {whole}"
    (tmp_path / "tiled.mlir").write_text(re.sub("%w = (la.param.*)", derived, scalers([None], "stream")))
    files = dfc.compile(tmp_path / "tiled.mlir", target="aie").files
    assert b"load(" not in files["board/host/design.py"] + files["board/host/design.h"]
    assert np.full(16, 1 / 8, np.float32).tobytes() in files["board/host/design.bin"]


def test_both_hosts_know_every_function_and_mode():
    folder = Path(dfc.__file__).parent / "lowering/templates/board"
    python, cpp = ((folder / name).read_text() for name in ("dfc_host.py", "dfc_host.cpp"))
    wanted = FUNCTIONS.keys() - {"saturate", "bounded", "to_int", "to_long", "to_float"}
    assert wanted <= set(re.findall(r'^    "(\w+)": ', python, re.MULTILINE))
    assert wanted <= set(re.findall(r'DFC_FUNCTION\("(\w+)"', cpp))
    assert f"{', '.join(mode.name for mode in Mode)} = {', '.join(str(mode.value) for mode in Mode)}" in python
    assert ", ".join(f"{mode.name} = {mode.value}" for mode in Mode) in (folder / "dfc_host.h").read_text()
    ast.parse(python, feature_version=(3, 8))


@pytest.mark.parametrize(("rows", "lanes"), [(1, 1), (1, 16), (7, 1), (5, 2), (33, 16), (200, 64)])
def test_any_order_passes_through_the_banks(rows, lanes):
    cells = np.arange(rows * lanes)
    for source in (np.random.default_rng(0).permutation(cells), cells[::-1], cells.reshape(lanes, rows).T):
        routes = routes_for(source := source.reshape(rows, lanes))
        banks = np.take_along_axis(cells.reshape(rows, lanes), routes.lane_of_bank, 1)
        read = np.take_along_axis(banks, routes.row_of_bank, 0)
        np.testing.assert_array_equal(np.take_along_axis(read, routes.bank_of_lane, 1), source)


@pytest.mark.parametrize(("words", "on_host"), [(1 << 10, False), (1 << 16, True)])
def test_the_host_reorders_what_the_part_has_no_room_for(words, on_host):
    layout = np.arange(words).reshape(4, -1).T.ravel()
    tensor, port = Tensor("x", (words,), "float32", np.arange(words)), Port("x", "float32", words // 4, 4, layout)
    inward, outward = Movers(Manifest("hls", [tensor], [tensor], [], [port], [port], []), {}, FPGAS["xc7z020"]).data
    assert (inward.on_host, inward.routes is None, outward.on_host, outward.routes) == (on_host, on_host, False, None)
    np.testing.assert_array_equal(inward.cells(inward.taps[0]), np.arange(words) if on_host else layout)
