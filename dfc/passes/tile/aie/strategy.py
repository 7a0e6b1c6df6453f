"""Which of the AI Engine's mappers get to propose designs for a program."""

from contextlib import suppress
from itertools import product

from dfc.analysis.design import ProgramTooLong
from dfc.analysis.graph import Graph
from dfc.hardware.devices import CORE_STREAMS
from dfc.hardware.target import Target
from dfc.passes.tile.aie.blocks import block_candidates
from dfc.passes.tile.aie.blocks.bulk import may_have_bulk
from dfc.passes.tile.aie.image_mapping import has_images, image_candidates
from dfc.passes.tile.aie.long_nests import cut_long_nests
from dfc.passes.tile.aie.mapping import aie_candidates
from dfc.passes.tile.aie.pipelines import has_stages, pipeline_candidates, suits_grids
from dfc.passes.tile.aie.training import training_candidates
from dfc.passes.tile.normalise import limit_sources, normalise
from dfc.passes.tile.plan import Candidate, Tangle
from dfc.passes.tile.ranking import Trial, choose
from dfc.passes.tile.search import Search
from dfc.support.errors import FitError

_NEAR_THE_FLOOR = 1.25


def best_design(search: Search, target: Target) -> Trial:
    """Bands of cores are searched apart from grids, whose estimates are far too hopeful for a transform."""
    graph = search.graph()
    if not has_stages(graph):
        return _on_grids(search, target, graph)
    try:
        staged = search.graph()
        best = search.best_of(target, staged, pipeline_candidates(staged, target))
    except FitError as error:
        if not (isinstance(error, Tangle) or suits_grids(graph, alone=True)):
            raise
        return _on_grids(search, target, graph)
    settled = target.goal == "throughput" and best.figures.interval < _NEAR_THE_FLOOR * search.least_interval
    if suits_grids(graph, alone=False) and not settled:
        with suppress(FitError):
            return choose([best, _on_grids(search, target, graph)], lambda trial: trial.figures, target)
    return best


def _on_grids(search: Search, target: Target, graph: Graph) -> Trial:
    """If a core would need too many ports or too much code, tries each nest apart, and then with loops unrolled."""

    def attempt(unrolled: bool, apart: bool) -> Trial:
        own = search.graph(unrolled) if unrolled or apart else graph
        return search.best_of(target, own, _candidates(search, target, own, apart))

    *earlier, last = product(search.unrollings, (False, True))
    for way in earlier:
        with suppress(Tangle, ProgramTooLong):
            return attempt(*way)
    return attempt(*last)


def _candidates(search: Search, target: Target, graph: Graph, apart: bool) -> list[Candidate]:
    if graph.update is not None and not (apart or graph.loops):
        normalise(graph, forks=True)
        return training_candidates(graph, target)
    blocks = block_candidates(search.graph(), target) if may_have_bulk(graph) and not apart else []
    if apart:
        cut_long_nests(graph)
        normalise(graph, forks=True)  # so that the copies at the edges are limited too
        limit_sources(graph, CORE_STREAMS)
    units = normalise(graph, forks=True)
    if has_images(graph, units):
        return image_candidates(graph, units, target, apart)
    return blocks + aie_candidates(graph, units, target, apart)
