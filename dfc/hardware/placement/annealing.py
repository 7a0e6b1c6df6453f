"""Improves a floorplan by simulated annealing, until buffers are shared and streams spread over the switches."""

from collections.abc import Sequence
from itertools import accumulate
from math import exp
from operator import itemgetter, sub
from random import Random

import numpy as np

from dfc.hardware.devices import DMA_CHANNELS, LINKS, MEMORY_BYTES
from dfc.hardware.placement.floorplan import UNSHARED, Chain, Floorplan
from dfc.hardware.placement.netlist import Core
from dfc.hardware.placement.ports import choose_columns
from dfc.hardware.routing import SHIM_ROW

_STEPS = 24
_MOVES_OF_A_CHAIN, _MOST_MOVES = 24, 2500
"""In each step."""
_COLDEST = 0.3
_BUSY = 0.55
"""The share of the links between two columns above which they get dearer."""
_EMPTY, _BLOCKED = -1, -2

_Move = tuple[int, int]
"""A core and its new tile."""


class Annealer:
    """Memory is not packed here. So only chains that fit their own tiles move freely, and others swap with their like.

    The ends of nets are numbered: the cores, and then the ports.
    """

    def __init__(self, plan: Floorplan) -> None:
        self._grid, self._netlist = grid, netlist = plan.grid, plan.netlist
        self._numbers = numbers = {core: n for n, core in enumerate(netlist.cores)}
        self._tiles = [plan.at[core] for core in netlist.cores]
        nets = [net for net in netlist.nets if net.kind != "cascade"]
        self._ports = {net: n for n, net in enumerate((net for net in nets if None in net.ends), len(numbers))}
        self._x = [grid.tiles[tile][0] for tile in self._tiles] + [0] * len(self._ports)
        self._y = [grid.tiles[tile][1] for tile in self._tiles] + [SHIM_ROW] * len(self._ports)
        self._ends = [itemgetter(*(self._ports[net] if e is None else numbers[e] for e in net.ends)) for net in nets]
        self._shareable, self._shares = [net in netlist.shareable for net in nets], grid.shares.tolist()
        net_numbers = {net: n for n, net in enumerate(nets)}
        self._chains = [[numbers[core] for core in chain] for chain in netlist.chains]
        self._nets = [
            {net_numbers[net] for core in chain for net in netlist.nets_of[core] if net in net_numbers}
            for chain in netlist.chains
        ]
        self._partners = [
            [numbers[other] for core in chain for _, other in netlist.partners(core)] for chain in netlist.chains
        ]
        heavy = [core for core in netlist.cores if not self._is_light(core)]
        lent = {plan.loads[region].tile for core in heavy for region in netlist.regions_of(core)}
        self._forms = [self._form(chain, lent.isdisjoint(plan.at[core] for core in chain)) for chain in netlist.chains]
        self._holders = [_BLOCKED if tile in lent else _EMPTY for tile in range(len(grid.tiles))]
        for n, chain in enumerate(self._chains):
            for core in chain:
                self._holders[self._tiles[core]] = n
        self._prices = np.ones((2, grid.array.columns - 1))
        self._west, self._east = list[float](), list[float]()

    def _is_light(self, core: Core) -> bool:
        netlist = self._netlist
        sides = [net.writer is core for net in netlist.nets_of[core] if core in net.halves]
        size = sum(region.size for region in netlist.regions_of(core))
        return size <= MEMORY_BYTES and max(sides.count(False), sides.count(True)) <= DMA_CHANNELS

    def _form(self, chain: Chain, free: bool) -> object:
        """Chains of one form may swap. That of a chain which may go anywhere is its length."""
        if any(map(self._netlist.is_pinned, chain)):
            return chain[0]
        sizes = tuple(tuple(region.size for region in self._netlist.regions_of(core)) for core in chain)
        return len(chain) if free and all(map(self._is_light, chain)) else sizes

    def _cost(self, net: int) -> float:
        ends, shareable = self._ends[net], self._shareable[net]
        if shareable:
            first, second = ends(self._tiles)
            if self._shares[first][second]:
                return 0
        xs: Sequence[int] = ends(self._x)
        ys: Sequence[int] = ends(self._y)
        columns, rows = sorted(xs), sorted(ys)
        across = self._west[xs[0]] - self._west[columns[0]] + self._east[columns[-1]] - self._east[xs[0]]
        branches = min(len(set(xs)), len(set(ys))) - 2 if len(xs) > 3 else 0
        return UNSHARED * shareable + across + rows[-1] - rows[0] + branches

    def _reprice(self) -> None:
        """Move the ports, and charge more for the cuts between columns that many streams cross."""
        array, x = self._grid.array, self._x
        spans = {net: [x[self._numbers[core]] for core in net.cores] for net in self._ports}
        for net, column in choose_columns(array, list(self._ports), spans).items():
            x[self._ports[net]] = column
        crossings = np.zeros(self._prices.shape)
        for xs in (ends(x) for ends, shareable in zip(self._ends, self._shareable, strict=True) if not shareable):
            crossings[0, min(xs) : xs[0]] += 1
            crossings[1, xs[0] : max(xs)] += 1
        load = crossings / (LINKS[1, 0] * (array.rows + 1))
        self._prices = (self._prices * np.exp(np.minimum(load - _BUSY, 0.4))).clip(1, 30)
        self._west, self._east = (list(accumulate(side, initial=0.0)) for side in self._prices.tolist())

    def _put(self, moves: Sequence[_Move]) -> None:
        for core, tile in moves:
            self._tiles[core], (self._x[core], self._y[core]) = tile, self._grid.tiles[tile]

    def _proposal(self, chain: int, near: int, radius: int, random: Random) -> list[_Move]:
        """New tiles for `chain`, about `near`, and for any chain that makes way for it."""
        grid, length, holders = self._grid, len(self._chains[chain]), self._holders
        column, row = grid.tiles[near]
        rows = min(radius, grid.array.rows // 2)
        tile = column + int(random.random() * (2 * radius + 1)) - radius, row + random.randint(-rows, rows)
        if not grid.array.holds(tile):
            return []
        start, form = grid.number(tile), self._forms[chain]
        if (other := holders[start]) >= 0 and other != chain and self._forms[other] == form:
            own, theirs = self._chains[chain], self._chains[other]
            return [(a, self._tiles[b]) for a, b in zip(own + theirs, theirs + own, strict=True)]
        step = grid.step(start)
        if form != length or not grid.array.holds((tile[0] + step * (length - 1), tile[1])):
            return []
        moves = [(core, start + step * n) for n, core in enumerate(self._chains[chain])]
        return moves if all(holders[tile] in (_EMPTY, chain) for _, tile in moves) else []

    def run(self, everything: bool) -> dict[Core, int]:
        """Moves every chain; or else just those that might share a buffer, and any that make way for them."""
        random, movers = Random(0), [n for n, partners in enumerate(self._partners) if partners or everything]
        hottest = UNSHARED / 3 if any(self._shareable) else 4.0 * max(map(len, self._chains))
        for step, heat in enumerate(np.geomspace(hottest, _COLDEST, _STEPS).tolist()):
            self._reprice()
            costs, reach = list(map(self._cost, range(len(self._ends)))), 2 * (_STEPS - step)
            for _ in range(min(_MOVES_OF_A_CHAIN * len(movers), _MOST_MOVES)):
                chain = random.choice(movers)
                if self._partners[chain] and random.random() < 0.7:
                    near, radius = random.choice(self._partners[chain]), 2
                else:
                    near, radius = self._chains[chain][0], random.randint(1, reach) + len(self._chains[chain])
                moves = self._proposal(chain, self._tiles[near], radius, random)
                if moves:
                    self._attempt(moves, costs, heat, random)
        return dict(zip(self._netlist.cores, self._tiles, strict=True))

    def _attempt(self, moves: Sequence[_Move], costs: list[float], heat: float, random: Random) -> None:
        before, holders = [(core, self._tiles[core]) for core, _ in moves], self._holders
        chains = [holders[tile] for _, tile in before]
        nets = self._nets[chains[0]] | self._nets[chains[-1]]
        self._put(moves)
        changed = list(map(self._cost, nets))
        gain = sum(map(sub, map(costs.__getitem__, nets), changed))
        if gain < 0 and random.random() >= exp(gain / heat):
            self._put(before)
            return
        for net, cost in zip(nets, changed, strict=True):
            costs[net] = cost
        for _, tile in before:
            holders[tile] = _EMPTY
        for (_, tile), chain in zip(moves, chains, strict=True):
            holders[tile] = chain
