"""The range of every integer vector, array and channel of a vectorised HLS design."""

from xdsl.ir import SSAValue

from dfc.dialects import kernel, la, stream, vitis
from dfc.dialects.common import F32, I32, dtype_of, ints_of, users
from dfc.dialects.ports import port_format
from dfc.support.integers import Range


class Widths:
    """Operators state their ranges. Whatever only moves or holds values gets the hull of those that reach it."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, Range] = {}

    def bits(self, value: SSAValue) -> int:
        """Of one lane."""
        kind = value.type.beat if isinstance(value.type, stream.ChannelType) else value.type
        return 32 if dtype_of(kind) == F32 else self.of(value).bits

    def of(self, value: SSAValue) -> Range:
        if value not in self._known:
            waiting, seen, found = [value], {value}, list[Range]()
            while waiting:
                current = waiting.pop()
                for source in [self._known[current]] if current in self._known else _sources(current):
                    if isinstance(source, Range):
                        found.append(source)
                    elif source not in seen:
                        seen.add(source)
                        waiting.append(source)
            self._known[value] = Range.hull(found)
        return self._known[value]


def _sources(value: SSAValue) -> list[SSAValue | Range]:
    match op := value.owner:
        case vitis.MapOp() | vitis.DotOp() if op.range is not None:
            return [Range(*ints_of(op.range))]
        case kernel.SplatOp() | la.ConstantOp():
            return [Range.of(op.value.array)]
        case kernel.ShuffleOp():
            return list(op.vectors)
        case kernel.ChooseOp():
            return [op.then, op.otherwise]
        case kernel.LoadOp() | vitis.PickOp() | stream.ReadOp():
            return [op.operands[0]]
        case kernel.ArrayOp() if op.is_stored or (op.initial is not None and not users(value, kernel.TableOp)):
            writes = [write for write in users(value, kernel.Write) if write.target is value]
            moved = [write.source if isinstance(write, kernel.MoveOp) else write.operands[1] for write in writes]
            return [*op.operands, *moved]
        case stream.ChannelOp():
            if writes := users(value, stream.WriteOp):
                return [write.value for write in writes]
            known = port_format(op)
            return [Range.full(I32) if known is None else Range(known.low, known.high)]
        case _:
            return [Range.full(dtype_of(value))]
