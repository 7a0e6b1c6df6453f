"""What every kernel does, whatever its routine: take scalars, pass the header on, and loop over blocks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import LocationAttr

from dfc.analysis.expression import Expr, call, literal, read
from dfc.analysis.graph import Carry, Channel, Graph, Loop, Transfer
from dfc.dialects.common import F32, I32
from dfc.frontends.aieblas.blocks import is_streamed, lead_of
from dfc.frontends.aieblas.spec import End, Kernel
from dfc.hardware.devices import LANES
from dfc.support.arrays import PAD, Array, Shape, in_rows
from dfc.support.frames import Frame
from dfc.support.host_types import word_type

Step = Callable[..., Sequence[Array]]
"""Handles one block. It takes the values that the loop carries, and gives their next ones."""


@dataclass(frozen=True)
class Wiring:
    frames: Mapping[End, Frame]
    channels: Mapping[End, Channel]
    inner: Collection[End]
    """The outputs that drive other kernels."""


class Task:
    """Builds the graph of one kernel. A tensor is a table of element numbers."""

    def __init__(self, kernel: Kernel, wiring: Wiring, location: LocationAttr) -> None:
        self.kernel, self.graph, self.dtype = kernel, Graph(), word_type(kernel.dtype)
        self.lead = wiring.frames[lead_of(kernel)]
        self._wiring, self._location, self._scope = wiring, location, self.graph.body
        self._received: dict[Channel, Array] = {}
        self._rows_in_block = literal(self.lead.rows)
        # Zero times infinity is NaN, and other kernels count on padding being zero.
        unbounded = kernel.op == "gemv" or len(kernel.constants) < len(kernel.routine.scalars)
        self._masked = [end.port for end in kernel.outputs if self.dtype == F32 and unbounded and end in wiring.inner]
        self.scalars = [self._scalar(port) for port in kernel.routine.scalars]

    def frame(self, port: str) -> Frame:
        return self._wiring.frames[End(self.kernel, port)]

    def number(self, value: float) -> Expr:
        """In the type of the kernel's words."""
        return literal(value) if self.dtype == F32 else literal((int(value) + 2**31) % 2**32 - 2**31, I32)

    def constant(self, values: ArrayLike) -> Array:
        return self.graph.elements.constant(values, self.dtype)

    def integer(self, value: Expr) -> Expr:
        """A whole number in the kernel's type, as an i32."""
        return call("to_int", value) if self.dtype == F32 else value

    def _scalar(self, port: str) -> Expr:
        if port in self.kernel.constants:
            # As data rather than a literal, so that kernels that differ only in it share their code.
            return read(self.constant(self.number(self.kernel.constants[port]).value))
        value = read(self.receive(port)[0])
        is_index = self.graph.dtype(value) != self.dtype
        return read(self.nest("index", [call("to_float", value)], ())[0]) if is_index else value

    def nest(
        self, label: str, exprs: Sequence[Expr], extents: Shape, rank: int | None = None, across: bool = False
    ) -> list[Array]:
        """The results span `rank` loops. The lanes run along the last of them, or `across` the reduction."""
        compute, outputs = self.graph.compute(
            label, exprs, extents, len(extents) if rank is None else rank, self._location
        )
        lanes = len(compute.extents) - 1 if across else compute.rank - 1
        compute.unroll = tuple(LANES if loop == lanes else 1 for loop in range(len(compute.extents)))
        self._scope.append(compute)
        return outputs

    def _channel(self, port: str) -> Channel:
        return self._wiring.channels[End(self.kernel, port)]

    def receive(self, port: str) -> Array:
        """The words of the current block. Ports that one output drives share them."""
        channel = self._channel(port)
        if channel not in self._received:
            rows = self.graph.elements.new((self.frame(port).words // LANES, LANES), channel.dtype)
            self._scope.append(Transfer(channel, rows, sends=False))
            self._received[channel] = rows.ravel()
        return self._received[channel]

    def _send(self, port: str, words: Array) -> None:
        self._scope.append(Transfer(self._channel(port), in_rows(words, LANES), sends=True))

    def give(self, port: str, value: Expr, *reduced: int) -> None:
        """Compute an output's current block, or its one scalar, and send it."""
        frame = self.frame(port)
        if port in self._masked:
            rows = self.constant(np.where(frame.layout == PAD, frame.rows, frame.layout // frame.columns))
            value = call("if_less", read(rows), self._rows_in_block, value, 0)
        shape = (frame.words,) if frame.shape else ()
        self._send(port, self.nest(self.kernel.op, [value], (*shape, *reduced), len(shape), bool(reduced))[0])

    def each_block(self, step: Step, *initial: Array) -> Sequence[Array]:
        """Run `step` for each block of the leading input, and give the last carried values."""
        if not is_streamed(self.lead):
            return step(*initial)
        header = self.receive(lead_of(self.kernel).port)
        blocks, last = read(header[0]), read(header[1])
        count, *words = self.nest("header", [self.integer(blocks), *[blocks, last] * bool(self._masked)], ())
        for end in self.kernel.outputs:
            if self.frame(end.port).header:
                self._send(end.port, header)
        if not self._masked:
            return self.loop(self.lead.blocks(), step, initial, count)

        def counting_down(left: Array, *carried: Array) -> Sequence[Array]:
            rows = call("if_less", 1, read(left), self.lead.rows, read(words[1]))
            rows_in_block, fewer = self.nest("countdown", [rows, read(left) - 1], (LANES,))
            self._rows_in_block = read(rows_in_block[0])
            return [fewer, *step(*carried)]

        return self.loop(self.lead.blocks(), counting_down, [np.full(LANES, words[0]), *initial], count)[1:]

    def loop(self, trips: int, step: Step, initial: Sequence[Array], count: Array) -> Sequence[Array]:
        """Carried values are whole beats. Any header not yet taken is dropped."""
        headed = [end.port for end in self.kernel.inputs if self.frame(end.port).header]
        for port in headed:
            self.receive(port)
        for port in headed:
            self._received.pop(self._channel(port), None)

        def like(table: Array) -> Array:
            return self.graph.elements.new((table.size // LANES, LANES), self.graph.elements.dtype(table))

        loop, carried = Loop(trips, location=self._location, count=count), list(map(like, initial))
        self._scope = loop.body
        following = step(*(table.ravel() for table in carried))
        self._scope = self.graph.body
        for elements, start, then in zip(carried, initial, following, strict=True):
            loop.carries.append(Carry("carried", elements, in_rows(start, LANES), in_rows(then, LANES), like(start)))
        self._scope.append(loop)
        return [carry.final.ravel() for carry in loop.carries]
