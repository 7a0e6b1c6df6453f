"""Turns a program's state ports into state on the device, for `--state IN=OUT`."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import InsertPoint, Rewriter

from dfc.dialects import la
from dfc.dialects.common import F32, dtype_of, ops_in, shape_of
from dfc.support.errors import SourceError

_Port = TypeVar("_Port", la.InputOp, la.OutputOp)


def carry_state(module: ModuleOp, pairs: Mapping[str, str]) -> None:
    """Make each input in `pairs` a state that starts at zeros, and whose next value is the output paired with it.

    Those outputs stop being ports, unless the program has no others. After an error the module is unchanged.
    """
    if not isinstance(pairs, Mapping):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise SourceError("`state` takes a dict that gives each input the output that is its next value")
    inputs, outputs = _ports(module, la.InputOp), _ports(module, la.OutputOp)
    for name, following in pairs.items():
        _check(name, following, inputs, outputs)
    if pairs and inputs.keys() == pairs.keys():
        raise SourceError("--state would leave the program with no input")
    for name, following in pairs.items():
        port, output = inputs[name], outputs[following]
        zeros = la.ConstantOp(np.zeros(shape_of(port.result), F32))
        state = la.StateOp(name, zeros.result)
        zeros.location = state.location = port.location
        Rewriter.replace_op(port, [zeros, state])
        update = la.NextOp(state.result, output.value)
        update.location = output.location
        Rewriter.insert_op(update, InsertPoint.at_end(module.body.block))
    if outputs.keys() != (carried := set(pairs.values())):
        for name in carried:
            Rewriter.erase_op(outputs[name])


def _ports(module: ModuleOp, kind: type[_Port]) -> dict[str, _Port]:
    return {op.port.data: op for op in ops_in(module.body.block, kind)}


def _check(name: str, following: str, inputs: Mapping[str, la.InputOp], outputs: Mapping[str, la.OutputOp]) -> None:
    option = f"--state {name}={following}"
    for kind, wanted, ports in (("input", name, inputs), ("output", following, outputs)):
        if wanted not in ports:
            raise SourceError(f"{option}: there is no {kind} '{wanted}'; the {kind}s are {', '.join(ports) or 'none'}")
    values = inputs[name].result, outputs[following].value
    if any(dtype_of(value) != F32 for value in values) or inputs[name].host != outputs[following].host:
        raise SourceError(f"{option}: a state must hold float32, or complex64 on both sides")
    before, after = (list(shape_of(value)) for value in values)
    if before != after:
        raise SourceError(f"{option}: '{name}' has shape {before}, but '{following}' has {after}")
