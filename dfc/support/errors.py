"""The one family of errors that dfc raises."""

from collections.abc import Generator
from contextlib import contextmanager


class DfcError(Exception):
    """A failure that the user can act on. `place` is a file, a `file:line:column` or a node."""

    def __init__(self, message: str, place: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message

    @property
    def diagnostic(self) -> str:
        return f"{self.place or 'dfc'}: error: {self.message}"


class SourceError(DfcError):
    """The program is malformed, or uses something that dfc cannot compile exactly."""


class FitError(DfcError):
    """The design does not fit the device or the limits."""


class ProjectError(DfcError):
    """A project folder or a data file cannot be read or written."""


@contextmanager
def in_place(place: object) -> Generator[None]:
    """Blames `place` for bad data that nothing else is blamed for."""
    try:
        yield
    except ProjectError as error:
        raise ProjectError(error.message, error.place or str(place)) from None


class EmulationError(DfcError):
    """The emitted code did not build, broke a rule of the device, or deadlocked."""


class TrainingError(DfcError):
    """Training was asked for with impossible settings, or its loss or weights stopped being finite."""


class MismatchError(DfcError):
    """A design's results differ from its reference.

    `stage` is the first at which they do: "source", the name of a pass, or "emitted code". `output`, `invocation` and
    `index` say which element. `op` and `place` name the first wrong value of the program, where that could be found.
    """

    def __init__(self, message: str, stage: str, output: str, invocation: int, index: tuple[int, ...]) -> None:
        super().__init__(message)
        self.stage, self.output, self.invocation, self.index = stage, output, invocation, index
        self.op: str | None = None
