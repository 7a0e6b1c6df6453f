"""GRU, LSTM and RNN, as one scan for each direction."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

import numpy as np
from xdsl.ir import SSAValue

from dfc.dialects import rnn
from dfc.dialects.activations import PARAMETERS, Activation
from dfc.dialects.builder import Builder
from dfc.dialects.common import shape_of
from dfc.frontends.onnx.activations import DEFAULTS, NAMES
from dfc.frontends.onnx.node import Node, Value, handles
from dfc.support.arrays import Array, Shape
from dfc.support.errors import SourceError

_Kind = type[rnn.ElmanOp | rnn.GruOp | rnn.LstmOp]

_X, _W, _R, _BIAS, _LENGTHS, _H, _C, _PEEPHOLES = range(8)
_REVERSED = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


# These run on constants too, because ONNX's reference ignores most of their attributes.
@handles("RNN", constants=True)
def _rnn(node: Node) -> Sequence[Value]:
    return _layer(node, rnn.ElmanOp, [_H])


@handles("GRU", constants=True)
def _gru(node: Node) -> Sequence[Value]:
    return _layer(node, rnn.GruOp, [_H], reset_after=bool(node.attribute("linear_before_reset", 0)))


@handles("LSTM", constants=True)
def _lstm(node: Node) -> Sequence[Value]:
    return _layer(node, rnn.LstmOp, [_H, _C], coupled=_switch(node, "input_forget"))


def _layer(node: Node, kind: _Kind, states: Sequence[int], **flags: bool) -> Sequence[Value]:
    builder, batch_first, reverses = node.builder, _switch(node, "layout"), _directions(node)
    _check_operands(node, kind, len(reverses), batch_first)

    def relaid(value: SSAValue) -> SSAValue:
        return builder.transpose(value, [1, 0, 2]) if batch_first else value

    x = relaid(node.tensor(_X))
    zeros = np.zeros((len(reverses), shape_of(x)[1], node.shape(_R)[2]))
    stacked: list[SSAValue | None] = [
        relaid(node.tensor(n)) if node.has(n) else builder.constant(zeros) for n in states
    ]
    stacked += [node.tensor(_W), node.tensor(_R), node.tensor(_BIAS) if node.has(_BIAS) else None]
    stacked += [node.tensor(_PEEPHOLES)] if node.has(_PEEPHOLES) else []
    passes: list[Sequence[SSAValue]] = []
    for n, activations in enumerate(_activations(node, kind, len(reverses))):
        cell = partial(kind, activations=activations, clip=node.attribute("clip"), **flags)
        operands = [None if value is None else builder.rearrange(itemgetter(n), value) for value in stacked]
        passes.append(_run(builder, cell, x, operands, reverses[n]))
    history, *finals = zip(*passes, strict=True)
    y = _stack(builder, history, 1)
    results = [builder.transpose(y, [2, 0, 1, 3]) if batch_first else y]
    return results + [relaid(_stack(builder, final, 0)) for final in finals]


def _stack(builder: Builder, values: Sequence[SSAValue], axis: int) -> SSAValue:
    def stack(*parts: Array) -> Array:
        return np.stack(parts, axis)

    return builder.rearrange(stack, *values)


def _run(
    builder: Builder, cell: Callable[..., rnn.CellOp], x: SSAValue, operands: Sequence[SSAValue | None], reverse: bool
) -> Sequence[SSAValue]:
    """The results of `rnn.scan`. A single step is just the cell."""
    if shape_of(x)[0] > 1:
        return builder.add(lambda: rnn.ScanOp(cell, x, *operands, reverse=reverse))
    item = builder.rearrange(itemgetter(0), x)
    states = builder.add(lambda: cell(item, *operands))
    return [builder.reshape(states[0], (1, *shape_of(states[0]))), *states]


def _switch(node: Node, name: str) -> bool:
    if (value := node.attribute(name, 0)) not in (0, 1):
        raise SourceError(f"{name} must be 0 or 1, not {value}")
    return bool(value)


def _directions(node: Node) -> list[bool]:
    if (direction := node.attribute("direction", "forward")) not in _REVERSED:
        raise SourceError(f"unknown direction '{direction}'; choose from {', '.join(_REVERSED)}")
    return _REVERSED[direction]


def _check_operands(node: Node, kind: _Kind, directions: int, batch_first: bool) -> None:
    if len(node.inputs) > (most := 1 + (_PEEPHOLES if kind is rnn.LstmOp else _H)):
        raise SourceError(f"it takes at most {most} inputs, not {len(node.inputs)}")
    for n in (_X, _W, _R):
        if len(node.shape(n)) != 3:
            raise SourceError(f"input '{node.proto.input[n]}' must have 3 axes, not shape {list(node.shape(n))}")
    steps, batch, inputs = node.shape(_X)
    steps, batch = (batch, steps) if batch_first else (steps, batch)
    hidden: int = node.attribute("hidden_size", node.shape(_R)[2])
    rows, state = kind.GATES * hidden, (batch, directions, hidden) if batch_first else (directions, batch, hidden)
    shapes: dict[int, Shape] = {
        _W: (directions, rows, inputs),
        _R: (directions, rows, hidden),
        _BIAS: (directions, 2 * rows),
        _LENGTHS: (batch,),
        _H: state,
        _C: state,
        _PEEPHOLES: (directions, 3 * hidden),
    }
    for n, shape in shapes.items():
        if node.has(n) and node.shape(n) != shape:
            raise SourceError(f"input '{node.proto.input[n]}' must have shape {list(shape)}, not {list(node.shape(n))}")
    if node.has(_LENGTHS) and (node.static(_LENGTHS) != steps).any():
        raise SourceError(
            f"sequence_lens is {node.static(_LENGTHS).tolist()}, but every sequence must have {steps} steps"
        )


def _activations(node: Node, kind: _Kind, directions: int) -> list[Sequence[Activation]]:
    """Those of each direction. An activation that has an alpha or a beta takes the next from its list."""
    count = len(kind.DEFAULT_ACTIVATIONS)
    names: list[str] = node.attribute("activations", [a.name for a in kind.DEFAULT_ACTIVATIONS] * directions)
    # RNN's own default lists two, whatever the direction.
    names = names[:directions] if kind is rnn.ElmanOp and len(names) == 2 else names
    if len(names) != count * directions:
        raise SourceError(f"it needs {count * directions} activations, not {len(names)}")
    lists: dict[str, list[float]] = {key: list(node.attribute(f"activation_{key}", [])) for key in ("alpha", "beta")}

    def parameter(name: str, key: str) -> float:
        if not lists[key] and (name, key) not in DEFAULTS:
            raise SourceError(f"activation_{key} has no value for {name}")
        return lists[key].pop(0) if lists[key] else DEFAULTS[name, key]

    chosen: list[Activation] = []
    for written in names:
        if (name := NAMES.get(written.lower())) is None:
            raise SourceError(f"activation '{written}' is not supported")
        chosen.append(Activation(name, tuple(parameter(name, key) for key in PARAMETERS[name])))
    for key, rest in lists.items():
        if rest:
            raise SourceError(f"activation_{key} has more values than the activations take")
    return [chosen[n * count : (n + 1) * count] for n in range(directions)]
