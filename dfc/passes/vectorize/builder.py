"""What both vectorisers need: arrays, nested blocks, and addresses that follow a table."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Block, Operation, SSAValue

from dfc.analysis.elements import Elements, Locator
from dfc.dialects import kernel, la
from dfc.dialects.common import I32, DType
from dfc.dialects.kernel import INDEX, Row
from dfc.passes.fold import remove_unused
from dfc.passes.writer import GraphWriter
from dfc.support.arrays import Array, affine_fit, affine_table, narrowed, numbered


class KernelBuilder:
    def __init__(self, elements: Elements, table_lanes: int, storage: Callable[[int, int], str | None]) -> None:
        self.elements = elements
        self.memory = Locator[SSAValue]()
        """The array that holds each element."""
        self.block = self._top = Block()
        self.location: LocationAttr = UnknownLoc()
        self.known: dict[object, SSAValue] = {}
        """Values of the current block that need not be made again."""
        self._declarations = GraphWriter(elements, Block())
        self._table_lanes = table_lanes
        self._storage = storage

    def add(self, op: Operation) -> None:
        op.location = self.location
        self.block.add_op(op)

    def value(self, op: Operation) -> SSAValue:
        self.add(op)
        return op.results[0]

    def once(self, key: object, make: Callable[[], Operation]) -> SSAValue:
        if key not in self.known:
            self.known[key] = self.value(make())
        return self.known[key]

    @contextmanager
    def inside(self, block: Block) -> Generator[None]:
        outer, self.block, self.known = self.block, block, {}
        yield
        self.block, self.known = outer, {}

    def loop(
        self,
        trips: int,
        body: Callable[[SSAValue, Sequence[SSAValue]], Sequence[SSAValue] | None],
        initial: Sequence[SSAValue] = (),
        may_pipeline: bool = True,
    ) -> Sequence[SSAValue]:
        block = Block(arg_types=[INDEX, *(value.type for value in initial)])
        with self.inside(block):
            self.add(kernel.YieldOp(*body(block.args[0], block.args[1:]) or ()))
        innermost = not any(op.regions for op in block.ops)
        op = kernel.ForOp(trips, initial, block, may_pipeline and innermost)
        self.add(op)
        return op.results

    def array(self, label: str, shape: Sequence[int], dtype: DType, storage: str | None = None) -> SSAValue:
        return self._declare(label, shape, dtype, None, storage)

    def filled(self, label: str, rows: Array) -> SSAValue:
        """An array that starts with these constant or param elements."""
        return self._declare(label, rows.shape, self.elements.dtype(rows), self._declarations.view(rows))

    def _declare(
        self, label: str, shape: Sequence[int], dtype: DType, initial: SSAValue | None, storage: str | None = None
    ) -> SSAValue:
        self._declarations.location = self.location
        kind = kernel.memref(shape, dtype)
        return self._declarations.add(kernel.ArrayOp(label, kind, initial, storage or self._storage(*shape)))[0]

    def combine(self, offset: int, terms: Sequence[tuple[SSAValue, int]], div: int = 1, mod: int = 0) -> SSAValue:
        terms = tuple((value, stride) for value, stride in terms if stride)
        if (offset, div, mod) == (0, 1, 0) and len(terms) == 1 and terms[0][1] == 1:
            return terms[0][0]
        return self.once(("index", offset, terms, div, mod), lambda: kernel.IndexOp(offset, terms, div, mod))

    def whole(self, row: Row, div: int = 1, mod: int = 0) -> SSAValue:
        return self.combine(row[1], [] if row[0] is None else [(row[0], 1)], div, mod)

    def formula(self, table: Array, counters: Sequence[SSAValue], known: Array | None = None) -> Row | None:
        """`table[counters]` by arithmetic alone, if it can be, without leaving the range of the `known` entries."""
        fit = affine_fit(table, known)
        if fit is None:
            return None
        offset, strides = fit
        if known is not None and known.any():
            reached = affine_table(offset, strides, table.shape)
            if reached.min() < table[known].min() or reached.max() > table[known].max():
                return None
        return self.combine(0, list(zip(counters, strides, strict=True))) if any(strides) else None, offset

    def index(self, table: Array, counters: Sequence[SSAValue], known: Array | None = None) -> Row:
        """`table[counters]`, by a formula, or else by a table for each counter and one for those that act together."""
        if (row := self.formula(table, counters, known)) is not None:
            return row
        table = narrowed(table if known is None else np.where(known, table, table[known][0]))
        corner, terms = int(table.flat[0]), list[tuple[SSAValue, int]]()
        for axis, counter in enumerate(counters):
            rest = table.take([0], axis)
            edge = table[tuple(slice(None if n == axis else 1) for n in range(table.ndim))] - corner
            if np.array_equal(rest + edge, table):
                table, fit = rest, affine_fit(edge.ravel())
                terms.append((counter, fit[1][0]) if fit else (self._look_up(edge, counter), 1))
        if table.size == 1:
            return self.combine(0, terms), corner
        joint = self._look_up(table, self.whole(self.index(numbered(table.shape), counters)))
        return self.combine(0, [*terms, (joint, 1)]), 0

    def _look_up(self, table: Array, position: SSAValue) -> SSAValue:
        def make() -> Operation:
            rows = np.append(table, np.zeros(-table.size % self._table_lanes, I32)).reshape(-1, self._table_lanes)
            initial = self._declarations.add(la.ConstantOp(rows))[0]
            return kernel.TableOp(self._declare("positions", rows.shape, I32, initial), position)

        return self.once(("table", table.tobytes(), position), make)

    def finish(self) -> Block:
        """The task's body, without the stores and values that nothing reads."""
        block = self._declarations.block
        for op in list(self._top.ops):
            self._top.detach_op(op)
            block.add_op(op)
        _sweep(block)
        for op in block.ops:
            if isinstance(op, kernel.ArrayOp):
                _drop_unread_stores(op.result)
        _sweep(block)
        return block


def _sweep(block: Block) -> None:
    for op in block.ops:
        for region in op.regions:
            _sweep(region.block)
    remove_unused(block)


def _drop_unread_stores(array: SSAValue) -> None:
    accesses = [use.operation for use in array.uses]
    reads = [op for op in accesses if not isinstance(op, kernel.StoreOp)]
    rows = [op.offset for op in reads if isinstance(op, kernel.LoadOp) and op.index is None]
    if len(rows) == len(reads):
        for op in accesses:
            if isinstance(op, kernel.StoreOp) and (op.offset not in rows if op.index is None else not rows):
                op.detach()
                op.erase()
