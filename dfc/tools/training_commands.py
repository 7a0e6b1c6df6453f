"""What the commands do about training."""

from __future__ import annotations

from argparse import Namespace
from math import prod
from typing import TYPE_CHECKING, Any

from dfc.support.errors import DfcError
from dfc.tools.summary import counted
from dfc.training.options import Training

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


def training_options(options: Namespace) -> dict[str, Any]:
    for name in ("loss", "freeze", "fit", "no_masks", "no_layers"):
        if getattr(options, name) and not options.train:
            raise DfcError(f"--{name.replace('_', '-')} needs --train")
    chosen = Training(freeze=options.freeze, fit=options.fit, masks=not options.no_masks, layers=not options.no_layers)
    return {"train": options.train and chosen, "loss": options.loss}


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + f" and {len(names) - 12} more" * (len(names) > 12)


def training_summary(module: ModuleOp) -> str:
    """What is trained, and the names that `dfc train` takes."""
    from dfc.dialects import la
    from dfc.dialects.common import ops_in, shape_of
    from dfc.dialects.la.training import is_stored
    from dfc.support.training import is_choice

    block = module.body.block
    params = [op for op in ops_in(block, la.ParamOp) if not is_choice(op.port.data)]
    trained = list(filter(is_stored, params))
    count = counted(sum(prod(shape_of(op.result)) for op in trained), "numbers")
    lines = {
        "trained": f"{_listed([op.port.data for op in trained])} ({count})",
        "frozen": _listed([op.port.data for op in params if not is_stored(op)]),
        "labels": _listed([op.port.data for op in ops_in(block, la.InputOp) if op.role]),
        "layers": _listed(
            [f"{op.port.data} {list(shape_of(op.value))}" for op in ops_in(block, la.OutputOp) if op.role]
        ),
    }
    return "\n".join(f"  {title:<12}{text}" for title, text in lines.items() if text)
