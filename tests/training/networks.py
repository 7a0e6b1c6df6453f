"""Small ONNX models to train, and gradient descent on them by finite differences in float64."""

from itertools import pairwise

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator


class Net:
    """`net.Relu(x)` adds a node, which is named after its result, and gives that name."""

    def __init__(self, **inputs):
        self.rng = np.random.default_rng(0)
        self.inputs, self.nodes, self.weights = inputs, [], {}

    def __getattr__(self, kind):
        def add(*operands, **attributes):
            name = f"{kind.lower()}{len(self.nodes)}"
            names = [x if isinstance(x, str) else self.constant(x) for x in operands]
            self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
            return name

        return add

    def constant(self, values, prefix="c"):
        name, array = f"{prefix}{len(self.weights)}", np.asarray(values)
        self.weights[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name

    def weight(self, *shape):
        """Names that start with w are the ones that should be trained."""
        return self.constant(self.rng.normal(0, 0.6, shape), "w")

    def dense(self, x, inputs, outputs):
        return self.Gemm(x, self.weight(outputs, inputs), self.weight(outputs), transB=1)

    def model(self, **outputs):
        nodes = self.nodes + [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            nodes,
            "net",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in self.inputs.items()],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [numpy_helper.from_array(array, name) for name, array in self.weights.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def perceptron(sizes, activations, last=None):
    net, value = Net(x=[1, sizes[0]]), "x"
    for (inputs, outputs), kind in zip(pairwise(sizes), [*activations, last], strict=True):
        value = net.dense(value, inputs, outputs)
        value = getattr(net, kind)(value) if kind else value
    return net.model(y=value)


def weights_in(model):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def samples(model, count, seed=1):
    rng = np.random.default_rng(seed)
    shapes = {port.name: [axis.dim_value for axis in port.type.tensor_type.shape.dim] for port in model.graph.input}
    return {name: rng.normal(size=(count, *shape)).astype(np.float32) for name, shape in shapes.items()}


def squared_error(y, label):
    return 0.5 * ((y - label) ** 2).sum()


def slopes(model, inputs, labels, loss=squared_error):
    """The mean loss of a batch, and its derivative in each weight."""
    evaluator = ReferenceEvaluator(model)
    values = {name: a.astype(float) if a.dtype.kind == "f" else a for name, a in weights_in(model).items()}
    count = len(next(iter(inputs.values())))

    def mean_loss():
        total = 0
        for n in range(count):
            outputs = evaluator.run(list(labels), values | {name: x[n].astype(float) for name, x in inputs.items()})
            total += sum(loss(y, label[n]) for y, label in zip(outputs, labels.values(), strict=True))
        return total / count

    found = {name: np.zeros(array.shape) for name, array in values.items() if name.startswith("w")}
    for name, slope in found.items():
        for place in np.ndindex(slope.shape):
            middle = values[name][place]
            for step in (1e-3, -1e-3):
                values[name][place] = middle + step
                slope[place] += mean_loss() / (2 * step)
            values[name][place] = middle
    return mean_loss(), found
