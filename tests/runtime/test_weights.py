"""The text of weights gives each one back exactly."""

import numpy as np

from dfc.lowering.weights import initialiser


def test_floats_read_back_bit_for_bit():
    anything = np.random.default_rng(0).integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    edges = np.float32([0, -0.0, *10.0 ** np.arange(-45, 39), *2.0 ** np.arange(-149, 128), np.finfo("f").max])
    values = np.r_[anything[np.isfinite(anything)], edges, np.nextafter(edges, np.float32(0))]
    read = np.array(initialiser(values).replace("f,", "").split(), float).astype(np.float32)
    np.testing.assert_array_equal(read.view(np.uint32), values.view(np.uint32))


def test_no_digit_is_wasted():
    assert initialiser(np.float32([0, -1.5, 0.01, 1200])) == "0.0f, -1.5f, 1.0e-02f, 1.2e+03f,\n"
    assert initialiser(np.float32([0.5, -np.inf])) == "0.5f, -INFINITY,\n"
    assert initialiser(np.arange(9)) == "0, 1, 2, 3, 4, 5, 6, 7,\n8,\n"
