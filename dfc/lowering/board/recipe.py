"""prepare.mlir as steps over one array of numbers, so that a host can compute the slots without dfc.

Every tensor is a table of places in that array, so moving elements takes no step. Place 0 holds the zero of padding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.common import F32, I32, dtype_of, int_of, ints_of
from dfc.dialects.functions import REDUCTIONS
from dfc.lowering.board.tables import Table, Tables
from dfc.support.arrays import Array, Shape, numbered

_SAME = {"saturate": "clip", "bounded": "clip", "to_int": "copy", "to_float": "copy"}
"""A step converts its results to its own type."""


@dataclass(frozen=True)
class Constant:
    first: int
    integer: bool
    values: Table


@dataclass(frozen=True)
class Operand:
    """At an index of the step's extents, its place is first + places[index . strides]; without places, the sum."""

    first: int
    places: Table
    strides: Shape


@dataclass(frozen=True)
class Step:
    function: str
    integer: bool
    first: int
    extents: Shape
    terms: int
    """If not 0, the function folds each run of this many values of its one operand."""
    operands: Sequence[Operand]


class NoRecipeError(Exception):
    """An op that the hosts cannot compute. Only hand-written IR has one."""


class Recipe:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._places = tables, dict[SSAValue, Array]()
        self.size = 1
        self.constants: list[Constant] = []
        self.steps: list[Step] = []
        self.params: dict[str, int] = {}
        """The first place of each."""
        self.results: dict[str, Array] = {}

    def follow(self, prepare: ModuleOp) -> None:
        self._block(prepare.body.block, [])

    def constant(self, values: Array) -> Array:
        self.constants.append(Constant(self.size, values.dtype != F32, self._tables.add(values)))
        return self._new(values.shape)

    def _new(self, shape: Shape) -> Array:
        self.size += prod(shape)
        return numbered(shape, self.size - prod(shape))

    def _operand(self, places: Array, extents: Shape) -> Operand:
        first, shape = int(places.flat[0]), (1,) * (len(extents) - places.ndim) + places.shape
        strides = tuple(prod(shape[n + 1 :]) * (extent > 1) for n, extent in enumerate(shape))
        if (np.diff(places.ravel()) == 1).all():
            return Operand(first, Table(), strides)
        return Operand(0, self._tables.add(places), strides)

    def _map(self, function: str, integer: bool, *operands: Array) -> Array:
        extents = np.broadcast_shapes(*(operand.shape for operand in operands))
        self.steps.append(Step(function, integer, self.size, extents, 0, [self._operand(o, extents) for o in operands]))
        return self._new(extents)

    def _block(self, block: Block, arguments: Sequence[Array]) -> list[Array]:
        self._places.update(zip(block.args, arguments, strict=True))
        for op in block.ops:
            operands = [self._places[value] for value in op.operands]
            if isinstance(op, la.YieldOp):
                return operands
            if any(dtype_of(result) not in (F32, I32) for result in op.results):
                raise NoRecipeError(op.name)
            self._places.update(zip(op.results, self._op(op, operands), strict=True))
        return []

    def _op(self, op: Operation, operands: list[Array]) -> list[Array]:
        integer = any(dtype_of(result) == I32 for result in op.results)
        match op:
            case la.ParamOp():
                self.params[op.port.data] = self.size
                return [self.constant(op.value.array)]
            case la.ConstantOp():
                return [self.constant(op.value.array)]
            case la.OutputOp():
                self.results[op.port.data] = operands[0]
                return []
            case la.MovementOp():
                return [np.asarray(op.move(*operands))]
            case la.MapOp():
                return [self._map(_SAME.get(op.function.data, op.function.data), integer, *operands)]
            case la.PickOp():
                entries = self.constant(op.entries.array)
                low, high, first = (self.constant(np.array(n, I32)) for n in (0, entries.size - 1, entries[0]))
                place = self._map("add", True, self._map("clip", True, operands[0], low, high), first)
                return [self._map("at", integer, place)]
            case la.GenericOp():
                extents, rank = ints_of(op.extents), op.rank
                kept = extents[:rank] + (1,) * (len(extents) - rank)
                results = self._block(op.body.block, op.spread(operands))
                return [np.broadcast_to(result, kept).reshape(extents[:rank]) for result in results]
            case la.AccumulateOp():
                return [self._accumulate(op, integer, *operands)]
            case la.LoopOp():
                carried, sequences = operands[: int_of(op.carried)], operands[int_of(op.carried) :]
                items: list[list[Array]] = []
                for trip in range(int_of(op.trips)):
                    yielded = self._block(op.body.block, carried + [np.asarray(each[trip]) for each in sequences])
                    carried = yielded[: len(carried)]
                    items.append(yielded[len(carried) :])
                return carried + [np.array(column) for column in zip(*items, strict=True)]
            case _:
                raise NoRecipeError(op.name)

    def _accumulate(self, op: la.AccumulateOp, integer: bool, terms: Array, *initial: Array) -> Array:
        nest, function = op.parent_op(), REDUCTIONS[op.kind.data].combine
        assert isinstance(nest, la.GenericOp)
        extents, rank = ints_of(nest.extents), nest.rank
        operands = [self._operand(terms, extents)]
        self.steps.append(Step(function, integer, self.size, extents, prod(extents[rank:]), operands))
        total = self._new(extents[:rank] + (1,) * (len(extents) - rank))
        return self._map(function, integer, total, *initial) if initial else total
