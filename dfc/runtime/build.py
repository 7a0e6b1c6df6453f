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
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from dfc.runtime.manifest import Manifest
from dfc.support.errors import EmulationError

INCLUDE = Path(__file__).parent / "include"
FLAGS = ("-std=c++17", "-O2", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-w", "-DDFC_EMULATOR")
_KERNEL_FLAGS = ["-O1", "-fsanitize=alignment", "-fno-sanitize-recover=alignment"]
"""Kernels are vector code already, so more optimisation would only slow the build."""
_GRAPH_FLAGS = ["-O0", "-fno-exceptions"]
"""The graph's constructor runs once, and would take most of the build to optimise."""
_QUICK_FLAGS = ["-O0", "-fno-exceptions", "-DDFC_QUICK_BUILD"]
_QUICK_FROM_BYTES, _CYCLES_FOR_A_BYTE = 8_000, 2_000
"""A quick build of less source saves next to nothing, and a run of more cycles would lose what it saves."""
_PROCESS_FLAGS = ["-fpeel-loops"]
"""Lane numbers in short loops become constants, which makes HLS code up to half again as fast."""
_RUNTIME_FLAGS = ["-O1", "-fno-exceptions"]
_KEPT = 200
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
        for name in (
            "fibres.cpp",
            "host.cpp",
            *["adf_graph.cpp", "adf_rules.cpp", "instructions.cpp"] * (target == "aie"),
        )
    ]


class _Unit(NamedTuple):
    """A file to compile."""

    name: str
    text: str
    flags: Sequence[str] = ()
    shared: bool = False
    """Whether it is the same for all designs."""


def _kernels(manifest: Manifest, sources: Mapping[str, bytes]) -> list[str]:
    """As in Vitis, a kernel's file counts only if the graph names it."""
    graph = sources.get("src/graph.h", b"") if manifest.target == "aie" else b""
    return [path for path in sources if path.endswith(".cc") and os.fsencode(f'{Path(path).name}"') in graph]


def _units(manifest: Manifest, kernels: Sequence[str], quick: bool) -> list[_Unit]:
    library = _including(f"dfc/{path.name}" for path in runtime_sources(manifest.target))
    runtime = _Unit("runtime.cpp", library, _RUNTIME_FLAGS, shared=True)
    if manifest.target == "hls":
        return [_Unit("harness.cpp", _harness(manifest), _PROCESS_FLAGS), runtime]
    code = _Unit("kernels.cpp", _including(kernels), _QUICK_FLAGS if quick else _KERNEL_FLAGS)
    return [_Unit("harness.cpp", _harness(manifest), _GRAPH_FLAGS), code, runtime]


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


def build(files: Mapping[str, bytes], manifest: Manifest, cycles: float = inf) -> Path:
    """The emulator program for these sources.

    `cycles` are those of all cores in the run to come. If they are few, the kernels get a quick build, which computes
    the same but leaves the alignment of their vectors unchecked.
    """
    command, cache = compiler(), Path(os.environ.get("DFC_CACHE_DIR") or user_cache_path("dfc")).absolute()
    sources = {path: content for path, content in sorted(files.items()) if path.startswith("src/")}
    # -march=native ties a program to this machine.
    tools = [*command, str(os.stat(command[0]).st_mtime), platform.node()]
    base = _key([*tools, *(path.read_bytes() for path in sorted(INCLUDE.rglob("*")) if path.is_file())])
    design, kernels = _key([base, *sources, *sources.values()]), _kernels(manifest, sources)

    def cached(units: Sequence[_Unit]) -> tuple[Path, dict[Path, _Unit]]:
        keys = [_key([base if unit.shared else design, unit.text, *unit.flags]) for unit in units]
        objects = {cache / f"object-{key}": unit for key, unit in zip(keys, units, strict=True)}
        return cache / f"design-{_key(keys)}", objects

    try:
        program, objects = cached(_units(manifest, kernels, quick=False))
        size = sum(len(sources[path]) for path in kernels)
        if not program.exists() and size > _QUICK_FROM_BYTES and cycles < _CYCLES_FOR_A_BYTE * size:
            program, objects = cached(_units(manifest, kernels, quick=True))
        if not program.exists():
            cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            with TemporaryDirectory(dir=cache) as scratch:
                _compile(command, Path(scratch), sources, objects)
                Path(scratch, "program").replace(program)
            _prune(cache)
        os.utime(program)
    except OSError as error:
        raise EmulationError(f"cannot use the build cache: {error.strerror}; set DFC_CACHE_DIR", str(cache)) from None
    return program


def _compile(command: list[str], folder: Path, sources: Mapping[str, bytes], objects: Mapping[Path, _Unit]) -> None:
    """Make the `objects` that the cache lacks, and link them all."""
    missing = {path: unit for path, unit in objects.items() if not path.exists()}
    for name, content in {**sources, **{unit.name: os.fsencode(unit.text) for unit in missing.values()}}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compiling = [*command, "-I", INCLUDE, "-c"]
        jobs = [pool.submit(_run, [*compiling, unit.name, *unit.flags], folder) for unit in missing.values()]
    for job, (path, unit) in zip(jobs, missing.items(), strict=True):
        job.result()
        (folder / unit.name).with_suffix(".o").replace(path)
    for path in objects:
        os.utime(path)
    _run([*command, *objects, "-o", "program"], folder)


def _prune(cache: Path) -> None:
    with suppress(FileNotFoundError):  # another process is pruning too
        for pattern in ("design-*", "object-*"):
            for old in sorted(cache.glob(pattern), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()
