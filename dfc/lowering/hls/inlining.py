"""Which values are written in place, in the statement that uses them."""

from xdsl.ir import Operation, SSAValue

from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import F32, dtype_of


def may_inline(value: SSAValue) -> bool:
    """Whether it has one user, which takes it lane for lane."""
    user = value.get_user_of_unique_use()
    if isinstance(user, kernel.Write | stream.WriteOp):
        # Under a condition, its reads of a memory might take ports of their own.
        return isinstance(value.owner, Operation) and user.parent is value.owner.parent
    return isinstance(user, vitis.MapOp | kernel.ChooseOp)


def is_overwritten(load: kernel.LoadOp) -> bool:
    """Whether its array may change before it is read in place, so that it needs a copy."""
    reader, later = _reader(load.result), load.next_op
    while later is not None:
        if any(isinstance(op, kernel.Write) and op.target is load.array for op in later.walk()):
            return True
        later = None if later is reader else later.next_op
    return False


def _reader(value: SSAValue) -> Operation | None:
    """The op by whose statement it has been read, if it is read only once."""
    user = value.get_user_of_unique_use()
    if user is None or not user.results:
        return user
    result = user.results[0]
    wiring_or_inlined = isinstance(user, kernel.ShuffleOp) or dtype_of(result) != F32 or may_inline(result)
    return _reader(result) if wiring_or_inlined else user
