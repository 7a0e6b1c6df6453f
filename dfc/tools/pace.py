"""`dfc report --pace`"""

import re

from dfc.runtime.project import Project
from dfc.support.errors import DfcError
from dfc.support.wording import counted, duration, rate
from dfc.tools.summary import decimal, titled

_PACE = re.compile(r"(\d{1,18})/(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+) ?(ns|us|µs|ms|)", re.ASCII)
_MICROSECONDS = {"ns": 1e-3, "us": 1, "µs": 1, "ms": 1e3}


def _parsed(text: str, clock_mhz: float) -> tuple[int, float]:
    """The burst in values, and the period in cycles."""
    found = _PACE.fullmatch(text.strip())
    if found is None:
        form = "BURST/PERIOD, in values and in cycles or a time, such as 4/459 or 4/367ns"
        raise DfcError(f"--pace takes {form}, not {text!r}")
    burst, period, unit = found.groups()
    return int(burst), round(float(period) * (_MICROSECONDS[unit] * clock_mhz if unit else 1), 9)


def pace_summary(project: Project, text: str) -> str:
    clock = project.report["clock_mhz"]
    burst, period = _parsed(text, clock)
    pace = project.pace(burst, period)

    def cycles(least: float, most: float | None = None) -> str:
        ends = sorted({least, most or least})
        numbers = " to ".join(map(decimal, ends))
        return f"{numbers} cycles ({' to '.join(duration(end, clock) for end in ends)})"

    shown, which = (slice(None), "an") if pace.keeps_up else (slice(1), "the first")
    last, first = pace.latencies[shown], pace.latencies_from_first[shown]
    per_second = clock * 1e6 / max(pace.offered_interval, pace.interval)
    lines = {
        "source": f"an invocation of {counted(pace.values, 'values')} every {cycles(pace.offered_interval)}",
        "latency": f"{cycles(last.min(), last.max())} from {which} invocation's last value",
        "": f"{cycles(first.min(), first.max())} from its first",
        "throughput": f"{rate(per_second)} invocations/s; {rate(per_second * pace.values)} values/s",
    }
    if pace.keeps_up:
        load = f"{pace.interval / pace.offered_interval:.1%} of the rate that it can take"
        lines["verdict"] = f"keeps up, at {load}; the source must hold up to {counted(pace.waiting, 'values')}"
    else:
        shortest = cycles(-(-pace.interval * burst * 100 // pace.values) / 100)
        lag, allowed = cycles(pace.interval - pace.offered_interval), counted(int(pace.offered_interval), "cycles")
        lines["verdict"] = f"CANNOT KEEP UP: each invocation falls {lag} further behind"
        lines["remedy"] = f"a period of at least {shortest}, or a design whose interval is at most {allowed}"
    heading = f"With {counted(burst, 'values')} every {cycles(period)}. Modelled figures:"
    return f"{heading}\n{titled(lines.items())}"
