"""The `adf` dialect: the instructions and buffer ports of a first-generation AI Engine core."""

from collections.abc import Sequence

from xdsl.dialects.builtin import MemRefType, StringAttr, UnitAttr, i32
from xdsl.ir import Dialect, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    irdl_attr_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import HasParent, Pure

from dfc.dialects import kernel, stream
from dfc.dialects.common import (
    F32,
    I32,
    Int,
    Ints,
    dtype_of,
    int_of,
    integer,
    ints,
    ints_of,
    producer,
    require,
    require_types,
    users,
    vector,
)
from dfc.dialects.definition import DfcOp, op_definition
from dfc.hardware.devices import LANES, SYNC_BYTES

V8FLOAT, V8INT = vector(LANES), vector(LANES, I32)

OPERANDS = {
    "mul": "xz", "mac": "axz", "msc": "axz",
    "add": "ax", "sub": "ax", "max": "ax", "min": "ax", "lt": "ax",
    "abs": "x", "neg": "x", "shuffle": "x",
}  # fmt: skip
"""The operands of each instruction: the accumulator, and the two factors."""
PRODUCTS = ("mul", "mac", "msc")

LANEWISE = {"inv": (F32, F32), "sqrt": (F32, F32), "to_int": (F32, I32), "to_float": (I32, F32)}


def selector(value: SSAValue) -> kernel.ShuffleOp | None:
    return value.owner if isinstance(value.owner, kernel.ShuffleOp) else None


def suits(role: str, value: SSAValue) -> bool:
    """Whether the selector of operand `role` can make `value`. X takes 16 lanes and any start, Z 8 and a fixed one."""
    if (shuffle := selector(value)) is None:
        return True
    return len(shuffle.vectors) <= 2 if role == "x" else role == "z" and len(shuffle.inputs) == 1


def _check_selectors(kind: str, inputs: Sequence[SSAValue]) -> None:
    for role, value in zip(OPERANDS[kind], inputs, strict=True):
        require(suits(role, value), f"operand {role} of {kind} cannot select these lanes")


@op_definition
class FpOp(DfcOp):
    """One float vector instruction, such as `fpmac`, which rounds twice. `lt` gives a mask of lanes.

    %s = adf.fp "mac" %acc, %x, %z : vector<8xf32>
    """

    name = "adf.fp"
    kind = prop_def(StringAttr)
    inputs = var_operand_def(V8FLOAT)
    result = result_def()
    assembly_format = "$kind $inputs attr-dict `:` type($result)"
    traits = traits_def(Pure())

    def __init__(self, kind: str, inputs: Sequence[SSAValue]) -> None:
        super().__init__(
            operands=[inputs], result_types=[i32 if kind == "lt" else V8FLOAT], properties={"kind": StringAttr(kind)}
        )

    def verify_(self) -> None:
        kind = self.kind.data
        require(kind in OPERANDS, lambda: f"unknown instruction '{kind}'; choose from {', '.join(OPERANDS)}")
        require(len(self.inputs) == len(OPERANDS[kind]), f"{kind} takes {len(OPERANDS[kind])} operands")
        require_types([self.result], [i32 if kind == "lt" else V8FLOAT], "the result")
        _check_selectors(kind, self.inputs)


@irdl_attr_definition
class AccumulatorType(ParametrizedAttribute, TypeAttribute):
    """Eight integers of 80 bits: `!adf.accumulator`."""

    name = "adf.accumulator"


ACCUMULATOR = AccumulatorType()


@op_definition
class IntOp(DfcOp):
    """One i32 vector instruction, which wraps. `mul`, `mac` and `msc` work in an accumulator; `lt` gives a mask.

    %s = adf.int "mac" %acc, %x, %z : (!adf.accumulator, vector<8xi32>, vector<8xi32>) -> !adf.accumulator
    """

    name = "adf.int"
    kind = prop_def(StringAttr)
    inputs = var_operand_def()
    result = result_def()
    assembly_format = "$kind $inputs attr-dict `:` functional-type(operands, results)"
    traits = traits_def(Pure())

    def __init__(self, kind: str, inputs: Sequence[SSAValue]) -> None:
        super().__init__(operands=[inputs], result_types=[_integer_result(kind)], properties={"kind": StringAttr(kind)})

    def verify_(self) -> None:
        kind, kinds = self.kind.data, [name for name in OPERANDS if name != "neg"]
        require(kind in kinds, f"unknown instruction '{kind}'; choose from {', '.join(kinds)}")
        types = [ACCUMULATOR if role == "a" and kind in PRODUCTS else V8INT for role in OPERANDS[kind]]
        require_types(self.inputs, types, "the operands")
        require_types([self.result], [_integer_result(kind)], "the result")
        _check_selectors(kind, self.inputs)


def _integer_result(kind: str) -> TypeAttribute:
    return ACCUMULATOR if kind in PRODUCTS else i32 if kind == "lt" else V8INT


class AccumulatorMove(DfcOp):
    places = prop_def(Int)
    assembly_format = "$input `by` $places attr-dict"
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require(0 <= int_of(self.places) < 32, "a shift is by 0 to 31 places")


@op_definition
class UpshiftOp(AccumulatorMove):
    """A vector into an accumulator, shifted left: `%acc = adf.upshift %x by 8`."""

    name = "adf.upshift"
    input = operand_def(V8INT)
    result = result_def(ACCUMULATOR)

    def __init__(self, value: SSAValue, places: int) -> None:
        super().__init__(operands=[value], result_types=[ACCUMULATOR], properties={"places": integer(places)})


@op_definition
class DownshiftOp(AccumulatorMove):
    """The low 32 bits of an accumulator, after a shift right that rounds down: `%x = adf.downshift %acc by 8`."""

    name = "adf.downshift"
    input = operand_def(ACCUMULATOR)
    result = result_def(V8INT)

    def __init__(self, value: SSAValue, places: int) -> None:
        super().__init__(operands=[value], result_types=[V8INT], properties={"places": integer(places)})


class Selection(DfcOp):
    """Each lane from `then` where its bit of the mask is set. The mask is a value or a constant."""

    bits = opt_prop_def(Int)
    assembly_format = "$then `,` $otherwise (`by` $mask^)? (`bits` $bits^)? attr-dict"
    traits = traits_def(Pure())

    def __init__(self, mask: SSAValue | int, then: SSAValue, otherwise: SSAValue) -> None:
        value, bits = (None, integer(mask)) if isinstance(mask, int) else (mask, None)
        super().__init__(operands=[then, otherwise, value], properties={"bits": bits}, result_types=[then.type])

    def verify_(self) -> None:
        require(len(self.operands) == 2 + (self.bits is None), "give a mask or bits, and not both")
        require(0 <= int_of(self.bits) < 1 << LANES, f"the mask has {LANES} bits")


@op_definition
class SelectOp(Selection):
    """A selection of floats: `%v = adf.select %then, %otherwise by %mask`."""

    name = "adf.select"
    then = operand_def(V8FLOAT)
    otherwise = operand_def(V8FLOAT)
    mask = opt_operand_def(i32)
    result = result_def(V8FLOAT)


@op_definition
class SelectIntOp(Selection):
    """A selection of integers: `%v = adf.select_int %then, %otherwise bits 15`."""

    name = "adf.select_int"
    then = operand_def(V8INT)
    otherwise = operand_def(V8INT)
    mask = opt_operand_def(i32)
    result = result_def(V8INT)


def select(mask: SSAValue | int, then: SSAValue, otherwise: SSAValue) -> Selection:
    return (SelectOp if then.type == V8FLOAT else SelectIntOp)(mask, then, otherwise)


@op_definition
class LanewiseOp(DfcOp):
    """Passes each lane through the scalar unit: `inv`, `sqrt`, `to_int` or `to_float`.

    %r = adf.lanewise "inv" %x : vector<8xf32> -> vector<8xf32>
    """

    name = "adf.lanewise"
    function = prop_def(StringAttr)
    input = operand_def()
    result = result_def()
    assembly_format = "$function $input attr-dict `:` type($input) `->` type($result)"
    traits = traits_def(Pure())

    def __init__(self, function: str, value: SSAValue) -> None:
        result = vector(LANES, LANEWISE[function][1])
        super().__init__(operands=[value], properties={"function": StringAttr(function)}, result_types=[result])

    def verify_(self) -> None:
        require(self.function.data in LANEWISE, f"the function must be one of {', '.join(LANEWISE)}")
        types = [vector(LANES, dtype) for dtype in LANEWISE[self.function.data]]
        require_types([self.input, self.result], types, "the operand and the result")


@op_definition
class BitcastOp(DfcOp):
    """The same bits as the other element type: `%f = adf.bitcast %i : vector<8xi32> -> vector<8xf32>`."""

    name = "adf.bitcast"
    input = operand_def()
    result = result_def()
    assembly_format = "$input attr-dict `:` type($input) `->` type($result)"
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value], result_types=[vector(LANES, F32 if dtype_of(value) == I32 else I32)])

    def verify_(self) -> None:
        require({self.input.type, self.result.type} == {V8FLOAT, V8INT}, "casts between f32 and i32 only")


@op_definition
class AcquireOp(stream.Access):
    """Waits for the next half of a ping-pong buffer. `at` is its tile, and the byte offsets of the two halves.

    %x = adf.acquire %c : !stream.channel<vector<8xf32>> -> memref<4x8xf32>
    """

    name = "adf.acquire"
    writing = opt_prop_def(UnitAttr)
    at = opt_prop_def(Ints)
    channel = operand_def(stream.ChannelType)
    result = result_def(MemRefType)
    assembly_format = "(`writing` $writing^)? $channel (`at` $at^)? attr-dict `:` type($channel) `->` type($result)"

    def __init__(self, channel: SSAValue, rows: int, writing: bool) -> None:
        kind = kernel.memref((rows, LANES), dtype_of(producer(channel, stream.ChannelOp).beat))
        super().__init__(
            operands=[channel], properties={"writing": UnitAttr() if writing else None}, result_types=[kind]
        )

    @property
    def writes(self) -> bool:
        return self.writing is not None

    @property
    def payload(self) -> SSAValue:
        return self.result

    def verify_(self) -> None:
        stream.Access.verify_(self)
        require(self.declaration.kind.data == "buffer", "only a buffer can be acquired")
        released = len(users(self.result, ReleaseOp)) == 1 or stream.is_declaration(self)
        require(released, "a buffer must be released exactly once")
        stored = any(op.target is self.result for op in users(self.result, kernel.Write))
        require(self.writes or not stored, "a buffer that is stored to must be acquired for `writing`")
        require(self.at is None or len(ints_of(self.at)) == 4, "`at` takes a column, a row and two offsets")


@op_definition
class ReleaseOp(DfcOp):
    """Hands an acquired half to the other side: `adf.release %x : memref<4x8xf32>`."""

    name = "adf.release"
    buffer = operand_def(MemRefType)
    assembly_format = "$buffer attr-dict `:` type($buffer)"

    def __init__(self, buffer: SSAValue) -> None:
        super().__init__(operands=[buffer])

    @property
    def acquire(self) -> AcquireOp:
        return producer(self.buffer, AcquireOp)

    def verify_(self) -> None:
        require(self.acquire.parent is self.parent, "a buffer must be released in the block that acquired it")
        later = self.next_op
        while later is not None:
            require(all(self.buffer not in op.operands for op in later.walk()), "the buffer is used after its release")
            later = later.next_op


@op_definition
class SeparatorOp(DfcOp):
    """Stops the scheduler from moving a blocking read ahead of earlier work: `adf.separator`."""

    name = "adf.separator"
    assembly_format = "attr-dict"


@op_definition
class StackOp(DfcOp):
    """Reserves a core's stack and heap, in bytes, as one block at a column, a row and an offset.

    adf.stack 1024 heap 512 at [24, 0, 0]
    """

    name = "adf.stack"
    stack = prop_def(Int)
    heap = prop_def(Int)
    at = prop_def(Ints)
    assembly_format = "$stack `heap` $heap `at` $at attr-dict"
    traits = traits_def(HasParent(stream.TaskOp))

    def __init__(self, stack: int, heap: int, at: Sequence[int]) -> None:
        super().__init__(properties={"stack": integer(stack), "heap": integer(heap), "at": ints(at)})

    @property
    def size(self) -> int:
        return int_of(self.stack) + int_of(self.heap) + SYNC_BYTES

    def verify_(self) -> None:
        require(int_of(self.stack) > 0 and int_of(self.heap) >= 0, "the stack must be positive, the heap at least 0")
        require(len(ints_of(self.at)) == 3, "`at` takes a column, a row and an offset")


DIALECT = Dialect(
    "adf",
    [
        FpOp,
        SelectOp,
        LanewiseOp,
        BitcastOp,
        AcquireOp,
        ReleaseOp,
        SeparatorOp,
        StackOp,
        IntOp,
        SelectIntOp,
        UpshiftOp,
        DownshiftOp,
    ],
    [AccumulatorType],
)
