"""Rules for a tiled design that no single op can check: its target, its memory and the balance of its channels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import adf, entry, host, kernel, la, stream, vitis
from dfc.dialects.address_rules import check_addresses
from dfc.dialects.common import F32, ancestor, dtype_of, int_of, ints_of, lanes_of, ops_in, require, shape_of
from dfc.dialects.kinds import Kinds, check_kinds
from dfc.dialects.locations import blaming
from dfc.dialects.ports import port_type
from dfc.hardware.devices import LANES, MEMORY_BYTES, VECTOR_BYTES, AieArray
from dfc.hardware.target import Target
from dfc.support.arrays import Shape

_TARGET_OF_DIALECT = {"adf": "aie", "vitis": "hls"}


def check_network(module: ModuleOp, ops: Sequence[Operation]) -> None:
    """`ops` are all that it holds. Each must have passed its own verifier."""
    target = stream.target_of(module)
    for extra in ops_in(module.body.block, stream.TargetOp)[1:]:
        with blaming(extra):
            raise VerifyException("a design has only one target")
    in_tasks = {block for op in ops if isinstance(op, stream.TaskOp) for block in op.body.blocks}
    for op in ops:
        if op.regions and op.parent in in_tasks:
            in_tasks.update(op.regions[0].blocks)
        with blaming(op):
            _check_position(op, op.parent in in_tasks)
            _check_target(op, target)
    host.check_frames(module)
    _check_beats(module, ops, check_kinds(module))
    if target.kind == "aie":
        _check_overlaps(ops)
    for task in (op for op in ops if isinstance(op, stream.TaskOp)):
        check_addresses(task)
    _check_lending(module)


def _check_lending(module: ModuleOp) -> None:
    """The dataflow rule on shared arrays: in each region, only one process uses each."""
    for array in ops_in(module.body.block, kernel.ArrayOp):
        tasks = {stream.task_of(use.operation) for use in array.result.uses}
        with blaming(array):
            trains = stream.target_of(module).kind == "hls" and ops_in(module.body.block, entry.PointOp)
            require(trains, "this op must stand in a stream.task")
            require(len({task and entry.point_of(task) for task in tasks}) == len(tasks), "two tasks use it at once")


def _check_position(op: Operation, in_task: bool) -> None:
    if isinstance(op, kernel.ArrayOp) and isinstance(op.parent_op(), ModuleOp):
        return
    if isinstance(op, stream.Access):
        service, point = op.declaration.service is not None, entry.point_of(op) is not None
        require(service == point, "entry points use service channels, and nothing else does")
    if not in_task:
        vectorised = op.dialect_name() in ("kernel", *_TARGET_OF_DIALECT)
        require(
            not vectorised and not isinstance(op, stream.ReadOp | stream.WriteOp), "this op must stand in a stream.task"
        )
    if isinstance(op, kernel.ArrayOp):
        require(isinstance(op.parent_op(), stream.TaskOp), "an array must stand directly in its task")
        require(op.stored is None or stream.is_declaration(op), "`stored` is for a task that is like another")


def _check_target(op: Operation, target: Target) -> None:
    counted = isinstance(op, host.FrameOp) or (isinstance(op, kernel.ForOp) and op.count is not None)
    counted |= isinstance(op, la.LoopOp) and op.counted is not None
    require(target.kind == "aie" or not counted, "run-time lengths are for the aie target")
    wanted = _TARGET_OF_DIALECT.get(op.name.partition(".")[0], target.kind)
    require(wanted == target.kind, lambda: f"this op is for the {wanted} target, not for {target.kind}")
    if isinstance(op, (stream.SendOp, stream.ReceiveOp)) and op.direct is not None:
        require(target.kind == "aie" and stream.task_of(op), "only a task on an AI Engine can move beats directly")
    if target.kind == "aie":
        _check_for_aie(op, target.array)
    elif isinstance(op, stream.ChannelOp):
        port = None in (op.writer, *op.readers)
        # Inside a design an integer may be one bit wide. The printer checks the width that it turns out to have.
        bits = 8 * port_type(op).itemsize if port or dtype_of(op.beat) == F32 else 1
        limit = vitis.PORT_BITS if port else vitis.STREAM_BITS
        require(op.kind.data == "stream", lambda: f"channel {op.label} must be a stream in HLS")
        require(bits * lanes_of(op.beat) <= limit, lambda: f"channel {op.label} is wider than {limit} bits")
        require(len(op.readers) == 1, lambda: f"channel {op.label} can have only one reader in HLS")
        require(op.narrow is None, "`narrow` is for the aie target")
        require(0 not in ints_of(op.depths), "a depth must be at least 1 in HLS")


def _check_for_aie(op: Operation, array: AieArray) -> None:
    match op:
        case stream.ChannelOp():
            require(lanes_of(op.beat) == LANES, f"an AI Engine channel has {LANES} lanes")
            require(op.kind.data != "cascade" or dtype_of(op.beat) == F32, "a cascade carries f32")
            require(0 <= int_of(op.column) < array.columns, f"the column must be from 0 to {array.columns - 1}")
            fifos = ints_of(op.fifos)
            for start in range(0, len(fifos), 3):
                _check_place(fifos[start : start + 3], array)
        case stream.TaskOp() | kernel.ArrayOp() | adf.AcquireOp() | adf.StackOp() if op.at is not None:
            _check_place(ints_of(op.at), array)
        case kernel.ShuffleOp():
            require(all(lanes_of(value) == LANES for value in op.vectors), f"an AI Engine vector has {LANES} lanes")
        case _:
            pass
    if isinstance(op, kernel.ArrayOp) and dtype_of(op.result) == F32:
        require(lanes_of(op.result) == LANES, f"an AI Engine array has rows of {LANES}")


def _check_place(at: Shape, array: AieArray) -> None:
    column, row, *offsets = at
    inside = array.holds((column, row))
    require(inside, f"tile ({column}, {row}) is outside the array of {array.columns} columns and {array.rows} rows")
    aligned = all(0 <= offset < MEMORY_BYTES and offset % VECTOR_BYTES == 0 for offset in offsets)
    require(aligned, f"an offset must be a multiple of {VECTOR_BYTES}, from 0 to {MEMORY_BYTES - VECTOR_BYTES}")


def _check_overlaps(ops: Sequence[Operation]) -> None:
    taken = defaultdict[Shape, list[tuple[int, int, SSAValue | None]]](list)
    holders = kernel.ArrayOp, adf.AcquireOp, adf.StackOp
    for op in (op for op in ops if isinstance(op, holders)):
        size = op.size if isinstance(op, adf.StackOp) else shape_of(op.result)[0] * VECTOR_BYTES
        tile, channel = ints_of(op.at)[:2], op.channel if isinstance(op, adf.AcquireOp) else None
        # The two ends of a buffer may share its halves.
        others = [(start, end) for start, end, owner in taken[tile] if channel is None or owner is not channel]
        for offset in ints_of(op.at)[2:]:
            free = offset + size <= MEMORY_BYTES and all(
                offset >= end or offset + size <= start for start, end in others
            )
            with blaming(op):
                require(free, f"the {size:,} bytes from offset {offset} of tile {tile} are not free")
            others.append((offset, offset + size))
            taken[tile].append((offset, offset + size, channel))


def _check_beats(module: ModuleOp, ops: Sequence[Operation], kinds: Kinds) -> None:
    """A reader that takes more than is written hangs; one that takes less mixes up the invocations."""
    control = cache(vitis.PipelineOp.control)

    def beats(access: stream.Access) -> int:
        count = access.beats
        pipeline = ancestor(access, vitis.PipelineOp)
        if pipeline is not None:
            count *= pipeline.active(access, control(pipeline)).size * int_of(pipeline.repeats, 1)
        guard = ancestor(pipeline or access, kernel.IfOp)
        require(guard is None, "a channel can be accessed under a condition only within a vitis.pipeline")
        outer = access.parent_op()
        while outer is not None:
            count *= int_of(outer.trips) if isinstance(outer, la.LoopOp | kernel.ForOp) else 1
            outer = outer.parent_op()
        return count

    totals = Counter[tuple[stream.ChannelOp, stream.TaskOp | None]]()
    left = Counter[tuple[stream.ChannelOp, str]]()
    for access in (op for op in ops if isinstance(op, stream.Access)):
        with blaming(access):
            if (point := entry.point_of(access)) is not None:
                left[access.declaration, point] += beats(access) * (1 if access.writes else -1)
            elif not stream.is_declaration(access):
                totals[access.declaration, stream.task_of(access)] += beats(access)
    for (channel, point), count in left.items():
        with blaming(channel):
            balanced = not count or None in (channel.writer, *channel.readers)
            require(balanced, f'the beats of channel {channel.label} differ in the entry point "{point}"')
    for task, model in kinds.models.items():
        for mine, theirs in zip(kinds.accesses(task), kinds.accesses(model), strict=True):
            totals[mine.declaration, task] = totals[theirs.declaration, model]
    for channel in stream.channels_of(module):
        written = totals[channel, channel.writer]
        for reader in (reader for reader in channel.readers if totals[channel, reader] != written):
            counts = f"{_name(channel.writer)} writes {written} and {_name(reader)} reads {totals[channel, reader]}"
            with blaming(channel):
                raise VerifyException(f"the beats of channel {channel.label} differ: {counts}")


def _name(end: stream.TaskOp | None) -> str:
    return "the host" if end is None else f"task {end.label}"
