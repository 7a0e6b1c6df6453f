"""Source files and loaded arrays of the .dfc language, as people save and damage them."""

import re

import numpy as np
import pytest
from frontends.language_programs import check, parse

from dfc.frontends.language import read_dfc
from dfc.support.errors import SourceError


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_as_people_save_them(tmp_path, newline, encoding):
    (tmp_path / "données").mkdir()
    np.save(tmp_path / "données" / "poids é.npy", [2, 3])
    lines = [
        "# Régulateur",
        "\tinput\tentrée:\u00a0f32[2] ",
        "",
        "output y = (entrée  # (",
        "* load('données/poids é.npy'))",
    ]
    (tmp_path / "a.dfc").write_bytes(newline.join(lines).encode(encoding))
    check(read_dfc(tmp_path / "a.dfc"), {"entrée": np.ones((1, 2))}, {"y": [[2, 3]]})


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "i1", "<u8", "?"])
def test_load_converts(tmp_path, dtype):
    values = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", key=values)
    module = parse(tmp_path, 'output a = load("a.npy")\noutput b = load("a.npz", "key")')
    check(module, {}, {"a": [np.float32(values)], "b": [np.float32(values)]})


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.array([1, 1e39]), "1e+39 is not a finite f32"),
        (np.array([np.nan]), "nan is not a finite f32"),
        (np.array([1e300j]), "is not a finite c64"),
        (np.array(["one"]), "not numbers"),
        (np.array([{}]), "not a .npy or .npz file of numbers"),
        (np.zeros((2, 0)), "has no elements"),
    ],
)
@pytest.mark.parametrize("call", ['load("a.npy")', 'load("a.npz", "key")'])
def test_load_refuses(tmp_path, values, cause, call):
    np.save(tmp_path / "a.npy", values)
    np.savez(tmp_path / "a.npz", key=values)
    with pytest.raises(SourceError, match=re.escape(cause)):
        parse(tmp_path, f"output y = {call}")


@pytest.mark.parametrize("name", ["lowpass.npy", "lstm.npz"])
@pytest.mark.parametrize("kept", [0, 3, 40, -4])
def test_load_refuses_a_cut_file(folder, tmp_path, name, kept):
    (tmp_path / name).write_bytes((folder / name).read_bytes()[:kept])
    with pytest.raises(SourceError, match="is damaged"):
        parse(tmp_path, f'output y = load("{name}")')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read the file"),
        ("output y = 1".encode("utf-16"), "not UTF-8"),
        (b"", "has no output"),
        (b"#" * 300_000, "over 131,072 characters"),
    ],
    ids=["missing", "utf-16", "empty", "huge"],
)
def test_unusable_source_file(tmp_path, content, cause):
    path = tmp_path / "a.dfc"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SourceError, match=cause) as caught:
        read_dfc(path)
    assert caught.value.place == str(path)
