"""Reorders a record at one row in every cycle, through as many memory banks as a row has lanes."""

from dataclasses import dataclass

import numpy as np

from dfc.support.arrays import Array


@dataclass(frozen=True)
class Routes:
    """Each table is [rows, lanes]."""

    lane_of_bank: Array
    """For each row that comes: the lane that each bank stores."""
    row_of_bank: Array
    bank_of_lane: Array
    """For each row that goes: the row that each bank reads, and the bank that each lane takes."""


def routes_for(source: Array) -> Routes:
    """`source` says which cell each cell comes from. It is a permutation, and its lanes are a power of two."""
    rows, lanes = source.shape
    come, lane = np.divmod(source.ravel(), lanes)
    go = np.arange(source.size) // lanes
    bank = np.zeros(source.size, np.int64)
    # Cells are the edges of a regular bipartite graph of rows, and banks colour them. Each round halves its degree.
    for _ in range(lanes.bit_length() - 1):
        bank = 2 * bank + _halves(_partners(bank * rows + come), _partners(bank * rows + go))
    lane_of_bank, row_of_bank = np.empty_like(source), np.empty_like(source)
    lane_of_bank[come, bank], row_of_bank[go, bank] = lane, come
    return Routes(lane_of_bank, row_of_bank, bank.reshape(source.shape))


def _partners(groups: Array) -> Array:
    """Pairs up the members of each group."""
    order = np.argsort(groups, kind="stable")
    partners = np.empty_like(order)
    partners[order] = order[np.arange(order.size) ^ 1]
    return partners


def _halves(first: Array, second: Array) -> Array:
    """A bit for each cell, unlike those of both its partners. Two pairings make even cycles, on which it alternates."""
    least, jump = np.arange(first.size), second[first]
    while not np.array_equal(least, further := np.minimum(least, least[jump])):
        least, jump = further, jump[jump]
    return least > least[first]
