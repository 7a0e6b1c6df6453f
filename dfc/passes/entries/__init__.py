"""Turns `la.update` into entry points, once the step's tasks are vectorised and every array has its layout."""

from xdsl.dialects.builtin import ModuleOp, UnitAttr

from dfc.dialects import entry, stream
from dfc.dialects.la.training import update_of
from dfc.passes.entries.changes import Changes
from dfc.passes.fold import remove_unused


def build_entries(module: ModuleOp) -> None:
    update = update_of(module)
    if update is None or any(isinstance(op, entry.PointOp) for op in module.walk()):
        return
    if stream.target_of(module).kind == "aie":
        from dfc.passes.entries.aie import add_entries
    else:
        from dfc.passes.entries.hls import add_entries
    changes = Changes(module, update)
    for share in (*changes.totals, *changes.factors):
        share.array.operands = []  # an array with no initial value starts as zeros
    for array in changes.loaded:
        array.loaded = UnitAttr()
    for task in stream.tasks_of(module):
        remove_unused(task.body.block)
    add_entries(module, changes)
