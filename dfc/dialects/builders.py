"""Typed builders for `rnn` and `stream`. Each adds its ops to a `Builder`, which itself writes `la`."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from numpy.typing import DTypeLike
from xdsl.ir import Block, SSAValue

from dfc.dialects import rnn, stream
from dfc.dialects.activations import Activation
from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, integer, ints
from dfc.hardware.target import Target

Activations = Sequence[str | Activation] | None


def _activations(given: Activations) -> list[Activation] | None:
    return None if given is None else [Activation(each) if isinstance(each, str) else each for each in given]


class RnnBuilder:
    """The operands are those of the `rnn` dialect. Each method gives the cell's new states.

    With `scan`, `x` has a leading axis of steps, which `reverse` takes from the last; the results then begin with h
    after each step.
    """

    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def _add(
        self, cell: Callable[..., rnn.CellOp], scan: bool, reverse: bool, *operands: SSAValue | None
    ) -> Sequence[SSAValue]:
        if scan or reverse:
            return self._builder.add(lambda: rnn.ScanOp(cell, *operands, reverse=reverse))
        return self._builder.add(lambda: cell(*operands))

    def elman(
        self,
        x: SSAValue,
        h: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        *,
        activations: Activations = None,
        clip: float | None = None,
        scan: bool = False,
        reverse: bool = False,
    ) -> Sequence[SSAValue]:
        cell = partial(rnn.ElmanOp, activations=_activations(activations), clip=clip)
        return self._add(cell, scan, reverse, x, h, w, r, bias)

    def gru(
        self,
        x: SSAValue,
        h: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        *,
        reset_after: bool = False,
        activations: Activations = None,
        clip: float | None = None,
        scan: bool = False,
        reverse: bool = False,
    ) -> Sequence[SSAValue]:
        cell = partial(rnn.GruOp, reset_after=reset_after, activations=_activations(activations), clip=clip)
        return self._add(cell, scan, reverse, x, h, w, r, bias)

    def lstm(
        self,
        x: SSAValue,
        h: SSAValue,
        c: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        peepholes: SSAValue | None = None,
        *,
        coupled: bool = False,
        activations: Activations = None,
        clip: float | None = None,
        scan: bool = False,
        reverse: bool = False,
    ) -> Sequence[SSAValue]:
        cell = partial(rnn.LstmOp, coupled=coupled, activations=_activations(activations), clip=clip)
        return self._add(cell, scan, reverse, x, h, c, w, r, bias, peepholes)


class StreamBuilder:
    """For a compiler that cuts its program into tasks itself. The options of `target` are those of `dfc.compile`.

    A task's arithmetic is written with `Builder.generic`, whose `unroll` says what runs side by side.
    """

    def __init__(self, builder: Builder, target: str, **options: Any) -> None:
        self._builder = builder
        builder.add(lambda: stream.TargetOp(Target.of(kind=target, **options)))

    def channel(
        self,
        label: str,
        lanes: int,
        dtype: DTypeLike = F32,
        *,
        kind: str = "stream",
        depths: Sequence[int] | None = None,
        column: int | None = None,
    ) -> SSAValue:
        """Beats of `lanes` words. Depths and a port's column are the passes' to choose, unless given."""

        def make() -> stream.ChannelOp:
            op = stream.ChannelOp(label, kind, lanes, dtype)
            op.depths, op.column = None if depths is None else ints(depths), None if column is None else integer(column)
            return op

        return self._builder.add(make)[0]

    @contextmanager
    def task(self, label: str, at: tuple[int, int] | None = None) -> Generator[None]:
        """What is built inside the `with` is the task's body. All else is the host's."""
        with self._builder.inside(Block(), "task") as body:
            yield
        task = stream.TaskOp(label, body)
        task.at = None if at is None else ints(at)
        self._builder.add(lambda: task)

    def send(self, channel: SSAValue, beats: SSAValue) -> None:
        """Each row is one beat."""

        def make() -> stream.SendOp:
            op = stream.SendOp(channel, beats)
            op.verify_()
            return op

        self._builder.add(make)

    def receive(self, channel: SSAValue, beats: int) -> SSAValue:
        return self._builder.add(lambda: stream.ReceiveOp(channel, beats))[0]
