"""ONNX models from x to y with seeded weights, for timing."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.models import perceptron


def _model(nodes, shapes, x, y):
    rng = np.random.default_rng(0)
    weights = [numpy_helper.from_array(np.float32(rng.normal(0, 0.1, shape)), name) for name, shape in shapes.items()]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in (("x", x), ("y", y)))
    graph = helper.make_graph(nodes, "network", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def jet_tagger():
    model = perceptron([16, 64, 32, 32, 5])[0]
    model.graph.node[-1].output[0] = "logits"
    model.graph.node.append(helper.make_node("Softmax", ["logits"], ["y"], axis=-1))
    return model


def cnn(height=28):
    """Two 5 x 5 convolutions, of 8 and 16 filters, each with ReLU and pooling; then a dense layer."""
    nodes, shapes, value = [], {}, "x"
    for n, (inputs, filters, pool) in enumerate([(1, 8, 2), (8, 16, 3)]):
        shapes |= {f"w{n}": (filters, inputs, 5, 5), f"b{n}": (filters,)}
        window = {"kernel_shape": [5, 5], "pads": [2] * 4, "strides": [1, 1], "dilations": [1, 1], "group": 1}
        nodes += [
            helper.make_node("Conv", [value, f"w{n}", f"b{n}"], [f"c{n}"], **window),
            helper.make_node("Relu", [f"c{n}"], [f"r{n}"]),
            helper.make_node(
                "MaxPool", [f"r{n}"], [value := f"p{n}"], kernel_shape=[pool] * 2, strides=[pool] * 2, pads=[0] * 4
            ),
        ]
    nodes += [helper.make_node("Flatten", [value], ["flat"]), helper.make_node("Gemm", ["flat", "w", "b"], ["y"])]
    return _model(nodes, shapes | {"w": (16 * (height // 6) * 4, 10), "b": (10,)}, [1, 1, height, 28], [1, 10])


def gru(steps=20, inputs=24, hidden=64):
    """Gives the last state."""
    node = helper.make_node("GRU", ["x", "w", "r", "b"], ["", "y"], hidden_size=hidden, linear_before_reset=1)
    shapes = {"w": (1, 3 * hidden, inputs), "r": (1, 3 * hidden, hidden), "b": (1, 6 * hidden)}
    return _model([node], shapes, [steps, 1, inputs], [1, 1, hidden])
