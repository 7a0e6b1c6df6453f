"""Brings a graph into the form that mapping relies on: copies at awkward edges, and a good order of loops and nests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from xdsl.dialects.builtin import LocationAttr

from dfc.analysis.elements import Kind, Locator, substitute
from dfc.analysis.expression import call, read, retable
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Statement
from dfc.dialects.common import F32
from dfc.passes.tile.loops import align_loops
from dfc.passes.tile.streaming import order_streams
from dfc.support.arrays import Array, distinct


@dataclass(frozen=True)
class Unit:
    """Nests that a recurrence ties together, or one nest alone."""

    computes: list[Compute]
    loop: Loop | None
    recurrent: bool
    """Whether they run in turn, in one task."""
    folded: bool = False
    """Whether that is only so that they share their operators."""


def normalise(graph: Graph, forks: bool, staged: bool = False) -> list[Unit]:
    """Gives the nests that run on the device, producers first.

    With `forks`, an input can have several readers. With `staged`, the mapping picks the order of every stream itself,
    so an output can draw on several results.
    """
    _copy_at_edges(graph, staged)
    if not forks:
        # A port is narrow, and a layer must not be narrow for the sake of its export.
        for port in (port for port in graph.outputs if port.role is not None):
            port.elements = _copied(graph, port.elements, graph.body, port.location)
        _fork_ports(graph)
    if not staged:
        order_streams(graph)
    units: list[Unit] = []
    for group, recurrent in _ordered(graph.body, graph.states):
        if not any(isinstance(statement, Loop) for statement in group):
            units += [] if graph.is_fixed(group[0]) else [Unit(_nests(group), None, recurrent)]
            continue
        for statement in group:
            if isinstance(statement, Loop):
                units += [Unit(_nests(g), statement, tied) for g, tied in _ordered(statement.body, statement.carries)]
            else:
                units.append(Unit(_nests([statement]), None, recurrent))
    made = Locator[Compute]()
    for compute in graph.computes():
        if not graph.is_fixed(compute):
            if not compute.unroll:
                align_loops(graph, compute, made)
            for output in compute.outputs:
                made.define(output, compute)
    return units


def _nests(statements: Sequence[Statement]) -> list[Compute]:
    return [statement for statement in statements if isinstance(statement, Compute)]


def drawn_from(table: Array, tensors: Sequence[Array], alone: bool = False) -> bool:
    """Whether `table` has distinct elements of these tensors only; with `alone`, of one of them."""
    holders = Locator[None]()
    for tensor in tensors:
        holders.define(tensor, None)
    owners = holders.owners(table)
    return owners.min() >= 0 and np.bincount(table.ravel()).max() == 1 and (not alone or owners.min() == owners.max())


def _results(graph: Graph, scope: Sequence[Statement]) -> list[Array]:
    return [output for compute in _nests(scope) if not graph.is_fixed(compute) for output in compute.outputs]


def _copied(graph: Graph, table: Array, scope: list[Statement], location: LocationAttr, at: int | None = None) -> Array:
    at, loaded = len(scope) if at is None else at, distinct(table[graph.elements.where(table, Kind.PARAM)])
    if loaded.size and graph.elements.dtype(table) != F32:
        # The host loads only floats, so whole numbers that depend on params are converted on the device.
        on_host, (floats,) = graph.compute("to_float", [call("to_float", read(loaded))], loaded.shape, 1, location)
        convert, whole = graph.copy(loaded, location)
        convert.exprs = [call("to_int", read(floats))]
        compute, result = graph.copy(substitute(table, loaded, whole), location)
        scope[at:at] = convert, compute
        graph.body.insert(sum(map(graph.is_fixed, graph.body)), on_host)
        return result
    compute, result = graph.copy(table, location)
    scope.insert(at, compute)
    return result


def _readers(graph: Graph, elements: Array) -> int:
    users: list[Sequence[Array]] = [compute.reads for compute in graph.computes()]
    for loop in graph.loops:
        users += [[carry.initial] for carry in loop.carries] + [[series.whole] for series in loop.takes]
    return sum(any(np.isin(table, elements).any() for table in tables) for tables in users)


def _copy_at_edges(graph: Graph, joins: bool) -> None:
    """Ports, states and sequences each take distinct results of nests; anything else is copied first."""
    body = graph.body
    finals = [carry.final for loop in graph.loops for carry in loop.carries]
    stacks = [series.whole for loop in graph.loops for series in loop.makes]
    for port in graph.outputs:
        if not drawn_from(port.elements, _results(graph, body) + stacks, alone=not joins):
            port.elements = _copied(graph, port.elements, body, port.location)
    for state in graph.states:
        if not drawn_from(state.next, _results(graph, body) + finals):
            state.next = _copied(graph, state.next, body, state.location)
    for loop in graph.loops:
        for carry in loop.carries:
            if not drawn_from(carry.next, _results(graph, loop.body)):
                carry.next = _copied(graph, carry.next, loop.body, loop.location)
        for series in loop.makes:
            if not drawn_from(series.item, _results(graph, loop.body)):
                series.item = _copied(graph, series.item, loop.body, loop.location)
        for series in loop.takes:
            port = next((port for port in graph.inputs if drawn_from(series.whole, [port.elements])), None)
            streams = _readers(graph, series.whole) == 1 if port else drawn_from(series.whole, _results(graph, body))
            if not streams:
                series.whole = _copied(graph, series.whole, body, loop.location, body.index(loop))


def _fork_ports(graph: Graph) -> None:
    def fork(elements: Array, scope: list[Statement], location: LocationAttr) -> None:
        if _readers(graph, elements) > 1:
            compute, result = graph.copy(elements, location)
            graph.retable(partial(substitute, old=elements, new=result))
            scope.insert(sum(map(graph.is_fixed, scope)), compute)

    for port in graph.inputs:
        fork(port.elements, graph.body, port.location)
    for loop in graph.loops:
        for series in loop.takes:
            fork(series.item, loop.body, loop.location)


def limit_sources(graph: Graph, most: int) -> None:
    """Join operands in copies, two at a time, until no nest reads more than `most` tensors."""
    elements = graph.elements
    for scope in graph.scopes:
        for compute in _nests(scope):
            while len(tensors := elements.tensors(used := _variables_read(graph, compute))) > most:
                pair = used[used < tensors[2].start]
                joined = _copied(graph, pair, scope, compute.location, scope.index(compute))
                compute.exprs = retable(compute.exprs, partial(substitute, old=pair, new=joined))


def _variables_read(graph: Graph, compute: Compute) -> Array:
    floats = [table for table in compute.reads if graph.elements.dtype(table) == F32]
    return np.unique(np.concatenate([np.zeros(0, np.int32), *map(graph.elements.variables, floats)]))


def _ordered(scope: list[Statement], carries: Sequence[Carry]) -> list[tuple[list[Statement], bool]]:
    """Sort `scope` so that each recurrence stands together, and after all that feeds it. Gives those groups."""
    if not carries:
        return [([statement], False) for statement in scope]
    import rustworkx

    makers = Locator[int]()
    for n, statement in enumerate(scope):
        for output in statement.outputs:
            makers.define(output, n)
    owners = {carry: makers.holding(carry.next) for carry in carries}
    carried = Locator[Carry]()
    for carry in carries:
        carried.define(carry.elements, carry)
    edges: set[tuple[int, int]] = set()
    for n, statement in enumerate(scope):
        for table in statement.reads:
            edges |= {(maker, n) for maker in makers.holding(table)}
            edges |= {(owner, n) for carry in carried.holding(table) for owner in owners[carry]}

    def digraph(nodes: Sequence[int], links: set[tuple[int, int]]) -> "rustworkx.PyDiGraph[int, None]":
        result: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
        result.add_nodes_from(nodes)
        result.add_edges_from_no_data(sorted(links))
        return result

    components = sorted(map(sorted, rustworkx.strongly_connected_components(digraph(range(len(scope)), edges))))
    component_of = {n: c for c, members in enumerate(components) for n in members}
    between = {(component_of[a], component_of[b]) for a, b in edges if component_of[a] != component_of[b]}
    key: Callable[[int], str] = "{:09}".format
    order = rustworkx.lexicographical_topological_sort(digraph(range(len(components)), between), key)
    owning = {owner for found in owners.values() for owner in found}
    groups = [([scope[n] for n in components[c]], not owning.isdisjoint(components[c])) for c in order]
    scope[:] = [statement for group, _ in groups for statement in group]
    return groups
