"""Modelled cycles of linear algebra on the AI Engine, at the goal of throughput."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

import dfc

AXPYDOT = "input w: f32[65536]\ninput v: f32[65536]\ninput u: f32[65536]\noutput beta = dot(w - 0.5 * v, u)"
GEMV = 'input x: f32[256]\noutput y = load("a.npy") @ x'


def gemm(m, k, n):
    return f"gemm {m} x {k} x {n}", f"input a: f32[{m}, {k}]\ninput b: f32[{k}, {n}]\noutput c = a @ b", m * k * n


def rows():
    yield "Routine", "Tiles", "Interval", "GFLOP/s", "CPU seconds to compile", "For comparison"
    with TemporaryDirectory() as scratch:
        source = Path(scratch) / "design.dfc"
        np.save(source.with_name("a.npy"), np.random.default_rng(0).standard_normal((256, 256)))
        for name, text, multiply_adds, tiles, published in [
            ("axpydot, 65,536 long", AXPYDOT, 2 * 65536, 8, "the ports of 8 tiles allow 6,144"),
            ("gemv 256 x 256", GEMV, 256 * 256, 16, "the multipliers of 16 tiles allow 512"),
            (*gemm(32, 32, 32), 1, "95% of the floor of 4,096 (CHARM)"),
            (*gemm(384, 128, 256), None, "5,440 GFLOP/s (MaxEVA); the array's peak is 8,000"),
        ]:
            source.write_text(text)
            start = process_time()
            report = dfc.compile(source, target="aie", goal="throughput", max_tiles=tiles).report
            interval, seconds = report["interval_cycles"], f"{process_time() - start:.1f}"
            speed = round(2 * multiply_adds * report["clock_mhz"] / interval / 1000)
            yield name, report["resources"]["tiles"], interval, speed, seconds, published
