"""Damaged sources are read or refused, and never crash."""

import numpy as np
import pytest
from bad_input.mutations import attempt
from frontends.onnx_models import model

import dfc


@pytest.mark.parametrize("kind", ["dfc", "json", "mlir", "onnx"])
def test_damaged_sources(tmp_path, kind):
    accepted = [attempt(tmp_path, kind, seed) for seed in range(80)]
    assert 0 < sum(accepted) < len(accepted)


def test_an_attribute_of_the_wrong_type():
    source = model("(float[1] x) => (float[1] y) { c = ConstantOfShape<value = 2>(s) y = Add(x, c) }", s=np.int64([1]))
    with pytest.raises(dfc.SourceError, match="attribute 'value' must be a tensor"):
        dfc.load(source)
