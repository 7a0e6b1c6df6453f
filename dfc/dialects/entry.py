"""The `entry` dialect: what a design that trains does on the host's command, besides its step.

Entry points run one at a time, before or after the invocations of a batch, on the arrays that the step uses.
"""

from xdsl.dialects.builtin import ModuleOp, StringAttr, VectorType
from xdsl.ir import Block, Dialect, Operation, Region, SSAValue
from xdsl.irdl import operand_def, prop_def, region_def, result_def, traits_def
from xdsl.traits import NoTerminator, Pure

from dfc.dialects.common import F32, I32, ancestor, require, require_types, vector
from dfc.dialects.definition import DfcOp, op_definition
from dfc.hardware.devices import LANES
from dfc.support.training import Mode

POINTS: dict[str, Mode | None] = {
    "command": None,
    "load_settings": Mode.LOAD_SETTINGS,
    "load_weights": Mode.LOAD_WEIGHTS,
    "start": Mode.TRAIN,
    "update": Mode.TRAIN,
    "save_weights": Mode.SAVE_WEIGHTS,
    "reply": None,
}
"""In the order that they run, each with the flag that asks for it. The invocations come before the update."""
AFTER_THE_STEP = ("update", "save_weights", "reply")
IN_HLS = ("start", "update")
ARGUMENTS = {"rate": F32, "count": I32}


@op_definition
class PointOp(DfcOp):
    """An entry point. In an AI Engine task it is that core's part; in HLS it stands in the module, and holds tasks.

    entry.point "update" { ... }
    """

    name = "entry.point"
    label = prop_def(StringAttr)
    body = region_def("single_block")
    assembly_format = "$label attr-dict-with-keyword $body"
    traits = traits_def(NoTerminator())

    def __init__(self, label: str, body: Block) -> None:
        super().__init__(properties={"label": StringAttr(label)}, regions=[Region(body)])

    def verify_(self) -> None:
        require(self.label.data in POINTS, f"an entry point is one of {', '.join(POINTS)}")
        parent = self.parent_op()
        if isinstance(parent, ModuleOp):
            tasks = all(op.name == "stream.task" for op in self.body.block.ops)
            require(
                tasks and self.label.data in IN_HLS, 'outside a task, only "start" and "update" stand, and hold tasks'
            )
        else:
            require(parent and parent.name == "stream.task", "an entry point must stand directly in a task")


def point_of(op: Operation) -> str | None:
    """The entry point that `op` belongs to; None is the step."""
    point = ancestor(op, PointOp)
    return None if point is None else point.label.data


@op_definition
class ArgumentOp(DfcOp):
    """In an HLS entry point: the learning `rate`, or the `count` of invocations in the batch.

    %rate = entry.argument "rate" : vector<1xf32>
    """

    name = "entry.argument"
    label = prop_def(StringAttr)
    result = result_def(VectorType)
    assembly_format = "$label attr-dict `:` type($result)"
    traits = traits_def(Pure())

    def __init__(self, label: str) -> None:
        super().__init__(properties={"label": StringAttr(label)}, result_types=[vector(1, ARGUMENTS[label])])

    def verify_(self) -> None:
        require(self.label.data in ARGUMENTS, f"an argument is {' or '.join(ARGUMENTS)}")
        require(point_of(self) in IN_HLS, "this op must stand in an entry point")
        require_types([self.result], [vector(1, ARGUMENTS[self.label.data])], "the result")


@op_definition
class ReportOp(DfcOp):
    """In an HLS update: gives the host the batch's loss. `entry.report %loss`"""

    name = "entry.report"
    value = operand_def(vector(1))
    assembly_format = "$value attr-dict"

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value])

    def verify_(self) -> None:
        require(point_of(self) == "update", "this op must stand in the update")


@op_definition
class CommandOp(DfcOp):
    """On an AI Engine: obeys a beat whose first lanes are the mode, the count and the rate. `entry.command %beat`"""

    name = "entry.command"
    value = operand_def(vector(LANES))
    assembly_format = "$value attr-dict"

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value])

    def verify_(self) -> None:
        require(point_of(self) == "command", 'this op must stand in the entry point "command"')


DIALECT = Dialect("entry", [PointOp, ArgumentOp, ReportOp, CommandOp])
