"""Input past a stated limit is refused before it is allocated."""

import re
import tracemalloc

import numpy as np
import pytest
from frontends.onnx_models import model
from onnx import helper, parser

import dfc
from dfc.tools.opt import main as opt

LARGE = "tensor<8192x8192xf32>"
TEXTS = {
    "gemm.dfc": ("input a: f32[4096, 4096]\noutput y = a @ a", "a loop nest of shape"),
    "conv.dfc": ("input a: f32[64, 512, 512]\nparam w: f32[64, 64, 3, 3] = 1\noutput y = conv(a, w)", "loop nest"),
    "pad.dfc": ("input a: f32[4]\noutput y = pad(a, [0], [1e15])", "the limit is 67,108,864"),
    "history.dfc": ("input a: f32[4]\noutput y = sum(window(a, 6e7))", "this history has 59,999,996 values"),
    "state.dfc": ("input a: f32\nstate h: f32[5e6]\nnext h = h + a\noutput y = sum(h)", "this state has 5,000,000"),
    "total.dfc": ("input a: f32[8192, 8192]\noutput y = a" + " + a" * 9, "over 536,870,912 elements in all"),
    "constants.dfc": ("b = [1, 2] * 3\nstate h: f32[8192, 8192]", "constants and index tables hold over"),
    "splat.mlir": (f"%c = arith.constant dense<1.0> : {LARGE}", "this dense<...> has 67,108,864 elements"),
    "ops.mlir": ('%x = la.input "x" : tensor<f32>\n' * 20_001, "over 20,000 operations"),
    "nesting.mlir": ("builtin.module {" * 3000, "nest too deeply"),
    "nest.mlir": (
        """%y = la.generic "g" [1000000, 1000000] ""() : () -> tensor<f32> {
          %c = la.constant <f32[] [1.0]> : f32
          %s = la.accumulate "sum" %c : (f32) -> f32
          la.yield %s : f32
        }""",
        "the nest has 1,000,000,000,000 iterations",
    ),
}
FOLDED = {  # each makes `c` from constants
    "a = ConstantOfShape(column) b = ConstantOfShape(row) c = Add(a, b)": "has 10,000,000,000 elements",
    "a = ConstantOfShape(square) c = MatMul(a, a)": "68,719,476,736 multiplications",
    "a = ConstantOfShape(square) c = Concat<axis = 0>(a, a, a, a, a)": "the limit is 67,108,864",
    "a = Expand(pair, wide) c = Relu(a)": "the limit is 67,108,864",
    "c = Tile(pair, many)": "the limit is 67,108,864",
    "c = Pad(pair, wide)": "the limit is 16,777,216",
    "c = OneHot(many, many, pair)": "the limit is 16,777,216",
    "c = Resize(pair, , , many)": "the limit is 16,777,216",
    "c = Range(zero, far, one)": "the limit is 16,777,216",
    " ".join(f"{name} = ConstantOfShape(square)" for name in "abdef") + " c = Sum(a, b, d, e, f)": "hold over",
}


def refuses(source, message):
    dfc.load(
        model("(float[1] x) => (float[1] y) { c = Relu(k) y = Add(x, c) }", k=np.float32([1]))
    )  # imports, untraced
    tracemalloc.start()
    try:
        with pytest.raises(dfc.DfcError, match=message):
            dfc.compile(source, target="hls")
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", TEXTS)
def test_text(tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name][0])
    refuses(tmp_path / name, TEXTS[name][1])


@pytest.mark.parametrize("nodes", FOLDED)
def test_constant_folding(nodes):
    whole = {"column": [10**5, 1], "row": [1, 10**5], "square": [4096, 4096], "many": [1 << 30], "wide": [1 << 30, 2]}
    floats = {"pair": [0, 1], "zero": 0, "one": 1, "far": 5e7}
    constants = {name: np.int64(v) for name, v in whole.items()} | {name: np.float32(v) for name, v in floats.items()}
    graph = f"(float[1] x) => (float[1] y) {{ {nodes} total = ReduceSum(c) y = Add(x, total) }}"
    refuses(model(graph, **constants), FOLDED[nodes])


def test_functions_that_multiply_when_inlined():
    source = model("(float[1] x) => (float[1] y) { y = own.f40(x) }")
    source.opset_import.append(helper.make_opsetid("own", 1))
    for n in range(41):
        call = f"own.f{n - 1}" if n else "Relu"
        header = '<domain: "own", opset_import: ["" : 17, "own" : 1]>'
        source.functions.append(parser.parse_function(f"{header} f{n} (a) => (c) {{ b = {call}(a) c = {call}(b) }}"))
    refuses(source, "with its functions inlined, the graph has over 20,000 nodes")


@pytest.mark.parametrize("suffix", [".onnx", ".mlir", ".dfc", ".json"])
def test_a_huge_file(tmp_path, suffix):
    with open(path := tmp_path / f"huge{suffix}", "wb") as file:
        file.truncate(1 << 32)
    refuses(path, "bytes|characters")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input x: c64[524288]\noutput y = fft(x)", "big.dfc:2:12: .*a transform of 524,288 points needs at least"),
        (
            "input x: f32[2048]\nparam w: f32[2048, 2048] = 1\noutput y = relu(transpose(w) @ x)",
            "big.dfc:3:30: .*the weights take at least 16,777,216 bytes, but 400 tiles",
        ),
    ],
)
def test_what_no_mapping_fits_is_refused_ahead_of_every_pass(tmp_path, capsys, text, message):
    (path := tmp_path / "big.dfc").write_text(text)
    with pytest.raises(dfc.FitError, match=message):
        dfc.compile(path, target="aie", progress=pytest.fail)
    assert opt([str(path), "-p", "dfc-aie", "--time-passes"]) == 1
    assert re.fullmatch(f".*{message}.*\n", capsys.readouterr().err)


def test_weights_that_a_slice_drops_need_no_room(tmp_path):
    (path := tmp_path / "big.dfc").write_text("input x: f32[8]\nparam w: f32[140000, 8] = 1\noutput y = (w @ x)[:8]")
    assert dfc.compile(path, target="aie", max_tiles=1).report["resources"]["tiles"] == 1
