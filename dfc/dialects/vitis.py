"""The `vitis` dialect: pipelines and operators of a Vitis HLS process."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import numpy as np
from xdsl.dialects.builtin import MemRefType, StringAttr, UnitAttr, VectorType, i1
from xdsl.ir import Block, Dialect, Operation, Region, SSAValue
from xdsl.irdl import (
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import HasParent, NoTerminator, Pure

from dfc.dialects import kernel, stream
from dfc.dialects.common import (
    ELEMENT_TYPES,
    F32,
    I32,
    Int,
    Ints,
    ancestor,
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
    vector,
)
from dfc.dialects.data import DataAttr
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.functions import FUNCTIONS
from dfc.dialects.kernel import INDEX
from dfc.dialects.la.math import SIGNATURE, check_call
from dfc.support.arrays import Array
from dfc.support.integers import Range
from dfc.support.limits import MAX_ELEMENTS
from dfc.support.rounding import ROUNDINGS

STREAM_BITS, PORT_BITS = 4096, 512
EXPANDED = ("sigmoid", "tanh")
"""Functions that have no operator of their own."""
INTEGER_FUNCTIONS = ("add", "sub", "mul", "neg", "abs", "max", "min", "if_less")


@op_definition
class PipelineOp(DfcOp):
    """One flat loop that starts a step in every cycle.

    The body gets the step's number, and then counters that run through `extents` like a loop nest. They stay at zero
    during the first `lead` steps, which only read. With `repeats`, the pipeline is all of its task: it runs that many
    times for each invocation, and never drains in between.

    vitis.pipeline "matmul" [4, 2] lead 0 repeats 1 {
    ^bb0(%step: index, %i: index, %k: index):
    }
    """

    name = "vitis.pipeline"
    label = prop_def(StringAttr)
    extents = prop_def(Ints)
    lead = prop_def(Int)
    repeats = opt_prop_def(Int)
    body = region_def("single_block")
    assembly_format = "$label $extents `lead` $lead (`repeats` $repeats^)? attr-dict-with-keyword $body"
    traits = traits_def(NoTerminator())

    def __init__(self, label: str, extents: Sequence[int], lead: int, body: Block) -> None:
        properties = {"label": StringAttr(label), "extents": ints(extents), "lead": integer(lead)}
        super().__init__(properties=properties, regions=[Region(body)])

    @property
    def steps(self) -> int:
        return int_of(self.lead) + prod(ints_of(self.extents))

    def control(self) -> dict[SSAValue, Array]:
        """The value at each step of every index and condition that depends on the counters alone."""
        step, extents = np.arange(self.steps), ints_of(self.extents)
        counters = np.unravel_index(np.maximum(step - int_of(self.lead), 0), extents) if extents else ()
        values: dict[SSAValue, Array] = dict(zip(self.body.block.args, [step, *counters], strict=True))
        for op in ops_under(self):
            kernel.follow(op, values)
            if isinstance(op, PaceOp):
                values[op.due] = np.bincount(op.schedule, minlength=len(step))[: len(step)] > 0
                values[op.beat] = np.cumsum(values[op.due]) - 1
        return {value: np.broadcast_to(steps, step.shape) for value, steps in values.items()}

    def active(self, op: Operation, control: dict[SSAValue, Array]) -> Array:
        """The steps in which `op` takes effect."""
        guard = ancestor(op, kernel.IfOp)
        if guard is None:
            return np.arange(self.steps)
        require(guard.condition in control, "a condition in a pipeline must depend on its counters alone")
        steps = self.active(guard, control)
        return steps[control[guard.condition][steps]]

    def reuse_distance(self, array: SSAValue, control: dict[SSAValue, Array], runs: int) -> int | None:
        """The fewest steps from a write of a row to a later read of it, in `runs` runs that follow each other at once.

        If no row is read back, that is all of their steps. None means that an address does not follow the counters.
        """
        span = runs * self.steps
        # One number for each access, which sorts by row and then by step.
        keys: dict[str, list[Array]] = {kernel.LoadOp.name: [], kernel.StoreOp.name: []}
        for op in ops_under(self):
            if isinstance(op, kernel.LoadOp | kernel.StoreOp) and op.array is array:
                if op.index is not None and op.index not in control:
                    return None
                steps = self.active(op, control)
                rows = int_of(op.offset) + (0 if op.index is None else control[op.index][steps])
                keys[op.name] += [2 * span * rows + steps + start for start in range(0, span, self.steps)]
        reads, writes = (np.sort(np.concatenate([np.array([-2 * span]), *found])) for found in keys.values())
        return int((reads[1:] - writes[np.searchsorted(writes, reads[1:]) - 1]).min(initial=span))

    def verify_(self) -> None:
        extents, block = ints_of(self.extents), self.body.block
        require(min(extents, default=1) > 0 and int_of(self.lead) >= 0, "extents must be positive")
        require(self.steps <= 2 * MAX_ELEMENTS, f"a pipeline has at most {2 * MAX_ELEMENTS:,} steps")
        require(int_of(self.repeats, 1) > 0, "`repeats` must be positive")
        require_types(block.args, [INDEX] * (len(extents) + 1), "the body's arguments")
        loops = [op for op in ops_under(self) if isinstance(op, PipelineOp | kernel.ForOp)]
        require(len(loops) == 1, "a pipeline cannot hold a loop")
        channels = [access.declaration for access in stream.accesses_in(self)]
        require(len(set(channels)) == len(channels), "a pipeline can access a channel only once in a step")
        if self.repeats is not None:
            assert self.parent is not None
            alone = all(op is self or op.has_trait(Pure) for op in self.parent.ops)
            require(alone and isinstance(self.parent_op(), stream.TaskOp), "a pipeline that repeats must be its task")


@op_definition
class PaceOp(DfcOp):
    """Times the reading of `beats` beats: one in each of the first `burst` steps, and then `per` every `period` steps.

    %due, %beat = vitis.pace 8 burst 2 period 4
    """

    name = "vitis.pace"
    beats = prop_def(Int)
    burst = prop_def(Int)
    period = prop_def(Int)
    per = opt_prop_def(Int)
    due = result_def(i1)
    beat = result_def(INDEX)
    assembly_format = "$beats `burst` $burst `period` $period (`per` $per^)? attr-dict"
    traits = traits_def(HasParent(PipelineOp))

    def __init__(self, beats: int, burst: int, period: Fraction) -> None:
        properties = {"beats": integer(beats), "burst": integer(burst), "period": integer(period.numerator)}
        per = integer(period.denominator) if period.denominator > 1 else None
        super().__init__(properties=properties | {"per": per}, result_types=[i1, INDEX])

    @property
    def schedule(self) -> Array:
        return paced(int_of(self.beats), int_of(self.burst), Fraction(int_of(self.period), int_of(self.per, 1)))

    def verify_(self) -> None:
        pipeline = self.parent_op()
        assert isinstance(pipeline, PipelineOp)
        beats, burst, period = map(int_of, (self.beats, self.burst, self.period))
        require(min(beats, burst, period) > 0, "all three numbers must be positive")
        require(0 < (per := int_of(self.per, 1)) <= period, "`per` must be from 1 to the period")
        require(beats + max(beats - burst, 0) * (period - per) // per <= pipeline.steps, "the last beat comes too late")


def paced(beats: int, burst: int, period: Fraction) -> Array:
    """The step of each beat."""
    beat = np.arange(beats)
    return beat + np.maximum(beat - burst + 1, 0) * (period.numerator - period.denominator) // period.denominator


@op_definition
class MapOp(DfcOp):
    """One operator for each lane. With `fabric`, an adder is built without DSP blocks.

    With `bits`, it is an integer operator on i32 lanes, whose operands are promised to fit that width. With
    `range`, it is an integer operator whose result takes the narrowest type that holds the range. Such an `add` may
    have three operands. `times_sign` multiplies a float or an integer by a second operand that is -1, 0 or 1.

    %s = vitis.map "add" fabric %a, %b : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    """

    name = "vitis.map"
    function = prop_def(StringAttr)
    fabric = opt_prop_def(UnitAttr)
    bits = opt_prop_def(Int)
    range = opt_prop_def(Ints)
    inputs = var_operand_def(VectorType)
    result = result_def(VectorType)
    assembly_format = "$function (`fabric` $fabric^)? (`bits` $bits^)? (`range` $range^)? $inputs" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(
        self,
        function: str,
        inputs: Sequence[SSAValue],
        fabric: bool = False,
        bits: int | None = None,
        held: Range | None = None,
    ) -> None:
        known = FUNCTIONS["mul" if function == "times_sign" else function]
        super().__init__(
            operands=[inputs],
            properties={
                "function": StringAttr(function),
                "fabric": UnitAttr() if fabric else None,
                "bits": None if bits is None else integer(bits),
                "range": None if held is None else ints(held),
            },
            result_types=[vector(lanes_of(inputs[0]), known.gives(dtype_of(inputs[0])))],
        )

    @property
    def is_integer(self) -> bool:
        return F32 not in (dtype_of(self.result), dtype_of(self.inputs[0]))

    def verify_(self) -> None:
        function = self.function.data
        if self.range is not None:
            _check_range(self.range, self.result, *self.inputs)
        if function == "times_sign":
            signed = (
                len(self.inputs) == 2 and self.inputs[0].type == self.result.type and dtype_of(self.inputs[1]) != F32
            )
            require(signed, "times_sign takes a value of the result's type, and an integer")
        elif self.range is not None and (function, len(self.inputs)) == ("add", 3):
            require_types(self.inputs, [self.result.type] * len(self.inputs), "the operands")
        elif self.bits is None:
            gives = check_call(function, self.inputs)
            require(dtype_of(self.result) == gives, lambda: f"{function} gives {ELEMENT_TYPES[gives]}")
        else:
            require(function in INTEGER_FUNCTIONS, f"an integer operator is one of {', '.join(INTEGER_FUNCTIONS)}")
            require(1 <= int_of(self.bits) <= 32, "an integer operator has from 1 to 32 bits")
            require_types(self.inputs, [self.result.type] * FUNCTIONS[function].arity, "the operands")
            require(dtype_of(self.result) == I32, "an integer operator takes i32")
        require(function not in (*EXPANDED, *ROUNDINGS, "saturate"), f"there is no {function} operator")
        require(self.fabric is None or function in ("add", "sub"), "only add and sub can be built in fabric")
        require(len({lanes_of(value) for value in (*self.inputs, self.result)}) == 1, "the vectors differ in width")


def _check_range(ends: Ints, *values: SSAValue) -> None:
    require(all(dtype_of(value) != F32 for value in values), "only an integer operator has a range")
    held = ints_of(ends)
    valid = len(held) == 2 and held[0] <= held[1] and Range(*held).within(Range.full(dtype_of(values[0])))
    require(valid, "a range is the lowest and the highest value, within the element type")


@op_definition
class DotOp(DfcOp):
    """Sums of integers with constant weights. Row n of `lanes` and `weights` gives the terms of lane n of the result.

    A weight is a few shifted copies, and a zero weight is nothing. Without `fabric`, wide products take DSP blocks.

    %y = vitis.dot %x lanes <i32[1, 2] [0, 1]> weights <i32[1, 2] [3, 0]> range [0, 45]
        : (vector<2xi32>) -> vector<1xi32>
    """

    name = "vitis.dot"
    lanes = prop_def(DataAttr)
    weights = prop_def(DataAttr)
    range = prop_def(Ints)
    fabric = opt_prop_def(UnitAttr)
    values = operand_def(VectorType)
    start = opt_operand_def(VectorType)
    result = result_def(VectorType)
    assembly_format = (
        "$values (`from` $start^)? `lanes` $lanes `weights` $weights `range` $range (`fabric` $fabric^)?" + SIGNATURE
    )
    traits = traits_def(Pure())

    def __init__(
        self, values: SSAValue, lanes: Array, weights: Array, start: SSAValue | None, held: Range, fabric: bool
    ) -> None:
        tables = {"lanes": DataAttr.of(lanes), "weights": DataAttr.of(weights)}
        super().__init__(
            operands=[values, start],
            properties=tables | {"range": ints(held), "fabric": UnitAttr() if fabric else None},
            result_types=[vector(len(weights), dtype_of(values))],
        )

    def verify_(self) -> None:
        lanes, weights, count = self.lanes.array, self.weights.array, lanes_of(self.values)
        _check_range(self.range, self.result, *self.operands)
        alike = lanes.ndim == 2 and lanes.shape == weights.shape and lanes.dtype == weights.dtype == I32
        require(alike, "lanes and weights must be i32 matrices of one shape")
        require(lanes.min() >= 0 and lanes.max() < count, f"lane numbers must be from 0 to {count - 1}")
        sums = [self.result, *self.operands[1:]]
        require_types(sums, [vector(len(weights), dtype_of(self.values))] * len(sums), "the result and the start")


@op_definition
class PickOp(DfcOp):
    """For each lane, a row of a constant table whose length is a power of two. The index wraps.

    %y = vitis.pick %table[%i] : (memref<256x1xi32>, vector<4xi32>) -> vector<4xi32>
    """

    name = "vitis.pick"
    array = operand_def(MemRefType)
    index = operand_def(VectorType)
    result = result_def(VectorType)
    assembly_format = "$array `[` $index `]`" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, array: SSAValue, index: SSAValue) -> None:
        super().__init__(operands=[array, index], result_types=[vector(lanes_of(index), dtype_of(array))])

    def verify_(self) -> None:
        (rows, lanes), count = shape_of(self.array), lanes_of(self.index)
        constant = not producer(self.array, kernel.ArrayOp).is_written
        require(constant and lanes == 1 and rows.bit_count() == 1, "the table must be constant, with 2^n rows of one")
        expected = [vector(count, I32), vector(count, dtype_of(self.array))]
        require_types([self.index, self.result], expected, "the index and the result")


@op_definition
class WatchOp(DfcOp):
    """Has the emulator count, under `label`, the lanes that lie outside `range`. It builds no hardware.

    vitis.watch "dense" %sums range [-128, 127] : vector<4xi32>
    """

    name = "vitis.watch"
    label = prop_def(StringAttr)
    range = prop_def(Ints)
    value = operand_def(VectorType)
    assembly_format = "$label $value `range` $range attr-dict `:` type($value)"

    def __init__(self, label: str, value: SSAValue, held: Range) -> None:
        super().__init__(operands=[value], properties={"label": StringAttr(label), "range": ints(held)})

    def verify_(self) -> None:
        _check_range(self.range, self.value)


@op_definition
class ShiftOp(kernel.Write):
    """Moves each row of an array of registers up by one, and puts a new one in row 0.

    vitis.shift %line, %v : memref<4x8xf32>, vector<8xf32>
    """

    name = "vitis.shift"
    array = operand_def(MemRefType)
    value = operand_def(VectorType)
    assembly_format = "$array `,` $value attr-dict `:` type($array) `,` type($value)"

    def __init__(self, array: SSAValue, value: SSAValue) -> None:
        super().__init__(operands=[array, value])

    def verify_(self) -> None:
        require_types([self.value], [kernel.row_type(self.array)], "a row")
        require(producer(self.array, kernel.ArrayOp).storage == StringAttr("registers"), "only registers can shift")


@op_definition
class DependenceOp(DfcOp):
    """Promises that no row is read sooner than `distance` steps after it was written. The verifier proves it.

    vitis.dependence %sums distance 32 : memref<32x8xf32>
    """

    name = "vitis.dependence"
    distance = prop_def(Int)
    array = operand_def(MemRefType)
    assembly_format = "$array `distance` $distance attr-dict `:` type($array)"
    traits = traits_def(HasParent(PipelineOp))

    def __init__(self, array: SSAValue, distance: int) -> None:
        super().__init__(operands=[array], properties={"distance": integer(distance)})

    def verify_(self) -> None:
        pipeline = self.parent_op()
        assert isinstance(pipeline, PipelineOp)
        require(int_of(self.distance) > 0, "the distance must be positive")
        runs = 2  # a pipeline may follow itself at once
        nearest = pipeline.reuse_distance(self.array, pipeline.control(), runs)
        require(nearest is not None, "the promise cannot be proved for this address")
        promised = min(int_of(self.distance), runs * pipeline.steps)
        require(nearest is None or nearest >= promised, f"a row is read {nearest} steps after it is written")


DIALECT = Dialect("vitis", [PipelineOp, PaceOp, MapOp, DotOp, PickOp, WatchOp, ShiftOp, DependenceOp])
