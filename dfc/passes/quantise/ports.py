"""Finds the quantiser that an input goes through first, which the host can apply instead."""

import numpy as np

from dfc.analysis.expression import Expr, walk
from dfc.analysis.graph import Graph, Port
from dfc.passes.quantise.integers import WORD
from dfc.support.arrays import Array, narrowed
from dfc.support.rounding import ROUNDINGS, Format


def constant_of(graph: Graph, expr: Expr) -> Array | None:
    if expr.op == "literal":
        return np.asarray(expr.value, expr.dtype)
    return graph.elements.values(expr.table) if expr.op == "read" and graph.elements.is_constant(expr.table) else None


def input_quantiser(graph: Graph, port: Port) -> tuple[Format, Expr, Array] | None:
    """If all that uses `port` is one quantiser: its format, the expression that rounds, and the table that it reads."""
    first = int(port.elements.min())

    def inside(table: Array) -> Array:
        return (table >= first) & (table < first + port.elements.size)

    edges = [other.elements for other in graph.outputs] + [state.next for state in graph.states]
    for loop in graph.loops:
        edges += [table for carry in loop.carries for table in (carry.initial, carry.next)]
        edges += [series.whole for series in loop.takes] + [series.item for series in loop.makes]
    reads = [(nest, e) for nest in graph.computes() for e in walk(nest.exprs) if inside(e.table).any()]
    if len(reads) != 1 or any(inside(table).any() for table in edges) or not inside(reads[0][1].table).all():
        return None
    ((nest, expr),), steps = reads, dict[str, Array]()
    body, table = walk(nest.exprs), expr.table
    while expr.op not in ROUNDINGS:
        users = [user for user in body if expr in user.args]
        if len(users) != 1 or expr in nest.exprs or users[0].args[0] is not expr or len(users[0].args) > 2:
            return None
        expr = users[0]
        if expr.op not in ROUNDINGS:
            if expr.op in steps or len(expr.args) < 2 or (constant := constant_of(graph, expr.args[1])) is None:
                return None
            steps[expr.op] = constant
    known = _format(steps, expr.op, table - first, port.elements.shape)
    return None if known is None else (known, expr, table)


def _format(steps: dict[str, Array], rounding: str, positions: Array, shape: tuple[int, ...]) -> Format | None:
    """The one whose conversion is these very operations, in their order."""
    names = list(steps)
    patterns = [
        [*scaling, *shift, "max", "min"] for scaling in ([], ["mul"], ["div"]) for shift in ([], ["add"], ["sub"])
    ]
    if names not in patterns or ("mul" in steps and (np.abs(np.frexp(steps["mul"])[0]) != 0.5).any()):
        return None
    low, high = steps["max"], steps["min"]
    if low.size * high.size > 1 or not WORD.low <= low.item() <= high.item() <= WORD.high or low % 1 or high % 1:
        return None
    scale = 1 / steps["mul"] if "mul" in steps else steps.get("div", np.ones(()))
    zero = -steps["sub"] if "sub" in steps else steps.get("add", np.zeros(()))
    arrays: list[Array] = []
    for values in (scale, zero):
        at, spread = np.broadcast_arrays(positions, values)
        arrays.append(np.full(shape, values.flat[0]))
        arrays[-1].flat[at] = spread
        if not (np.isfinite(values).all() and np.array_equal(arrays[-1].flat[at], spread)):
            return None
    ends = (-1, 1) if rounding == "bipolar" and low < 0 <= high else (int(low.item()), int(high.item()))
    valid = scale.all() and (rounding != "bipolar" or ends == (-1, 1))
    return Format(narrowed(arrays[0]), narrowed(arrays[1]), *ends, rounding) if valid else None
