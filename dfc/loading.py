"""From any kind of source to a verified program."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Unpack, cast

from xdsl.dialects.builtin import ModuleOp

from dfc import pipelines
from dfc.dialects.verify import verify, verify_parsed
from dfc.frontends import may_hold_onnx, read_source
from dfc.frontends.state import carry_state
from dfc.options import LoadOptions, check_known
from dfc.support.errors import DfcError, SourceError
from dfc.training.options import differentiate

if TYPE_CHECKING:
    from onnx import ModelProto

Source: TypeAlias = "str | PathLike[str] | ModuleOp | ModelProto"


def load(source: Source, **options: Unpack[LoadOptions]) -> ModuleOp:
    """The IR of an .onnx, .dfc, AIEBLAS .json or .mlir file or of an ONNX model, or a copy of a module."""
    check_known(options, LoadOptions)
    passes = cast("Sequence[object]", options.get("passes", ()))
    if not all(isinstance(each, pipelines.Insertion) for each in passes):
        raise DfcError("`passes` takes insertions, such as dfc.Insertion(MyPass(), before='dfc-tile')")
    train, loss = options.get("train", False), options.get("loss")
    module = _read(source, options.get("reloadable", False), bool(train))
    lowerings = [insertion.step for insertion in options.get("passes", ()) if insertion.lowers]
    if lowerings or isinstance(source, ModuleOp):
        pipelines.run(module, [*lowerings, *pipelines.named("dfc-import")])
        verify_parsed(module)
    else:
        verify(module)
    if state := options.get("state"):
        carry_state(module, state)
    if train or loss:
        differentiate(module, train, loss)
    return module


def _read(source: Source, reloadable: bool, trains: bool) -> ModuleOp:
    if isinstance(source, str | PathLike):
        return read_source(Path(source), reloadable or (trains and may_hold_onnx(Path(source))))
    if isinstance(source, ModuleOp):
        if reloadable:
            raise SourceError("reloadable applies to ONNX weights; in a module, write la.param")
        return source.clone()
    if type(source).__name__ != "ModelProto":  # importing onnx to ask would take a second
        raise SourceError(f"a source is a path, an onnx.ModelProto or an xDSL module, not a {type(source).__name__}")
    from dfc.frontends.onnx import import_model

    return import_model(source, "model", reloadable or trains)
