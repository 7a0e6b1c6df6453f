"""The `stream` dialect: tasks joined by bounded channels.

A channel has one writer, and every access blocks, so results do not depend on timing. Each reader sees every beat.
Ops outside any task are the host's: they say how ports and params are laid out at the design's edge.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

from numpy.typing import DTypeLike
from xdsl.dialects.builtin import (
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
    VectorType,
    f64,
)
from xdsl.ir import Attribute, Block, Dialect, Operation, ParametrizedAttribute, Region, SSAValue, TypeAttribute
from xdsl.irdl import (
    irdl_attr_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
)
from xdsl.traits import HasParent, NoTerminator
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from dfc.dialects.common import (
    Int,
    Ints,
    ancestor,
    dtype_of,
    integer,
    ints_of,
    lanes_of,
    ops_in,
    ops_under,
    producer,
    require,
    shape_of,
    tensor,
    users,
    vector,
)
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.entry import PointOp
from dfc.dialects.locations import describe
from dfc.hardware.target import Target
from dfc.support.errors import DfcError, SourceError

KINDS = ("stream", "cascade", "buffer")


def _attribute(value: Any) -> Attribute:
    if isinstance(value, dict):
        entries = cast("dict[str, Any]", value).items()
        return DictionaryAttr({key: _attribute(item) for key, item in entries if item is not None})
    if isinstance(value, str):
        return StringAttr(value)
    return FloatAttr(value, f64) if isinstance(value, float) else integer(value)


def _plain(value: Attribute) -> Any:
    if isinstance(value, DictionaryAttr):
        return {key: _plain(item) for key, item in value.data.items()}
    if isa(value, IntegerAttr) or isa(value, FloatAttr):
        return value.value.data
    return value.data if isinstance(value, StringAttr) else value


@op_definition
class TargetOp(DfcOp):
    """The device, the goal and the limits, for the passes that follow.

    `floor` is the latency and the interval below which no design can go within those limits.

    stream.target {kind = "aie", device = "vck190", goal = "latency"}
    """

    name = "stream.target"
    options = prop_def(DictionaryAttr)
    floor = opt_prop_def(Ints)
    assembly_format = "qualified($options) (`floor` $floor^)? attr-dict-with-keyword"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, target: Target) -> None:
        super().__init__(properties={"options": _attribute(asdict(target) | {"part_file": None})})

    @property
    def target(self) -> Target:
        return Target.of(**_plain(self.options))

    def verify_(self) -> None:
        require(self.floor is None or len(ints_of(self.floor)) == 2, "`floor` takes a latency and an interval")
        try:
            _ = self.target
        except DfcError as error:
            raise VerifyException(error.message) from None


def target_of(module: ModuleOp) -> Target:
    for op in ops_in(module.body.block, TargetOp):
        return op.target
    for task in tasks_of(module):
        raise SourceError("a design with tasks needs a stream.target", describe(task.location))
    raise SourceError("the program names no target; run dfc-tile first")


@irdl_attr_definition
class ChannelType(ParametrizedAttribute, TypeAttribute):
    """A channel of beats, each one vector: `!stream.channel<vector<8xf32>>`."""

    name = "stream.channel"
    beat: VectorType


@op_definition
class TaskOp(DfcOp):
    """Runs its body once for each invocation, beside all other tasks. `at` is the column and row of its AI Engine.

    The labels of tasks and channels become names in C++, so they must be distinct identifiers.

    A task that is `like` another runs that one's code on its own arrays and channels; `kinds.py` has the rules.
    On an AI Engine, an `overlapped` task runs the transfers next to a nest of extents [n, 8] inside that nest's loop.

    stream.task "scale" at [24, 0] { ... }
    """

    name = "stream.task"
    label = prop_def(StringAttr)
    like = opt_prop_def(StringAttr)
    overlapped = opt_prop_def(UnitAttr)
    at = opt_prop_def(Ints)
    body = region_def("single_block")
    assembly_format = "$label (`like` $like^)? (`overlapped` $overlapped^)? (`at` $at^)? attr-dict-with-keyword $body"
    traits = traits_def(HasParent(ModuleOp, PointOp), NoTerminator())

    def __init__(self, label: str, body: Block) -> None:
        super().__init__(properties={"label": StringAttr(label)}, regions=[Region(body)])

    def verify_(self) -> None:
        require(self.at is None or len(ints_of(self.at)) == 2, "`at` takes a column and a row")


@op_definition
class ChannelOp(DfcOp):
    """A `stream`, an AI Engine `cascade`, or a ping-pong `buffer` that hands over all beats of an invocation at once.

    `depths` gives each reader's FIFO depth in beats; on an AI Engine that is on top of what the route holds. There,
    `column` is a port's interface column, and `fifos` has a column, a row and an offset for each FIFO kept in memory.
    A `narrow` port has 64 bits rather than 128, and so half the rate.
    A `service` channel is for entry points alone; an end of it that no task takes is the host's.

    %c = stream.channel "hidden" "stream" depths [2] : !stream.channel<vector<8xf32>>
    """

    name = "stream.channel"
    label = prop_def(StringAttr)
    kind = prop_def(StringAttr)
    service = opt_prop_def(UnitAttr)
    depths = opt_prop_def(Ints)
    column = opt_prop_def(Int)
    narrow = opt_prop_def(UnitAttr)
    fifos = opt_prop_def(Ints)
    result = result_def(ChannelType)
    assembly_format = (
        "$label $kind (`service` $service^)? (`depths` $depths^)? (`column` $column^)? "
        "(`narrow` $narrow^)? (`fifos` $fifos^)? attr-dict `:` type($result)"
    )
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, label: str, kind: str, lanes: int, dtype: DTypeLike) -> None:
        properties = {"label": StringAttr(label), "kind": StringAttr(kind)}
        super().__init__(properties=properties, result_types=[ChannelType(vector(lanes, dtype))])

    @property
    def beat(self) -> VectorType:
        return self.result.type.beat

    def _ends(self, writing: bool) -> list[TaskOp | None]:
        # Many accesses share a block, and so a task.
        blocks = {op.parent: op for op in users(self.results[0], Access) if op.writes == writing}
        tasks = {task_of(op) for op in blocks.values()}
        if not tasks and self.service is not None:
            return [None]
        return sorted(tasks, key=lambda task: "" if task is None else task.label.data)

    @property
    def writer(self) -> TaskOp | None:
        """The task that writes; None is the host."""
        return self._ends(writing=True)[0]

    @property
    def readers(self) -> list[TaskOp | None]:
        """The tasks that read, ordered by label; None is the host."""
        return self._ends(writing=False)

    def verify_(self) -> None:
        require(self.kind.data in KINDS, f"the kind must be one of {', '.join(KINDS)}")
        writers, readers = self._ends(writing=True), self.readers
        require(len(writers) == 1, lambda: f"channel {self.label} needs one writer, not {len(writers)}")
        require(
            readers and writers[0] not in readers, lambda: f"channel {self.label} needs a reader other than its writer"
        )
        alone = self.kind.data != "cascade" or (len(readers) == 1 and None not in (*writers, *readers))
        require(alone, lambda: f"cascade {self.label} must join exactly two tasks")
        require(self.narrow is None or None in (*writers, *readers), "only a port can be narrow")
        depths = ints_of(self.depths)
        require(self.depths is None or len(depths) == len(readers), "`depths` needs one depth for each reader")
        require(min(depths, default=0) >= 0, "a depth cannot be negative")
        require(len(ints_of(self.fifos)) % 3 == 0, "`fifos` takes a column, a row and an offset for each FIFO")


class Access(DfcOp):
    """An op that reads or writes the channel that is its first operand."""

    @property
    def writes(self) -> bool:
        return not self.results

    @property
    def declaration(self) -> ChannelOp:
        return producer(self.operands[0], ChannelOp)

    @property
    def payload(self) -> SSAValue:
        return self.operands[1] if self.writes else self.results[0]

    @property
    def beats(self) -> int:
        shape = shape_of(self.payload)
        return shape[0] if len(shape) == 2 else 1

    def verify_(self) -> None:
        beat, payload = self.declaration.beat, self.payload
        single = isinstance(self, ReadOp | WriteOp)
        whole = single or len(shape_of(payload)) == 2
        fits = whole and (lanes_of(payload), dtype_of(payload)) == (lanes_of(beat), dtype_of(beat))
        require(fits, lambda: f"{payload.type} is not made of the channel's beats, {beat}")
        require(not single or self.declaration.kind.data != "buffer", "a buffer is acquired whole, not beat by beat")


_CHANNEL = " attr-dict `:` type($channel) "


@op_definition
class SendOp(Access):
    """Writes each row of a tensor as one beat. With `direct`, the nest before it writes them as it makes them.

    stream.send %c, %rows : !stream.channel<vector<8xf32>>, tensor<2x8xf32>
    """

    name = "stream.send"
    direct = opt_prop_def(UnitAttr)
    channel = operand_def(ChannelType)
    value = operand_def(TensorType)
    assembly_format = "(`direct` $direct^)? $channel `,` $value" + _CHANNEL + "`,` type($value)"

    def __init__(self, channel: SSAValue, value: SSAValue, direct: bool = False) -> None:
        super().__init__(operands=[channel, value], properties={"direct": UnitAttr() if direct else None})


@op_definition
class ReceiveOp(Access):
    """Reads one beat for each row of its result. With `direct`, the nest after it reads them as it needs them.

    %rows = stream.receive %c : !stream.channel<vector<8xf32>> -> tensor<2x8xf32>
    """

    name = "stream.receive"
    direct = opt_prop_def(UnitAttr)
    channel = operand_def(ChannelType)
    result = result_def(TensorType)
    assembly_format = "(`direct` $direct^)? $channel" + _CHANNEL + "`->` type($result)"

    def __init__(self, channel: SSAValue, beats: int, direct: bool = False) -> None:
        beat = producer(channel, ChannelOp).beat
        super().__init__(operands=[channel], result_types=[tensor((beats, lanes_of(beat)), dtype_of(beat))])
        self.direct = UnitAttr() if direct else None


@op_definition
class WriteOp(Access):
    """Writes one beat.

    stream.write %c, %v : !stream.channel<vector<8xf32>>, vector<8xf32>
    """

    name = "stream.write"
    channel = operand_def(ChannelType)
    value = operand_def(VectorType)
    assembly_format = "$channel `,` $value" + _CHANNEL + "`,` type($value)"

    def __init__(self, channel: SSAValue, value: SSAValue) -> None:
        super().__init__(operands=[channel, value])


@op_definition
class ReadOp(Access):
    """Reads one beat.

    %v = stream.read %c : !stream.channel<vector<8xf32>> -> vector<8xf32>
    """

    name = "stream.read"
    channel = operand_def(ChannelType)
    result = result_def(VectorType)
    assembly_format = "$channel" + _CHANNEL + "`->` type($result)"

    def __init__(self, channel: SSAValue) -> None:
        super().__init__(operands=[channel], result_types=[producer(channel, ChannelOp).beat])


@op_definition
class BindOp(Access):
    """In a task that is like another: the stream or cascade that takes the place of the other's next one.

    stream.bind writing %c : !stream.channel<vector<8xf32>>
    """

    name = "stream.bind"
    writing = opt_prop_def(UnitAttr)
    channel = operand_def(ChannelType)
    assembly_format = "(`writing` $writing^)? $channel attr-dict `:` type($channel)"

    def __init__(self, channel: SSAValue, writing: bool) -> None:
        super().__init__(operands=[channel], properties={"writing": UnitAttr() if writing else None})

    @property
    def writes(self) -> bool:
        return self.writing is not None

    def verify_(self) -> None:
        require(is_declaration(self), "this op must stand in a task that is like another")
        require(self.declaration.kind.data != "buffer", "a buffer is declared by adf.acquire")


def is_declaration(op: Operation) -> bool:
    """Whether `op` stands in a task that is like another."""
    task = op.parent_op()
    return isinstance(task, TaskOp) and task.like is not None


def tasks_of(module: ModuleOp) -> Sequence[TaskOp]:
    return ops_in(module.body.block, TaskOp)


def channels_of(module: ModuleOp) -> Sequence[ChannelOp]:
    return ops_in(module.body.block, ChannelOp)


def task_of(op: Operation) -> TaskOp | None:
    return ancestor(op, TaskOp)


def accesses_in(op: Operation) -> list[Access]:
    return [inner for inner in ops_under(op) if isinstance(inner, Access)]


DIALECT = Dialect("stream", [TargetOp, TaskOp, ChannelOp, SendOp, ReceiveOp, WriteOp, ReadOp, BindOp], [ChannelType])
