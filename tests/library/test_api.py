"""What another compiler relies on: builders, its own passes, its own part, and one family of errors."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.signal import lfilter
from xdsl.dialects import test
from xdsl.passes import ModulePass
from xdsl.universe import Universe

import dfc
from dfc.dialects import DIALECTS
from dfc.interpreter import interpret
from dfc.passes import PASSES, PIPELINES

RNG = np.random.default_rng(0)
W = np.float32(RNG.normal(size=(8, 8)) / 3)
PART = 'part = "xc7k70t-fbg484-1"\nfamily = "kintex7"\nlut = 41000\nff = 82000\ndsp = 10\nbram18 = 270\n'


def dense():
    b = dfc.Builder()
    b.output("y", b.matmul(b.constant(W), b.input("x", [8])))
    return b.module


@dataclass(frozen=True)
class Watch(ModulePass):
    name = "watch"
    seen: list = field(default_factory=list)

    def apply(self, ctx, op):
        self.seen.append({inner.name for inner in op.walk()})


def test_every_public_name_loads():
    assert all(callable(getattr(dfc, name)) for name in dfc.__all__)


def test_a_filter_and_a_scan_from_the_builders():
    b, taps, x = dfc.Builder(), RNG.normal(size=5), RNG.normal(size=(3, 24))
    filtered = b.reshape(dfc.Arithmetic(b).fir(b.input("x", [24]), b.constant(taps)), [3, 8])
    weights = b.constant(W), b.constant(W.T)
    _, last = dfc.RnnBuilder(b).elman(filtered, b.constant(np.zeros(8)), *weights, activations=["relu"], scan=True)
    b.output("y", last)
    h = np.zeros((3, 8))
    for step in lfilter(taps, 1, x.ravel()).reshape(3, 3, 8).swapaxes(0, 1):
        h = np.maximum(step @ W.T + h @ W, 0)
    np.testing.assert_allclose(dfc.compile(b.module, target="hls", goal="area").run({"x": x})["y"], h, 1e-4, 1e-5)


@pytest.mark.parametrize(("cell", "gates", "states"), [("gru", 3, 1), ("lstm", 4, 2)])
def test_a_reversed_scan_is_its_cell_from_the_last_item(cell, gates, states):
    b = dfc.Builder()
    step, xs = getattr(dfc.RnnBuilder(b), cell), b.input("x", [2, 8])
    start, weights = [b.constant(W[0])] * states, [b.constant(np.tile(W, (gates, 1)))] * 2
    second, first = (b.rearrange(lambda x, n=n: x[n], xs) for n in (1, 0))
    b.output("cells", step(first, *step(second, *start, *weights, clip=0.5), *weights, clip=0.5)[0])
    b.output("scan", step(xs, *start, *weights, clip=0.5, reverse=True)[1])
    found = interpret(dfc.load(b.module), {"x": W[None, :2]})
    assert found["scan"].any()
    np.testing.assert_allclose(found["scan"], found["cells"], 1e-6)


@pytest.mark.parametrize(("target", "pin"), [("aie", (10, 2)), ("hls", None)])
def test_tasks_from_the_stream_builder(target, pin):
    b = dfc.Builder()
    net = dfc.StreamBuilder(b, target)
    inward, between, outward = net.channel("in_x", 8), net.channel("sums", 8, depths=[3]), net.channel("out_y", 8)
    net.send(inward, b.input("x", [1, 8]))
    with net.task("product", pin):
        operands = [b.constant(W), b.rearrange(np.ravel, net.receive(inward, 1))]
        sums = b.generic("dense", "ji,j->i", operands, lambda w, x: b.accumulate("sum", b.map("mul", w, x)), [8, 1])
        net.send(between, b.reshape(sums, [1, 8]))
    with net.task("rectify"):
        net.send(outward, b.generic("relu", "ij->ij", [net.receive(between, 1)], lambda x: b.map("max", x, 0), [1, 8]))
    b.output("y", net.receive(outward, 1))
    design, x = dfc.compile(b.module, target=target), RNG.normal(size=(3, 1, 8))
    np.testing.assert_allclose(design.run({"x": x})["y"], np.maximum(x @ W, 0), 1e-5, 1e-6)
    assert design.report["tasks"][0].get("tile") == (pin and list(pin))
    assert design.report["channels"][1]["depths"] == [3]


def test_passes_run_where_they_are_inserted():
    watch = Watch()
    places = [{"after": "dfc-tile"}, {"before": "dfc-fold"}, {"after": "dfc-fold"}, {"after": "dfc-size-fifos"}]
    design = dfc.compile(dense(), target="hls", passes=[dfc.Insertion(watch, **place) for place in places])
    marks = [{"la.matmul", "la.generic", "stream.task", "vitis.pipeline"} & names for names in watch.seen]
    assert marks == [{"la.matmul"}, {"la.generic"}, {"la.generic", "stream.task"}, {"stream.task", "vitis.pipeline"}]
    assert design.report == dfc.compile(dense(), target="hls").report


def test_a_named_pipeline_runs_under_xdsl():
    watch, module = Watch(), dense()
    dfc.pipeline("dfc-aie", [dfc.Insertion(watch, before="dfc-place")], max_tiles=1).apply(dfc.make_context(), module)
    assert "adf.fp" in watch.seen[0]
    assert "adf.stack" not in watch.seen[0]
    assert dfc.compile(module, target="aie").report["resources"]["tiles"] == 1


@dataclass(frozen=True)
class Spoil(ModulePass):
    name = "spoil"

    def apply(self, ctx, op):
        op.body.block.add_op(op.body.block.detach_op(op.ops.first))


def with_foreign_op():
    module = dense()
    module.body.block.add_op(test.TestOp())
    return module


def build(make):
    b = dfc.Builder()
    make(b, b.input("x", [2, 3]))
    return dfc.load(b.module)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dfc.load(42), "a source is a path, .* not a int"),
        (lambda: dfc.load(with_foreign_op()), "test.op: a program is either"),
        (lambda: dfc.Insertion(Watch, before="dfc-fold"), "an instance of xDSL's ModulePass"),
        (lambda: dfc.Insertion(Watch()), "either `before` or `after`"),
        (lambda: dfc.pipeline("dfc-hls", [dfc.Insertion(Watch(), after="dfc-place")]), "'dfc-place' does not run"),
        (lambda: dfc.load(dense(), passes=[Watch()]), "takes insertions"),
        (lambda: dfc.verify(dense(), target="hls", inputs={"x": [[1], [1, 2]]}), "different lengths"),
        (lambda: dfc.pipeline("dfc-gpu"), "unknown pass"),
        (
            lambda: dfc.compile(dense(), target="hls", passes=[dfc.Insertion(Spoil(), after="dfc-import")]),
            "pass spoil: la.matmul: an operand is not defined",
        ),
        (lambda: dfc.compile(dense(), target="hls", max_tile=3), "unknown option"),
        (lambda: build(lambda b, x: b.constant("three")), "could not convert"),
        (lambda: build(lambda b, x: b.matmul(x, x)), "cannot be multiplied"),
        (lambda: build(lambda b, x: b.input("z", [2], np.float64)), "float64"),
        (lambda: build(lambda b, x: b.generic("g", "i->i", [x], lambda a: a)), "must index each axis"),
        (lambda: build(lambda b, x: b.generic("g", "ij->i", [x], lambda a: a)), "needs one la.accumulate"),
        (lambda: build(lambda b, x: dfc.RnnBuilder(b).gru(x, x, x, x)), "w must have shape"),
        (lambda: build(lambda b, x: (net := dfc.StreamBuilder(b, "hls")).send(net.channel("c", 4), x)), "beats"),
    ],
)
def test_errors_are_of_one_family(call, message):
    with pytest.raises(dfc.DfcError, match=message):
        call()


def test_a_part_of_ones_own_limits_the_design_and_stays_in_the_ir(tmp_path):
    path = tmp_path / "my board.toml"
    path.write_bytes(PART.replace("\n", "\r\n").encode("utf-8-sig"))
    design = dfc.compile(dense(), target="hls", device=path)
    assert design.report["capacity"]["dsp"] == 10
    assert 0 < design.report["resources"]["dsp"] <= 8
    path.unlink()
    (tmp_path / "tiled.mlir").write_text(str(design.module))
    assert dfc.compile(tmp_path / "tiled.mlir", target="hls").files["hls.cfg"].startswith(b"part=xc7k70t-fbg484-1\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dsp = 10", "dsps = 10", "unknown key 'dsps'"),
        ("dsp = 10", "", "'dsp' is missing"),
        ("dsp = 10", "dsp = 1.5", "'dsp' must be a whole number"),
        ("kintex7", "stratix", "unknown family"),
        ("-1", "-1; exit", "'part' must be"),
        ("lut =", "lut", "not TOML"),
    ],
)
def test_a_bad_part_is_refused(old, new, message, tmp_path):
    (tmp_path / "board.toml").write_text(PART.replace(old, new))
    with pytest.raises(dfc.DfcError, match=f"board.toml: {message}"):
        dfc.compile(dense(), target="hls", device=tmp_path / "board.toml")


def test_compiles_share_no_state():
    module, jobs = dense(), [{"target": "aie"}, {"target": "hls"}, {"target": "hls", "max_dsp": 5}]
    alone = [dfc.compile(module, **options).files for options in jobs]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda options: dfc.compile(module, **options).files, jobs[::-1]))
    assert together[::-1] == alone


def test_xdsl_finds_the_plugin_and_loads_little_of_it():
    universe = Universe.get_multiverse()
    assert universe.all_dialects.keys() >= DIALECTS.keys()
    assert universe.all_passes.keys() >= {*PASSES, *PIPELINES}
    loads = "import sys, dfc.plugin; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", loads], check=True)
