"""The meaning of the recurrent cells: the textbook equations, in float64 within a step."""

from collections.abc import Sequence

import numpy as np

from dfc.dialects import rnn
from dfc.interpreter.meanings import call, evaluate, meaning
from dfc.support.arrays import Array


def _products(op: rnn.CellOp, weights: rnn.Weights[Array], x: Array, h: Array) -> tuple[list[Array], list[Array]]:
    """For each gate, `W x` and `R h`, each with its bias."""
    biases = np.zeros((2, len(weights.w)))
    if weights.bias is not None:
        biases.flat[: len(weights.bias)] = weights.bias
    wx, rh = x.astype(np.float64) @ weights.w.T + biases[0], h.astype(np.float64) @ weights.r.T + biases[1]
    return np.split(wx, op.GATES, -1), np.split(rh, op.GATES, -1)


@meaning.register
def _(op: rnn.ElmanOp, x: Array, h: Array, *operands: Array) -> Sequence[Array]:
    (wx,), (rh,) = _products(op, op.weights(operands), x, h)
    return [op.gate(call, 0, wx + rh)]


@meaning.register
def _(op: rnn.GruOp, x: Array, h: Array, *operands: Array) -> Sequence[Array]:
    weights = op.weights(operands)
    wx, rh = _products(op, weights, x, h)
    z, r = (op.gate(call, 0, wx[gate] + rh[gate]) for gate in range(2))
    recalled = _products(op, weights, x, r * h)[1][2] if op.reset_after is None else r * rh[2]
    return [(1 - z) * op.gate(call, 1, wx[2] + recalled) + z * h]


@meaning.register
def _(op: rnn.LstmOp, x: Array, h: Array, c: Array, *operands: Array) -> Sequence[Array]:
    weights = op.weights(operands)
    totals = [wx + rh for wx, rh in zip(*_products(op, weights, x, h), strict=True)]

    def gate(number: int, seen: Array) -> Array:
        peek = 0 if weights.peepholes is None else weights.peepholes.reshape(3, -1)[number] * seen
        return op.gate(call, 0, totals[number] + peek)

    admit = gate(0, c)
    keep = gate(2, c) if op.coupled is None else 1 - admit
    c = keep * c + admit * op.gate(call, 1, totals[3])
    return [gate(1, c) * op.functions[2].apply(call, c), c]


@meaning.register
def _(op: rnn.ScanOp, sequence: Array, *operands: Array) -> Sequence[Array]:
    count = len(op.cell.results)
    states, history = operands[:count], list[Array]()
    for x in sequence[op.order]:
        states = evaluate(op.cell, [x, *states, *operands[count:]])
        history.append(states[0])
    return [np.array(history)[op.order], *states]
