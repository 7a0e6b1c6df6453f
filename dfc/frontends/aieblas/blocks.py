"""Works out the shape of each port, cuts it into blocks, and finds fan-out that no bounded buffer can serve."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

import numpy as np

from dfc.frontends.aieblas.spec import End, Kernel
from dfc.hardware.devices import LANES
from dfc.support.arrays import PAD, Array, ceil_div, in_rows, next_power_of_two, numbered, widened
from dfc.support.frames import RUN_TIME, Frame

T = TypeVar("T", bound=Hashable)

_BLOCK_WORDS = 512
"""A port takes so long over this many that a block's locks and pipelines hide behind it."""
_LONG_BLOCK_WORDS = 1024
"""For matrices, and for kernels with less time to spare."""
_LARGEST_BLOCK_WORDS = 2048


def _leaders(items: Sequence[T], pairs: Iterable[tuple[T, T]]) -> dict[T, T]:
    """For each item, the first of all that the pairs join it to."""
    groups = {item: [item] for item in items}
    for a, b in pairs:
        small, large = sorted((groups[a], groups[b]), key=len)
        if small is not large:
            large += small
            groups |= dict.fromkeys(small, large)
    firsts: dict[int, T] = {}
    return {item: firsts.setdefault(id(groups[item]), item) for item in items}


def lead_of(kernel: Kernel) -> End:
    """The input whose header tells the kernel how many blocks follow."""
    return End(kernel, "y" if kernel.op == "gemv" else "x")


def is_streamed(frame: Frame) -> bool:
    """Whether kernels loop over its blocks. A vector of fixed length is one block."""
    return frame.length is not None or len(frame.shape) == 2


def frames_of(kernels: Sequence[Kernel]) -> dict[End, Frame]:
    """The frame of every port that is not fixed to a constant. Connected ports share one."""
    ends = [end for kernel in kernels for end in kernel.inputs + kernel.outputs]
    vectors = [end for end in ends if not end.is_scalar]
    gemvs = [kernel for kernel in kernels if kernel.op == "gemv"]
    apart = {End(kernel, port) for kernel in gemvs for port in ("A", "x")}
    alike = [(end, end.origin) for end in vectors] + [(end, lead_of(end.kernel)) for end in vectors if end not in apart]
    shapes = _leaders(vectors, alike)
    lengths = _leaders(vectors, alike + [(End(kernel, "A"), End(kernel, "y")) for kernel in gemvs])
    matrices, fixed = _widths(gemvs, "A", shapes), _widths(gemvs, "x", lengths)
    for end in (End(kernel, port) for kernel in gemvs for port in ("x", "y")):
        if shapes[end] in matrices:
            raise end.error(
                f"it takes a vector, but the connections tie it to the matrix {matrices[shapes[end]].name}.A"
            )

    rows = {lengths[end]: _BLOCK_WORDS * _fields(end) for end in vectors}
    for end in vectors:
        if _fields(end) > 1 or end.kernel.op in ("iamax", "nrm2"):
            rows[lengths[end]] = _LONG_BLOCK_WORDS * _fields(end)
    for end, gemv in matrices.items():
        rows[lengths[end]] = min(rows[lengths[end]], _matrix_rows(ceil_div(gemv.window, _fields(end))))

    def common_frame(end: End) -> Frame:
        length, columns = lengths[end], (matrices[end].window,) if end in matrices else ()
        extent = fixed[length].window if length in fixed else RUN_TIME
        count = rows[length] if columns or extent == RUN_TIME else extent
        layout = _layout(count, *columns, fields=_fields(end))
        return Frame("", end.dtype, (extent, *columns), count, layout, None if length in fixed else length.name)

    common = {end: common_frame(end) for end in dict.fromkeys(shapes.values())}
    leads = {lead_of(kernel).origin for kernel in kernels}

    def frame(end: End) -> Frame:
        if end.is_scalar:
            return Frame(end.name, end.dtype, (), 1, widened(numbered([1]), LANES))
        return replace(common[shapes[end]], name=end.name, header=end in leads and is_streamed(common[shapes[end]]))

    origins = {end: frame(end) for end in ends if end.origin == end}
    frames = {end: origins[end.origin] for end in ends}
    _check_fan_out(kernels, frames)
    return frames


def _fields(end: End) -> int:
    return 4 // np.dtype(end.dtype).itemsize


def _widths(gemvs: Sequence[Kernel], port: str, leaders: dict[End, End]) -> dict[End, Kernel]:
    """For each set of ports that includes this one of a gemv: the gemv, whose window gives them an extent."""
    found: dict[End, Kernel] = {}
    for gemv in gemvs:
        first = found.setdefault(leaders[End(gemv, port)], gemv)
        if first.window != gemv.window:
            tie = f"the connections tie its '{port}' to that of kernel '{first.name}', which has {first.window}"
            raise gemv.error("window_size", f"it gives {gemv.window} columns, but {tie}")
    return found


def _matrix_rows(words: int) -> int:
    """For rows of this many words: one for each lane if that fits, and more if they are short."""
    width = next_power_of_two(words)
    return min(max(_LONG_BLOCK_WORDS // width, LANES), _LARGEST_BLOCK_WORDS // width)


def _layout(rows: int, columns: int | None = None, *, fields: int) -> Array:
    """Each beat of a matrix holds one word of eight rows; or, if a block has fewer rows, eight words of one."""
    if columns is None:
        return in_rows(numbered([rows]), LANES * fields).ravel()
    unit = fields * (LANES if rows % LANES else 1)
    words = widened(numbered([rows, columns]), ceil_div(columns, unit) * unit).reshape(rows, -1, fields)
    return (words if rows % LANES else words.swapaxes(0, 1)).ravel()


def word_positions(frame: Frame) -> Array:
    """For a matrix: the place in a block of each word of each row."""
    firsts = frame.layout[:: frame.fields]
    return np.argsort(firsts)[np.count_nonzero(firsts == PAD) :].reshape(frame.rows, -1)


def _check_fan_out(kernels: Sequence[Kernel], frames: dict[End, Frame]) -> None:
    """Kernels that stream to each other advance together, so none of them can wait for the final result of another."""
    links = [(end.origin, end) for kernel in kernels for end in kernel.inputs if end.origin != end]
    gangs = _leaders(kernels, [(source.kernel, sink.kernel) for source, sink in links if is_streamed(frames[sink])])
    # An event is the start of a gang, the end of a kernel, or the arrival of a result at an input.
    waits = TopologicalSorter[object]({kernel: [("start", gangs[kernel])] for kernel in kernels})
    for source, sink in links:
        if not is_streamed(frames[sink]):
            waits.add(sink, source.kernel)
            waits.add(sink.kernel if sink.port == "y" else ("start", gangs[sink.kernel]), sink)
    try:
        waits.prepare()
    except CycleError as error:
        ring: list[object] = error.args[1]
        sink = next(event for event in ring if isinstance(event, End) and event.port != "y")
        raise sink.error(
            f"it waits for {sink.origin}, which needs all of a vector that cannot advance until '{sink.kernel.name}' "
            "starts; this fan-out would need an unbounded buffer, so feed the two branches from separate inputs"
        ) from None
