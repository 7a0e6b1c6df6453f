"""What is to be placed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dfc.hardware.devices import Tile
from dfc.hardware.tile_memory import Region


@dataclass(eq=False)
class Core:
    name: str
    regions: list[Region]
    tile: Tile | None = None
    place: str | None = None
    """Where the source names it."""
    rivals: Sequence[tuple[Region, Region, int]] = ()
    """The cycles that it would lose if two regions shared a bank."""

    @property
    def at(self) -> Tile:
        assert self.tile is not None
        return self.tile


@dataclass(eq=False)
class Net:
    """A channel. An end that is None is the host."""

    name: str
    kind: str
    writer: Core | None
    readers: Sequence[Core | None]
    column: int | None = None
    halves: dict[Core, tuple[Region, Region]] = field(default_factory=dict[Core, tuple[Region, Region]])
    """For a buffer, the ping and the pong that each core sees."""
    narrow: bool = False
    """Whether a port has half the usual width."""
    traffic: int = 0
    """Of a port, in any unit. The least busy ones are made narrow if there are too many."""

    @property
    def ends(self) -> list[Core | None]:
        return [self.writer, *self.readers]

    @property
    def cores(self) -> list[Core]:
        return [end for end in self.ends if end is not None]

    @property
    def shareable(self) -> bool:
        """Whether it is a buffer that two cores could share, with no DMA and no route."""
        if not len(self.readers) + 1 == len(self.halves) == 2:
            return False
        pins = {(ping.tile, ping.offset, pong.offset) for ping, pong in self.halves.values() if ping.tile is not None}
        return len(pins) < 2
