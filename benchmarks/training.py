"""Modelled cycles of a training step, which is the forward and the backward pass of one sample."""

import dfc
from benchmarks.designs import area
from benchmarks.models import perceptron

HLS = {"target": "hls", "device": "xczu9eg", "clock": 100}
AIE = {"target": "aie", "goal": "throughput", "max_tiles": 8}


def rows():
    yield "Model", "Options, with `--train`", "Latency", "Interval", "Tiles or area", "Published"
    for sizes, options, published in [
        ([16, 128, 16], HLS | {"max_interval": 40}, "2,361 to infer and 13,141 to train on a sample (Wendt)"),
        ([16, 64, 64, 64, 16], HLS | {"max_interval": 120}, ""),
        ([16, 128, 16], AIE, "one core's multipliers allow 1,280"),
    ]:
        report = dfc.compile(perceptron(sizes)[0], train=True, **options).report
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
        cycles = report["latency_cycles"], report["interval_cycles"]
        yield "-".join(map(str, sizes)), f"`{flags}`", *cycles, area(report), published
