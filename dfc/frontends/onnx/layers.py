"""Matrix products, normalisation, and scikit-learn's pre- and post-processing."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.frontends.onnx.movement import gathered, moved
from dfc.frontends.onnx.node import Node, Value, handles, on_device, shape_of_value
from dfc.support.errors import SourceError


@handles("MatMul")
def _matmul(node: Node) -> Value:
    return node.builder.matmul(node.tensor(0), node.tensor(1))


@handles("Gemm")
def _gemm(node: Node) -> Value:
    b = node.builder
    if len(node.shape(1)) != 2:
        raise SourceError(f"its second factor must be a matrix, not of shape {list(node.shape(1))}")

    def scaled(value: SSAValue, attribute: str) -> SSAValue:
        return value if (factor := node.attribute(attribute, 1.0)) == 1 else b.map("mul", value, factor)

    def oriented(n: int, attribute: str) -> SSAValue:
        axes = range(len(node.shape(n)))
        swapped = [*axes[:-2], *reversed(axes[-2:])]
        return b.transpose(node.tensor(n), swapped) if node.attribute(attribute, 0) else node.tensor(n)

    product = scaled(b.matmul(oriented(0, "transA"), oriented(1, "transB")), "alpha")
    if not node.attribute("beta", 1.0) or not node.has(2):
        return product
    return b.map("add", product, scaled(node.tensor(2), "beta"))


# On constants too, because ONNX's reference takes a momentum to mean training.
@handles("BatchNormalization", constants=True)
def _batch_normalization(node: Node) -> Value:
    node.attribute("momentum")  # matters only in training
    if node.attribute("training_mode", 0) or not node.attribute("spatial", 1):
        raise SourceError("only inference with one statistic for each channel is supported; export after eval()")
    b, shape = node.builder, node.shape(0)
    gain, bias, mean, variance = (b.reshape(node.tensor(n), shape[1:2] + (1,) * len(shape[2:])) for n in range(1, 5))
    spread = b.map("sqrt", b.map("add", variance, node.attribute("epsilon", 1e-5)))
    if b.is_quantised:
        # These are the very operations of ONNX Runtime.
        scale = b.map("mul", b.map("div", 1, spread), gain)
        return b.map("add", b.map("mul", node.tensor(0), scale), b.map("sub", bias, b.map("mul", mean, scale)))
    return b.map("add", b.map("mul", b.map("sub", node.tensor(0), mean), b.map("div", gain, spread)), bias)


@handles("LayerNormalization")
def _layer_normalization(node: Node) -> Sequence[Value]:
    if node.attribute("stash_type", 1) != 1:
        raise SourceError("only stash_type 1 (float32) is supported")
    b, x, shape, first = node.builder, node.tensor(0), node.shape(0), node.axis(node.attribute("axis", -1))

    def mean(value: SSAValue) -> SSAValue:
        total = b.reduce("sum", value, range(first, len(shape)))
        return b.reshape(b.map("mul", total, 1 / prod(shape[first:])), shape[:first] + (1,) * len(shape[first:]))

    centre = mean(x)
    centred = b.map("sub", x, centre)
    spread = b.map("sqrt", b.map("add", mean(b.map("mul", centred, centred)), node.attribute("epsilon", 1e-5)))
    inverse = b.map("div", 1, spread)
    result = b.map("mul", b.map("mul", centred, inverse), node.tensor(1))
    return b.map("add", result, node.tensor(2)) if node.has(2) else result, centre, inverse


@handles("ai.onnx.ml.Scaler")
def _scaler(node: Node) -> Value:
    b, shape, value = node.builder, node.shape(0), node.any_tensor(0)
    for function, name in (("sub", "offset"), ("mul", "scale")):
        if (operand := node.data(name)) is not None:
            # With more than two axes, runtimes disagree on which holds the features.
            if (given := shape_of_value(operand)) != (1,) and (given != shape[-1:] or len(shape) > 2):
                raise SourceError(f"its {name} has shape {list(given)}, which does not fit an input of {list(shape)}")
            value = b.map(function, value, on_device(b, operand))
    return value


@handles("ai.onnx.ml.ArrayFeatureExtractor")
def _feature_extractor(node: Node) -> Value:
    leading = node.shape(0)[:-1] or (1,)
    return moved(node, lambda x: np.reshape(x, (*leading, -1)), gathered(node, len(node.shape(0)) - 1))


@handles("ai.onnx.ml.ZipMap")
def _zip_map(node: Node) -> Value:
    """A port cannot carry a dictionary, so the output is the tensor of scores, in the order of the labels."""
    node.attribute("classlabels_int64s")
    node.attribute("classlabels_strings")
    return node.value(0)
