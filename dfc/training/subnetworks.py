"""A smaller network than a design was built for, and data that fit it."""

from collections.abc import Collection, Mapping, Sequence
from math import prod
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from dfc.runtime.manifest import Tensor
from dfc.runtime.project import Project
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError
from dfc.support.training import BYPASS, MASK, choice_name, chosen_by


def subnetwork(
    project: Project, sizes: Mapping[str, int] | None = None, bypass: Collection[str] = ()
) -> dict[str, Array]:
    """The params that switch a design to a smaller network; with no choices, back to the whole one.

    An input, output or layer in `sizes` keeps that many of its first elements. A layer in `bypass` hands on its input.
    """
    params, sizes, bypass = project.manifest.params, sizes or {}, [bypass] if isinstance(bypass, str) else bypass
    widths = {name: prod(param.shape) for param in params if (name := chosen_by(MASK, param.name)) is not None}
    skippable = [name for param in params if (name := chosen_by(BYPASS, param.name)) is not None]
    for names, known, verb in ((sizes, widths, "resized"), (bypass, skippable, "bypassed")):
        if unknown := [name for name in names if name not in known]:
            others = f"these can: {', '.join(known)}" if known else "nothing in this design can"
            raise ProjectError(f"'{unknown[0]}' cannot be {verb}; {others}")
    for name, size in sizes.items():
        if not isinstance(size, Integral) or not 1 <= size <= widths[name]:  # pyright: ignore[reportUnnecessaryIsInstance]
            raise ProjectError(f"the size of '{name}' must be from 1 to {widths[name]}, not {size}")
    masks = {choice_name(MASK, name): np.arange(width) < sizes.get(name, width) for name, width in widths.items()}
    masks |= {choice_name(BYPASS, name): np.array([name in bypass]) for name in skippable}
    return {name: np.asarray(mask, np.float32) for name, mask in masks.items()}


def widened(arrays: Mapping[str, ArrayLike], tensors: Sequence[Tensor], sizes: Mapping[str, int]) -> dict[str, Array]:
    """`arrays`, in which those that are only as wide as `sizes` says are filled out with zeros."""
    found = {name: np.asarray(values) for name, values in arrays.items()}
    for tensor in tensors:
        array, size = found.get(tensor.name), sizes.get(tensor.name)
        if array is not None and size is not None and array.ndim > 1 and prod(array.shape[1:]) == size:
            rows = np.pad(array.reshape(-1, size), [(0, 0), (0, prod(tensor.shape) - size)])
            found[tensor.name] = rows.reshape(-1, *tensor.shape)
    return found


def one_hot(labels: Mapping[str, Array], tensors: Sequence[Tensor], sizes: Mapping[str, int]) -> dict[str, Array]:
    """`labels`, in which class numbers become rows with a single 1."""
    found = dict(labels)
    for tensor in tensors:
        array, width = found.get(tensor.name), prod(tensor.shape)
        vector = 1 < width == max(tensor.shape, default=1)
        if array is not None and vector and array.dtype.kind in "iu" and array.ndim and array.size == len(array):
            classes = sizes.get(tensor.name, width)
            if (outside := array[(array < 0) | (array >= classes)]).size:
                raise ProjectError(f"'{tensor.name}' holds class {outside[0]}, but its classes are 0 to {classes - 1}")
            found[tensor.name] = np.equal(array.reshape(-1, 1), np.arange(width)).reshape(-1, *tensor.shape)
    return found
