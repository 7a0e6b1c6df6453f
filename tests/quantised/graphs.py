"""Small quantised models, the qonnx executor as their oracle, and ways to run them."""

import numpy as np
from onnx import helper, numpy_helper, parser
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.infer_shapes import InferShapes

import dfc
from dfc import pipelines
from dfc.dialects.verify import verify
from dfc.interpreter import interpret

DOMAIN = "qonnx.custom_op.general"


class Net:
    """A graph from x. Each method appends a node, and gives the name of its result."""

    def __init__(self, *shape, seed=0):
        self.shape, self.lines, self.constants, self.rng = shape, [], {}, np.random.default_rng(seed)

    def normal(self, *shape, spread=1.0):
        return self.rng.normal(0, spread, shape).astype(np.float32)

    def node(self, op, *inputs, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                typed = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iu"
                self.constants[f"c{len(self.constants)}"] = np.asarray(value, None if typed else np.float32)
            names.append(value if isinstance(value, str) else f"c{len(self.constants) - 1}")
        text = ", ".join(f"{key} = {value!r}".replace("'", '"') for key, value in attributes.items())
        self.lines.append(f"v{len(self.lines)} = {op}{f'<{text}>' * bool(text)}({', '.join(names)})")
        return f"v{len(self.lines) - 1}"

    def quant(self, x, scale, bits, zero=0, signed=1, narrow=0, mode="ROUND"):
        return self.node(f"{DOMAIN}.Quant", x, scale, zero, bits, signed=signed, narrow=narrow, rounding_mode=mode)

    def dense(self, x, inputs, outputs, bits, scale=0.125):
        weights = self.normal(inputs, outputs) * np.float32(scale) * 2 ** (bits - 2)
        return self.node("MatMul", x, self.quant(weights, scale, bits, narrow=1))

    def batch_norm(self, x, channels, spread=1.0):
        gain, bias, mean = self.normal(3, channels)
        return self.node("BatchNormalization", x, gain, bias, mean, spread**2 * (0.5 + self.rng.random(channels)))

    def model(self, *outputs, batch=1, domain=DOMAIN):
        shape, results = ",".join(map(str, (batch, *self.shape))), ", ".join(f"float {name}" for name in outputs)
        body = "\n".join(self.lines).replace(DOMAIN, domain)
        graph = parser.parse_graph(f"main (float[{shape}] x) => ({results}) {{ {body} }}")
        for output in graph.output:
            output.type.tensor_type.ClearField("shape")
        graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in self.constants.items())
        version = 1 + any("Trunc" in line and "signed" in line for line in self.lines)
        opsets = [helper.make_opsetid("", 13), helper.make_opsetid(DOMAIN, version)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def expected(self, x, *outputs):
        wrapper = ModelWrapper(self.model(*outputs, batch=len(x))).transform(InferShapes())
        return {name: values[:, None] for name, values in execute_onnx(wrapper, {"x": x}).items()}


def as_integers(model):
    module = dfc.load(model)
    pipelines.run(module, pipelines.named("dfc-prepare") + pipelines.named("dfc-quantise"))
    verify(module)
    return module


def interpreted(module, x):
    return interpret(module, {"x": x[:, None]})


def has_floats(design):
    return b"float" in design.files["src/top.cpp"]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name, strict=True)
