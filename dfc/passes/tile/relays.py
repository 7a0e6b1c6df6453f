"""Carries an image from the AI Engine cores that hold its bands to those that read them.

A core has few ports. So rows pass down the cascade to the band that holds the last row that a reader needs, and every
reader then has one source.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from dfc.analysis.elements import Locator, translate
from dfc.analysis.graph import Compute, Loop
from dfc.passes.tile.moves import Holder, Move, Moves
from dfc.passes.tile.plan import HOST
from dfc.support.arrays import Array

_MOST_ROUNDS = 8
_TICK = 1e-5


def rounds(hops: int, bands: int) -> int | None:
    """Alternate bands pass rows on side by side, in so many rounds. None if one pass down the chain is quicker."""
    return hops + 1 if hops + 1 < min(bands - 1, _MOST_ROUNDS) else None


class _Relay:
    """`held` has, for each task, the numbers of the rows that it has got, in the pieces that they came in."""

    def __init__(self, moves: list[Move], rows: Array, owners: Array, time: float) -> None:
        self.rows, self.time, self._moves = rows, time, moves
        self.held = defaultdict[int, list[Array]](list)
        for task in np.unique(owners).tolist():
            self.held[task].append(np.flatnonzero(owners == task))
        self._at = owners.copy()

    def send(self, source: int, numbers: Array, needs: Callable[[float], dict[int, float]]) -> None:
        self.time += _TICK
        rows = self.rows[numbers]
        self._moves.append(Move(source, rows, rows, self.time, (None, None), needs(self.time)))

    def _step(self, task: int, until: Array) -> None:
        pieces = [piece[(self._at[piece] == task) & (until[piece] > task)] for piece in self.held[task]]
        # What has come goes on first, while it is still coming.
        if (numbers := np.concatenate([np.zeros(0, np.int64), *pieces[1:], *pieces[:1]])).size:
            self.send(task, numbers, lambda time: {task + 1: time})
            self.held[task + 1] += [np.zeros(0, np.int64)] * (not self.held[task + 1]) + [numbers]
            self._at[numbers] = task + 1

    def carry(self, until: Array, tails: Sequence[int]) -> None:
        """Take each row as far as the task `until`. `tails` are the last tasks of the bands."""
        band_end = np.array(tails)[np.searchsorted(tails, self._at)]
        for task in range(int(self._at.min()), tails[-1]):
            self._step(task, np.minimum(until, band_end))
        hops, spans = np.searchsorted(tails, until) - np.searchsorted(tails, self._at), list(pairwise(tails))
        count = rounds(int(hops.max()), len(tails))
        for parity in [None] if count is None else range(count):
            for first, last in spans if parity is None else spans[parity % 2 :: 2]:
                for task in range(first, last):
                    self._step(task, until)


class RelayedMoves(Moves):
    def _is_banded(self, holder: Holder) -> bool:
        return len(holder.family) > 1 and holder.task in self.plan.bands and holder.loop is None

    def _need(
        self, task: int, table: Array, time: float, loop: Loop | None = None, nest: Compute | None = None
    ) -> None:
        for holder in self._holders.holding(table):
            if self._is_banded(holder) and holder.time is not None:
                if holder.task != task:
                    holder.wanted[task].append((time if loop is None else self.spans[loop][0], nest, table))
                table = np.where(translate(table, holder.rows, holder.rows) == table, -1, table)
        super()._need(task, table, time, loop, nest)

    def _deliver(self, holder: Holder) -> None:
        if (
            holder.task == HOST
            and holder.series is None
            and len(holder.wanted) > 1
            and self.plan.spread >= holder.wanted.keys()
        ):
            self._spread(holder)
        elif not self._is_banded(holder) or holder.time is None or holder.time < 0:
            super()._deliver(holder)
        elif holder is holder.family[-1]:
            self._relay(holder.family, holder.time + 0.04)

    def _wanted_rows(self, holders: Sequence[Holder], rows: Array) -> tuple[dict[int, Array], dict[int, float]]:
        """For each reader, which of the rows it needs, and when."""
        places, tables, times = Locator[None](), defaultdict[int, dict[int, Array]](dict), dict[int, float]()
        places.define(rows, None)
        for task, uses in (item for holder in holders for item in holder.wanted.items()):
            tables[task] |= {id(table): table for _, _, table in uses}
            times[task] = min(times.get(task, np.inf), *(time for time, _, _ in uses))
        wanted = {task: np.zeros(len(rows), bool) for task in tables}
        for task, table in ((task, table) for task, found in tables.items() for table in found.values()):
            wanted[task][places.positions(table)[places.owners(table) == 0] // rows.shape[1]] = True
        return wanted, times

    def _relay(self, family: Sequence[Holder], time: float) -> None:
        rows = np.vstack([member.rows for member in family])
        owners = np.concatenate([np.full(len(member.rows), member.task) for member in family])
        tails = sorted({self.plan.bands[member.task] for member in family})
        wanted, times = self._wanted_rows(family, rows)
        until, readers, relay = owners.copy(), defaultdict[int, list[int]](list), _Relay(self.moves, rows, owners, time)
        for task, needed in wanted.items():
            source = task if task <= tails[-1] else self.plan.bands[int(owners[needed].max())]
            until[needed] = np.maximum(until[needed], source)
            readers[source] += [task] * (task != source)
        relay.carry(until, tails)
        # Within the chain, rows go up by stream. Alternate cores send, so that none waits for all the others.
        for task in sorted((task for task in wanted if task < tails[-1]), key=lambda task: (task % 2, task)):
            for source in np.unique(owners[wanted[task] & (owners > task)]).tolist():
                relay.send(
                    source, np.flatnonzero(wanted[task] & (owners == source)), lambda time, task=task: {task: time}
                )
        for source, tasks in readers.items():
            for piece in relay.held[source] if tasks else ():
                if (numbers := piece[np.any([wanted[task][piece] for task in tasks], 0)]).size:
                    relay.send(source, numbers, lambda _, tasks=tasks: {task: times[task] for task in tasks})

    def _spread(self, port: Holder) -> None:
        """The host never sends an element twice, so each goes to its first reader, who passes it on to the others."""
        uses = [
            (nest, translate(table, port.rows, port.rows)) for own in port.wanted.values() for _, nest, table in own
        ]
        rows = self._layout(uses)
        wanted, times = self._wanted_rows([port], rows)
        tasks = np.array(sorted(wanted))
        needs = np.array([wanted[task] for task in tasks.tolist()])
        owners, until = tasks[needs.argmax(0)], tasks[::-1][needs[::-1].argmax(0)]
        time = self._ahead_of(min(times.values()))
        for task in np.unique(owners).tolist():
            mine = rows[owners == task]
            self.moves.append(Move(HOST, mine, mine, time, (None, None), {task: times[task]}, port.port))
        _Relay(self.moves, rows, owners, time).carry(until, range(tasks[0], tasks[-1] + 1))
