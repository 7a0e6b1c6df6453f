"""The nests that add up a training batch's totals, and the weights that each total is for."""

from xdsl.ir import SSAValue

from dfc.analysis.elements import Locator, translate
from dfc.analysis.graph import Compute, Graph
from dfc.passes.entries.changes import rules_of
from dfc.support.arrays import Array


def adders(graph: Graph) -> dict[Compute, Array | None]:
    """Each element-wise nest that makes a total, with the weight that each of its results adjusts, if any."""
    if graph.update is None:
        return {}
    made, found = Locator[Compute](), dict[Compute, Array | None]()
    for nest in graph.computes():
        if nest.reduction is None and len(nest.outputs) == 1:
            made.define(nest.outputs[0], nest)
    tables: dict[SSAValue, Array] = {
        port.param.result: port.elements for port in graph.params if port.param is not None
    }
    rules = [
        (tables[rule.total], None if rule.param is None else tables[rule.param])
        for rule in rules_of(graph.update).values()
    ]
    for state in graph.totals:
        for nest in made.holding(state.next)[:1]:
            summed, found[nest] = translate(nest.outputs[0], state.next, state.initial), None
            for total, param in rules:
                if param is not None and total.min() <= summed.min() <= total.max():
                    found[nest] = translate(summed, total, param)
    return found
