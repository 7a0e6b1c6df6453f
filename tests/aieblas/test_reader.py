"""Every key of the format, and every mistake in one."""

import json
import re
from functools import reduce
from operator import getitem

import pytest
from aieblas.specs import VCK5000, compile_spec, kernel, spec, write
from hypothesis import given, settings
from hypothesis import strategies as st

import dfc
from dfc.support.errors import FitError, SourceError
from dfc.tools.main import main

SCAL = spec([kernel("scal", "k")])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"blas_op": "Scal"}, "key 'blas_op': unknown value 'Scal'; choose from asum, axpy"),
        ({"type": "double"}, "key 'type': unknown value 'double'"),
        ({"type": "uint64"}, "key 'type': uint64 is not supported, since the AI Engine's vector unit has no 64-bit"),
        ({"vector_size": -8}, "key 'vector_size': it must be a whole number from 0 up, not -8"),
        ({"vector_size": True}, "key 'vector_size': it must be a whole number from 0 up, not true"),
        ({"window_size": 128.0}, "key 'window_size': it must be a whole number from 0 up, not 128.0"),
        ({"blas_op": "gemv", "window_size": 1 << 20}, "key 'window_size': a window holds one row of A, and must be"),
        ({"tile": [1]}, "key 'tile': it must be [column, row]"),
        ({"tile": [50, 0]}, "key 'tile': [50, 0] is outside the 50 columns and 8 rows"),
        ({"extra": 2}, "key 'extra': it must be an object, not 2"),
        ({"extra": {"alpha": "2"}}, "key 'extra.alpha': it must be a number, not '2'"),
        ({"extra": {"beta": 2}}, "key 'extra.beta': scal can fix alpha only"),
        ({"extra": {"alpha": 1e39}}, "key 'extra.alpha': float32 cannot hold 1e+39"),
        ({"extra": {"alpha": float("nan")}}, "key 'extra.alpha': float32 cannot hold NaN"),
        ({"type": "int32", "extra": {"alpha": 0.5}}, "key 'extra.alpha': int32 cannot hold 0.5"),
        ({"type": "uint8", "extra": {"alpha": -1}}, "key 'extra.alpha': uint8 cannot hold -1"),
        ({"extras": {"alpha": 2}}, "key 'extras': unknown key; did you mean 'extra'?"),
    ],
)
def test_a_mistake_in_a_kernel(tmp_path, keys, message):
    with pytest.raises(SourceError, match=re.escape(f"spec.json: kernel 'k', {message}")):
        dfc.load(write(tmp_path, spec([kernel("scal", "k") | keys])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "spec.json:1:1: error: not valid JSON"),
        ('{\n// a comment\n"kernels": []}', "spec.json:2:1: error: not valid JSON"),
        ("[" * 100_000, "nests too deeply"),
        (" " * 5_000_000, "a spec has at most"),
        ("[]", "the spec must be an object"),
        ('{"platform": "a", "platform": "b"}', "key 'platform': it is given twice"),
        ({"kernels": SCAL["kernels"]}, "key 'platform': it is missing"),
        (SCAL | {"platform": "xilinx_vek280_base_202410_1"}, "key 'platform', .* choose one with --device"),
        (SCAL | {"profile": "yes"}, "key 'profile': it must be true or false"),
        (spec([]), "key 'kernels': it lists 0"),
        (spec([kernel("scal", f"k{n}") for n in range(401)]), "key 'kernels': it lists 401"),
        (spec([{"blas_op": "scal"}]), r"kernels\[0\], key 'user_name': it is missing"),
        (
            spec([kernel("scal", name, tile=[3, 1]) for name in "ab"]),
            r"kernel 'b', key 'tile': kernel 'a' is at \[3, 1\]",
        ),
        (SCAL | {"connections": [{"in": {}}]}, r"connections\[0\], key 'in.kernel': it is missing"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_in_a_spec(tmp_path, capsys, content, message):
    assert main(["compile", str(write(tmp_path, content)), "--target", "aie", "-o", str(tmp_path / "out")]) == 1
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


def test_hints_comments_and_encodings_change_nothing(tmp_path):
    plain = str(dfc.load(write(tmp_path, SCAL)))
    hinted = spec([kernel("scal", "k", "float32", vector_size=4, window_size=12, extra=None, note="x")], comment=[1])
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "spec.json").write_bytes(json.dumps(hinted, indent="\t").replace("\n", "\r\n").encode(encoding))
        assert str(dfc.load(tmp_path / "spec.json")) == plain


@pytest.mark.parametrize(
    ("platform", "options", "device", "built_for"),
    [
        (VCK5000, {}, "vck5000", VCK5000),
        (VCK5000, {"device": "vck190"}, "vck190", "xilinx_vck190_base_202320_1"),
        ("xilinx_vck190_base_202410_1", {}, "vck190", "xilinx_vck190_base_202410_1"),
        ("/opt/lab/our_vck5000.xpfm", {}, "vck5000", "our_vck5000"),
        ("vck5000 $(false)", {}, "vck5000", VCK5000),
        ("anything", {"device": "vck5000"}, "vck5000", VCK5000),
    ],
)
def test_the_platform_chooses_the_device(tmp_path, platform, options, device, built_for):
    design = compile_spec(tmp_path, SCAL | {"platform": platform}, **options)
    assert (design.report["device"], design.manifest.platform, design.manifest.profile) == (device, built_for, False)
    assert f"/{built_for}.xpfm" in design.files["Makefile"].decode()


def test_tiles_are_kept_and_limits_hold(tmp_path):
    content = spec([kernel("scal", "a", tile=[3, 7]), kernel("asum", "b", tile=[40, 0])], "a.out>b.x")
    assert [task["tile"] for task in compile_spec(tmp_path, content).report["tasks"]] == [[3, 7], [40, 0]]
    for limit in ("max_tiles", "max_interval"):
        with pytest.raises(FitError, match=f"no design meets --{limit.replace('_', '-')} 1;"):
            compile_spec(tmp_path, content, **{limit: 1})
    with pytest.raises(SourceError, match="needs --target aie"):
        compile_spec(tmp_path, content, target="hls")


def _paths(value, path=()):
    children = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [found for key in children for found in [(*path, key), *_paths(value[key], (*path, key))]]


FULL = spec([kernel("dot", "a", tile=[1, 2]), kernel("gemv", "b", window_size=8, extra={"beta": 1})], "a.out>b.alpha")
WORDS = st.sampled_from(["a", "b", "out", "x", "A", "beta", "int8", "rot", "kernel"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(path=st.sampled_from(_paths(FULL)), value=VALUES)
def test_any_value_anywhere_is_read_or_refused_in_one_line(tmp_path_factory, path, value):
    content = json.loads(json.dumps(FULL))
    reduce(getitem, path[:-1], content)[path[-1]] = value
    try:
        assert "stream.task" in str(dfc.load(write(tmp_path_factory.getbasetemp(), content)))
    except SourceError as error:
        assert re.fullmatch(r"[^\n]*(key |must be an object)[^\n]*", error.message)
