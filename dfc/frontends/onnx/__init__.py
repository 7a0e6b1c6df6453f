"""The ONNX front end. Importing a file of handlers registers them."""

from dfc.frontends.onnx import control_flow, elementwise, layers, movement, quantisers, recurrent, reductions, spatial
from dfc.frontends.onnx.model import import_model, inline_onnx, read_onnx

__all__ = [
    "control_flow",
    "elementwise",
    "import_model",
    "inline_onnx",
    "layers",
    "movement",
    "quantisers",
    "read_onnx",
    "recurrent",
    "reductions",
    "spatial",
]
