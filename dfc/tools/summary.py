"""A design's figures, for people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dfc.runtime.vendor_reports import VendorReport
from dfc.support.wording import RESOURCE_NAMES, counted, duration, rate, share

if TYPE_CHECKING:
    from dfc.api import Point


def decimal(value: float) -> str:
    """To two places, without trailing zeros."""
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def titled(lines: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"  {title:<12}{text}" for title, text in lines)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """Columns of numbers, and a last column of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([*map(str.rjust, row[:-1], widths), row[-1]]).rstrip() for row in rows)


def summary(report: Mapping[str, Any]) -> str:
    clock, floor, capacity = report["clock_mhz"], report.get("floor"), report["capacity"]
    lines: dict[str, str] = {}
    for name in ("latency", "interval"):
        cycles = report[f"{name}_cycles"]
        distance = f"; {floor[f'{name}_ratio']:g} x the floor of {floor[f'{name}_cycles']:,}" if floor else ""
        lines[name] = f"{counted(cycles, 'cycles')} ({duration(cycles, clock)}){distance}"
    if "samples_per_second" in report:
        block = counted(report["samples_per_invocation"], "samples")
        lines["rate"] = f"{rate(report['samples_per_second'])} samples a second, at {block} an invocation"
    if "nominal_length" in report:
        lines["length"] = f"given at run time; the figures are for {report['nominal_length']:,} elements or rows"
    used = [
        counted(count, RESOURCE_NAMES.get(name) or name)
        + (f" ({share(count / capacity[name])})" if name in capacity else "")
        for name, count in report["resources"].items()
        if count
    ]
    limit = report["bottleneck"]
    source = next((task["source"] for task in report["tasks"] if task["name"] == limit["name"]), None)
    where = f"{'through ' * (limit['kind'] == 'recurrence')}{limit['name']}{f' ({source})' if source else ''}"
    lines["resources"] = ", ".join(used)
    lines["bottleneck"] = f"{limit['kind']} {where}, busy for {counted(limit['busy_cycles'], 'cycles')}"
    return f"{report['device']} at {clock:g} MHz. Modelled figures, not from a vendor tool:\n{titled(lines.items())}"


def vendor_table(report: VendorReport) -> str:
    def cell(value: float | None, absent: str) -> str:
        return absent if value is None else decimal(value)

    rows = [["vendor", "modelled", "model off by", ""]]
    for figure in report.figures:
        off = f"{figure.modelled / figure.vendor - 1:+.0%}" if figure.vendor and figure.modelled is not None else ""
        rows.append([cell(figure.vendor, "unknown"), cell(figure.modelled, "-"), off, figure.name])
    lines = [*_table(rows).splitlines(), report.note, *(f"warning: {warning}" for warning in report.warnings)]
    return "\n  ".join([f"Vendor figures, {report.basis} ({report.paths[0]}):", *lines])


def front_table(points: Sequence[Point]) -> str:
    names = [
        name
        for name in points[0].resources
        if name not in ("plio_in", "plio_out") and any(p.resources[name] for p in points)
    ]
    rows = [["latency", "interval", "area", *(RESOURCE_NAMES.get(name, name) for name in names), "options"]]
    for point in points:
        flags = " ".join(
            f"--{key.replace('_', '-')} {f'{value:g}' if isinstance(value, float) else value}"
            for key, value in point.options.items()
        )
        numbers = [point.latency_cycles, point.interval_cycles, *(point.resources[name] for name in names)]
        cells = [f"{number:,}" for number in numbers]
        rows.append([*cells[:2], f"{point.area:.1%}", *cells[2:], flags])
    return f"Modelled figures, in cycles:\n{_table(rows)}"
