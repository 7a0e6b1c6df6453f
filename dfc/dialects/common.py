"""Typed access to values and attributes, shared by all dialects."""

from abc import ABCMeta
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import (
    I64,
    DenseArrayBase,
    IntegerAttr,
    MemRefType,
    TensorType,
    VectorType,
    f32,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from dfc.support.arrays import Shape

if TYPE_CHECKING:
    from xdsl.irdl.declarative_assembly_format import FormatProgram

Ints = DenseArrayBase[I64]
Int = IntegerAttr[I64]
OpT = TypeVar("OpT", bound=Operation)

F32, I32 = np.dtype(np.float32), np.dtype(np.int32)
LONG = np.dtype(np.int64)
"""Only for the scalars of a nest and the vectors of an FPGA: no tensor holds it."""
DType = np.dtype[np.generic]
ELEMENT_TYPES: dict[DType, Attribute] = {F32: f32, I32: i32, LONG: i64}


class _NoVirtualSubclasses(ABCMeta):
    __instancecheck__ = type.__instancecheck__  # pyright: ignore[reportAssignmentType]


class DfcOp(IRDLOperation, metaclass=_NoVirtualSubclasses):
    """The base of dfc's ops. With ABCMeta's own `isinstance`, a compile takes a tenth longer.

    xDSL would compile each `assembly_format` on import. Most compiles parse and print no IR, so that waits until then.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.assembly_format is not None:
            _FORMATS[cls], cls.assembly_format = cls.assembly_format, None

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return _compiled_format(cls).parse(parser, cls)

    def print(self, printer: Printer) -> None:
        _compiled_format(type(self)).print(printer, self)


_FORMATS: dict[type, str] = {}


@cache
def _compiled_format(kind: type[DfcOp]) -> "FormatProgram":
    from xdsl.irdl.declarative_assembly_format import FormatProgram

    text = next(_FORMATS[base] for base in kind.__mro__ if base in _FORMATS)
    return FormatProgram.from_str(text, kind.get_irdl_definition())


def ints(values: Iterable[int]) -> Ints:
    return _ints(tuple(map(int, values)))


@lru_cache(4096)
def _ints(values: Shape) -> Ints:
    return DenseArrayBase.from_list(i64, values)


@lru_cache(4096)
def integer(value: int) -> Int:
    return IntegerAttr(int(value), i64)


def int_of(attribute: Int | None, default: int = 0) -> int:
    return default if attribute is None else attribute.value.data


def ints_of(attribute: Ints | None) -> Shape:
    return () if attribute is None else tuple(attribute.get_values())


def tensor(shape: Sequence[int], dtype: DTypeLike = F32) -> TensorType:
    return _tensor(tuple(map(int, shape)), np.dtype(dtype))


@lru_cache(4096)
def _tensor(shape: Shape, dtype: DType) -> TensorType:
    return TensorType(ELEMENT_TYPES[dtype], shape)


def vector(lanes: int, dtype: DTypeLike = F32) -> VectorType:
    return _vector(lanes, np.dtype(dtype))


@cache
def _vector(lanes: int, dtype: DType) -> VectorType:
    return VectorType(ELEMENT_TYPES[dtype], [lanes])


def _shaped(value: SSAValue | Attribute) -> tuple[Shape, Attribute]:
    kind = value.type if isinstance(value, SSAValue) else value
    if type(kind) in (TensorType, VectorType, MemRefType):
        shaped = cast("TensorType | VectorType | MemRefType", kind)
        return shaped.get_shape(), shaped.element_type
    return (), kind


def shape_of(value: SSAValue | Attribute) -> Shape:
    """The shape of a tensor, vector or array; a scalar has none."""
    return _shaped(value)[0]


def lanes_of(value: SSAValue | Attribute) -> int:
    return (shape_of(value) or (1,))[-1]


def dtype_of(value: SSAValue | Attribute) -> DType:
    element = _shaped(value)[1]
    for dtype, candidate in ELEMENT_TYPES.items():
        if (element is candidate or element == candidate) and not (dtype is LONG and _is_tensor(value)):
            return dtype
    raise VerifyException(f"elements must be f32 or i32, not {element}")


def _is_tensor(value: SSAValue | Attribute) -> bool:
    return isinstance(value.type if isinstance(value, SSAValue) else value, TensorType)


def initialise(op: Operation, operands: Iterable[SSAValue | None], result: Attribute, **properties: Attribute) -> None:
    """For ops that a vectoriser makes by the thousand: several times faster than IRDL's general constructor."""
    present = [value for value in operands if value is not None]
    Operation.__init__(op, operands=present, result_types=[result], properties=properties)


def require(condition: object, message: str) -> None:
    if not condition:
        raise VerifyException(message)


def require_types(values: Sequence[SSAValue], expected: Sequence[Attribute], what: str) -> None:
    found = [value.type for value in values]
    if found != list(expected):
        wanted, given = (", ".join(map(str, types)) for types in (expected, found))
        raise VerifyException(f"{what} must be ({wanted}), not ({given})")


def ops_in(block: Block, kind: type[OpT]) -> list[OpT]:
    return [op for op in block.ops if isinstance(op, kind)]


def users(value: SSAValue, kind: type[OpT]) -> list[OpT]:
    return [use.operation for use in value.uses if isinstance(use.operation, kind)]


def producer(value: SSAValue, kind: type[OpT]) -> OpT:
    owner = value.owner
    if not isinstance(owner, kind):
        raise VerifyException(f"an operand must come from {kind.name}")
    return owner


def terminator(block: Block, kind: type[OpT]) -> OpT:
    last = block.last_op
    if not isinstance(last, kind):
        raise VerifyException(f"the body must end in {kind.name}")
    return last


def ancestor(op: Operation, kind: type[OpT]) -> OpT | None:
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, kind):
        parent = parent.parent_op()
    return parent


def upstream_of(ops: Iterable[Operation]) -> list[Operation]:
    """The ops that these depend on, each after its operands."""
    found: dict[Operation, None] = {}

    def visit(op: Operation) -> None:
        for value in op.operands:
            if isinstance(value.owner, Operation) and value.owner not in found:
                visit(value.owner)
                found[value.owner] = None

    for op in ops:
        visit(op)
    return list(found)
