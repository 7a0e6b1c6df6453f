"""Figures, as people read them."""

RESOURCE_NAMES = {
    "plio_in": "input ports",
    "plio_out": "output ports",
    "dsp": "DSP",
    "bram18": "BRAM18",
    "uram": "URAM",
    "lut": "LUT",
    "ff": "FF",
}


def duration(cycles: float, clock_mhz: float) -> str:
    nanoseconds = 1000 * cycles / clock_mhz
    unit, scale = ("ns", 1) if nanoseconds < 999.5 else ("us", 1e3) if nanoseconds < 999.5e3 else ("ms", 1e6)
    return f"{nanoseconds / scale:.3g} {unit}"


def rate(per_second: float) -> str:
    """With an SI prefix, such as `1.25 G`."""
    prefix, scale = next((p, s) for p, s in (("G", 1e9), ("M", 1e6), ("k", 1e3), ("", 1)) if per_second >= s or not p)
    return f"{per_second / scale:.4g} {prefix}".rstrip()


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def share(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.01 or not fraction else "<1%"
