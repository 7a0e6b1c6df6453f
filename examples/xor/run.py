"""Teaches a 2-2-2 perceptron XOR on the emitted code, and checks the trained ONNX model on its own."""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

import dfc

X = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]])
Y = np.float32([[0, 1], [1, 0], [1, 0], [0, 1]])  # true, false

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
xor (float[batch, 2] x) => (float[batch, 2] y) {
    z = Gemm(x, w1, b1)
    hidden = Sigmoid(z)
    y = Gemm(hidden, w2, b2)
}"""


def untrained(seed):
    """With only two hidden neurons, not every start leads to a solution."""
    model, rng = onnx.parser.parse_model(GRAPH), np.random.default_rng(seed)
    for name, shape in {"w1": (2, 2), "b1": 2, "w2": (2, 2), "b2": 2}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(rng.normal(size=shape)), name))
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["aie", "hls"], default="hls")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/xor"), help="folder to write")
    options = parser.parse_args()

    design = dfc.compile(untrained(seed=3), target=options.target, train=True)
    design.write(options.output / options.target)
    trained = dfc.train(design, {"x": X}, {"y": Y}, epochs=2000, batch_size=4, learning_rate=0.5)
    trained.save(options.output / "trained.onnx")

    for epoch in (1, 10, 100, 500, 1000, 2000):
        print(f"epoch {epoch:4}  loss {trained.losses[epoch - 1]:.2e}")
    (answers,) = ReferenceEvaluator(str(options.output / "trained.onnx")).run(None, {"x": X})
    for (a, b), (true, false) in zip(X, answers, strict=True):
        print(f"{a:.0f} xor {b:.0f} = {true > false:d}")
    report = design.report
    print(f"modelled training step: {report['latency_cycles']} cycles at {report['clock_mhz']:g} MHz")


if __name__ == "__main__":
    main()
