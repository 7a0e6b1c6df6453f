"""Seeded random programs, run through the interpreter and the emitted code, and held against an outside oracle."""

from tempfile import TemporaryDirectory

import numpy as np

import dfc
from dfc.hardware.target import DEVICES, GOALS
from dfc.interpreter import interpret
from dfc.verification.comparison import first_difference
from fuzz.case import Case
from fuzz.families import FAMILIES


def target_of(family, seed):
    return "hls" if seed % 2 or family == "fixed" else "aie"


def random_options(seed, target):
    """A goal, and often a device, a clock or a limit."""
    rng = np.random.default_rng([seed, 1])
    choices = {"device": (0.3, DEVICES[target]), "goal": (1, GOALS), "max_interval": (0.1, [100, 1000, 10_000])}
    if target == "aie":
        choices["max_tiles"] = (0.5, [1, 2, 3, 4, 8, 16])
    else:
        choices["clock"] = (0.5, [20, 200, 300, 500])
        choices["max_dsp"] = (0.3, [10, 30, 100, 300])
        choices["max_utilisation"] = (0.1, [5, 20, 100])
    return {name: among[rng.integers(len(among))] for name, (odds, among) in choices.items() if rng.random() < odds}


def check(family, seed, folder=None):
    """A wrong result raises AssertionError."""
    target = target_of(family, seed)
    with TemporaryDirectory() as scratch:
        case: Case = FAMILIES[family](seed, folder or scratch)
        _compare("the interpreter", interpret(dfc.load(case.source, **case.reading), case.inputs, case.params), case)
        design = dfc.compile(case.source, target=target, **case.reading, **case.options, **random_options(seed, target))
        assert "report.html" in design.files  # which makes the page and the files for a board
    assert all(np.isfinite(values).all() for values in case.expected.values()), "the oracle overflowed"
    if seed % 4 == 0:
        design.start().close()  # a short run takes the full build if there is one
    _compare("the emitted code", design.run(case.inputs, case.params), case)
    if case.spoiled:
        _compare("beside a NaN, the emitted code", design.run(case.spoiled.inputs, case.params), case.spoiled)
    if case.then:
        case.then(design)


def _compare(what, found, case):
    assert found.keys() == case.expected.keys(), f"{what} gives {list(found)}"
    for name, wanted in case.expected.items():
        # Terms are about 1, so a result that is much smaller has cancelled, and keeps their error.
        tolerance = case.tolerance / np.clip(np.abs(np.nan_to_num(wanted)).max(), 1e-2, 1)
        difference = first_difference(found, {name: wanted}, tolerance)
        assert difference is None, f"{what} is wrong for {name}: {difference}"
