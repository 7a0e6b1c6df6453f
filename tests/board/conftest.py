"""Runs a project's movers, design and hosts together, on a stand-in for XRT that is wired as link.cfg says."""

import os
import re
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

from dfc.runtime.build import INCLUDE, compiler, runtime_sources

STAND_IN, XRT = Path(__file__).parent / "stand_in", Path("/usr/include/xrt")
LIBRARY = "libxrt_coreutil.so.2"
SCRIPT = """
import numpy as np
from design import Design
given = np.load("given.npz")
def keep(name, values):
    np.save(f"{name}.npy", values)
board = Design("design.xclbin")
"""


def succeeds(folder, *command, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def parameters(text, function):
    """The type of each, by name."""
    listed = re.search(rf"void {function}\((.*?)\)\s*[{{;]", re.sub(r"//.*", "", text), re.DOTALL)[1]
    return {name: kind for kind, name in (line.strip(" ,").rsplit(" ", 1) for line in listed.strip().splitlines())}


def glue(files):
    """Does the linker's job. A name that the other side lacks, or a width that differs, fails here or in the build."""
    text = {path: content.decode() for path, content in files.items() if not path.endswith((".bin", ".npz", ".onnx"))}
    config, aie = text["board/link.cfg"], "src/graph.cpp" in text
    kernels = {instance: name for name, instance in re.findall(r"^nk=(\w+):1:(\w+)$", config, re.MULTILINE)}
    code = "".join(text.get(path, "") for path in ("board/pl/movers.cpp", "board/pl/trainer.cpp", "src/top.h"))
    declared = {instance: parameters(code, name) for instance, name in kernels.items()}
    sources = [path for path in text if re.fullmatch(r"src/(graph|top).cpp|src/.*\.cc|board/pl/trainer.cpp", path)]
    lines = [f'#include "{path}"' for path in sources]
    lines += [f'#define GRAPH "{name}"' for name in re.findall(r"^Design (\w+);", text.get("src/graph.cpp", ""), re.M)]
    lines += ['#include "device.h"', '#include "board/pl/movers.cpp"', "void board::link() {", "::design.init();" * aie]
    streams = {}
    for n, ends in enumerate(re.findall(r"^sc=(\w+)\.(\w+):(\w+)\.(\w+)$", config, re.MULTILINE)):
        inward = ends[0] == "movers"
        ours, theirs = (ends[:2], ends[2:]) if inward else (ends[2:], ends[:2])
        assert ours not in streams
        assert theirs not in streams
        streams[ours] = streams[theirs] = f"port{n}"
        lines.append(f'static {declared["movers"][ours[1]].removesuffix(">&")}, 2> port{n}("{theirs[1]}");')
        if aie:
            assert theirs[0] == "ai_engine_0"
            lines.append(f'wire("{theirs[1]}", port{n}, {int(inward)});')
    assert not aie or len(streams) == 2 * text["src/graph.h"].count("_plio::create")
    for instance, name in kernels.items():
        kinds = list(declared[instance].items())
        words = [streams[instance, arg] if "stream" in kind else f"a[{n}]" for n, (arg, kind) in enumerate(kinds)]
        count = 1 + max(n for n, word in enumerate(words) if word.startswith("a["))
        call = f"[](const Arguments& a) {{ {name}({', '.join(words)}); }}"
        lines.append(f'kernels["{name}:{{{instance}}}"] = {{{count}, {call}}};')
    deferred = int("--package.defer_aie_run" in text["board/rules.mk"])
    start = f"run_graph({deferred})" if aie else f'run("{kernels["core"]}:{{core}}")'
    return "\n".join([*lines, f"design = [] {{ {start}; }};", "}", ""])


class Shared:
    """What is built once for all designs."""

    def __init__(self, folder):
        self.folder, self.compiler = folder, [*compiler(), "-O0", "-fPIC"]

    @cached_property
    def emulator(self):
        (self.folder / "emulator.cpp").write_text("".join(f'#include "{path}"\n' for path in runtime_sources("aie")))
        succeeds(self.folder, *self.compiler, "-I", INCLUDE, "-c", "emulator.cpp")
        return self.folder / "emulator.o"

    @cached_property
    def host(self):
        """Against XRT's real headers, and free of warnings."""
        if not (XRT / "xrt/xrt_kernel.h").exists():
            pytest.skip("needs XRT's headers, from libxrt-dev")
        source = INCLUDE.parents[1] / "lowering/templates/board/dfc_host.cpp"
        flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-isystem", XRT, "-c"]
        succeeds(self.folder, self.compiler[0], *flags, source, STAND_IN / "xrt.cpp")
        return self.folder / "dfc_host.o", self.folder / "xrt.o"


class Board:
    def __init__(self, shared, design, folder, iterations):
        self.shared, self.folder = shared, folder
        design.write(folder)
        (folder / "glue.cpp").write_text(glue(design.files))
        flags = ["-shared", "-I", INCLUDE, "-I", STAND_IN, "glue.cpp", shared.emulator, f"-Wl,-soname,{LIBRARY}"]
        succeeds(folder, *shared.compiler, *flags, "-fvisibility-inlines-hidden", "-o", LIBRARY)
        paths = os.pathsep.join(map(str, (STAND_IN, folder / "board/host")))
        settings = {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": paths, "ITERATIONS": str(iterations)}
        self.environment = os.environ | settings

    def give(self, **arrays):
        np.savez(self.folder / "given.npz", **arrays)
        for name, array in arrays.items():
            array.tofile(self.folder / f"{name}.given")

    def python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": 300}
        return subprocess.run(command, cwd=self.folder, env=self.environment, **options)

    def results(self, host, python, cpp, expected):
        """Runs one of the two programs, and gives what it kept, in the shapes and types that are expected."""
        if host == "python":
            done = self.python("-c", SCRIPT + re.sub(r"(?m)^        ", "", python))
            assert done.returncode == 0, done.stderr
            return {name: np.load(self.folder / f"{name}.npy") for name in expected}
        start = '#include "board/host/design.cpp"\n#include "files.h"\nint main() { Design board("design.xclbin");'
        (self.folder / "main.cpp").write_text(f"{start}{cpp}}}\n")
        flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", STAND_IN, "-Wa,-Iboard/host", "main.cpp"]
        succeeds(self.folder, self.shared.compiler[0], *flags, *self.shared.host, LIBRARY, "-luuid", "-o", "main")
        succeeds(self.folder, "./main", env=self.environment)
        return {
            name: np.fromfile(self.folder / f"{name}.kept", array.dtype).reshape(array.shape)
            for name, array in expected.items()
        }

    def check(self, host, python, cpp, tolerance=1e-4, **expected):
        expected = {name: np.asarray(array) for name, array in expected.items()}
        for name, found in self.results(host, python, cpp, expected).items():
            allowed = tolerance * (found.dtype.kind in "fc")
            np.testing.assert_allclose(found, expected[name], allowed, allowed, err_msg=name, strict=True)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    return Shared(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def board_for(shared, tmp_path_factory):
    return lambda design, iterations=1: Board(shared, design, tmp_path_factory.mktemp("board"), iterations)


@pytest.fixture(params=["python", "c++"])
def host(request):
    return request.param
