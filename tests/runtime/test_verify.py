"""dfc verify"""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.dialects.builtin import StringAttr
from xdsl.passes import ModulePass

import dfc

CHAIN = """input x: f32[8]
state total: f32[8]
a = tanh(x) + total
b = abs(a - 1)
c = exp(-b)
next total = 0.5 * c
output y = c + 3 * a
"""


@dataclass(frozen=True)
class Miscompile(ModulePass):
    name = "miscompile"

    def apply(self, ctx, op):
        for inner in op.walk():
            if inner.properties.get("function") == StringAttr("abs"):
                inner.properties["function"] = StringAttr("neg")


@pytest.fixture
def chain(tmp_path):
    (tmp_path / "chain.dfc").write_text(CHAIN)
    return tmp_path / "chain.dfc"


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_a_design_that_matches(command, sources, weights, tmp_path, target):
    x = np.random.default_rng(0).normal(size=(3, 16))
    np.save(tmp_path / "x.npy", x)
    np.savez(tmp_path / "y.npz", y=x @ weights)
    data = "--input", tmp_path / "x.npy", "--expected", tmp_path / "y.npz", "-o", tmp_path / "out"
    status, printed, _ = command("verify", sources["dense"], "--target", target, "--goal", "area", *data)
    assert status == 0
    assert "matches the reference on 3 invocations" in printed
    assert dfc.open_project(tmp_path / "out").report["goal"] == "area"


def test_expected_data_that_differ_blame_the_source(command, sources, weights, tmp_path):
    x = np.random.default_rng(0).normal(size=(3, 16))
    y = x @ weights
    y[1, 5] = 9
    np.savez(tmp_path / "x.npz", x=x)
    np.save(tmp_path / "y.npy", y)
    data = "--input", tmp_path / "x.npz", "--expected", tmp_path / "y.npy", "-o", tmp_path / "out"
    status, _, errors = command("verify", sources["dense"], "--target", "hls", "--goal", "area", *data)
    assert status == 1
    assert "differs from the expected data\n  output 'y': in invocation 1, element [5] is " in errors
    assert errors.endswith(", not 9\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("after", "stage"), [("dfc-decompose", "miscompile"), ("dfc-tile", "miscompile"), ("dfc-vectorize", "emitted code")]
)
def test_a_miscompile_is_traced_to_its_stage_and_value(chain, after, stage):
    with pytest.raises(dfc.MismatchError) as caught:
        dfc.verify(chain, target="hls", passes=[dfc.Insertion(Miscompile(), after=after)])
    error = caught.value
    assert (error.stage, error.output, error.op, error.place) == (stage, "y", 'la.map "abs"', f"{chain}:4:5")
    assert error.invocation > 0  # until the state has grown, a - 1 is negative


def test_random_inputs_serve_complex_and_integer_ports(tmp_path):
    (tmp_path / "mix.dfc").write_text("input z: c64[8]\ninput n: i16[8]\noutput y = z * n\noutput l = log(real(z))\n")
    result = dfc.verify(tmp_path / "mix.dfc", target="hls", goal="area")
    assert result.errors.keys() == {"y", "l"}
    assert 0 < result.unchecked < 8 * result.invocations


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"z": np.zeros((1, 8))}}, "'x' is missing"),
        ({"inputs": np.zeros((0, 8))}, "above 0"),
        ({"inputs": np.full((1, 8), np.nan)}, "only NaN"),
        ({"inputs": np.zeros((2, 8)), "expected": np.zeros((1, 8))}, "each of the 2 invocations"),
        ({"expected": np.zeros((1, 8))}, "needs the --input"),
        ({"tolerance": float("nan")}, "--tolerance must be"),
    ],
)
def test_a_check_that_would_show_nothing_is_refused(chain, options, message):
    with pytest.raises(dfc.DfcError, match=message):
        dfc.verify(chain, target="hls", goal="area", **options)


def test_a_spec_is_checked_and_paced_at_run_time_lengths(tmp_path):
    kernel = {"blas_op": "scal", "user_name": "k", "type": "float", "extra": {"alpha": 2}}
    (tmp_path / "spec.json").write_text(json.dumps({"platform": "xilinx_vck190_base_202320_1", "kernels": [kernel]}))
    x = np.random.default_rng(0).normal(size=(2, 37))
    design = dfc.verify(tmp_path / "spec.json", target="aie", inputs={"k_x": x}, expected={"k_out": 2 * x}).design
    assert set(design.pace(65_536, 10**6).latencies) == {design.report["latency_cycles"]}
