"""The meaning of convolution, pooling and padding, before and after decomposition, against ONNX Runtime."""

import numpy as np
import pytest
from frontends.onnx_models import assert_close, model, normal, reference

import dfc
from benchmarks.cnns import random_cnn, samples
from dfc import pipelines
from dfc.interpreter import interpret

INTEGERS = {"pads": [0, 0, 2, -1, 0, 1, -2, 3], "ends": [1, 2], "last": [-1]}


def single(node):
    weights = {"w": normal(4, 2, 2, 3), "v": normal(4, 3, 2, 3), "b": normal(4), "half": np.float32(0.5)}
    return model(f"(float[1,2,7,8] x) => (y) {{ {node} }}", 19, **weights, **INTEGERS)


def check(source):
    inputs, module = samples(source, 2), dfc.load(source)
    expected = reference(source, inputs)
    assert_close(interpret(module, inputs), expected)
    pipelines.run(module, pipelines.named("dfc-prepare"))
    assert_close(interpret(module, inputs), expected)


@pytest.mark.parametrize("seed", range(20))
def test_random_networks(seed):
    check(random_cnn(seed))


@pytest.mark.parametrize(
    "node",
    [
        'Conv<auto_pad="SAME_UPPER", strides=[2,2]>(x, w, b)',
        'Conv<auto_pad="SAME_LOWER", strides=[2,2]>(x, w)',
        'Conv<auto_pad="VALID", dilations=[3,1]>(x, w)',
        'MaxPool<auto_pad="SAME_LOWER", kernel_shape=[2,2], storage_order=1>(x)',
        "MaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)",
        "MaxPool<kernel_shape=[2,2], strides=[4,3], pads=[0,0,1,1], ceil_mode=1>(x)",
        'AveragePool<auto_pad="SAME_UPPER", kernel_shape=[2,3], count_include_pad=1>(x)',
        "AveragePool<kernel_shape=[3,3], strides=[3,2], pads=[1,0,0,0], ceil_mode=1>(x)",
        "AveragePool<kernel_shape=[3,3], strides=[3,2], pads=[1,0,0,0], ceil_mode=1, count_include_pad=1>(x)",
        "Pad(x, pads, half)",
        'Pad<mode="edge">(x, pads)',
        'Pad<mode="wrap">(x, ends, "", last)',
    ],
)
def test_attributes(node):
    check(single(f"y = {node}"))


def test_pad_with_attributes_as_before_opset_11():
    check(model("(float[1,2,3] x) => (y) { y = Pad<pads=[0,0,2,0,1,0], value=1.5>(x) }", 9))


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("y = Conv(x, v)", "take 3 channels, not 2"),
        ("y = Conv<kernel_shape=[3,3]>(x, w)", "does not match weights"),
        ("y = Conv<strides=[2]>(x, w)", "expected 2 positive strides"),
        ("y = Conv<pads=[0,-1,0,0]>(x, w)", "none negative"),
        ("y = Conv<pads=[0,0,0,99999999]>(x, w)", "the limit is"),
        ('y = Conv<auto_pad="SAME">(x, w)', "unknown auto_pad"),
        ('y = Conv<auto_pad="VALID", pads=[1,1,1,1]>(x, w)', "contradict auto_pad"),
        ("y = Conv<ceil_mode=1>(x, w)", "attribute 'ceil_mode' is not supported"),
        ("y = Conv(x, w, half)", "the bias has shape"),
        ("y = MaxPool(x)", "does not suit an input"),
        ("y = MaxPool<kernel_shape=[9,9]>(x)", "does not fit"),
        ("m, y = MaxPool<kernel_shape=[2,2]>(x)", "output 'y' is not supported"),
        ('y = AveragePool<kernel_shape=[2,2], strides=[2,2], auto_pad="VALID", ceil_mode=1>(x)', "runtimes disagree"),
        ('y = Pad<mode="mirror">(x, pads)', "unknown mode"),
        ("y = Pad(x, ends)", "two widths"),
    ],
)
def test_refusal(node, cause):
    with pytest.raises(dfc.SourceError, match=f"node .*{cause}"):
        dfc.load(single(node))
