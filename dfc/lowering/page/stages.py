"""Gathers a design's tasks and ports into few enough stages to draw."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dfc.hardware.network import Network
from dfc.support.arrays import ceil_div

_FEW, _MOST, _BANDS, _WIDEST, _FEW_PORTS = 14, 40, 8, 6, 3
_COLOURS = 8
_ROLES = ("input", "task", "output")


@dataclass(eq=False)
class Part:
    """A task, or the host's end of a port. `number` is its actor's."""

    number: int
    name: str
    role: str
    source: str | None
    busy: int
    stage: int = 0

    @property
    def stem(self) -> str:
        return re.sub(r"[\d_]+$", "", self.name)


@dataclass(frozen=True)
class Stage:
    parts: Sequence[Part]
    colour: str

    @property
    def role(self) -> str:
        return self.parts[0].role

    @property
    def busy(self) -> int:
        return max(part.busy for part in self.parts)

    @cached_property
    def title(self) -> str:
        if len(self.parts) == 1:
            return self.parts[0].name
        stems = {part.stem if part.source != part.name else part.name for part in self.parts}
        several = "tasks" if self.role == "task" else f"{self.role}s"
        return (
            f"{len(self.parts)} \N{MULTIPLICATION SIGN} {stems.pop()}"
            if len(stems) == 1
            else f"{len(self.parts)} {several}"
        )

    @cached_property
    def source(self) -> str:
        sources = list(dict.fromkeys(part.source or "" for part in self.parts if part.source not in (None, self.title)))
        return ", ".join(sources) if len(sources) < 3 else f"{sources[0]} \N{HORIZONTAL ELLIPSIS} {sources[-1]}"


@dataclass(frozen=True)
class Wire:
    """A channel's way to one reader."""

    channel: str
    kind: str
    writer: Part
    reader: Part
    depth: int


def parts_and_wires(network: Network, report: Mapping[str, Any]) -> tuple[list[Part], list[Wire]]:
    sources = {task["name"]: task["source"] for task in report["tasks"]}
    parts = {
        actor.name: Part(n, actor.name, actor.role, sources.get(actor.name), actor.trace.cycles)
        for n, actor in enumerate(network.actors)
    }
    wires = [
        Wire(name, channel["kind"], parts[channel["writer"] or name], parts[reader or name], depth)
        for channel in report["channels"]
        if (name := channel["name"]) and all((end or name) in parts for end in (channel["writer"], *channel["readers"]))
        for reader, depth in zip(channel["readers"], channel["depths"], strict=True)
    ]
    return sorted(parts.values(), key=lambda part: _ROLES.index(part.role)), wires


def ranks(count: int, edges: Sequence[tuple[int, int]]) -> list[int]:
    """Each node's depth. Nodes are numbered in program order, so an edge to a lower number is feedback."""
    depths = [0] * count
    for low, high in sorted({(min(edge), max(edge)) for edge in edges if edge[0] != edge[1]}):
        depths[high] = max(depths[high], depths[low] + 1)
    return depths


def make_stages(parts: Sequence[Part], wires: Sequence[Wire]) -> list[Stage]:
    """The finest grouping that stays readable: single tasks, lines of the source, or bands of depth."""
    ports = Counter(part.role for part in parts)

    def grouped(key: Callable[[Part], Hashable]) -> list[list[Part]]:
        groups = defaultdict[Hashable, list[Part]](list)
        for part in parts:
            port = part.name if ports[part.role] <= _FEW_PORTS else None
            groups[part.role, key(part) if part.role == "task" else port].append(part)
        for n, group in enumerate(groups.values()):
            for part in group:
                part.stage = n
        return list(groups.values())

    def depths_of(groups: list[list[Part]]) -> list[int]:
        return ranks(len(groups), [(wire.writer.stage, wire.reader.stage) for wire in wires])

    kinds = len({(part.source, part.stem) for part in parts if part.role == "task"})
    keys: list[tuple[Callable[[Part], Hashable], int]] = [
        (lambda part: part.name, min(max(2 * kinds, _FEW), _MOST)),
        (lambda part: (part.source, part.stem), _MOST),
    ]
    groups: list[list[Part]] = []
    for key, most in keys:
        groups = grouped(key)
        if (
            sum(group[0].role == "task" for group in groups) <= most
            and max(Counter(depths_of(groups)).values()) <= _WIDEST
        ):
            break
    else:
        depths = depths_of(groups)
        band = ceil_div(max(depths), _BANDS)
        bands = {part: (depths[part.stage] - 1) // band for part in parts}
        groups = grouped(bands.__getitem__)
    colours: dict[Hashable, int] = {}
    return [
        Stage(group, f"c{colours.setdefault((group[0].source, group[0].stem), len(colours)) % _COLOURS}")
        if group[0].role == "task"
        else Stage(group, "port")
        for group in groups
    ]
