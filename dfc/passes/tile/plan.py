"""What a mapping decides, and what it expects of the result."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from dfc.analysis.design import Figures
from dfc.analysis.graph import Compute
from dfc.passes.tile.wiring import Wiring
from dfc.support.errors import FitError

HOST = -1
"""In place of the number of a task."""


class Tangle(FitError):
    """The tasks of a plan cannot be wired together on the target."""


@dataclass(frozen=True)
class Piece:
    """A scheduled nest, or a share of one, and the task that runs it."""

    compute: Compute
    task: int


@dataclass
class Plan:
    pieces: dict[Compute, list[Piece]] = field(default_factory=dict[Compute, list[Piece]])
    """For each nest of the graph, in the order they run."""
    chained: set[int] = field(default_factory=set[int])
    """The tasks whose cascade leads to the next task."""
    bands: dict[int, int] = field(default_factory=dict[int, int])
    """For each task that holds a part of a band of an image, the band's last task."""
    spread: set[int] = field(default_factory=set[int])
    """The tasks that each get a part of an input, and pass on what the next one needs of it."""
    buffered: bool = False
    """Whether large ports use DMA buffers, which cost latency but no cycles of the core."""
    state_first: bool = False
    """Whether state goes to its readers while they wait for the input, or only when they need it."""


@dataclass(frozen=True, eq=False)
class Candidate:
    estimate: Figures
    plan: Callable[[], Plan | Wiring]
    family: Hashable = None
    """Estimates of one family tend to be off in the same way."""
