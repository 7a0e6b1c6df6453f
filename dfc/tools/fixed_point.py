"""What the commands say about a fixed-point design."""

from collections.abc import Mapping
from typing import Any

from dfc.support.wording import counted


def error_summary(found: Mapping[str, Any]) -> str:
    lines = [f"{found['bits']}-bit fixed point against float32, on {counted(found['samples'], 'calibration samples')}:"]
    for error in found["errors"]:
        largest, size = error["largest_error"], error["largest_value"]
        share = f" ({largest / size:.2g} of its largest value)" if size else ""
        lines.append(f"  {error['output']}: largest error {largest:.3g}{share}, RMS {error['rms_error']:.3g}")
    return "\n".join(lines)


def saturation_summary(saturation: Mapping[str, Mapping[str, int]]) -> str:
    lines = [
        f"  {name}: {counts['saturated']:,} of {counted(counts['values'], 'values')}"
        for name, counts in saturation.items()
        if counts["saturated"]
    ]
    return "\n".join(["These tensors saturated:", *lines]) if lines else "No tensor saturated."
