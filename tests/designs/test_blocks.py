"""Large nests that stream through a grid of AI Engine cores in blocks, against NumPy."""

import random

import numpy as np
import pytest

import dfc
from dfc import pipelines
from dfc.analysis.reader import read_graph
from dfc.dialects.verify import verify
from dfc.hardware.target import Target
from dfc.interpreter import interpret
from dfc.passes.tile.aie.blocks.blocking import Blocking, Work
from dfc.passes.tile.aie.blocks.bulk import find_bulk
from dfc.passes.tile.aie.blocks.tasks import wire
from dfc.passes.tile.wiring import write_wiring

AIE = Target.of(kind="aie")
W = np.random.default_rng(1).standard_normal((45, 21)).astype(np.float32)

PROGRAMS = {  # the inputs' shapes, the program, and its outputs in NumPy
    "gemm": (
        {"a": (19, 30), "b": (30, 37), "c": (19, 37), "s": ()},
        "output y = gemm(s, a, b, 2, c)",
        lambda a, b, c, s: {"y": s * a @ b + 2 * c},
    ),
    "batch": ({"a": (3, 9, 20), "b": (3, 20, 17)}, "output y = a @ b", lambda a, b: {"y": a @ b}),
    "layer": (
        {"a": (26, 45)},
        'param w = load("w.npy")\noutput y = relu(a @ w + 1)',
        lambda a: {"y": (a @ W + 1).clip(0)},
    ),
    "gemv": (
        {"a": (70, 90), "x": (70,), "z": (90,), "s": ()},
        "output y = gemv(3, a, x * s, s, z, transpose=1)",
        lambda a, x, z, s: {"y": 3 * s * x @ a + s * z},
    ),
    "ger": (
        {"x": (61,), "z": (75,), "a": (61, 75)},
        "output y = ger(2, x, z, a)",
        lambda x, z, a: {"y": 2 * np.outer(x, z) + a},
    ),
    "rot": (
        {"x": (4099,), "z": (4099,), "s": ()},
        "output p, q = rot(x, z, s, 0.5)",
        lambda x, z, s: {"p": s * x + 0.5 * z, "q": s * z - 0.5 * x},
    ),
    "axpydot": (
        {"w": (5003,), "v": (5003,), "u": (5003,)},
        "output y = dot(w - 0.5 * v, u)",
        lambda w, v, u: {"y": (w - 0.5 * v) @ u},
    ),
    "norms": (
        {"x": (4201,), "z": (4201,)},
        "output t = axpy(2, x, z)\noutput n = nrm2(t) / asum(z)",
        lambda x, z: {"t": 2 * x + z, "n": np.linalg.norm(2 * x + z) / abs(z).sum()},
    ),
    "unpadded": ({"x": (3, 1536)}, "output y = sum(x + 1, axis=1)", lambda x: {"y": (x + 1).sum(1)}),
}


def source(folder, shapes, text):
    np.save(folder / "w.npy", W)
    (folder / "design.dfc").write_text("".join(f"input {n}: f32{list(shape)}\n" for n, shape in shapes.items()) + text)
    return folder / "design.dfc"


def check(run, shapes, meaning):
    rng = np.random.default_rng(0)
    inputs = {name: np.float32(rng.standard_normal((3, *shape))) for name, shape in shapes.items()}
    got = run(inputs)
    for n in range(3):
        for name, wanted in meaning(*(values[n].astype(float) for values in inputs.values())).items():
            np.testing.assert_allclose(got[name][n], wanted, 1e-5, 1e-3)


def any_blocking(path, seed):
    """The program tiled by a random blocking, most of which the search would never choose."""
    module, rng = dfc.load(path), random.Random(seed)
    pipelines.run(module, pipelines.named("dfc-prepare"))
    bulk = find_bulk(read_graph(module.body.block))
    works, loops = list(map(Work.of, bulk.nests)), [loop for loop, extent in enumerate(bulk.space) if extent > 1]
    while True:
        counts = tuple(rng.randint(1, min(extent, 6 // len(loops) + 1)) for extent in bulk.space)
        blocking = Blocking(
            bulk, works, rng.choice(loops), counts, rng.choice(loops), rng.randint(1, 3), rng.randint(1, 4)
        )
        if blocking.is_possible and blocking.fits:
            tiled = write_wiring(wire(blocking), AIE)
            verify(tiled)
            return tiled


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_blocking_means_the_same(tmp_path, name, seed):
    shapes, text, meaning = PROGRAMS[name]
    tiled = any_blocking(source(tmp_path, shapes, text), seed)
    check(lambda inputs: interpret(tiled, inputs), shapes, meaning)


@pytest.mark.parametrize("name", ["gemm", "layer", "rot", "norms"])
def test_emitted_blocks(tmp_path, name):
    shapes, text, meaning = PROGRAMS[name]
    check(dfc.compile(any_blocking(source(tmp_path, shapes, text), 0), target="aie").run, shapes, meaning)


def test_vectors_longer_than_memory_come_through_all_four_ports(tmp_path):
    shapes, (_, text, meaning) = dict.fromkeys("wvu", (20_011,)), PROGRAMS["axpydot"]
    design = dfc.compile(source(tmp_path, shapes, text), target="aie", goal="throughput", max_tiles=2)
    assert design.report["interval_cycles"] < 1.1 * 3 * 20_011 / 8
    check(design.run, shapes, meaning)


def test_a_matrix_product_keeps_its_cores_busy(tmp_path):
    shapes = {"a": (64, 64), "b": (64, 64)}
    design = dfc.compile(source(tmp_path, shapes, "output y = a @ b"), target="aie", goal="throughput", max_tiles=8)
    assert design.report["interval_cycles"] < 1.05 * 64**3 / 8 / 8
    assert sum(port.words for port in design.manifest.input_ports) == 2 * 64 * 64
    check(design.run, shapes, lambda a, b: {"y": a @ b})


def test_an_input_that_two_operands_share_is_never_sent_twice(tmp_path):
    module = dfc.load(source(tmp_path, {"a": (20, 20)}, "output y = a @ transpose(a)"))
    pipelines.run(module, pipelines.named("dfc-prepare"))
    assert find_bulk(read_graph(module.body.block)) is None


@pytest.mark.parametrize(
    ("factor", "pads"),
    [("log(b)", False), ("1 / b", False), ("sqrt(b - s)", False), ("exp(100 - b)", False), ("exp(b) / s + b", True)],
)
def test_zeros_pad_a_product_only_if_its_other_factor_stays_finite(tmp_path, factor, pads):
    module = dfc.load(source(tmp_path, {"a": (4099,), "b": (4099,), "s": ()}, f"output y = dot(a, {factor})"))
    pipelines.run(module, pipelines.named("dfc-prepare"))
    assert find_bulk(read_graph(module.body.block)).pads == pads


def test_a_weighted_sum_of_logarithms_has_no_padding_in_it(tmp_path):
    path = source(tmp_path, {"a": (4099,), "b": (4099,)}, "output y = dot(a, log(b * b))")
    design = dfc.compile(path, target="aie", goal="throughput", max_tiles=2)
    check(design.run, {"a": (4099,), "b": (4099,)}, lambda a, b: {"y": a @ np.log(b * b)})


def test_integer_sums_stay_off_the_cascade(tmp_path):
    (tmp_path / "dot.mlir").write_text("""
        %x = la.input "x" : tensor<16x1500xi32>
        %z = la.generic "squares" [16, 1500] "ij"(%x) : (tensor<16x1500xi32>) -> tensor<16xi32> {
        ^bb0(%a: i32):
          %square = la.map "mul"(%a, %a) : (i32, i32) -> i32
          %sum = la.accumulate "sum" %square : (i32) -> i32
          la.yield %sum : i32
        }
        la.output "z" %z : tensor<16xi32>
    """)
    x = np.random.default_rng(0).integers(-999, 999, (2, 16, 1500))
    design = dfc.compile(tmp_path / "dot.mlir", target="aie", goal="throughput", max_tiles=3)
    assert design.run({"x": x})["z"].tolist() == (x * x).sum(-1).tolist()
