"""What dfc adds to `xdsl-opt`, through the `xdsl.universe` entry point.

Every xDSL tool in the environment imports this as it starts, so all else is imported on use.
"""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec

from dfc.dialects import DIALECTS
from dfc.passes import PASSES, PIPELINES


def _apply(self: ModulePass, ctx: Context, op: ModuleOp) -> None:
    from dfc import pipelines

    pipelines.run(op, list(pipelines.expand(ArgSpec(self.name, self.spec().parameters))))


def _as_pass(name: str) -> type[ModulePass]:
    """xDSL has no named pipelines, so each is one pass, with the options of dfc-tile."""
    options = fields(PASSES["dfc-tile"]()) if "dfc-tile" in PIPELINES[name] else ()
    members = [(field.name, field.type, field.default) for field in options if field.name not in ("name", "target")]
    return make_dataclass(name, members, bases=(ModulePass,), namespace={"name": name, "apply": _apply}, frozen=True)


_PIPELINES: dict[str, Callable[[], type[ModulePass]]] = {name: partial(_as_pass, name) for name in PIPELINES}
UNIVERSE = Universe(all_dialects=DIALECTS, all_passes=PASSES | _PIPELINES)
