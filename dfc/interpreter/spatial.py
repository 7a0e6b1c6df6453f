"""The meaning of convolution and pooling."""

from collections.abc import Sequence

import numpy as np

from dfc.dialects import la
from dfc.dialects.common import int_of, shape_of
from dfc.dialects.functions import REDUCTIONS
from dfc.interpreter.meanings import meaning, reduce
from dfc.support.arrays import Array


@meaning.register
def _(op: la.ConvOp, image: Array, filters: Array) -> Sequence[Array]:
    groups, windows = int_of(op.groups), op.sliding.windows(image.astype(np.float64), 0)
    kernel = range(2, filters.ndim)
    axes = [1, *kernel], [1, *(axis + len(kernel) for axis in kernel)]
    parts = zip(np.split(filters, groups), np.split(windows, groups, 1), strict=True)
    return [np.concatenate([np.tensordot(weights, inputs, axes) for weights, inputs in parts]).swapaxes(0, 1)]


@meaning.register
def _(op: la.PoolOp, image: Array) -> Sequence[Array]:
    windows = op.sliding.windows(image, REDUCTIONS[op.kind.data].identity)
    return [reduce(op.kind.data, windows, range(image.ndim, windows.ndim)).reshape(shape_of(op.result))]
