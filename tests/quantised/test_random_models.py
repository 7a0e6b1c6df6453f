"""Random quantised models whose scales are powers of two give the same bits as integers and as floats."""

import numpy as np
import pytest
from quantised.graphs import Net, as_integers, assert_same, interpreted

import dfc

MODES = ["ROUND", "ROUND", "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


def random_model(seed):
    net = Net(6, seed=seed)
    rng = net.rng

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    def q(x):
        scale, zero = 2.0 ** rng.integers(-4, 2, any_of((), (), 6)), any_of(0, 0, 0, -2, 1)
        return net.quant(x, scale, any_of(*range(1, 9)), zero, any_of(0, 1, 1), any_of(0, 0, 1), any_of(*MODES))

    steps = [
        lambda a, b, c: net.dense(a, 6, 6, any_of(1, 2, 3, 5)),
        lambda a, b, c: q(any_of(a, net.node("Relu", a))),
        lambda a, b, c: net.node(any_of("Add", "Sub", "Max", "Min"), a, b),
        lambda a, b, c: q(net.node("Mul", q(a), q(b))),
        lambda a, b, c: net.node(any_of("Add", "Sub", "Mul", "Max", "Min"), *any_of((a, c), (c, a))),
        lambda a, b, c: q(net.batch_norm(q(a), 6)),
        lambda a, b, c: net.node(any_of("Abs", "Neg", "Sign", "Relu", "Floor", "Round"), a),
        lambda a, b, c: net.node("Sub", a, net.node(any_of("ReduceMax", "ReduceMin"), b, axes=[1])),
        lambda a, b, c: net.node("Where", net.node("Less", a, c), b, c),
        lambda a, b, c: net.node("PRelu", a, c),
    ]
    values = [q("x")]
    for _ in range(7):
        values.append(any_of(*steps)(values[-1], any_of(*values), np.float32(rng.integers(-4, 5, 6) / 4)))
    return net.model(values[3], values[-1]), net.normal(20, 6, spread=2)


@pytest.mark.parametrize("seed", range(25))
def test_integers_keep_every_bit(seed):
    model, x = random_model(seed)
    assert_same(interpreted(as_integers(model), x), interpreted(dfc.load(model), x))
