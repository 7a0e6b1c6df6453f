"""Checks that the parts of dfc.json agree with each other, since a user may have edited it."""

from collections import Counter
from collections.abc import Sequence
from math import prod

import numpy as np

from dfc.hardware.devices import LANES
from dfc.hardware.target import DEVICES
from dfc.runtime.manifest import Manifest, Port, Tensor, damaged
from dfc.support.arrays import PAD
from dfc.support.host_types import HOST_TYPES, word_shape
from dfc.support.limits import MAX_ELEMENTS, MAX_RANK
from dfc.support.training import BURST_WORDS, Mode

_TENSOR_TYPES = ("float32", "int32", "int64", *HOST_TYPES)
_PORT_TYPES = ("float32", "int8", "int16", "int32", "uint8", "uint16", "uint32")
_MOST_WORDS = LANES * MAX_ELEMENTS
"""A beat may hold a single element."""


def check_manifest(manifest: Manifest) -> None:
    _require(manifest.target in DEVICES, f"no target is called {manifest.target}")
    _require(bool(manifest.outputs and manifest.output_ports), "it has no output")
    ports = [*manifest.input_ports, *manifest.output_ports, *manifest.service]
    outputs = [*manifest.outputs, *manifest.layers]
    for items in (manifest.all_inputs, outputs, manifest.params, ports):
        for name, count in Counter(item.name for item in items).items():
            _require(count == 1, f"'{name}' is listed twice")
    for port in ports:
        _check_port(port)
    try:
        for tensor in (*manifest.all_inputs, *outputs, *manifest.params):
            _check_tensor(tensor, framed=bool(manifest.frames))
        if manifest.frames:
            _check_frames(manifest)
        else:
            _check_layouts(manifest, outputs)
    except ValueError as error:  # from a format or a frame
        raise damaged(str(error)) from None
    known = {tensor.name for tensor in manifest.params}
    for array in (*manifest.slots, *manifest.image):
        _require(0 < array.words <= _MOST_WORDS, f"an array of params cannot have {array.words:,} words")
        for name in array.params:
            _require(name in known, f"there is no param '{name}'")
    if manifest.trains:
        _check_training(manifest)
    else:
        parts = manifest.labels, manifest.layers, manifest.service, manifest.trained_params
        _require(not any(parts), "it has the parts of a design that trains, but no 'image'")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise damaged(otherwise)


def _check_port(port: Port) -> None:
    name = port.name
    _require(name.isascii() and name.isidentifier(), f"a port cannot be called {name!r}")
    _require(port.dtype in _PORT_TYPES, f"port {name} cannot carry {port.dtype!r}")
    fits = port.beats > 0 and 0 < port.words <= _MOST_WORDS
    _require(fits, f"port {name} cannot have {port.beats:,} beats of {port.lanes:,} lanes")
    for flag in port.flags or ():
        _require(flag in Mode.__members__, f"port {name} has the unknown flag {flag!r}")


def _check_tensor(tensor: Tensor, framed: bool) -> None:
    name, shape = tensor.name, tensor.shape
    _require(tensor.dtype in _TENSOR_TYPES, f"'{name}' cannot hold {tensor.dtype!r}")
    fixed = shape[framed:]  # a frame checks the leading extent
    fits = len(shape) <= MAX_RANK and min(fixed, default=1) > 0 and prod(fixed) <= MAX_ELEMENTS
    _require(fits, f"'{name}' cannot have shape {list(shape[: MAX_RANK + 1])}")
    if tensor.format is not None:
        tensor.format.check(word_shape(shape, tensor.dtype))


def _check_layouts(manifest: Manifest, outputs: Sequence[Tensor]) -> None:
    elements = sum(tensor.words for tensor in manifest.all_inputs)
    words = sum(port.words for port in manifest.output_ports)
    for items, first, end in ((manifest.input_ports, PAD, elements), (outputs, 0, words)):
        for item in items:
            layout, wrong = np.asarray(() if item.layout is None else item.layout), f"the layout of {item.name}"
            _require(layout.size == item.words, f"{wrong} does not fit: {layout.size:,} entries, not {item.words:,}")
            _require(first <= layout.min() and layout.max() < end, f"{wrong} does not fit: it leaves 0 to {end - 1:,}")


def _check_frames(manifest: Manifest) -> None:
    frames, inward = manifest.frames, len(manifest.inputs)
    tensors, ports = manifest.inputs + manifest.outputs, manifest.input_ports + manifest.output_ports
    paired = len(frames) == len(tensors) == len(ports) and inward == len(manifest.input_ports)
    _require(paired, "each tensor needs one frame and one port")
    lengths = {frame.length for frame in frames[:inward]} | {None}
    for frame, tensor, port in zip(frames, tensors, ports, strict=True):
        frame.check()
        same = (frame.name, frame.shape, frame.dtype) == (tensor.name, tensor.shape, tensor.dtype)
        fits = frame.words == port.words and frame.length in lengths and frame.extent(1) <= MAX_ELEMENTS
        _require(same and fits, f"the frame of {tensor.name} does not fit")


def _check_training(manifest: Manifest) -> None:
    aie, image = manifest.target == "aie", manifest.image
    _require(not manifest.slots and not manifest.frames, "a design that trains has no slots or frames")
    _require(len(manifest.service) == 2 * aie, f"'service' must have {2 * aie} ports")
    _require(bool(manifest.labels and manifest.trained_params), "it has no labels, or no trained param")
    for tensor in manifest.trained_params:
        _require(np.dtype(tensor.dtype).kind in "fc", f"'{tensor.name}' is trained, so it must hold floats")
    kinds = [block.weights for block in image]
    _require(kinds[-1] and kinds == sorted(kinds), "the weights must come last in 'image'")
    offset = 0
    for n, block in enumerate(image):
        whole = block.stride % (LANES if aie else BURST_WORDS) == 0
        fits = block.offset == offset and 0 < block.lanes <= block.stride and whole
        _require(fits, f"block {n} of 'image' does not fit")
        offset += block.words
