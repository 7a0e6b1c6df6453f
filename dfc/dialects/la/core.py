"""The narrow waist: a loop nest, static re-indexing and a sequential loop."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.dialects.builtin import StringAttr, TensorType, UnitAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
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
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from dfc.dialects.common import (
    ELEMENT_TYPES,
    I32,
    Int,
    Ints,
    ancestor,
    dtype_of,
    int_of,
    integer,
    ints,
    ints_of,
    ops_in,
    require,
    require_types,
    shape_of,
    tensor,
    terminator,
)
from dfc.dialects.data import DataAttr
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la.math import SIGNATURE, check_reduction
from dfc.dialects.la.movement import MovementOp
from dfc.support.arrays import PAD, Array, Shape, take
from dfc.support.limits import MAX_ELEMENTS, check_count

INDEX_NAMES = "ijklmnopqrstuvwxyzabcdefgh"


@op_definition
class YieldOp(DfcOp):
    """Ends the body of `la.generic` or `la.loop`."""

    name = "la.yield"
    values = var_operand_def()
    assembly_format = "($values^ `:` type($values))? attr-dict"
    traits = traits_def(IsTerminator())

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])


@op_definition
class ReindexOp(MovementOp):
    """Picks elements by number from its operands, flattened and joined. -1 is padding, whose value is unspecified.

    Padding fills out beats and rows. It must not reach an output, nor before tiling any op that does more than move it.

    %t = la.reindex %x by <i32[3, 2] 0 + [1, 3]> : (tensor<2x3xf32>) -> tensor<3x2xf32>
    """

    name = "la.reindex"
    table = prop_def(DataAttr)
    inputs = var_operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$inputs `by` $table" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, values: Sequence[SSAValue], table: Array) -> None:
        self.initialise([values], {"table": DataAttr.of(table)})

    def move(self, *arrays: Array, fill: int = 0) -> Array:
        return take(np.concatenate([array.ravel() for array in arrays]), self.table.array, fill)

    def infer(self) -> Attribute:
        require(len({dtype_of(value) for value in self.inputs}) == 1, "the operands must have one element type")
        table, size = self.table.array, sum(prod(shape_of(value)) for value in self.inputs)
        valid = table.dtype.kind == "i" and table.min(initial=0) >= PAD and table.max(initial=0) < size
        require(valid, f"the table must hold whole numbers from -1 to {size - 1}")
        return tensor(table.shape, dtype_of(self.inputs[0]))


@op_definition
class AccumulateOp(DfcOp):
    """Inside `la.generic`: reduces `term` over the reduction loops, in any order, starting from `initial`.

    %s = la.accumulate "sum" %term from %bias : (f32, f32) -> f32
    """

    name = "la.accumulate"
    kind = prop_def(StringAttr)
    term = operand_def()
    initial = opt_operand_def()
    result = result_def()
    assembly_format = "$kind $term (`from` $initial^)?" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, kind: str, term: SSAValue, initial: SSAValue | None = None) -> None:
        super().__init__(operands=[term, initial], properties={"kind": StringAttr(kind)}, result_types=[term.type])

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), GenericOp), "la.accumulate must stand in la.generic")
        require_types(self.operands, [self.result.type] * len(self.operands), "the operands")
        check_reduction(self.kind.data)


@op_definition
class PickOp(DfcOp):
    """Inside `la.generic`: an entry of a constant table. The index is clamped to the table.

    %y = la.pick %i from <f32[3] [0.5, 1.0, 4.0]> : (i32) -> f32
    """

    name = "la.pick"
    entries = prop_def(DataAttr)
    index = operand_def(ELEMENT_TYPES[I32])
    result = result_def()
    assembly_format = "$index `from` $entries" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, index: SSAValue, entries: Array) -> None:
        data = DataAttr.of(entries)
        super().__init__(operands=[index], properties={"entries": data}, result_types=[ELEMENT_TYPES[data.array.dtype]])

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), GenericOp), "la.pick must stand in la.generic")
        require(self.entries.array.ndim == 1, "the table must have one axis")
        require_types([self.result], [ELEMENT_TYPES[self.entries.array.dtype]], "the result")


@op_definition
class GenericOp(DfcOp):
    """A loop nest with a scalar body.

    The loops are named i, j, k..., and `indices` says which of them index each operand. The results span the leading
    loops; the others are reduced by the body's one `la.accumulate`.

    `unroll` gives the iterations of each loop that run side by side. With `reduction_outer`, the reduction loops
    enclose the others; in a nest of four loops or more, only the last of the others. With `fabric`,
    float adders use no DSP blocks.

    %y = la.generic "matmul" [8, 4] "ij,j"(%w, %x) : (tensor<8x4xf32>, tensor<4xf32>) -> tensor<8xf32> {
    ^bb0(%a: f32, %b: f32):
      %p = la.map "mul"(%a, %b) : (f32, f32) -> f32
      %s = la.accumulate "sum" %p : (f32) -> f32
      la.yield %s : f32
    }
    """

    name = "la.generic"
    label = prop_def(StringAttr)
    extents = prop_def(Ints)
    indices = prop_def(StringAttr)
    unroll = opt_prop_def(Ints)
    reduction_outer = opt_prop_def(UnitAttr)
    fabric = opt_prop_def(UnitAttr)
    inputs = var_operand_def(TensorType)
    outputs = var_result_def(TensorType)
    body = region_def("single_block")
    assembly_format = (
        "$label $extents $indices `` `(` $inputs `)` (`unroll` $unroll^)? (`reduction_outer` $reduction_outer^)?"
        " (`fabric` $fabric^)?" + SIGNATURE + " $body"
    )
    traits = traits_def(Pure(), IsolatedFromAbove())

    def __init__(
        self, label: str, extents: Shape, rank: int, operands: Sequence[tuple[SSAValue, Sequence[int]]], body: Block
    ) -> None:
        indices = ",".join("".join(INDEX_NAMES[loop] for loop in loops) for _, loops in operands)
        super().__init__(
            operands=[[value for value, _ in operands]],
            properties={"label": StringAttr(label), "extents": ints(extents), "indices": StringAttr(indices)},
            result_types=[[tensor(extents[:rank], dtype_of(value)) for value in terminator(body, YieldOp).values]],
            regions=[Region(body)],
        )

    @property
    def rank(self) -> int:
        """The number of loops that the results span."""
        return len(shape_of(self.outputs[0]))

    @property
    def operand_loops(self) -> list[Shape]:
        words = self.indices.data.split(",") if self.inputs else []
        return [tuple(INDEX_NAMES.find(letter) for letter in word) for word in words]

    def spread(self, arrays: Sequence[Array]) -> list[Array]:
        """The operands with one axis for each loop, so that they broadcast over the nest."""
        loops = range(len(ints_of(self.extents)))
        return [
            np.expand_dims(array, tuple(loop for loop in loops if loop not in used))
            for array, used in zip(arrays, self.operand_loops, strict=True)
        ]

    def verify_(self) -> None:
        extents, block = ints_of(self.extents), self.body.block
        require(self.outputs, "la.generic needs a result")
        require(min(extents, default=1) > 0, "extents must be positive")
        require(len(extents) <= len(INDEX_NAMES), f"a nest has at most {len(INDEX_NAMES)} loops")
        check_count(prod(extents), MAX_ELEMENTS, "the nest has {} iterations")
        require(len(self.operand_loops) == len(self.inputs), "the indices must name the loops of each operand")
        for value, loops in zip(self.inputs, self.operand_loops, strict=True):
            ordered = list(loops) == sorted(set(loops)) and all(0 <= loop < len(extents) for loop in loops)
            require(ordered, f"an operand's indices must be among '{INDEX_NAMES[: len(extents)]}', in that order")
            if shape_of(value) != tuple(extents[n] for n in loops):
                raise VerifyException(f"{value.type} does not span its loops")
        require_types(block.args, [ELEMENT_TYPES[dtype_of(value)] for value in self.inputs], "the body's arguments")
        yielded = terminator(block, YieldOp).values
        require_types(self.outputs, [tensor(extents[: self.rank], dtype_of(v)) for v in yielded], "the results")
        unroll = ints_of(self.unroll)
        fits = len(unroll) == len(extents) and min(unroll, default=1) > 0
        require(self.unroll is None or fits, "unroll needs a positive factor for each loop")
        self._verify_reduction(len(extents) > self.rank)

    def _verify_reduction(self, reduces: bool) -> None:
        block = self.body.block
        count = len(ops_in(block, AccumulateOp))
        require(count == reduces, f"the body needs {'one' if reduces else 'no'} la.accumulate, not {count}")
        loops = zip(block.args, self.operand_loops, strict=True)
        varying: set[SSAValue] = {arg for arg, used in loops if max(used, default=-1) >= self.rank}
        for op in block.ops:
            scalar = op.name in ("la.map", "la.pick", "la.constant", "la.accumulate", "la.yield")
            scalar &= all(result.type in ELEMENT_TYPES.values() for result in op.results)
            require(scalar, f"{op.name} on these types cannot stand in la.generic")
            after = op.operands[1:] if isinstance(op, AccumulateOp) else op.operands
            if not varying.isdisjoint(after):
                maps = op.name in ("la.map", "la.pick")
                require(maps, "a value that varies with a reduction loop must be accumulated")
                varying.update(op.results)


@op_definition
class LoopOp(DfcOp):
    """Runs its body `trips` times, in order. Loops do not nest.

    The first `carried` operands start the values that pass from one trip to the next. The body also gets one item of
    each other operand, taken along its first axis. It yields the next carried values, and then any items to collect.
    The results are the last carried values, and then the collected items, stacked.

    With `counted`, which only a task can use, the last operand is the number of trips, an i32 from 0 up, and `trips`
    serves for timing alone. Such a loop takes and collects no items: its body uses channels.

    %sum = la.loop 5 carrying 1(%zero, %xs) : (tensor<2xf32>, tensor<5x2xf32>) -> tensor<2xf32> {
    ^bb0(%s: tensor<2xf32>, %x: tensor<2xf32>):
      %t = la.map "add"(%s, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      la.yield %t : tensor<2xf32>
    }
    """

    name = "la.loop"
    trips = prop_def(Int)
    carried = prop_def(Int)
    counted = opt_prop_def(UnitAttr)
    inputs = var_operand_def(TensorType)
    outputs = var_result_def(TensorType)
    body = region_def("single_block")
    assembly_format = "$trips (`counted` $counted^)? `carrying` $carried `` `(` $inputs `)`" + SIGNATURE + " $body"

    def __init__(
        self,
        trips: int,
        initial: Sequence[SSAValue],
        sequences: Sequence[SSAValue],
        body: Block,
        count: SSAValue | None = None,
    ) -> None:
        counted, last = (None, []) if count is None else (UnitAttr(), [count])
        items = terminator(body, YieldOp).values[len(initial) :]
        stacked = [tensor((trips, *shape_of(item)), dtype_of(item)) for item in items]
        super().__init__(
            operands=[[*initial, *sequences, *last]],
            properties={"trips": integer(trips), "carried": integer(len(initial)), "counted": counted},
            result_types=[[value.type for value in initial] + stacked],
            regions=[Region(body)],
        )

    def verify_(self) -> None:
        trips, carried, block = int_of(self.trips), int_of(self.carried), self.body.block
        require(ancestor(self, LoopOp) is None, "loops do not nest")
        require(trips > 0 and 0 <= carried <= len(self.inputs), "a loop needs trips, and a start for what it carries")
        state, sequences = [value.type for value in self.inputs[:carried]], self.inputs[carried:]
        yielded = terminator(block, YieldOp).values
        if self.counted is not None:
            parent = self.parent_op()
            require(parent and parent.name == "stream.task", "a counted loop must stand in a task")
            require_types(sequences, [tensor((), I32)], "the operands after the carried ones")
            require(len(yielded) == carried, "a counted loop cannot collect items")
            sequences = ()
        require(all(shape_of(v)[:1] == (trips,) for v in sequences), f"each sequence must have {trips} items")
        items = [tensor(shape_of(value)[1:], dtype_of(value)) for value in sequences]
        require_types(block.args, state + items, "the body's arguments")
        require_types(yielded[:carried], state, "the carried values")
        stacked = [tensor((trips, *shape_of(item)), dtype_of(item)) for item in yielded[carried:]]
        require_types(self.outputs, state + stacked, "the results")
