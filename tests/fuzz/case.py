"""A program, its inputs, and what an oracle makes of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

INVOCATIONS = 4


@dataclass
class Case:
    source: Any
    inputs: dict
    expected: dict
    tolerance: float = 1e-4
    reading: dict = field(default_factory=dict)
    """Options of `dfc.load`."""
    options: dict = field(default_factory=dict)
    """Further options of `dfc.compile`."""
    params: dict = field(default_factory=dict)
    """Loaded before the run."""
    spoiled: "Case | None" = None
    """The same with NaN among the inputs. It expects NaN, which matches anything, wherever that can reach."""
    then: Any = None
    """A further check, which gets the design."""


def stateless(model, inputs, expected, **options):
    """A first invocation of NaN must leave no trace in the others."""

    def spoiled(arrays):
        return {name: np.concatenate([array[:1] * np.nan, array[1:]]) for name, array in arrays.items()}

    return Case(model, inputs, expected, spoiled=Case(model, spoiled(inputs), spoiled(expected)), **options)


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, odds):
        return self.rng.random() < odds

    def extent(self, most=20):
        """Small ones and whole vectors are the likeliest."""
        return min(most, self.pick(*(int(self.rng.integers(1, top + 1)) for top in (3, 9, most, most)), 8))

    def normal(self, *shape):
        return self.rng.standard_normal(shape, np.float32)
