"""Layers on images that take several `la` ops, for every front end."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import la
from dfc.dialects.builder import Builder
from dfc.dialects.common import shape_of
from dfc.dialects.la.spatial import Sliding, grown
from dfc.support.arrays import Shape, narrowed
from dfc.support.errors import SourceError


def sliding_of(kernel: Sequence[int], strides: Sequence[int], dilations: Sequence[int], pads: Sequence[int]) -> Sliding:
    """Raises SourceError if the numbers do not describe a window."""
    try:
        return Sliding(tuple(kernel), tuple(strides), tuple(dilations), tuple(pads))
    except VerifyException as error:
        raise SourceError(str(error)) from None


def same_pads(extents: Shape, sliding: Sliding, lower: bool = False) -> Shape:
    """The pads that give `ceil(extent / stride)` positions. An odd one goes after the axis, or with `lower` before."""
    axes = zip(extents, sliding.spans, sliding.strides, strict=True)
    totals = [max(span - 1 - (extent - 1) % stride, 0) for extent, span, stride in axes]
    return tuple((total + side) // 2 for side in (lower, not lower) for total in totals)


def convolve(
    builder: Builder, image: SSAValue, filters: SSAValue, bias: SSAValue | None, sliding: Sliding, groups: int
) -> SSAValue:
    (sums,) = builder.add(lambda: la.ConvOp(image, filters, sliding, groups))
    if bias is None:
        return sums
    if (shape := shape_of(bias)) != shape_of(filters)[:1]:
        raise SourceError(f"the bias has shape {list(shape)}, but there are {shape_of(filters)[0]} filters")
    return builder.map("add", sums, builder.reshape(bias, shape + (1,) * len(sliding.kernel)))


def max_pool(builder: Builder, image: SSAValue, sliding: Sliding) -> SSAValue:
    return builder.add(lambda: la.PoolOp("maximum", image, sliding))[0]


def average_pool(builder: Builder, image: SSAValue, sliding: Sliding, counted: Shape | None = None) -> SSAValue:
    """Of the padding, only the `counted` part adds to the divisor."""
    (sums,) = builder.add(lambda: la.PoolOp("sum", image, sliding))
    counted = counted or (0,) * len(sliding.pads)
    rest = replace(sliding, pads=tuple(whole - part for whole, part in zip(sliding.pads, counted, strict=True)))
    return builder.averaged(sums, narrowed(rest.coverage(grown(shape_of(image)[2:], counted))))
