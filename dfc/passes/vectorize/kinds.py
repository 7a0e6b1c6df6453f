"""Vectorises AI Engine tasks that differ only in their data once.

The data that differ are hidden from the vectoriser, as params are, so the code cannot come to depend on them.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from xdsl.dialects.builtin import ModuleOp, TensorType, UnitAttr
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import adf, kernel, la, stream
from dfc.dialects.common import ops_in, ops_under, producer, shape_of
from dfc.dialects.data import DataAttr
from dfc.dialects.kinds import channel_form, first_accesses
from dfc.passes.writer import replace_body
from dfc.support.arrays import take


@dataclass(frozen=True)
class _View:
    """An `la.reindex` that draws on a param."""

    table: DataAttr
    sources: tuple["_Data", ...]


_Data = DataAttr | _View | SSAValue
"""A constant, a view, or a value of the host's."""


def _data(value: SSAValue, hidden: dict[SSAValue, _Data]) -> _Data:
    op = value.owner
    if isinstance(op, la.ConstantOp):
        return op.value
    if not isinstance(op, la.ReindexOp) or isinstance(op.parent_op(), ModuleOp):
        return hidden.get(value, value)
    sources = tuple(_data(source, hidden) for source in op.inputs)
    constants = [source.array.ravel() for source in sources if isinstance(source, DataAttr)]
    if len(constants) < len(sources):
        return _View(op.table, sources)
    return DataAttr.of(take(np.concatenate(constants), op.table.array))


def _written(data: _Data, add: Callable[[Operation], None]) -> SSAValue:
    if isinstance(data, DataAttr):
        op = la.ConstantOp(data.array)
    elif isinstance(data, _View):
        op = la.ReindexOp([_written(source, add) for source in data.sources], data.table.array)
    else:
        return data
    add(op)
    return op.result


@dataclass(eq=False)
class _Reading:
    """A task's body, taken apart into its form, its data and its channels."""

    task: stream.TaskOp
    form: list[object] = field(default_factory=list[object])
    uses: dict[SSAValue, list[tuple[Operation, int]]] = field(default_factory=lambda: defaultdict(list))
    """For each datum."""
    channels: list[SSAValue] = field(default_factory=list[SSAValue])


def _is_outside(value: SSAValue) -> bool:
    return isinstance(value.owner, Operation) and isinstance(value.owner.parent_op(), ModuleOp)


def _is_datum(value: SSAValue) -> bool:
    if type(value.type) is not TensorType:
        return False
    if isinstance(op := value.owner, la.ConstantOp) or _is_outside(value):
        return True
    return isinstance(op, la.ReindexOp) and any(map(_is_outside, op.operands)) and all(map(_is_datum, op.operands))


def _read(task: stream.TaskOp, form_of: Callable[[SSAValue, bool], object]) -> _Reading:
    reading, numbers = _Reading(task), dict[object, int]()
    reading.form += [item for item in task.properties.items() if item[0] not in ("label", "at")]
    for op in ops_under(task)[1:]:
        if len(op.results) == 1 and _is_datum(op.results[0]):
            continue
        for n, value in enumerate(op.operands):
            if _is_datum(value):
                reading.uses[value].append((op, n))
                reading.form += [value.type, isinstance(_data(value, {}), DataAttr)]
            elif isinstance(op, stream.Access) and not n and value not in numbers:
                reading.channels.append(value)
                reading.form.append(form_of(value, op.writes))
        blocks = [block for region in op.regions for block in region.blocks]
        defined = [*op.results, *(value for block in blocks for value in block.args)]
        reading.form += [
            op.name,
            tuple(numbers.setdefault(item, len(numbers)) for item in (op.parent, *op.operands, *defined, *blocks)),
            tuple(value.type for value in defined),
            *(item for item in op.properties.items() if item[0] != "label"),
        ]
    return reading


def _channel_form(value: SSAValue, writes: bool) -> object:
    """Rows go on to a sole reader one by one, so that counts too."""
    channel = producer(value, stream.ChannelOp)
    return *channel_form(channel, writes), writes and channel.kind.data != "buffer" and len(channel.readers) == 1


def vectorize_by_kind(tasks: Sequence[stream.TaskOp], vectorize: Callable[[stream.TaskOp], None]) -> None:
    kinds, form_of = defaultdict[object, list[_Reading]](list), cache(_channel_form)
    for task in tasks:
        reading = _read(task, form_of)
        kinds[tuple(reading.form)].append(reading)
    for kind in kinds.values():
        _vectorize_kind(kind, vectorize)


def _vectorize_kind(kind: Sequence[_Reading], vectorize: Callable[[stream.TaskOp], None]) -> None:
    model, stand_ins = kind[0], Block()
    hidden = [dict[SSAValue, _Data]() for _ in kind]
    data = [[_data(value, {}) for value in reading.uses] for reading in kind]
    for (value, uses), *each in zip(model.uses.items(), *data, strict=True):
        if any(datum != each[0] for datum in each[1:]):
            stand_in = stand_ins.insert_arg(value.type, len(stand_ins.args))
            for op, n in uses:
                op.operands[n] = stand_in
            for own, datum in zip(hidden, each, strict=True):
                own[stand_in] = datum
    vectorize(model.task)
    block = model.task.body.block
    arrays, accesses = ops_in(block, kernel.ArrayOp), first_accesses(model.task) if kind[1:] else []
    stored = {array: array.is_stored for array in arrays}
    for reading, own in zip(kind[1:], hidden[1:], strict=True):
        channels = dict(zip(model.channels, reading.channels, strict=True))
        replace_body(reading.task, _declarations(stored, accesses, own, channels))
        reading.task.like = model.task.label
    if stand_ins.args:
        _reveal(block, arrays, hidden[0])


def _declarations(
    arrays: Mapping[kernel.ArrayOp, bool],
    accesses: Sequence[stream.Access],
    hidden: dict[SSAValue, _Data],
    channels: dict[SSAValue, SSAValue],
) -> Block:
    """`arrays` says whether the code stores to each."""
    block = Block()
    for array, stored in arrays.items():
        initial = None if array.initial is None else _written(_data(array.initial, hidden), block.add_op)
        copy = kernel.ArrayOp(array.label.data, array.result.type, initial)
        copy.stored = UnitAttr() if stored else None
        block.add_op(copy)
    for access in accesses:
        channel = channels[access.operands[0]]
        if isinstance(access, adf.AcquireOp):
            block.add_op(adf.AcquireOp(channel, shape_of(access.result)[0], access.writes))
        else:
            block.add_op(stream.BindOp(channel, access.writes))
    return block


def _reveal(block: Block, arrays: Sequence[kernel.ArrayOp], hidden: dict[SSAValue, _Data]) -> None:
    """Give the model its own data back."""
    stale = [op for op in block.ops if isinstance(op, la.ConstantOp | la.ReindexOp)]
    for array in arrays:
        if array.initial is not None:
            data = _data(array.initial, hidden)
            array.operands[0] = _written(data, lambda op, array=array: block.insert_op_before(op, array))
    for op in reversed(stale):
        block.erase_op(op)
