"""What an AIEBLAS spec says: its routines, kernels and connections."""

from dataclasses import dataclass, field

from dfc.hardware.devices import Tile
from dfc.support.errors import SourceError


@dataclass(frozen=True)
class Routine:
    scalars: tuple[str, ...]
    """The inputs that `extra` can fix."""
    vectors: tuple[str, ...]
    outputs: tuple[str, ...] = ("out",)
    reduces: bool = False
    """Whether the output is a scalar."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.scalars + self.vectors


ROUTINES = {
    "asum": Routine((), ("x",), reduces=True),
    "axpy": Routine(("alpha",), ("x", "y")),
    "dot": Routine((), ("x", "y"), reduces=True),
    "gemv": Routine(("alpha", "beta"), ("A", "x", "y")),
    "iamax": Routine((), ("x",), reduces=True),
    "nrm2": Routine((), ("x",), reduces=True),
    "rot": Routine(("c", "s"), ("x", "y"), ("out_x", "out_y")),
    "scal": Routine(("alpha",), ("x",)),
}


@dataclass(eq=False)
class Kernel:
    name: str
    op: str
    dtype: str
    window: int
    """In elements."""
    tile: Tile | None
    constants: dict[str, float]
    sources: dict[str, "End"] = field(default_factory=dict[str, "End"])
    """The output that drives each connected input."""

    @property
    def routine(self) -> Routine:
        return ROUTINES[self.op]

    @property
    def inputs(self) -> list["End"]:
        return [End(self, port) for port in self.routine.inputs if port not in self.constants]

    @property
    def outputs(self) -> list["End"]:
        return [End(self, port) for port in self.routine.outputs]

    def error(self, key: str, cause: str) -> SourceError:
        return SourceError(f"kernel '{self.name}', key '{key}': {cause}")


@dataclass(frozen=True)
class End:
    """A port of a kernel."""

    kernel: Kernel
    port: str

    def __str__(self) -> str:
        return f"{self.kernel.name}.{self.port}"

    @property
    def name(self) -> str:
        """As the host knows it."""
        return f"{self.kernel.name}_{self.port}"

    @property
    def is_scalar(self) -> bool:
        routine = self.kernel.routine
        return self.port in routine.scalars or (routine.reduces and self.port in routine.outputs)

    @property
    def is_index(self) -> bool:
        return (self.kernel.op, self.port) == ("iamax", "out")

    @property
    def dtype(self) -> str:
        return "int32" if self.is_index else self.kernel.dtype

    @property
    def origin(self) -> "End":
        """Where its data start: at the output that drives it, or else at itself."""
        return self.kernel.sources.get(self.port, self)

    def error(self, cause: str) -> SourceError:
        return SourceError(f"kernel '{self.kernel.name}', port '{self.port}': {cause}")


@dataclass(frozen=True)
class Spec:
    platform: str
    profile: bool
    kernels: list[Kernel]
    """Producers first."""
