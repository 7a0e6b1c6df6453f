"""Walks an ONNX graph: folds what is known, hands the rest to handlers, and lists all that is unsupported."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import onnx

from dfc.dialects.builder import Builder
from dfc.dialects.locations import at_node
from dfc.frontends.onnx.file import domain_of, kind_of
from dfc.frontends.onnx.folding import folded
from dfc.frontends.onnx.node import HANDLERS, ON_CONSTANTS, Node, Value
from dfc.frontends.onnx.weights import Weights
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_OPS, LimitError

_NEVER_FOLDED = ("Random", "Bernoulli", "Multinomial", "Hardmax")
"""Those without a fixed result, and one that ONNX's reference gets wrong before opset 13."""
_MOST_PROBLEMS = 40


def names_read(node: onnx.NodeProto) -> Iterator[str]:
    """With those that its subgraphs read."""
    yield from node.input
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from names_read(inner)


def _needed(graph: onnx.GraphProto) -> list[tuple[int, onnx.NodeProto]]:
    wanted, nodes = {output.name for output in graph.output}, list[tuple[int, onnx.NodeProto]]()
    for n, node in reversed(list(enumerate(graph.node))):
        if not wanted.isdisjoint(filter(None, node.output)):
            wanted.update(names_read(node))
            nodes.append((n, node))
    return nodes[::-1]


class GraphImporter:
    def __init__(self, builder: Builder, file: str, opsets: Mapping[str, int], weights: Weights) -> None:
        self.builder, self._file, self._opsets, self.weights = builder, file, opsets, weights
        self._values = ChainMap[str, Value | None]()

    @property
    def values(self) -> Mapping[str, Value | None]:
        """None stands for the result of a node that failed."""
        return self._values

    def run(self, graph: onnx.GraphProto, arguments: Mapping[str, Value]) -> list[Value]:
        if len(graph.node) > MAX_OPS:
            raise SourceError(f"the graph has {len(graph.node):,} nodes; the limit is {MAX_OPS:,}", self._file)
        if graph.sparse_initializer:
            raise SourceError("sparse initializers are not supported", self._file)
        location = self.builder.location
        self._values = self._values.new_child({t.name: self.weights.value_of(t, self._file) for t in graph.initializer})
        self._values.update(arguments)
        try:
            self._nodes(graph)
            outputs = [self._values.get(output.name) for output in graph.output]
        finally:
            self._values, self.builder.location = self._values.parents, location
        for output, value in zip(graph.output, outputs, strict=True):
            if value is None:
                raise SourceError(f"no node gives output '{output.name}'", self._file)
        return [value for value in outputs if value is not None]

    def _nodes(self, graph: onnx.GraphProto) -> None:
        problems: list[str] = []
        for n, proto in _needed(graph):
            name = proto.name or f"{proto.op_type}#{n}"
            self.builder.location = at_node(self._file, name)
            results: Sequence[Value | None] = ()
            try:
                results = self._node(proto)
                self._count_constants(proto, results)
            except LimitError as error:
                raise LimitError(error.message, self._file) from None
            except SourceError as error:
                problems.append(f"node '{name}' ({proto.op_type}): {error.message}")
                # With its weights fixed, a node that reads no input may yet be folded.
                self.weights.need(self._values.get(operand) for operand in names_read(proto))
            except (ValueError, IndexError, TypeError, KeyError, ArithmeticError) as error:
                # NumPy's verdict on the node's shapes, axes or attributes.
                problems.append(f"node '{name}' ({proto.op_type}) is malformed: {error}")
            self._values.update(dict.fromkeys(proto.output) | dict(zip(proto.output, results, strict=False)))
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more"]
        if problems:
            raise SourceError("\n  ".join(["cannot compile these nodes:"] * (len(problems) > 1) + problems), self._file)

    def _count_constants(self, proto: onnx.NodeProto, results: Sequence[Value | None]) -> None:
        """A view of an input costs nothing."""
        inputs = [value for name in proto.input if isinstance(value := self._values.get(name), np.ndarray)]
        for result in results:
            if isinstance(result, np.ndarray) and not any(np.may_share_memory(result, value) for value in inputs):
                self.builder.budget.add_constant(result.size)

    def _node(self, proto: onnx.NodeProto) -> Sequence[Value | None]:
        domain, kind = domain_of(proto), kind_of(proto)
        for name in proto.input:
            if name and name not in self._values:
                raise SourceError(f"no earlier node gives input '{name}'")
        inputs = [self._values[name] if name else None for name in proto.input]
        given = {name: value for name, value in zip(proto.input, inputs, strict=True) if name}
        known = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
        self.weights.need(known.values())
        foldable = not domain and not kind.startswith(_NEVER_FOLDED) and not any(a.g.node for a in proto.attribute)
        if len(known) == len(given) and foldable and kind not in ON_CONSTANTS:
            return folded(proto, known, self._opsets)
        if kind not in HANDLERS:
            raise SourceError(f"this op is not supported{f' (domain {domain})' if domain else ''}")
        if any(self._values.get(name, ...) is None for name in names_read(proto) if name):
            return ()
        if domain not in self._opsets:
            raise SourceError("the model names no opset for it")
        node = Node(proto, inputs, self._opsets[domain], self)
        found = HANDLERS[kind](node)
        results = found if isinstance(found, Sequence) else [found]
        if onnx.defs.has(proto.op_type, domain):
            most = onnx.defs.get_schema(proto.op_type, domain=domain).max_input
            if len(inputs) > most:
                raise SourceError(f"input '{proto.input[most]}' is one too many")
        if node.unread:
            raise SourceError(f"attribute '{next(iter(node.unread))}' is not supported")
        if any(proto.output[len(results) :]):
            raise SourceError(f"output '{next(filter(None, proto.output[len(results) :]))}' is not supported")
        return results
