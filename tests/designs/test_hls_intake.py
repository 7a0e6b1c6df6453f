"""An HLS process reads each channel as late as it can."""

import numpy as np

import dfc


def test_sums_that_need_each_other_only_at_their_ends_stream_side_by_side(tmp_path):
    (source := tmp_path / "norm.dfc").write_text("input x: f32[8192]\noutput y = nrm2(x)\n")
    design = dfc.compile(source, target="hls")
    assert design.report["resources"]["bram18"] == 0
    assert design.report["latency_cycles"] < 1.5 * design.report["interval_cycles"] <= 1.5 * 8192 / 16
    # Each scale takes its result from another of the three sums, so one left from the last invocation would show.
    x = (np.random.default_rng(0).standard_normal((4, 8192)) * [[1e-25], [1], [1e25], [1e-20]]).astype(np.float32)
    np.testing.assert_allclose(design.run({"x": x})["y"], np.linalg.norm(x.astype(float), axis=1), rtol=1e-5)
