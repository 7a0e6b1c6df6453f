"""The language's functions on images, which have a channel axis and then spatial axes, and may have a batch axis."""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.dialects import images, la
from dfc.dialects.builder import Builder
from dfc.dialects.common import shape_of
from dfc.dialects.la.spatial import Sliding
from dfc.frontends.language.values import Value, as_whole, as_wholes
from dfc.support.arrays import Shape
from dfc.support.errors import SourceError

Sizes = int | Shape
"""One number for every spatial axis, or one for each."""
Padding = Sizes | str


def as_padding(value: Value) -> Padding:
    return value if isinstance(value, str) else as_sizes(value)


def as_sizes(value: Value) -> Sizes:
    return as_wholes(value) if isinstance(value, np.ndarray) else as_whole(value)


def _each(sizes: Sizes, count: int) -> Shape:
    return (sizes,) * count if isinstance(sizes, int) else sizes


class ImageFunctions:
    builder: Builder

    def _slide(
        self,
        x: SSAValue,
        kernel: Shape,
        steps: tuple[Sizes, Sizes],
        padding: Padding,
        layer: Callable[[SSAValue, Sliding], SSAValue],
    ) -> Value:
        shape, count = shape_of(x), len(kernel)
        if len(shape) - count not in (1, 2):
            raise SourceError(
                f"a window of {list(kernel)} needs {count + 1} or {count + 2} axes, not shape {list(shape)}"
            )
        sliding = images.sliding_of(kernel, _each(steps[0], count), _each(steps[1], count), (0, 0) * count)
        if padding == "same":
            pads = images.same_pads(shape[-count:], sliding)
        elif padding == "causal":
            pads = tuple(span - 1 for span in sliding.spans) + (0,) * count
        elif isinstance(padding, str):
            raise SourceError(f'padding is a number, a list, "same" or "causal", not "{padding}"')
        else:
            pads = _each(padding, count)
            pads = pads * 2 if len(pads) == count else pads
        sliding = images.sliding_of(kernel, sliding.strides, sliding.dilations, pads)
        batch = shape[: -count - 1]
        result = layer(self.builder.reshape(x, (prod(batch), *shape[len(batch) :])), sliding)
        return self.builder.reshape(result, batch + shape_of(result)[1:])

    def conv(
        self,
        x: SSAValue,
        w: SSAValue,
        bias: SSAValue | None = None,
        *,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Value:
        if len(shape_of(w)) < 3:
            raise SourceError(f"filters have the axes outputs, channels and kernel, not shape {list(shape_of(w))}")
        return self._slide(
            x,
            shape_of(w)[2:],
            (stride, dilation),
            padding,
            lambda image, sliding: images.convolve(self.builder, image, w, bias, sliding, groups),
        )

    def max_pool(
        self, x: SSAValue, size: Shape, *, stride: Sizes | None = None, padding: Padding = 0, dilation: Sizes = 1
    ) -> Value:
        return self._slide(
            x, size, (size if stride is None else stride, dilation), padding, partial(images.max_pool, self.builder)
        )

    def avg_pool(
        self, x: SSAValue, size: Shape, *, stride: Sizes | None = None, padding: Padding = 0, dilation: Sizes = 1
    ) -> Value:
        return self._slide(
            x, size, (size if stride is None else stride, dilation), padding, partial(images.average_pool, self.builder)
        )

    def pad(
        self, x: SSAValue, before: Shape, after: Shape, *, mode: str = "constant", value: SSAValue | None = None
    ) -> Value:
        rank = len(shape_of(x))
        if len(before) != len(after) or len(before) > rank:
            raise SourceError(
                f"{list(before)} and {list(after)} are not widths for the last axes of {list(shape_of(x))}"
            )
        if value is not None and mode != "constant":
            raise SourceError('only the mode "constant" takes a value')
        fill, kept = self.builder.constant(0) if value is None else value, (0,) * (rank - len(before))
        return self.builder.add(lambda: la.PadOp(x, fill, kept + before + kept + after, mode))[0]
