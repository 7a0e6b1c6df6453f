"""Cuts a nest whose functions expand into more code than one core holds."""

from dataclasses import replace

from dfc.analysis.expression import Expr, read, retable, walk
from dfc.analysis.graph import Compute, Graph
from dfc.hardware.aie_core import BUNDLE_BYTES
from dfc.hardware.devices import PROGRAM_BYTES
from dfc.passes.tile.aie.groups import tail_latency
from dfc.passes.vectorize.aie.math import expand, with_closed_gates
from dfc.passes.vectorize.aie.nest import instructions

_ROOM = PROGRAM_BYTES * 3 // 4


def cut_long_nests(graph: Graph) -> None:
    for scope in graph.scopes:
        for n in reversed(range(len(scope))):
            if isinstance(nest := scope[n], Compute) and not nest.unroll and not graph.is_fixed(nest):
                # A cut may part a gate from what it gates.
                parts = _parts(graph, replace(nest, exprs=with_closed_gates(nest.exprs)))
                scope[n : n + 1] = parts if parts[1:] else [nest]


def _parts(graph: Graph, nest: Compute) -> list[Compute]:
    head, size = walk([nest.reduction] if nest.reduction else []), 0
    rest = [expr for expr in walk(nest.exprs) if expr.args and expr not in head]
    while rest and (size := size + _code_bytes(rest[0])) <= max(_ROOM, _code_bytes(rest[0])):
        head.append(rest.pop(0))
    if not rest:
        return [nest]
    needed = {*nest.exprs, *(arg for expr in rest for arg in expr.args)}
    made = {expr: graph.elements.new(nest.shape, graph.dtype(expr)) for expr in head if expr.args and expr in needed}
    done = {expr: read(table) for expr, table in made.items()}
    for expr in rest:
        done[expr] = replace(expr, args=tuple(done.get(arg, arg) for arg in expr.args))
    exprs = retable(
        [done.get(expr, expr) for expr in nest.exprs], lambda table: table.reshape(table.shape[: nest.rank])
    )
    first = replace(nest, exprs=list(made), outputs=list(made.values()))
    return [first, *_parts(graph, replace(nest, extents=nest.shape, exprs=exprs))]


def _code_bytes(expr: Expr) -> int:
    """Of one function in a pipelined loop, whose prologue and epilogue are each as long as its latency."""
    alone = expand([replace(expr, args=tuple(Expr("read") if arg.args else arg for arg in expr.args))])
    return BUNDLE_BYTES * (instructions(alone) + 2 * tail_latency(alone))
