"""dfc-vectorize"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.analysis.reader import read_graph
from dfc.dialects import stream
from dfc.dialects.la.training import update_of
from dfc.dialects.locations import describe
from dfc.passes.entries import build_entries
from dfc.passes.vectorize.kinds import vectorize_by_kind
from dfc.support.errors import SourceError


@dataclass(frozen=True)
class VectorizePass(ModulePass):
    """Turns each task into loops over vectors, as the `unroll` of its nests says. Constants are repacked to match.

    Of AI Engine tasks that differ only in their data, one gets the code, and the others are `like` it.
    An `la.update` becomes entry points on the arrays that the tasks chose.
    """

    name = "dfc-vectorize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        vectorize(op)


def vectorize(module: ModuleOp) -> None:
    target, trains = stream.target_of(module), update_of(module) is not None

    def one(task: stream.TaskOp) -> None:
        graph = read_graph(task.body.block)
        for compute in graph.computes():
            if not compute.unroll:
                raise SourceError("la.generic needs `unroll` inside a task", describe(compute.location))
        if target.kind == "aie":
            from dfc.passes.vectorize.aie import task as aie_task
            from dfc.passes.vectorize.aie.overlapped import OverlappedTask

            kind = OverlappedTask if task.overlapped else aie_task.CoreTask
            aie_task.vectorize_task(task, graph, kind, trains)
        else:
            from dfc.passes.vectorize.hls import task as hls_task

            hls_task.vectorize_task(task, graph, target)

    tasks = [task for task in stream.tasks_of(module) if not _is_vectorised(task)]
    # Each core has a part of its own in an update, so no two are alike.
    if target.kind == "aie" and not trains:
        vectorize_by_kind(tasks, one)
    else:
        for task in tasks:
            one(task)
    build_entries(module)


def _is_vectorised(task: stream.TaskOp) -> bool:
    return task.like is not None or any(op.dialect_name() in ("kernel", "adf", "vitis") for op in task.body.block.ops)
