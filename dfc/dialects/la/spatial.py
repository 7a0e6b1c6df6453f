"""Convolution, pooling and padding. An image has a batch axis, a channel axis, and then its spatial axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from xdsl.dialects.builtin import StringAttr, TensorType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from dfc.dialects.common import Int, Ints, dtype_of, int_of, integer, ints, ints_of, require, shape_of, tensor
from dfc.dialects.definition import op_definition
from dfc.dialects.la.math import SIGNATURE, InferredOp, check_reduction, require_floats
from dfc.dialects.la.movement import MovementOp
from dfc.support.arrays import Array, Shape
from dfc.support.limits import check_shape

PAD_MODES = ("constant", "edge", "reflect", "wrap")
_SLIDING = " `strides` $strides `dilations` $dilations `pads` $pads"


def _pairs(pads: Shape) -> list[tuple[int, int]]:
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))


def grown(shape: Shape, pads: Shape) -> Shape:
    return tuple(before + extent + after for extent, (before, after) in zip(shape, _pairs(pads), strict=True))


@dataclass(frozen=True)
class Sliding:
    """How a window moves over the last axes of a tensor. `pads` has what goes before each axis, then what after."""

    kernel: Shape
    strides: Shape
    dilations: Shape
    pads: Shape

    def __post_init__(self) -> None:
        count = len(self.kernel)
        require(count, "a window needs at least one spatial axis")
        for name, values in (("kernel sizes", self.kernel), ("strides", self.strides), ("dilations", self.dilations)):
            require(len(values) == count and min(values) > 0, f"expected {count} positive {name}, not {list(values)}")
        valid = len(self.pads) == 2 * count and min(self.pads) >= 0
        require(valid, f"expected {2 * count} pads, none negative, not {list(self.pads)}")

    @property
    def spans(self) -> Shape:
        return tuple((size - 1) * dilation + 1 for size, dilation in zip(self.kernel, self.dilations, strict=True))

    def positions(self, image: Shape) -> Shape:
        """How many places the window takes along each spatial axis."""
        rank = len(self.kernel) + 2
        require(len(image) == rank, f"a window of {list(self.kernel)} needs {rank} axes, not shape {list(image)}")
        padded = grown(image[2:], self.pads)
        check_shape(image[:2] + padded, "the padded input")
        fits = all(span <= extent for span, extent in zip(self.spans, padded, strict=True))
        require(fits, f"a window that spans {list(self.spans)} does not fit a padded input of {list(padded)}")
        return tuple((n - span) // step + 1 for n, span, step in zip(padded, self.spans, self.strides, strict=True))

    def windows(self, image: Array, fill: float | Array) -> Array:
        """A view with the axes batch, channel, positions..., kernel..."""
        padded = np.pad(image, [(0, 0), (0, 0), *_pairs(self.pads)], constant_values=fill)
        view = sliding_window_view(padded, self.spans, tuple(range(2, image.ndim)))  # pyright: ignore
        return view[(..., *(slice(None, None, step) for step in self.strides + self.dilations))]  # pyright: ignore

    def coverage(self, extents: Shape) -> Array:
        """For each position, how many of the window's elements lie inside an image of these extents."""
        inside = self.windows(np.ones((1, 1, *extents), bool), False)[0, 0]
        return inside.sum(tuple(range(len(extents), inside.ndim)))

    @property
    def properties(self) -> dict[str, Attribute]:
        return {"strides": ints(self.strides), "dilations": ints(self.dilations), "pads": ints(self.pads)}


@op_definition
class ConvOp(InferredOp):
    """The cross-correlation of a zero-padded image with filters of shape [outputs, channels / groups, kernel...].

    %y = la.conv %x, %w groups 1 strides [2] dilations [1] pads [1, 1]
        : (tensor<1x3x8xf32>, tensor<4x3x3xf32>) -> tensor<1x4x4xf32>
    """

    name = "la.conv"
    groups = prop_def(Int)
    strides = prop_def(Ints)
    dilations = prop_def(Ints)
    pads = prop_def(Ints)
    image = operand_def(TensorType)
    filters = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$image `,` $filters `groups` $groups" + _SLIDING + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, image: SSAValue, filters: SSAValue, sliding: Sliding, groups: int = 1) -> None:
        self.initialise([image, filters], {"groups": integer(groups), **sliding.properties})

    @property
    def sliding(self) -> Sliding:
        return Sliding(shape_of(self.filters)[2:], ints_of(self.strides), ints_of(self.dilations), ints_of(self.pads))

    def infer(self) -> Attribute:
        require_floats(self.image, self.filters)
        image, filters, groups = shape_of(self.image), shape_of(self.filters), int_of(self.groups)
        positions = self.sliding.positions(image)
        require(groups > 0 and filters[0] % groups == 0, f"{filters[0]} filters do not divide into {groups} groups")
        taken = filters[1] * groups
        require(image[1] == taken, f"filters of shape {list(filters)} take {taken} channels, not {image[1]}")
        check_shape(image[:1] + positions + filters, "the convolution's loop nest")
        return tensor((image[0], filters[0], *positions))


@op_definition
class PoolOp(InferredOp):
    """The `sum`, `product`, `maximum` or `minimum` of each window of each channel. Padding takes no part in it.

    %y = la.pool "maximum" %x kernel [2] strides [2] dilations [1] pads [0, 0]
        : (tensor<1x3x8xf32>) -> tensor<1x3x4xf32>
    """

    name = "la.pool"
    kind = prop_def(StringAttr)
    kernel = prop_def(Ints)
    strides = prop_def(Ints)
    dilations = prop_def(Ints)
    pads = prop_def(Ints)
    image = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$kind $image `kernel` $kernel" + _SLIDING + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, kind: str, image: SSAValue, sliding: Sliding) -> None:
        self.initialise([image], {"kind": StringAttr(kind), "kernel": ints(sliding.kernel), **sliding.properties})

    @property
    def sliding(self) -> Sliding:
        return Sliding(ints_of(self.kernel), ints_of(self.strides), ints_of(self.dilations), ints_of(self.pads))

    def infer(self) -> Attribute:
        require_floats(self.image)
        check_reduction(self.kind.data)
        image, sliding = shape_of(self.image), self.sliding
        shape = image[:2] + sliding.positions(image)
        check_shape(shape + sliding.kernel, "the pooling's loop nest")
        require(sliding.coverage(image[2:]).all(), "a window lies wholly in the padding")
        return tensor(shape)


@op_definition
class PadOp(MovementOp):
    """`numpy.pad` in the mode `constant`, which alone uses the scalar `fill`, or in `edge`, `reflect` or `wrap`.

    `pads` has what goes before each axis, and then what goes after.

    %y = la.pad "constant" %x, %fill by [2, 0] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
    """

    name = "la.pad"
    mode = prop_def(StringAttr)
    pads = prop_def(Ints)
    input = operand_def(TensorType)
    fill = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$mode $input `,` $fill `by` $pads" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, fill: SSAValue, pads: Sequence[int], mode: str = "constant") -> None:
        self.initialise([value, fill], {"mode": StringAttr(mode), "pads": ints(pads)})

    def move(self, *arrays: Array) -> Array:
        values, fill = arrays
        options = {"constant_values": fill} if self.mode.data == "constant" else {}
        return np.pad(values, _pairs(ints_of(self.pads)), self.mode.data, **options)  # pyright: ignore

    def infer(self) -> Attribute:
        shape, pads, mode = shape_of(self.input), ints_of(self.pads), self.mode.data
        require(mode in PAD_MODES, f"unknown mode '{mode}'; choose from {', '.join(PAD_MODES)}")
        require(shape, "a scalar has no axis to pad")
        valid = len(pads) == 2 * len(shape) and min(pads) >= 0
        require(valid, f"expected {2 * len(shape)} pads, none negative, not {list(pads)}")
        require(self.fill.type == tensor((), dtype_of(self.input)), "the fill must be a scalar of the input's type")
        return tensor(grown(shape, pads), dtype_of(self.input))
