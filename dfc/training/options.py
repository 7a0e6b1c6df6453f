"""What `train=` does to a compilation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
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
    layers: bool = True
    """Whether the host can read the hidden layers."""


def differentiate(module: ModuleOp, train: bool | Training, loss: str | None) -> None:
    from dfc import pipelines
    from dfc.dialects.verify import verify
    from dfc.passes.differentiate import DifferentiatePass

    if not train:
        raise DfcError("--loss needs --train")
    chosen = train if isinstance(train, Training) else Training()
    freeze, fit = ((names,) if isinstance(names, str) else tuple(names) for names in (chosen.freeze, chosen.fit))
    pipelines.run(module, [DifferentiatePass(loss or LOSSES[0], freeze, fit, chosen.masks, chosen.layers)])
    verify(module)


def suffix_of(path: str | PathLike[str]) -> str:
    return Path(path).suffix.lower()


def source_copy(source: str | PathLike[str] | ModuleOp | ModelProto) -> dict[str, bytes]:
    """The file with which a project can write a trained ONNX model, if it was compiled from one."""
    from xdsl.dialects.builtin import ModuleOp

    if isinstance(source, ModuleOp) or (isinstance(source, str | PathLike) and suffix_of(source) != ".onnx"):
        return {}
    from dfc.frontends.onnx.trained import whole_model

    return {SOURCE_MODEL: whole_model(source).SerializeToString()}
