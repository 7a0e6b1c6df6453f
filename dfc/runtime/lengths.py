"""Checks data against a design whose lengths are given at run time, and finds those lengths."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from dfc.runtime.data import check_names, converted
from dfc.runtime.manifest import Manifest
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError


def sized_inputs(manifest: Manifest, inputs: Mapping[str, ArrayLike]) -> tuple[dict[str, Array], list[int]]:
    """The inputs in their types, and the run-time length of each frame. A matrix may come with its rows end to end."""
    check_names(list(inputs), manifest.inputs, "input", complete=True)
    arrays, lengths = dict[str, Array](), dict[str | None, tuple[str, int]]()
    for tensor, frame in zip(manifest.inputs, manifest.frames, strict=False):
        array = np.asarray(inputs[tensor.name])
        if len(frame.shape) == array.ndim == 2 and array.shape[1] % frame.columns == 0:
            array = array.reshape(len(array), array.shape[1] // frame.columns, frame.columns)
        array = arrays[tensor.name] = converted(array, tensor, leading=True)
        if frame.length is not None:
            has = f"'{frame.name}' has length {array.shape[1]:,}"
            first, length = lengths.setdefault(frame.length, (frame.name, array.shape[1]))
            if array.shape[1] != length:
                raise ProjectError(f"{has}, but must match '{first}': {length:,}")
            if length > frame.longest:
                raise ProjectError(f"{has}; the limit is {frame.longest:,}")
    for name in inputs:
        if name.endswith("_in_size_n") and name not in arrays:
            raise ProjectError(f"'{name}' cannot be given: a length comes from the shape of the data")
    return arrays, [lengths[frame.length][1] if frame.length else 0 for frame in manifest.frames]
