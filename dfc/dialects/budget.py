"""Holds a program to the limits on its whole size, as it is read."""

from math import prod

from xdsl.ir import Operation

from dfc.dialects.common import shape_of
from dfc.dialects.data import DataAttr
from dfc.support.limits import MAX_CONSTANT_ELEMENTS, MAX_ELEMENTS, MAX_OPS, MAX_TOTAL_ELEMENTS, LimitError


class Budget:
    def __init__(self) -> None:
        self._ops = self._elements = self._constants = 0

    def add(self, op: Operation) -> None:
        self._ops += 1
        # A tensor that is too large by itself has an error of its own.
        self._elements += sum(min(prod(shape_of(result)), MAX_ELEMENTS) for result in op.results)
        if self._ops > MAX_OPS:
            raise LimitError(f"the program has over {MAX_OPS:,} operations")
        if self._elements > MAX_TOTAL_ELEMENTS:
            raise LimitError(f"the program's tensors hold over {MAX_TOTAL_ELEMENTS:,} elements in all")
        for value in op.properties.values():
            if isinstance(value, DataAttr):
                self.add_constant(prod(value.data.shape))

    def add_constant(self, size: int) -> None:
        self.check_constant(size)
        self._constants += size

    def check_constant(self, size: int) -> None:
        """For a caller that has yet to allocate it."""
        if self._constants + size > MAX_CONSTANT_ELEMENTS:
            raise LimitError(f"the program's constants and index tables hold over {MAX_CONSTANT_ELEMENTS:,} elements")
