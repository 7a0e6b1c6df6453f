"""Compiles a project's own sources against the emulator's headers, and caches the program."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from dfc.runtime.manifest import Manifest
from dfc.support.errors import EmulationError

INCLUDE = Path(__file__).parent / "include"
FLAGS = ("-std=c++17", "-O2", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-w", "-DDFC_EMULATOR")
_KERNEL_FLAGS = ["-O1", "-fsanitize=alignment", "-fno-sanitize-recover=alignment"]
"""Kernels are vector code already, so more optimisation would only slow the build."""
_GRAPH_FLAGS = ["-O0", "-fno-exceptions"]
"""The graph's constructor runs once, and would take most of the build to optimise."""
_RUNTIME, _RUNTIME_FLAGS = "runtime.cpp", ["-O1", "-fno-exceptions"]
_PROGRAMS_KEPT = 200
_ERROR_LINES = 12


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise EmulationError(f"cannot split {variable} into words: {str(error).lower()}") from None


def compiler() -> list[str]:
    """The command that `CXX` and `CXXFLAGS` name, with the emulator's flags."""
    words = _words("CXX") or [next(filter(shutil.which, ("c++", "g++", "clang++")), "c++")]
    if (path := shutil.which(words[0])) is None:
        raise EmulationError(
            f"the emulator needs a C++17 compiler, and '{words[0]}' was not found; install g++ or set CXX"
        )
    native = ["-march=native"] * (platform.machine() == "x86_64")
    return [os.path.abspath(path), *words[1:], *FLAGS, *native, *_words("CXXFLAGS")]


def runtime_sources(target: str) -> list[Path]:
    return [
        INCLUDE / "dfc" / name
        for name in ("fibres.cpp", "host.cpp", *["adf_graph.cpp", "adf_rules.cpp"] * (target == "aie"))
    ]


def _units(manifest: Manifest, sources: Mapping[str, bytes]) -> dict[str, tuple[str, list[str]]]:
    """The files to compile, each with its text and any flags of its own."""
    if manifest.target == "hls":
        return {"harness.cpp": (_harness(manifest), [])}
    # As in Vitis, a kernel's file counts only if the graph names it.
    graph = sources.get("src/graph.h", b"")
    kernels = [path for path in sources if path.endswith(".cc") and os.fsencode(f'{Path(path).name}"') in graph]
    return {
        "harness.cpp": (_harness(manifest), _GRAPH_FLAGS),
        "kernels.cpp": (_including(kernels), _KERNEL_FLAGS),
    }


def _including(paths: Iterable[str]) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def _harness(manifest: Manifest) -> str:
    """Joins the project's top level to the emulator's host."""
    inputs, outputs = manifest.input_ports, manifest.output_ports
    if manifest.target == "aie":
        lines = [
            '#include "src/graph.cpp"',
            "#include <dfc/aie_host.h>",
            "int main() {",
            "dfc::emu::AieHost host(design);",
        ]
        lines += [f"host.add(design.{port.name}, {port.words});" for port in inputs + outputs]
        if manifest.service:
            lines.append(f"host.add_service({', '.join(f'design.{port.name}' for port in manifest.service)});")
        states = [n for n, slot in enumerate(manifest.slots) if slot.state]
        for n, slot in enumerate(manifest.slots):
            version = f"&design.versions[{states.index(n)}]" if slot.state else "nullptr"
            lines.append(f"host.add_slot(design.params[{n}], {slot.words}, {version});")
        lines += ["load_default_params();"] * bool(manifest.slots)
    else:
        lines = ['#include "src/top.cpp"', "#include <dfc/hls_host.h>", "int main() {", "dfc::emu::HlsHost host;"]
        if manifest.trains:
            sizes = (sum(block.words for block in manifest.image if block.weights == kind) for kind in (False, True))
            lines[1] = "#include <dfc/hls_training_host.h>"
            lines[3] = f"dfc::emu::HlsTrainingHost host({', '.join(map(str, sizes))});"
        for direction, ports in (("input", inputs), ("output", outputs)):
            for p in ports:
                word = f"{p.bits * p.lanes}, {'u' * p.dtype.startswith('u')}int{p.bits}_t"
                lines.append(f'auto& {p.name} = host.{direction}<{word}>("{p.name}", {p.beats});')
        lines += [f"host.add_slot({slot.words});" for slot in manifest.slots]
        arguments = [port.name for port in inputs + outputs] + ["host.params", "load"] * bool(manifest.slots)
        takes, passes = ("auto... control", "control...") if manifest.trains else ("int load, int count", "count")
        lines.append(f"host.set_top([&]({takes}) {{ dfc_top({', '.join(arguments)}, {passes}); }});")
    return "\n".join([*lines, "return host.serve();", "}", ""])


def _key(parts: Iterable[str | bytes]) -> str:
    return sha256(b"".join(sha256(os.fsencode(part)).digest() for part in parts)).hexdigest()[:32]


def _run(command: Sequence[str | Path], folder: Path) -> None:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise EmulationError(f"cannot run the compiler {command[0]}: {error.strerror}") from None
    if done.returncode:
        # An error inside an intrinsic is in our header. The note that goes with it has the user's line.
        said = done.stderr.replace(f"{INCLUDE}/", "").splitlines()
        lines = [line for line in said if re.search(r"error|undefined|^(\./)?src/\S+:\d+:\d+:", line)] or said
        heading = f"the project does not compile with {command[0]} (status {done.returncode})"
        raise EmulationError("\n  ".join([heading, *lines[:_ERROR_LINES]]))


def build(files: Mapping[str, bytes], manifest: Manifest) -> Path:
    """The emulator program for these sources."""
    command, cache = compiler(), Path(os.environ.get("DFC_CACHE_DIR") or user_cache_path("dfc")).absolute()
    sources = {path: content for path, content in sorted(files.items()) if path.startswith("src/")}
    units = _units(manifest, sources)
    sources |= {name: os.fsencode(text) for name, (text, _) in units.items()}
    sources[_RUNTIME] = os.fsencode(_including(f"dfc/{path.name}" for path in runtime_sources(manifest.target)))
    # -march=native ties a program to this machine.
    tools = [*command, str(os.stat(command[0]).st_mtime), platform.node()]
    base = _key([*tools, *(path.read_bytes() for path in sorted(INCLUDE.rglob("*")) if path.is_file())])
    program = cache / f"design-{_key([base, *sources, *sources.values()])}"
    try:
        if not program.exists():
            cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            with TemporaryDirectory(dir=cache) as scratch:
                flags = {name: own for name, (_, own) in units.items()}
                _compile(command, Path(scratch), sources, flags, cache / f"runtime-{manifest.target}-{base}.o")
                Path(scratch, "program").replace(program)
            with suppress(FileNotFoundError):  # another process is pruning too
                for old in sorted(cache.glob("design-*"), key=os.path.getmtime)[:-_PROGRAMS_KEPT]:
                    old.unlink()
        os.utime(program)
    except OSError as error:
        raise EmulationError(f"cannot use the build cache: {error.strerror}; set DFC_CACHE_DIR", str(cache)) from None
    return program


def _compile(
    command: list[str],
    folder: Path,
    sources: Mapping[str, bytes],
    units: Mapping[str, list[str]],
    runtime: Path,
) -> None:
    """All the designs of a target share the object file `runtime`."""
    for path, content in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    missing = {} if runtime.exists() else {_RUNTIME: _RUNTIME_FLAGS}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        work = [[name, *flags] for name, flags in {**units, **missing}.items()]
        jobs = [pool.submit(_run, [*command, "-I", INCLUDE, "-c", *words], folder) for words in work]
    for job in jobs:
        job.result()
    if missing:
        (folder / _RUNTIME).with_suffix(".o").replace(runtime)
    _run([*command, *(Path(name).with_suffix(".o") for name in units), runtime, "-o", "program"], folder)
