"""Tells a model's learnt weights from its statistics, scalers and literals."""

from collections.abc import Iterator, Mapping

import onnx

from dfc.frontends.onnx.file import inputs_of
from dfc.support.arrays import Array

_PRODUCTS = ("Gemm", "MatMul", "Conv", "ConvTranspose", "Einsum", "GRU", "LSTM", "RNN")
_LEARNT_INPUTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_PRODUCTS, (0, 1, 2, 3)),
    **dict.fromkeys(("BatchNormalization", "LayerNormalization", "InstanceNormalization"), (1, 2)),
    "PRelu": (1,),
    "Gather": (0,),
}
_STATISTICS = {"BatchNormalization": (3, 4)}
_AFFINE = ("Add", "Sum", "Mul")


def _nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    """With those of subgraphs, and an Identity for each value that a loop carries unchanged."""
    for node in graph.node:
        for body in (attribute.g for attribute in node.attribute):
            copies = {inner.output[0]: inner.input[0] for inner in body.node if inner.op_type == "Identity"}
            first = 2 if node.op_type == "Loop" else 0
            for outer, port, last in zip(
                node.input[first:], body.input[first:], body.output[first // 2 :], strict=False
            ):
                if copies.get(last.name, last.name) == port.name:
                    yield onnx.helper.make_node("Identity", [outer], [port.name])
            yield from _nodes(body)
        yield node


def learnt(graph: onnx.GraphProto, constants: Mapping[str, Array]) -> set[str]:
    """Those of `constants` that a layer holds as weights, or that scale or shift a layer's result."""
    nodes = list(_nodes(graph))
    roots = {name: {name} for name in constants}
    data = {port.name for port in inputs_of(graph)}
    data |= {port.name for node in nodes for attribute in node.attribute for port in attribute.g.input}
    data -= {name for node in nodes for name in node.output}
    # A model that keeps its weights in initializers has only literals of its code in Constant nodes.
    literals = {name for node in nodes if node.op_type == "Constant" and graph.initializer for name in node.output}
    sums = {node.output[0] for node in nodes if node.op_type in _PRODUCTS and node.output}
    deep, found, statistics = set(sums or data), set[str](), set[str]()
    for node in nodes:
        kind, operands = node.op_type, [roots.get(name, set[str]()) for name in node.input]
        if kind == "Shape":
            continue
        if data.isdisjoint(node.input) and not any(attribute.g.node for attribute in node.attribute):
            roots |= {name: set[str]().union(*operands) for name in node.output if name not in constants}
            continue
        data.update(filter(None, node.output))
        if follows := not deep.isdisjoint(node.input):
            deep.update(node.output)
        # A single number after a product can be the bias of one neuron; anywhere else it is a literal.
        shortest = 1 if kind == "Add" and not sums.isdisjoint(node.input) else 2
        for n, names in enumerate(operands):
            if n in _STATISTICS.get(kind, ()):
                statistics |= names
            elif n in _LEARNT_INPUTS.get(kind, ()):
                found |= names
            elif kind in _AFFINE and follows:
                found |= {name for name in names - literals if constants[name].size >= shortest}
    return {name for name in found - statistics if constants[name].ndim}
