"""Random programs give the right answers at every level, over FIFOs no deeper than they need."""

import fuzz
import pytest

import dfc
from benchmarks.random_programs import RandomProgram, assert_close, random_options
from dfc import pipelines
from dfc.analysis.design import DesignModel
from dfc.interpreter import interpret

TARGETS = ["aie", "hls"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(12))
def test_tiling_keeps_the_meaning(seed, target):
    program = RandomProgram(seed, stateful=seed % 2, size=6, widest=20)
    module, options = dfc.load(program.module), random_options(seed, target)
    assert_close(interpret(module, program.samples), program.expected())
    pipelines.run(module, pipelines.named("dfc-prepare") + pipelines.named("dfc-tile", **options))
    assert_close(interpret(module, program.samples), program.expected())


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(100, 108))
def test_forks_and_joins_run_at_the_interval_of_unbounded_fifos(seed, target):
    program = RandomProgram(seed, stateful=seed % 4 == 3, size=10, widest=24)
    design = dfc.compile(program.module, target=target, goal="throughput")
    with design.start() as session:
        assert_close(session.run(program.samples), program.expected())
        stats = session.stats

    network, interval = DesignModel(design.module).network, design.report["interval_cycles"]
    assert interval <= network.time([link.most for link in network.links]).interval
    seen = [*stats["transfers"].values(), *stats.get("vector_ops", {}).values()]
    assert max(seen) <= interval * stats["invocations"]


@pytest.mark.parametrize("family", [name for name in fuzz.FAMILIES if name not in ("graph", "cnn", "large")])
@pytest.mark.parametrize("seed", [2002, 2003])
def test_each_family_of_the_fuzzer_matches_its_oracle(family, seed):
    fuzz.check(family, seed)
