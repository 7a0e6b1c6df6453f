"""The eight routines, as loop nests over one block. Narrow integers stay packed, and are taken apart by shifts."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from operator import add

import numpy as np

from dfc.analysis.expression import Expr, call, literal, read
from dfc.dialects.common import F32, I32
from dfc.frontends.aieblas.blocks import is_streamed, word_positions
from dfc.frontends.aieblas.task import Task
from dfc.hardware.devices import LANES
from dfc.support.arrays import PAD, Array, ceil_div, widened

_SCALES = (2.0**-80, 1.0, 2.0**90)
_ENOUGH = 2.0**-60
"""A sum of squares this large has lost nothing that matters to underflow. A smaller one is finite at the next scale."""
_SIGN_BIT = 2**31
_NOWHERE = 2**30
"""Past every block and every position in one."""


def _total(terms: Iterable[Expr]) -> Expr:
    return reduce(add, terms)


def _bits(task: Task) -> int:
    return 32 // task.lead.fields


def _shifted(function: str, value: Expr, places: int) -> Expr:
    return call(function, value, literal(places, I32)) if places else value


def _fields(task: Task, words: Array) -> list[Expr]:
    """Each is right in its own bits. Those above do no harm to a sum or a product that wraps."""
    word = read(words)
    return [_shifted("shift_right", word, places) for places in range(0, 32, _bits(task))]


def _weights(task: Task, scalar: Expr) -> list[Expr]:
    """`scalar` times the place value of each field, worked out ahead of the loop."""
    higher = [scalar * task.number(1 << places) for places in range(_bits(task), 32, _bits(task))]
    return [scalar, *map(read, task.nest("weights", higher, ()) if higher else ())]


def _combined(task: Task, *terms: tuple[Sequence[Expr], Sequence[Expr]]) -> Expr:
    """The packed sum of weights times fields. Each field's sum replaces the bits above those before it."""
    word: Expr | None = None
    for n, places in enumerate(range(0, 32, _bits(task))):
        if word is not None:
            word = word - _shifted("shift_right", word, places) * task.number(1 << places)
        for weights, fields in terms:
            product = fields[n] if weights[n].op == "literal" and weights[n].value == 1 else fields[n] * weights[n]
            word = product if word is None else word + product
    assert word is not None
    return word


def _unsigned(task: Task, word: Expr, places: int = 0) -> Expr:
    field = _shifted("shift_right", word, places)
    return field if _bits(task) == 32 else call("bit_and", field, task.number((1 << _bits(task)) - 1))


def _exact(task: Task, word: Expr, places: int = 0) -> Expr:
    """The field that starts at this bit, extended to 32 bits."""
    if task.kernel.dtype.startswith("u"):
        return _unsigned(task, word, places)
    spare = 32 - _bits(task)
    return _shifted("shift_right", _shifted("shift_left", word, spare - places), spare)


def _magnitudes(task: Task, words: Array) -> list[Expr]:
    word = read(words)
    values = [_exact(task, word, places) for places in range(0, 32, _bits(task))]
    return values if task.kernel.dtype.startswith("u") else [call("abs", value) for value in values]


def _element_wise(task: Task, **outputs: Sequence[Sequence[Expr]]) -> None:
    """Each output is a sum of the vectors, with these weights."""

    def step() -> Sequence[Array]:
        operands = [_fields(task, task.receive(port)) for port in task.kernel.routine.vectors]
        for port, weights in outputs.items():
            task.give(port, _combined(task, *reversed(list(zip(weights, operands, strict=True)))))
        return ()

    task.each_block(step)


def _scal(task: Task) -> None:
    _element_wise(task, out=[_weights(task, task.scalars[0])])


def _axpy(task: Task) -> None:
    ones = [task.number(1 << places) for places in range(0, 32, _bits(task))]
    _element_wise(task, out=[_weights(task, task.scalars[0]), ones])


def _rot(task: Task) -> None:
    negated = read(task.nest("negate", [call("neg", task.scalars[1])], ())[0])
    c, s, minus_s = (_weights(task, scalar) for scalar in (*task.scalars, negated))
    _element_wise(task, out_x=[c, s], out_y=[minus_s, c])


def _by_lane(words: Array) -> Array:
    return words.reshape(-1, LANES).T


def _sums(task: Task, terms: Callable[..., Sequence[Expr]], count: int = 1) -> list[Expr]:
    """The sums of `count` terms over all blocks, as reductions of their lanes. Each block is summed by itself first."""

    def step(*sums: Array) -> Sequence[Array]:
        operands = [_by_lane(task.receive(port)) for port in task.kernel.routine.vectors]
        return [
            task.nest(task.kernel.op, [read(before[:, None]) + call("sum", term)], operands[0].shape, 1)[0]
            for before, term in zip(sums, terms(*operands), strict=True)
        ]

    zeros = task.constant(np.zeros(LANES))
    return [call("sum", read(lanes)) for lanes in task.each_block(step, *[zeros] * count)]


def _inner_product(task: Task, x: Array, y: Array) -> list[Expr]:
    return [_total(a * b for a, b in zip(_fields(task, x), _fields(task, y), strict=True))]


def _dot(task: Task) -> None:
    task.give("out", _exact(task, _sums(task, partial(_inner_product, task))[0]), LANES)


def _asum(task: Task) -> None:
    def terms(x: Array) -> list[Expr]:
        return [_total((_fields if task.kernel.dtype.startswith("u") else _magnitudes)(task, x))]

    task.give("out", _exact(task, _sums(task, terms)[0]), LANES)


def _nrm2(task: Task) -> None:
    """The squares are summed at three scales in one pass, and the first sum that is large enough serves."""

    def terms(x: Array) -> list[Expr]:
        scaled = (read(x) * scale if scale != 1 else read(x) for scale in _SCALES)
        return [value * value for value in scaled]

    totals = _sums(task, terms, len(_SCALES))
    large, ordinary, small = (read(task.nest("nrm2", [total], (LANES,), 0, across=True)[0]) for total in totals)

    def choose(if_large: Expr | float, if_ordinary: Expr | float, if_small: Expr | float) -> Expr:
        return call("if_less", large, _ENOUGH, call("if_less", ordinary, _ENOUGH, if_small, if_ordinary), if_large)

    task.give("out", call("sqrt", choose(large, ordinary, small)) * choose(*(1 / scale for scale in _SCALES)))


def _integer_nrm2(task: Task) -> None:
    """The sum wraps in the element type, and is read as unsigned. A float root is within one of the true one."""

    def terms(x: Array) -> list[Expr]:
        return _inner_product(task, x, x)

    total, one = _unsigned(task, _sums(task, terms)[0]), task.number(1)
    signed = call("to_float", total)
    root = call("to_int", call("sqrt", call("if_less", signed, 0, signed + 2.0**32, signed)))
    rest = total - root * root
    above = call("if_less", root + root, rest, root + one, root)
    task.give("out", call("if_less", rest, task.number(0), root - one, above), LANES)


def _iamax(task: Task) -> None:
    """Each lane keeps its largest magnitude, and the block and the position where that first came."""
    frame, nowhere, one = task.lead, task.number(_NOWHERE), task.number(1)
    # With their sign bits flipped, magnitudes of 32 bits compare as signed numbers do.
    bias = _SIGN_BIT if task.dtype == I32 and frame.fields == 1 else 0
    positions = read(task.constant(_by_lane(frame.layout[:: frame.fields])))

    def step(best: Array, best_block: Array, best_position: Array, block: Array) -> Sequence[Array]:
        words = _by_lane(task.receive("x"))
        keys = [key + task.number(bias) if bias else key for key in _magnitudes(task, words)]
        (largest,) = task.nest("largest", [call("maximum", reduce(partial(call, "max"), keys))], words.shape, 1)
        here, first = read(largest[:, None]), nowhere
        for field, key in reversed(list(enumerate(keys))):
            first = call("if_less", key, here, first, positions + task.number(field) if field else positions)
        (position,) = task.nest("first", [call("minimum", first)], words.shape, 1)
        pairs = (largest, best), (block, best_block), (position, best_position)
        kept = [call("if_less", read(best), read(largest), read(new), read(old)) for new, old in pairs]
        return task.nest("iamax", [*kept, read(block) + one], (LANES,))

    zeros = task.constant(np.zeros(LANES))
    best, blocks, found, _ = map(read, task.each_block(step, task.constant(np.full(LANES, -bias)), zeros, zeros, zeros))
    largest = read(task.nest("largest", [call("maximum", best)], (LANES,), 0, across=True)[0])
    blocks = call("if_less", best, largest, nowhere, blocks)
    block = read(task.nest("first", [call("minimum", blocks)], (LANES,), 0, across=True)[0])
    position = task.integer(call("minimum", call("if_less", block, blocks, nowhere, found)))
    task.give("out", position + task.integer(block) * literal(frame.rows * frame.columns, I32), LANES)


def _gemv(task: Task) -> None:
    (alpha, beta), matrix = (_weights(task, scalar) for scalar in task.scalars), task.frame("A")
    places = word_positions(matrix)
    x = [task.receive("x")[: places.shape[1]]]
    if matrix.fields > 1:
        x += task.nest("unpack", _fields(task, x[0])[1:], x[0].shape)

    def products() -> Array:
        term = _total(a * read(part) for a, part in zip(_fields(task, task.receive("A")[places]), x, strict=True))
        return task.nest("gemv", [call("sum", term)], places.shape, 1, across=matrix.rows < LANES)[0]

    def finish(sums: Array) -> Sequence[Array]:
        y = task.receive("y")
        spread = widened(sums, y.size * matrix.fields)
        by_field = np.where(spread == PAD, task.constant(0), spread).reshape(y.size, -1).T
        task.give("out", _combined(task, (beta, _fields(task, y)), (alpha, list(map(read, by_field)))))
        return ()

    def collect(earlier: Array) -> Sequence[Array]:
        return [widened(np.append(earlier[matrix.rows : padded_rows], products()), earlier.size)]

    if is_streamed(task.lead):
        task.each_block(lambda: finish(products()))
    else:
        padded_rows = matrix.blocks() * matrix.rows
        empty = task.constant(np.zeros(ceil_div(padded_rows, LANES) * LANES))
        count = task.graph.elements.constant(matrix.blocks(), I32)
        finish(task.loop(matrix.blocks(), collect, [empty], count)[0][: task.lead.rows])


_BODIES = {
    "asum": _asum,
    "axpy": _axpy,
    "dot": _dot,
    "gemv": _gemv,
    "iamax": _iamax,
    "nrm2": _nrm2,
    "rot": _rot,
    "scal": _scal,
}


def fill(task: Task) -> None:
    """Add the kernel's routine to its graph."""
    (_integer_nrm2 if task.kernel.op == "nrm2" and task.dtype != F32 else _BODIES[task.kernel.op])(task)
