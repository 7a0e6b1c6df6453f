"""dfc-tile"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.analysis.design import DesignModel
from dfc.dialects import host
from dfc.hardware.target import Target
from dfc.passes.size_fifos import size_design
from dfc.passes.tile.given import adopt, target_for
from dfc.passes.tile.search import Search
from dfc.passes.writer import replace_body


@dataclass(frozen=True)
class TilePass(ModulePass):
    """Cuts the program into tasks and channels, and unrolls its nests, to meet the goal within the limits.

    The options are those of `dfc compile`. A nest that already has `unroll` keeps it.

    The search vectorises and places its candidates to time them. With `finish`, that work is kept and the FIFOs are
    sized, which leaves nothing for the later passes to do.
    A design that comes as tasks, as an AIEBLAS spec does, only gets its target.
    """

    name = "dfc-tile"

    target: str
    device: str | None = None
    goal: str | None = None
    clock: int | float | None = None
    max_tiles: int | None = None
    max_dsp: int | None = None
    max_interval: int | None = None
    max_utilisation: int | None = None
    vitis: str | float | None = None
    finish: bool = False

    def target_of(self, module: ModuleOp) -> Target:
        options = {key: value for key, value in vars(self).items() if key not in ("target", "finish")}
        return target_for(module, kind=self.target, **options)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.tile(op)

    def tile(self, module: ModuleOp) -> DesignModel | None:
        """With `finish`, gives the design's timing model."""
        target = self.target_of(module)
        if host.comes_as_tasks(module):
            return adopt(module, target, self.finish)
        search = Search(module, target)
        best = search.best()
        if not self.finish:
            replace_body(module, search.tiled(best.graph, best.candidate).body.detach_block(0))
            return None
        model = best.model
        replace_body(module, model.module.body.detach_block(0))
        model.module = module
        size_design(model)
        return model
