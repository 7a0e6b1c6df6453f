"""Gives each port of a design an interface column."""

from collections.abc import Mapping, Sequence

import numpy as np

from dfc.hardware.devices import PLIO_CHANNELS, PLIO_INPUTS, PLIO_OUTPUTS, AieArray
from dfc.hardware.placement.netlist import Net
from dfc.support.arrays import Array
from dfc.support.errors import FitError

_FORBIDDEN = 1e6


def _sides(nets: Sequence[Net]) -> list[tuple[str, list[Net], int]]:
    inputs, outputs = [net for net in nets if net.writer is None], [net for net in nets if None in net.readers]
    return [("input", inputs, PLIO_INPUTS), ("output", outputs, PLIO_OUTPUTS)]


def choose_widths(array: AieArray, nets: Sequence[Net]) -> None:
    """A wide port takes two of a column's channels. Make as few narrow as will do, the least busy first."""
    channels = PLIO_CHANNELS * len(array.port_columns)
    for side, ports, most in _sides(nets):
        if len(ports) > channels:
            raise FitError(f"the design has {len(ports)} {side} ports; the array has room for {channels}")
        wide = sorted((net for net in ports if not net.narrow), key=lambda net: (net.column is None, -net.traffic))
        for net in wide[min(most * len(array.port_columns), channels - len(ports)) :]:
            net.narrow = True


def choose_columns(array: AieArray, nets: Sequence[Net], spans: Mapping[Net, Sequence[int]]) -> dict[Net, int]:
    """`spans` has the columns that each port's stream must reach."""
    columns, chosen = np.array(array.port_columns), dict[Net, int]()
    for side, ports, most in _sides(nets):
        pinned = {net: net.column for net in ports if net.column is not None}
        for net, column in pinned.items():
            _check_pin(array, net, side, [other for other in pinned if other.column == column], most)
        chosen |= pinned
        for narrow in (False, True):
            taken = [(columns == chosen[net], net.narrow) for net in ports if net in chosen]
            slots = np.full(len(columns), PLIO_CHANNELS) - sum(here * (2 - half) for here, half in taken)
            if not narrow:
                slots = np.minimum(slots // 2, most - sum(here for here, half in taken if not half))
            loose = [net for net in ports if net.column is None and net.narrow == narrow]
            if len(loose) > slots.sum():
                raise FitError(f"no interface column is free for port {loose[-1].name}")
            chosen.update(zip(loose, _assigned([spans[net] for net in loose], columns.repeat(slots)), strict=True))
    return chosen


def _check_pin(array: AieArray, net: Net, side: str, together: Sequence[Net], most: int) -> None:
    columns = array.port_columns
    if net.column not in columns:
        raise FitError(f"cannot put port {net.name} in column {net.column}: ports lie in {columns[0]} to {columns[-1]}")
    wide = sum(not other.narrow for other in together)
    if wide > most or wide + len(together) > PLIO_CHANNELS:
        names = ", ".join(other.name for other in together)
        raise FitError(f"column {net.column} has no room for all of the {side} ports {names}")


def _assigned(spans: Sequence[Sequence[int]], slots: Array) -> list[int]:
    """A slot each, near the middle of its span: greedily, and then by exchanges for as long as they pay."""
    if not spans:
        return []
    low, high = np.array([(min(span), max(span)) for span in spans]).T[..., None]
    outside, farthest = np.maximum(low - slots, slots - high).clip(0), np.maximum(slots - low, high - slots)
    cost = np.zeros((len(slots), len(slots)))  # the rows after the ports stand for empty slots
    cost[: len(spans)] = 2 * outside + farthest + 0.01 * (farthest - (high - low) / 2) ** 2
    taken, held = np.zeros(len(slots)), np.zeros(len(slots), np.int64)
    for n, row in enumerate(cost):
        held[n] = (row + taken).argmin()
        taken[held[n]] = _FORBIDDEN
    paid = cost[np.arange(len(slots)), held]
    for _ in spans:
        before = held.copy()
        for n in range(len(spans)):
            change = cost[n].take(held) + cost[:, held[n]] - paid[n] - paid
            if change[other := int(change.argmin())] < -1e-9:
                held[n], held[other] = held[other], held[n]
                paid[n], paid[other] = cost[n, held[n]], cost[other, held[other]]
        if np.array_equal(before, held):
            break
    return slots[held[: len(spans)]].tolist()
