"""The ONNX front end. Importing a file of handlers registers them."""

from dfc.frontends.onnx import activations as activations
from dfc.frontends.onnx import control_flow as control_flow
from dfc.frontends.onnx import elementwise as elementwise
from dfc.frontends.onnx import layers as layers
from dfc.frontends.onnx import movement as movement
from dfc.frontends.onnx import quantisers as quantisers
from dfc.frontends.onnx import recurrent as recurrent
from dfc.frontends.onnx import reductions as reductions
from dfc.frontends.onnx import spatial as spatial
from dfc.frontends.onnx.model import import_model, inline_onnx, read_onnx

__all__ = ["import_model", "inline_onnx", "read_onnx"]
