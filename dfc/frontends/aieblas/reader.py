"""Reads the JSON of a spec, and refuses each mistake with the kernel and the key that it is in."""

import json
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar, cast

import numpy as np

from dfc.dialects.printing_rules import CPP_KEYWORDS
from dfc.frontends.aieblas.spec import ROUTINES, End, Kernel, Spec
from dfc.hardware.devices import AIE_ARRAYS, Tile
from dfc.support.errors import SourceError

T = TypeVar("T")

LARGEST_GEMV_WINDOW = 8192
"""In bytes: a row must fit one half of a ping-pong buffer."""
_ARRAY = AIE_ARRAYS["vck5000"]
_DEFAULT_WINDOW = 128
_TYPES = ("float", "float32", "int8", "int16", "int32", "uint8", "uint16", "uint32")
_KINDS: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    int: "a whole number from 0 up",
    list: "an array",
    dict: "an object",
}
_KERNEL_KEYS = ("blas_op", "user_name", "type", "vector_size", "window_size", "tile", "extra")


def _shown(value: object) -> str:
    text = repr(value) if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


class _Table(dict[str, Any]):
    """A JSON object that remembers a key which it was given twice."""

    def __init__(self, pairs: Sequence[tuple[str, Any]]) -> None:
        super().__init__()
        self.repeated: str | None = None
        for key, value in pairs:
            self.repeated = key if key in self else self.repeated
            self[key] = value


class _Object:
    """Unknown keys are ignored, as in AIEBLAS, unless they look like a known key that is absent."""

    def __init__(self, value: object, owner: str, keys: Collection[str], prefix: str = "") -> None:
        self.owner, self._prefix = owner, prefix
        if not isinstance(value, _Table):
            raise SourceError(f"{owner or 'the spec'} must be an object, not {_shown(value)}")
        self.values = value
        if value.repeated is not None:
            raise self.error(value.repeated, "it is given twice")
        absent = [key for key in keys if key not in value]
        for key in value:
            for meant in get_close_matches(key.lower(), absent, 1, 0.82) if key not in keys else ():
                raise self.error(key, f"unknown key; did you mean '{meant}'?")

    def error(self, key: str, cause: str) -> SourceError:
        return SourceError(f"{self.owner}{', ' * bool(self.owner)}key {_shown(self._prefix + key)}: {cause}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """A key with no default is required."""
        if key not in self.values and default is None:
            raise self.error(key, "it is missing")
        value = self.values.get(key, default)
        if not (_is_unsigned(value) if kind is int else isinstance(value, kind)):
            raise self.error(key, f"it must be {_KINDS[kind]}, not {_shown(value)}")
        return value

    def items(self, key: str, required: bool = False) -> list[object]:
        if self.values.get(key) is None and not required:
            return []
        return cast("list[object]", self.get(key, list))

    def inner(self, key: str, keys: Collection[str]) -> "_Object":
        return _Object(cast("object", self.get(key, dict)), self.owner, keys, f"{key}.")

    def choice(self, key: str, choices: Collection[str]) -> str:
        value = self.get(key, str)
        if value not in choices:
            raise self.error(key, f"unknown value {_shown(value)}; choose from {', '.join(choices)}")
        return value


def _is_unsigned(value: object) -> bool:
    return type(value) is int and value >= 0


def parse_spec(content: bytes, file: str) -> Spec:
    try:
        found = json.loads(content, object_pairs_hook=_Table)
    except json.JSONDecodeError as error:
        raise SourceError(f"not valid JSON: {error.msg}", f"{file}:{error.lineno}:{error.colno}") from None
    except UnicodeDecodeError as error:
        raise SourceError(f"not UTF-8 text (byte {error.start})") from None
    except (RecursionError, ValueError):
        raise SourceError("the JSON nests too deeply, or holds a number that is too long") from None
    top = _Object(found, "", ("platform", "kernels", "connections", "profile"))
    platform, profile = top.get("platform", str), top.get("profile", bool, False)
    entries = top.items("kernels", required=True)
    if not 0 < len(entries) <= _ARRAY.tiles:
        raise top.error(
            "kernels", f"it lists {len(entries):,}; a design needs from 1 to {_ARRAY.tiles}, one for each core"
        )
    kernels: dict[str, Kernel] = {}
    pinned: dict[Tile, Kernel] = {}
    for n, entry in enumerate(entries):
        kernel = _kernel(entry, n)
        if kernels.setdefault(kernel.name, kernel) is not kernel:
            raise kernel.error("user_name", "another kernel has this name")
        if kernel.tile is not None and (first := pinned.setdefault(kernel.tile, kernel)) is not kernel:
            raise kernel.error("tile", f"kernel '{first.name}' is at {list(kernel.tile)} too")
    for n, entry in enumerate(top.items("connections")):
        _connect(_Object(entry, f"connections[{n}]", ("in", "out")), kernels)
    return Spec(platform, profile, _producers_first(list(kernels.values())))


def _kernel(value: object, number: int) -> Kernel:
    given = value.get("user_name") if isinstance(value, _Table) else None
    entry = _Object(value, f"kernel {_shown(given)}" if isinstance(given, str) else f"kernels[{number}]", _KERNEL_KEYS)
    name = entry.get("user_name", str)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name in CPP_KEYWORDS:
        raise entry.error("user_name", "it must be a C identifier: letters, digits and underscores, and no keyword")
    op = entry.choice("blas_op", ROUTINES)
    if (wide := entry.get("type", str)) in ("int64", "uint64"):
        raise entry.error("type", f"{wide} is not supported, since the AI Engine's vector unit has no 64-bit lanes")
    dtype = entry.choice("type", _TYPES)
    dtype = "float32" if dtype == "float" else dtype
    entry.get("vector_size", int, 0)
    window, size = entry.get("window_size", int, _DEFAULT_WINDOW), np.dtype(dtype).itemsize
    if op == "gemv" and not size <= window <= LARGEST_GEMV_WINDOW:
        cause = f"a window holds one row of A, and must be from {size} to {LARGEST_GEMV_WINDOW} bytes"
        raise entry.error("window_size", f"{cause}, not {_shown(window)}")
    return Kernel(name, op, dtype, window // size, _tile(entry), _constants(entry, op, dtype))


def _tile(entry: _Object) -> Tile | None:
    if "tile" not in entry.values:
        return None
    numbers = entry.items("tile", required=True)
    if len(numbers) != 2 or not all(map(_is_unsigned, numbers)):
        raise entry.error("tile", f"it must be [column, row], two whole numbers from 0 up, not {_shown(numbers)}")
    tile = cast("Tile", tuple(numbers))
    if not _ARRAY.holds(tile):
        raise entry.error("tile", f"{_shown(numbers)} is outside the {_ARRAY.columns} columns and {_ARRAY.rows} rows")
    return tile


def _constants(entry: _Object, op: str, dtype: str) -> dict[str, float]:
    if entry.values.get("extra") in (None, [], ""):
        return {}
    scalars = ROUTINES[op].scalars
    extra, constants = entry.inner("extra", scalars), dict[str, float]()
    for key, value in extra.values.items():
        is_number = type(value) in (int, float)
        if key not in scalars and (is_number or key in ROUTINES[op].vectors):
            raise extra.error(
                key, f"{op} can fix {' and '.join(scalars) or 'none of its ports'}{' only' * bool(scalars)}"
            )
        if key in scalars:
            if not is_number:
                raise extra.error(key, f"it must be a number, not {_shown(value)}")
            if not _holds(dtype, value):
                raise extra.error(key, f"{dtype} cannot hold {_shown(value)}")
            constants[key] = value
    return constants


def _holds(dtype: str, value: float) -> bool:
    if dtype == "float32":
        # Up to half a step past the largest float32 still rounds to it.
        return value == 0 or 2.0**-150 < abs(value) < 2.0**128 - 2.0**103
    return np.iinfo(dtype).min <= value <= np.iinfo(dtype).max and value == int(value)


def _end(connection: _Object, side: str, kernels: dict[str, Kernel]) -> End:
    entry = connection.inner(side, ("kernel", "parameter"))
    name, port = entry.get("kernel", str), entry.get("parameter", str)
    if name not in kernels:
        raise entry.error("kernel", f"there is no kernel {_shown(name)}")
    routine = kernels[name].routine
    wanted, others = (routine.outputs, routine.inputs) if side == "in" else (routine.inputs, routine.outputs)
    if port in others:
        roles = "'in' names the producer's output, and 'out' the consumer's input; are they swapped?"
        raise entry.error(
            "parameter", f"'{port}' is an {'in' if side == 'in' else 'out'}put of kernel '{name}': {roles}"
        )
    if port == "in_size_n" and routine.reduces:
        raise entry.error("parameter", f"'in_size_n' of kernel '{name}' comes from the data, and cannot be connected")
    if port not in wanted:
        raise entry.error("parameter", f"kernel '{name}' has no port {_shown(port)}; choose from {', '.join(wanted)}")
    return End(kernels[name], port)


def _connect(connection: _Object, kernels: dict[str, Kernel]) -> None:
    source, sink = _end(connection, "in", kernels), _end(connection, "out", kernels)
    consumer = f"'{sink.port}' of kernel '{sink.kernel.name}'"
    if sink.port in sink.kernel.constants:
        raise connection.error("out.parameter", f"{consumer} is already fixed by 'extra'")
    if sink.port in sink.kernel.sources:
        raise connection.error("out.parameter", f"{consumer} is already driven by {sink.origin}")
    if source.is_scalar != sink.is_scalar:
        takes, gives = ("a scalar" if end.is_scalar else "a vector" for end in (sink, source))
        raise connection.error("out.parameter", f"{consumer} takes {takes}, but {source} is {gives}")
    if source.dtype != sink.dtype and not source.is_index:
        raise sink.kernel.error(
            "type", f"it is {sink.dtype}, but {source}, which drives '{sink.port}', is {source.dtype}"
        )
    sink.kernel.sources[sink.port] = source


def _producers_first(kernels: list[Kernel]) -> list[Kernel]:
    producers = {kernel: [source.kernel for source in kernel.sources.values()] for kernel in kernels}
    try:
        return list(TopologicalSorter(producers).static_order())
    except CycleError as error:
        names = [kernel.name for kernel in error.args[1]]
        ring = " -> ".join(names if len(names) < 10 else [*names[:4], "...", *names[-4:]])
        raise SourceError(f"kernel '{names[0]}', key 'connections': it would wait for its own result: {ring}") from None
