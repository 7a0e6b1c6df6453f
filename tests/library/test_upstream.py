"""Upstream MLIR, against NumPy."""

import numpy as np
import pytest
from xdsl.parser import Parser

import dfc
from dfc.interpreter import interpret

RNG = np.random.default_rng(0)


def tensor(*shape, element="f32"):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def dense(name, array):
    return f'{name} = arith.constant dense<"0x{np.float32(array).tobytes().hex()}"> : {tensor(*array.shape)}'


def filled(name, value, *shape):
    return f"""{name}_value = arith.constant {value} : f32
    {name}_empty = tensor.empty() : {tensor(*shape)}
    {name} = linalg.fill ins({name}_value : f32) outs({name}_empty : {tensor(*shape)}) -> {tensor(*shape)}"""


def generic(name, loops, maps, ins, out, body):
    """`loops` is such as "ij:k", with the reductions last. The body's arguments are %a, %b... and %out."""
    dims, kinds = ", ".join(loops.replace(":", "")), loops.partition(":")
    affine = ", ".join(f"affine_map<({dims}) -> ({results})>" for results in maps)
    iterators = ", ".join(['"parallel"'] * len(kinds[0]) + ['"reduction"'] * len(kinds[2]))
    arguments = "".join(f"%{letter}: f32, " for letter in "abc"[: len(ins)])
    return f"""{name} = linalg.generic {{indexing_maps = [{affine}], iterator_types = [{iterators}]}}
      ins({", ".join(ins)} : {", ".join(ins.values())}) outs({out[0]} : {out[1]}) {{
      ^bb0({arguments}%out: f32):
        {body}
        linalg.yield %r : f32
      }} -> {out[1]}"""


def function(shape, result, *lines):
    head = f"func.func @f(%x: {tensor(*shape)}) -> {tensor(*result)} {{"
    return "\n".join([head, *lines, f"return %y : {tensor(*result)}", "}"])


W, V, K = RNG.normal(size=(6, 5)), RNG.normal(size=5), RNG.normal(size=(3, 2, 2, 2))
MAC = "%p = arith.mulf %a, %b : f32\n%r = arith.addf %out, %p : f32"
STEPS = "{dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}"


def windows(x):
    return np.lib.stride_tricks.sliding_window_view(x, (2, 2), (2, 3))[:, :, ::2, ::2]


LAYER = function(
    (2, 6),
    (2, 5),
    dense("%w", W),
    dense("%v", V),
    "%e = tensor.empty() : tensor<2x5xf32>",
    "%bias = linalg.broadcast ins(%v : tensor<5xf32>) outs(%e : tensor<2x5xf32>) dimensions = [0]",
    "%z = linalg.matmul ins(%x, %w : tensor<2x6xf32>, tensor<6x5xf32>) outs(%bias : tensor<2x5xf32>)",
    "-> tensor<2x5xf32>\n%zero = arith.constant 0.0 : f32",
    generic(
        "%y",
        "ij",
        ["i, j", "i, j"],
        {"%z": tensor(2, 5)},
        ("%e", tensor(2, 5)),
        "%c = arith.cmpf ugt, %a, %zero : f32\n%t = math.tanh %a : f32\n%r = arith.select %c, %a, %t : f32",
    ),
)


def layer(x):
    return np.where((z := x @ W + V) > 0, z, np.tanh(z))


CASES = {
    "layer": (LAYER, layer),
    "transposed contraction": (
        function(
            (6, 3),
            (5, 3),
            dense("%w", W),
            filled("%zero", "0.0", 5, 3),
            generic(
                "%y",
                "ij:k",
                ["k, i", "k, j", "j, i"],
                {"%x": tensor(6, 3), "%w": tensor(6, 5)},
                ("%zero", tensor(5, 3)),
                MAC,
            ),
        ),
        lambda x: W.T @ x,
    ),
    "sliding": (
        function(
            (11,),
            (4,),
            dense("%v", V),
            filled("%one", "1.0", 4),
            generic(
                "%y", "i:k", ["2 * i + k", "k", "i"], {"%x": tensor(11), "%v": tensor(5)}, ("%one", tensor(4)), MAC
            ),
        ),
        lambda x: np.correlate(x, V)[::2] + 1,
    ),
    "convolution": (
        function(
            (1, 2, 3, 4),
            (1, 3, 2, 2),
            dense("%k", K),
            filled("%zero", "0.0", 1, 3, 2, 2),
            "%p = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 0, 0] {\n^bb0(%i: index, %j: index, %m: index, %n: index):",
            "tensor.yield %zero_value : f32\n} : tensor<1x2x3x4xf32> to tensor<1x2x4x4xf32>",
            f"%y = linalg.conv_2d_nchw_fchw {STEPS} ins(%p, %k : tensor<1x2x4x4xf32>, tensor<3x2x2x2xf32>)",
            "outs(%zero : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>",
        ),
        lambda x: np.einsum("nchwij,fcij->nfhw", windows(np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 0)])), K),
    ),
    "pooling from minus infinity": (
        function(
            (1, 2, 4, 4),
            (1, 2, 2, 2),
            "%low = arith.constant dense<0xFF800000> : tensor<1x2x2x2xf32>\n%window = tensor.empty() : tensor<2x2xf32>",
            f"%y = linalg.pooling_nchw_max {STEPS} ins(%x, %window : tensor<1x2x4x4xf32>, tensor<2x2xf32>)",
            "outs(%low : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>",
        ),
        lambda x: windows(x).max((4, 5)),
    ),
    "reduce": (
        function(
            (3, 4),
            (4,),
            filled("%two", "2.0", 4),
            "%y = linalg.reduce ins(%x : tensor<3x4xf32>) outs(%two : tensor<4xf32>) dimensions = [0]",
            "(%a: f32, %out: f32) {\n%r = arith.mulf %a, %out : f32\nlinalg.yield %r : f32\n}",
        ),
        lambda x: 2 * x.prod(0),
    ),
    "movement": (
        function(
            (2, 6),
            (12,),
            "%e = tensor.empty() : tensor<6x2xf32>",
            "%t = linalg.transpose ins(%x : tensor<2x6xf32>) outs(%e : tensor<6x2xf32>) permutation = [1, 0]",
            "%f = tensor.collapse_shape %t [[0, 1]] : tensor<6x2xf32> into tensor<12xf32>",
            "%s = tensor.extract_slice %x[1, 1] [1, 3] [1, 2] : tensor<2x6xf32> to tensor<3xf32>",
            "%c = tensor.concat dim(0) %s, %s : (tensor<3xf32>, tensor<3xf32>) -> tensor<6xf32>",
            "%y = tensor.insert_slice %c into %f[0] [6] [2] : tensor<6xf32> into tensor<12xf32>",
        ),
        lambda x: np.c_[np.tile(x[1, 1::2], 2), x[1]].ravel(),
    ),
    "call": (
        "func.func private @g(%a: tensor<4xf32>) -> tensor<4xf32> {\n%b = math.absf %a : tensor<4xf32>\n"
        "%c = math.rsqrt %b : tensor<4xf32>\nreturn %c : tensor<4xf32>\n}\n"
        + function(
            (4,),
            (4,),
            "%u = func.call @g(%x) : (tensor<4xf32>) -> tensor<4xf32>",
            "%v = func.call @g(%u) : (tensor<4xf32>) -> tensor<4xf32>",
            "%w = math.ceil %x : tensor<4xf32>\n%y = math.fma %u, %v, %w : tensor<4xf32>",
        ),
        lambda x: abs(x) ** -0.25 + np.ceil(x),
    ),
}
RELATIONS = {
    "olt": "less",
    "ule": "less_equal",
    "ogt": "greater",
    "oge": "greater_equal",
    "oeq": "equal",
    "une": "not_equal",
}
for predicate, relation in RELATIONS.items():
    choose = f"""%f = math.floor %a : f32
        %z = arith.constant 0.0 : f32
        %c = arith.cmpf {predicate}, %f, %z : f32
        %t = arith.constant true
        %n = arith.xori %c, %t : i1
        %s = arith.select %c, %a, %z : f32
        %r = arith.select %n, %f, %s : f32"""
    CASES[predicate] = (
        function((32,), (32,), generic("%y", "i", ["i", "i"], {"%x": tensor(32)}, ("%x", tensor(32)), choose)),
        lambda x, holds=getattr(np, relation): np.where(holds(np.floor(x), 0), x, np.floor(x)),  # noqa: B008
    )

NAMED = {
    "add": lambda x: x + V,
    "sub": lambda x: x - V,
    "mul": lambda x: x * V,
    "max": lambda x: np.maximum(x, V),
    "min": lambda x: np.minimum(x, V),
    "select": lambda x: np.where([1, 0, 0, 1, 0], x, V),
    "copy": np.abs,
    "exp": lambda x: np.exp(abs(x)),
    "log": lambda x: np.log(abs(x)),
    "sqrt": lambda x: np.sqrt(abs(x)),
}
for name, oracle in NAMED.items():
    operands = {"%a": tensor(5)} if name in ("copy", "exp", "log", "sqrt") else {"%x": tensor(5), "%v": tensor(5)}
    operands = ({"%c": tensor(5, element="i1")} if name == "select" else {}) | operands
    CASES[name] = (
        function(
            (5,),
            (5,),
            dense("%v", V),
            "%c = arith.constant dense<[true, false, false, true, false]> : tensor<5xi1>",
            "%a = math.absf %x : tensor<5xf32>",
            f"%y = linalg.{name} ins({', '.join(operands)} : {', '.join(operands.values())})",
            "outs(%v : tensor<5xf32>) -> tensor<5xf32>",
        ),
        oracle,
    )


def convolution(image, kernel):
    """The name of a convolution spells out the order of its operands' axes."""
    result, extents = image.replace("c", "f"), {"n": 1, "g": 2, "c": 3, "f": 5}
    shapes = [
        [(extents | {"h": n, "w": n})[axis] for axis in axes] for axes, n in ((image, 4), (kernel, 2), (result, 2))
    ]
    weights, axes = RNG.normal(size=shapes[1]), (image.index("h"), image.index("w"))

    def oracle(x):
        taken = np.lib.stride_tricks.sliding_window_view(x, (2, 2), axes).take([0, 2], axes[0]).take([0, 2], axes[1])
        return np.einsum(f"{image}ij,{kernel.replace('hw', 'ij')}->{result}", taken, weights)

    line = f"%y = linalg.conv_2d_{image}_{kernel} {STEPS} ins(%x, %k : {tensor(*shapes[0])}, {tensor(*shapes[1])})"
    ending = f"outs(%zero : {tensor(*shapes[2])}) -> {tensor(*shapes[2])}"
    return function(
        shapes[0], shapes[2], dense("%k", weights), filled("%zero", "0.0", *shapes[2]), line, ending
    ), oracle


for layouts in ("nhwc_fhwc", "nhwc_hwcf", "ngchw_fgchw", "ngchw_gfchw", "nhwgc_gfhwc"):
    CASES[layouts] = convolution(*layouts.split("_"))


@pytest.mark.parametrize("case", CASES)
def test_meaning(case, tmp_path):
    text, oracle = CASES[case]
    (tmp_path / "f.mlir").write_text(text)
    module = dfc.load(tmp_path / "f.mlir")
    x = np.float32(np.random.default_rng(1).normal(size=(3, *module.ops.first.result.type.get_shape())))
    np.testing.assert_allclose(interpret(module, {"x": x})["result"], [oracle(one) for one in x], 1e-5, 1e-5)


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_a_module_runs_as_emitted_code_and_is_left_unchanged(target):
    module = Parser(dfc.make_context(), LAYER).parse_module()
    before, x = str(module), np.float32(np.random.default_rng(1).normal(size=(3, 2, 6)))
    found = dfc.compile(module, target=target, goal="area").run({"x": x})
    np.testing.assert_allclose(found["result"], layer(x), 1e-5, 1e-5)
    assert str(module) == before
