"""The generated reference is current, and the examples of the library's pages run."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import dfc
from dfc.tools import opt

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def at_root(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_the_reference_is_current():
    pages = runpy.run_path("docs/generate.py")["pages"]()
    stale = [name for name, text in pages.items() if (ROOT / "docs" / name).read_text() != text]
    assert not stale, "run `make reference`"


@pytest.mark.parametrize("command", blocks("passes.md", "sh"), ids=lambda command: command.split()[-1].split(",")[-1])
def test_a_pass_example(command, capsys):
    assert opt.main(shlex.split(command)[1:]) == 0
    assert "la.output" in capsys.readouterr().out


@pytest.mark.parametrize("code", blocks("library.md", "python"), ids=lambda _: "")
def test_a_python_example(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    assert names["design"].report["latency_cycles"] > 0


def test_the_upstream_example_on_the_example_part(tmp_path):
    (tmp_path / "layer.mlir").write_text(*blocks("library.md", "mlir"))
    (tmp_path / "board.toml").write_text(*blocks("library.md", "toml"))
    design = dfc.compile(tmp_path / "layer.mlir", target="hls", device=tmp_path / "board.toml")
    assert [tensor.name for tensor in design.manifest.inputs + design.manifest.outputs] == ["x", "w", "y"]
    assert design.report["capacity"]["dsp"] == 840
