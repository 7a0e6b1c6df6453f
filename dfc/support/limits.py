"""The largest programs that dfc accepts."""

from collections.abc import Sequence
from math import prod

from dfc.support.errors import SourceError

MAX_ELEMENTS = 1 << 26
"""Elements in one tensor, and iterations in one loop nest."""
MAX_RANK = 16
MAX_OPS = 20_000
MAX_CHAIN = 200
"""Operations of one `la.generic` that each use the one before."""
MAX_TOTAL_ELEMENTS = 1 << 29
MAX_CONSTANT_ELEMENTS = 1 << 26
"""In all of a program's constants, params and index tables, which its reader holds in memory."""
MAX_FOLDED = 1 << 24
"""Elements in one result of ONNX's reference, or in one `dense<...>`. Both take many times its size to make."""
MAX_FOLDED_PRODUCTS = 1 << 32
MAX_FILE_BYTES = 1 << 28


class LimitError(SourceError):
    """A limit on the whole program, past which nothing more is read."""


def check_count(count: int, limit: int, statement: str) -> None:
    """`statement` has a `{}` for the count."""
    if count > limit:
        raise SourceError(f"{statement.format(f'{count:,}')}; the limit is {limit:,}")


def check_shape(shape: Sequence[int], what: str = "a tensor") -> None:
    if len(shape) > MAX_RANK:
        raise SourceError(f"{what} has {len(shape)} axes; the limit is {MAX_RANK}")
    if min(shape, default=1) < 1:
        raise SourceError(f"{what} of shape {list(shape)} has no elements")
    if prod(shape) > MAX_ELEMENTS:
        raise SourceError(f"{what} of shape {list(shape)} has {prod(shape):,} elements; the limit is {MAX_ELEMENTS:,}")
