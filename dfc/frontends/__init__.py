"""Readers for each kind of source. Each is imported only when a file needs it."""

from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FILE_BYTES

SUFFIXES = (".onnx", ".dfc", ".json", ".mlir")


def may_hold_onnx(path: Path) -> bool:
    return path.suffix.lower() in (".onnx", ".dfc")


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SourceError(f"the file has over {MAX_FILE_BYTES:,} bytes", str(path))
    return path.read_bytes()


def read_source(path: Path, reloadable: bool = False) -> ModuleOp:
    """With `reloadable`, the weights of ONNX models become params."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise SourceError(f"unknown kind of source; its name must end in {', '.join(SUFFIXES)}", str(path))
    try:
        if suffix == ".onnx":
            from dfc.frontends.onnx import read_onnx

            return read_onnx(path, reloadable)
        if suffix == ".dfc":
            from dfc.frontends.language import read_dfc

            return read_dfc(path, reloadable=reloadable)
        if suffix == ".json":
            from dfc.frontends.aieblas import read_aieblas

            if reloadable:
                raise SourceError("--reloadable applies to ONNX weights; a spec has none", str(path))
            return read_aieblas(path)
        from dfc.frontends.mlir import parse_mlir

        if reloadable:
            raise SourceError("--reloadable applies to ONNX weights; in MLIR, write la.param", str(path))
        return parse_mlir(read_bytes(path), str(path))
    except OSError as error:
        raise SourceError(f"cannot read it: {error.strerror}", str(path)) from None
