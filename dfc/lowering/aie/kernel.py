"""One task as the body of an AI Engine class kernel."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir import Attribute, Operation, SSAValue

from dfc.dialects import adf, kernel, stream
from dfc.dialects.common import F32, ancestor, dtype_of, int_of, ops_in, producer, shape_of, terminator, users
from dfc.hardware.devices import LANES
from dfc.lowering.aie.spelling import Spelling
from dfc.lowering.c_printer import COUNTERS, CPrinter

_IDENTITY = "0, 0x76543210"


@dataclass(frozen=True)
class KernelPort:
    name: str
    channel: stream.ChannelOp
    writes: bool

    def declaration(self, spelling: Spelling) -> str:
        return f"{spelling.parameter(self.channel.kind.data, self.writes, element_type(self.channel.beat))} {self.name}"


@dataclass(frozen=True)
class KernelArray:
    name: str
    op: kernel.ArrayOp

    @property
    def element(self) -> str:
        return element_type(self.op.result)

    @property
    def words(self) -> int:
        return shape_of(self.op.result)[0] * LANES


def element_type(value: SSAValue | Attribute) -> str:
    return "float" if dtype_of(value) == F32 else "int32"


class KernelPrinter(CPrinter):
    """Names depend on nothing outside the task, so that tasks that differ only in their data print the same."""

    def __init__(self, task: stream.TaskOp, spelling: Spelling) -> None:
        super().__init__("run", "mode", "count", "n")
        self.spelling = spelling
        accesses = stream.accesses_in(task)
        self.ports = [
            KernelPort(self.names.numbered("out" if writes else "in"), channel, writes)
            for writes in (False, True)
            for channel in dict.fromkeys(access.declaration for access in accesses if access.writes == writes)
        ]
        self.arrays = [
            KernelArray(self.names.claim(op.label.data), op) for op in ops_in(task.body.block, kernel.ArrayOp)
        ]
        self._constants = {array.op.result for array in self.arrays if not array.op.is_stored}
        self._last_writes = {access.declaration: access for access in accesses if access.writes}
        self._elements: dict[SSAValue, str] = {}
        self._limits: dict[kernel.ForOp, str] = {}
        self._variables: set[SSAValue] = set()
        self.text |= {port.channel.result: port.name for port in self.ports}
        for array in self.arrays:
            if array.op.is_reloadable and array.op.is_stored:
                self.line(
                    f"dfc::restore({array.name}_, {array.name}_initial, {array.name}_seen_, {array.name}_version);"
                )
            self._view(array.op.result, array.name, f"{array.name}_", array.op.is_stored)
        if any(isinstance(op, adf.DownshiftOp) for op in task.walk()):
            self.line("dfc::wrap_and_round_down();")
        self.line("")
        self.block(task.body.block)

    def rebound(self, counterparts: Mapping[SSAValue, SSAValue]) -> "KernelPrinter":
        """The same code, with the channels and arrays of a task that is like this one."""
        other = copy(self)
        other.ports = [
            replace(p, channel=producer(counterparts[p.channel.result], stream.ChannelOp)) for p in self.ports
        ]
        other.arrays = [replace(a, op=producer(counterparts[a.op.result], kernel.ArrayOp)) for a in self.arrays]
        return other

    def _view(self, array: SSAValue, name: str, elements: str, written: bool) -> None:
        self.text[array], self._elements[array] = name, elements
        if users(array, kernel.LoadOp) or users(array, kernel.StoreOp):
            kind = f"{'' if written else 'const '}v8{element_type(array)}*"
            # Single elements go through the array's own name, which a restricted pointer would forbid.
            alone = not users(array, kernel.MoveOp) and not _is_acquired_again(array)
            self.line(f"{kind}{' __restrict' * alone} {name} = ({kind}){elements};")

    def element(self, array: SSAValue, position: str) -> str:
        return f"{self._elements[array]}[{position}]"

    def _define(self, value: SSAValue, stem: str, expression: str, reuse: SSAValue | None = None) -> None:
        """An accumulator keeps its variable, as it keeps its register."""
        if (
            reuse is not None
            and reuse in self._variables
            and reuse.has_one_use()
            and _block_of(reuse) is _block_of(value)
            and reuse.type == value.type
        ):
            self.text[value] = self.text[reuse]
            self.line(f"{self.text[value]} = {expression};")
        else:
            self.text[value] = self.names.numbered(stem)
            kind = (
                "v8acc80"
                if value.type == adf.ACCUMULATOR
                else f"v8{element_type(value)}"
                if shape_of(value)
                else "unsigned"
            )
            self.line(f"{kind} {self.text[value]} = {expression};")
        self._variables.add(value)

    def _operand(self, role: str, value: SSAValue) -> str:
        shuffle, text = adf.selector(value), self.text
        if role == "a":
            return text[value]
        vectors, selector = [text[v] for v in (shuffle.vectors if shuffle else [value])], _IDENTITY
        if shuffle is not None:
            lanes = shuffle.lanes.array.astype(np.int64)
            start = int(lanes.min())
            offsets = int(((lanes - start) << 4 * np.arange(LANES)).sum())
            first = start if shuffle.shift is None else f"{text[shuffle.shift]} + {start}".removesuffix(" + 0")
            selector = f"{first}, {f'0x{offsets:08x}' if offsets else 0}"
        if role == "z":
            return f"{vectors[0]}, {selector}"
        return f"{'concat(' if vectors[1:] else 'xset_w(0, '}{', '.join(vectors)}), {selector}"

    def op(self, op: Operation) -> None:
        text = self.text
        match op:
            case kernel.ForOp():
                self._loop(op)
            case kernel.LoadOp() if op.result.has_one_use() and op.array in self._constants:
                text[op.result] = self.row(op)
            case kernel.LoadOp():
                self._define(op.result, "v", self.row(op))
            case kernel.StoreOp():
                self.line(f"{self.row(op)} = {text[op.value]};")
            case kernel.MoveOp():
                self.line(f"{self.element(op.array, text[op.position])} = {self.element(op.source, text[op.origin])};")
            case kernel.SplatOp() if not op.value.array.any():
                text[op.result] = f"null_v8{element_type(op.result)}()"
            case kernel.ShuffleOp() | adf.StackOp():
                pass  # a selector is printed with its instruction, and the stack in the graph
            case adf.FpOp():
                roles = adf.OPERANDS[op.kind.data]
                operands = ", ".join(self._operand(role, value) for role, value in zip(roles, op.inputs, strict=True))
                stem = {"lt": "mask", "mac": "acc"}.get(op.kind.data, "t")
                self._define(
                    op.result, stem, f"fp{op.kind.data}({operands})", op.inputs[0] if roles[0] == "a" else None
                )
            case adf.IntOp():
                self._integer(op)
            case adf.UpshiftOp():
                self._define(op.result, "acc", f"lups({text[op.input]}, {int_of(op.places)})")
            case adf.DownshiftOp():
                self._define(op.result, "t", f"srs({text[op.input]}, {int_of(op.places)})")
            case adf.SelectOp() | adf.SelectIntOp():
                mask = f"0x{int_of(op.bits):02x}" if op.mask is None else text[op.mask]
                self._define(op.result, "t", f"dfc::select({mask}, {text[op.then]}, {text[op.otherwise]})")
            case adf.LanewiseOp():
                self._define(op.result, "t", f"dfc::{op.function.data}_lanes({text[op.input]})")
            case adf.BitcastOp():
                self._define(op.result, "t", f"as_v8{element_type(op.result)}({text[op.input]})")
            case stream.ReadOp():
                self._define(op.result, "v", f"dfc::read({text[op.channel]})")
            case stream.WriteOp():
                self.line(f"dfc::write({text[op.channel]}, {text[op.value]}{self._last(op)});")
            case adf.AcquireOp():
                port = text[op.channel]
                self.line(self.spelling.lock("acquire", port))
                elements = self.spelling.data(port, element_type(op.result))
                self._view(op.result, self.names.claim(f"{port}_rows"), elements, op.writes)
            case adf.ReleaseOp():
                self.line(self.spelling.lock("release", text[op.acquire.channel]))
            case adf.SeparatorOp():
                self.line("chess_separator_scheduler();")
            case _:
                super().op(op)

    def _integer(self, op: adf.IntOp) -> None:
        kind, roles = op.kind.data, adf.OPERANDS[op.kind.data]
        kept = op.inputs[0] if roles[0] == "a" else None
        if kind in adf.PRODUCTS:
            operands = ", ".join(self._operand(role, value) for role, value in zip(roles, op.inputs, strict=True))
            self._define(op.result, "acc", f"l{kind}8({operands})", kept)
        else:
            # These have 16 lanes. The last offsets are those of the upper eight, which go unused.
            call = f"{kind}16({', '.join(self._operand('x', value) + ', 0' for value in op.inputs)})"
            self._define(op.result, *(("mask", call) if kind == "lt" else ("t", f"ext_w({call}, 0)")), kept)

    def _last(self, op: stream.WriteOp) -> str:
        """The TLAST argument, which ends each invocation on a port."""
        if None not in op.declaration.readers or self._last_writes[op.declaration] is not op:
            return ""
        tests, loop = list[str](), ancestor(op, kernel.ForOp)
        while loop is not None:
            last = int_of(loop.trips) - 1 if loop.count is None else f"{self._trips(loop)} - 1"
            tests.insert(0, f"{self.text[loop.body.block.args[0]]} == {last}")
            loop = ancestor(loop, kernel.ForOp)
        return f", {' && '.join(tests) or 'true'}"

    def _trips(self, loop: kernel.ForOp) -> str:
        if loop not in self._limits:
            self._limits[loop] = str(int_of(loop.trips)) if loop.count is None else self.names.claim("trips")
        return self._limits[loop]

    def _loop(self, op: kernel.ForOp) -> None:
        block, trips, depth, outer = op.body.block, int_of(op.trips), 0, ancestor(op, kernel.ForOp)
        while outer is not None:
            depth, outer = depth + 1, ancestor(outer, kernel.ForOp)
        counter = self.text[block.args[0]] = COUNTERS[depth % len(COUNTERS)] * (1 + depth // len(COUNTERS))
        for argument, initial in zip(block.args[1:], op.initial, strict=True):
            self._define(argument, "acc", self.text[initial])
        names = [self.text[argument] for argument in block.args[1:]]
        hints = f" chess_prepare_for_pipelining chess_loop_range({trips},)" * (op.pipelined is not None)
        if op.count is not None:
            self.line(f"const int {self._trips(op)} = ext_elem({self.text[op.count]}, 0);")
        with self.braces(f"for (int {counter} = 0; {counter} < {self._trips(op)}; ++{counter}){hints}"):
            self.block(block)
            for name, value in zip(names, terminator(block, kernel.YieldOp).values, strict=True):
                if self.text[value] != name:
                    self.line(f"{name} = {self.text[value]};")
        self.text |= dict(zip(op.results, names, strict=True))
        self._variables.update(op.results)


def _block_of(value: SSAValue) -> object:
    return value.owner.parent if isinstance(value.owner, Operation) else value.owner


def _is_acquired_again(array: SSAValue) -> bool:
    """Whether an inner block has its own pointer to the same buffer."""
    op = array.owner
    if not isinstance(op, adf.AcquireOp) or op.parent is None:
        return False
    return any(other is not op and op.parent.is_ancestor(other) for other in users(op.channel, adf.AcquireOp))
