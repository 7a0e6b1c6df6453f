"""Times the update of an HLS design, and counts what it adds to the step's resources."""

from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.tasks import summarise
from dfc.dialects import entry, kernel, stream
from dfc.dialects.common import lanes_of, ops_in, shape_of
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_CONTROL, LOOP_OVERHEAD, time_process
from dfc.hardware.hls_storage import Resources, array_cost


def update_tasks(module: ModuleOp) -> list[stream.TaskOp]:
    """With the one that starts a batch."""
    points = ops_in(module.body.block, entry.PointOp)
    return [task for point in points for task in ops_in(point.body.block, stream.TaskOp)]


def lent_arrays(task: stream.TaskOp) -> list[kernel.ArrayOp]:
    """Those of the top function that `task` uses."""
    owners = dict.fromkeys(value.owner for op in task.walk() for value in op.operands)
    return [op for op in owners if isinstance(op, kernel.ArrayOp) and isinstance(op.parent_op(), ModuleOp)]


def time_update(module: ModuleOp, operators: Operators) -> tuple[int, Resources]:
    cycles, resources = 0, Resources()
    for task in update_tasks(module):
        process = time_process(summarise(task, "hls", {}), operators)
        # Leaving the step's region, entering this one and leaving it are each like the call of a loop.
        if entry.point_of(task) == "update":  # the start is over before the first word is accepted
            cycles = max(cycles, process.trace.cycles + 3 * LOOP_OVERHEAD)
        resources += process.resources
        for array in lent_arrays(task):  # counted with the step
            if array.storage is not None and any(
                isinstance(op, kernel.LoadOp) and op.array is array.result for op in task.walk()
            ):
                resources -= array_cost(array.storage.data, shape_of(array.result)[0], lanes_of(array.result), True)
    for array in ops_in(module.body.block, kernel.ArrayOp):
        if array.loaded is not None:  # a loop to load it, and one to read it back
            resources += LOOP_CONTROL + LOOP_CONTROL if array.is_stored else LOOP_CONTROL
    return cycles, resources
