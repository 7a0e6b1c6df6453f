"""The data movers: which ports share one, how a record lies in memory, and what the logic reorders.

A record is what one invocation moves, or one block if lengths are given at run time. It is whole rows of cells.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from dfc.hardware.devices import Fpga
from dfc.lowering.board.banking import Routes, routes_for
from dfc.runtime.manifest import Manifest, Port
from dfc.support.arrays import PAD, Array, ceil_div, next_power_of_two

_NARROWEST, _WIDEST = 32, 512
"""Of a memory port, in bits."""
_MOST_SHARED = 1 << 18
"""The words of an invocation that ports may share a mover for. Their FIFOs hold two."""
_BRAM_BITS = 18 * 1024
_MEMORY_SHARE, _LOGIC_SHARE = 1 / 8, 1 / 16
"""Of the part, for reordering. A design leaves a fifth by default."""
PARAMS_PORT = Port("params", "int32", 1, 1)


@dataclass(frozen=True)
class Tap:
    """A port, as its mover sees it. In a row, each beat takes a power of two of cells."""

    name: str
    lanes: int
    beats: int
    first_row: int
    rows: int
    keys: Array
    """For each of its cells: a number that gives its order in the user's data, or padding."""

    def positions(self, row_lanes: int) -> Array:
        """Of its cells, among the rows."""
        starts = self.first_row * row_lanes + np.arange(self.beats) * next_power_of_two(self.lanes)
        return (starts[:, None] + np.arange(self.lanes)).ravel()


@dataclass(frozen=True)
class Mover:
    inward: bool
    cell: np.dtype[np.generic]
    lanes: int
    rows: int
    taps: list[Tap]
    places: Array
    """For each cell of the rows as the ports see them: where it is in the record in memory."""
    routes: Routes | None
    on_host: bool
    """Whether the host reorders it, because the logic has no room."""
    flags: Sequence[str] | None

    @property
    def cell_bits(self) -> int:
        return 8 * self.cell.itemsize

    def cells(self, tap: Tap) -> Array:
        """Where each cell of a port is in the record in memory."""
        return self.places[tap.positions(self.lanes)]


class Movers:
    """`data` carry tensors. `others` carry an HLS design's params, or the commands and replies of training."""

    def __init__(self, manifest: Manifest, widths: Mapping[str, int], part: Fpga) -> None:
        """`widths` has the bits of each PLIO."""
        self._widths = widths
        self._bits, self._luts = part.bram18 * _BRAM_BITS * _MEMORY_SHARE, part.lut * _LOGIC_SHARE
        self.data: list[Mover] = []
        if manifest.frames:
            # Each of these ports runs at its own pace for any length, so none may hold up another.
            for n, (frame, port) in enumerate(
                zip(manifest.frames, manifest.input_ports + manifest.output_ports, strict=True)
            ):
                cell = np.dtype(frame.dtype if frame.fields > 1 else port.dtype)
                self.data.append(self._mover(n < len(manifest.inputs), cell, [(port, frame.layout)]))
        else:
            self._add(True, manifest.input_ports, [np.asarray(port.layout) for port in manifest.input_ports])
            self._add(False, manifest.output_ports, _output_keys(manifest))
        others = [PARAMS_PORT] if manifest.target == "hls" and manifest.slots else manifest.service
        self.others = [
            self._mover(not n, np.dtype(np.int32), [(port, np.arange(port.words))]) for n, port in enumerate(others)
        ]
        self.all = self.data + self.others

    def _add(self, inward: bool, ports: Sequence[Port], keys: Sequence[Array]) -> None:
        """One wide mover takes most of a memory channel's bandwidth, so a graph's ports share one."""
        pairs = sorted(zip(ports, keys, strict=True), key=lambda pair: pair[1][pair[1] != PAD][:1].tolist())
        if self._widths and 0 < sum(port.words for port in ports) <= _MOST_SHARED:
            self.data.append(self._mover(inward, np.dtype(np.int32), pairs))
        else:
            for port, mine in pairs:
                self.data.append(
                    self._mover(inward, np.dtype(np.int32 if self._widths else port.dtype), [(port, mine)])
                )

    def _mover(self, inward: bool, cell: np.dtype[np.generic], ports: Sequence[tuple[Port, Array]]) -> Mover:
        bits = 8 * cell.itemsize
        widths = [self._widths.get(port.name, port.lanes * port.bits) for port, _ in ports]
        lanes = min(max(next_power_of_two(sum(widths)), _NARROWEST), _WIDEST) // bits
        taps, rows = list[Tap](), 0
        for (port, keys), width in zip(ports, widths, strict=True):
            beats = keys.size * bits // width
            count = ceil_div(beats * next_power_of_two(width // bits), lanes)
            taps.append(Tap(port.name, width // bits, beats, rows, count, keys))
            rows += count
        keys = np.full(rows * lanes, PAD)
        for tap in taps:
            keys[tap.positions(lanes)] = tap.keys
        places, routes = np.arange(keys.size), None
        reorders = bool((np.diff(keys[keys != PAD]) < 0).any())
        if reorders and self._takes_room(rows, lanes, bits):
            order = np.argsort(np.where(keys == PAD, keys.max() + 1, keys), kind="stable")
            places[order] = np.arange(keys.size)
            routes = routes_for((places if inward else order).reshape(rows, lanes))
        kind = np.dtype(np.int32) if cell.itemsize == 4 else cell
        return Mover(inward, kind, lanes, rows, taps, places, routes, reorders and routes is None, ports[0][0].flags)

    def _takes_room(self, rows: int, lanes: int, bits: int) -> bool:
        """Two records and their routes in memory, and two crossbars, in which a LUT chooses among about three bits."""
        memory = rows * lanes * (2 * bits + rows.bit_length() + 2 * lanes.bit_length())
        logic = 2 * lanes * lanes * bits // 3
        if fits := memory <= self._bits and logic <= self._luts:
            self._bits, self._luts = self._bits - memory, self._luts - logic
        return fits


def _output_keys(manifest: Manifest) -> list[Array]:
    """For each word of each output port: the first element that it is."""
    ends = list(accumulate(port.words for port in manifest.output_ports))
    layout = np.concatenate([np.asarray(tensor.layout) for tensor in (*manifest.outputs, *manifest.layers)])
    words, firsts = np.unique(layout, return_index=True)
    keys = np.full(ends[-1], PAD)
    keys[words] = firsts
    return np.split(keys, ends[:-1])
