"""Placing and routing netlists of up to a whole AI Engine array."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product

from dfc.hardware.devices import AIE_ARRAYS
from dfc.hardware.placement import Core, Net, place
from dfc.hardware.tile_memory import Region

KB = 1024
Design = tuple[list[Core], list[Net]]


def core(*sizes: int) -> Core:
    return Core("core", [Region("stack", 2080), *(Region("array", size) for size in sizes)])


def buffer(writer: Core | None, readers: Sequence[Core | None], size: int = 256) -> Net:
    net = Net("net", "buffer", writer, readers)
    net.halves = {end: (Region("ping", size, locks=1), Region("pong", size, locks=1)) for end in net.cores}
    return net


def chain(length: int) -> Design:
    cores = [core(32) for _ in range(length)]
    return cores, [buffer(a, [b]) for a, b in pairwise([None, *cores, None])]


def tree(leaves: int) -> Design:
    cores = [core() for _ in range(2 * leaves - 1)]
    nets = [buffer(None, [leaf]) for leaf in cores[:leaves] * 2]
    return cores, nets + [buffer(child, [[*cores, None][leaves + n // 2]]) for n, child in enumerate(cores)]


def receivers(count: int, *stages: Sequence[int]) -> Design:
    """Each is a pipeline of cores with arrays of these sizes."""
    groups = [[core(*sizes) for sizes in stages] for _ in range(count)]
    nets = [Net("net", "stream", a, [b]) for group in groups for a, b in pairwise([None, *group, None])]
    return [each for group in groups for each in group], nets


def butterflies(lanes: int, stages: int, *sizes: int) -> Design:
    ranks = [[core(*sizes) for _ in range(lanes)] for _ in range(stages)]
    nets = [Net("in", "stream", None, [each]) for each in ranks[0]]
    for stage, (before, after) in enumerate(pairwise(ranks)):
        for n, writer in enumerate(before):
            nets += [Net("net", "stream", writer, [after[m]]) for m in (n, n ^ (1 << stage) % (lanes - 1))]
    return [each for rank in ranks for each in rank], nets + [Net("out", "stream", each, [None]) for each in ranks[-1]]


def product_grid(m: int, k: int, n: int, together: int = 1) -> Design:
    """Chains of `k` cores. Each block of an operand is broadcast; `together` blocks share a port."""
    cores = {at: core(4 * KB) for at in product(range(m), range(n), range(k))}
    nets = [Net("sum", "cascade", cores[i, j, s - 1], [each]) for (i, j, s), each in cores.items() if s]
    for axis, extent in enumerate((m, n)):
        for line, part in product(range(extent), range(k // together)):
            readers = [each for at, each in cores.items() if (at[axis], at[2] // together) == (line, part)]
            nets.append(buffer(None, readers, 4 * KB))
    return list(cores.values()), nets + [buffer(cores[i, j, k - 1], [None], 4 * KB) for i, j, s in cores if not s]


DESIGNS: dict[str, Callable[[], Design]] = {
    "chain of 50": lambda: chain(50),
    "chain of 400": lambda: chain(400),
    "tree of 31": lambda: tree(16),
    "tree of 127": lambda: tree(64),
    "80 receivers, 3 + 1 memories": lambda: receivers(80, (32 * KB, 32 * KB, 28 * KB), (8 * KB, 8 * KB, 8 * KB)),
    "80 receivers, pooled": lambda: receivers(80, (30 * KB, 16 * KB), (30 * KB, 16 * KB), (8 * KB,) * 3),
    "1 receiver, 4 memories": lambda: receivers(1, (32 * KB, 32 * KB, 32 * KB, 28 * KB)),
    "butterflies 32 x 6": lambda: butterflies(32, 6, 16 * KB),
    "butterflies 32 x 5, spilling": lambda: butterflies(32, 5, 16 * KB, 8 * KB, 7 * KB),
    "butterflies 64 x 3": lambda: butterflies(64, 3, 16 * KB),
    "product 12 x 4 x 8, shared ports": lambda: product_grid(12, 4, 8, 2),
    "product 12 x 4 x 8": lambda: product_grid(12, 4, 8),
    "product 13 x 4 x 6": lambda: product_grid(13, 4, 6),
    "product 10 x 3 x 10": lambda: product_grid(10, 3, 10),
}


def tiles_used(cores: Sequence[Core], nets: Sequence[Net]) -> int:
    regions = [region for each in cores for region in each.regions]
    regions += [ping for net in nets for ping, _ in net.halves.values()]
    return len({each.tile for each in cores} | {region.tile for region in regions})


def shared(nets: Sequence[Net]) -> list[bool]:
    """For each buffer between two cores."""
    links = [net for net in nets if len(net.ends) == len(net.halves) == 2]
    return [len({(ping.tile, ping.offset) for ping, _ in net.halves.values()}) == 1 for net in links]


def rows() -> Iterator[Sequence[str | int]]:
    yield "Netlist", "Cores", "Tiles", "Shared buffers", "CPU seconds"
    for name, make in DESIGNS.items():
        (cores, nets), start = make(), time.process_time()
        place(AIE_ARRAYS["vck190"], cores, nets)
        seconds, links = time.process_time() - start, shared(nets)
        yield name, len(cores), tiles_used(cores, nets), f"{sum(links)} of {len(links)}" * bool(links), f"{seconds:.1f}"
