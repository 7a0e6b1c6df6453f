"""Merges nests that visit the same elements, in whatever order."""

from collections import defaultdict
from math import prod

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import Expr, retable, rewrite, shared, walk
from dfc.analysis.graph import Compute, Graph, Statement
from dfc.support.arrays import Array, narrowed

_LARGEST_BODY = 96
"""Keeps a nest's code well inside an AI Engine's program memory."""


def merge(graph: Graph) -> None:
    for scope in graph.scopes:
        _merge_into_producers(graph, scope)
    _merge_into_consumers(graph)


def _small_enough(*computes: Compute) -> bool:
    return sum(len(walk(c.exprs)) for c in computes) <= _LARGEST_BODY and not any(c.unroll for c in computes)


def _visits(consumer: Compute, producer: Compute, makers: Locator[tuple[Statement, int]]) -> Array | None:
    """The producer's iteration that each of the consumer's reads, if that pairs them one to one."""
    if prod(consumer.extents) != prod(producer.shape):
        return None
    visits: Array | None = None
    for table in consumer.reads:
        holders = makers.holding(table)
        if any(statement is producer for statement, _ in holders):
            positions = makers.positions(table)
            whole = len(holders) == 1 and table.shape == consumer.extents and makers.owners(table).min() >= 0
            if not whole or (visits is not None and not np.array_equal(visits, positions)):
                return None
            visits = positions
    return visits if visits is not None and np.bincount(visits.ravel()).max() == 1 else None


def _substitute(
    exprs: list[Expr], producer: Compute, values: list[Expr], makers: Locator[tuple[Statement, int]]
) -> list[Expr]:
    def rule(expr: Expr) -> Expr:
        return next((values[n] for statement, n in makers.holding(expr.table) if statement is producer), expr)

    return rewrite(exprs, rule)


def _merge_into_producers(graph: Graph, scope: list[Statement]) -> None:
    """Append each element-wise nest to the last of its producers, by when all its operands exist."""
    makers, kept = Locator[tuple[Statement, int]](), dict[Statement, int]()
    # A total is added up apart from the results, so that inference can leave it alone.
    sums = Locator[None]()
    for state in graph.totals:
        sums.define(state.elements, None)

    def sums_up(statement: Statement) -> bool:
        return bool(sums.holders) and any(map(sums.holding, statement.reads))

    for statement in scope:
        producers = [
            maker for table in statement.reads for maker, _ in makers.holding(table) if not graph.is_fixed(maker)
        ]
        host = max(producers, key=kept.__getitem__, default=None)
        if (
            isinstance(statement, Compute)
            and isinstance(host, Compute)
            and statement.reduction is None
            and _small_enough(statement, host)
            and not sums_up(statement)
            and not sums_up(host)
            and (visits := _visits(statement, host, makers)) is not None
        ):
            order = np.argsort(visits, axis=None).reshape(host.shape + (1,) * (len(host.extents) - host.rank))
            exprs = _revisit(statement.exprs, statement.extents, order)
            first = len(host.outputs)
            host.exprs = shared(host.exprs + _substitute(exprs, host, host.exprs, makers))
            host.outputs += [output.ravel()[order].reshape(host.shape) for output in statement.outputs]
        else:
            host, first = statement, 0
            kept[host] = len(kept)
        for n, output in enumerate(host.outputs[first:], first):
            makers.define(output, (host, n))
    scope[:] = sorted(kept, key=lambda statement: not graph.is_fixed(statement))


def _revisit(exprs: list[Expr], extents: tuple[int, ...], order: Array) -> list[Expr]:
    """`exprs` for a nest whose iterations stand for these of the old one."""
    return retable(exprs, lambda table: narrowed(np.broadcast_to(table, extents).ravel()[order]))


def _merge_into_consumers(graph: Graph) -> None:
    """Compute an element-wise nest inside its only consumer, where that repeats no work."""
    makers, users = Locator[tuple[Statement, int]](), defaultdict[Statement, set[object]](set)
    for compute in graph.computes():
        for n, output in enumerate(compute.outputs):
            makers.define(output, (compute, n))
    edges = [port.elements for port in graph.outputs] + [state.next for state in graph.states]
    for loop in graph.loops:
        edges += [table for carry in loop.carries for table in (carry.initial, carry.next)]
        edges += [series.whole for series in loop.takes] + [series.item for series in loop.makes]
    for user, tables in [(None, edges), *((compute, compute.reads) for compute in graph.computes())]:
        for maker, _ in (holder for table in tables for holder in makers.holding(table)):
            users[maker].add(user)
    for scope in graph.scopes:
        for producer in reversed(scope):
            consumer = next(iter(users[producer]), None)
            if (
                isinstance(producer, Compute)
                and isinstance(consumer, Compute)
                and len(users[producer]) == 1
                and consumer in scope
                and producer.reduction is None
                and not graph.is_fixed(producer)
                and _small_enough(producer, consumer)
                and (visits := _visits(consumer, producer, makers)) is not None
            ):
                values = _revisit(producer.exprs, producer.extents, visits)
                consumer.exprs = shared(_substitute(consumer.exprs, producer, values, makers))
                for others in users.values():
                    if producer in others:
                        others.remove(producer)
                        others.add(consumer)
