"""dfc-fold"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import Pure

from dfc.dialects import la
from dfc.interpreter.meanings import evaluate


@dataclass(frozen=True)
class FoldPass(ModulePass):
    """Computes whatever depends on constants alone, and removes unused ops. Params are left as they are."""

    name = "dfc-fold"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _fold(op.body.block)


def _fold(block: Block) -> None:
    for op in list(block.ops):
        if isinstance(op, la.LoopOp):
            _fold(op.body.block)
        constants = [value.owner.value.array for value in op.operands if isinstance(value.owner, la.ConstantOp)]
        if op.has_trait(Pure) and not isinstance(op, la.ConstantOp) and len(constants) == len(op.operands):
            folded = [la.ConstantOp(result) for result in evaluate(op, constants)]
            for constant in folded:
                constant.location = op.location
            Rewriter.replace_op(op, folded, [constant.result for constant in folded])
    remove_unused(block)


def remove_unused(block: Block) -> None:
    for op in reversed(list(block.ops)):
        if all(result.first_use is None for result in op.results) and op.has_trait(Pure):
            block.erase_op(op)
