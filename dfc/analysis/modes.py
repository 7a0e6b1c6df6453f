"""Which tasks and channels of an HLS design that trains can rest, unless the host asks for training or for layers."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from dfc.analysis.update import lent_arrays
from dfc.dialects import kernel, la, stream
from dfc.dialects.common import OpT, ops_in
from dfc.dialects.locations import describe
from dfc.support.errors import SourceError
from dfc.support.training import Mode

Need = Mode | None
"""Any of these flags asks for it; None is always."""


def needs(module: ModuleOp) -> dict[stream.TaskOp | stream.ChannelOp, Need]:
    found: dict[stream.TaskOp | stream.ChannelOp, Need] = {}
    block = module.body.block
    for output in ops_in(block, la.OutputOp):
        for receive in _behind(output.value, stream.ReceiveOp):
            need = None if output.role is None else Mode.LAYERS
            found[receive.declaration] = _either(need, found.get(receive.declaration, need))
    for task in reversed(stream.tasks_of(module)):
        accesses, need = stream.accesses_in(task), Mode(0)
        for access in accesses:
            need = _either(need, found.get(access.declaration)) if access.writes else need
        lent = {array.result for array in lent_arrays(task) if array.loaded is None}
        if any(isinstance(op, kernel.Write) and op.target in lent for op in task.walk()):
            if need not in (Mode(0), Mode.TRAIN):
                raise SourceError("a task that adds to a total cannot also make an output", describe(task.location))
            need = Mode.TRAIN
        found[task] = need
        found |= {access.declaration: need for access in accesses if not access.writes}
    for send in ops_in(block, stream.SendOp):
        if all(port.role is not None for port in _behind(send.value, la.InputOp)):
            found[send.declaration] = Mode.TRAIN
    return found


def _either(a: Need, b: Need) -> Need:
    return None if a is None or b is None else a | b


def _behind(value: SSAValue, kind: type[OpT]) -> list[OpT]:
    """The ops of this kind that `value` is a view of."""
    op = value.owner
    if isinstance(op, la.MovementOp):
        return [source for operand in op.operands for source in _behind(operand, kind)]
    return [op] if isinstance(op, kind) else []
