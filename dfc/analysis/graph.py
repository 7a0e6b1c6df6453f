"""A program in the core forms, as plain data. Every operand is a table of element numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np
from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import SSAValue

from dfc.analysis.elements import Elements, Kind
from dfc.analysis.expression import Expr, call, read, retable, rewrite, shared, walk
from dfc.dialects.common import DType
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.dialects.la import FactorOp, ParamOp, TotalOp, UpdateOp
from dfc.support.arrays import PAD, Array, Shape, ceil_div, narrowed
from dfc.support.limits import check_shape
from dfc.support.rounding import Format


@dataclass(eq=False)
class Compute:
    """An `la.generic`. The first `rank` loops span the outputs."""

    label: str
    extents: Shape
    rank: int
    exprs: list[Expr]
    outputs: list[Array]
    location: LocationAttr = field(default_factory=UnknownLoc)
    unroll: Shape = ()
    reduction_outer: bool = False
    fabric: bool = False

    @property
    def shape(self) -> Shape:
        return self.extents[: self.rank]

    @property
    def reads(self) -> list[Array]:
        return [expr.table for expr in walk(self.exprs) if expr.op == "read"]

    @property
    def reduction(self) -> Expr | None:
        return next((expr for expr in walk(self.exprs) if expr.reduces), None)

    def is_late(self, table: Array) -> bool:
        """Whether this read matters only once the reduction is complete."""
        total = self.reduction
        return total is not None and all(expr.table is not table for expr in walk([total]))

    def portion(self, loop: int, start: int, stop: int) -> "Compute":
        """The nest over a range of one of its loops."""
        extent = self.extents[loop]

        def cut(table: Array) -> Array:
            varies = loop < table.ndim and table.shape[loop] == extent
            return table[(slice(None),) * loop + (slice(start, stop),)] if varies else table

        extents = (*self.extents[:loop], min(stop, extent) - start, *self.extents[loop + 1 :])
        return replace(self, extents=extents, exprs=retable(self.exprs, cut), outputs=list(map(cut, self.outputs)))

    def beats(self, result: int) -> Array:
        """An output in the order that the unrolled nest makes it: one row for each step that gives any."""
        unroll = self.unroll[: self.rank]
        return blocked(self.outputs[result], self.shape, unroll).reshape(-1, prod(unroll))


@dataclass(eq=False)
class Carry:
    """A value that passes to the next invocation, or to the next trip of a loop, after which it is `final`."""

    label: str
    elements: Array
    initial: Array
    next: Array
    final: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    location: LocationAttr = field(default_factory=UnknownLoc)


@dataclass(eq=False)
class Series:
    """The items of a sequence that a loop takes or makes: one `item` inside it, and `whole` outside."""

    item: Array
    whole: Array


@dataclass(eq=False)
class Loop:
    trips: int
    body: list["Statement"] = field(default_factory=list["Statement"])
    carries: list[Carry] = field(default_factory=list[Carry])
    takes: list[Series] = field(default_factory=list[Series])
    makes: list[Series] = field(default_factory=list[Series])
    location: LocationAttr = field(default_factory=UnknownLoc)
    count: Array | None = None
    """The element that gives the trips at run time; `trips` then serves for timing alone."""

    @property
    def reads(self) -> list[Array]:
        inner = [table for statement in self.body for table in statement.reads]
        carried = [table for carry in self.carries for table in (carry.initial, carry.next)]
        carried += [] if self.count is None else [self.count]
        return inner + carried + [series.whole for series in self.takes] + [series.item for series in self.makes]

    @property
    def outputs(self) -> list[Array]:
        return [carry.final for carry in self.carries] + [series.whole for series in self.makes]


@dataclass(eq=False)
class Channel:
    label: str
    kind: str
    lanes: int
    dtype: DType
    value: SSAValue | None = None


@dataclass(eq=False)
class Transfer:
    """A send or a receive of some beats."""

    channel: Channel
    rows: Array
    sends: bool
    direct: bool = False
    """Whether the neighbouring nest moves the beats as it runs."""

    @property
    def reads(self) -> list[Array]:
        return [self.rows] if self.sends else []

    @property
    def outputs(self) -> list[Array]:
        return [] if self.sends else [self.rows]


Statement = Compute | Loop | Transfer


@dataclass(eq=False)
class Port:
    name: str
    elements: Array
    location: LocationAttr
    wide: bool = False
    param: ParamOp | TotalOp | FactorOp | None = None
    role: str | None = None
    host: str | None = None
    format: Format | None = None


@dataclass(eq=False)
class Graph:
    """A whole program, or the body of one task."""

    elements: Elements = field(default_factory=Elements)
    inputs: list[Port] = field(default_factory=list[Port])
    params: list[Port] = field(default_factory=list[Port])
    outputs: list[Port] = field(default_factory=list[Port])
    states: list[Carry] = field(default_factory=list[Carry])
    body: list[Statement] = field(default_factory=list[Statement])
    update: UpdateOp | None = None

    @property
    def totals(self) -> list[Carry]:
        """The states that the update entry point reads."""
        starts = {int(port.elements.flat[0]) for port in self.params if isinstance(port.param, TotalOp)}
        return [state for state in self.states if any(t.start in starts for t in self.elements.tensors(state.initial))]

    @property
    def loops(self) -> list[Loop]:
        return [statement for statement in self.body if isinstance(statement, Loop)]

    @property
    def scopes(self) -> list[list[Statement]]:
        return [self.body, *(loop.body for loop in self.loops)]

    def computes(self) -> Iterator[Compute]:
        for statement in self.body:
            inner = statement.body if isinstance(statement, Loop) else [statement]
            yield from (compute for compute in inner if isinstance(compute, Compute))

    def is_fixed(self, statement: Statement) -> bool:
        """Whether its results depend on constants and params alone."""
        return isinstance(statement, Compute) and self.elements.is_fixed(statement.outputs[0])

    def compute(
        self, label: str, exprs: Sequence[Expr], extents: Shape, rank: int, location: LocationAttr
    ) -> tuple[Compute, list[Array]]:
        """A new nest with no loops of extent 1, and its outputs in the shape `extents[:rank]`."""
        check_shape(extents, "a loop nest")
        kept = [loop for loop, extent in enumerate(extents) if extent > 1]
        shape, reduced = (tuple(extents[n] for n in kept if (n < rank) == side) for side in (True, False))

        def simplest(expr: Expr) -> Expr:
            if expr.op == "read":
                spans = (1,) * (len(extents) - expr.table.ndim) + expr.table.shape
                return read(narrowed(expr.table.reshape([1] * (not shape) + [spans[loop] for loop in kept])))
            if expr.reduces and not reduced:
                return call(REDUCTIONS[expr.op].combine, *expr.args) if expr.args[1:] else expr.args[0]
            return expr

        body = shared(rewrite(exprs, simplest))
        fixed = all(self.elements.is_foldable(expr.table) for expr in walk(body))
        kind, shape = Kind.PARAM if fixed else Kind.VARIABLE, shape or (1,)
        outputs = [self.elements.new(shape, self.dtype(expr), kind) for expr in body]
        compute = Compute(label, shape + reduced, len(shape), body, outputs, location)
        return compute, [output.reshape(extents[:rank]) for output in outputs]

    def copy(self, table: Array, location: LocationAttr) -> tuple[Compute, Array]:
        """A nest that copies `table` on the device, and its result."""
        compute, _ = self.compute("copy", [read(table)], table.shape, table.ndim, location)
        compute.outputs = [self.elements.new(compute.shape, self.elements.dtype(table))]
        return compute, compute.outputs[0].reshape(table.shape)

    def dtype(self, expr: Expr) -> DType:
        if expr.op == "read":
            return self.elements.dtype(expr.table)
        if expr.op in ("literal", "pick"):
            return expr.dtype
        return FUNCTIONS[REDUCTIONS[expr.op].combine if expr.reduces else expr.op].gives(self.dtype(expr.args[0]))

    def retable(self, change: Callable[[Array], Array]) -> None:
        """Apply `change` to every table that is read."""
        for compute in self.computes():
            compute.exprs = retable(compute.exprs, change)
        for carry in self.states + [carry for loop in self.loops for carry in loop.carries]:
            carry.initial, carry.next = change(carry.initial), change(carry.next)
        for loop in self.loops:
            loop.count = None if loop.count is None else change(loop.count)
            for series in loop.takes:
                series.whole = change(series.whole)
            for series in loop.makes:
                series.item = change(series.item)
        for port in self.outputs:
            port.elements = change(port.elements)


def visit(body: Sequence[Statement], on_nest: Callable[[Compute], None], on_loop: Callable[[Loop], None]) -> None:
    for statement in body:
        if isinstance(statement, Compute):
            on_nest(statement)
        elif isinstance(statement, Loop):
            on_loop(statement)


def blocked(table: Array, extents: Shape, unroll: Shape) -> Array:
    """A table over a nest, as one over its trips and then its unrolled positions. Overhangs are padding."""
    trips = [ceil_div(extent, factor) for extent, factor in zip(extents, unroll, strict=True)]
    pairs = [(t, u) if n == e else (1, 1) for t, u, n, e in zip(trips, unroll, table.shape, extents, strict=True)]
    grown = tuple(t * u for t, u in pairs)
    if grown != table.shape:
        padded = np.full(grown, PAD, table.dtype)
        padded[tuple(map(slice, table.shape))] = table
        table = padded
    axes = range(2 * len(extents))
    return table.reshape([n for pair in pairs for n in pair]).transpose([*axes[::2], *axes[1::2]])
