"""The core forms of convolution and pooling. Their loops run pixel by pixel, with the channels innermost."""

from collections.abc import Sequence

import numpy as np

from dfc.analysis.expression import call, read
from dfc.analysis.reader import GraphReader
from dfc.dialects import la
from dfc.dialects.common import int_of
from dfc.dialects.functions import REDUCTIONS
from dfc.passes.decompose.la import decompose
from dfc.support.arrays import Array


@decompose.register
def _(op: la.ConvOp, graph: GraphReader, image: Array, filters: Array) -> Sequence[Array]:
    groups, pixel = int_of(op.groups), image.ndim - 1
    windows = op.sliding.windows(image, graph.elements.constant(0))
    # The loops are batch, positions..., group, filter, and then kernel..., channel.
    windows = windows.reshape(len(image), groups, 1, -1, *windows.shape[2:])
    windows = np.moveaxis(windows, (1, 2, 3), (pixel, pixel + 1, -1))
    weights = np.moveaxis(filters.reshape(groups, -1, *filters.shape[1:]), 2, -1)
    extents = np.broadcast_shapes(windows.shape, weights.shape)
    (sums,) = graph.compute("conv", [call("sum", read(windows) * read(weights))], extents, pixel + 2)
    return [np.moveaxis(sums.reshape(*extents[:pixel], -1), -1, 1)]


@decompose.register
def _(op: la.PoolOp, graph: GraphReader, image: Array) -> Sequence[Array]:
    fill = graph.elements.constant(REDUCTIONS[op.kind.data].identity)
    windows = np.moveaxis(op.sliding.windows(image, fill), 1, image.ndim - 1)
    (pooled,) = graph.compute("pool", [call(op.kind.data, read(windows))], windows.shape, image.ndim)
    return [np.moveaxis(pooled, -1, 1)]
