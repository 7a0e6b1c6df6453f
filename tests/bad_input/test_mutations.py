"""Damaged sources are read or refused, and never crash."""

import pytest
from bad_input.mutations import attempt


@pytest.mark.parametrize("kind", ["dfc", "json", "mlir", "onnx"])
def test_damaged_sources(tmp_path, kind):
    accepted = [attempt(tmp_path, kind, seed) for seed in range(80)]
    assert 0 < sum(accepted) < len(accepted)
