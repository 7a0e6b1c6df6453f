"""dfc-decompose"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.analysis.reader import read_graph
from dfc.passes.decompose import dsp as dsp  # registers its rules
from dfc.passes.decompose import fft as fft  # registers its rules
from dfc.passes.decompose import rnn as rnn  # registers its rules
from dfc.passes.decompose import spatial as spatial  # registers its rules
from dfc.passes.decompose.la import decompose
from dfc.passes.writer import write_graph


@dataclass(frozen=True)
class DecomposePass(ModulePass):
    """Rewrites every op into the core forms: `la.generic`, `la.reindex`, `la.loop` and state."""

    name = "dfc-decompose"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        write_graph(read_graph(op.body.block, decompose), op)
