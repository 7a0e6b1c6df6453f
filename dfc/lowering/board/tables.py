"""design.bin, which holds the large arrays of both hosts, and the source text that describes the rest."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Table:
    """32-bit words of design.bin."""

    first: int = 0
    size: int = 0


class Tables:
    def __init__(self) -> None:
        self._known: dict[bytes, Table] = {}
        self._size = 0

    def add(self, values: ArrayLike) -> Table:
        array = np.asarray(values)
        content = array.astype("<f4" if array.dtype.kind == "f" else "<i4").tobytes()
        if content not in self._known:
            self._known[content] = Table(self._size, array.size)
            self._size += array.size
        return self._known[content]

    @property
    def content(self) -> bytes:
        return b"".join(self._known)


def literal(value: object, python: bool) -> str:
    """A dataclass is a struct of dfc_host.h, or a named tuple of dfc_host.py, with the same fields."""
    if isinstance(value, bool):
        return str(value) if python else str(value).lower()
    if isinstance(value, str):
        if python:
            return json.dumps(value) if value.isascii() else ascii(value)
        # Octal escapes give UTF-8 whatever the compiler's character set. `?` could start a trigraph.
        plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in value.encode())
        return f'"{"".join(plain)}"'
    if is_dataclass(value):
        inner = ", ".join(literal(item, python) for item in vars(value).values())
        return f"{type(value).__name__}({inner})" if python else f"{{{inner}}}"
    if isinstance(value, Sequence):
        inner = ", ".join(literal(item, python) for item in cast("Sequence[object]", value))
        return f"[{inner}]" if python else f"{{{inner}}}"
    return str(value)


def field_lines(record: object, python: bool) -> list[str]:
    """The fields of a dataclass, with a line for each record in a list."""
    lines: list[str] = []
    for name, value in vars(record).items():
        start, (opening, closing) = (f"{name}=", "[]") if python else (f"/* {name} */ ", "{}")
        items = cast("list[object]", value) if isinstance(value, list) else []
        if items:
            lines += [start + opening, *(f"    {literal(item, python)}," for item in items), f"{closing},"]
        else:
            lines.append(f"{start}{literal(cast('object', value), python)},")
    return lines
