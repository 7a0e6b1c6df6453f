"""How many samples one invocation brings, and so how many cycles a sample rate leaves for it."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace
from math import floor, inf, isfinite

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from dfc.dialects import dsp, la
from dfc.dialects.common import shape_of
from dfc.dialects.la.program import host_type
from dfc.hardware.target import Target
from dfc.support.errors import DfcError, FitError
from dfc.support.host_types import host_shape


def block_length(module: ModuleOp) -> int | None:
    """The longest last axis among the inputs that reach a `dsp` op as its signal, if there is one."""
    signals, lengths = set[SSAValue](), list[int]()
    for op in reversed(list(module.ops)):
        if op.dialect_name() == "dsp":
            signals.update(op.operands[:1] if isinstance(op, dsp.SignalOp) else op.operands)
        elif not signals.isdisjoint(op.results):
            signals.update(value for inner in op.walk() for value in inner.operands)
            if isinstance(op, la.InputOp):
                lengths += host_shape(shape_of(op.result), host_type(op))[-1:] or [1]
    return max(lengths, default=None)


@contextmanager
def keeping_pace(module: ModuleOp, target: Target, sample_rate: float | None) -> Generator[Target]:
    """The target with the interval that the rate allows. A refusal of that interval then names the rate."""
    cycles = None if sample_rate is None else _interval(module, sample_rate, target.clock_mhz)
    if cycles is None or cycles >= (target.max_interval or inf):
        yield target
        return
    try:
        yield replace(target, max_interval=cycles)
    except FitError as error:
        limit = f"--sample-rate {sample_rate:g} (an interval of {cycles:,} cycles)"
        raise FitError(error.message.replace(f"--max-interval {cycles}", limit), error.place) from None


def sample_figures(module: ModuleOp, interval: int, clock_mhz: float) -> dict[str, int]:
    """For the report of a program with a signal."""
    samples = block_length(module)
    if samples is None:
        return {}
    return {"samples_per_invocation": samples, "samples_per_second": floor(samples * clock_mhz * 1e6 / interval)}


def _interval(module: ModuleOp, sample_rate: object, clock_mhz: float) -> int:
    """A program with no signal takes one sample in each invocation."""
    if not isinstance(sample_rate, int | float) or not isfinite(sample_rate) or sample_rate < 1:
        raise DfcError(f"--sample-rate takes a number of samples a second, from 1 up, such as 200e6, not {sample_rate}")
    samples = block_length(module) or 1
    cycles = floor(samples * clock_mhz * 1e6 / sample_rate)
    if cycles < 1:
        cause = f"--sample-rate {sample_rate:g} leaves less than a cycle at {clock_mhz:g} MHz for an invocation"
        raise FitError(f"{cause}; give each invocation more samples than {samples:,}")
    return cycles
