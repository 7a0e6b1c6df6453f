"""A written project is edited to break one rule, and the emulator must say which."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import dfc
from dfc.runtime import build

GRAPH, KERNELS = "src/graph.h", "src/kernels/*.cc"
BODY = r"(::run\([^{]*\{\n)"


def run(folder):
    project = dfc.open_project(folder)
    return project.run({t.name: np.ones((3, *t.shape), t.dtype) for t in project.manifest.inputs})


def refusal(folder):
    with pytest.raises(dfc.EmulationError) as caught:
        run(folder)
    return str(caught.value)


def test_a_shallow_hls_fifo_deadlocks_and_shows_the_cycle(written, edit):
    folder = written("softmax", "hls")
    edit(folder, "src/top.cpp", r"(hls::stream<dfc::beat<[^>]*>), \d+>", r"\1, 1>", count=0)
    message = refusal(folder)
    waits = re.findall(r"(\w+) waits to (read|write) (\w+)_to_(\w+), which is (.*)", message)
    assert message.startswith("deadlock:")
    assert "full at depth 1" in [state for *_, state in waits]
    tasks = [task for task, *_ in waits]
    awaited = [writer if action == "read" else reader for _, action, writer, reader, _ in waits]
    assert awaited[:-1] == tasks[1:]
    assert awaited[-1] in tasks[:-1]


def test_an_aie_fifo_one_vector_short_deadlocks_and_shows_the_cycle(written, edit):
    folder = written("negate", "aie")
    shutil.copy(Path(__file__).parent / "Inputs/fork_and_join.h", folder / GRAPH)
    assert (run(folder)["y"] == 1).all()
    edit(folder, GRAPH, r"= 240;", "= 232;")
    assert refusal(folder).splitlines() == [
        "deadlock:",
        "  fork waits to write the net from fork.out[0] to join.in[0], which is full at depth 248",
        "  join waits to read the net from fork.out[1] to join.in[1], which is empty",
    ]


def test_an_illegal_cascade(written, edit):
    folder = written("tall", "aie")
    receiver = re.search(r"connect<cascade>\(\S+, (\w+)\.", (folder / GRAPH).read_text())[1]
    edit(folder, GRAPH, rf"(&Design::{receiver}), \d+, \d+", r"\1, 3, 7")
    assert re.search(rf"to {receiver}\.in\[\d\] is an illegal cascade: .* not to \(3, 7\)", refusal(folder))


@pytest.mark.parametrize(
    ("files", "pattern", "replacement", "message"),
    [
        (GRAPH, r"(heap_size\(\w+\)) = [\w.]+", r"\1 = 32768", r"the memory of tile .* is overfull"),
        (GRAPH, r"(location<parameter>.* = address)\([\w.]+", r"\1(0", r"cannot reach the memory of tile \(0, "),
        (GRAPH, r"(connect<\w*>\(\S+, \w+\.in)\[\d\]", r"\1[9]", "a port or a parameter that its kernel does not have"),
        (KERNELS, r"(dfc::write\(\w+, \w+), .*\);", r"\1);", "TLAST on .* must mark the end of each invocation"),
        (KERNELS, r"\(const v8float\*\)(\w+)", r"(const v8float*)(\1 + 1)", "not aligned to 16 bytes"),
        (KERNELS, BODY, r"\1fpneg(xset_w(0, null_v8float()), 1, 0x76543210);", "lane 8, which is undefined"),
        (KERNELS, BODY, r'\1printf("so far"); __builtin_trap();', r"crashed \(.+\)\nso far"),
    ],
    ids=[
        "overfull memory",
        "unreachable memory",
        "no such port",
        "no TLAST",
        "misaligned vector",
        "undefined lane",
        "crash",
    ],
)
def test_a_broken_aie_rule(written, edit, files, pattern, replacement, message):
    folder = written("dense", "aie")
    edit(folder, KERNELS, "^", "#include <stdio.h>\n")
    edit(folder, files, pattern, replacement)
    assert re.search(message, refusal(folder))


@pytest.mark.parametrize(("zstart", "message"), [("z", "constant"), ("8", "zstart must be a constant from 0 to 7")])
def test_a_bad_zstart_is_refused_with_its_line(written, edit, zstart, message):
    folder = written("dense", "aie")
    call = f"fpmul(xset_w(0, null_v8float()), 0, 0, null_v8float(), {zstart}, 0);"
    edit(folder, KERNELS, BODY, rf"\1int z = 0; {call}\n")
    said = refusal(folder)
    assert message in said
    assert re.search(r"src/kernels/\w+\.cc:\d+", said)


def test_a_quick_build_gives_the_same_bits_and_is_not_for_edited_kernels(written, edit, monkeypatch):
    commands, run_command = [], build._run
    monkeypatch.setattr(build, "_run", lambda words, folder: (commands.append(words), run_command(words, folder)))
    monkeypatch.setattr(build, "_QUICK_FROM_BYTES", 0)
    folder = written("recurrent", "aie")
    edit(folder, GRAPH, "^", "// not yet in the cache\n")
    project, inputs = dfc.open_project(folder), {"x": np.random.default_rng(0).standard_normal((3, 16))}
    quick = project.run(inputs)["y"]
    with project.start() as session:
        assert session.run(inputs)["y"].tobytes() == quick.tobytes()
    assert ["-DDFC_QUICK_BUILD" in words for words in commands if "kernels.cpp" in words] == [True, False]
    edit(folder, KERNELS, r"\(const v8float\*\)(\w+)", r"(const v8float*)(\1 + 1)")
    assert "not aligned to 16 bytes" in refusal(folder)


def test_no_tlast_in_hls(written, edit):
    folder = written("dense", "hls")
    edit(folder, "src/top.cpp", r"--\w+_left == 0", "false")
    assert refusal(folder) == "TLAST on out_y must mark the last beat only"
