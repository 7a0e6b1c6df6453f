"""The BLAS routines of the language, in emitted code, against SciPy's BLAS."""

import numpy as np
import pytest
from scipy.linalg import blas

import dfc

ROUTINES = """
input x: f32[11]
input y: f32[11]
input a: f32[5, 11]
input alpha: f32
u, v = rot(x, y, 0.6, 0.8)
output chain = asum(axpy(alpha, scal(3, u), v))
output turned = gemv(alpha, a, gemv(2, a, x), 0.5, y, transpose=1)
output product = gemm(2, ger(alpha, x[:5], y, a), a, 3, a[:, :5], transpose_b=1)
"""


def compiled(folder, text, target):
    (folder / "design.dfc").write_text(text)
    return dfc.compile(folder / "design.dfc", target=target, goal="area")


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_routines(tmp_path, target):
    rng = np.random.default_rng(0)
    x, y, a = rng.standard_normal(11), rng.standard_normal(11), rng.standard_normal((5, 11))
    with compiled(tmp_path, ROUTINES, target).start() as session:
        got = session.step({"x": x, "y": y, "a": a, "alpha": 1.5})
    u, v = blas.drot(x, y, 0.6, 0.8)
    wanted = {
        "chain": blas.dasum(blas.daxpy(blas.dscal(3, u), v, a=1.5)),
        "turned": blas.dgemv(1.5, a, blas.dgemv(2, a, x), 0.5, y, trans=1),
        "product": blas.dgemm(2, blas.dger(1.5, x[:5], y, a=a), a, 3, a[:, :5], trans_b=1),
    }
    for name, values in wanted.items():
        np.testing.assert_allclose(got[name], values, 1e-5, 1e-4)


@pytest.mark.parametrize("target", ["aie", "hls"])
def test_norms_and_searches_span_the_range_of_f32(tmp_path, target):
    design = compiled(tmp_path, "input x: f32[37]\noutput norm = nrm2(x)\noutput peak = iamax(x)", target)
    scales = np.r_[0, 10.0 ** np.arange(-35, 38, 0.5)]
    x = (np.random.default_rng(0).standard_normal((len(scales), 37)) * scales[:, None]).astype(np.float32)
    x[1::2, 20] = -x[1::2, 7]  # a tie goes to the first
    got = design.run({"x": x})
    np.testing.assert_allclose(got["norm"], [blas.dnrm2(row) for row in x], 2e-6)
    assert got["peak"].dtype == np.int32
    assert got["peak"].tolist() == [blas.idamax(row) for row in x]


def test_a_long_search_takes_one_pass(tmp_path):
    design = compiled(tmp_path, "input x: f32[40000]\noutput peak = iamax(x)", "aie")
    assert design.report["resources"]["tiles"] < 4 * 40_000 / 32_768
    x = np.random.default_rng(0).uniform(-1, 1, (5, 40_000)).astype(np.float32)
    x[0], x[1, 0], x[2, -1], x[3, [20_001, 20_400, 39_000]] = 0, -2, 2, [-3, 3, 3]
    assert design.run({"x": x})["peak"].tolist() == abs(x).argmax(1).tolist()
