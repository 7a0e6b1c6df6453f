"""What training adds to the choice of unrollings on an FPGA.

The forward pass, the backward pass and the total each keep a matrix in an array of their own. If all three take it in
the same blocks, the update reads one row of each in a step, with no multiplexers. So the first to use it leads.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from itertools import permutations, product
from math import prod

import numpy as np

from dfc.analysis.elements import Locator
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.vitis import STREAM_BITS
from dfc.hardware.hls_operators import Operators
from dfc.hardware.hls_process import LOOP_CONTROL, LOOP_OVERHEAD
from dfc.hardware.hls_storage import array_cost, best_storage
from dfc.hardware.target import Target
from dfc.passes.tile.hls.options import Options
from dfc.passes.tile.hls.prices import RESOURCES, as_area
from dfc.passes.tile.normalise import Unit
from dfc.passes.tile.totals import adders
from dfc.support.arrays import Array, Shape

_MOST_AXES = 4
_MEMORY_CYCLES = 2


class TrainingCosts:
    """Rewrites the `options` of the nests in place. For a program that does not train, it changes nothing."""

    def __init__(
        self,
        graph: Graph,
        nests: Sequence[Compute],
        options: list[Options],
        target: Target,
        price: Callable[[int, Compute], Options],
    ) -> None:
        self._nests, self._options, self._operators = nests, options, Operators.of(target)
        self._adders, self.trains = adders(graph), graph.update is not None
        self._leaders: dict[int, tuple[int, Shape]] = {}
        """For a nest that follows: its leader, and the leader's loop that matches each of its own."""
        self._prepaid: dict[int, Array] = {}
        users: list[tuple[int, Array]] = []
        for n, nest in enumerate(nests if self._adders else ()):
            stored = [t for t in nest.reads if graph.elements.is_fixed(t) and graph.elements.is_stored(t)]
            for table in [self._adders[nest]] if nest in self._adders else stored:
                if table is None:
                    continue
                leads = ((m, loops) for m, other in users if m != n and (loops := _matching(table, other)) is not None)
                if table.shape == nest.extents and not nest.unroll and (found := next(leads, None)):
                    self._leaders[n] = found
                users.append((n, table))
            if self._is_tied(n):
                options[n] = self._following(n, price)
            elif (quick := options[n].steps <= (target.max_interval or np.inf)).any():
                options[n] = options[n].only(quick)
            if nest in self._adders:
                options[n] = replace(options[n], area=options[n].area + self._update_area(options[n]))
        for n in reversed(list(filter(self._is_tied, self._leaders))):
            self._charge_leader(n)

    def adds(self, n: int) -> bool:
        return self._nests[n] in self._adders

    def _is_tied(self, n: int) -> bool:
        """A vector need not be: its copy is cheap to fill in a second pass."""
        return n in self._leaders and len(self._nests[n].extents) > 1

    def _following(self, n: int, price: Callable[[int, Compute], Options]) -> Options:
        nest, (leader, loops) = self._nests[n], self._leaders[n]
        ways: list[Options] = []
        for unroll in map(tuple, np.unique(self._options[leader].unroll[:, loops], axis=0).tolist()):
            rolled = [factor < extent for factor, extent in zip(unroll, nest.extents, strict=True)]
            orders = (False, True)[: 1 + (any(rolled[: nest.rank]) and any(rolled[nest.rank :]))]
            if self.adds(n) or prod(unroll[: nest.rank]) <= STREAM_BITS // 32:
                choices = product(orders, (False, True))
                ways += [price(n, replace(nest, unroll=unroll, reduction_outer=o, fabric=f)) for o, f in choices]
        return Options(*(np.concatenate([getattr(way, field.name) for way in ways]) for field in fields(Options)))

    def _charge_leader(self, n: int) -> None:
        """The search sees the leader first, and must know then what its way will cost in all."""
        (leader, loops), mine = self._leaders[n], self._options[n]
        theirs = self._options[leader]
        alike = (theirs.unroll[:, None, loops] == mine.unroll).all(2)
        # A leader whose adders are in fabric stands for the same choice in its followers.
        likely = (2 * alike + (theirs.fabric[:, None] == mine.fabric)).argmax(1)
        self._prepaid[n] = mine.area[likely]
        self._options[leader] = replace(theirs, area=theirs.area + mine.area[likely])

    def refund(self, n: int, choices: Array) -> Array:
        """What each partial design has already paid for nest `n`."""
        if n not in self._prepaid:
            return np.zeros((len(choices), len(RESOURCES)))
        return self._prepaid[n][choices[:, self._leaders[n][0]]]

    def is_prepaid(self, n: int) -> bool:
        return n in self._prepaid

    def _update_area(self, options: Options) -> Array:
        """The total's array, and an update as wide as the nest."""
        areas: list[Array] = []
        for unroll, steps, fabric in zip(options.unroll.tolist(), options.steps.tolist(), options.fabric, strict=True):
            lanes = prod(unroll)
            area = LOOP_CONTROL + array_cost(best_storage(steps, lanes), steps, lanes, True)
            cost = self._operators.cost("add", bool(fabric))
            area.update(dsp=lanes * cost.dsp, lut=lanes * cost.lut, ff=lanes * cost.ff)
            areas.append(as_area(area))
        return np.array(areas)

    def _matches(self, n: int, choices: Array) -> Array:
        leader, loops = self._leaders[n]
        return (self._options[leader].unroll[choices[:, leader]][:, None, loops] == self._options[n].unroll).all(2)

    def allowed(self, n: int, choices: Array) -> Array | bool:
        """For each partial design and each way of nest `n`."""
        return self._matches(n, choices) if self._is_tied(n) else True

    def regrouping(self, n: int, table: Array, producer: int) -> Array:
        """For each pair of ways, the area that takes an operand from the producer's beats to the lanes of nest `n`.

        Tied nests cannot all match their neighbours. Where neither width divides the other, each lane has its own copy.
        """
        wanted: Array = self._options[n].unroll[:, np.array(table.shape) > 1].prod(1)
        given: Array = self._options[producer].unroll[:, : self._nests[producer].rank].prod(1)[:, None]
        readers = np.where(given % wanted == 0, 1, np.where(wanted % given == 0, wanted // given, wanted))
        ways = np.where(wanted % given == 0, 1, np.where(given % wanted == 0, given // wanted, given))
        luts = 32 * ((readers - 1) * given + wanted * np.ceil((ways - 1) / 3))
        return luts[..., None] * [name in ("lut", "ff") for name in RESOURCES]

    def busy(self, n: int, lead: Array) -> Array:
        """A total never drains, but a row must be back in memory before its next turn."""
        steps = self._options[n].steps
        around = self._operators.cost("add").cycles + _MEMORY_CYCLES * (steps > 1)
        return (lead + steps) * np.ceil(around / steps)

    def update(self, n: int, choices: Array) -> Array | int:
        """The cycles that the update of nest `n`'s total takes."""
        if not self.adds(n):
            return 0
        cycles = self._options[n].steps + self._operators.cost("add").cycles + _MEMORY_CYCLES + 3 * LOOP_OVERHEAD
        if n not in self._leaders:
            return cycles
        leader, loops = self._leaders[n]
        rows = np.ceil(np.array(self._nests[n].extents) / self._options[leader].unroll[:, loops]).prod(1)
        return cycles + ~self._matches(n, choices) * (rows[choices[:, leader], None] + 2 * LOOP_OVERHEAD)


def spine_first(graph: Graph, units: Sequence[Unit]) -> Sequence[Unit]:
    """The two passes, then the totals from the last, then the rest.

    The search keeps a design for how early its latest nest gives results, so no side branch may come in between.
    """
    totals = adders(graph)
    if not totals or graph.loops:
        return units
    wanted, spine = Locator[None](), list[Unit]()
    for unit in reversed(units):
        reads = [table for nest in unit.computes for table in nest.reads]
        made = [output for nest in unit.computes for output in nest.outputs]
        adjusts = any(totals.get(nest) is not None for nest in unit.computes)
        if adjusts or any(map(wanted.holding, made)) or len(unit.computes) > 1:
            spine += [] if adjusts else [unit]
            for table in reads:
                wanted.define(table, None)
    matrices = [u for u in units if u not in spine and totals.get(u.computes[0]) is not None and u.computes[0].rank > 1]
    first = [*reversed(spine), *reversed(matrices)]
    return [*first, *(unit for unit in units if unit not in first)]


def _matching(table: Array, other: Array) -> Shape | None:
    """The axis of `other` for each axis of `table`, if they have the same elements."""
    spanned = [axis for axis, extent in enumerate(other.shape) if extent > 1]
    if table.size != other.size or len(spanned) != table.ndim or table.ndim > _MOST_AXES:
        return None
    orders = permutations(range(table.ndim))
    order = next((order for order in orders if np.array_equal(other.squeeze().transpose(order), table)), None)
    return None if order is None else tuple(spanned[axis] for axis in order)
