"""How a bulk is cut into blocks for a grid of cores, which ports carry the blocks, and a quick estimate of the cost."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, prod
from operator import add
from typing import NamedTuple

from dfc.analysis.design import Figures
from dfc.analysis.expression import walk
from dfc.analysis.graph import Compute
from dfc.hardware.aie_core import BRANCH_CYCLES, CALL_CYCLES, CROSSING_CYCLES, LOCK_CYCLES, SWITCH_CYCLES
from dfc.hardware.devices import (
    CORE_STREAMS,
    DMA_CHANNELS,
    HEAP_BYTES,
    LANES,
    MEMORY_BYTES,
    STACK_BYTES,
    SYNC_BYTES,
)
from dfc.passes.tile.aie.blocks.bulk import Bulk, Operand
from dfc.passes.tile.aie.groups import FILL, HOP
from dfc.passes.vectorize.aie.math import expand
from dfc.passes.vectorize.aie.nest import instructions, jam_factor
from dfc.passes.vectorize.aie.task import STRAIGHT_LINE
from dfc.support.arrays import Array, Shape, ceil_div

PORTS = CORE_STREAMS + DMA_CHANNELS
ROOM = (MEMORY_BYTES - STACK_BYTES - HEAP_BYTES - SYNC_BYTES) // 4 - 32 * LANES
"""Words for blocks in a tile, less some for literals."""
_WORTH_A_BUFFER = 32
_GROUPS_IN_A_LAG, _RIPPLE = 2, 16
_BUNDLED_LOAD = 0.7
"""The share of its cycles that a port may be busy for, if it serves several cores of a chain."""


class Work(NamedTuple):
    """The instructions of a nest for each step of its reduction, and for each vector of results."""

    term: int
    tail: int
    loads: int

    @staticmethod
    def of(nest: Compute) -> "Work":
        exprs = expand(nest.exprs)
        total = next((expr for expr in walk(exprs) if expr.reduces), None)
        loads = sum(table.size == prod(nest.extents) for table in nest.reads)
        return Work(instructions(total.args[:1]) if total else 0, max(instructions(exprs, total), 1), loads)


@dataclass(frozen=True)
class Port:
    """A port of each core that needs it. A part is an operand or an output, with the number of its copy."""

    parts: Sequence[tuple[Array, int]]
    words: int
    """Of one core's parts, in one transfer."""
    varies: tuple[bool, ...]
    """The loops along which its parts differ between cores."""
    repeats: bool
    """Whether each trip has a transfer of its own."""
    late: bool
    nest: Compute | None
    """The nest that makes the parts, or that can read them straight from a stream."""
    kind: str = "stream"
    bundle: int = 1
    """How many cores of a chain share one channel, each taking its own words from the buffer."""


@dataclass(frozen=True)
class Blocking:
    """Each loop is split among `counts` cores. One is also cut into `trips`, which take a block each.

    The body is written `copies` times, for as many ranges of the last loop, so that `ways` ports can feed one operand.
    """

    bulk: Bulk
    works: Sequence[Work]
    lane: int
    counts: Shape
    loop: int
    trips: int
    ways: int = 1
    narrow: bool = False
    """Whether there are so many input ports that they get half the width."""

    @property
    def last(self) -> int:
        return len(self.counts) - 1

    @property
    def chain(self) -> int:
        return self.counts[-1] if self.bulk.reduces else 1

    @property
    def carries(self) -> bool:
        """Whether partial sums pass from trip to trip."""
        return self.bulk.reduces and self.loop == self.last and self.trips > 1

    @cached_property
    def _sources(self) -> list[list[Operand]]:
        """The operands that share ports, the largest for one core first. Those of unlike shapes do if they must."""
        alike = defaultdict[object, list[Operand]](list)
        for by_shape in (True, False):
            alike.clear()
            for operand in (operand for operand in self.bulk.operands if not operand.fixed):
                table = operand.table
                form = table.shape if by_shape else (self._varies(table), self._repeats(table))
                alike[form, operand.late, operand.dtype].append(operand)
            if len(alike) + self.ways - 1 <= PORTS:
                break

        def size(operands: list[Operand]) -> int:
            cores = prod(n for n, varies in zip(self.counts, self._varies(operands[0].table), strict=True) if varies)
            return sum(operand.table.size for operand in operands) // cores

        return sorted(alike.values(), key=size, reverse=True)

    @cached_property
    def copies(self) -> int:
        return self.ways // gcd(self.ways, len(self._sources[0]))

    @cached_property
    def cuts(self) -> Shape:
        """How many blocks each loop has."""
        return tuple(
            count * (self.trips if loop == self.loop else 1) * (self.copies if loop == self.last else 1)
            for loop, count in enumerate(self.counts)
        )

    @cached_property
    def block(self) -> Shape:
        sizes = [ceil_div(extent, cuts) for extent, cuts in zip(self.bulk.space, self.cuts, strict=True)]
        if self.cuts[self.lane] > 1:
            sizes[self.lane] = ceil_div(sizes[self.lane], LANES) * LANES
        return tuple(sizes)

    @cached_property
    def order(self) -> list[int]:
        """The axes of a block in memory."""
        return [*(loop for loop in range(len(self.counts)) if loop != self.lane), self.lane]

    def _varies(self, table: Array) -> tuple[bool, ...]:
        return tuple(n > 1 and count > 1 for n, count in zip(self.shape_of(table), self.counts, strict=True))

    def _repeats(self, table: Array) -> bool:
        return self.trips == 1 or self.shape_of(table)[self.loop] > 1

    def shape_of(self, table: Array) -> Shape:
        """An output lacks the loop of its reduction."""
        return table.shape + (1,) * (len(self.counts) - table.ndim)

    def copies_of(self, table: Array) -> int:
        return self.copies if self.shape_of(table)[-1] > 1 else 1

    def _words(self, table: Array, made: bool = False) -> int:
        shape = self.shape_of(table)
        *outer, inner = [self.block[n] if shape[n] > 1 else 1 for n in self.order if shape[n] > 1 or made] or [1]
        return prod(outer) * ceil_div(inner, LANES) * LANES

    def _ports(self, tables: Sequence[Array], ways: int, late: bool, nest: Compute | None, made: bool) -> list[Port]:
        parts = [(table, copy) for copy in range(self.copies) for table in tables if copy < self.copies_of(table)]
        varies, repeats = self._varies(tables[0]), self._repeats(tables[0])
        dealt = (parts[way::ways] for way in range(min(ways, len(parts))))
        return [Port(own, sum(self._words(t, made) for t, _ in own), varies, repeats, late, nest) for own in dealt]

    def _transfers(self, port: Port) -> int:
        return self.trips if port.repeats else 1

    def _load(self, port: Port) -> int:
        return port.words * port.bundle * self._transfers(port)

    def _with_buffers(self, ports: Sequence[Port], suits: Callable[[Port], bool]) -> list[Port]:
        """DMA serves the ports that would cost the core most."""
        ranked = sorted(ports, key=lambda port: (suits(port), self._load(port) * (1 if port.nest else 2)), reverse=True)
        return [
            replace(port, kind="buffer") if n < DMA_CHANNELS and suits(port) else port for n, port in enumerate(ranked)
        ]

    @cached_property
    def _separate_inputs(self) -> list[Port]:
        ports: list[Port] = []
        for n, operands in enumerate(self._sources):
            readers, first = {operand.reader for operand in operands}, operands[0]
            direct = len(readers) == 1 and (self._repeats(first.table) or (first.late and self.carries))
            tables = [operand.table for operand in operands]
            ports += self._ports(tables, 1 if n else self.ways, first.late, first.reader if direct else None, False)
        return self._with_buffers(ports, lambda _: True)

    @cached_property
    def inputs(self) -> list[Port]:
        """Fewer channels are easier to route, so a chain shares them as far as time and memory allow."""
        ports, spare = list(self._separate_inputs), ROOM - self._memory(self._separate_inputs)
        for n in sorted(range(len(ports)), key=lambda n: ports[n].words):
            port = ports[n]
            for bundle in range(self.chain if port.kind == "buffer" and port.varies[-1] else 0, 1, -1):
                more = 2 * (bundle - 1) * port.words
                keeps_up = bundle * self._load(port) <= _BUNDLED_LOAD * self._busy
                if not self.chain % bundle and more <= spare and keeps_up:
                    ports[n], spare = replace(port, bundle=bundle), spare - more
                    break
        return ports

    @cached_property
    def outputs(self) -> list[Port]:
        bulk, made = self.bulk, defaultdict[tuple[Compute, object], list[Array]](list)
        for nest, output in bulk.results:
            made[nest, bulk.graph.elements.dtype(output)].append(output)
        pace, ports = max(self.trips * self._cycles, *map(self._load, self._separate_inputs)), list[Port]()
        most = (PORTS if self.trips == 1 else CORE_STREAMS) + 1 - len(made)
        for (nest, _), tables in made.items():
            if nest in bulk.tail:
                ports.append(
                    Port([(table, 0) for table in tables], LANES, (False,) * len(self.counts), False, True, nest)
                )
                continue
            choices = [self._ports(tables, n, bool(nest.reduction), nest, True) for n in range(1, max(most, 1) + 1)]
            ports += min(choices, key=lambda choice: max(self._load(choice[0]), pace))
        least = _WORTH_A_BUFFER * (len(ports) <= CORE_STREAMS)
        # A DMA ends each buffer with TLAST, which must mark the end of an invocation.
        return self._with_buffers(ports, lambda port: port.words >= least and (self.trips == 1 or not port.repeats))

    def channels(self, port: Port) -> int:
        return prod(count for count, varies in zip(self.counts, port.varies, strict=True) if varies) // port.bundle

    def _memory(self, inputs: Sequence[Port]) -> int:
        bulk = self.bulk
        words = sum(self._words(o.table) * self.copies_of(o.table) for o in bulk.operands if o.fixed)
        for port in (*inputs, *self.outputs):
            words += port.words * (2 * port.bundle if port.kind == "buffer" else port.nest is None)
        for nest in bulk.nests:
            kept = len(nest.outputs) - sum(maker is nest for maker, _ in bulk.results)
            kept += (1 + 2 * (self.chain > 1)) * (self.carries and nest.reduction is not None)
            words += kept * self._words(nest.outputs[0], True) * self.copies_of(nest.outputs[0])
        return words

    @cached_property
    def _steps(self) -> list[int]:
        return [ceil_div(n, LANES) if loop == self.lane else n for loop, n in enumerate(self.block)]

    def _jam(self, term: int) -> int:
        return max(map(jam_factor, self._steps[:-1])) if term <= 2 else 1

    @cached_property
    def _groups(self) -> int:
        """Of results that share the accumulators, in one trip."""
        return prod(self._steps[:-1]) // self._jam(max(work.term for work in self.works) * self.copies)

    @property
    def relays(self) -> bool:
        """Whether a core starts from its neighbour's sums, and so lags by a group. If not, it adds them to its own."""
        return not self.carries and self.lane != self.last and self._groups >= _GROUPS_IN_A_LAG * (self.chain - 1)

    @cached_property
    def _drains(self) -> bool:
        """Whether a reduction is a loop of its own, so that nothing overlaps with what follows it."""
        terms = (work.term * self.copies + (self.copies > 1) for work in self.works if work.term)
        return any(self._jam(term) * self._steps[-1] * term > STRAIGHT_LINE[0] for term in terms)

    def _cycles_of(self, work: Work) -> int:
        """In one trip."""
        (term, tail, loads), steps = work, self._steps
        if not term:
            return prod(steps) * self.copies * max(tail, loads) + 3 * FILL
        term, vectors = term * self.copies + (self.copies > 1), prod(steps[:-1])
        jam, tail = self._jam(term), 0 if self.carries else tail - 1 + (not self.relays)
        drain = 3 * FILL + 2 * tail + jam + 3 * FILL * (self.lane == self.last)
        issued = vectors * (steps[-1] * max(term, loads * self.copies) + tail)
        return issued + drain * (vectors // jam if self._drains else 1)

    @cached_property
    def _cycles(self) -> int:
        return sum(map(self._cycles_of, self.works))

    @cached_property
    def _busy(self) -> int:
        """The cycles of the busiest core in one invocation."""
        ports = [*self._separate_inputs, *self.outputs]
        cycles = self.trips * BRANCH_CYCLES + CALL_CYCLES
        if self.relays:  # the cascade holds one group, so the shorter that is, the further each stall spreads
            cycles += (self.chain - 1) * self._groups * self.trips * _RIPPLE // (self._cycles // self._groups)
        for port in ports:
            if port.kind == "buffer":
                cycles += (LOCK_CYCLES + 1) * self._transfers(port)
            elif port.nest is None or not port.repeats or (port.late and self._drains):
                cycles += self._load(port)
        for nest, work in zip(self.bulk.nests, self.works, strict=True):
            streams = (port for port in ports if port.kind == "stream" and port.nest is nest and port.repeats)
            cycles += self.trips * max([self._cycles_of(work), *(port.words + 6 * FILL for port in streams)])
            if self.carries and nest.reduction:
                vectors = self._words(nest.outputs[0], True) // LANES
                cycles += vectors * (1 + work.tail + 3 * (self.chain > 1)) + 3 * FILL
        return cycles + 8 * FILL * len(self.bulk.tail)

    @property
    def is_possible(self) -> bool:
        """Whether the bulk can be cut like this at all, given enough memory."""
        bulk = self.bulk
        constant = self.trips == 1 or all(o.table.shape[self.loop] == 1 for o in bulk.operands if o.fixed)
        whole = not bulk.tail or self.trips == 1 or self.carries
        spreads = self.ways == 1 or all(operand.table.shape[-1] > 1 for operand in self._sources[0])
        return constant and whole and spreads and len(self._sources) + self.ways - 1 <= PORTS

    def _runs_out(self, loop: int) -> bool:
        """Whether the last core's last copy starts beyond the loop's end, so that a port would carry only padding."""
        first = self.cuts[loop] - self.cuts[loop] // self.counts[loop] + (self.copies - 1) * (loop == self.last)
        return first * self.block[loop] >= self.bulk.space[loop]

    @property
    def fits(self) -> bool:
        exact = not self.bulk.reduces or self.bulk.pads or self.cuts[-1] * self.block[-1] == self.bulk.space[-1]
        streams = sum(port.kind == "stream" for port in self.outputs)
        used = not any(map(self._runs_out, range(len(self.counts))))
        return exact and used and streams <= CORE_STREAMS and self._memory(self._separate_inputs) <= ROOM

    @property
    def is_starved(self) -> bool:
        """Whether more ports would make it faster."""
        return max(map(self._load, (*self._separate_inputs, *self.outputs))) > self.trips * self._cycles

    @cached_property
    def figures(self) -> Figures:
        cores, ports = prod(self.counts), [*self.inputs, *self.outputs]
        into, out = (sum(map(self.channels, side)) for side in (self.inputs, self.outputs))
        route = CROSSING_CYCLES + SWITCH_CYCLES * (2 + min(max(cores, into) // 4, 16))
        lag = (self.chain - 1) * (self._cycles // self._groups if self.relays else HOP)
        lagging = [not port.late and (port.bundle > 1 or not port.varies[-1]) for port in ports]
        waits = [
            (route + lag * lags) * self._transfers(port) * (port.kind == "buffer")
            for port, lags in zip(ports, lagging, strict=True)
        ]
        loads = [self._load(port) << self.narrow for port in self.inputs] + list(map(self._load, self.outputs))
        interval = max(self._busy, *map(add, loads, waits))
        filling, draining = (
            max((port.words * port.bundle for port in side if port.kind == "buffer"), default=0)
            for side in (self.inputs, self.outputs)
        )
        flowing = max(self._busy, interval * (self.trips - 1) // self.trips + self._busy // self.trips)
        latency = 2 * route + (filling << self.narrow) + flowing + lag + draining - CALL_CYCLES
        return Figures(latency, interval, {"tiles": cores, "plio_in": into, "plio_out": out})
