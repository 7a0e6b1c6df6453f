"""Convolution, pooling and padding."""

from dataclasses import replace
from math import prod

from dfc.dialects import la
from dfc.dialects.images import average_pool, convolve, max_pool, same_pads, sliding_of
from dfc.dialects.la.spatial import Sliding
from dfc.frontends.onnx.movement import moved
from dfc.frontends.onnx.node import Node, Value, handles, like, on_device
from dfc.support.arrays import Shape
from dfc.support.errors import SourceError

_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def _extents(node: Node) -> Shape:
    if len(shape := node.shape(0)) < 3:
        raise SourceError(f"its input needs a batch, a channel and a spatial axis, but has shape {list(shape)}")
    return shape[2:]


def _sliding(node: Node, kernel: Shape) -> Sliding:
    extents, mode = _extents(node), node.attribute("auto_pad") or "NOTSET"
    if len(kernel) != len(extents):
        raise SourceError(f"a kernel of {list(kernel)} does not suit an input of shape {list(node.shape(0))}")
    if mode not in _AUTO_PADS:
        raise SourceError(f"unknown auto_pad '{mode}'")
    ones, zeros = (1,) * len(kernel), (0, 0) * len(kernel)
    strides, dilations = (node.attribute(name) or ones for name in ("strides", "dilations"))
    sliding = sliding_of(kernel, strides, dilations, node.attribute("pads") or zeros)
    if mode == "NOTSET":
        return sliding
    pads = zeros if mode == "VALID" else same_pads(extents, sliding, lower=mode == "SAME_LOWER")
    if sliding.pads not in (zeros, pads):
        raise SourceError(f"its pads {list(sliding.pads)} contradict auto_pad {mode}")
    return replace(sliding, pads=pads)


# These run on constants too, so that every attribute means the same there.
@handles("Conv", constants=True)
def _conv(node: Node) -> Value:
    b, image, filters, kernel = node.builder, node.tensor(0), node.tensor(1), node.shape(1)[2:]
    if tuple(given := node.attribute("kernel_shape") or kernel) != kernel:
        raise SourceError(f"its kernel_shape {given} does not match weights of shape {list(node.shape(1))}")
    bias = node.tensor(2) if node.has(2) else None
    return convolve(b, image, filters, bias, _sliding(node, kernel), node.attribute("group", 1))


def _rounded_up(sliding: Sliding, extents: Shape) -> Sliding:
    """With the padding for one more window, on each axis where that would start before the input's end."""
    count, pads = len(extents), list(sliding.pads)
    for axis, (extent, span, stride) in enumerate(zip(extents, sliding.spans, sliding.strides, strict=True)):
        room = pads[axis] + extent + pads[count + axis] - span
        if room + (extra := -room % stride) < pads[axis] + extent:
            pads[count + axis] += extra
    return replace(sliding, pads=tuple(pads))


@handles("MaxPool", "AveragePool", constants=True)
def _pool(node: Node) -> Value:
    b, image, extents = node.builder, node.tensor(0), _extents(node)
    stated = _sliding(node, tuple(node.attribute("kernel_shape", ())))
    sliding = _rounded_up(stated, extents) if node.attribute("ceil_mode", 0) else stated
    if sliding != stated and node.attribute("auto_pad") == "VALID":
        raise SourceError("runtimes disagree on ceil_mode with auto_pad VALID; give explicit pads")
    if node.proto.op_type == "MaxPool":
        node.attribute("storage_order")  # matters only to the Indices output, which is refused
        return max_pool(b, image, sliding)
    # The window that ceil_mode adds never counts what lies beyond the stated pads.
    return average_pool(b, image, sliding, stated.pads if node.attribute("count_include_pad", 0) else None)


@handles("GlobalMaxPool", "GlobalAveragePool", constants=True)
def _global_pool(node: Node) -> Value:
    b, shape, extents, averages = node.builder, node.shape(0), _extents(node), "Average" in node.proto.op_type
    pooled = b.reduce("sum" if averages else "maximum", node.tensor(0), range(2, len(shape)))
    return b.reshape(b.averaged(pooled, prod(extents)) if averages else pooled, shape[:2] + (1,) * len(extents))


@handles("Pad")
def _pad(node: Node) -> Value:
    b, shape, mode = node.builder, node.shape(0), node.attribute("mode", "constant")
    axes = [node.axis(axis) for axis in node.static(3).tolist()] if node.has(3) else range(len(shape))
    given = node.integers(1, "pads") or []
    if len(given) != 2 * len(axes) or len(set(axes)) < len(axes):
        raise SourceError(f"its pads {given} do not give two widths for each of the distinct axes {list(axes)}")
    ends = dict(zip(axes, zip(given, given[len(axes) :], strict=False), strict=True))
    widths = [ends.get(axis, (0, 0)) for axis in range(len(shape))]
    # A negative width crops.
    cuts = tuple(
        slice(max(-before, 0), max(n + min(after, 0), 0)) for n, (before, after) in zip(shape, widths, strict=True)
    )
    kept = on_device(b, moved(node, lambda x: x[cuts], node.value(0)))
    fill = b.reshape(node.any_tensor(2), ()) if node.has(2) else b.constant(node.attribute("value", 0.0))
    pads = [max(pair[side], 0) for side in (0, 1) for pair in widths]
    (padded,) = b.add(lambda: la.PadOp(kept, fill, pads, mode))
    return like(padded, *(node.value(n) for n in (0, 2) if node.has(n)))
