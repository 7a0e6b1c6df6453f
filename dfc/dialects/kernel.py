"""The `kernel` dialect: the loops, arrays and addresses of a vectorised task, common to both targets.

An array is rows of one vector each. It keeps its contents from one invocation to the next.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import IndexType, MemRefType, StringAttr, TensorType, UnitAttr, VectorType, i1
from xdsl.ir import Block, Dialect, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, NoTerminator, Pure

from dfc.dialects.common import (
    ELEMENT_TYPES,
    I32,
    DType,
    Int,
    Ints,
    dtype_of,
    int_of,
    integer,
    ints,
    ints_of,
    lanes_of,
    ops_under,
    producer,
    require,
    require_types,
    shape_of,
    terminator,
    users,
    vector,
)
from dfc.dialects.data import DataAttr
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la import ConstantOp
from dfc.hardware.devices import LANES
from dfc.support.arrays import Array, Shape

INDEX = IndexType()
STORAGE = ("registers", "lutram", "bram")
Row = tuple[SSAValue | None, int]
"""An index: a run-time part, if any, plus a constant."""


def memref(shape: Sequence[int], dtype: DTypeLike) -> MemRefType:
    return _memref(tuple(map(int, shape)), np.dtype(dtype))


@lru_cache(4096)
def _memref(shape: Shape, dtype: DType) -> MemRefType:
    return MemRefType(ELEMENT_TYPES[dtype], shape)


def row_type(array: SSAValue) -> VectorType:
    return vector(lanes_of(array), dtype_of(array))


@op_definition
class ArrayOp(DfcOp):
    """A task's own memory, which starts as `initial` or as zeros. Loading a param that `initial` uses overwrites it.

    On an FPGA `storage` is "registers", "lutram" or "bram". On an AI Engine `at` is a column, a row and a byte offset.
    In a task that is like another, `stored` says that the other's code writes to it.
    In a design that trains, an array that is `loaded` gets its params from an entry point, and in HLS an array that
    the update shares with the step stands in the module.

    %w = kernel.array "weights"(%packed : tensor<64x8xf32>) at [24, 0, 8192] : memref<64x8xf32>
    """

    name = "kernel.array"
    label = prop_def(StringAttr)
    storage = opt_prop_def(StringAttr)
    stored = opt_prop_def(UnitAttr)
    loaded = opt_prop_def(UnitAttr)
    at = opt_prop_def(Ints)
    initial = opt_operand_def(TensorType)
    result = result_def(MemRefType)
    assembly_format = (
        "$label (`` `(` $initial^ `:` type($initial) `)`)? (`in` $storage^)? (`stored` $stored^)? "
        "(`loaded` $loaded^)? (`at` $at^)? attr-dict `:` type($result)"
    )
    traits = traits_def(Pure())

    def __init__(self, label: str, kind: MemRefType, initial: SSAValue | None, storage: str | None = None) -> None:
        properties = {"label": StringAttr(label), "storage": None if storage is None else StringAttr(storage)}
        super().__init__(operands=[initial], properties=properties, result_types=[kind])

    @property
    def is_reloadable(self) -> bool:
        return self.initial is not None and not isinstance(self.initial.owner, ConstantOp) and self.loaded is None

    @property
    def is_written(self) -> bool:
        return self.is_stored or self.is_reloadable or self.loaded is not None

    @property
    def is_stored(self) -> bool:
        return self.stored is not None or any(op.target is self.result for op in users(self.result, Write))

    def verify_(self) -> None:
        require(len(shape_of(self.result)) == 2, "an array has rows and lanes")
        require(self.initial is None or shape_of(self.initial) == shape_of(self.result), "the initial shape differs")
        require(self.initial is None or dtype_of(self.initial) == dtype_of(self.result), "the initial type differs")
        require(self.storage is None or self.storage.data in STORAGE, f"storage is one of {', '.join(STORAGE)}")
        require(self.at is None or len(ints_of(self.at)) == 3, "`at` takes a column, a row and an offset")


@op_definition
class YieldOp(DfcOp):
    """Ends the body of `kernel.for`."""

    name = "kernel.yield"
    values = var_operand_def()
    assembly_format = "($values^ `:` type($values))? attr-dict"
    traits = traits_def(IsTerminator())

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), ForOp), "this op must end a kernel.for")


@op_definition
class ForOp(DfcOp):
    """A counted loop. The body gets the counter, from 0, and then the carried values. Trips overlap if `pipelined`.

    With `count`, on an AI Engine, the first lane of that vector gives the trips, and `trips` serves for timing alone.

    kernel.for 4 pipelined () : () -> () {
    ^bb0(%i: index):
      kernel.yield
    }
    """

    name = "kernel.for"
    trips = prop_def(Int)
    pipelined = opt_prop_def(UnitAttr)
    initial = var_operand_def(VectorType)
    count = opt_operand_def(vector(LANES, I32))
    outputs = var_result_def(VectorType)
    body = region_def("single_block")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "$trips (`count` $count^)? (`pipelined` $pipelined^)? ` ` `(` $initial `)` attr-dict `:` "
        "functional-type($initial, results) $body"
    )

    def __init__(
        self, trips: int, initial: Sequence[SSAValue], body: Block, pipelined: bool, count: SSAValue | None = None
    ) -> None:
        super().__init__(
            operands=[initial, count],
            properties={"trips": integer(trips), "pipelined": UnitAttr() if pipelined else None},
            result_types=[[value.type for value in initial]],
            regions=[Region(body)],
        )

    def verify_(self) -> None:
        carried, block = [value.type for value in self.initial], self.body.block
        require(int_of(self.trips) > 0, "a loop needs at least one trip")
        require_types(block.args, [INDEX, *carried], "the body's arguments")
        require_types(terminator(block, YieldOp).values, carried, "the yielded values")
        require_types(self.outputs, carried, "the results")
        nested = self.pipelined is not None and any(isinstance(op, ForOp) for op in ops_under(self)[1:])
        require(not nested, "only an innermost loop can be pipelined")
        if self.count is not None:
            require(self.pipelined is None, "a loop with a `count` cannot be pipelined")
            require(
                not block.args[0].first_use, "the counter of a loop with a `count` has no bound, and cannot be used"
            )


@op_definition
class IfOp(DfcOp):
    """Runs its body where the condition holds: `kernel.if %last { ... }`."""

    name = "kernel.if"
    condition = operand_def(i1)
    body = region_def("single_block")
    assembly_format = "$condition attr-dict-with-keyword $body"
    traits = traits_def(NoTerminator())

    def __init__(self, condition: SSAValue, body: Block) -> None:
        super().__init__(operands=[condition], regions=[Region(body)])


@op_definition
class IndexOp(DfcOp):
    """An offset plus a weighted sum of indices; then, if given, divided by `div` and taken modulo `mod`.

    %a = kernel.index 3 + [8, 1](%i, %j) div 8
    """

    name = "kernel.index"
    offset = prop_def(Int)
    strides = prop_def(Ints)
    div = opt_prop_def(Int)
    mod = opt_prop_def(Int)
    inputs = var_operand_def(INDEX)
    result = result_def(INDEX)
    assembly_format = "$offset `+` $strides `(` $inputs `)` (`div` $div^)? (`mod` $mod^)? attr-dict"
    traits = traits_def(Pure())

    def __init__(self, offset: int, terms: Sequence[tuple[SSAValue, int]], div: int = 1, mod: int = 0) -> None:
        properties = {
            "offset": integer(offset),
            "strides": ints(stride for _, stride in terms),
            "div": integer(div) if div > 1 else None,
            "mod": integer(mod) if mod else None,
        }
        super().__init__(operands=[[value for value, _ in terms]], properties=properties, result_types=[INDEX])

    def evaluate(self, *inputs: Array) -> Array:
        terms = (stride * index for stride, index in zip(ints_of(self.strides), inputs, strict=True))
        quotient = np.asarray(sum(terms, np.asarray(int_of(self.offset)))) // int_of(self.div, 1)
        return quotient if self.mod is None else quotient % int_of(self.mod)

    def verify_(self) -> None:
        require(len(ints_of(self.strides)) == len(self.inputs), "each index needs one stride")
        require(int_of(self.div, 1) > 0 and int_of(self.mod, 1) > 0, "div and mod must be positive")


@op_definition
class TableOp(DfcOp):
    """An index that follows no formula, read from an array with one i32 in each row, or in each lane.

    %a = kernel.table %addresses[%i] : memref<12x1xi32>
    """

    name = "kernel.table"
    array = operand_def(MemRefType)
    position = operand_def(INDEX)
    result = result_def(INDEX)
    assembly_format = "$array `[` $position `]` attr-dict `:` type($array)"
    traits = traits_def(Pure())

    def __init__(self, array: SSAValue, position: SSAValue) -> None:
        super().__init__(operands=[array, position], result_types=[INDEX])

    def verify_(self) -> None:
        producer(self.array, ArrayOp)
        require(dtype_of(self.array) == I32, "a table holds i32")


@op_definition
class WithinOp(DfcOp):
    """Whether each index lies from its `first` to its `last`, both included.

    %c = kernel.within(%k) from [3] to [3]
    """

    name = "kernel.within"
    first = prop_def(Ints)
    last = prop_def(Ints)
    inputs = var_operand_def(INDEX)
    result = result_def(i1)
    assembly_format = "`` `(` $inputs `)` `from` $first `to` $last attr-dict"
    traits = traits_def(Pure())

    def __init__(self, ranges: Sequence[tuple[SSAValue, int, int]]) -> None:
        properties = {"first": ints(first for _, first, _ in ranges), "last": ints(last for _, _, last in ranges)}
        super().__init__(operands=[[value for value, _, _ in ranges]], properties=properties, result_types=[i1])

    def evaluate(self, *inputs: Array) -> Array:
        holds = np.asarray(True)
        for index, first, last in zip(inputs, ints_of(self.first), ints_of(self.last), strict=True):
            holds = holds & (first <= index) & (index <= last)
        return holds

    def verify_(self) -> None:
        require(len(ints_of(self.first)) == len(ints_of(self.last)) == len(self.inputs), "each index needs one range")


def follow(op: Operation, known: dict[SSAValue, Array]) -> None:
    """Add the result of `op` to `known`, if it is an index or a condition that follows from those."""
    if isinstance(op, (IndexOp, WithinOp)) and all(value in known for value in op.inputs):
        known[op.result] = op.evaluate(*(known[value] for value in op.inputs))
    elif isinstance(op, TableOp) and op.position in known:
        initial = producer(op.array, ArrayOp).initial
        if initial is not None and isinstance(initial.owner, ConstantOp):
            known[op.result] = initial.owner.value.array.ravel().take(known[op.position], mode="clip")


class Write(DfcOp):
    """An op that changes the array that is its first operand."""

    @property
    def target(self) -> SSAValue:
        return self.operands[0]


_ROW = "$array `[` ($index^ `+`)? $offset `]`"


def _check_row(array: SSAValue, index: SSAValue | None, offset: Int, value: SSAValue) -> None:
    require_types([value], [row_type(array)], "a row")
    if index is None:
        require(0 <= int_of(offset) < shape_of(array)[0], f"row {int_of(offset)} is outside the array")


@op_definition
class LoadOp(DfcOp):
    """Reads a row: `%v = kernel.load %w[%i + 2] : memref<64x8xf32> -> vector<8xf32>`."""

    name = "kernel.load"
    offset = prop_def(Int)
    array = operand_def(MemRefType)
    index = opt_operand_def(INDEX)
    result = result_def(VectorType)
    assembly_format = _ROW + " attr-dict `:` type($array) `->` type($result)"
    traits = traits_def(Pure())

    def __init__(self, array: SSAValue, row: Row) -> None:
        super().__init__(
            operands=[array, row[0]], result_types=[row_type(array)], properties={"offset": integer(row[1])}
        )

    def verify_(self) -> None:
        _check_row(self.array, self.index, self.offset, self.result)


@op_definition
class StoreOp(Write):
    """Writes a row: `kernel.store %y[%i + 0] = %v : memref<4x8xf32>, vector<8xf32>`."""

    name = "kernel.store"
    offset = prop_def(Int)
    array = operand_def(MemRefType)
    value = operand_def(VectorType)
    index = opt_operand_def(INDEX)
    assembly_format = _ROW + " `=` $value attr-dict `:` type($array) `,` type($value)"

    def __init__(self, array: SSAValue, row: Row, value: SSAValue) -> None:
        super().__init__(operands=[array, value, row[0]], properties={"offset": integer(row[1])})

    def verify_(self) -> None:
        _check_row(self.array, self.index, self.offset, self.value)


@op_definition
class MoveOp(Write):
    """Copies one element. Positions count elements, not rows.

    kernel.move %y[%i] = %x[%j] : memref<4x8xf32>, memref<2x8xf32>
    """

    name = "kernel.move"
    array = operand_def(MemRefType)
    position = operand_def(INDEX)
    source = operand_def(MemRefType)
    origin = operand_def(INDEX)
    assembly_format = (
        "$array `[` $position `]` `=` $source `[` $origin `]` attr-dict `:` type($array) `,` type($source)"
    )

    def __init__(self, array: SSAValue, position: SSAValue, source: SSAValue, origin: SSAValue) -> None:
        super().__init__(operands=[array, position, source, origin])

    def verify_(self) -> None:
        require(dtype_of(self.array) == dtype_of(self.source), "the arrays must have one element type")


@op_definition
class SplatOp(DfcOp):
    """A constant in every lane: `%z = kernel.splat <f32[] [0.0]> : vector<8xf32>`."""

    name = "kernel.splat"
    value = prop_def(DataAttr)
    result = result_def(VectorType)
    assembly_format = "$value attr-dict `:` type($result)"
    traits = traits_def(Pure())

    def __init__(self, value: float, lanes: int, dtype: DTypeLike) -> None:
        super().__init__(
            properties={"value": DataAttr.of(np.asarray(value, dtype))}, result_types=[vector(lanes, dtype)]
        )

    def verify_(self) -> None:
        data = self.value.array
        require(data.size == 1 and data.dtype == dtype_of(self.result), "a splat takes one value of the vector's type")


@op_definition
class ShuffleOp(DfcOp):
    """Picks lanes by number from its vectors, joined. A last operand of type `index` is added to each number.

    On an FPGA this is wiring, or a multiplexer. On an AI Engine it is the lane selector of the op that uses it.

    %b = kernel.shuffle %x by <i32[8] 3 + [0]> : (vector<8xf32>) -> vector<8xf32>
    """

    name = "kernel.shuffle"
    lanes = prop_def(DataAttr)
    inputs = var_operand_def()
    result = result_def(VectorType)
    assembly_format = "$inputs `by` $lanes attr-dict `:` functional-type(operands, results)"
    traits = traits_def(Pure())

    def __init__(self, vectors: Sequence[SSAValue], lanes: Array, shift: SSAValue | None = None) -> None:
        super().__init__(
            operands=[*vectors, shift],
            result_types=[vector(lanes.size, dtype_of(vectors[0]))],
            properties={"lanes": DataAttr.of(lanes.ravel())},
        )

    @property
    def shift(self) -> SSAValue | None:
        inputs = tuple(self.operands)
        return inputs[-1] if inputs and type(inputs[-1].type) is IndexType else None

    @property
    def vectors(self) -> Sequence[SSAValue]:
        inputs = tuple(self.operands)
        return inputs[:-1] if inputs and type(inputs[-1].type) is IndexType else inputs

    def verify_(self) -> None:
        vectors, result = self.vectors, self.result
        require(all(isinstance(value.type, VectorType) for value in vectors), "only vectors can be shuffled")
        require({dtype_of(value) for value in vectors} == {dtype_of(result)}, "the element types differ")
        lanes, available = self.lanes.array, sum(prod(shape_of(value)) for value in vectors)
        require(lanes.dtype == I32 and lanes.shape == shape_of(result), "each lane of the result needs one number")
        numbers = lanes.tolist()
        require(min(numbers) >= 0 and max(numbers) < available, f"lane numbers must be from 0 to {available - 1}")


@op_definition
class ChooseOp(DfcOp):
    """One whole vector or the other.

    %v = kernel.choose %first, %a, %b : (i1, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    """

    name = "kernel.choose"
    condition = operand_def(i1)
    then = operand_def(VectorType)
    otherwise = operand_def(VectorType)
    result = result_def(VectorType)
    assembly_format = "$condition `,` $then `,` $otherwise attr-dict `:` functional-type(operands, results)"
    traits = traits_def(Pure())

    def __init__(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue) -> None:
        super().__init__(operands=[condition, then, otherwise], result_types=[then.type])

    def verify_(self) -> None:
        require_types([self.then, self.otherwise], [self.result.type] * 2, "the choices")


DIALECT = Dialect(
    "kernel",
    [ArrayOp, ForOp, YieldOp, IfOp, IndexOp, TableOp, WithinOp, LoadOp, StoreOp, MoveOp, SplatOp, ShuffleOp, ChooseOp],
)
