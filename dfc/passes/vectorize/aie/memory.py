"""Brings operands to an AI Engine's lanes: by a load and the free lane selector where possible, else by a copy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from xdsl.ir import Block, SSAValue

from dfc.analysis.elements import Elements, Kind
from dfc.dialects import adf, kernel
from dfc.dialects.common import F32, I32, DType, dtype_of, shape_of
from dfc.dialects.kernel import Row
from dfc.hardware.devices import LANES
from dfc.passes.vectorize.aie.integer import integer_instruction
from dfc.passes.vectorize.builder import KernelBuilder
from dfc.support.arrays import PAD, Array, in_rows, numbered

_APART = 1 << 28
"""An address is an array's number times this, plus a position in it."""
_ALL_LANES = (1 << LANES) - 1
_LONGEST_UNROLLED_COPY = 8


@dataclass(frozen=True)
class Counter:
    value: SSAValue
    trips: int


Cursor = Sequence[int | Counter]
"""A position on each axis of a nest but the lanes."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """Addresses over a nest, as a part that its loops move and a part that its unrolled positions and lanes fix."""

    moving: Array
    fixed: Array
    starts: dict[object, tuple[int, bool, Array]] = field(default_factory=dict[object, tuple[int, bool, Array]])
    """What `moving` comes to at each place in the loops, once it has been worked out."""

    @staticmethod
    def of(addresses: Array, looped: Sequence[bool]) -> "Pattern":
        fixed = addresses[tuple(slice(1 if loop else None) for loop in looped)]
        anchor = addresses[tuple(slice(None if loop else 1) for loop in [*looped, False])]
        return Pattern(np.where(anchor == PAD, 0, anchor - anchor.flat[0])[..., 0], fixed)


def _with_partners(lanes: set[int]) -> list[int]:
    """A whole vector of lanes that includes these. The operands of a transposition then share their first shuffles."""
    for bit in (1, 2, 4):
        if len(grown := lanes | {lane ^ bit for lane in lanes}) <= LANES:
            lanes = grown
    return (sorted(lanes) * LANES)[:LANES]


class CoreBuilder(KernelBuilder):
    most_rows = 4
    """In a loop, a vector from more rows than this is cheaper to gather once, ahead of it."""

    def __init__(self, elements: Elements) -> None:
        super().__init__(elements, LANES, lambda _rows, _lanes: None)
        self._literals: dict[tuple[str, DType], tuple[SSAValue, int]] = {}

    def literal(self, value: float, dtype: DType = F32) -> SSAValue:
        if value.hex() == (0.0).hex():
            return self.once(("zero", dtype), lambda: kernel.SplatOp(0, LANES, dtype))
        self.declare_literals([value], dtype)
        array, row = self._literals[value.hex(), dtype]
        return self.load(array, (None, row))

    def declare_literals(self, values: Sequence[float], dtype: DType = F32) -> None:
        wanted = {(value.hex(), dtype): value for value in values if value.hex() != (0.0).hex()}
        if new := {key: value for key, value in wanted.items() if key not in self._literals}:
            rows = self.elements.constant(np.repeat([[value] for value in new.values()], LANES, 1), dtype)
            array = self.filled("literals", rows)
            self._literals |= {key: (array, row) for row, key in enumerate(new)}

    def instruction(self, kind: str, operands: Sequence[SSAValue]) -> SSAValue:
        if dtype_of(operands[0]) == I32:
            return integer_instruction(self, kind, operands)
        return self.value(adf.FpOp(kind, operands))

    def counted_loop(self, nominal_trips: int, count: SSAValue, body: Callable[[], None]) -> None:
        block = Block(arg_types=[kernel.INDEX])
        with self.inside(block):
            body()
            self.add(kernel.YieldOp())
        self.add(kernel.ForOp(nominal_trips, (), block, False, count))

    def load(self, array: SSAValue, row: Row) -> SSAValue:
        return self.once((array, row), lambda: kernel.LoadOp(array, row))

    def store(self, array: SSAValue, row: Row, value: SSAValue) -> None:
        self.known[array, row] = value = self.plain(value)
        self.add(kernel.StoreOp(array, row, value))

    def plain(self, value: SSAValue) -> SSAValue:
        """`value` in a register of its own, rather than as a selection of lanes."""
        if not adf.selector(value):
            return value
        return self.once(
            ("plain", value), lambda: (adf.FpOp if dtype_of(value) == F32 else adf.IntOp)("shuffle", [value])
        )

    def select(self, vectors: Sequence[SSAValue], lanes: Array, shift: SSAValue | None = None) -> SSAValue:
        return self.once((*vectors, lanes.tobytes(), shift), lambda: kernel.ShuffleOp(vectors, lanes, shift))

    def addresses(self, table: Array) -> Array:
        """Where each element is, or PAD if it is not in an array."""
        owners = self.memory.owners(table).astype(np.int64)
        return np.where(owners < 0, PAD, owners * _APART + self.memory.positions(table))

    def reachable(self, table: Array, addresses: Array, looped: Sequence[bool]) -> bool:
        """Whether aligned loads and the selector can deliver every vector. `table` matches `addresses` in shape."""
        wanted = table != PAD
        pattern = Pattern.of(addresses, looped)
        moving, fixed = pattern.moving, pattern.fixed
        if not np.array_equal(addresses != PAD, wanted) or np.abs(moving).max() >= _APART // 2:
            return False
        if (
            not np.array_equal((moving[..., None] + fixed)[wanted], addresses[wanted])
            or ((fixed[..., 0] == PAD) & (fixed.max(-1) != PAD)).any()
        ):
            return False
        # A loop's ragged last vector is loaded like the others, so even its padding must lie in the array.
        sizes = np.array([np.prod(shape_of(array)) for array in self.memory.holders])
        places = moving[..., None] + fixed % _APART
        if (((places < 0) | (places >= sizes[fixed // _APART])) & (fixed != PAD))[wanted.any(-1)].any():
            return False
        low, high = np.where(fixed == PAD, fixed[..., :1], fixed).min(-1), fixed.max(-1)
        aligned = not (moving % LANES).any()
        if aligned:
            rows = np.sort(np.where(fixed == PAD, fixed[..., :1], fixed) // LANES)
            return not any(looped) or bool(np.count_nonzero(np.diff(rows), axis=-1).max() < self.most_rows)
        # An unaligned window takes two rows, and the second must exist.
        inside = (high <= low) | (low % _APART + moving.max() + LANES < sizes[low // _APART])
        return bool(((high - low <= LANES) & inside).all())

    def repack(self, label: str, table: Array) -> Array:
        """Lay `table` out in a new array, in its own order, and give the addresses."""
        rows = in_rows(table, LANES)
        variable = self.elements.where(rows, Kind.VARIABLE)
        border = rows[~variable & (rows != PAD)]
        zeros = (
            variable.any() and self.elements.is_constant(border) and not self.elements.values(border).view(I32).any()
        )
        if zeros or not border.size:
            array = self.array(label, rows.shape, self.elements.dtype(rows))
        else:
            array = self.filled(label, np.where(variable, PAD, rows))
        if variable.any():
            self._gather(array, np.where(variable, self.addresses(rows), PAD), rows == PAD)
        return self.register(array) + numbered(table.shape)

    def register(self, array: SSAValue) -> np.int64:
        """The address of an array whose elements are not looked up by number."""
        self.memory.define(np.zeros(0, np.int32), array)
        return np.int64(len(self.memory.holders) - 1) * _APART

    def _gather(self, array: SSAValue, sources: Array, unused: Array) -> None:
        """Elements that keep their lanes move by rows, under a mask if the rest of the row is a border."""
        wanted, lanes = sources != PAD, np.arange(LANES)
        starts = np.where(wanted, sources - lanes, PAD).max(1)
        rowwise = (starts % LANES == 0) & (~wanted | (sources == starts[:, None] + lanes)).all(1)
        masks = np.where((wanted | unused).all(1), _ALL_LANES, wanted @ (1 << lanes))
        single = np.flatnonzero(wanted & ~rowwise[:, None])
        copies = [
            (np.flatnonzero(rowwise & (masks == mask)), starts, mask) for mask in np.unique(masks[rowwise]).tolist()
        ]
        for targets, origins, mask in [*copies, (single, sources.ravel(), None)]:
            for owner in np.unique(origins[targets] // _APART).tolist():
                mine = targets[origins[targets] // _APART == owner]
                positions = origins[mine] % _APART // (1 if mask is None else LANES)
                self._copy(array, mine, self.memory.holders[int(owner)], positions, mask)

    def _copy(self, array: SSAValue, targets: Array, source: SSAValue, origins: Array, mask: int | None) -> None:
        """Copy these lanes of rows; or, with no mask, single elements."""

        def step(target: Row, origin: Row) -> None:
            if mask is None:
                self.add(kernel.MoveOp(array, self.whole(target), source, self.whole(origin)))
                return
            row = self.load(source, origin)
            self.store(
                array,
                target,
                row if mask == _ALL_LANES else self.value(adf.select(mask, row, self.load(array, target))),
            )

        if len(targets) > _LONGEST_UNROLLED_COPY:
            self.loop(len(targets), lambda n, _: step(self.index(targets, [n]), self.index(origins, [n])))
        else:
            for target, origin in zip(targets.tolist(), origins.tolist(), strict=True):
                step((None, target), (None, origin))

    def _locate(self, pattern: Pattern, cursor: Cursor) -> tuple[list[int], SSAValue | None, bool]:
        """Each lane's address, and the run-time offset with whether it counts whole rows."""
        picks = tuple(0 if n == 1 else at for at, n in zip(cursor, pattern.moving.shape, strict=True))
        if picks not in pattern.starts:
            moving = np.asarray(
                pattern.moving[tuple(slice(at.trips) if isinstance(at, Counter) else at for at in picks)]
            )
            start = int(moving.flat[0])
            aligned = not ((moving - start) % LANES).any()
            pattern.starts[picks] = start, aligned, (moving - start) // (LANES if aligned else 1)
        start, aligned, steps = pattern.starts[picks]
        if steps.ndim and (pattern, picks) not in self.known:
            counters = [at.value for at in picks if isinstance(at, Counter)]
            self.known[pattern, picks] = self.whole(self.index(steps, counters))
        spans = zip(cursor, pattern.fixed.shape, strict=False)
        lanes: list[int] = pattern.fixed[tuple(at if n > 1 and isinstance(at, int) else 0 for at, n in spans)].tolist()
        return [PAD if lane == PAD else lane + start for lane in lanes], self.known.get((pattern, picks)), aligned

    def _row(self, address: int, offset: SSAValue | None) -> tuple[SSAValue, Row]:
        return self.memory.holders[address // _APART], (offset, address % _APART // LANES)

    def fetch(self, pattern: Pattern, cursor: Cursor) -> SSAValue:
        lanes, offset, aligned = self._locate(pattern, cursor)
        lanes *= LANES // len(lanes)
        if not aligned:
            low, high = min(lane for lane in lanes if lane != PAD), max(lanes)
            array, start = self.memory.holders[low // _APART], (offset, low % _APART)
            rows = [self.load(array, (self.whole(start, div=LANES), n)) for n in range(1 + (high > low))]
            return self.select(rows, np.maximum(lanes, low) - low, self.whole(start, mod=LANES))
        # Each part is a vector, and the lane of it that each wanted lane is in. The selector joins two at a time.
        wanted: dict[int, dict[int, int]] = {}
        for n, lane in enumerate(lanes):
            if lane != PAD:
                wanted.setdefault(lane // LANES, {})[n] = lane % LANES
        parts = [(self.load(*self._row(row * LANES, offset)), picks) for row, picks in sorted(wanted.items())]
        if len(parts) == 1 and all(n == lane for n, lane in parts[0][1].items()):
            return parts[0][0]
        while True:
            pair, parts = parts[:2], parts[2:]
            picks = {n: lane + LANES * half for half, (_, own) in enumerate(pair) for n, lane in own.items()}
            vectors, spare = [self.plain(v) for v, _ in pair], min(picks.values())
            if not parts:
                return self.select(vectors, np.array([picks.get(n, spare) for n in range(LANES)]))
            chosen = _with_partners(set(picks.values()))
            parts.append((self.select(vectors, np.array(chosen)), {n: chosen.index(lane) for n, lane in picks.items()}))

    def put(self, pattern: Pattern, cursor: Cursor, value: SSAValue) -> None:
        lanes, offset, _ = self._locate(pattern, cursor)
        self.store(*self._row(lanes[0], offset), value)
