"""Writes trained weights back into the model that they came from."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from dfc.frontends.onnx.file import Holder, flattened
from dfc.frontends.onnx.reload import positions_in
from dfc.frontends.onnx.structure import Structure
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError


def whole_model(source: str | PathLike[str] | onnx.ModelProto) -> onnx.ModelProto:
    """A model that has been imported, as the user wrote it, with any external data taken in."""
    return source if isinstance(source, onnx.ModelProto) else onnx.load(source, format="protobuf")  # pyright: ignore[reportUnknownMemberType]


def with_weights(
    content: bytes, file: str, origins: Mapping[str, str | None], weights: Mapping[str, Array]
) -> onnx.ModelProto:
    """The model in `content`, with new values for the params in `weights`."""
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise ProjectError("damaged; compile the project again", file) from None
    flat = flattened(model, file)
    structure = Structure(flat, file)
    positions = positions_in(flat, structure, origins, Path(file))
    constants = [(structure.constants[n], weights[name]) for name, n in positions.items() if name in weights]
    initializers = {tensor.name: tensor for tensor in model.graph.initializer}
    # A weight inside a local function may have been trained apart for each call, so that function must stay inlined.
    outside = flat is not model and all(constant.name in initializers for constant, _ in constants)
    for constant, values in constants:
        _store(initializers[constant.name] if outside else constant.holder, values)
    return model if outside else flat


def _store(holder: Holder, values: Array) -> None:
    if isinstance(holder, onnx.AttributeProto) and holder.type == onnx.AttributeProto.FLOATS:
        holder.floats[:] = values.tolist()
        return
    tensor = holder.t if isinstance(holder, onnx.AttributeProto) else holder
    tensor.ClearField("float_data")
    tensor.raw_data = numpy_helper.from_array(values).raw_data
