"""What the targets take for granted in a program that trains, and dfc-differentiate makes sure of."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from dfc.dialects import la
from dfc.dialects.common import int_of, ops_in, require, terminator, users
from dfc.dialects.la.training import is_total
from dfc.dialects.locations import blaming


def check_training(module: ModuleOp) -> None:
    block = module.body.block
    states = ops_in(block, la.StateOp)
    sums = [op for op in states if is_total(op.initial)]
    labels = [op for op in ops_in(block, la.InputOp) if op.role]
    in_training = _following(block, {op.result for op in (*sums, *labels, *ops_in(block, la.FactorOp))})
    sinks = [(op, op.value) for op in ops_in(block, la.OutputOp)] + [(op, op.next) for op in states if op not in sums]
    for op, value in sinks:
        with blaming(op):
            require(value not in in_training, "it depends on a label, la.factor or a total, which inference lacks")
    for op in sums:
        with blaming(op):
            require(len(users(op.initial, la.StateOp)) == 1, "only one state can start from a total")
            require(op.next in _following(block, {op.result}), "a total's next value must depend on its present one")


def _following(block: Block, found: set[SSAValue]) -> set[SSAValue]:
    """`found`, to which this adds the values that depend on it within an invocation."""
    for op in block.ops:
        if not isinstance(op, la.GenericOp | la.LoopOp):
            found.update(() if found.isdisjoint(op.operands) else op.results)
            continue
        body, carried = op.body.block, int_of(op.carried) if isinstance(op, la.LoopOp) else 0
        yielded = terminator(body, la.YieldOp).values
        found.update(arg for arg, value in zip(body.args, op.operands, strict=False) if value in found)
        for _ in range(carried + 1):
            _following(body, found)
            found.update(body.args[n] for n in range(carried) if yielded[n] in found)
        found.update(result for result, value in zip(op.results, yielded, strict=True) if value in found)
    return found
