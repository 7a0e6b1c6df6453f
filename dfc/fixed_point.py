"""`--bits` and `--calibrate`: checks them, and turns a float program into a fixed-point one."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from dfc import pipelines
from dfc.dialects import la, stream
from dfc.dialects.common import ops_in, shape_of
from dfc.dialects.la.program import host_type
from dfc.passes.quantise import to_fixed_point
from dfc.runtime.data import check_names, converted, read_arrays
from dfc.runtime.manifest import Tensor
from dfc.support.arrays import Array
from dfc.support.errors import DfcError, ProjectError, SourceError, in_place
from dfc.support.host_types import host_shape, to_words

Samples: TypeAlias = "str | PathLike[str] | Mapping[str, ArrayLike]"
_BITS = range(2, 25)


def apply(module: ModuleOp, target: str, bits: int | None, calibrate: "Samples | None") -> dict[str, Any]:
    """Gives the errors on the samples, for the report."""
    if bits is None or calibrate is None:
        raise DfcError("--bits and --calibrate go together: the samples give each tensor its range")
    if target != "hls":
        raise DfcError("--bits applies only to --target hls")
    if type(bits) is not int or bits not in _BITS:
        raise DfcError(f"--bits must be a whole number from {_BITS[0]} to {_BITS[-1]}, not {bits}")
    if ops_in(module.body.block, la.UpdateOp):
        raise DfcError("--bits cannot go with --train, which needs float32; train first, then compile the result")
    if stream.tasks_of(module):
        raise SourceError("--bits needs a program that is not yet tiled, and whose lengths are fixed")
    with in_place("calibration samples" if isinstance(calibrate, Mapping) else calibrate):
        samples = _samples(module, calibrate)
    pipelines.run(module, pipelines.named("dfc-prepare"))
    return to_fixed_point(module, bits, samples)


def _samples(module: ModuleOp, given: Samples) -> dict[str, Array]:
    tensors = [
        Tensor(op.port.data, host_shape(shape_of(op.result), host_type(op)), host_type(op))
        for op in ops_in(module.body.block, la.InputOp)
    ]
    if not isinstance(given, Mapping):
        given = read_arrays(Path(given), tensors[0].name if len(tensors) == 1 else None)
    check_names(list(given), tensors, "input", complete=True)
    arrays = {t.name: to_words(converted(given[t.name], t, leading=True), t.dtype) for t in tensors}
    counts = {len(array) for array in arrays.values()}
    if len(counts) != 1 or 0 in counts:
        raise ProjectError("each input needs the same number of samples, and at least one")
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ProjectError(f"'{name}' holds a value that is not finite")
    return arrays
