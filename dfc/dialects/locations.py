"""Where an op came from."""

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, LocationAttr, NameLoc, NoneAttr, StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from dfc.support.errors import SourceError


def at_line(file: str, line: int, column: int) -> LocationAttr:
    return FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))


def in_file(file: str) -> LocationAttr:
    return NameLoc(StringAttr(file), NoneAttr())


def at_node(file: str, node: str) -> LocationAttr:
    return NameLoc(StringAttr(node), in_file(file))


def describe(location: LocationAttr) -> str | None:
    """The place as an error names it."""
    if isinstance(location, FileLineColLoc):
        return f"{location.filename.data}:{location.line.data}:{location.column.data}"
    if isinstance(location, NameLoc):
        file = location.location
        return f"{file.desc.data}: node '{location.desc.data}'" if isinstance(file, NameLoc) else location.desc.data
    return None


class blaming:
    """Turns a failed check into a one-line error at the place of `op`. A generator would take far longer to enter."""

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and isinstance(error, DiagnosticException | SourceError):
            raise SourceError(f"{self._op.name}: {' '.join(str(error).split())}", describe(self._op.location)) from None


def origin(location: LocationAttr) -> str | None:
    """The place as emitted code names it: with no path, so that a project is the same wherever it is compiled."""
    if isinstance(location, FileLineColLoc):
        return f"line {location.line.data}"
    return location.desc.data if isinstance(location, NameLoc) else None
