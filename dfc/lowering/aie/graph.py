"""The constructor of the ADF graph: statements for its kernels and nets, and tables of their locations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from dfc.analysis.design import DesignModel
from dfc.analysis.links import port_bits
from dfc.analysis.memory import buffers_of, in_memory
from dfc.analysis.tasks import byte_size
from dfc.dialects import adf, stream
from dfc.dialects.common import int_of, ints_of, ops_in
from dfc.dialects.locations import describe, origin
from dfc.hardware.devices import LANES, VECTOR_BYTES
from dfc.lowering.aie.kernel import KernelArray, KernelPrinter
from dfc.lowering.aie.spelling import Spelling
from dfc.lowering.c_printer import listed
from dfc.lowering.edge import Edge
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.names import Names, inert

_INDENT = 8
"""Of the constructor's body, which the template adds."""
_WORTH_A_LOOP = 4


def members(printer: KernelPrinter) -> list[KernelArray]:
    """The arrays that a kernel registers. The others are run-time parameters."""
    return [array for array in printer.arrays if array.op.is_stored or not array.op.is_reloadable]


def _address(at: Sequence[int], further: int = 0) -> str:
    return f"address({at[0]}, {at[1]}, 0x{at[2] + further:04x})"


def _listed(head: str, items: Iterable[str], tail: str) -> list[str]:
    return [line[_INDENT:] for line in listed(head, items, tail, _INDENT).splitlines()]


def _braced(at: Sequence[int]) -> str:
    """A tile, and offsets in its memory."""
    return f"{{{at[0]}, {at[1]}, {', '.join(f'0x{offset:04x}' for offset in at[2:])}}}"


class GraphPrinter:
    def __init__(
        self, model: DesignModel, edge: Edge, kernels: Mapping[stream.TaskOp, tuple[str, KernelPrinter]]
    ) -> None:
        self.lines: list[str] = []
        self.locations: dict[str, list[str]] = {name: [] for name in ("cores", "arrays", "in", "out")}
        """The rows of each table. As statements, those of a full array would take a C++ compiler seconds."""
        self.constants: list[tuple[str, str, Array]] = []
        """The element type, name and contents of each."""
        self._edge, self._names = edge, Names(*(op.label.data for op in (*model.tasks, *model.channels)))
        self._tables: dict[tuple[str, bytes], str] = {}
        """The constants declared so far, which any number of kernels may be given."""
        self._reader = self._names.claim("reader")
        self._source: str | None = None
        self._windows = Spelling(model.target.release).windows
        self._ends: dict[tuple[stream.ChannelOp, stream.TaskOp | None], str] = {}
        self._buffers = {channel: buffers_of(channel) for channel in model.channels}
        for task, (kind, printer) in kernels.items():
            self._kernel(task, kind, printer)
        self.lines.append("")
        for channel in model.channels:
            self._net(channel)

    def _values(self, task: str, array: KernelArray) -> str:
        contents = None if array.op.is_reloadable else self._edge.contents(array.op)
        if contents is None or not contents.view("i4").any():
            return f"dfc::zeros<{array.element}, {array.words}>"
        key = array.element, contents.tobytes()
        if key not in self._tables:
            name = self._tables[key] = self._names.claim(f"{task}_{array.name}")
            self.constants.append((array.element, name, contents))
        return f"tables::{self._tables[key]}"

    def _kernel(self, task: stream.TaskOp, kind: str, printer: KernelPrinter) -> None:
        name, lines, stack = task.label.data, self.lines, next(iter(ops_in(task.body.block, adf.StackOp)), None)
        if stack is None or any(array.op.at is None for array in printer.arrays):
            raise SourceError(f"the memory of task {name} is not placed; run dfc-place first", describe(task.location))
        if (source := origin(task.location)) != self._source:
            if lines:
                lines.append("")
            if source:
                lines.append(f"// {inert(source)}")
        self._source = source
        arguments = [self._values(name, array) for array in members(printer)]
        lines += _listed(f"dfc::create<{kind}>(", [name, *arguments], ");")
        lines.append(f'source({name}) = "kernels/{kind}.cc";')
        self._locate(
            "cores", task, *ints_of(task.at), int_of(stack.stack), int_of(stack.heap), _braced(ints_of(stack.at))
        )
        for n, array in enumerate(members(printer)):
            self._locate("arrays", task, n, _braced(ints_of(array.op.at)))
        inputs, outputs = ([port for port in printer.ports if port.writes == side] for side in (False, True))
        for direction, ports in (("in", inputs), ("out", outputs)):
            for n, port in enumerate(ports):
                self._ends[port.channel, task] = f"{name}.{direction}[{n}]"
                if (buffer := self._buffers[port.channel].get(task)) is not None:
                    self._locate(direction, task, n, byte_size(buffer.result) // 4, _braced(ints_of(buffer.at)))
        count = len(inputs)
        for array in (array.op for array in printer.arrays if array.op.is_reloadable):
            slot, size = self._edge.slots.index(array), byte_size(array.result)
            # State has its own array first, then its initial value, then the number of that value's version.
            places = [("params", size), ("versions", 2 * size + VECTOR_BYTES)] if array.is_stored else [("params", 0)]
            for ports, further in places:
                port, count = f"{name}.in[{count}]", count + 1
                number = slot if ports == "params" else sum(other.is_stored for other in self._edge.slots[:slot])
                lines += [
                    f"connect<parameter>({ports}[{number}], async({port}));",
                    f"single_buffer({port});",
                    f"location<buffer>({port}) = {_address(ints_of(array.at), further)};",
                ]

    def _locate(self, table: str, task: stream.TaskOp, *fields: object) -> None:
        self.locations[table].append(f"{{&Design::{task.label.data}, {', '.join(map(str, fields))}}}")

    def _net(self, channel: stream.ChannelOp) -> None:
        name, kind, lines, writer = channel.label.data, channel.kind.data, self.lines, channel.writer
        readers = channel.readers
        if writer is None or None in readers:
            plio, end = ("input", "out") if writer is None else ("output", "in")
            lines.append(f'{name} = {plio}_plio::create("{name}", plio_{port_bits(channel)}_bits, "data/{name}.txt");')
            lines.append(f"location<PLIO>({name}) = shim({int_of(channel.column)});")
            self._ends[channel, None] = f"{name}.{end}[0]"
        fifos, buffers = iter(ints_of(channel.fifos)), self._buffers[channel]
        size = next((byte_size(acquire.result) for acquire in buffers.values()), 0)
        windows = bool(buffers) and self._windows
        connect = f"connect<{f'window<{size}>' if windows else '' if kind == 'buffer' else kind}>"

        def port(text: str, end: stream.TaskOp | None) -> str:
            return f"async({text})" if windows and end else text

        source, plain = port(self._ends[channel, writer], writer), defaultdict[str, list[stream.TaskOp]](list)
        for reader, depth in zip(readers, ints_of(channel.depths), strict=True):
            end = self._ends[channel, reader]
            if kind == "stream" and depth:
                net = self._names.numbered("net")
                lines += [f"{connect} {net}({source}, {end});", f"fifo_depth({net}) = {depth * LANES};"]
                if in_memory(depth):
                    place = f"{next(fifos)}, {next(fifos)}, 0x{next(fifos):04x}"
                    lines.append(f"location<fifo>({net}) = dma_fifo(aie_tile, {place}, {depth * LANES});")
            elif reader is None:
                lines.append(f"{connect}({source}, {end});")
            else:
                plain[end.partition(".")[2]].append(reader)
        for end, tasks in plain.items():
            if len(tasks) < _WORTH_A_LOOP:
                lines += [f"{connect}({source}, {port(f'{task.label.data}.{end}', task)});" for task in tasks]
            else:
                lines += _listed(f"for (kernel* {self._reader} : {{", (f"&{t.label.data}" for t in tasks), "}) {")
                lines += [f"    {connect}({source}, {port(f'{self._reader}->{end}', tasks[0])});", "}"]
