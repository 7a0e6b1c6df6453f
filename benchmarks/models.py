"""Models with seeded weights, each with its function in float64. The tests use them too."""

from itertools import pairwise

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit

ACTIVATIONS = {"Relu": lambda x: np.maximum(x, 0), "Sigmoid": expit}
GATES = {"gru": 3, "lstm": 4}
PROGRAMS = {
    "gru": "output y = gru(x, h, w, r, b, reset_after={reset_after:d})\nnext h = y",
    "lstm": "state c: f32[{hidden}]\nh1, c1 = lstm(x, h, c, w, r, b)\nnext h = h1\nnext c = c1\noutput y = h1",
}


def perceptron(sizes, activation="Relu"):
    """An ONNX model from x, [1, inputs], to y, and its function."""
    rng, nodes, weights, value = np.random.default_rng(0), [], {}, "x"
    for n, (inputs, outputs) in enumerate(pairwise(sizes)):
        weights[f"w{n}"] = np.float32(rng.normal(0, inputs**-0.5, (outputs, inputs)))
        weights[f"b{n}"] = np.float32(rng.normal(0, 0.1, outputs))
        if n:
            nodes.append(helper.make_node(activation, [value], [value := f"a{n}"]))
        result = "y" if n == len(sizes) - 2 else f"z{n}"
        nodes.append(helper.make_node("Gemm", [value, f"w{n}", f"b{n}"], [value := result], transB=1))
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, n])
        for name, n in (("x", sizes[0]), ("y", sizes[-1]))
    )
    graph = helper.make_graph(
        nodes, "perceptron", [x], [y], [numpy_helper.from_array(v, k) for k, v in weights.items()]
    )

    def function(x):
        for n in range(len(sizes) - 1):
            x = (ACTIVATIONS[activation](x) if n else x.astype(float)) @ weights[f"w{n}"].T + weights[f"b{n}"]
        return x

    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), function


def quantised(model, bits):
    """A copy of a perceptron with a QONNX quantiser on each operand of its layers."""
    graph, nodes = model.graph, []
    constants = [numpy_helper.from_array(np.float32(value), name) for name, value in (("zero", 0), ("bits", bits))]
    for node in graph.node:
        node = type(node).FromString(node.SerializeToString())
        for n, (name, size) in enumerate(zip(node.input, (4, 1, 1), strict=True) if node.op_type == "Gemm" else ()):
            signed = int(n > 0 or name == "x")
            constants.append(numpy_helper.from_array(np.float32(size / 2 ** (bits - signed)), f"{name}_scale"))
            operands, node.input[n] = [name, f"{name}_scale", "zero", "bits"], f"{name}_q"
            options = {"signed": signed, "narrow": 0, "domain": "qonnx.custom_op.general"}
            nodes.append(helper.make_node("Quant", operands, [f"{name}_q"], **options))
        nodes.append(node)
    graph = helper.make_graph(nodes, "quantised", graph.input, graph.output, [*graph.initializer, *constants])
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=8)


def cell(folder, kind, inputs, hidden, reset_after=False):
    """A .dfc file, and a function that runs it in float64."""
    rng, rows = np.random.default_rng(0), GATES[kind] * hidden
    shapes = {"w": (rows, inputs), "r": (rows, hidden), "b": (rows,)}
    w, r, b = weights = [np.float32(rng.normal(0, shape[-1] ** -0.5, shape)) for shape in shapes.values()]
    np.savez(folder / "cell.npz", **dict(zip(shapes, weights, strict=True)))
    lines = [f"input x: f32[{inputs}]", f"state h: f32[{hidden}]", *(f'{n} = load("cell.npz", "{n}")' for n in shapes)]
    (folder / "cell.dfc").write_text("\n".join([*lines, PROGRAMS[kind].format(hidden=hidden, reset_after=reset_after)]))

    def run(xs):
        h, c, history = np.zeros(hidden), np.zeros(hidden), []
        for projected in xs.astype(float) @ w.T + b:
            if kind == "gru":
                z, reset = np.split(expit(projected[: 2 * hidden] + r[: 2 * hidden] @ h), 2)
                recalled = reset * (r[2 * hidden :] @ h) if reset_after else r[2 * hidden :] @ (reset * h)
                h = z * h + (1 - z) * np.tanh(projected[2 * hidden :] + recalled)
            else:
                i, o, f, g = np.split(projected + r @ h, 4)
                c = expit(f) * c + expit(i) * np.tanh(g)
                h = expit(o) * np.tanh(c)
            history.append(h)
        return np.array(history)

    return folder / "cell.dfc", run
