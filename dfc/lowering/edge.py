"""What the host does at the design's edge, read from the ops outside the tasks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from dfc.analysis.design import beats_at_edge
from dfc.analysis.memory import reloadable_arrays
from dfc.analysis.modes import needs
from dfc.dialects import host, kernel, la, stream
from dfc.dialects.common import dtype_of, lanes_of, ops_in, shape_of, upstream_of
from dfc.dialects.la.program import format_of, host_type
from dfc.dialects.la.training import is_stored, update_of
from dfc.dialects.locations import describe
from dfc.dialects.ports import port_type
from dfc.interpreter import Interpreter
from dfc.lowering.image import image_of, loaded_arrays, service_channels
from dfc.runtime.manifest import WHOLE_PARAM, Manifest, Port, Slot, Tensor
from dfc.support.arrays import PAD, Array, numbered
from dfc.support.errors import SourceError
from dfc.support.host_types import host_shape


class Edge:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self.slots = [array for task in stream.tasks_of(module) for array in reloadable_arrays(task)]
        """The arrays that the host can load, in the order of the manifest."""
        self._loaded = loaded_arrays(module) if update_of(module) else {}
        self.slots += self._loaded
        self._numbers: dict[SSAValue, Array] = {}
        self.manifest = _describe_frames(module) if host.frame_ops(module) else self._describe()

    def _number(self, values: Sequence[SSAValue]) -> None:
        """Number the elements of these tensors as if they lay end to end."""
        start = 0
        for value in values:
            self._numbers[value] = numbered(shape_of(value), start)
            start += prod(shape_of(value))

    def _table(self, value: SSAValue) -> Array:
        op = value.owner
        if value in self._numbers:
            return self._numbers[value]
        if not isinstance(op, la.ReindexOp):
            place = describe(op.location) if isinstance(op, Operation) else None
            raise SourceError("the host can only reorder and pad the data of a port", place)
        return op.move(*map(self._table, op.inputs), fill=PAD)

    def _describe(self) -> Manifest:
        block, by_channel = self._module.body.block, defaultdict[stream.ChannelOp, list[SSAValue]](list)
        for access in ops_in(block, stream.Access):
            by_channel[access.declaration].append(access.payload)
        channels = [channel for channel in stream.channels_of(self._module) if channel in by_channel]
        inward, outward = ([c for c in channels if (c.writer is None) == side] for side in (True, False))
        inputs, outputs = ops_in(block, la.InputOp), ops_in(block, la.OutputOp)
        if not outputs:
            raise SourceError("the program has no output")
        inputs.sort(key=lambda op: op.role is not None)
        self._number([op.result for op in inputs])
        self._number([value for channel in outward for value in by_channel[channel]])

        def port(channel: stream.ChannelOp, layout: Array | None = None) -> Port:
            return Port(
                channel.label.data, port_type(channel).name, beats_at_edge(channel), lanes_of(channel.beat), layout
            )

        manifest = Manifest(
            stream.target_of(self._module).kind,
            [_tensor(op, op.result) for op in inputs],
            [replace(_tensor(op, op.value), layout=self._table(op.value).ravel()) for op in outputs],
            [replace(_tensor(op, op.result), origin=op.origin and op.origin.data) for op in ops_in(block, la.ParamOp)],
            [
                port(channel, np.concatenate([self._table(v).ravel() for v in by_channel[channel]]))
                for channel in inward
            ],
            [port(channel) for channel in outward],
            [Slot(prod(shape_of(array.result)), array.is_stored, _params_of(array)) for array in self.slots],
        )
        return self._with_training(manifest, inputs, outputs) if self._loaded else manifest

    def _with_training(self, plain: Manifest, inputs: Sequence[la.InputOp], outputs: Sequence[la.OutputOp]) -> Manifest:
        module, chain = self._module, service_channels(self._module)
        needed = {op.label.data: need for op, need in needs(module).items()} if plain.target == "hls" else {}
        trained = {op.port.data for op in self._trained}

        def having(ops: Sequence[la.InputOp | la.OutputOp], tensors: list[Tensor], role: bool) -> list[Tensor]:
            return [tensor for op, tensor in zip(ops, tensors, strict=True) if (op.role is not None) == role]

        def flagged(port: Port) -> Port:
            need = needed.get(port.name)
            return port if need is None else replace(port, flags=[str(flag.name) for flag in need])

        return replace(
            plain,
            inputs=having(inputs, plain.inputs, False),
            labels=having(inputs, plain.inputs, True),
            outputs=having(outputs, plain.outputs, False),
            layers=having(outputs, plain.outputs, True),
            params=[replace(tensor, trained=tensor.name in trained or None) for tensor in plain.params],
            input_ports=list(map(flagged, plain.input_ports)),
            output_ports=list(map(flagged, plain.output_ports)),
            slots=[],
            image=image_of(module, self._loaded, [slot.params for slot in plain.slots]),
            service=[
                Port(channel.label.data, "float32", 1, lanes_of(channel.beat)) for channel in chain[:1] + chain[-1:]
            ],
        )

    @property
    def _trained(self) -> list[la.ParamOp]:
        return [op for op in ops_in(self._module.body.block, la.ParamOp) if is_stored(op)]

    @cached_property
    def prepare(self) -> ModuleOp:
        """A program from the params to the contents of each slot."""
        copies: dict[SSAValue, SSAValue] = {}
        ops = [op.clone(copies) for op in dict.fromkeys([*self._trained, *upstream_of(self.slots)])]
        ends = [la.OutputOp(str(n), copies[array.operands[0]]) for n, array in enumerate(self.slots)]
        ends += [la.OutputOp(WHOLE_PARAM + op.port.data, copies[op.result]) for op in self._trained]
        return ModuleOp([*ops, *ends])

    @cached_property
    def _prepared(self) -> dict[str, Array]:
        return Interpreter(self.prepare).step({})

    def contents(self, array: kernel.ArrayOp) -> Array | None:
        """What an array starts with; None for zeros."""
        if array.initial is None:
            return None
        source = array.initial.owner
        return source.value.array if isinstance(source, la.ConstantOp) else self._prepared[str(self.slots.index(array))]


def _describe_frames(module: ModuleOp) -> Manifest:
    ops, target, platform = host.frame_ops(module), stream.target_of(module), host.platform_of(module)
    frames, inward = [op.frame for op in ops], sum(op.writes for op in ops)
    if not 0 < inward < len(ops):
        raise SourceError(f"the program has no {'output' if inward else 'input'}")
    tensors, ports = [Tensor(frame.name, frame.shape, frame.dtype) for frame in frames], list[Port]()
    for channel, frame in zip((op.declaration for op in ops), frames, strict=True):
        lanes = lanes_of(channel.beat)
        ports.append(Port(channel.label.data, dtype_of(channel.beat).name, frame.words // lanes, lanes))
    manifest = Manifest(target.kind, tensors[:inward], tensors[inward:], [], ports[:inward], ports[inward:], [], frames)
    if platform is None:
        return manifest
    return replace(manifest, platform=platform.name_for(target), profile=platform.profile is not None)


def _tensor(port: la.InputOp | la.OutputOp | la.ParamOp, value: SSAValue) -> Tensor:
    dtype = host_type(port)
    return Tensor(port.port.data, host_shape(shape_of(value), dtype), dtype, format=format_of(port))


def _params_of(array: kernel.ArrayOp) -> list[str]:
    return [op.port.data for op in upstream_of([array]) if isinstance(op, la.ParamOp)]
