"""What to compile for: the device, the goal and the limits."""

import re
from dataclasses import dataclass, field, fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any, cast

from dfc.hardware.devices import AIE_ARRAYS, FPGAS, AieArray, Fpga
from dfc.hardware.part_file import SUFFIX, checked_part, read_part
from dfc.support.errors import DfcError

DEVICES = {"aie": tuple(AIE_ARRAYS), "hls": tuple(FPGAS)}
GOALS = ("latency", "throughput", "area")
_ONLY_FOR = {"clock": "hls", "max_dsp": "hls", "max_utilisation": "hls", "max_tiles": "aie", "vitis": "aie"}
_FIRST_VITIS = "2022.2"
_CLOCK_RANGE = (1, 500)
_LARGEST_LIMIT = (1 << 63) - 1


@dataclass(frozen=True)
class Target:
    kind: str
    device: str
    goal: str = "latency"
    clock: float | None = None
    max_tiles: int | None = None
    max_dsp: int | None = None
    max_interval: int | None = None
    max_utilisation: int | None = None
    vitis: str | None = None
    part: Fpga | None = None
    """A part of the user's own, which `device` then only names."""
    part_file: str | None = field(default=None, compare=False)

    @staticmethod
    def of(**options: Any) -> "Target":
        """A checked target. An option that is None takes its default."""
        given = {key: value for key, value in options.items() if value is not None}
        kind = _choice("target", given.get("kind"), tuple(DEVICES))
        given |= _device(kind, given.get("device", DEVICES[kind][0]), given.get("part"))
        _choice("goal", given.setdefault("goal", GOALS[0]), GOALS)
        for key, value in given.items():
            flag = "--" + key.replace("_", "-")
            if key not in {field.name for field in fields(Target)}:
                raise DfcError(f"unknown option {flag}")
            if _ONLY_FOR.get(key, kind) != kind:
                raise DfcError(f"{flag} applies only to --target {_ONLY_FOR[key]}")
            if key.startswith("max_") and not (isinstance(value, int) and value >= (key != "max_dsp")):
                raise DfcError(f"{flag} must be a positive whole number, not {value}")
            if key.startswith("max_") and value > _LARGEST_LIMIT:
                raise DfcError(f"{flag} cannot be over {_LARGEST_LIMIT:,}")
        if given.get("max_utilisation", 0) > 100:
            raise DfcError("--max-utilisation is a percentage, and cannot be over 100")
        if "clock" in given:
            low, high = _CLOCK_RANGE
            if not (isinstance(given["clock"], int | float) and low <= given["clock"] <= high):
                raise DfcError(f"--clock must be from {low} to {high} MHz, not {given['clock']}")
            given["clock"] = float(given["clock"])
        if "vitis" in given:
            given["vitis"] = _release(str(given["vitis"]), given["device"])
        return Target(**given)

    @property
    def options(self) -> dict[str, Any]:
        """The options of `dfc compile` that give this target, other than its kind."""
        chosen = vars(self) | {"device": self.part_file or self.device, "kind": None, "part": None, "part_file": None}
        return {key: value for key, value in chosen.items() if value is not None}

    @property
    def fpga(self) -> Fpga:
        return self.part or FPGAS[self.device]

    @property
    def array(self) -> AieArray:
        return AIE_ARRAYS[self.device]

    @property
    def release(self) -> str:
        """The Vitis release whose spelling an AI Engine project takes."""
        return self.vitis or self.array.vitis

    @property
    def platform(self) -> str:
        return self.array.platform.format(release=self.release.replace(".", ""))

    @property
    def clock_mhz(self) -> float:
        return self.array.clock_mhz if self.kind == "aie" else self.clock or 100.0

    @property
    def capacity(self) -> dict[str, int]:
        """What the device has of each resource that counts as area."""
        if self.kind == "aie":
            return {"tiles": self.array.tiles}
        return {name: getattr(self.fpga, name) for name in ("dsp", "bram18", "uram", "lut", "ff")}

    @property
    def budget(self) -> dict[str, int]:
        """What a design may use of each resource."""
        share = 100 if self.kind == "aie" else self.max_utilisation or 80
        budget = {name: total * share // 100 for name, total in self.capacity.items()}
        for name, limit in (("tiles", self.max_tiles), ("dsp", self.max_dsp)):
            if limit is not None:
                budget[name] = min(budget[name], limit)
        return budget


def options_of_platform(platform: str) -> dict[str, str] | None:
    """The `device` and `vitis` that the name of a Vitis platform stands for, if it is one of ours."""
    for device, array in AIE_ARRAYS.items():
        if found := re.fullmatch(array.platform.format(release=r"(20[0-9]{2})([12])"), platform):
            return {"device": device, "vitis": ".".join(found.groups())}
    return None


def _device(kind: str, device: Any, part: Any) -> dict[str, Any]:
    """A device is named, or described by a file, or by a table in the IR."""
    device = fspath(cast("PathLike[str]", device)) if isinstance(device, PathLike) else device
    file = device if str(device).lower().endswith(SUFFIX) else None
    if file is None and part is None:
        return {"device": _choice("device", device, DEVICES[kind])}
    if kind != "hls":
        raise DfcError("a part of your own applies only to --target hls")
    if file is None and not isinstance(part, dict):
        raise DfcError("`part` must be a table")
    fpga = read_part(Path(file)) if file else checked_part(cast("dict[str, Any]", part))
    return {"device": fpga.part.partition("-")[0], "part": fpga, "part_file": file}


def _release(text: str, device: str) -> str:
    if not re.fullmatch(r"20[0-9]{2}\.[12]", text) or text < _FIRST_VITIS:
        raise DfcError(f"--vitis takes a release from {_FIRST_VITIS} on, such as 2024.1, not {text!r}")
    last = AIE_ARRAYS[device].last_vitis
    if last is not None and text > last:
        raise DfcError(f"the last Vitis release for the {device} is {last}, not {text}")
    return text


def _choice(what: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise DfcError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
    return value
