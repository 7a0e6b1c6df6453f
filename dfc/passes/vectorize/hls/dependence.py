"""Tells Vitis HLS how far apart a pipeline's accesses to one row are. It assumes the worst where it cannot tell."""

from xdsl.ir import SSAValue

from dfc.dialects import kernel, vitis
from dfc.dialects.common import ops_in, shape_of


def promise_distances(pipeline: vitis.PipelineOp) -> None:
    """For each array of several rows that is read and then written in a step."""
    block, loaded, rewritten = pipeline.body.block, set[SSAValue](), dict[SSAValue, None]()
    for op in pipeline.walk():
        if isinstance(op, kernel.LoadOp):
            loaded.add(op.array)
        elif isinstance(op, kernel.StoreOp) and op.array in loaded and shape_of(op.array)[0] > 1:
            rewritten[op.array] = None
    promised, control = {op.array for op in ops_in(block, vitis.DependenceOp)}, pipeline.control()
    for array in (array for array in rewritten if array not in promised):
        if (distance := pipeline.reuse_distance(array, control, runs=2)) is not None:
            promise = vitis.DependenceOp(array, distance)
            promise.location = pipeline.location
            block.add_op(promise)
