"""What cannot be trained as written is refused by node."""

import numpy as np
import pytest
from training.networks import Net, perceptron

import dfc


def between_layers(middle):
    net = Net(x=[1, 3])
    return net.model(y=net.dense(middle(net, net.dense("x", 3, 4)), 4, 2))


@pytest.mark.parametrize(
    ("middle", "message"),
    [
        (lambda net, h: net.Sign(h), "node 'sign1'.* step function, so no gradient reaches 'w0'"),
        (lambda net, h: net.Round(h), "node 'round1'.* step function"),
        (lambda net, h: net.Cast(net.Less(h, 0.0), to=1), "node 'less1'.* step function"),
        (lambda net, h: net.DequantizeLinear(net.QuantizeLinear(h, 0.1), 0.1), "node 'quantizelinear1'.* float model"),
        (
            lambda net, h: net.MatMul(h, net.DequantizeLinear(np.eye(4, dtype=np.int8), [0.1] * 4)),
            "node 'matmul2'.* not stored as plain float32",
        ),
    ],
)
def test_a_node_in_the_way(middle, message):
    with pytest.raises(dfc.SourceError, match=message):
        dfc.load(between_layers(middle), train=True)


def test_freezing_what_lies_behind_a_step_lets_the_rest_train():
    module = dfc.load(between_layers(lambda net, h: net.Sign(h)), train=dfc.Training(freeze=["w0", "w1"]))
    assert [op.param.owner.port.data for op in module.walk() if op.name == "la.adjust"] == ["w3", "w2"]


@pytest.mark.parametrize(
    ("sizes", "last", "options", "message"),
    [
        ([2, 3], "Sigmoid", {"loss": "cross-entropy"}, "node 'sigmoid1'.* not a sigmoid"),
        ([2, 1], None, {"loss": "cross-entropy"}, "two classes or more"),
        ([2, 3], None, {"loss": "hinge"}, "unknown loss 'hinge'"),
        ([2, 3], None, {"train": False, "loss": "cross-entropy"}, "--loss needs --train"),
        ([2, 3], None, {"train": dfc.Training(freeze=["v"])}, "no weight 'v'; the weights are w0, w1"),
        ([2, 3], None, {"train": dfc.Training(fit=["z"])}, "no output 'z'; the outputs are y"),
    ],
)
def test_options_that_do_not_fit(sizes, last, options, message):
    with pytest.raises(dfc.DfcError, match=message):
        dfc.load(perceptron(sizes, [], last), **{"train": True} | options)


def test_fixed_point_does_not_train():
    with pytest.raises(dfc.DfcError, match="--bits cannot go with --train"):
        dfc.compile(perceptron([2, 3], []), target="hls", train=True, bits=8, calibrate={"x": np.ones((4, 2))})
