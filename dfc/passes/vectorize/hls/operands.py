"""Brings operands to the lanes of an HLS pipeline."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.elements import Elements, Kind
from dfc.dialects import kernel, vitis
from dfc.dialects.common import F32, I32, DType, dtype_of, lanes_of, shape_of
from dfc.dialects.kernel import Row
from dfc.hardware.hls_storage import best_storage
from dfc.passes.vectorize.builder import KernelBuilder
from dfc.passes.vectorize.hls.borders import bounds_of
from dfc.support.arrays import PAD, Array, Shape, affine_fit, affine_table, distinct, next_power_of_two, numbered
from dfc.support.integers import Range, is_bipolar


class ProcessBuilder(KernelBuilder):
    def __init__(self, elements: Elements) -> None:
        super().__init__(elements, 1, best_storage)
        self.rings: set[SSAValue] = set()
        """Arrays that keep only the latest beats of a channel."""

    def splat(self, value: float, lanes: int, dtype: DType = F32) -> SSAValue:
        return self.once(("splat", float(value).hex(), lanes, dtype), lambda: kernel.SplatOp(value, lanes, dtype))

    def shuffle(self, vectors: Sequence[SSAValue], lanes: Array) -> SSAValue:
        if np.array_equal(lanes.ravel(), np.arange(lanes_of(vectors[0]))):
            return vectors[0]
        source = vectors[0].owner
        if len(vectors) == 1 and isinstance(source, kernel.SplatOp):
            return self.splat(source.value.array.item(), lanes.size, dtype_of(source.result))
        return self.once((*vectors, lanes.tobytes()), lambda: kernel.ShuffleOp(vectors, lanes))

    def within(self, *ranges: tuple[SSAValue, int, int]) -> SSAValue:
        return self.once(("within", ranges), lambda: kernel.WithinOp(ranges))

    def choose(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue) -> SSAValue:
        return then if then is otherwise else self.value(kernel.ChooseOp(condition, then, otherwise))

    def fetch(self, table: Array, counters: Sequence[SSAValue], label: str) -> SSAValue:
        """The vector for each step. `table` has one axis for each counter, and then the lanes."""
        elements = self.elements
        signs = elements.dtype(table) == I32 and elements.is_constant(table) and table.size > table.shape[-1]
        if signs and is_bipolar(elements.values(table[table != PAD])):
            bits = self.fetch(elements.constant(elements.values(table) > 0, I32), counters, label)
            one, minus = (self.splat(value, table.shape[-1], I32) for value in (1, -1))
            return self.value(vitis.MapOp("if_less", [bits, one, minus, one], held=Range(-1, 1)))
        if elements.is_fixed(table):
            rom = self.filled(label, table.reshape(-1, table.shape[-1]))
            return self.value(kernel.LoadOp(rom, self.index(numbered(table.shape[:-1]), counters)))
        border = (table != PAD) & ~elements.where(table, Kind.VARIABLE)
        fixed = distinct(table[border])
        if fixed.size == 1 and elements.is_constant(fixed):
            fill = self.splat(elements.values(fixed).item(), 1, elements.dtype(fixed))
            return self._gather(np.where(border, PAD, table), counters, border, fill)
        if fixed.size:
            self.memory.define(fixed, self.filled(label, fixed[:, None]))
        return self._gather(table, counters, np.zeros(table.shape, bool), None)

    def _gather(self, table: Array, counters: Sequence[SSAValue], border: Array, fill: SSAValue | None) -> SSAValue:
        """Lanes that always come from one row, a constant distance apart, share a read and a multiplexer.

        The `border` of an image is never stored: there, `fill` replaces whatever is read.
        """
        memory, shape = self.memory, table.shape[:-1]
        flat, border = table.reshape(-1, table.shape[-1]), border.reshape(-1, table.shape[-1])
        owners, positions, known = memory.owners(flat), memory.positions(flat), flat != PAD
        rows = positions // np.array([lanes_of(array) for array in memory.holders])[owners]
        parts = [fill] if fill is not None and not known.any(0).all() else []
        picks = np.zeros(flat.shape[1], np.int64)
        left = np.array([lane for lane in np.argsort(-known.sum(0), kind="stable") if known[:, lane].any()])
        while left.size:
            # One step rules out most lanes, which keeps a wide window quick.
            lead, step = left[:1], known[:, left[0]].argmax()
            near = left[~known[step, left] | (rows[step, left] == rows[step, lead])]
            seen, apart = known[:, near], positions[:, near] - positions[:, lead]
            offsets = apart[seen.argmax(0), np.arange(near.size)]
            alike = (owners[:, near] == owners[:, lead]) & (rows[:, near] == rows[:, lead]) & (apart == offsets)
            joins = (np.where(seen, alike, True) & (border[:, near] == border[:, lead])).all(0)
            sources, at, outside = (array[:, lead[0]].reshape(shape) for array in (owners, positions, border))
            value, strides = None, None
            for owner in np.unique(sources[sources >= 0]).tolist():
                array, here = memory.holders[int(owner)], sources == owner
                fit = affine_fit(at, here) if outside.any() else None
                part = self._read(array, *self._continued(array, at, here, fit), offsets[joins], counters)
                value = part if value is None else self.choose(self._holds(here, sources >= 0, counters), part, value)
                strides = strides or (fit and fit[1])
            assert value is not None
            if fill is not None and outside.any():
                inside = self._holds(sources >= 0, (sources >= 0) | outside, counters, strides)
                value = self.choose(inside, value, self.shuffle([fill], np.zeros(lanes_of(value), np.int64)))
            picks[near[joins]] = sum(map(lanes_of, parts)) + np.arange(joins.sum())
            parts.append(value)
            left = left[~np.isin(left, near[joins])]
        return self.shuffle(parts, picks)

    def _continued(
        self, array: SSAValue, positions: Array, known: Array, fit: tuple[int, Shape] | None
    ) -> tuple[Array, Array]:
        """Any address is safe in a ring, so there one formula can run on through the border."""
        if fit is None or array not in self.rings:
            return positions, known
        positions, size = affine_table(*fit, positions.shape), prod(shape_of(array))
        return positions - min(positions.min() // size, 0) * size, np.ones_like(known)

    def _holds(
        self, flags: Array, known: Array, counters: Sequence[SSAValue], strides: Shape | None = None
    ) -> SSAValue:
        bounds = bounds_of(flags, known, strides)
        if bounds is None:
            return self.within((self.whole(self.index(flags.astype(np.int32), counters)), 1, 1))
        sums = (self.combine(0, list(zip(counters, bound.weights, strict=True))) for bound in bounds)
        return self.within(*((value, bound.first, bound.last) for value, bound in zip(sums, bounds, strict=True)))

    def _split(self, positions: Array, known: Array, width: int, counters: Sequence[SSAValue]) -> tuple[Row, Row]:
        """The row and the lane of each position."""
        row, lane = (self.formula(part, counters, known) for part in np.divmod(positions, width))
        if (row is None or lane is None) and width == next_power_of_two(width):
            whole = self.index(positions, counters, known)
            return row or (self.whole(whole, div=width), 0), lane or (self.whole(whole, mod=width), 0)
        row = row or self.index(positions // width, counters, known)
        return row, lane or self.index(positions % width, counters, known)

    def _read(
        self, array: SSAValue, positions: Array, known: Array, offsets: Array, counters: Sequence[SSAValue]
    ) -> SSAValue:
        slots, width = shape_of(array)
        row, (shift, first) = self._split(positions, known, width, counters)
        if slots == 1:
            row = None, 0
        elif array in self.rings:
            row = (None, row[1] % slots) if row[0] is None else (self.whole(row, mod=slots), 0)
        vector = self.once((array, row), lambda: kernel.LoadOp(array, row))
        if shift is None:
            return self.shuffle([vector], np.clip(first + offsets, 0, width - 1))
        # In an overhanging step some lanes point outside the row, where they must still find something.
        lanes = positions[known] % width
        before, after = max(-int(lanes.min() + offsets.min()), 0), max(int(lanes.max() + offsets.max()) - width + 1, 0)
        vector = self.shuffle([vector], np.clip(np.arange(-before, width + after), 0, width - 1))
        shift = self.whole((shift, first + before + int(offsets.min())))
        return self.value(kernel.ShuffleOp([vector], offsets - offsets.min(), shift))
