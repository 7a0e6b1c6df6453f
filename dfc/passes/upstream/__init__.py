"""dfc-import"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from dfc.dialects import DIALECTS
from dfc.dialects.common import require
from dfc.dialects.locations import blaming


@dataclass(frozen=True)
class ImportPass(ModulePass):
    """Rewrites a `func.func` of upstream `linalg`, `tensor`, `arith` and `math` ops as an `la` program.

    A program in dfc's own dialects is left as it is. Any other op is refused.
    """

    name = "dfc-import"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        import_upstream(op)


def import_upstream(module: ModuleOp) -> None:
    if any(op.name == "func.func" for op in module.ops):
        from dfc.passes.upstream.function import import_function

        import_function(module)
    for op in module.walk():
        if op.dialect_name() not in ("builtin", *DIALECTS):
            with blaming(op):
                require(False, "a program is either a func.func of upstream ops, or made of dfc's own ops alone")
