"""Finds a program's bulk: large nests over one iteration space, which read its ports and each other point by point."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np

from dfc.analysis.elements import Elements, Locator
from dfc.analysis.expression import Expr, call, retable, rewrite, shared, walk
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.common import DType
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.passes.fuse.liveness import prune
from dfc.passes.fuse.merge import merge
from dfc.passes.tile.normalise import drawn_from
from dfc.support.arrays import LARGEST_FLOAT, PAD, Array, Shape, narrowed

_SMALLEST = 4096
"""Iterations. Smaller nests gain nothing from buffers."""
_MOST_NESTS, _LARGEST_TAIL = 16, 64
_EXACT = ("add", "sub", "mul", "neg", "abs", "min", "max", "to_float")
_UNBOUNDED = ("div", "sqrt", "exp", "log")
"""A finite last operand can make these infinite or NaN."""


@dataclass(frozen=True, eq=False)
class Operand:
    """A table that the bulk reads from the ports or from constants and params."""

    table: Array
    dtype: DType
    fixed: bool
    late: bool
    """Whether it is needed only once the reduction is over."""
    reader: Compute | None
    """The nest that could take it straight from a stream: its only reader, which needs each element once."""


@dataclass(frozen=True)
class Bulk:
    """Its tables have one axis for each loop of `space`. If it reduces, it does so over the last loop alone."""

    graph: Graph
    space: Shape
    reduces: bool
    nests: list[Compute]
    operands: list[Operand]
    tail: list[Compute]
    """Small nests that work on its sums."""
    results: list[tuple[Compute, Array]]
    """The outputs of its nests and of its tail that reach a port."""
    pads: bool
    """Whether zeros may lengthen the reduction."""


def key(table: Array) -> tuple[Shape, bytes]:
    return table.squeeze().shape, table.tobytes()


def spread(nest: Compute, output: Array) -> Array:
    """An output as a table over all of its nest's loops."""
    return output.reshape(nest.shape + (1,) * (len(nest.extents) - nest.rank))


def may_have_bulk(graph: Graph) -> bool:
    nests = _nests(graph)
    plain = not (graph.states or graph.loops or graph.update or any(nest.unroll for nest in nests))
    return plain and len(nests) <= _MOST_NESTS and any(prod(nest.extents) >= _SMALLEST for nest in nests)


def find_bulk(graph: Graph) -> Bulk | None:
    """`graph` must pass `may_have_bulk`, and is rewritten."""
    space = _long_loops(max((nest.extents for nest in _nests(graph)), key=prod))
    merge(graph)  # once more, for what follows a reduction but was first joined to another of its operands
    prune(graph)
    nests = _inlined(graph, _nests(graph), prod(space))
    wide, tail = ([nest for nest in nests if (_long_loops(nest.extents) == space) == side] for side in (True, False))
    ranks = {len(_long_loops(nest.shape)) for nest in wide if nest.reduction}
    if not wide or len(ranks) > 1 or (tail and ranks != {0}):
        return None
    wide = _side_by_side(_merged(wide, space, min(ranks, default=len(space))))
    space = wide[0].extents
    if any(nest.reduction and nest.rank != len(space) - 1 for nest in wide) or not _is_tail(graph, tail, wide):
        return None
    operands, results = _operands(graph, wide), _results(graph, wide + tail)
    if operands is None or results is None:
        return None
    return Bulk(graph, space, bool(ranks), wide, operands, tail, results, _pads(wide))


def _nests(graph: Graph) -> list[Compute]:
    return [nest for nest in graph.computes() if not graph.is_fixed(nest)]


def _inlined(graph: Graph, nests: Sequence[Compute], iterations: int) -> list[Compute]:
    """Computes each small element-wise nest of the inputs, such as a scaled operand, anew wherever it is read."""
    made, kept = Locator[tuple[Compute, int] | None](), list[Compute]()

    def inline(expr: Expr) -> Expr:
        holders = made.holding(expr.table)
        if len(holders) != 1 or holders[0] is None or made.owners(expr.table).min() < 0:
            return expr
        (maker, n), places = holders[0], made.positions(expr.table)
        return retable(maker.exprs, lambda table: narrowed(np.broadcast_to(table, maker.extents).ravel()[places]))[n]

    for nest in nests:
        nest.exprs = shared(rewrite(nest.exprs, inline))
        small = not nest.reduction and prod(nest.extents) < iterations and not any(map(made.holding, nest.reads))
        kept += [] if small else [nest]
        for n, output in enumerate(nest.outputs):
            made.define(output, (nest, n) if small else None)
    return kept


def _side_by_side(nests: Sequence[Compute]) -> list[Compute]:
    """Element-wise nests that need no other become one, so that their ports work at the same time."""
    made = {key(output) for nest in nests for output in nest.outputs}
    free = [nest for nest in nests if not nest.reduction and made.isdisjoint(map(key, nest.reads))]
    exprs, outputs = [expr for nest in free for expr in nest.exprs], [t for nest in free for t in nest.outputs]
    joined = [replace(nest, exprs=shared(exprs), outputs=outputs) for nest in free[:1]]
    return joined + [nest for nest in nests if nest not in free]


def _long_loops(extents: Shape) -> Shape:
    return tuple(extent for extent in extents if extent > 1)


def _merged(nests: Sequence[Compute], space: Shape, rank: int) -> list[Compute]:
    """Makes one loop of those that no operand tells apart, and moves each reduction's start to its end."""

    def long_axes(nest: Compute, table: Array) -> Array:
        return table.reshape([n for n, extent in zip(table.shape, nest.extents, strict=True) if extent > 1])

    shapes = [long_axes(nest, table).shape for nest in nests for table in nest.reads]
    alike = defaultdict[object, list[int]](list)
    for loop in range(len(space)):
        alike[loop < rank, *(shape[loop] > 1 for shape in shapes)].append(loop)
    groups = [list[int]()] * (rank == 0) + list(alike.values())
    extents = tuple(prod(space[loop] for loop in group) for group in groups)

    def merged(nest: Compute) -> Compute:
        def change(table: Array) -> Array:
            table = long_axes(nest, table)
            shape = [prod(table.shape[loop] for loop in group) for group in groups]
            return table.transpose([loop for group in groups for loop in group]).reshape(shape)

        kept = sum(not nest.reduction or not group or group[0] < rank for group in groups)
        outputs = [change(spread(nest, output)).reshape(extents[:kept]) for output in nest.outputs]
        exprs = rewrite(retable(nest.exprs, change), _without_start)
        return replace(nest, extents=extents, rank=kept, exprs=exprs, outputs=outputs)

    return list(map(merged, nests))


def _without_start(expr: Expr) -> Expr:
    if not expr.reduces or not expr.args[1:]:
        return expr
    return call(REDUCTIONS[expr.op].combine, call(expr.op, expr.args[0]), expr.args[1])


def _is_tail(graph: Graph, tail: Sequence[Compute], wide: Sequence[Compute]) -> bool:
    if any(prod(nest.extents) > _LARGEST_TAIL for nest in tail):
        return False
    made = [output.ravel() for nest in (*wide, *tail) if nest.reduction or nest in tail for output in nest.outputs]
    tables = (table for nest in tail for table in nest.reads)
    return all(np.isin(graph.elements.variables(table), np.concatenate(made)).all() for table in tables)


def _distinct_among(tables: Sequence[Array], sources: Sequence[Array]) -> bool:
    return drawn_from(np.concatenate([table.ravel() for table in tables]), sources)


def _operands(graph: Graph, nests: Sequence[Compute]) -> list[Operand] | None:
    """None unless each variable is a result at the same point, or has elements of the ports to itself."""
    made: dict[tuple[Shape, bytes], tuple[Compute, Shape]] = {}
    uses = defaultdict[tuple[Shape, bytes], list[tuple[Compute, Array, bool]]](list)
    for nest in nests:
        early = walk(nest.exprs if nest.reduction is None else nest.reduction.args)
        late = [] if nest.reduction is None else walk(nest.exprs, lambda expr: not expr.reduces)
        for table, is_late in ((e.table, level is late) for level in (early, late) for e in level if e.op == "read"):
            maker, shape = made.get(key(table), (None, table.shape))
            if maker is None:
                uses[table.shape, table.tobytes()].append((nest, table, is_late))
            elif shape != table.shape or (maker.reduction and not is_late):
                return None
        made |= {key(output): (nest, spread(nest, output).shape) for output in nest.outputs}
    operands = [_operand(graph.elements, found) for found in uses.values()]
    fed = [operand.table for operand in operands if not operand.fixed]
    return operands if fed and _distinct_among(fed, [port.elements for port in graph.inputs]) else None


def _operand(elements: Elements, uses: Sequence[tuple[Compute, Array, bool]]) -> Operand:
    (nest, table, _), late = uses[0], all(is_late for _, _, is_late in uses)
    once = len(uses) == 1 and table.size == prod(nest.shape if late else nest.extents)
    return Operand(table, elements.dtype(table), elements.is_fixed(table), late, nest if once else None)


def _results(graph: Graph, nests: Sequence[Compute]) -> list[tuple[Compute, Array]] | None:
    results, ports = [(nest, output) for nest in nests for output in nest.outputs], [p.elements for p in graph.outputs]
    if any(PAD in port for port in ports) or not _distinct_among(ports, [output for _, output in results]):
        return None
    return [(nest, output) for nest, output in results if any(np.isin(port, output).any() for port in ports)]


class _Padded(NamedTuple):
    """An expression where the operands that vary along the last loop are zero."""

    value: Array | None = None
    """If that is known exactly."""
    affected: bool = False
    finite: bool = True
    """Whether the zeros cannot make it infinite or NaN, as they would a logarithm."""


def _padded(expr: Expr, args: Sequence[_Padded]) -> _Padded:
    if expr.op == "literal":
        return _Padded(np.asarray(expr.value))
    values, affected = [arg.value for arg in args], any(arg.affected for arg in args)
    if not all(arg.finite for arg in args):
        return _Padded(None, affected, False)
    if expr.op == "mul" and 0 in values:
        return _Padded(np.zeros(()), affected)
    if expr.op in (*_EXACT, *_UNBOUNDED) and all(value is not None for value in values):
        with np.errstate(all="ignore"):
            value = FUNCTIONS[expr.op].evaluate(*values)
        return _Padded(value if expr.op in _EXACT else None, affected, bool(abs(value) <= LARGEST_FLOAT))
    return _Padded(None, affected, expr.op not in _UNBOUNDED or not args[-1].affected)


def _pads(nests: Sequence[Compute]) -> bool:
    """Whether each term is its reduction's identity where the operands that vary along the last loop are zero."""
    made: dict[tuple[Shape, bytes], _Padded] = {}
    for nest in nests:
        known: dict[Expr, _Padded] = {}
        for expr in walk(nest.exprs):
            args = [known[arg] for arg in expr.args]
            if expr.reduces and args[0].value != REDUCTIONS[expr.op].identity:
                return False
            if expr.op == "read":
                operand = _Padded(np.zeros(()), affected=True) if expr.table.shape[-1] > 1 else _Padded()
                known[expr] = made.get(key(expr.table), operand)
            else:
                known[expr] = _padded(expr, args)
        made |= {key(output): known[expr] for output, expr in zip(nest.outputs, nest.exprs, strict=True)}
    return True
