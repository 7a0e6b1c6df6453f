"""Finds the smallest FIFO depths that neither deadlock nor cost any time."""

import numpy as np

from dfc.hardware.network import Network, Timing
from dfc.support.errors import FitError

THOROUGH, QUICK = 600_000, 100_000
"""Events to simulate in search of smaller depths. Those not reached by then keep their safe upper bound."""
_FEWEST_TRIALS = 4


def size_fifos(network: Network, effort: int = THOROUGH) -> list[int]:
    least, most = [link.least for link in network.links], [link.most for link in network.links]
    shallow = network.time(least)
    # No depths give a shorter interval than the busiest task's, so then only the latency is left to compare.
    fluent = shallow is not None and shallow.interval == network.busiest.trace.cycles
    if shallow is not None and (least == most or (fluent and shallow.latency == network.latency(most))):
        return least
    ideal = network.time(most)
    if ideal is None:
        raise FitError("the tasks deadlock, however deep the FIFOs are whose depth is not fixed")

    def suffices(depths: list[int]) -> bool:
        timing = network.time(depths, ideal.latency)
        return timing is not None and timing.interval <= ideal.interval

    if shallow is not None and suffices(least):
        return least
    depths = _occupancies(network, ideal)
    while not suffices(depths):
        depths = [min(2 * depth + 1, limit) for depth, limit in zip(depths, most, strict=True)]
    trials = max(effort // (network.events * (network.invocations(ideal.latency) + 1)), _FEWEST_TRIALS)
    # Data that merely comes early fills a FIFO without needing it, so one cap on all of them often holds.
    cap = 4
    while cap < max(depths) and trials > 0:
        trials -= 1
        if suffices(capped := [max(min(depth, cap), floor) for depth, floor in zip(depths, least, strict=True)]):
            depths = capped
        cap *= 4

    def shrink(group: list[int]) -> None:
        """Most links need no more than their least depth, so try many at once."""
        nonlocal trials, depths
        if not group or trials <= 0:
            return
        trials -= 1
        members = set(group)
        trial = [least[n] if n in members else depth for n, depth in enumerate(depths)]
        if suffices(trial):
            depths = trial
        elif len(group) > 1:
            shrink(group[: len(group) // 2])
            shrink(group[len(group) // 2 :])

    shrink([n for n, depth in enumerate(depths) if depth > least[n]])
    for n in sorted(range(len(depths)), key=lambda n: -depths[n]):
        too_few = least[n]
        while depths[n] - too_few > 1 and trials > 0:
            trials -= 1
            middle = (depths[n] + too_few) // 2
            if suffices([*depths[:n], middle, *depths[n + 1 :]]):
                depths[n] = middle
            else:
                too_few = middle
    return depths


def _occupancies(network: Network, ideal: Timing) -> list[int]:
    """How full each FIFO gets when nothing limits it, and inputs come at the design's own rate."""
    run = network.run([link.most for link in network.links], network.invocations(ideal.latency), ideal.interval)
    assert run is not None
    depths: list[int] = []
    for link, written, read in zip(network.links, run.written, run.read, strict=True):
        held = np.arange(1, len(written) + 1) - np.searchsorted(read, written)
        depths.append(min(max(int(held.max(initial=0)) - link.holds, link.least), link.most))
    return depths
