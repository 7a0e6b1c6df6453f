"""Numbers every element of a program, so that any view of any tensors is just a table of numbers."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from xdsl.ir import SSAValue

from dfc.dialects.common import F32, DType
from dfc.support.arrays import PAD, Array, numbered
from dfc.support.errors import SourceError

T = TypeVar("T")


class Kind(Enum):
    CONSTANT = auto()
    PARAM = auto()  # fixed while the design runs, but opaque
    VARIABLE = auto()


@dataclass(frozen=True)
class Tensor:
    start: int
    dtype: DType
    kind: Kind
    values: Array | None = None
    stored: bool = False
    """Whether it is a total or a trained param, which the update entry point changes on the device."""


class Elements:
    def __init__(self) -> None:
        self.size = 0
        self.outside: list[tuple[Array, SSAValue]] = []
        """Elements that an enclosing block defines, with their values there."""
        self._tensors: list[Tensor] = []
        self._starts: list[int] = []

    def new(
        self,
        shape: Sequence[int],
        dtype: DType = F32,
        kind: Kind = Kind.VARIABLE,
        values: Array | None = None,
        stored: bool = False,
    ) -> Array:
        if self.size > 1 << 29:
            raise SourceError(f"the program's tensors hold over {1 << 29:,} elements")
        table = numbered(shape, self.size)
        self._tensors.append(Tensor(self.size, dtype, kind, values, stored))
        self._starts.append(self.size)
        self.size += table.size
        return table

    def constant(self, values: ArrayLike, dtype: DType = F32) -> Array:
        array = np.asarray(values, dtype)
        return self.new(array.shape, dtype, Kind.CONSTANT, array.ravel())

    def _owners(self, table: Array) -> Array:
        return np.searchsorted(self._starts, table, "right") - 1

    def tensors(self, table: Array) -> list[Tensor]:
        """The tensors that `table` draws on."""
        if not table.size or (highest := int(table.max())) == PAD:
            return []
        if (lowest := int(table.min())) == PAD:
            lowest = int((table := table[table != PAD]).min())
        first, last = bisect_right(self._starts, lowest), bisect_right(self._starts, highest)
        if last - first < 2:
            return self._tensors[first - 1 : last]
        counts = np.bincount(np.searchsorted(self._starts[first:last], table.ravel(), "right"))
        return [self._tensors[first - 1 + n] for n in np.flatnonzero(counts).tolist()]

    def dtype(self, table: Array) -> DType:
        return next((tensor.dtype for tensor in self.tensors(table)), F32)

    def is_constant(self, table: Array) -> bool:
        return all(tensor.kind is Kind.CONSTANT for tensor in self.tensors(table))

    def is_fixed(self, table: Array) -> bool:
        return all(tensor.kind is not Kind.VARIABLE for tensor in self.tensors(table))

    @property
    def has_storage(self) -> bool:
        return any(tensor.stored for tensor in self._tensors)

    def is_stored(self, table: Array) -> bool:
        return any(tensor.stored for tensor in self.tensors(table))

    def is_foldable(self, table: Array) -> bool:
        """Whether the host may compute with it, once, on the device's behalf."""
        return all(tensor.kind is not Kind.VARIABLE and not tensor.stored for tensor in self.tensors(table))

    def where(self, table: Array, kind: Kind) -> Array:
        """Which entries of `table` are of this kind."""
        kinds = {tensor.kind for tensor in self.tensors(table)}
        if len(kinds) < 2:
            return (table != PAD) & (kind in kinds)
        return (table != PAD) & np.array([tensor.kind is kind for tensor in self._tensors])[self._owners(table)]

    def variables(self, table: Array) -> Array:
        return table[self.where(table, Kind.VARIABLE)]

    def values(self, table: Array) -> Array:
        """The values of constant elements; padding is zero."""
        tensors = self.tensors(table)
        if len(tensors) == 1 and tensors[0].values is not None and table.min() != PAD:
            return np.asarray(tensors[0].values[table - tensors[0].start])
        result = np.zeros(table.shape, tensors[0].dtype if tensors else F32)
        for tensor in tensors:
            assert tensor.values is not None
            inside = (table >= tensor.start) & (table < tensor.start + tensor.values.size)
            result[inside] = tensor.values[table[inside] - tensor.start]
        return result


class Locator(Generic[T]):
    """Remembers, for each element, which holder got it last and at which position."""

    def __init__(self) -> None:
        self.holders: list[T] = []
        self._index = np.zeros((2, 0), np.int32)

    def _reach(self, table: Array) -> None:
        # One spare column at the end answers for padding.
        needed, size = int(table.max(initial=0)) + 2, self._index.shape[1]
        if needed > size:
            grown = np.zeros((2, max(needed, 2 * size)), np.int32)
            grown[:, :size] = self._index
            self._index = grown

    def define(self, table: Array, holder: T) -> None:
        self._reach(table)
        self.holders.append(holder)
        flat = table.ravel()
        self._index[0][flat], self._index[1][flat] = len(self.holders), np.arange(flat.size)
        self._index[:, PAD] = 0

    def owners(self, table: Array) -> Array:
        """For each entry, its holder's index in `holders`, or -1."""
        self._reach(table)
        return self._index[0][table] - 1

    def positions(self, table: Array) -> Array:
        self._reach(table)
        return self._index[1][table]

    def indices(self, table: Array) -> list[int]:
        """The indices of the holders that `table` draws on, oldest first."""
        self._reach(table)
        return np.bincount(self._index[0].take(table.ravel()))[1:].nonzero()[0].tolist()

    def holding(self, table: Array) -> list[T]:
        return [self.holders[index] for index in self.indices(table)]


def translate(table: Array, old: Array, new: Array) -> Array:
    """`table` with each entry of `old` turned into the matching one of `new`, and all others into padding."""
    locator = Locator[None]()
    locator.define(old, None)
    return np.where(locator.owners(table) == 0, new.ravel()[locator.positions(table)], PAD).astype(np.int32)


def substitute(table: Array, old: Array, new: Array) -> Array:
    """`table` with each entry of `old` turned into the matching one of `new`."""
    moved = translate(table, old, new)
    return np.where(moved == PAD, table, moved)
