"""Unusable paths, options and data end in one line that names them."""

import io
import zipfile
from unicodedata import normalize

import numpy as np
import pytest
from frontends.onnx_models import model, renamed

import dfc
from dfc.lowering.board.tables import literal
from dfc.tools.main import main
from dfc.tools.opt import main as opt

COMPILE = "compile gain.dfc --target hls -o"
RUN = "run project --output out.npz --input"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gain.dfc").write_text("input x: f32[4]\nparam w = [1, 2, 3, 4]\noutput y = x * w\n")
    dfc.compile("gain.dfc", target="hls").write("project")
    np.savez("x.npz", x=np.ones((3, 4)))
    np.savez("short.npz", x=np.ones((3, 2)), y=np.ones((3, 2)))
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**30, 4)})
    with zipfile.ZipFile("lying.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "start"),
    [
        (f"{COMPILE} gain.dfc", "gain.dfc: error: cannot write the project: this is not a folder"),
        (f"{COMPILE} loop", "loop: error: cannot write the project"),
        (f"{COMPILE} out --max-dsp {10**30}", "dfc: error: --max-dsp cannot be over"),
        (f"{COMPILE} out --device deep.toml", "deep.toml: error: not TOML"),
        (f"{RUN} lying.npz", "lying.npz: error: not an .npz file of numeric arrays, or a damaged one"),
        (f"{RUN} x.npz --stats {'a' * 300}", f"{'a' * 300}: error: "),
        (f"report {'a' * 300}", f"{'a' * 300}: error: not a dfc project"),
        ("verify gain.dfc --target hls --input short.npz", "short.npz: error: 'x' has shape [3, 2]"),
        ("verify gain.dfc --target hls --input x.npz --expected short.npz", "short.npz: error: there is no output"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_mistake_is_named_and_changes_nothing(folder, capsys, command, start):
    before = sorted(folder.rglob("*"))
    assert main(command.split()) == 1
    errors = capsys.readouterr().err
    assert errors.startswith(start)
    assert errors.count("\n") == 1
    assert sorted(folder.rglob("*")) == before


def test_a_preparation_that_was_cut_short(folder):
    path = folder / "project" / "prepare.mlir"
    path.write_text("".join(line for line in path.read_text().splitlines(True) if "la.output" not in line))
    with pytest.raises(dfc.ProjectError, match=r"prepare\.mlir: it does not match dfc\.json"):
        dfc.open_project("project").run({"x": np.ones((1, 4))}, {"w": np.ones(4)})


@pytest.mark.parametrize("target", ["hls", "aie"])
def test_names_stay_text(target):
    awkward = '*/"$(shell x)`y`[z]<script>\n'
    source = model("(float[1, 4] x) => (float[1, 2] y) { y = MatMul(x, w) }", w=np.ones((4, 2), np.float32))
    source = renamed(source, lambda name: name + awkward)
    source.graph.node[0].name = awkward
    for path, content in dfc.compile(source, target=target, train=True).files.items():
        if path.endswith(".html"):
            assert b"[z]&lt;script" in content
            assert b"[z]<script>" not in content
        elif not path.endswith((".json", ".onnx", ".mlir", "design.py", "design.cpp")):  # those quote it
            assert not any(part in content for part in (b'*/"', b"$(shell x)", b"`y`[z]", b"[z]<script>")), path


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_survive_printed_ir_and_a_reload(tmp_path, form):
    x, w, y = (normalize(form, name) for name in ("entrée", "重", "größe"))
    source, printed = tmp_path / "é.dfc", tmp_path / "é.mlir"
    source.write_text(f"input {x}: f32[2]\nparam {w} = [1, 2]\noutput {y} = {x} * {w}", "utf-8")
    assert opt([str(source), "--print-debuginfo", "-o", str(printed)]) == 0
    printed.write_bytes(b"\xef\xbb\xbf// old line ends\r" + printed.read_bytes().replace(b"\n", b"\r"))
    assert dfc.compile(printed, target="hls").run({x: [[5, 6]]}, {w: [3, 4]})[y].tolist() == [[15, 24]]


def test_a_file_name_that_is_not_utf8_is_printed_and_read_again(tmp_path):
    source, printed = tmp_path / "caf\udce9.dfc", tmp_path / "printed.mlir"
    source.write_text("input x: f32[2]\noutput y = -x")
    assert opt([str(source), "--print-debuginfo", "-o", str(printed)]) == 0
    assert 'udce9.dfc":2:' in printed.read_text()
    assert opt([str(printed)]) == 0


def test_a_name_in_a_cpp_string():
    assert literal('a"\\??/\né😀', python=False) == r'"a\042\134\077\077/\012\303\251\360\237\230\200"'
