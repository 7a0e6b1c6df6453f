"""Finds the carried values that a nest can overwrite as it goes, so that they need no second array and no copy."""

from collections.abc import Callable, Sequence

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.graph import Carry, Compute, Graph, Statement
from dfc.hardware.devices import LANES
from dfc.support.arrays import PAD, Array, widened

Result = tuple[Compute, int]


def result_rows(compute: Compute, result: int) -> Array:
    return widened(compute.beats(result), LANES)


def updates_in_place(graph: Graph, rows_of: Callable[[Compute, int], Array] = result_rows) -> dict[Result, Carry]:
    scopes = [(graph.body, graph.states), *((loop.body, loop.carries) for loop in graph.loops)]
    found = (_updates(body, carries, rows_of) for body, carries in scopes if carries)
    return {result: carry for updates in found for result, carry in updates.items()}


def _updates(
    body: Sequence[Statement], carries: Sequence[Carry], rows_of: Callable[[Compute, int], Array]
) -> dict[Result, Carry]:
    makers, carried, found = Locator[Result](), Locator[Carry](), dict[Result, Carry]()
    for carry in carries:
        carried.define(carry.elements, carry)
    reads: dict[Carry, list[tuple[int, Array]]] = {carry: [] for carry in carries}
    for time, tables in enumerate([*(statement.reads for statement in body), [carry.next for carry in carries]]):
        for table in tables:
            for carry in carried.holding(table):
                reads[carry].append((time, table))
    for compute in (statement for statement in body if isinstance(statement, Compute)):
        for n, output in enumerate(compute.outputs):
            makers.define(output, (compute, n))
    for number, carry in enumerate(carries):
        for compute, n in makers.holding(carry.next)[:1]:
            rows, now = rows_of(compute, n), body.index(compute)
            if rows.shape != carry.next.shape or not ((rows == carry.next) | (carry.next == PAD)).all():
                continue
            own = compute.outputs[n].reshape(compute.shape + (1,) * (len(compute.extents) - compute.rank))
            for time, table in (read for read in reads[carry] if read[0] >= now):
                others = carried.owners(table) != number
                successors = rows.ravel()[np.where(others, 0, carried.positions(table))]
                if time > now or not (others | (successors == own)).all():
                    break
            else:
                found.setdefault((compute, n), carry)
    return found
