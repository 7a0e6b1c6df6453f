"""Typed access to values and attributes, shared by all dialects."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import TypeVar, cast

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
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.utils.exceptions import VerifyException

from dfc.support.arrays import Shape

Ints = DenseArrayBase[I64]
Int = IntegerAttr[I64]
OpT = TypeVar("OpT", bound=Operation)

F32, I32 = np.dtype(np.float32), np.dtype(np.int32)
LONG = np.dtype(np.int64)
"""Only for the scalars of a nest and the vectors of an FPGA: no tensor holds it."""
DType = np.dtype[np.generic]
ELEMENT_TYPES: dict[DType, Attribute] = {F32: f32, I32: i32, LONG: i64}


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


@lru_cache(4096)
def _unpacked(content: bytes) -> Shape:
    return tuple(np.frombuffer(content, "<i8").tolist())


def ints_of(attribute: Ints | None) -> Shape:
    return () if attribute is None else _unpacked(attribute.data.data)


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
    kind = value.type if isinstance(value, (OpResult, SSAValue)) else value  # an exact class is quicker to test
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


def require(condition: object, message: str | Callable[[], str]) -> None:
    """A message that prints an attribute is slow to make, so on a busy path it comes as a function."""
    if not condition:
        raise VerifyException(message if isinstance(message, str) else message())


def require_types(values: Sequence[SSAValue], expected: Sequence[Attribute], what: str) -> None:
    found = [value.type for value in values]
    if found != list(expected):
        wanted, given = (", ".join(map(str, types)) for types in (expected, found))
        raise VerifyException(f"{what} must be ({wanted}), not ({given})")


def ops_in(block: Block, kind: type[OpT]) -> list[OpT]:
    found, op = list[OpT](), block.first_op
    while op is not None:
        if isinstance(op, kind):
            found.append(op)
        op = op.next_op
    return found


def ops_under(op: Operation) -> list[Operation]:
    """What `op.walk()` gives, several times faster."""
    found: list[Operation] = []

    def visit(outer: Operation) -> None:
        for block in (block for region in outer.regions for block in region.blocks):
            inner = block.first_op
            while inner is not None:
                found.append(inner)
                if inner.regions:
                    visit(inner)
                inner = inner.next_op

    found.append(op)
    visit(op)
    return found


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
    node = op.parent
    while node is not None and not isinstance(node, kind):
        node = node.parent  # a block, its region, and then that one's op
    return node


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
