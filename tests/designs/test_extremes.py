"""Large, tiny, infinite and NaN inputs do what docs/architecture.md says."""

from functools import cache

import numpy as np
import pytest
from frontends.onnx_models import model
from quantised.graphs import Net
from scipy import special

import dfc
from dfc.support.errors import ProjectError

SIZES = [
    0,
    1e-45,
    1e-40,
    1.2e-38,
    1e-20,
    1e-3,
    0.5,
    1,
    7.1,
    15,
    45,
    87,
    89,
    104,
    1e3,
    2**22 + 0.5,
    2**23 + 1,
    2e19,
    8e37,
]
VALUES = np.float32([sign * size for size in (*SIZES, 3.4e38, np.inf) for sign in (1, -1)] + [np.nan])
X, Z = (grid.ravel().astype(float) for grid in np.meshgrid(VALUES, VALUES))
SMALLEST = 2.0**-126
SATURATING = {
    "Sigmoid(x)": special.expit,
    "Tanh(x)": np.tanh,
    "Erf(x)": special.erf,
    "Softsign(x)": lambda x: np.sign(x) * (1 - 1 / (1 + abs(x))),
    "HardSigmoid(x)": lambda x: (0.2 * x + 0.5).clip(0, 1),
}
RAMPS = {
    "Relu(x)": lambda x: np.maximum(x, 0),
    "Elu(x)": lambda x: np.where(x < 0, np.expm1(x), x),
    "Softplus(x)": lambda x: np.logaddexp(x, 0),
    "Mul(x, gate)": lambda x: x * special.expit(x),
    'Gelu<approximate="tanh">(x)': lambda x: x * special.expit((8 / np.pi) ** 0.5 * (x + 0.044715 * x**3)),
    "Round(x)": np.rint,
    "Floor(x)": np.floor,
}
OTHERS = "Exp(x)", "Log(x)", "Sqrt(x)", "Div(x, z)", "Softmax(pair)", "ReduceLogSumExp(pair)", "ArgMax(pair)"
NODES = [*SATURATING, *RAMPS, *OTHERS, "Gather(table, position)"]

pytestmark = [pytest.mark.parametrize("target", ["aie", "hls"]), pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@cache
def results(target):
    ports = ", ".join(f"{'int64' if 'ArgMax' in node else 'float'}[] y{n}" for n, node in enumerate(NODES))
    body = "gate = Sigmoid(x) pair = Concat<axis=0>(x, z) position = ArgMax(pair) "
    body += " ".join(f"y{n} = {node}" for n, node in enumerate(NODES))
    source = model(f"(float[1] x, float[1] z) => ({ports}) {{ {body} }}", 20, table=np.float32([3, 5]))
    found = dfc.compile(source, target=target, goal="area").run({"x": X[:, None], "z": Z[:, None]})
    return {node: found[f"y{n}"][:, 0] for n, node in enumerate(NODES)}


def check(found, wanted, where=True, atol=2e-6):
    """What has no value in float64 is unspecified."""
    where = where & ~np.isnan(wanted)
    np.testing.assert_allclose(found[where], wanted[where].astype(np.float32), rtol=4e-6, atol=atol)


def test_saturating_activations_stay_in_their_range(target):
    for node, function in SATURATING.items():
        found, (low, high) = results(target)[node], function(np.array([-np.inf, np.inf]))
        check(found, function(X))
        assert ((low <= found) & (found <= high))[~np.isnan(X)].all(), node


def test_ramps_and_roundings_are_right_at_any_size(target):
    for node, function in RAMPS.items():
        check(results(target)[node], function(X), ~np.isnan(X), atol=1e-5)


def test_functions_overflow_and_underflow_as_float32_does(target):
    found = results(target)
    check(found["Exp(x)"], np.exp(X), atol=2 * SMALLEST)
    check(found["Sqrt(x)"], np.sqrt(X), atol=SMALLEST**0.5)
    check(found["Log(x)"], np.log(X), (X == 0) | (X >= SMALLEST))
    check(
        found["Div(x, z)"], X / Z, (Z == 0) | np.isinf(Z) | ((abs(Z) >= SMALLEST) & (abs(Z) <= 1 / SMALLEST)), SMALLEST
    )


def test_softmax_takes_any_finite_scores_and_masks(target):
    check(results(target)["Softmax(pair)"], special.softmax([X, Z], 0)[0])
    check(results(target)["ReduceLogSumExp(pair)"], np.logaddexp(X, Z))


def test_a_position_stays_in_range(target):
    found = results(target)
    check(found["ArgMax(pair)"], X < Z, ~np.isnan(X) & ~np.isnan(Z))
    assert set(found["ArgMax(pair)"]) == {0, 1}
    assert set(found["Gather(table, position)"]) == {3, 5}


def test_a_quantiser_saturates(target):
    net, x = Net(1), VALUES[:-1, None]
    y = net.quant(net.node("Mul", net.quant("x", 0.25, 6), 3.0), 0.5, 5)
    design = dfc.compile(net.model(y), target=target)
    np.testing.assert_array_equal(design.run({"x": x})[y], net.expected(x, y)[y])
    if target == "hls":
        with pytest.raises(ProjectError, match="holds NaN"):
            design.run({"x": VALUES[:, None]})
