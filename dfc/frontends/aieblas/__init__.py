"""Reads an AIEBLAS spec as tasks and channels: each of its kernels stays a kernel, so there is nothing to tile."""

from collections.abc import Sequence
from pathlib import Path

from xdsl.dialects.builtin import LocationAttr, ModuleOp
from xdsl.ir import Block, Operation, Region

from dfc.analysis.graph import Channel
from dfc.dialects import host, stream
from dfc.dialects.common import ints
from dfc.dialects.locations import at_node, in_file
from dfc.dialects.printing_rules import PROJECT_WORDS
from dfc.frontends.aieblas.blocks import frames_of
from dfc.frontends.aieblas.reader import parse_spec
from dfc.frontends.aieblas.routines import fill
from dfc.frontends.aieblas.spec import End, Kernel, Spec
from dfc.frontends.aieblas.task import Task, Wiring
from dfc.hardware.devices import LANES
from dfc.passes.writer import GraphWriter
from dfc.support.errors import SourceError
from dfc.support.host_types import word_type
from dfc.support.names import Names

_LARGEST_FILE = 1 << 22


def read_aieblas(path: Path) -> ModuleOp:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise SourceError(f"a spec has at most {_LARGEST_FILE:,} bytes")
        return _design(parse_spec(content, str(path)), str(path))
    except SourceError as error:
        raise SourceError(error.message, error.place or str(path)) from None


def _design(spec: Spec, file: str) -> ModuleOp:
    frames = frames_of(spec.kernels)
    origins = [end for end in frames if end.origin == end]
    inner = {end.origin for end in frames if end.origin != end}
    _check_names([end for end in origins if end not in inner])
    block, names = Block(), Names(*PROJECT_WORDS)

    def add(op: Operation, kernel: Kernel) -> Operation:
        op.location = location(kernel)
        block.add_op(op)
        return op

    def location(kernel: Kernel) -> LocationAttr:
        return at_node(file, kernel.name)

    block.add_op(platform := host.PlatformOp(spec.platform, spec.profile))
    platform.location = in_file(file)
    channels: dict[End, Channel] = {}
    for end in sorted(origins, key=inner.__contains__):  # ports have the first claim to their names
        # A ping-pong buffer fills while the core works.
        declaration = names.claim(end.name), "stream" if end.is_scalar else "buffer", LANES, word_type(end.dtype)
        value = add(stream.ChannelOp(*declaration), end.kernel).results[0]
        channels[end] = Channel(*declaration, value)
        if end not in inner:
            add((host.FeedOp if end in end.kernel.inputs else host.DrainOp)(value, frames[end]), end.kernel)
    wiring = Wiring(frames, {end: channels[end.origin] for end in frames}, inner)
    for kernel in spec.kernels:
        task = Task(kernel, wiring, location(kernel))
        fill(task)
        writer = GraphWriter(task.graph.elements, Block())
        writer.location = location(kernel)
        writer.statements(task.graph.body)
        # The C++ class of a kernel is its label with a capital, and the two must differ.
        label = names.claim(kernel.name)
        op = stream.TaskOp(label[0].lower() + label[1:], writer.block)
        op.at = kernel.tile and ints(kernel.tile)
        add(op, kernel)
    return ModuleOp(Region(block))


def _check_names(ports: Sequence[End]) -> None:
    seen: dict[str, End] = {}
    for end in ports:
        if (first := seen.setdefault(end.name, end)) is not end:
            raise end.kernel.error("user_name", f"{end} and {first} would both be the port '{end.name}'")
