"""Really vectorises, places and times the most promising mappings, and keeps the best."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from operator import attrgetter

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block

from dfc.analysis.design import DesignModel
from dfc.analysis.graph import Graph
from dfc.analysis.reader import read_graph
from dfc.dialects import stream
from dfc.dialects.common import ints, ops_in
from dfc.hardware.devices import CORE_STREAMS
from dfc.hardware.fifo_sizing import QUICK
from dfc.hardware.target import Target
from dfc.passes.fold import FoldPass
from dfc.passes.size_fifos import size_design
from dfc.passes.tile.aie.blocks import block_candidates
from dfc.passes.tile.aie.blocks.bulk import may_have_bulk
from dfc.passes.tile.aie.image_mapping import has_images, image_candidates
from dfc.passes.tile.aie.mapping import aie_candidates
from dfc.passes.tile.aie.pipelines import has_stages, pipeline_candidates, suits_grids
from dfc.passes.tile.aie.training import training_candidates
from dfc.passes.tile.floors import floors, weight_bytes
from dfc.passes.tile.hls.lookups import read_tables
from dfc.passes.tile.hls.mapping import folded, hls_candidates
from dfc.passes.tile.network import write_network
from dfc.passes.tile.normalise import Unit, limit_sources, normalise
from dfc.passes.tile.plan import Candidate, Tangle
from dfc.passes.tile.ranking import Trial, area, choose, excesses, next_candidate, overshoot, refusal
from dfc.passes.tile.room import BRAM18_BYTES, room
from dfc.passes.vectorize import vectorize
from dfc.passes.writer import write_graph
from dfc.support.errors import FitError, SourceError

_TRIALS, _TRIAL_OPS = 6, 28_000
"""Once a design fits, the search stops before it would pass either."""
_MOST_TRIALS, _MOST_OPS = 24, 120_000
_OPS_OF_A_COPY = 45
"""A task that is like another has next to no ops, but takes as long to write, place and time as this many."""
_RULED_OUT = 1.2
_NEAR_THE_FLOOR = 1.25
_LONG, _FOLDING_GAIN = 1000, 1.25
"""From so many cycles on, layers that take turns on all the multipliers are tried, if they promise this gain."""
_MOST_UNROLLED_NESTS = 128


def _unrolled(block: Block) -> Graph:
    """The first trip of a loop may start from constants, which must not pass for params."""
    module = ModuleOp([])
    write_graph(read_graph(block, unrolls=True), module)
    FoldPass().apply(Context(), module)
    return read_graph(module.body.block)


def placed(module: ModuleOp) -> DesignModel:
    """Places a vectorised design, if its target calls for that."""
    if stream.target_of(module).kind == "aie":
        from dfc.passes.place import place_design

        place_design(module)
    return DesignModel(module)


class Search:
    def __init__(self, module: ModuleOp, target: Target) -> None:
        self.target, self._block, self._graph = target, module.body.block, read_graph(module.body.block)
        if not self._graph.outputs:
            raise SourceError("the program has no output")
        self._check_weights()
        self._read_tables()
        self._floors = floors(self._graph, target)
        self._ops, self._units = 0, list[Unit]()

    def _check_weights(self) -> None:
        needed, (size, clause) = weight_bytes(self._graph), room(self.target)
        self._crowding = f"; the weights alone take {needed:,} of {size:,} bytes" * (2 * needed > size)
        if needed > size:
            raise FitError(f"the weights take {needed:,} bytes, but {clause}")

    def _read_tables(self) -> None:
        if self.target.kind == "hls":
            read_tables(self._graph, self.target.budget["bram18"] * BRAM18_BYTES // 8)  # half of the block RAM

    def tiled(self, candidate: Candidate) -> ModuleOp:
        module = write_network(self._graph, candidate.plan(), self.target)
        ops_in(module.body.block, stream.TargetOp)[0].floor = ints(self._floors)
        return module

    def trial(self, candidate: Candidate) -> Trial:
        """Raises FitError if the design cannot be built."""
        module = self.tiled(candidate)
        vectorize(module)
        copies = sum(task.like is not None for task in stream.tasks_of(module))
        self._ops += sum(1 for _ in module.walk()) + _OPS_OF_A_COPY * copies
        model = placed(module)
        sized = [channel for channel in model.channels if channel.depths is None]
        size_design(model, QUICK)
        figures = model.figures()
        for channel in sized:
            channel.depths = channel.fifos = None
        return Trial(candidate, figures, model)

    def best(self) -> Trial:
        """Estimates can rule out a design that meets --max-interval, so search without it before refusing."""
        target = self.target
        try:
            return self._fitted(target)
        except FitError:
            if target.max_interval is None or target.max_interval < self._floors[1]:
                raise
            for goal in ("throughput", "latency"):
                self._graph, self._ops = read_graph(self._block), 0
                with suppress(FitError):
                    trial = self._wired(replace(target, goal=goal, max_interval=None))
                    if not excesses(trial.figures, target):
                        return trial
            raise

    def _fitted(self, target: Target) -> Trial:
        """On an FPGA that is too small for a process for each nest, or is ill used so, nests share processes."""
        if target.kind != "hls" or self._graph.update is not None:
            return self._wired(target)
        try:
            best = self._wired(target)
        except FitError as error:
            return self._folded(target, error)
        time, floor = attrgetter("latency" if target.goal == "latency" else "interval"), self._floors[1]
        if target.goal != "area" and not self._graph.loops and _LONG <= floor < time(best.figures) / _FOLDING_GAIN**2:
            candidates = hls_candidates(self._graph, folded(self._units, len(self._units)), target)
            faster = [each for each in candidates if _FOLDING_GAIN * time(each.estimate) < time(best.figures)]
            with suppress(FitError):
                return choose([best, self._best(target, faster)], lambda trial: trial.figures, target)
        return best

    def _folded(self, target: Target, failure: FitError) -> Trial:
        """Ever more nests go into one process, down to one multiplier for all."""
        units = self._units
        fewest, count = len(folded(units, len(units) or 1)), 1
        while len(folded(units, count)) > fewest:
            count, self._ops = 2 * count, 0
            candidates = hls_candidates(self._graph, folded(units, count), target)
            nearest = min(candidates, key=lambda candidate: overshoot(candidate.estimate, target))
            if "interval" in (passed := excesses(nearest.estimate, target)):
                break
            if not passed or len(folded(units, count)) == fewest:
                try:
                    return self._best(target, candidates)
                except FitError as error:
                    failure = error
        raise failure

    def _wired(self, target: Target) -> Trial:
        """Bands of cores are searched apart from grids, whose estimates are far too hopeful for a transform."""
        if target.kind != "aie" or not has_stages(self._graph):
            return self._untangled(target)
        try:
            best = self._best(target, pipeline_candidates(read_graph(self._block), target))
        except FitError as error:
            if not (isinstance(error, Tangle) or suits_grids(self._graph, alone=True)):
                raise
            self._ops = 0
            return self._untangled(target)
        settled = target.goal == "throughput" and best.figures.interval < _NEAR_THE_FLOOR * self._floors[1]
        if suits_grids(self._graph, alone=False) and not settled:
            self._ops = 0
            with suppress(FitError):
                return choose([best, self._untangled(target)], lambda trial: trial.figures, target)
        return best

    def _untangled(self, target: Target) -> Trial:
        """If the tasks cannot be wired together, tries again with each nest apart, and then with loops unrolled."""
        aie, loops = target.kind == "aie", self._graph.loops
        short = 0 < sum(loop.trips * max(len(loop.body), 1) for loop in loops) <= _MOST_UNROLLED_NESTS
        *attempts, last = product((False, True)[: 1 + short], (False, True)[: 1 + aie])
        for unrolled, apart in attempts:
            with suppress(Tangle):
                return self._best(target, self._candidates(target, unrolled, apart))
        return self._best(target, self._candidates(target, *last))

    def _candidates(self, target: Target, unrolled: bool, apart: bool) -> list[Candidate]:
        if unrolled or apart:
            self._graph = _unrolled(self._block) if unrolled else read_graph(self._block)
        graph = self._graph
        if target.kind == "hls":
            self._read_tables()
            self._units = normalise(graph, forks=False)
            return hls_candidates(graph, self._units, target)
        if graph.update is not None and not (apart or graph.loops):
            normalise(graph, forks=True)
            return training_candidates(graph, target)
        blocks = block_candidates(read_graph(self._block), target) if may_have_bulk(graph) and not apart else []
        if apart:
            normalise(graph, forks=True)  # so that the copies at the edges are limited too
            limit_sources(graph, CORE_STREAMS)
        units = normalise(graph, forks=True)
        if has_images(graph, units):
            return image_candidates(graph, units, target, apart)
        return blocks + aie_candidates(graph, units, target, apart)

    def _best(self, target: Target, left: list[Candidate]) -> Trial:
        trials = list[Trial]()
        failure = FitError("a nest's operands or results exceed what a core can reach, however it is split")
        for count in range(_MOST_TRIALS):
            fitting = [trial for trial in trials if not excesses(trial.figures, target)]
            enough = fitting and (count >= _TRIALS or self._ops * (1 + 1 / len(trials)) > _TRIAL_OPS)
            spent = trials and self._ops > _MOST_OPS
            if enough or spent or not left or (candidate := next_candidate(target, left, trials, fitting)) is None:
                break
            left.remove(candidate)
            try:
                trials.append(self.trial(candidate))
            except FitError as error:
                failure = error
                if self._graph.update is not None:  # these fail by their cuts, whatever their size
                    continue
                # Designs of about this size will mostly fail in the same way, so each failure rules out more.
                reach, size = _RULED_OUT ** (count - len(trials)), area(candidate.estimate, target)
                left = [other for other in left if not 1 / reach < area(other.estimate, target) / size < reach]
        if fitting := [trial for trial in trials if not excesses(trial.figures, target)]:
            return choose(fitting, lambda trial: trial.figures, target)
        if not trials:
            raise type(failure)(f"no design fits the {target.device}: {failure.message}{self._crowding}")
        raise refusal(min((trial.figures for trial in trials), key=lambda figures: overshoot(figures, target)), target)
