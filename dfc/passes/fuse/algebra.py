"""Moves work out of the step: into the start of a sum, into the weights, or to the host."""

from math import frexp, prod

import numpy as np

from dfc.analysis.expression import Expr, call, read, rewrite, shared, walk
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.common import F32, LONG
from dfc.support.arrays import Shape
from dfc.support.rounding import ROUNDINGS


def rounds(graph: Graph) -> bool:
    """Whether the device rounds to whole numbers, which can turn a float's last bit into a whole step."""
    nests = (compute for compute in graph.computes() if not graph.is_fixed(compute))
    return any(expr.op in ROUNDINGS for compute in nests for expr in walk(compute.exprs))


def simplify(graph: Graph) -> None:
    reorders = not rounds(graph)
    for compute in list(graph.computes()):
        if graph.is_fixed(compute):
            continue
        compute.exprs = rewrite(compute.exprs, _drop_identity)
        while reorders and absorb(graph, compute):
            pass
        _hoist(graph, compute)


def _is(expr: Expr, value: float) -> bool:
    return expr.op == "literal" and expr.value == value


def _drop_identity(expr: Expr) -> Expr:
    if len(expr.args) != 2:
        return expr
    a, b = expr.args
    if (expr.op in ("add", "sub") and _is(b, 0)) or (expr.op in ("mul", "div") and _is(b, 1)):
        return a
    if (expr.op == "add" and _is(a, 0)) or (expr.op == "mul" and _is(a, 1)):
        return b
    # Only the reciprocal of a power of two is exact.
    mantissa, exponent = frexp(b.value)
    if expr.op == "div" and b.op == "literal" and abs(mantissa) == 0.5 and abs(exponent) < 120:
        return a * (1 / b.value)
    return expr


def _is_fixed(graph: Graph, expr: Expr) -> bool:
    return all(graph.elements.is_foldable(inner.table) and not inner.reduces for inner in walk([expr]))


def _span(*exprs: Expr) -> Shape:
    return np.broadcast_shapes(*(expr.table.shape for expr in walk(exprs) if expr.op == "read"))


def absorb(graph: Graph, compute: Compute) -> bool:
    """Fold the only user of a sum into the sum, if it adds or scales."""
    total = compute.reduction
    users = [expr for expr in walk(compute.exprs) if total in expr.args]
    if total is None or total.op != "sum" or total in compute.exprs or len(users) != 1:
        return False
    (user,), (term, *start) = users, total.args
    others = [arg for arg in user.args if arg is not total]
    if len(user.args) != 2 or len(others) != 1 or total in walk(others):
        return False
    other = others[0]
    if user.op == "add":
        merged = call("sum", term, start[0] + other if start else other)
    elif user.op == "sub" and user.args[0] is total and _is_fixed(graph, other):
        merged = call("sum", term, start[0] - other if start else call("neg", other))
    elif user.op == "mul" and graph.dtype(total) != F32:
        return False  # integer weights would grow wider
    elif user.op == "mul" and term.op == "mul" and all(_is_fixed(graph, expr) for expr in (other, *start)):
        weight, rest = sorted(term.args, key=lambda factor: not _is_fixed(graph, factor))
        if not _is_fixed(graph, weight) or prod(_span(weight, other)) > prod(_span(weight)):
            return False
        merged = call("sum", (weight * other) * rest, *(value * other for value in start))
    else:
        return False
    compute.exprs = rewrite(compute.exprs, lambda expr: merged if expr is user else expr)
    return True


def _hoist(graph: Graph, compute: Compute) -> None:
    """Give each expression of constants and params a nest of its own, which never runs on the device."""

    def rule(expr: Expr) -> Expr:
        if not expr.args or not _is_fixed(graph, expr) or graph.dtype(expr) == LONG:
            return expr
        extents = _span(expr) or (1,) * len(compute.extents)
        fixed, (result,) = graph.compute(expr.op, [expr], extents, len(extents), compute.location)
        graph.body.insert(sum(map(graph.is_fixed, graph.body)), fixed)
        return read(result)

    compute.exprs = shared(rewrite(compute.exprs, rule))
