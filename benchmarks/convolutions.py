"""Modelled cycles of two networks on 32 x 32 x 3 images, beside the floors that their limits set."""

import dfc
from benchmarks.cnns import plain_cnn, residual_cnn
from benchmarks.designs import area
from dfc.dialects import stream
from dfc.dialects.common import ints_of, ops_in

OPTIONS = [
    {"target": "hls"},
    {"target": "hls", "device": "xc7z020"},
    {"target": "hls", "max_dsp": 3},
    {"target": "aie"},
    {"target": "aie", "goal": "throughput", "max_tiles": 64},
]


def rows():
    yield "Model", "Options", "Latency", "Interval", "Floor", "Tiles or area", "BRAM18"
    for name, model in (("plain", plain_cnn(32, [3, 16, 32, 32])), ("residual", residual_cnn(32, 16))):
        for options in OPTIONS:
            design = dfc.compile(model, **options)
            report, floors = design.report, ints_of(ops_in(design.module.body.block, stream.TargetOp)[0].floor)
            flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
            cycles = report["latency_cycles"], report["interval_cycles"], floors[1]
            yield name, f"`{flags}`", *cycles, area(report), report["resources"].get("bram18", "")
