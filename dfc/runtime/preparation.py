"""Reads prepare.mlir, which computes the device's arrays from the params. Only loading params needs it, and xDSL."""

from math import prod

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, ParseError

from dfc.dialects import la, make_context
from dfc.dialects.common import ops_in, shape_of
from dfc.dialects.la.program import host_type
from dfc.dialects.parsing import TextParser
from dfc.runtime.manifest import MANIFEST, PREPARE, WHOLE_PARAM, Manifest
from dfc.support.errors import DfcError, ProjectError
from dfc.support.host_types import word_shape


def read_preparation(content: bytes | None, manifest: Manifest) -> ModuleOp:
    try:
        module = TextParser(make_context(), (content or b"").decode("utf-8-sig")).parse_module()
        module.verify()
    except (ValueError, ParseError, DiagnosticException, DfcError):
        module = None
    if not content or module is None:
        raise ProjectError("missing or damaged; compile the project again", PREPARE)
    if wrong := _mismatches(module, manifest):
        raise ProjectError(f"it does not match {MANIFEST} in {wrong[0]}; compile the project again", PREPARE)
    return module


def _mismatches(module: ModuleOp, manifest: Manifest) -> list[str]:
    block = module.body.block
    params = {t.name: (word_shape(t.shape, t.dtype), t.dtype) for t in manifest.params}
    shapes = {op.port.data: shape_of(op.value) for op in ops_in(block, la.OutputOp)}
    wrong = [
        f"param '{op.port.data}'"
        for op in ops_in(block, la.ParamOp)
        if params.get(op.port.data) != (shape_of(op.result), host_type(op))
    ]
    trained = {name.removeprefix(WHOLE_PARAM) for name in shapes if name.startswith(WHOLE_PARAM)}
    wrong += [f"param '{name}'" for name in sorted(trained ^ {tensor.name for tensor in manifest.trained_params})]
    wrong += [f"slot {n}" for n, slot in enumerate(manifest.slots) if prod(shapes.get(str(n), [0])) != slot.words]
    wrong += [f"block {n}" for n, each in enumerate(manifest.image) if shapes.get(str(n)) != each.shape]
    return wrong + ["the number of arrays"] * (len(shapes) - len(trained) != len(manifest.image or manifest.slots))
