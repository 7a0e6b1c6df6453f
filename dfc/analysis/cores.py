"""Times the kernels of an AI Engine design, once for each kind of task and way of sharing banks."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from itertools import combinations

import numpy as np
from xdsl.ir import SSAValue

from dfc.analysis.tasks import Body, banks_of
from dfc.dialects import adf, stream
from dfc.dialects.kinds import Kinds
from dfc.hardware.aie_core import CoreTiming, time_core
from dfc.hardware.summary import Loop, Op, Trace, operations
from dfc.support.arrays import ceil_div


class CoreTimer:
    def __init__(self, kinds: Kinds, channels: Mapping[SSAValue, int]) -> None:
        self.kinds, self._channels = kinds, channels
        self._timings: dict[object, CoreTiming] = {}

    def time(self, task: stream.TaskOp, body: Body, variant: Hashable) -> CoreTiming:
        """`body` summarises the task's model. It must be the same whenever `variant` is."""
        counterparts = self.kinds.counterparts(task)
        sharing = self._sharing(task, {own: theirs for theirs, own in counterparts.items()})
        key = self.kinds.models[task], sharing, variant
        if key not in self._timings:
            for memory in {op.memory for op in operations(body) if op.memory is not None}:
                memory.banks = frozenset(n for n, holders in enumerate(sharing) if memory.holder in holders)
            self._timings[key] = time_core(body)
        timing = self._timings[key]
        renumbered = np.arange(len(self._channels))
        for theirs in counterparts.keys() & self._channels.keys():
            renumbered[self._channels[theirs]] = self._channels[counterparts[theirs]]
        events = timing.trace.events.copy()
        events[:, 1] = renumbered[events[:, 1]]
        return CoreTiming(Trace(timing.trace.cycles, events), timing.program_bytes, timing.spill_bytes)

    def _sharing(self, task: stream.TaskOp, originals: Mapping[SSAValue, SSAValue]) -> frozenset[frozenset[SSAValue]]:
        """The sets of arrays and buffers that share a bank, less those that a larger set implies."""
        holders = defaultdict[object, set[SSAValue]](set)
        placed = [(op.result, op) for op in self.kinds.arrays(task)]
        placed += [(op.channel, op) for op in self.kinds.accesses(task) if isinstance(op, adf.AcquireOp)]
        for value, op in placed:
            for bank in banks_of(op):
                holders[bank].add(originals[value])
        sets = set(map(frozenset, holders.values()))
        return frozenset(each for each in sets if not any(each < other for other in sets))


def rivalries(body: Body, trips: int = 1) -> Counter[tuple[object, object]]:
    """About how many cycles a kernel would lose if two of its arrays or buffers shared a bank."""
    ops = [item for item in body if isinstance(item, Op)]
    accesses = Counter(op.memory.holder for op in ops if op.memory is not None)
    kinds = Counter(op.kind for op in ops)
    busy = max(kinds["float"], kinds["store"], kinds["load"] // 2, *accesses.values())
    found = Counter[tuple[object, object]]()
    for (first, a), (second, b) in combinations(accesses.items(), 2):
        # Even with cycles to spare, accesses that wait for each other lengthen the schedule a little.
        found[first, second] = trips * max(a + b - busy, 0) + ceil_div(trips * min(a, b), 16)
    for loop in (item for item in body if isinstance(item, Loop)):
        found += rivalries(loop.body, trips * loop.trips)
    return found
