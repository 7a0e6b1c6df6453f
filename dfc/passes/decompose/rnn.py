"""The core forms of the recurrent cells.

Each product is a nest over [*batch, gates, hidden, k], so a split by hidden unit keeps a unit's gates together. The
input's product comes first and starts the sum of the recurrent one, which keeps it and the biases off the recurrence.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dfc.analysis.expression import Expr, call, literal, read
from dfc.analysis.reader import GraphReader
from dfc.dialects import rnn
from dfc.passes.decompose.la import decompose
from dfc.support.arrays import Array


def _product(
    graph: GraphReader,
    label: str,
    matrices: Array,
    vector: Array,
    start: Array | None,
    finish: Callable[[Expr], Expr] = lambda total: total,
) -> Array:
    """`finish(start + matrices @ vector)`, of shape [*batch, gates, hidden]."""
    spread = vector[..., None, None, :]
    starts = [] if start is None else [read(start[..., None])]
    extents = np.broadcast_shapes(matrices.shape, spread.shape)
    total = call("sum", read(matrices) * read(spread), *starts)
    return graph.compute(label, [finish(total)], extents, len(extents) - 1)[0]


def _by_gate(op: rnn.CellOp, matrix: Array) -> Array:
    return matrix.reshape(op.GATES, -1, matrix.shape[-1])


def _project(op: rnn.CellOp, graph: GraphReader, weights: rnn.Weights[Array], x: Array, joined: int) -> Array:
    """The input's product with its bias, and with the recurrent bias of the first `joined` gates."""
    name, matrices, bias = _name(op), _by_gate(op, weights.w), None
    if weights.bias is not None:
        bias, *recurrent = weights.bias.reshape(-1, *matrices.shape[:2])
        if recurrent:
            both = read(bias[:joined]) + read(recurrent[0][:joined])
            bias = np.concatenate([*graph.compute(f"{name}_bias", [both], bias[:joined].shape), bias[joined:]])
    return _product(graph, f"{name}_input", matrices, x, bias)


def _name(op: rnn.CellOp) -> str:
    return op.name.removeprefix("rnn.")


@decompose.register
def _(op: rnn.ElmanOp, graph: GraphReader, x: Array, h: Array, *operands: Array) -> Sequence[Array]:
    weights = op.weights(operands)
    projected = _project(op, graph, weights, x, op.GATES)
    following = _product(graph, "elman", _by_gate(op, weights.r), h, projected, lambda total: op.gate(call, 0, total))
    return [following[..., 0, :]]


@decompose.register
def _(op: rnn.GruOp, graph: GraphReader, x: Array, h: Array, *operands: Array) -> Sequence[Array]:
    decomposition = _gru_reset_before if op.reset_after is None else _gru_reset_after
    return [decomposition(op, graph, op.weights(operands), x, h)]


def _blend(share: Expr, chosen: Expr, other: Expr) -> Expr:
    """`share * chosen + (1 - share) * other`, with only one multiply-add after `other`, which is ready last."""
    return share * chosen + (literal(1) - share) * other


def _gru_reset_before(op: rnn.GruOp, graph: GraphReader, weights: rnn.Weights[Array], x: Array, h: Array) -> Array:
    projected, matrices = _project(op, graph, weights, x, op.GATES), _by_gate(op, weights.r)
    gates = _product(graph, "gru_gates", matrices[:2], h, projected[..., :2, :], lambda total: op.gate(call, 0, total))
    (recalled,) = graph.compute("gru_reset", [read(gates[..., 1, :]) * read(h)], h.shape)

    def finish(total: Expr) -> Expr:
        return _blend(read(gates[..., :1, :, None]), read(h[..., None, :, None]), op.gate(call, 1, total))

    return _product(graph, "gru_candidate", matrices[2:], recalled, projected[..., 2:, :], finish)[..., 0, :]


def _gru_reset_after(op: rnn.GruOp, graph: GraphReader, weights: rnn.Weights[Array], x: Array, h: Array) -> Array:
    projected, matrices = _project(op, graph, weights, x, 2), _by_gate(op, weights.r)
    # The candidate's product is a nest of its own, so that it can run while the gates' activations do.
    gates = _product(graph, "gru_gates", matrices[:2], h, projected[..., :2, :], lambda total: op.gate(call, 0, total))
    # The reset gate scales the candidate's recurrent bias but not its input, so that sum starts from the bias alone.
    bias = weights.bias
    start = bias[None, -h.shape[-1] :] if bias is not None and len(bias) > len(weights.w) else None

    def finish(total: Expr) -> Expr:
        candidate = op.gate(call, 1, read(projected[..., 2:, :, None]) + read(gates[..., 1:, :, None]) * total)
        return _blend(read(gates[..., :1, :, None]), read(h[..., None, :, None]), candidate)

    return _product(graph, "gru_candidate", matrices[2:], h, start, finish)[..., 0, :]


@decompose.register
def _(op: rnn.LstmOp, graph: GraphReader, x: Array, h: Array, c: Array, *operands: Array) -> Sequence[Array]:
    weights = op.weights(operands)
    totals = _product(graph, "lstm_recurrent", _by_gate(op, weights.r), h, _project(op, graph, weights, x, op.GATES))

    def gate(number: int, seen: Expr) -> Expr:
        total = read(totals[..., number, :])
        if weights.peepholes is not None:
            total += read(weights.peepholes.reshape(3, -1)[number]) * seen
        return op.gate(call, 0, total)

    previous, candidate = read(c), op.gate(call, 1, read(totals[..., 3, :]))
    if op.coupled is None:
        memory = gate(2, previous) * previous + gate(0, previous) * candidate
    else:
        memory = _blend(gate(0, previous), candidate, previous)
    return graph.compute("lstm_update", [gate(1, memory) * op.functions[2].apply(call, memory), memory], h.shape)


@decompose.register
def _(op: rnn.ScanOp, graph: GraphReader, sequence: Array, *operands: Array) -> Sequence[Array]:
    count = len(op.cell.results)

    def step(states: Sequence[Array], items: Sequence[Array]) -> Sequence[Array]:
        following = decompose(op.cell, graph, *items, *states, *operands[count:])
        return [*following, following[0]]

    *final, history = graph.loop(len(sequence), operands[:count], [sequence[op.order]], step)
    return [history[op.order], *final]
