"""Deals the stages of a pipeline of bands out to cores, and joins those by channels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.expression import retable
from dfc.analysis.graph import Carry, Channel, Compute, Statement, Transfer
from dfc.hardware.devices import CORE_STREAMS, DMA_CHANNELS, LANES
from dfc.passes.tile.aie.bands import Band, Link, Sweep
from dfc.passes.tile.aie.stages import Program
from dfc.passes.tile.digits import Digit, size
from dfc.passes.tile.layouts import aie_layout
from dfc.passes.tile.plan import Tangle
from dfc.passes.tile.wiring import Task, Wiring
from dfc.passes.vectorize.updates import result_rows
from dfc.support.arrays import PAD, Array, distinct, in_rows, widened
from dfc.support.names import Names

_NO_CORE = -2
_MOST_BUFFERS = 2 * DMA_CHANNELS
"""Some may lie in a neighbour's memory, or need no DMA at all."""
_LONGEST_BODY = 192
_FIFO_BEATS = 2
"""Nests that run in step need little slack. More would only let a core run ahead, at a cost in memory."""


@dataclass(eq=False)
class _Piece:
    """A nest on one core, with the transfers on each side of it."""

    nest: Compute
    core: int
    whole: bool
    receives: list[Transfer] = field(default_factory=list[Transfer])
    sends: list[Transfer] = field(default_factory=list[Transfer])

    def rows(self, results: Sequence[int]) -> Array:
        """In the order that they are made."""
        return np.stack([result_rows(self.nest, n) for n in results], 1 - self.whole).reshape(-1, LANES)


class _Wirer:
    def __init__(self, program: Program) -> None:
        self._program, self._elements, self._names = program, program.graph.elements, Names()
        self.wiring = Wiring(program.graph)
        self._cores: list[list[_Piece]] = []
        self._labels: list[str] = []
        self._made = Locator[tuple[_Piece, int]]()
        self._received: set[tuple[int, int]] = set()
        self._ports = Counter[tuple[int, bool, str]]()
        self._offered: dict[bytes, Channel] = {}
        self._readers = np.full(self._elements.size + 1, PAD, np.int32)
        """The core that last took each element of an input."""
        self._keepers = self._readers.copy()
        """The core that keeps each element of a state."""
        for state in program.graph.states:
            self._keepers[state.elements] = _NO_CORE

    def add(self, band: Band, link: Link, following: Band | None) -> None:
        first, heaviest = len(self._cores), max(band.sweeps, key=lambda sweep: sweep.cycles).work.stage.nest
        self._cores += [[] for _ in range(band.count)]
        self._labels += [self._names.claim(f"{heaviest.label}{first + n}") for n in range(band.count)]
        for sweep in band.sweeps:
            reader = following.sweeps[0] if following and sweep is band.sweeps[-1] else None
            apart = following.cores if following and reader else frozenset[Digit]()
            nests, in_step = self._nests(sweep, sorted(band.cores), first, link.kind == "stream", reader, apart)
            for core, nest in enumerate(nests, first):
                piece = _Piece(nest, core, sweep.work.stage.whole)
                self._cores[core].append(piece)
                self._connect(piece, link if in_step else Link(link.kind))
                self._feed(piece, link)
                for n, output in enumerate(nest.outputs):
                    self._made.define(output, (piece, n))

    def _sources(self, tables: Sequence[Array], core: int) -> dict[_Piece, list[int]]:
        """The results of other cores that these tables draw on, and that `core` has not got yet."""
        found = defaultdict[_Piece, list[int]](list)
        for index in sorted({index for table in tables for index in self._made.indices(table)}):
            piece = self._made.holders[index][0]
            if piece.core != core and (core, index) not in self._received:
                found[piece].append(index)
        return found

    def _rows(self, piece: _Piece, indices: Sequence[int]) -> Array:
        return piece.rows([self._made.holders[index][1] for index in indices])

    def _nests(
        self,
        sweep: Sweep,
        cores: Sequence[Digit],
        first: int,
        streamed: bool,
        reader: Sweep | None,
        apart: frozenset[Digit],
    ) -> tuple[list[Compute], bool]:
        """The nest of each core, and whether it runs in step with its sources. `reader` is in the next band."""
        stage = sweep.work.stage
        if stage.whole:
            values = product(*(range(digit.radix) for digit in cores))
            return [stage.share(dict(zip(cores, each, strict=True))) for each in values], False
        # What the reader needs within one trip is made last. An odd digit comes first, where it needs no remainder.
        loops = sorted(sweep.loops, key=lambda d: (reader is not None and d not in reader.loops, -d.radix, d.last, d))
        corner = (0,) * len(cores)
        tables = [table[*corner, ...] for table in stage.ordered([*cores, *loops, *sweep.lanes]).nest.reads]
        channels = Locator[int]()
        for piece, indices in self._sources(tables, first).items():
            channels.define(rows := self._rows(piece, indices), len(rows))
        tables = [table for table in tables if channels.indices(table)]
        following = _in_step(loops, tables, channels) if streamed and tables else None
        in_step = following is not None and (sweep.trips // size(following)) * sweep.body <= _LONGEST_BODY
        if following is not None and in_step:
            loops = following
        # Each operand and each result has one channel.
        moving = {d for n, d in enumerate(loops) for t in tables if not in_step and np.ptp(channels.owners(t), n).any()}
        loops = [digit for digit in loops if digit not in moving and digit not in apart]
        nest = stage.unrolled(sweep.loops - {*loops}).ordered([*cores, *loops, *sweep.lanes]).nest
        shape, extents = (size(cores), size(loops), size(sweep.lanes)), nest.extents

        def flat(table: Array) -> Array:
            return np.broadcast_to(table, extents).reshape(shape)

        exprs, outputs = retable(nest.exprs, flat), list(map(flat, nest.outputs))
        nest = replace(nest, extents=shape[1:], rank=2, unroll=(1, LANES))
        return [
            replace(nest, exprs=retable(exprs, lambda table, n=n: table[n]), outputs=[output[n] for output in outputs])
            for n in range(shape[0])
        ], in_step

    def _channel(self, label: str, kind: str, rows: Array, ends: Sequence[tuple[int, bool]]) -> Channel:
        """Of this kind, or else of the other, if the cores at its ends have no such port left."""
        limits = {"stream": CORE_STREAMS, "buffer": _MOST_BUFFERS}
        for choice in sorted(limits, key=lambda choice: choice != kind):
            if all(self._ports[*end, choice] < limits[choice] for end in ends):
                self._ports.update((*end, choice) for end in ends)
                channel = Channel(self._names.claim(label), choice, LANES, self._elements.dtype(rows))
                self.wiring.channels.append(channel)
                self.wiring.depths[channel] = _FIFO_BEATS * (choice == "stream")
                return channel
        raise Tangle(f"a core would need more than {CORE_STREAMS} streams and {_MOST_BUFFERS} buffers in one direction")

    def _connect(self, piece: _Piece, link: Link) -> None:
        for source, indices in self._sources(piece.nest.reads, piece.core).items():
            self._received |= {(piece.core, index) for index in indices}
            label = f"{self._labels[source.core]}_to_{self._labels[piece.core]}"
            # A stream holds up both its cores, which is safe only from the end of one to the start of the other.
            ends = source is self._cores[source.core][-1] and piece is self._cores[piece.core][0]
            for share in self._shares(source, [self._made.holders[index][1] for index in indices], link):
                rows = source.rows(share)
                channel = self._channel(
                    label, link.kind if ends else "buffer", rows, [(source.core, True), (piece.core, False)]
                )
                source.sends.append(Transfer(channel, rows, True))
                piece.receives.append(Transfer(channel, rows, False))

    def _shares(self, piece: _Piece, results: Sequence[int], link: Link) -> list[list[int]]:
        """The results for each channel."""
        kinds = defaultdict[object, list[int]](list)
        for n in results:
            kinds[self._elements.dtype(piece.nest.outputs[n])].append(n)
        ways = 1 if piece.whole or len(kinds) > 1 else link.ways
        return [kind[way::ways] for kind in kinds.values() for way in range(ways) if kind[way:]]

    def _feed(self, piece: _Piece, link: Link) -> None:
        """The host may split an input among ports, but never send an element twice."""
        for port in self._program.graph.inputs:
            low, high = port.elements.min(), port.elements.max()
            masks = ((t, (t >= low) & (t <= high)) for t in piece.nest.reads if t.max() >= low and t.min() <= high)
            tables = [np.where(mask & (self._readers[table] != piece.core), table, PAD) for table, mask in masks]
            if not (tables := [table for table in tables if table.max() != PAD]):
                continue
            wanted = distinct(np.concatenate([table.ravel() for table in tables]))
            if piece.whole:
                shares = [aie_layout([(piece.nest, table) for table in tables])]
            elif wanted.size == sum(table.size for table in tables):
                ways = range(min(link.ways, len(tables)))
                shares = [widened(np.stack(tables[n :: link.ways], 1), LANES).reshape(-1, LANES) for n in ways]
            else:
                shares = [in_rows(wanted, LANES)]
            for rows in shares:
                if rows.tobytes() not in self._offered:
                    if (self._readers[rows[rows != PAD]] != PAD).any():
                        raise Tangle(f"cores would need overlapping parts of input {port.name}")
                    channel = self._channel(f"in_{port.name}", link.kind, rows, [(piece.core, False)])
                    self._offered[rows.tobytes()] = channel
                    self.wiring.host.append(Transfer(channel, rows, True))
                else:
                    self._ports[piece.core, False, self._offered[rows.tobytes()].kind] += 1
                piece.receives.append(Transfer(self._offered[rows.tobytes()], rows, False))
            self._readers[wanted] = piece.core

    def finish(self, link: Link) -> Wiring:
        for port in self._program.graph.outputs:
            results = defaultdict[_Piece, list[int]](list)
            for piece, n in self._made.holding(port.elements):
                results[piece].append(n)
            for piece, found in results.items():
                alone = len(self._program.graph.outputs) == 1 and not piece.sends
                for rows in map(piece.rows, self._shares(piece, found, link if alone else Link(link.kind))):
                    channel = self._channel(f"out_{port.name}", link.kind, rows, [(piece.core, True)])
                    piece.sends.append(Transfer(channel, rows, True))
                    self.wiring.host.append(Transfer(channel, rows, False))
        self.wiring.tasks += map(self._task, self._labels, self._cores)
        return self.wiring

    def _task(self, label: str, pieces: Sequence[_Piece]) -> Task:
        program, location = self._program, pieces[0].nest.location
        body: list[Statement] = [each for piece in pieces for each in (*piece.receives, piece.nest, *piece.sends)]
        task = Task(label, body, location, overlapped=not all(piece.whole for piece in pieces))
        for nest in (piece.nest for piece in pieces):
            for rows in (result_rows(nest, n) for n in range(len(nest.outputs))):
                if len(rows := rows[program.states.previous[rows].max(1) != PAD]):
                    older, initial = program.states.previous[rows], program.states.initial[rows]
                    following = np.where(older == PAD, PAD, rows)
                    task.states.append(Carry("history", older, initial, following, location=nest.location))
        for state in task.states:
            self._keepers[state.elements[state.elements != PAD]] = pieces[0].core
        keepers = (self._keepers[table] for piece in pieces for table in piece.nest.reads)
        if any(((found != PAD) & (found != pieces[0].core)).any() for found in keepers):
            raise Tangle("a state would be read on another core than the one that keeps it")
        pooled = [table.ravel() for piece in pieces for table in piece.nest.reads if program.pool.holds(table)]
        if pooled:
            numbers = distinct(np.concatenate(pooled))
            task.constants.append((numbers, program.pool.values(numbers)))
        return task


def _in_step(loops: Sequence[Digit], tables: Sequence[Array], channels: Locator[int]) -> list[Digit]:
    """The outer loops that take each channel's rows in order, as many in each trip. The holders are row counts."""
    shares: dict[Digit, set[float]] = {digit: set() for digit in loops}
    for table in tables:
        owners, rows = channels.owners(table), channels.positions(table) // LANES
        for axis, digit in enumerate(loops):
            moves = table.shape[axis] > 1 and not np.ptp(owners, axis).any()
            steps: list[int] = np.unique(np.diff(rows, axis=axis)).tolist() if moves else [0]
            shares[digit] |= {channels.holders[int(owners.max())] / step if step else 0 for step in steps}
    outer: list[Digit] = []
    while found := [digit for digit in loops if shares[digit] == {size(outer) * digit.radix}]:
        outer.append(found[0])
    return outer


def wire(program: Program, bands: Sequence[Band], links: Sequence[Link]) -> Wiring:
    """`links` lead into each band, and lastly to the host."""
    wirer = _Wirer(program)
    for band, link, following in zip(bands, links, [*bands[1:], None], strict=False):
        wirer.add(band, link, following)
    return wirer.finish(links[-1])
