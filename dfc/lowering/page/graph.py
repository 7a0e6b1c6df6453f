"""Lays the stages out in layers, from top to bottom."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from dfc.lowering.page.stages import Stage, Wire, ranks
from dfc.support.wording import counted

WIDTH, HEIGHT = 196, 52
_ROW, _GAP, _MARGIN, _SWEEPS = 92, 18, 12, 4


@dataclass(eq=False)
class Node:
    """A stage; or, with no width, a place where edges pass through a layer."""

    rank: int
    width: int = 0
    x: float = 0
    above: list["Node"] = field(default_factory=list["Node"])
    below: list["Node"] = field(default_factory=list["Node"])

    @property
    def y(self) -> int:
        return _MARGIN + self.rank * _ROW


@dataclass(frozen=True)
class Edge:
    wires: Sequence[Wire]
    path: str
    label: str
    label_at: tuple[float, float]


@dataclass(frozen=True)
class Graph:
    width: float
    height: float
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    within: Sequence[str]
    """For each stage, what joins its own tasks."""


def lay_out(stages: Sequence[Stage], wires: Sequence[Wire]) -> Graph:
    bundles = defaultdict[tuple[int, int, str], list[Wire]](list)
    for wire in wires:
        if wire.writer.stage != wire.reader.stage:
            bundles[wire.writer.stage, wire.reader.stage, wire.kind].append(wire)
    depths = ranks(len(stages), [key[:2] for key in bundles])
    for n, stage in enumerate(stages):
        if stage.role == "input":
            depths[n] = min((depths[reader] for writer, reader, _ in bundles if writer == n), default=1) - 1
    nodes = [Node(depth, WIDTH) for depth in depths]
    # The edges from one stage share their way, as a broadcast does.
    passing: dict[tuple[int, str, int], Node] = {}
    chains: list[list[Node]] = []
    for writer, reader, kind in bundles:
        step = 1 if depths[reader] > depths[writer] else -1
        between = range(depths[writer] + step, depths[reader], step)
        chains.append(
            [nodes[writer], *(passing.setdefault((writer, kind, r), Node(r)) for r in between), nodes[reader]]
        )
        for upper, lower in pairwise(chains[-1][::step]):
            upper.below.append(lower)
            lower.above.append(upper)
    everything = [*nodes, *passing.values()]
    _arrange([[node for node in everything if node.rank == rank] for rank in range(max(depths) + 1)])
    left = min(node.x - node.width / 2 for node in everything) - _MARGIN
    for node in everything:
        node.x = round(node.x - left)
    sockets = _sockets(chains)
    edges = [_edge(bundle, chain, *ends) for bundle, chain, ends in zip(bundles.values(), chains, sockets, strict=True)]
    right = max(node.x + node.width / 2 for node in everything)
    return Graph(
        right + _MARGIN,
        max(node.y for node in nodes) + HEIGHT + _MARGIN,
        nodes,
        edges,
        [_within(n, wires) for n in range(len(stages))],
    )


def _within(stage: int, wires: Sequence[Wire]) -> str:
    inner = {wire.channel: wire.kind for wire in wires if wire.writer.stage == stage == wire.reader.stage}
    counts = Counter(inner.values())
    return (
        ", ".join(counted(count, f"{kind}s") for kind, count in counts.items())
        if len(counts) < 3
        else f"{len(inner)} channels"
    )


def _arrange(layers: list[list[Node]]) -> None:
    """Sweep down and up, moving each node towards its neighbours in the layer before."""
    for sweep in range(2 * _SWEEPS + 1):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = {node: _between(node, node.below if sweep % 2 else node.above) for node in layer}
            layer.sort(key=wanted.__getitem__)
            for node in layer:
                node.x = wanted[node]
            for before, node in pairwise(layer):
                node.x = max(node.x, before.x + (before.width + node.width) / 2 + _GAP)
            # Stages keep their line, and passing edges give way.
            solid = [node for node in layer if node.width] or layer
            drift = fmean(node.x - wanted[node] for node in solid) if solid else 0
            for node in layer:
                node.x -= drift


def _between(node: Node, neighbours: Sequence[Node]) -> float:
    """A stage follows stages, and a passing edge follows its own course, so that both run straight."""
    alike = [other for other in neighbours if other.width == node.width]
    return fmean(other.x for other in alike or neighbours or [node])


def _sockets(chains: Sequence[Sequence[Node]]) -> list[tuple[float, float]]:
    """Where each edge leaves and enters: spread along the sides of the stages, in the order of the other ends."""
    sides = defaultdict[tuple[Node, int], dict[object, list[tuple[float, int, int]]]](dict)
    for n, chain in enumerate(chains):
        for end, (node, other) in enumerate(((chain[0], chain[1]), (chain[-1], chain[-2]))):
            sides[node, other.rank].setdefault(n if other.width else other, []).append((other.x, n, end))
    places = {
        (n, end): round(node.x + (k - (len(side) - 1) / 2) * min(WIDTH / (len(side) + 1), 44))
        for (node, _), side in sides.items()
        for k, socket in enumerate(sorted(side.values()))
        for _, n, end in socket
    }
    return [(places[n, 0], places[n, 1]) for n in range(len(chains))]


def _edge(wires: Sequence[Wire], chain: Sequence[Node], start: float, end: float) -> Edge:
    down, columns = chain[-1].rank > chain[0].rank, [start, *(node.x for node in chain[1:-1]), end]
    path, y1 = "", 0
    for (x0, x1), (here, there) in zip(pairwise(columns), pairwise(chain), strict=True):
        y0, y1 = here.y + HEIGHT * down, there.y + HEIGHT * (not down)
        bend = y0 + (y1 - y0) // 3
        path += f"{'L' if path else 'M'}{x0:g} {y0}C{x0:g} {bend} {x1:g} {bend} {x1:g} {y1}"
    depths = [wire.depth for wire in wires]
    label = "\N{EN DASH}".join(map(str, sorted({min(depths), max(depths)}))) if any(depths) else ""
    return Edge(wires, path, label, (end + 6, y1 - 9 if down else y1 + 17))
