"""Hand-written IR compiles to the right results, or is refused with a reason."""

from pathlib import Path

import numpy as np
import pytest

import dfc

INPUTS = Path(__file__).parent / "Inputs"
TARGETS = pytest.mark.parametrize("target", ["hls", "aie"])
WORDS = "tensor<12xi32>"


def written(tmp_path, text):
    (tmp_path / "source.mlir").write_text(text)
    return tmp_path / "source.mlir"


@TARGETS
def test_clip_with_limits_in_either_order(tmp_path, target):
    lines = [f'%{name} = la.input "{name}" : {WORDS}' for name in ("x", "low", "high")]
    for function in ("clip", "saturate"):
        lines.append(f'%{function} = la.map "{function}"(%x, %low, %high) : ({WORDS}, {WORDS}, {WORDS}) -> {WORDS}')
        lines.append(f'la.output "{function}" %{function} : {WORDS}')
    x, low, high = np.random.default_rng(0).integers(-50, 50, (3, 4, 12))
    found = dfc.compile(written(tmp_path, "\n".join(lines)), target=target).run({"x": x, "low": low, "high": high})
    for values in found.values():
        np.testing.assert_array_equal(values, np.minimum(np.maximum(x, low), high))


def test_integers_and_a_table():
    x, f = np.arange(-8, 8).reshape(2, 2, 4) * 9001, np.float32([[-3, 1.5], [2, 7]])
    found = dfc.compile(INPUTS / "integers.mlir", target="hls").run({"x": x, "f": f})
    np.testing.assert_array_equal(found["y"], ((x * x).astype(np.int32) >> 2).sum(-1).astype(np.int32))
    np.testing.assert_array_equal(found["e"], f + np.float32([[2.5], [12]]))
    with pytest.raises(dfc.SourceError, match=r"integers.mlir:3:1: .*use la.lookup"):
        dfc.compile(INPUTS / "integers.mlir", target="aie")


@TARGETS
def test_an_update_written_by_hand(target):
    assert "w after a batch" in dfc.verify(INPUTS / "update.mlir", target=target).errors


def chained(tmp_path, function, kind, length):
    chain = "".join(f'%a{n + 1} = la.map "{function}"(%a{n}) : ({kind}) -> {kind}\n' for n in range(length))
    body, pair = f"{{ ^bb0(%a0: {kind}): {chain} la.yield %a{length} : {kind} }}", f"tensor<2x{kind}>"
    nest = f'%y = la.generic "g" [2] "i"(%x) : ({pair}) -> {pair} {body}'
    return written(tmp_path, f'%x = la.input "x" : {pair} {nest} la.output "y" %y : {pair}')


@pytest.mark.parametrize(("function", "kind", "length"), [("neg", "i32", 200), ("tanh", "f32", 80)])
def test_a_long_chain(tmp_path, function, kind, length):
    expected = x = np.array([[3, -1]])
    for _ in range(length):
        expected = {"neg": np.negative, "tanh": np.tanh}[function](expected)
    design = dfc.compile(chained(tmp_path, function, kind, length), target="hls", goal="area")
    np.testing.assert_allclose(design.run({"x": x})["y"], expected, rtol=1e-4)


def test_a_chain_past_the_limit(tmp_path):
    with pytest.raises(dfc.SourceError, match="a chain of 201 operations; the limit is 200"):
        dfc.load(chained(tmp_path, "neg", "i32", 201))


PAIR = "tensor<2xf32>"
MISUSES = {
    ("la.next %sum = %more", "la.next %sum = %step"): "must depend on its present one",
    ("la.update", f'la.output "s" %miss : {PAIR}\nla.update'): "which inference lacks",
    ("la.update", 'la.output "s" %rate : tensor<f32>\nla.update'): "which inference lacks",
    ("la.update", f'%s = la.state "s" %w : {PAIR} -> {PAIR}\nla.next %s = %sum : {PAIR}, {PAIR}\nla.update'): "lacks",
    ("la.update", f'%s = la.state "s" %total : {PAIR} -> {PAIR}\nla.next %s = %s : {PAIR}, {PAIR}\nla.update'): "one",
}


@pytest.mark.parametrize("edit", MISUSES)
def test_training_that_the_targets_would_get_wrong(tmp_path, edit):
    with pytest.raises(dfc.SourceError, match=rf"source.mlir:\d+:1: la.\w+: .*{MISUSES[edit]}"):
        dfc.load(written(tmp_path, (INPUTS / "update.mlir").read_text().replace(*edit)))
