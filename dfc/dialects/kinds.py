"""AI Engine tasks that run the same code on other data.

One task of each kind, its model, holds the code. The others are `like` it, and hold only declarations: their own
arrays, in the model's order, and one access to each of their channels, in the order in which the model first uses them.
"""

from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from dfc.dialects import adf, kernel, la, stream
from dfc.dialects.common import I32, dtype_of, ops_in, require, users
from dfc.dialects.locations import blaming

_DECLARATIONS = (la.ConstantOp, la.ReindexOp, kernel.ArrayOp, stream.BindOp, adf.AcquireOp, adf.StackOp)


def first_accesses(task: stream.TaskOp) -> list[stream.Access]:
    found: dict[SSAValue, stream.Access] = {}
    for access in stream.accesses_in(task):
        found.setdefault(access.operands[0], access)
    return list(found.values())


def _arrays(task: stream.TaskOp) -> list[kernel.ArrayOp]:
    return ops_in(task.body.block, kernel.ArrayOp)


def channel_form(channel: stream.ChannelOp, writes: bool) -> tuple[object, ...]:
    """All that a task's code can depend on in a channel. A stream to the host needs TLAST."""
    marks = writes and channel.kind.data == "stream" and None in channel.readers
    return channel.kind.data, channel.result.type, writes, marks


class Kinds:
    def __init__(self, module: ModuleOp) -> None:
        tasks = stream.tasks_of(module)
        models = {task.label: task for task in tasks if task.like is None}
        self.models = {task: task if task.like is None else models[task.like] for task in tasks}
        self.accesses, self.arrays = cache(first_accesses), cache(_arrays)
        self._holdings: dict[stream.TaskOp, list[SSAValue]] = {}

    def counterparts(self, task: stream.TaskOp) -> dict[SSAValue, SSAValue]:
        """For each array and channel of the task's model, the task's own."""
        return dict(zip(self._held_by(self.models[task]), self._held_by(task), strict=True))

    def _held_by(self, task: stream.TaskOp) -> list[SSAValue]:
        if task not in self._holdings:
            channels = [access.operands[0] for access in self.accesses(task)]
            self._holdings[task] = [*(array.result for array in self.arrays(task)), *channels]
        return self._holdings[task]


def check_kinds(module: ModuleOp) -> Kinds:
    tasks = stream.tasks_of(module)
    models, aie = {task.label for task in tasks if task.like is None}, stream.target_of(module).kind == "aie"
    for task in tasks:
        if task.like is not None:
            with blaming(task):
                require(task.like in models, f'no task "{task.like.data}" has code of its own')
                require(aie, "`like` is for the aie target")
    kinds, form = Kinds(module), cache(_form)
    for task, model in kinds.models.items():
        if task is not model:
            with blaming(task):
                for op in task.body.block.ops:
                    require(isinstance(op, _DECLARATIONS), f"a task that is like another cannot hold {op.name}")
                for what, theirs in form(model, kinds).items():
                    require(
                        form(task, kinds)[what] == theirs, f'the {what} differ from those of task "{model.label.data}"'
                    )
                _check_tables(model, kinds.counterparts(task))
    return kinds


def _form(task: stream.TaskOp, kinds: Kinds) -> dict[str, object]:
    return {
        "arrays": [(op.result.type, op.is_stored, op.is_reloadable) for op in kinds.arrays(task)],
        "channels": [
            (*channel_form(op.declaration, op.writes), isinstance(op, adf.AcquireOp) and op.result.type)
            for op in kinds.accesses(task)
        ],
    }


def _check_tables(model: stream.TaskOp, counterparts: dict[SSAValue, SSAValue]) -> None:
    """Addresses are proved in the model alone."""

    def contents(array: SSAValue) -> object:
        initial = array.owner.initial if isinstance(array.owner, kernel.ArrayOp) else None
        return initial.owner.value if initial is not None and isinstance(initial.owner, la.ConstantOp) else None

    for array, own in (pair for pair in counterparts.items() if isinstance(pair[0].owner, kernel.ArrayOp)):
        same = dtype_of(array) != I32 or contents(array) == contents(own) or not users(array, kernel.TableOp)
        require(same, f'a table of addresses differs from that of task "{model.label.data}"')
