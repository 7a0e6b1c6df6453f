"""Turns `la.update` into entry points, once the step's tasks are vectorised and every array has its layout."""

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr

from dfc.dialects import entry, kernel, la, stream
from dfc.dialects.common import upstream_of
from dfc.dialects.la.training import update_of
from dfc.passes.entries.changes import Changes
from dfc.passes.fold import remove_unused
from dfc.support.names import Names


def build_entries(module: ModuleOp) -> None:
    update = update_of(module)
    if update is None or any(isinstance(op, entry.PointOp) for op in module.walk()):
        return
    if stream.target_of(module).kind == "aie":
        from dfc.passes.entries.aie import add_entries
    else:
        from dfc.passes.entries.hls import add_entries
    changes = Changes(module, update)
    for array in (*changes.loaded, *(share.array for share in (*changes.totals, *changes.factors))):
        _name_after_contents(array)
    for share in (*changes.totals, *changes.factors):
        share.array.operands = []  # an array with no initial value starts as zeros
    for array in changes.loaded:
        array.loaded = UnitAttr()
    for task in stream.tasks_of(module):
        remove_unused(task.body.block)
    add_entries(module, changes)


def _name_after_contents(array: kernel.ArrayOp) -> None:
    """A host's author must find each param in the code. The prefix keeps a user's name from being a word of C++."""
    for op in upstream_of([array]):
        if isinstance(op, la.ParamOp | la.TotalOp | la.FactorOp):
            name = op.port.data if isinstance(op, la.ParamOp) else op.label.data if isinstance(op, la.TotalOp) else ""
            array.label = StringAttr(Names().claim(f"{op.name.removeprefix('la.')}_{name}"))
            return
