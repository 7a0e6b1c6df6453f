"""Turns a search through the rows of a constant table into a read of it, which an FPGA's memories can do."""

import numpy as np

from dfc.analysis.expression import Expr, call, pick, read, retable, rewrite, walk
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.common import F32, I32
from dfc.support.arrays import next_power_of_two, numbered

_FEWEST_ROWS = 16
"""Fewer are as cheap to compare."""
_MOST_COLUMNS = 32


def read_tables(graph: Graph, most_words: int) -> None:
    """A table is padded to a power of two, and one that would then pass `most_words` is still searched."""
    for nest in list(graph.computes()):
        if not nest.unroll and (found := _search(graph, nest)) and next_power_of_two(found[1].table.size) <= most_words:
            _read_instead(graph, nest, *found)


def _search(graph: Graph, nest: Compute) -> tuple[Expr, Expr] | None:
    """The clamped index and the table, if the nest sums the one row whose number is nearest to that index."""
    total, rows, elements = nest.reduction, nest.extents[-1], graph.elements
    if total is None or total.op != "sum" or len(nest.extents) != nest.rank + 1 or rows < _FEWEST_ROWS:
        return None
    match total.args[0]:
        case Expr(
            "if_less",
            (
                Expr("abs", (Expr("sub", (Expr("min", (Expr("max", (_, low)), high)) as index, numbers)),)),
                Expr("literal", value=0.5),
                Expr("read") as table,
                Expr("literal", value=0),
            ),
        ):
            clamped = (low.op, low.value, high.op, high.value) == ("literal", 0, "literal", rows - 1)
            constant = all(elements.is_constant(e.table) and e.table.shape[-1:] == (rows,) for e in (numbers, table))
            if clamped and constant and np.array_equal(elements.values(numbers.table).ravel(), np.arange(rows)):
                alone = all(expr.table.shape[-1] == 1 for expr in walk([index]) if expr.op == "read")
                return (index, table) if alone and graph.dtype(index) == F32 else None
        case _:
            pass
    return None


def _read_instead(graph: Graph, nest: Compute, index: Expr, table: Expr) -> None:
    entries, total, row = graph.elements.values(table.table), nest.reduction, call("to_int", index)
    columns = entries.reshape(-1, entries.shape[-1])
    indices = np.broadcast_shapes((1,) * entries.ndim, *(e.table.shape for e in walk([index]) if e.op == "read"))
    apart = all(1 in pair for pair in zip(indices, entries.shape, strict=True))
    if len(columns) <= _MOST_COLUMNS and apart:
        # Each lane of a table read takes a copy of its table, so a row is read at once from a table for each column.
        reader, results = graph.compute(
            nest.label, [pick(row, c) for c in columns], indices, len(indices), nest.location
        )
        scope = next(scope for scope in graph.scopes if nest in scope)
        scope.insert(scope.index(nest), reader)
        entry = read(np.stack(results)[numbered(entries.shape[:-1])[..., None], *np.indices(indices, sparse=True)])
    else:
        starts = graph.elements.constant(numbered(entries.shape)[..., :1], I32)
        entry = pick(row + read(starts), entries.ravel())
    exprs = rewrite(nest.exprs, lambda expr: sum(expr.args[1:], entry) if expr is total else expr)
    nest.exprs, nest.extents = retable(exprs, lambda each: each[..., 0]), nest.shape
