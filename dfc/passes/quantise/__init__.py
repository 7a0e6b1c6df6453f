"""dfc-quantise"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.analysis.graph import Graph
from dfc.analysis.reader import read_graph
from dfc.dialects import la
from dfc.passes.fuse.liveness import prune
from dfc.passes.fuse.merge import merge
from dfc.passes.quantise.calibration import SampleRun, Seen
from dfc.passes.quantise.program import Rewriter
from dfc.passes.writer import write_graph
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.rounding import ROUNDINGS


@dataclass(frozen=True)
class QuantisePass(ModulePass):
    """Makes integer datapaths of a quantised program, for an FPGA. It takes fused nests.

    Scales, offsets and limits move through linear operations and pooling into the next quantiser, and the host converts
    at the ports. What has no integer form stays in float, as does a program that is being trained.
    """

    name = "dfc-quantise"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if any(isinstance(inner, la.MapOp) and inner.function.data in ROUNDINGS for inner in op.walk()):
            graph = read_graph(op.body.block)
            if graph.update is None:
                _rewrite(graph, op, None, {})


def _rewrite(graph: Graph, module: ModuleOp, bits: int | None, seen: Mapping[object, Seen]) -> None:
    Rewriter(graph, bits, seen).run()
    for step in (prune, merge, prune):
        step(graph)
    write_graph(graph, module)


def to_fixed_point(module: ModuleOp, bits: int, samples: Mapping[str, Array]) -> dict[str, Any]:
    """Leave no float in a program of fused nests. Gives the error of each output on the samples, for the report."""
    graph = read_graph(module.body.block)
    if graph.params:
        what = "training" if graph.update else f"the param '{graph.params[0].name}'"
        raise SourceError(f"--bits picks its formats from fixed weights, so it cannot be used with {what}")
    before = SampleRun(graph, samples)
    for name, values in before.outputs.items():
        if not np.isfinite(values).all():
            raise SourceError(f"output '{name}' is not finite on the calibration samples")
    _rewrite(graph, module, bits, before.seen)
    after = SampleRun(read_graph(module.body.block), samples).outputs
    errors = [
        {
            "output": name,
            "largest_error": float(np.abs(after[name] - values).max()),
            "rms_error": float(np.sqrt(np.mean((after[name] - values) ** 2))),
            "largest_value": float(np.abs(values).max()),
        }
        for name, values in before.outputs.items()
    ]
    return {"bits": bits, "samples": min(map(len, samples.values())), "errors": errors}
