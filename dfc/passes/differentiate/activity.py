"""What depends on the inputs, and what on the weights."""

from collections.abc import Collection, Iterable

from xdsl.dialects.builtin import LocationAttr, NameLoc
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import la, rnn
from dfc.dialects.common import F32, dtype_of, producer
from dfc.dialects.locations import describe
from dfc.passes.differentiate.editor import applies, reads
from dfc.support.errors import SourceError
from dfc.support.rounding import ROUNDINGS


def refusal(location: LocationAttr, reason: str) -> SourceError:
    return SourceError(f"cannot be trained: {reason}", describe(location))


def downstream(block: Block, sources: Iterable[SSAValue]) -> set[SSAValue]:
    """`sources`, and all that is computed from them within one invocation."""
    waiting = list(found := set(sources))
    while waiting:
        for use in waiting.pop().uses:
            user = block.find_ancestor_op_in_block(use.operation)
            waiting += (fresh := set[SSAValue](user.results if user else ()) - found)
            found |= fresh
    return found


def varying(block: Block) -> set[SSAValue]:
    """The values that differ from one sample to the next."""
    return downstream(block, (op.result for op in block.ops if isinstance(op, la.InputOp | la.StateOp)))


def products(block: Block, data: Collection[SSAValue]) -> list[Operation]:
    """The ops that multiply data by weights."""
    kinds = la.MatMulOp | la.ConvOp | rnn.CellOp | rnn.ScanOp
    return [op for op in block.ops if isinstance(op, kinds) and len({value in data for value in op.operands}) == 2]


def sloped(op: Operation) -> list[int]:
    """The operands in which the op may have a slope. In the others it is a step function."""
    if F32 not in map(dtype_of, op.results) or isinstance(op, la.ArgMaxOp | la.QuantiseOp):
        return []
    if applies(op.results[0], *ROUNDINGS):
        return []
    if applies(op.results[0], "if_less"):
        return [2] if _breaks_ties(op) else [2, 3]
    return [0] if isinstance(op, la.LookupOp) else list(range(len(op.operands)))


def _breaks_ties(op: Operation) -> bool:
    """Whether the op's last operand is taken only where the two that it compares are equal, as in a sign."""
    user = op.results[0].get_user_of_unique_use()
    if not isinstance(user, la.MapOp) or user.function.data != "if_less" or user.inputs[3].owner is not op:
        return False
    return all(map(_same, op.operands[:2], (user.inputs[1], user.inputs[0])))


def _same(a: SSAValue, b: SSAValue) -> bool:
    first, second = a.owner, b.owner
    constants = isinstance(first, la.ConstantOp) and isinstance(second, la.ConstantOp) and first.value == second.value
    return a is b or constants


def _slopes(op: Operation) -> list[SSAValue]:
    return list(reads(op)) if op.regions else [op.operands[n] for n in sloped(op)]


def smooth(block: Block, weights: Iterable[SSAValue]) -> set[SSAValue]:
    """The values that have a slope in some of `weights`."""
    found = set(weights)
    for op in block.ops:
        if not found.isdisjoint(_slopes(op)):
            found.update(op.results)
    return found


def upstream(ends: Iterable[SSAValue], through_steps: bool) -> set[SSAValue]:
    waiting = list(found := set(ends))
    while waiting:
        op = producer(waiting.pop(), Operation)
        waiting += (fresh := set(reads(op) if through_steps else _slopes(op)) - found)
        found |= fresh
    return found


def check_no_memory(block: Block, weights: Collection[SSAValue]) -> None:
    touched = downstream(block, weights)
    for op in block.ops:
        if isinstance(op, la.StateOp) and (op.initial in touched or op.next in touched):
            reason = f"state {op.label} depends on a weight, and no gradient passes between invocations"
            raise refusal(op.location, f"{reason}; make the state an input")


def check_reached(block: Block, weights: Iterable[la.ParamOp], outputs: Collection[SSAValue]) -> None:
    """Refuse a weight that the outputs depend on only through a step function."""
    needed, reached = upstream(outputs, through_steps=True), upstream(outputs, through_steps=False)
    for weight in weights:
        if weight.result in needed and weight.result not in reached:
            slopes = smooth(block, [weight.result])
            steps = (op for op in block.ops if not slopes.isdisjoint(reads(op)) and slopes.isdisjoint(op.results))
            step = next((op for op in steps if not needed.isdisjoint(op.results)), weight)
            name = weight.port.data
            if isinstance(step, la.QuantiseOp):
                raise refusal(step.location, f"no gradient passes this quantiser to '{name}'; train the float model")
            reason = f"this is a step function, so no gradient reaches '{name}'"
            raise refusal(step.location, f"{reason}; remove it, or --freeze that weight")


def check_not_baked(block: Block) -> None:
    """Refuse a layer of an ONNX model whose weights could not be made params, which would silently stay as they are."""
    data = varying(block)
    for op in products(block, data):
        for operand in (value for value in op.operands if value not in data and isinstance(op.location, NameLoc)):
            owners = [value.owner for value in upstream([operand], through_steps=True)]
            params = [owner.value.array.size for owner in owners if isinstance(owner, la.ParamOp)]
            arrays = [owner.value.array for owner in owners if isinstance(owner, la.ConstantOp)]
            if any(array.size > max(params, default=0) and array.min() != array.max() for array in arrays):
                raise refusal(op.location, "its weights are converted or computed, not stored as plain float32")
