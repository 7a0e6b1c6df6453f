"""Adds ops to a finished program."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from math import prod

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.builder import Builder, Operand
from dfc.dialects.common import shape_of, tensor
from dfc.support.arrays import Shape


def size_of(value: SSAValue) -> int:
    return prod(shape_of(value))


def collapsed(shape: Shape, axes: Collection[int]) -> Shape:
    return tuple(1 if axis in axes else extent for axis, extent in enumerate(shape))


def reads(op: Operation) -> Iterator[SSAValue]:
    """The op's operands, with those that its body takes from outside."""
    for inner in op.walk():
        yield from (value for value in inner.operands if inner is op or not op.is_ancestor(value.owner))


def applies(value: SSAValue, *functions: str) -> la.MapOp | None:
    """The op that computes `value`, if it is one of these element-wise functions."""
    op = value.owner
    return op if isinstance(op, la.MapOp) and op.function.data in functions else None


def literal(value: SSAValue) -> float | None:
    op = value.owner
    return op.value.array.item() if isinstance(op, la.ConstantOp) and op.value.array.size == 1 else None


class Editor(Builder):
    """Appends to `module`, and computes nothing twice. After redirecting a use to a new op, call `sort`."""

    def __init__(self, module: ModuleOp) -> None:
        super().__init__()
        self.module, self._block = module, module.body.block
        self._known: dict[object, SSAValue] = {}

    def _once(self, key: object, make: Callable[[], SSAValue]) -> SSAValue:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def number(self, value: Operand) -> SSAValue:
        return value if isinstance(value, SSAValue) else self._once(value, partial(self.constant, value))

    def map(self, function: str, *operands: Operand) -> SSAValue:
        values = tuple(map(self.number, operands))
        return self._once((function, values), partial(super().map, function, *values))

    def spread(self, value: SSAValue, shape: Shape) -> SSAValue:
        return self.rearrange(partial(np.broadcast_to, shape=shape), value)

    def total(self, value: SSAValue, axes: Collection[int], kind: str = "sum") -> SSAValue:
        """The reduction over `axes`, which stay with length 1."""
        shape = shape_of(value)
        long = [axis for axis in axes if shape[axis] > 1]
        return self.reshape(self.reduce(kind, value, long), collapsed(shape, axes)) if long else value

    def sum_to(self, value: SSAValue, shape: Shape) -> SSAValue:
        """Undo a broadcast from `shape`."""
        aligned = (1,) * (len(shape_of(value)) - len(shape)) + shape
        return self.reshape(self.total(value, [axis for axis, extent in enumerate(aligned) if extent == 1]), shape)

    def update(self, body: Callable[[SSAValue], SSAValue]) -> None:
        """`body(count)` adjusts the params, and gives the loss."""
        block = self._block = Block(arg_types=[tensor(())])
        self._known.clear()
        loss = body(*block.args)
        self.add(lambda: la.YieldOp(loss))
        self._block = self.module.body.block
        self._known.clear()
        self.add(lambda: la.UpdateOp(block))

    def sort(self, varying: Collection[SSAValue]) -> None:
        """Put definitions before uses, and whatever is not `varying` just before its first use."""
        placed: dict[Operation, None] = {}
        ops = sorted(self._block.ops, key=lambda op: bool(op.results) and op.results[0] not in varying)
        waiting = ops[::-1]
        while waiting:
            owners = (value.owner for value in reads(waiting[-1]))
            if missing := [op for op in owners if isinstance(op, Operation) and op not in placed]:
                waiting += reversed(missing)
            else:
                placed[waiting.pop()] = None
        for op in placed:
            op.detach()
            self._block.add_op(op)
