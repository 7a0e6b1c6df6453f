"""Fits the small CNN in network.dfc to simulated clusters, compiles it, and runs the emitted code on new ones.

The filters are random, and only the last layer is fitted, by least squares; so this needs NumPy alone.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import dfc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--target", choices=("aie", "hls"), default="hls")
parser.add_argument("-o", "--output", type=Path, help="write the project to this folder")
options = parser.parse_args()
rng = np.random.default_rng(0)


def events(count):
    """Images of equal energy, and whether two clusters share it."""
    double, angle = rng.random(count) < 0.5, rng.uniform(0, np.pi, count)
    centre, apart = rng.uniform(3.5, 5.5, (2, count)), 1.3 * double * np.array([np.cos(angle), np.sin(angle)])
    grid = np.indices((10, 10))[:, None]
    clusters = (np.exp(-((grid - at[..., None, None]) ** 2).sum(0) / 2) for at in (centre + apart, centre - apart))
    return np.float32(sum(clusters) / 2 + rng.normal(0, 0.03, (count, 10, 10))), double


def layer(x, w, b):
    return np.maximum(np.einsum("ncyxij,ocij->noyx", sliding_window_view(x, (3, 3), (2, 3)), w) + b[:, None, None], 0)


def features(cells):
    edges = layer(np.pad(cells[:, None], [(0, 0), (0, 0), (1, 1), (1, 1)]), weights["w1"], weights["b1"])
    return layer(edges.reshape(-1, 8, 5, 2, 5, 2).max((3, 5)), weights["w2"], weights["b2"]).mean((2, 3))


shapes = {"w1": (8, 1, 3, 3), "b1": (8,), "w2": (16, 8, 3, 3), "b2": (16,)}
weights = {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}
cells, double = events(2000)
fit = np.linalg.lstsq(np.c_[features(cells), np.ones(len(cells))], 2.0 * double - 1)[0]

with TemporaryDirectory() as folder:
    np.savez(Path(folder, "weights.npz"), **weights, w3=fit[:-1], b3=fit[-1])
    design = dfc.compile(shutil.copy(Path(__file__).with_name("network.dfc"), folder), target=options.target)

cells, double = events(500)
scores, report = design.run({"cells": cells})["score"], design.report
print(f"right in {np.mean((scores > 0) == double):.1%} of {len(cells)} emulated events")
print(f"largest difference from NumPy: {np.abs(scores - features(cells) @ fit[:-1] - fit[-1]).max():.1e}")
print(f"modelled latency {report['latency_cycles']} cycles, interval {report['interval_cycles']} cycles")
if options.output:
    design.write(options.output)
