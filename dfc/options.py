"""The keyword options of the API. Each means what the command's option of that name means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

from dfc.support.errors import DfcError

if TYPE_CHECKING:
    from dfc.fixed_point import Samples
    from dfc.pipelines import Insertion
    from dfc.training.options import Training


class LoadOptions(TypedDict, total=False):
    """How the source is read."""

    reloadable: bool
    """ONNX weights become params."""
    state: Mapping[str, str] | None
    """Inputs to carry on the chip, each with the output that is its next value."""
    train: bool | Training
    loss: str | None
    passes: Sequence[Insertion]
    """The caller's own. `load` runs those before dfc-import."""


class TargetOptions(TypedDict, total=False):
    """The device, the goal and the limits. None means the default."""

    device: str | PathLike[str] | None
    vitis: str | None
    clock: float | None
    goal: str | None
    max_tiles: int | None
    max_dsp: int | None
    max_interval: int | None
    max_utilisation: int | None


class Options(LoadOptions, TargetOptions, total=False):
    sample_rate: float | None
    bits: int | None
    calibrate: Samples | None
    instrument: bool


def check_known(options: Mapping[str, object], kind: type[LoadOptions]) -> None:
    for name in options:
        if name not in kind.__annotations__:
            raise DfcError(f"unknown option '{name}'; choose from {', '.join(kind.__annotations__)}")


def among(options: Mapping[str, object], kind: type[LoadOptions | TargetOptions]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in kind.__annotations__}
