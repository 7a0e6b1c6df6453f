"""Which of several designs is best for a target, and which candidate is worth timing next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from dfc.analysis.design import DesignModel, Figures
from dfc.analysis.graph import Graph
from dfc.hardware.target import Target
from dfc.passes.tile.plan import Candidate
from dfc.support.errors import FitError

T = TypeVar("T")

_NEAR = 1.05
"""Among designs this near to the best on the goal, the smallest wins."""
_MOST_CORRECTION = 1.25
_LUCK = 0.88
"""How much faster than expected a candidate may turn out."""
_SAME_LATENCY = 0.005
_HOPELESS = 2


class FarTooLarge(FitError):
    """The nearest design passes the area that it may take by more than any estimate errs."""


@dataclass(frozen=True)
class Trial:
    graph: Graph
    candidate: Candidate
    figures: Figures
    model: DesignModel
    """Of a module that is vectorised and placed, with no FIFO depths."""


def area(figures: Figures, target: Target) -> float:
    """The largest share of any of the device's resources."""
    return max(figures.resources[name] / total for name, total in target.capacity.items() if total)


def excesses(figures: Figures, target: Target) -> dict[str, tuple[int, int]]:
    """Each limit that is passed, with the figure that passes it."""
    found = {name: (figures.resources[name], limit) for name, limit in target.budget.items()}
    found["interval"] = figures.interval, target.max_interval or figures.interval
    return {name: (used, limit) for name, (used, limit) in found.items() if used > limit}


def choose(items: Sequence[T], figures: Callable[[T], Figures], target: Target) -> T:
    def measure(item: T) -> float:
        found = figures(item)
        return {"latency": found.latency, "throughput": found.interval, "area": area(found, target)}[target.goal]

    best = min(map(measure, items))
    near = [item for item in items if measure(item) <= _NEAR * best]
    return min(
        near,
        key=lambda item: (area(figures(item), target), measure(item), figures(item).latency, figures(item).interval),
    )


def next_candidate(
    target: Target, left: Sequence[Candidate], trials: Sequence[Trial], fitting: Sequence[Trial]
) -> Candidate | None:
    """The candidate that should be best, going by how the estimate of the most similar trial turned out."""
    left = [each for each in left if not any(_is_larger_twin(each, trial.candidate, target) for trial in fitting)]
    if not left:
        return None
    expected = {candidate: _corrected(candidate, trials, target) for candidate in left}
    hopeful = [candidate for candidate in left if not excesses(expected[candidate], target)]
    if not hopeful:
        nearest = min(left, key=lambda candidate: overshoot(expected[candidate], target))
        return nearest if not trials or (not fitting and overshoot(expected[nearest], target) < 1.15) else None
    candidate = choose(hopeful, expected.__getitem__, target)
    if fitting:
        # Try it only if it could win with a little luck.
        hope = expected[candidate]
        lucky = Figures(int(_LUCK * hope.latency), int(_LUCK * hope.interval), hope.resources)
        if choose([*(trial.figures for trial in fitting), lucky], lambda figures: figures, target) is not lucky:
            return None
    return candidate


def _is_larger_twin(candidate: Candidate, tried: Candidate, target: Target) -> bool:
    """Whether it is larger, and yet promises the same times. It is then much the same mapping, with the same luck."""
    new, old = candidate.estimate, tried.estimate
    alike = new.interval == old.interval and abs(new.latency - old.latency) < _SAME_LATENCY * old.latency
    return alike and candidate.family == tried.family and area(new, target) > area(old, target)


def _corrected(candidate: Candidate, trials: Sequence[Trial], target: Target) -> Figures:
    estimate = candidate.estimate
    kin = [trial for trial in trials if trial.candidate.family == candidate.family]
    if not kin:
        return estimate
    like = min(kin, key=lambda trial: abs(area(trial.candidate.estimate, target) - area(estimate, target)))
    real, guess = like.figures, like.candidate.estimate
    # A tile count is exact for most designs, so one that was off says nothing of the others.
    resources = {
        name: used
        if name == "tiles"
        else used * real.resources[name] // guess.resources[name]
        if guess.resources[name]
        else used
        for name, used in estimate.resources.items()
    }
    latency, interval = (
        min(a / b, _MOST_CORRECTION) for a, b in ((real.latency, guess.latency), (real.interval, guess.interval))
    )
    return Figures(round(estimate.latency * latency), round(estimate.interval * interval), resources)


def overshoot(figures: Figures, target: Target) -> float:
    return max((used / max(limit, 1) for used, limit in excesses(figures, target).values()), default=1)


def refusal(nearest: Figures, target: Target) -> FitError:
    flags = {"interval": target.max_interval, "tiles": target.max_tiles, "dsp": target.max_dsp}
    passed = {name: limit for name, (_, limit) in excesses(nearest, target).items()}
    limits = [f"--max-{name} {limit}" for name, limit in passed.items() if flags.get(name) == limit]
    if own := [f"{limit:,} {name}" for name, limit in passed.items() if flags.get(name) != limit]:
        limits.append(f"the {', '.join(own)} that the {target.device} allows")
    used = ", ".join(f"{name} {nearest.resources[name]:,}" for name in target.capacity if nearest.resources[name])
    found = f"latency {nearest.latency:,}, interval {nearest.interval:,}, {used}"
    too_large = overshoot(replace(nearest, interval=0), target) > _HOPELESS
    return (FarTooLarge if too_large else FitError)(
        f"no design meets {' and '.join(limits)}; the nearest found has {found} (modelled)"
    )
