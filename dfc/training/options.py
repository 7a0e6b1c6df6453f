"""What `train=` does to a compilation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dfc.support.errors import DfcError
from dfc.support.training import LOSSES, SOURCE_MODEL

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.dialects.builtin import ModuleOp


@dataclass(frozen=True, kw_only=True)
class Training:
    """In place of `train=True`, to say more."""

    freeze: Sequence[str] = ()
    """Weights that are not trained."""
    fit: Sequence[str] = ()
    """The outputs that have labels; by default, all that have a slope in some weight."""
    masks: bool = True
    """Whether the host can choose a smaller network at run time."""
    layers: bool | None = None
    """Whether the host can read the hidden layers; by default, except on the AI Engine."""


def settled(train: bool | Training, target: str) -> bool | Training:
    """With the target's defaults. An AI Engine's port cannot be switched off, so there every sample pays for layers."""
    chosen = train if isinstance(train, Training) else Training()
    return replace(chosen, layers=target != "aie") if train and chosen.layers is None else train


def differentiate(module: ModuleOp, train: bool | Training, loss: str | None) -> None:
    from dfc import pipelines
    from dfc.dialects.verify import verify
    from dfc.passes.differentiate import DifferentiatePass

    if not train:
        raise DfcError("--loss needs --train")
    chosen = train if isinstance(train, Training) else Training()
    freeze, fit = ((names,) if isinstance(names, str) else tuple(names) for names in (chosen.freeze, chosen.fit))
    pipelines.run(module, [DifferentiatePass(loss or LOSSES[0], freeze, fit, chosen.masks, chosen.layers is not False)])
    verify(module)


def source_copy(source: str | PathLike[str] | ModuleOp | ModelProto) -> dict[str, bytes]:
    """The file with which a project can write a trained ONNX model, if it was compiled from one."""
    from xdsl.dialects.builtin import ModuleOp

    if isinstance(source, ModuleOp) or (isinstance(source, str | PathLike) and Path(source).suffix.lower() != ".onnx"):
        return {}
    from dfc.frontends.onnx.trained import whole_model

    return {SOURCE_MODEL: whole_model(source).SerializeToString()}
