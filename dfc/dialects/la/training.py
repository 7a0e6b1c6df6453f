"""The `update` entry point, and the storage that it shares with the step.

A batch is any number of invocations, during which the params hold still, and then one update.
"""

from math import prod

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr, TensorType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.irdl import operand_def, prop_def, region_def, result_def, traits_def
from xdsl.traits import HasParent

from dfc.dialects.common import ops_in, producer, require, require_types, shape_of, tensor, terminator, users
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la.core import ReindexOp, YieldOp
from dfc.dialects.la.math import require_floats
from dfc.dialects.la.movement import MovementOp
from dfc.dialects.la.program import ParamOp
from dfc.support.arrays import PAD, Array, Shape, numbered


@op_definition
class TotalOp(DfcOp):
    """Storage that is zero at the start of each batch. A state that starts from it lives in it, for `la.update`.

    %sum = la.total "dw" : tensor<8x4xf32>
    """

    name = "la.total"
    label = prop_def(StringAttr)
    result = result_def(TensorType)
    assembly_format = "$label attr-dict `:` type($result)"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, label: str, shape: Shape) -> None:
        super().__init__(properties={"label": StringAttr(label)}, result_types=[tensor(shape)])

    def verify_(self) -> None:
        require_floats(self.result)
        assert self.parent is not None
        require(ops_in(self.parent, UpdateOp), "a total needs an la.update")


@op_definition
class FactorOp(DfcOp):
    """Minus the learning rate, divided by the number of invocations in the batch.

    Scaling the loss's gradient by it scales every total, so the update has only to add.

    %factor = la.factor : tensor<f32>
    """

    name = "la.factor"
    result = result_def(TensorType)
    assembly_format = "attr-dict `:` type($result)"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self) -> None:
        super().__init__(result_types=[tensor(())])

    def verify_(self) -> None:
        assert self.parent is not None
        require_types([self.result], [tensor(())], "the result")
        require(ops_in(self.parent, UpdateOp), "a factor needs an la.update")


@op_definition
class UpdateOp(DfcOp):
    """The entry point that ends a batch. It gets the number of invocations, and yields the loss.

    Of what lies outside it, it can only read totals and adjust params.

    la.update {
    ^bb0(%count: tensor<f32>):
      la.yield %count : tensor<f32>
    }
    """

    name = "la.update"
    body = region_def("single_block")
    assembly_format = "attr-dict-with-keyword $body"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, body: Block) -> None:
        super().__init__(regions=[Region(body)])

    def verify_(self) -> None:
        block = self.body.block
        assert self.parent is not None
        require(len(ops_in(self.parent, UpdateOp)) == 1, "a program has only one la.update")
        require_types(block.args, [tensor(())], "the count")
        require_types(terminator(block, YieldOp).values, [tensor(())], "the loss")
        for op in block.ops:
            for value in op.operands[isinstance(op, AdjustOp) :]:
                inside = value.owner is block or value.owner.parent is block
                require(inside or isinstance(value.owner, TotalOp), "only totals can be read from outside la.update")


@op_definition
class AdjustOp(DfcOp):
    """Inside `la.update`: adds to a param.

    la.adjust %w by %change : tensor<8x4xf32>, tensor<8x4xf32>
    """

    name = "la.adjust"
    param = operand_def(TensorType)
    change = operand_def(TensorType)
    assembly_format = "$param `by` $change attr-dict `:` type($param) `,` type($change)"
    traits = traits_def(HasParent(UpdateOp))

    def __init__(self, param: SSAValue, change: SSAValue) -> None:
        super().__init__(operands=[param, change])

    def verify_(self) -> None:
        port = producer(self.param, ParamOp).port
        require_types([self.change], [self.param.type], "the change")
        require(len(users(self.param, AdjustOp)) == 1, f"param {port} is adjusted twice")


def is_stored(op: Operation | Block) -> bool:
    """Whether it changes from batch to batch: a total, the factor, or a param that is trained."""
    return isinstance(op, TotalOp | FactorOp) or (isinstance(op, ParamOp) and bool(users(op.result, AdjustOp)))


def is_total(value: SSAValue) -> bool:
    """Whether it is a total, or a view of one."""
    op = value.owner
    return isinstance(op, TotalOp) or (isinstance(op, MovementOp) and any(map(is_total, op.operands)))


def update_of(module: ModuleOp) -> UpdateOp | None:
    return next(iter(ops_in(module.body.block, UpdateOp)), None)


class Storage:
    """Numbers the elements of all that `is_stored`, end to end, to find them again behind any view."""

    def __init__(self, module: ModuleOp) -> None:
        self.size = 0
        self.tables: dict[SSAValue, Array] = {}
        for op in filter(is_stored, module.ops):
            self.tables[op.results[0]] = numbered(shape_of(op.results[0]), self.size)
            self.size += prod(shape_of(op.results[0]))

    def behind(self, value: SSAValue) -> Array:
        """The number of each element of `value`; padding where it is anything else."""
        op = value.owner
        if value in self.tables:
            return self.tables[value]
        if not isinstance(op, MovementOp):
            return np.broadcast_to(np.int32(PAD), shape_of(value))
        tables = [self.behind(operand) for operand in op.operands]
        return op.move(*tables, fill=PAD) if isinstance(op, ReindexOp) else op.move(*tables)
