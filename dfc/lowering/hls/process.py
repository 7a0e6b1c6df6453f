"""One task as a C++ function for Vitis HLS."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from dfc.analysis.design import beats_at_edge
from dfc.analysis.memory import reloadable_arrays
from dfc.analysis.widths import Widths
from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import F32, I32, dtype_of, int_of, ints_of, lanes_of, ops_in, shape_of
from dfc.dialects.locations import describe
from dfc.dialects.ports import port_type
from dfc.lowering.c_printer import COUNTERS, CPrinter, grouped, literals
from dfc.lowering.edge import Edge
from dfc.lowering.hls import integers
from dfc.lowering.hls.arrays import declare, element_type, is_long_table
from dfc.lowering.hls.inlining import is_overwritten, may_inline
from dfc.lowering.hls.lanes import LANE, Lanes, subscript
from dfc.support.errors import SourceError
from dfc.support.integers import Range
from dfc.support.names import inert

_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_CALLS = {
    "abs": "fabsf", "sqrt": "sqrtf", "exp": "expf", "log": "logf",
    "max": "dfc::max", "min": "dfc::min", "to_int": "dfc::to_int", "to_float": "static_cast<float>",
    "times_sign": "dfc::times_sign<float>",
}  # fmt: skip
_LONGEST_EXPRESSION = 60


def is_port(channel: stream.ChannelOp) -> bool:
    return None in (channel.writer, *channel.readers)


def beat_type(channel: stream.ChannelOp) -> str:
    lanes, widths = lanes_of(channel.beat), Widths()
    if is_port(channel):
        return axis_type(lanes, port_type(channel).name)
    if lanes * widths.bits(channel.result) > vitis.STREAM_BITS:
        raise SourceError(f"channel {channel.label} is wider than {vitis.STREAM_BITS} bits", describe(channel.location))
    return f"dfc::beat<{element_type(channel.result, widths)}, {lanes}>"


def lane_type(dtype: str) -> str:
    """On a port."""
    return "float" if dtype == "float32" else f"{dtype}_t"


def axis_type(lanes: int, dtype: str) -> str:
    return f"dfc::axis<{lanes}>" if np.dtype(dtype).itemsize == 4 else f"dfc::axis<{lanes}, {lane_type(dtype)}>"


def channels_used(task: stream.TaskOp) -> list[stream.ChannelOp]:
    accesses = sorted(stream.accesses_in(task), key=lambda access: access.writes)
    return list(dict.fromkeys(access.declaration for access in accesses))


class ProcessPrinter(CPrinter):
    def __init__(self, task: stream.TaskOp, edge: Edge) -> None:
        channels = channels_used(task)
        super().__init__("count", "load", "params", "step", "n", LANE, *(channel.label.data for channel in channels))
        self.data_files: dict[str, str] = {}
        self._task, self._vectors = task, dict[SSAValue, Lanes]()
        self._widths = Widths()
        self.extras: list[tuple[str, str]] = []
        """Arguments besides its channels, each with its parameter."""
        self._begin()
        for array in ops_in(task.body.block, kernel.ArrayOp):
            name = self.text[array.result] = self.names.claim(array.label.data)
            self.data_files |= declare(self, array, name, edge.contents(array), f"{task.label.data}_")
        if loaded := reloadable_arrays(task):
            with self.braces("if (load)"):
                for array in loaded:
                    self.line(f"dfc::load(params, {self.text[array.result]});")
        for channel in (channel for channel in channels if None in channel.readers):
            self.text[channel.result] = self.names.claim(f"{channel.label.data}_left")
            self.line(f"int64_t {self.text[channel.result]} = {_times_count(beats_at_edge(channel))};")
        self.line("")
        self._invocations()

    def _begin(self) -> None:
        """Name what the process gets from outside."""

    def _invocations(self) -> None:
        task = self._task
        if any(pipeline.repeats for pipeline in ops_in(task.body.block, vitis.PipelineOp)):
            self.block(task.body.block)
        else:
            with self.braces("invocations: for (int n = 0; n < count; ++n)"):
                self.line("#pragma HLS PIPELINE off")
                self.line("#pragma HLS LOOP_TRIPCOUNT min=1 max=1")
                self.block(task.body.block)

    @contextmanager
    def _each_lane(self, lanes: int) -> Generator[None]:
        if lanes == 1:
            yield
            return
        with self.braces(f"for (int {LANE} = 0; {LANE} < {lanes}; ++{LANE})"):
            self.line("#pragma HLS UNROLL")
            yield

    def _lane(self, lanes: Lanes) -> str:
        if lanes.picks is None:
            return lanes.source
        index = subscript(lanes.picks)
        if index is None:
            table = self.names.numbered("wiring")
            self.line(f"const int {table}[] = {{{', '.join(literals(lanes.picks))}}};")
            self.line(f"#pragma HLS ARRAY_PARTITION variable={table} type=complete")
            index = f"{table}[{LANE}]"
        return f"{lanes.source}[{index if lanes.shift is None else f'{lanes.shift} + {index}'.removesuffix(' + 0')}]"

    def _assign(self, target: Lanes, expression: str, count: int) -> None:
        statement = f"{self._lane(target)} = {expression};"
        with self._each_lane(count):
            self.line(statement)

    def _new(self, value: SSAValue, stem: str) -> Lanes:
        name, count = self.names.numbered(stem), lanes_of(value)
        self.line(f"{element_type(value, self._widths)} {name}[{count}];")
        self.line(f"#pragma HLS ARRAY_PARTITION variable={name} type=complete")
        return Lanes(name, np.arange(count))

    def _kept(self, value: SSAValue, stem: str, expression: str) -> Lanes:
        if lanes_of(value) == 1:
            name = self.names.numbered(stem)
            self.line(f"const {element_type(value, self._widths)} {name} = {expression};")
            return Lanes(name)
        lanes = self._new(value, stem)
        self._assign(lanes, expression, lanes_of(value))
        return lanes

    def _define(self, value: SSAValue, stem: str, expression: str) -> None:
        inline = may_inline(value) and len(expression) < _LONGEST_EXPRESSION
        self._vectors[value] = Lanes(expression) if inline else self._kept(value, stem, expression)

    def _read(self, value: SSAValue) -> str:
        return self._lane(self._vectors[value])

    def op(self, op: Operation) -> None:
        text, vectors = self.text, self._vectors
        match op:
            case vitis.PipelineOp():
                self._pipeline(op)
            case kernel.ForOp() if not op.initial:
                counter = text[op.body.block.args[0]] = self.names.claim("trip")
                with self.braces(f"for (int {counter} = 0; {counter} < {int_of(op.trips)}; ++{counter})"):
                    self.line(f"#pragma HLS PIPELINE {'II=1 style=flp' if op.pipelined else 'off'}")
                    self.block(op.body.block)
            case kernel.IfOp():
                with self.braces(f"if ({text[op.condition]})"):
                    self.block(op.body.block)
            case kernel.WithinOp():
                ranges = zip(map(text.__getitem__, op.inputs), ints_of(op.first), ints_of(op.last), strict=True)
                tests = [f"{i} == {a}" if a == b else f"{i} >= {a} && " * bool(a) + f"{i} <= {b}" for i, a, b in ranges]
                text[op.result] = " && ".join(tests) or "true"
            case vitis.PaceOp():
                pass  # printed ahead of its loop
            case vitis.DependenceOp():
                promise = f"type=inter direction=RAW distance={int_of(op.distance)} dependent=true"
                self.line(f"#pragma HLS DEPENDENCE variable={text[op.array]} {promise}")
            case kernel.SplatOp():
                vectors[op.result] = Lanes(literals(op.value.array)[0])
            case kernel.LoadOp():
                vectors[op.result] = Lanes(self.row(op), np.arange(lanes_of(op.array)))
                if is_overwritten(op):
                    vectors[op.result] = self._kept(op.result, "old", self._read(op.result))
                elif isinstance(array := op.array.owner, kernel.ArrayOp) and is_long_table(array):
                    vectors[op.result] = self._kept(op.result, "row", self._read(op.result))
            case kernel.StoreOp():
                self._assign(
                    Lanes(self.row(op), np.arange(lanes_of(op.array))), self._read(op.value), lanes_of(op.array)
                )
            case vitis.ShiftOp():
                if shape_of(op.array)[0] > 1:
                    self.line(f"dfc::shift({text[op.array]});")
                self._assign(
                    Lanes(f"{text[op.array]}[0]", np.arange(lanes_of(op.array))),
                    self._read(op.value),
                    lanes_of(op.array),
                )
            case kernel.ShuffleOp():
                vectors[op.result] = self._shuffle(op)
            case kernel.ChooseOp() if dtype_of(op.result) != F32:
                kind = element_type(op.result, self._widths)
                choices = (f"{kind}({self._read(value)})" for value in (op.then, op.otherwise))
                vectors[op.result] = self._kept(op.result, "chosen", f"{text[op.condition]} ? {' : '.join(choices)}")
            case vitis.MapOp() if op.is_integer:
                vectors[op.result] = self._integer(op)
            case vitis.DotOp():
                vectors[op.result] = self._dot(op)
            case vitis.PickOp():
                index = f"ap_uint<{max(shape_of(op.array)[0] - 1, 1).bit_length()}>({self._read(op.index)})"
                row = index if shape_of(op.array)[0] > 1 else 0
                vectors[op.result] = self._kept(op.result, "entry", f"{text[op.array]}[{row}][0]")
            case vitis.WatchOp():
                self.line("#ifdef DFC_EMULATOR")
                watch = ", ".join([f'"{inert(op.label.data)}"', self._read(op.value), *map(str, ints_of(op.range))])
                self.line(f"for (int {LANE} = 0; {LANE} < {lanes_of(op.value)}; ++{LANE}) DFC_WATCH({watch});")
                self.line("#endif")
            case kernel.ChooseOp():
                choices = (grouped(self._read(value)) for value in (op.then, op.otherwise))
                self._define(op.result, "chosen", f"{text[op.condition]} ? {' : '.join(choices)}")
            case vitis.MapOp():
                self._define(op.result, op.function.data, _expression(op, [self._read(value) for value in op.inputs]))
            case stream.ReadOp():
                name = self.names.numbered("beat")
                self.line(f"const auto {name} = {self._received(op)};")
                vectors[op.result] = Lanes(f"{name}.lane", np.arange(lanes_of(op.result)))
            case stream.WriteOp():
                name, channel, count = self.names.numbered("beat"), op.declaration.label.data, lanes_of(op.value)
                self.line(f"dfc::beat<{self._lane_type(op)}, {count}> {name};")
                self._assign(Lanes(f"{name}.lane", np.arange(count)), self._read(op.value), count)
                word = f"dfc::pack({name}, --{text.get(op.channel)} == 0)" if is_port(op.declaration) else name
                self.line(f"{channel}.write({word});")
            case _:
                super().op(op)

    def divided(self, index: str, symbol: str, divisor: int) -> str:
        """A signed `/` or `%` takes logic even by a power of two, where a shift or a mask is only wiring."""
        if divisor.bit_count() > 1:
            return super().divided(index, symbol, divisor)
        return f"({index} >> {divisor.bit_length() - 1})" if symbol == "/" else f"({index} & {divisor - 1})"

    def row(self, op: kernel.LoadOp | kernel.StoreOp) -> str:
        index = "" if op.index is None or int_of(op.offset) else self.text[op.index]
        enclosed = index.startswith("(") and grouped(index) == index
        return f"{self.text[op.array]}[{index[1:-1]}]" if enclosed else super().row(op)

    def _integer(self, op: vitis.MapOp) -> Lanes:
        function, (first, *_) = op.function.data, op.inputs
        same = function in ("bounded", "to_long") and self._widths.of(first).within(self._widths.of(op.result))
        if same and self._widths.of(first) != Range.full(I32):
            return self._vectors[first]
        operands = op.inputs[:1] if function == "bounded" else op.inputs
        value = integers.expression(op, [self._read(operand) for operand in operands], self._widths)
        inline = integers.may_inline(op, self._widths) and len(value) < _LONGEST_EXPRESSION
        return Lanes(value) if inline else self._kept(op.result, function, value)

    def _dot(self, op: vitis.DotOp) -> Lanes:
        name, count, results = self.names.numbered("x"), lanes_of(op.values), lanes_of(op.result)
        self.line(f"{integers.operand_type(op)} {name}[{count}];")
        self.line(f"#pragma HLS ARRAY_PARTITION variable={name} type=complete")
        self._assign(Lanes(name, np.arange(count)), self._read(op.values), count)
        starts = [] if op.start is None else [self._vectors[op.start]]
        if op.start is not None and starts[0].picks is None and results > 1:
            starts = [self._kept(op.start, "start", self._read(op.start))]
        firsts = [self._lane(start.picked(np.array([n]))) for start in starts for n in range(results)]
        sums = self._new(op.result, "sum")
        for n, (first, *rest) in enumerate(integers.dot_sums(op, name, firsts, self._widths)):
            for line in f"{sums.source}[{n}] = {(chr(10) + '    ').join([first, *rest])};".splitlines():
                self.line(line)
        return sums

    def _lane_type(self, op: stream.Access) -> str:
        channel = op.declaration
        return lane_type(port_type(channel).name) if is_port(channel) else element_type(channel.result, self._widths)

    def _received(self, op: stream.ReadOp) -> str:
        read = f"{op.declaration.label.data}.read()"
        unpacked = f"dfc::unpack<{self._lane_type(op)}, {lanes_of(op.result)}>({read})"
        return unpacked if is_port(op.declaration) else read

    def _shuffle(self, op: kernel.ShuffleOp) -> Lanes:
        lanes, sources = op.lanes.array, [self._vectors[value] for value in op.vectors]
        if op.shift is not None:
            whole = sources[0]
            if whole.picks is None or whole.shift or not np.array_equal(whole.picks, np.arange(len(whole.picks))):
                whole = self._new(op.vectors[0], "row")
                self._assign(whole, self._read(op.vectors[0]), lanes_of(op.vectors[0]))
            return Lanes(whole.source, lanes, self.text[op.shift])
        if len(sources) == 1:
            return sources[0].picked(lanes)
        joined, start = self._new(op.result, "joined"), 0
        for value, source in zip(op.vectors, sources, strict=True):
            mine = np.flatnonzero((lanes >= start) & (lanes < start + lanes_of(value)))
            if mine.size:
                self._assign(joined.picked(mine), self._lane(source.picked(lanes[mine] - start)), mine.size)
            start += lanes_of(value)
        return joined

    def _pipeline(self, op: vitis.PipelineOp) -> None:
        step, *counters = op.body.block.args
        extents, lead, paces = ints_of(op.extents), int_of(op.lead), ops_in(op.body.block, vitis.PaceOp)
        while counters and not counters[0].uses:  # an outer counter that nothing reads
            counters, extents = counters[1:], extents[1:]
        names = [COUNTERS[n % len(COUNTERS)] * (1 + n // len(COUNTERS)) for n in range(len(counters))]
        self.text |= {step: "step"} | dict(zip(counters, names, strict=True))
        waits = [self.names.numbered("wait") for _ in paces]
        for pace, wait in zip(paces, waits, strict=True):
            self.text[pace.beat] = self.names.numbered("next")
            ready = f"{wait} == 0" if pace.per is None else f"{wait} < {int_of(pace.per)}"
            self.text[pace.due] = f"{ready} && {self.text[pace.beat]} < {int_of(pace.beats)}"
        timers = [*waits, *(self.text[pace.beat] for pace in paces)]
        label, runs = self.names.claim(f"{op.label.data}_loop"), int_of(op.repeats)
        self.cite(op)
        variables = ["step"] * bool(runs and op.steps > 1) + names + timers
        with self.braces("") if variables and not runs else nullcontext():
            if variables:
                self.line(f"int {', '.join(f'{name} = 0' for name in variables)};")
            if runs:
                total = _times_count(runs)
                head = f"for ({'int64_t' if runs > 1 else 'int'} n = 0; n < {total};{' ++n' * (op.steps == 1)})"
            else:
                head = f"for (int step = 0; step < {op.steps}; ++step)"
            with self.braces(f"{label}: {head}"):
                self.line("#pragma HLS PIPELINE II=1 style=flp")
                if runs:
                    self.line(f"#pragma HLS LOOP_TRIPCOUNT min={runs * op.steps} max={runs * op.steps}")
                    self.text[step] = "step" if op.steps > 1 else "0"
                self.block(op.body.block)
                for pace, wait in zip(paces, waits, strict=True):
                    numbers = ", ".join(str(int_of(n)) for n in (pace.burst, pace.period, pace.per) if n is not None)
                    self.line(f"dfc::pace<{numbers}>({self.text[pace.beat]}, {wait});")
                self._advance(names, extents, lead)
                if runs and op.steps > 1:
                    self._end_invocation(op.steps, timers)

    def _end_invocation(self, steps: int, timers: Sequence[str]) -> None:
        last = f"if (dfc::wraps<{steps}>(step))"
        if not timers:
            self.line(f"{last} ++n;")
            return
        with self.braces(last):
            self.line("++n;")
            self.line(f"{' = '.join(timers)} = 0;")

    def _advance(self, names: Sequence[str], extents: Sequence[int], lead: int) -> None:
        if prod(extents) > 1:
            carries = [f"dfc::wraps<{extent}>({name})" for name, extent in zip(names, extents, strict=True)][::-1]
            conditions = " && ".join([f"step >= {lead}"] * bool(lead) + carries[:-1])
            self.line(f"if ({conditions}) {carries[-1]};" if conditions else f"{carries[-1]};")


def _times_count(factor: int) -> str:
    return "count" if factor == 1 else f"{factor} * int64_t(count)"


def _expression(op: vitis.MapOp, args: Sequence[str]) -> str:
    function = op.function.data
    if op.fabric is not None:
        return f"dfc::{function}_in_fabric({', '.join(args)})"
    if function in _INFIX:
        return f" {_INFIX[function]} ".join(map(grouped, args))
    if function == "neg":
        return f"-({args[0]})" if args[0].startswith("-") else f"-{grouped(args[0])}"
    if function == "if_less":
        return "{} < {} ? {} : {}".format(*map(grouped, args))
    return f"{_CALLS[function]}({', '.join(args)})"
