"""Reading an ONNX file, and the parts of it that hold data."""

from collections.abc import Iterable
from functools import cache
from math import prod
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from dfc.dialects.common import F32
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_CONSTANT_ELEMENTS, MAX_FILE_BYTES, MAX_OPS, check_count

Holder = onnx.TensorProto | onnx.AttributeProto
"""Where a model keeps a constant: in an initializer, or in an attribute."""

QONNX_DOMAINS = ("qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas", "finn")
_NUMBERS = {
    onnx.AttributeProto.FLOAT: F32,
    onnx.AttributeProto.FLOATS: F32,
    onnx.AttributeProto.INT: np.dtype(np.int64),
    onnx.AttributeProto.INTS: np.dtype(np.int64),
}


def load_model(path: Path) -> onnx.ModelProto:
    try:
        check_count(path.stat().st_size, MAX_FILE_BYTES, "the file has {} bytes")
        model = onnx.load(path, format="protobuf", load_external_data=False)  # pyright: ignore[reportUnknownMemberType]
        weights = sum(prod(tensor.dims) for tensor in model.graph.initializer)
        check_count(weights, MAX_CONSTANT_ELEMENTS, "its initializers hold {} elements")
        onnx.load_external_data_for_model(model, str(path.absolute().parent))
    except SourceError as error:
        raise SourceError(error.message, str(path)) from None
    except OSError as error:
        raise SourceError(f"cannot read it: {error.strerror}", str(error.filename or path)) from None
    except (onnx.checker.ValidationError, ValueError) as error:
        raise SourceError(f"its external data cannot be used: {error}", str(path)) from None
    except Exception:
        raise SourceError("not an ONNX model, or a damaged one", str(path)) from None
    return flattened(model, str(path))


def flattened(model: onnx.ModelProto, file: str) -> onnx.ModelProto:
    """`model`, with its local functions inlined."""
    if not model.graph.output or not model.opset_import:
        raise SourceError("not an ONNX model, or a damaged one: it has no outputs or no opset", file)
    if not model.functions:
        return model
    from onnx.inliner import inline_local_functions

    try:
        if _inlined_size(model) > MAX_OPS:
            raise SourceError(f"with its functions inlined, the graph has over {MAX_OPS:,} nodes", file)
        return inline_local_functions(model)
    except (onnx.checker.ValidationError, RuntimeError, ValueError) as error:
        raise SourceError(f"its local functions cannot be inlined: {error}", file) from None


def _inlined_size(model: onnx.ModelProto) -> int:
    """A function that calls itself raises RecursionError."""
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}

    @cache
    def of_call(key: tuple[str, str, str]) -> int:
        return of_nodes(functions[key].node) if key in functions else 1

    def of_nodes(nodes: Iterable[onnx.NodeProto]) -> int:
        return sum(
            of_call((node.domain, node.op_type, node.overload)) + sum(of_nodes(a.g.node) for a in node.attribute)
            for node in nodes
        )

    return of_nodes(model.graph.node)


def domain_of(entry: onnx.NodeProto | onnx.OperatorSetIdProto) -> str:
    return "" if entry.domain == "ai.onnx" else entry.domain


def kind_of(node: onnx.NodeProto) -> str:
    """The op type, after its domain unless that is the default one. All of QONNX's domains are `qonnx`."""
    domain = "qonnx" if node.domain in QONNX_DOMAINS else domain_of(node)
    return f"{domain}.{node.op_type}" if domain else node.op_type


def opsets_of(model: onnx.ModelProto) -> dict[str, int]:
    """Exporters often use a QONNX domain without importing it."""
    unlisted = {node.domain: 1 for node in model.graph.node if node.domain in QONNX_DOMAINS}
    return unlisted | {domain_of(entry): entry.version for entry in model.opset_import}


def inputs_of(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Without the weights that older exporters list among them."""
    weights = {tensor.name for tensor in graph.initializer}
    return [port for port in graph.input if port.name not in weights]


def holds_array(attribute: onnx.AttributeProto) -> bool:
    return attribute.type in _NUMBERS or attribute.type == onnx.AttributeProto.TENSOR


def array_of(holder: Holder, file: str | None = None) -> Array:
    if isinstance(holder, onnx.AttributeProto):
        if not holds_array(holder):
            raise SourceError(f"attribute '{holder.name}' must hold dense numbers", file)
        if holder.type in _NUMBERS:
            return np.array(onnx.helper.get_attribute_value(holder), _NUMBERS[holder.type])
        holder = holder.t
    # ONNX would look for the data in the working directory, where another model's may be.
    if holder.data_location == onnx.TensorProto.EXTERNAL:
        raise SourceError(f"the external data of '{holder.name}' is not loaded; give the model's path instead", file)
    try:
        return numpy_helper.to_array(holder)
    except (ValueError, TypeError, KeyError) as error:
        raise SourceError(f"tensor '{holder.name}' is damaged: {error}", file) from None
