"""The processes and the top function of an HLS design that trains."""

from collections.abc import Mapping

import numpy as np
from xdsl.ir import Operation

from dfc.analysis.design import DesignModel
from dfc.analysis.modes import Need
from dfc.analysis.update import lent_arrays, update_tasks
from dfc.dialects import entry, kernel, stream
from dfc.dialects.common import lanes_of, ops_in, shape_of
from dfc.lowering.c_printer import CPrinter, asked
from dfc.lowering.edge import Edge
from dfc.lowering.hls.arrays import declare, element_type
from dfc.lowering.hls.lanes import Lanes
from dfc.lowering.hls.process import ProcessPrinter
from dfc.support.training import BURST_WORDS, Mode

_SCALARS = {"mode": "int mode", "rate": "float rate", "loss": "float* loss"}


def lent(array: kernel.ArrayOp) -> tuple[str, str]:
    """The name of an array of the top function, and the parameter that takes it."""
    name, (rows, lanes) = array.label.data, shape_of(array.result)
    return name, f"{element_type(array.result)} (&{name})[{rows}][{lanes}]"


class TrainingProcess(ProcessPrinter):
    """A process of the step, which rests when the mode does not need it; or one of an entry point."""

    def __init__(self, task: stream.TaskOp, edge: Edge, needs: Mapping[stream.TaskOp | stream.ChannelOp, Need]) -> None:
        self._needs, self._updates, self._used = needs, entry.point_of(task) is not None, set[str]()
        super().__init__(task, edge)
        self.extras = [*map(lent, lent_arrays(task)), *(pair for pair in _SCALARS.items() if pair[0] in self._used)]

    def _begin(self) -> None:
        for name in _SCALARS:
            self.names.claim(name)
        self.text |= {array.result: self.names.claim(array.label.data) for array in lent_arrays(self._task)}

    def _invocations(self) -> None:
        if self._updates:
            self.block(self._task.body.block)
            return
        if (need := self._needs[self._task]) is not None:
            self.line(f"if (!({self._asked(need)})) return;")
            self.line("")
        super()._invocations()

    def _asked(self, need: Mode) -> str:
        self._used.add("mode")
        return asked(need)

    def _condition(self, access: stream.Access) -> str | None:
        need = self._needs.get(access.declaration)
        return None if need is None or need == self._needs[self._task] else self._asked(need)

    def _received(self, op: stream.ReadOp) -> str:
        beat, nothing = super()._received(op), f"dfc::beat<{element_type(op.result)}, {lanes_of(op.result)}>()"
        return beat if (condition := self._condition(op)) is None else f"({condition}) ? {beat} : {nothing}"

    def op(self, op: Operation) -> None:
        if isinstance(op, entry.ArgumentOp):
            self._used.add(op.label.data)
            self._vectors[op.result] = Lanes(op.label.data)
        elif isinstance(op, entry.ReportOp):
            self._used.add("loss")
            self.line(f"*loss = {self._lane(self._vectors[op.value].picked(np.zeros(1, int)))};")
        elif isinstance(op, stream.WriteOp) and (condition := self._condition(op)) is not None:
            with self.braces(f"if ({condition})"):
                super().op(op)
        else:
            super().op(op)


def top_values(model: DesignModel, edge: Edge) -> tuple[dict[str, object], dict[str, str]]:
    """What the templates need to print the top function, and the files with its arrays' contents."""
    arrays, printer, files = ops_in(model.module.body.block, kernel.ArrayOp), CPrinter(), dict[str, str]()
    for array in arrays:
        files |= declare(printer, array, array.label.data, edge.contents(array), "")
    blocks = list(zip(edge.slots, edge.manifest.image, strict=True))
    tasks = update_tasks(model.module)
    starts = {task.label.data for task in tasks if entry.point_of(task) == "start"}
    return {
        "modes": list(Mode),
        "updated": {array.label.data for task in tasks if task.label.data not in starts for array in lent_arrays(task)},
        "starts": starts,
        "arrays": list(map(lent, arrays)),
        "declarations": "\n".join(printer.lines),
        "settings": [(array.label.data, block.offset // BURST_WORDS) for array, block in blocks if not block.weights],
        "weights": [(array.label.data, block.offset // BURST_WORDS) for array, block in blocks if block.weights],
        "bursts": sum(block.words for _, block in blocks) // BURST_WORDS,
    }, files
