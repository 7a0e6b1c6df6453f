"""Modelled cycles of the reference designs, beside published ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dfc
from benchmarks.models import cell, perceptron, quantised


def area(report):
    used = report["resources"]
    return f"{used['tiles']}" if "tiles" in used else f"{used['dsp']:,} DSP, {used['lut']:,} LUT"


def rows():
    small, deep, large = (perceptron(sizes)[0] for sizes in ([16, 128, 16], [16, 64, 64, 64, 16], [784, 256, 256, 10]))
    yield "Model", "Options", "Latency", "Interval", "Tiles or area", "Published"
    with TemporaryDirectory() as before, TemporaryDirectory() as after:
        gru, torch_gru = cell(Path(before), "gru", 24, 64)[0], cell(Path(after), "gru", 24, 64, reset_after=True)[0]
        hls, aie, fast = {"target": "hls"}, {"target": "aie"}, {"goal": "throughput"}
        fixed = hls | {"bits": 16, "calibrate": {"x": np.random.default_rng(0).normal(0, 1, (1000, 16))}}
        jets, trigger = quantised(perceptron([16, 64, 32, 32, 5])[0], 6), hls | {"device": "xcu250", "clock": 200}
        for name, model, options, published in [
            ("16-128-16", small, hls, "latency 2,361 in float (Wendt); 348 in fixed point (Schindler)"),
            ("16-128-16", small, hls | {"max_dsp": 200}, "latency 348 on 32 fixed-point lanes (Schindler)"),
            ("16-128-16", small, hls | {"max_dsp": 10}, "latency 2,361 on two float lanes (Wendt)"),
            ("16-128-16", small, fixed | {"max_dsp": 32}, "latency 348 on 32 fixed-point lanes (Schindler)"),
            ("16-64-32-32-5, 6 bits", jets, trigger, "hls4ml: latency 9, with 77% of the weights pruned"),
            ("16-128-16, sigmoid", perceptron([16, 128, 16], "Sigmoid")[0], hls, ""),
            ("16-64-64-64-16", deep, hls, "latency 368 in fixed point (Schindler)"),
            ("16-128-16", small, aie, ""),
            ("16-128-16", small, aie | fast | {"max_tiles": 1}, "one core's multipliers allow 512"),
            ("784-256-256-10", large, aie | {"goal": "area", "max_interval": 1400}, "140 tiles (aie4ml)"),
            ("GRU 24 to 64", gru, aie | fast | {"max_tiles": 4}, "interval 8,812 around 4 GRU kernels (Sapkas)"),
            ("GRU 24 to 64", gru, aie | fast, ""),
            ("GRU 24 to 64, reset after", torch_gru, aie | fast, "one turn of the KARA ring is 459"),
            ("GRU 24 to 64, reset after", torch_gru, hls | fast, ""),
        ]:
            report = dfc.compile(model, **options).report
            flags = " ".join(
                f"--{key.replace('_', '-')} {value}" for key, value in options.items() if key != "calibrate"
            )
            yield name, f"`{flags}`", report["latency_cycles"], report["interval_cycles"], area(report), published
