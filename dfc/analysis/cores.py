"""Times the kernels of an AI Engine design, once for each kind of task and way of sharing banks."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from dfc.analysis.tasks import Body, banks_of
from dfc.dialects import adf, kernel, stream
from dfc.dialects.common import ops_in
from dfc.dialects.kinds import Kinds
from dfc.hardware.aie_core import CoreTiming, time_core
from dfc.hardware.summary import Trace, operations


class CoreTimer:
    def __init__(self, module: ModuleOp, channels: Mapping[SSAValue, int]) -> None:
        self.kinds, self._channels = Kinds(module), channels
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
        placed = [(op.result, op) for op in ops_in(task.body.block, kernel.ArrayOp)]
        placed += [(op.channel, op) for op in self.kinds.accesses(task) if isinstance(op, adf.AcquireOp)]
        for value, op in placed:
            for bank in banks_of(op):
                holders[bank].add(originals[value])
        sets = set(map(frozenset, holders.values()))
        return frozenset(each for each in sets if not any(each < other for other in sets))
