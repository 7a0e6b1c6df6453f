"""New weights go back to wherever the model kept the old ones."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import dfc
from dfc.frontends.onnx.trained import with_weights
from dfc.interpreter import Interpreter

HEAD = '<ir_version: 9, opset_import: ["": 18, "mine": 1]>\nmain (float[1, 2] x) => (float[1, 2] y)'
FUNCTION = '<domain: "mine", opset_import: ["": 18]>\n'
MATRIX = "Constant <value = float[2, 2] {0.1, 0.2, 0.3, 0.4}> ()"
MODELS = {
    "constant nodes": HEAD + "{ w = " + MATRIX + " b = Constant <value_floats = [0.5, 0.6]> () y = Gemm(x, w, b) }",
    "an initializer passed to a function": HEAD
    + "<float[2, 2] w = {0.1, 0.2, 0.3, 0.4}> { y = mine.Layer(x, w) }"
    + FUNCTION
    + "Layer (a, m) => (b) { b = MatMul(a, m) }",
    "a weight inside a function": HEAD
    + "{ h = mine.Layer(x) y = mine.Layer(h) }"
    + FUNCTION
    + "Layer (a) => (b) { m = " + MATRIX + " b = MatMul(a, m) }",
}  # fmt: skip


@pytest.mark.parametrize("name", MODELS)
def test_the_written_model_computes_what_was_learnt(name):
    model, sample = onnx.parser.parse_model(MODELS[name]), {"x": np.float32([[1, -2]]), "y": np.float32([[3, 1]])}
    module = dfc.load(model, train=True)
    interpreter = Interpreter(module)
    before = interpreter.step(sample)["y"]
    interpreter.train({name: array[None] for name, array in sample.items()}, 0.1)
    after = interpreter.step(sample)["y"]
    origins = {op.port.data: op.origin and op.origin.data for op in module.ops if op.name == "la.param"}
    written = with_weights(model.SerializeToString(), "model.onnx", origins, interpreter.params)
    onnx.checker.check_model(written)
    assert not np.allclose(before, after)
    np.testing.assert_allclose(ReferenceEvaluator(written).run(None, {"x": sample["x"]})[0], after, rtol=1e-5)
    assert len(written.functions) == (name == "an initializer passed to a function")
