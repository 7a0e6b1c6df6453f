"""Really vectorises, places and times the most promising mappings, and keeps the best.

Each target has a strategy, which decides which of its mappers to ask for candidates.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.design import DesignModel
from dfc.analysis.graph import Graph
from dfc.analysis.reader import read_graph
from dfc.dialects import stream
from dfc.dialects.common import ints, ops_in, ops_under
from dfc.hardware.fifo_sizing import QUICK
from dfc.hardware.target import Target
from dfc.passes.fold import FoldPass
from dfc.passes.size_fifos import size_design
from dfc.passes.tile.floors import floors, weight_bytes
from dfc.passes.tile.network import write_network
from dfc.passes.tile.plan import Candidate
from dfc.passes.tile.ranking import FarTooLarge, Trial, area, choose, excesses, next_candidate, overshoot, refusal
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
_MOST_UNROLLED_NESTS = 128


def placed(module: ModuleOp) -> DesignModel:
    """Places a vectorised design, if its target calls for that."""
    if stream.target_of(module).kind != "aie":
        return DesignModel(module)
    from dfc.passes.place import place_design

    return place_design(module)


class Search:
    def __init__(self, module: ModuleOp, target: Target) -> None:
        self.target, self._block, graph = target, module.body.block, read_graph(module.body.block)
        if not graph.outputs:
            raise SourceError("the program has no output")
        needed, (size, clause) = weight_bytes(graph), room(target)
        if needed > size:
            raise FitError(f"the weights take {needed:,} bytes, but {clause}")
        self._crowding = f"; the weights alone take {needed:,} of {size:,} bytes" * (2 * needed > size)
        self._unused = [self._with_tables(graph)]
        self._floors = floors(graph, target)
        self.least_interval = self._floors[1]
        short = 0 < sum(loop.trips * max(len(loop.body), 1) for loop in graph.loops) <= _MOST_UNROLLED_NESTS
        self.unrollings = (False, True)[: 1 + short]
        """The values of `unrolled` that are worth trying, in order."""

    def graph(self, unrolled: bool = False) -> Graph:
        """The program, for a mapper to change as it likes."""
        if not unrolled:
            return self._unused.pop() if self._unused else self._with_tables(read_graph(self._block))
        module = ModuleOp([])
        write_graph(read_graph(self._block, unrolls=True), module)
        FoldPass().apply(Context(), module)  # a first trip may start from constants, which must not pass for params
        return self._with_tables(read_graph(module.body.block))

    def _with_tables(self, graph: Graph) -> Graph:
        if self.target.kind == "hls":
            from dfc.passes.tile.hls.lookups import read_tables

            read_tables(graph, self.target.budget["bram18"] * BRAM18_BYTES // 8)  # half of the block RAM
        return graph

    def best(self) -> Trial:
        """Estimates can rule out a design that meets --max-interval, so search without it before refusing."""
        target, strategy = self.target, self._strategy()
        try:
            return strategy(self, target)
        except FitError as error:
            if (
                isinstance(error, FarTooLarge)
                or target.max_interval is None
                or target.max_interval < self.least_interval
            ):
                raise
            for goal in ("throughput", "latency"):
                with suppress(FitError):
                    trial = strategy(self, replace(target, goal=goal, max_interval=None))
                    if not excesses(trial.figures, target):
                        return trial
            raise

    def _strategy(self) -> Callable[["Search", Target], Trial]:
        if self.target.kind == "aie":
            from dfc.passes.tile.aie.strategy import best_design
        else:
            from dfc.passes.tile.hls.strategy import best_design
        return best_design

    def best_of(self, target: Target, graph: Graph, candidates: Iterable[Candidate]) -> Trial:
        trials, left, ops = list[Trial](), list(candidates), 0
        failure = FitError("a nest's operands or results exceed what a core can reach, however it is split")
        for count in range(_MOST_TRIALS):
            fitting = [trial for trial in trials if not excesses(trial.figures, target)]
            enough = fitting and (count >= _TRIALS or ops * (1 + 1 / len(trials)) > _TRIAL_OPS)
            spent = trials and ops > _MOST_OPS
            if enough or spent or not left or (candidate := next_candidate(target, left, trials, fitting)) is None:
                break
            left.remove(candidate)
            try:
                module = self.tiled(graph, candidate)
                vectorize(module)
                ops += _effort(module)
                trials.append(_timed(graph, candidate, placed(module)))
            except FitError as error:
                failure = error
                if graph.update is not None:  # these fail by their cuts, whatever their size
                    continue
                # Designs of about this size will mostly fail in the same way, so each failure rules out more.
                left = _unlike(candidate, left, _RULED_OUT ** (count - len(trials)), target)
        if fitting := [trial for trial in trials if not excesses(trial.figures, target)]:
            return choose(fitting, lambda trial: trial.figures, target)
        if not trials:
            raise type(failure)(f"no design fits the {target.device}: {failure.message}{self._crowding}")
        raise refusal(min((trial.figures for trial in trials), key=lambda figures: overshoot(figures, target)), target)

    def tiled(self, graph: Graph, candidate: Candidate) -> ModuleOp:
        module = write_network(graph, candidate.plan(), self.target)
        ops_in(module.body.block, stream.TargetOp)[0].floor = ints(self._floors)
        return module


def _unlike(candidate: Candidate, others: Iterable[Candidate], factor: float, target: Target) -> list[Candidate]:
    size = area(candidate.estimate, target)
    return [other for other in others if not 1 / factor < area(other.estimate, target) / size < factor]


def _effort(module: ModuleOp) -> int:
    copies = sum(task.like is not None for task in stream.tasks_of(module))
    return len(ops_under(module)) + _OPS_OF_A_COPY * copies


def _timed(graph: Graph, candidate: Candidate, model: DesignModel) -> Trial:
    sized = [channel for channel in model.channels if channel.depths is None]
    size_design(model, QUICK)
    figures = model.figures()
    for channel in sized:
        channel.depths = channel.fifos = None
    return Trial(graph, candidate, figures, model)
