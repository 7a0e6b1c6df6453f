"""The kernel of a core in a design that trains. One call obeys one command, and so runs a whole batch."""

from itertools import groupby

from xdsl.ir import Block, Operation

from dfc.dialects import entry, kernel, la, stream
from dfc.lowering.aie.kernel import KernelPrinter
from dfc.lowering.c_printer import asked
from dfc.support.training import COUNT_LANE, MODE_LANE


class TrainingKernel(KernelPrinter):
    def block(self, block: Block) -> None:
        if not isinstance(block.parent_op(), stream.TaskOp):
            super().block(block)
            return
        ops = (op for op in block.ops if not isinstance(op, la.ConstantOp | la.ReindexOp | kernel.ArrayOp))
        for in_step, group in groupby((op for op in ops if op.name != "adf.stack"), self._in_step):
            if in_step:
                with self.braces("for (int n = 0; n < count; ++n)"):
                    for op in group:
                        self.op(op)
            else:
                for op in group:
                    self.op(op)

    @staticmethod
    def _in_step(op: Operation) -> bool:
        return not isinstance(op, entry.PointOp)

    def op(self, op: Operation) -> None:
        if isinstance(op, entry.CommandOp):
            for name, lane in (("mode", MODE_LANE), ("count", COUNT_LANE)):
                self.line(f"const int {name} = float2fix(ext_elem({self.text[op.value]}, {lane}), 0);")
        elif not isinstance(op, entry.PointOp):
            super().op(op)
        elif (need := entry.POINTS[op.label.data]) is None:
            self.block(op.body.block)
        else:
            # An update divides by the count.
            with self.braces(
                f"if ({asked(need)})" if op.label.data != "update" else f"if (({asked(need)}) && count > 0)"
            ):
                self.line(f"DFC_ENTRY_POINT;  // {op.label.data.replace('_', ' ')}")
                self.block(op.body.block)
            if op.label.data not in entry.AFTER_THE_STEP:
                self.line("")

    def _last(self, op: stream.WriteOp) -> str:
        """TLAST ends the call."""
        last = super()._last(op)
        if not last or op.declaration.service is not None:
            return last
        return f", n == count - 1 && {last.removeprefix(', ')}".removesuffix(" && true")
