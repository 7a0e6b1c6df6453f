"""An FPGA part that the user describes."""

import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from dfc.hardware.devices import FPGAS, Fpga
from dfc.support.errors import DfcError

SUFFIX = ".toml"
FAMILIES = tuple(sorted({"kintex7", *(fpga.family for fpga in FPGAS.values())}))
"""Those whose operators the timing model knows."""
# The name goes into Tcl unquoted, and the timing model reads the speed grade from it.
_PART = re.compile(r"[A-Za-z0-9_]{1,32}(-[A-Za-z0-9]{1,16}){2,4}")
_MOST = 10**9


def read_part(path: Path) -> Fpga:
    import tomllib

    try:
        return checked_part(tomllib.loads(path.read_bytes().decode("utf-8-sig")))
    except OSError as error:
        raise DfcError(f"cannot read it: {error.strerror}", str(path)) from None
    except (ValueError, RecursionError) as error:
        raise DfcError(f"not TOML: {error}", str(path)) from None
    except DfcError as error:
        raise DfcError(error.message, str(path)) from None


def checked_part(given: Mapping[str, Any]) -> Fpga:
    keys, values = [field.name for field in fields(Fpga)], {"uram": 0, **given}
    problems = [f"unknown key {key!r}" for key in values if key not in keys]
    if problems := problems or [f"'{key}' is missing" for key in keys if key not in values]:
        raise DfcError(f"{problems[0]}; a part has {', '.join(keys)}")
    part, family = values.pop("part"), values.pop("family")
    if not isinstance(part, str) or not _PART.fullmatch(part):
        raise DfcError(f"'part' must be device-package-speed, such as \"xc7k325t-ffg900-2\", not {part!r}")
    if family not in FAMILIES:
        raise DfcError(f"unknown family {family!r}; choose from {', '.join(FAMILIES)}")
    for key, count in values.items():
        least = int(key != "uram")
        if type(count) is not int or not least <= count <= _MOST:
            raise DfcError(f"'{key}' must be a whole number from {least} to {_MOST:,}, not {count!r}")
    return Fpga(part, family, **values)
