"""Trains a classifier with 4-bit weights and activations, saves it as QONNX, and compiles it to an integer datapath.

Usage: run.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import dfc

FEATURES, HIDDEN, CLASSES = 16, 32, 5
# The scale, the width, and whether it is signed. Scales that are powers of two make every result exact.
INPUT, WEIGHT, ACTIVATION, BIAS = (2**-3, 6, 1), (2**-3, 4, 1), (2**-2, 4, 0), (2**-5, 10, 1)

rng = np.random.default_rng(0)
centres = rng.normal(0, 0.8, (2 * CLASSES, FEATURES))  # two clusters for each class


def events(count):
    clusters = rng.integers(len(centres), size=count)
    return np.float32(centres[clusters] + rng.normal(0, 0.9, (count, FEATURES))), clusters % CLASSES


def rounded(x, scale, bits, signed):
    return np.clip(np.rint(x / scale), -signed << bits - 1, (1 << bits - signed) - 1) * scale


def forward(x):
    inputs = rounded(x, *INPUT)
    hidden = rounded(inputs @ rounded(w1, *WEIGHT) + rounded(b1, *BIAS), *ACTIVATION)
    return inputs, hidden, hidden @ rounded(w2, *WEIGHT) + rounded(b2, *BIAS)


# Gradients pass straight through the quantisers.
w1, w2 = rng.normal(0, 0.25, (FEATURES, HIDDEN)), rng.normal(0, 0.2, (HIDDEN, CLASSES))
b1, b2 = np.zeros(HIDDEN), np.zeros(CLASSES)
for _ in range(1500):
    x, labels = events(128)
    inputs, hidden, logits = forward(x)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    error = (odds / odds.sum(1, keepdims=True) - np.eye(CLASSES)[labels]) / len(x)
    back = error @ rounded(w2, *WEIGHT).T * (hidden > 0)
    for values, gradient in ((w1, inputs.T @ back), (b1, back.sum(0)), (w2, hidden.T @ error), (b2, error.sum(0))):
        values -= 0.1 * gradient

constants, nodes = {"w1": w1, "b1": b1, "w2": w2, "b2": b2, "zero": 0}, []


def quant(name, scale, bits, signed):
    constants.update({f"{name}_scale": scale, f"{name}_bits": bits})
    operands, options = [name, f"{name}_scale", "zero", f"{name}_bits"], {"signed": signed, "narrow": 0}
    nodes.append(helper.make_node("Quant", operands, [f"{name}_q"], domain="qonnx.custom_op.general", **options))
    return f"{name}_q"


nodes.append(helper.make_node("Gemm", [quant("x", *INPUT), quant("w1", *WEIGHT), quant("b1", *BIAS)], ["z"], "hidden"))
operands = [quant("z", *ACTIVATION), quant("w2", *WEIGHT), quant("b2", *BIAS)]
nodes.append(helper.make_node("Gemm", operands, ["logits"], "output"))
graph = helper.make_graph(
    nodes,
    "classifier",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", FEATURES])],
    [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", CLASSES])],
    [numpy_helper.from_array(np.asarray(values, np.float32), name) for name, values in constants.items()],
)
opsets = [helper.make_opsetid("", 17), helper.make_opsetid("qonnx.custom_op.general", 1)]
model = helper.make_model(graph, opset_imports=opsets, ir_version=8)

design = dfc.compile(model, target="hls", device="xcvu13p", clock=200)
x, labels = events(2000)
logits, report = design.run({"x": x})["logits"][:, 0], design.report
print(f"accuracy on {len(x):,} emulated events: {np.mean(logits.argmax(1) == labels):.1%}")
print(f"logits that differ from the trained model's: {np.count_nonzero(logits != forward(x)[2])}")
print(f"modelled latency {report['latency_cycles']} cycles at 200 MHz, interval {report['interval_cycles']}")
print("modelled resources: {dsp} DSP, {lut:,} LUT, {ff:,} FF".format(**report["resources"]))
if sys.argv[1:]:
    design.write(Path(sys.argv[1], "hls"))
    onnx.save(model, Path(sys.argv[1], "model.onnx"))
    print(f"model and project in {sys.argv[1]}")
