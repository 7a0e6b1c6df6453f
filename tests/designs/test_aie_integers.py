"""The AI Engine's integer instructions, through the whole pipeline, against NumPy."""

import numpy as np

import dfc

PROGRAM = """
%a = la.input "a" : tensor<19x70xi32>
%x = la.input "x" : tensor<70xi32>
%product = la.generic "product" [19, 70] "ij,j"(%a, %x) : (tensor<19x70xi32>, tensor<70xi32>) -> tensor<19xi32> {
^bb0(%m: i32, %v: i32):
  %p = la.map "mul"(%m, %v) : (i32, i32) -> i32
  %s = la.accumulate "sum" %p : (i32) -> i32
  la.yield %s : i32
}
%least = la.generic "least" [1, 70] "j"(%x) : (tensor<70xi32>) -> tensor<1xi32> {
^bb0(%v: i32):
  %p = la.map "abs"(%v) : (i32) -> i32
  %s = la.accumulate "minimum" %p : (i32) -> i32
  la.yield %s : i32
}
%five = la.constant <i32[] [5]> : tensor<i32>
%mask = la.constant <i32[] [1023]> : tensor<i32>
%up = la.map "shift_left"(%product, %five) : (tensor<19xi32>, tensor<i32>) -> tensor<19xi32>
%down = la.map "shift_right"(%product, %five) : (tensor<19xi32>, tensor<i32>) -> tensor<19xi32>
%low = la.map "bit_and"(%product, %mask) : (tensor<19xi32>, tensor<i32>) -> tensor<19xi32>
%minus = la.map "neg"(%low) : (tensor<19xi32>) -> tensor<19xi32>
%mixed = la.map "if_less"(%up, %down, %minus, %down) : (tensor<19xi32>, tensor<19xi32>, tensor<19xi32>, tensor<19xi32>) -> tensor<19xi32>
la.output "mixed" %mixed : tensor<19xi32>
la.output "least" %least : tensor<1xi32>
"""  # noqa: E501


def test_integers_wrap(tmp_path):
    (tmp_path / "program.mlir").write_text(PROGRAM)
    rng = np.random.default_rng(0)
    a, x = (rng.integers(-(2**31), 2**31, shape, np.int32) for shape in [(3, 19, 70), (3, 70)])
    got = dfc.compile(tmp_path / "program.mlir", target="aie").run({"a": a, "x": x})
    product = (a @ x[..., None])[..., 0]
    np.testing.assert_array_equal(got["mixed"], np.where(product << 5 < product >> 5, -(product & 1023), product >> 5))
    np.testing.assert_array_equal(got["least"], abs(x).min(1, keepdims=True))
