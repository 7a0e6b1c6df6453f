"""Whether each nest gets a process of its own on an FPGA, or nests take turns in one."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from dfc.analysis.graph import Graph
from dfc.hardware.target import Target
from dfc.passes.tile.hls.mapping import folded, hls_candidates
from dfc.passes.tile.normalise import Unit, normalise
from dfc.passes.tile.plan import Tangle
from dfc.passes.tile.ranking import Trial, choose, excesses, overshoot
from dfc.passes.tile.search import Search
from dfc.support.errors import FitError

_LONG, _FOLDING_GAIN = 1000, 1.25
"""From so many cycles on, layers that take turns on all the multipliers are tried, if they promise this gain."""


def best_design(search: Search, target: Target, unrolled: bool = False) -> Trial:
    """If the tasks cannot be wired together, tries again with loops unrolled."""
    graph = search.graph(unrolled)
    units = normalise(graph, forks=False)
    try:
        best = search.best_of(target, graph, hls_candidates(graph, units, target))
    except FitError as error:
        if isinstance(error, Tangle) and unrolled != search.unrollings[-1]:
            return best_design(search, target, unrolled=True)
        if graph.update is not None:
            raise
        return _folded_to_fit(search, target, graph, units, error)
    time, floor = attrgetter("latency" if target.goal == "latency" else "interval"), search.least_interval
    may_fold = target.goal != "area" and graph.update is None and not graph.loops
    if may_fold and _LONG <= floor < time(best.figures) / _FOLDING_GAIN**2:
        candidates = hls_candidates(graph, folded(units, len(units)), target)
        faster = [each for each in candidates if _FOLDING_GAIN * time(each.estimate) < time(best.figures)]
        with suppress(FitError):
            return choose([best, search.best_of(target, graph, faster)], lambda trial: trial.figures, target)
    return best


def _folded_to_fit(search: Search, target: Target, graph: Graph, units: Sequence[Unit], failure: FitError) -> Trial:
    """Ever more nests go into one process, down to one multiplier for all."""
    fewest, count = len(folded(units, len(units) or 1)), 1
    while len(folded(units, count)) > fewest:
        count *= 2
        candidates = hls_candidates(graph, folded(units, count), target)
        nearest = min(candidates, key=lambda candidate: overshoot(candidate.estimate, target))
        if "interval" in (passed := excesses(nearest.estimate, target)):
            break
        if not passed or len(folded(units, count)) == fewest:
            try:
                return search.best_of(target, graph, candidates)
            except FitError as error:
                failure = error
    raise failure
