"""`dfc report STAMPS.npz`"""

import numpy as np

from dfc.runtime.stamps import Measurement
from dfc.support.arrays import Array
from dfc.support.names import inert
from dfc.support.wording import counted, duration, rate
from dfc.tools.summary import decimal, titled


def stamps_summary(found: Measurement) -> str:
    def cycles(number: float) -> str:
        return f"{decimal(number)} cycles ({duration(number, found.clock_mhz)})"

    def spread(times: Array) -> str:
        return f"least {cycles(times.min())}, median {cycles(float(np.median(times)))}, most {cycles(times.max())}"

    def beside(modelled: int | None) -> str:
        return f"; modelled: {cycles(modelled)}" if modelled and not found.burst else ""

    source = f"{counted(found.burst, 'values')} every {cycles(found.period)}" if found.burst else "at full rate"
    lines = [("source", source)]
    if (latencies := found.latencies) is not None:
        lines += [
            ("latency", f"from the first input word: {spread(latencies)}"),
            ("", f"with the design idle: {cycles(latencies[0])}{beside(found.modelled_latency)}"),
        ]
    if (waits := found.latencies_from_source) is not None:
        lines.append(("", f"from the source's last value: {spread(waits)}"))
    if interval := found.interval:
        per_second = found.clock_mhz * 1e6 / interval
        values = f"; {rate(per_second * found.values)} values/s" if found.values else ""
        lines += [
            ("interval", f"{cycles(interval)}{beside(found.modelled_interval)}"),
            ("throughput", f"{rate(per_second)} invocations/s{values}"),
        ]
    else:
        lines.append(("throughput", "unknown: it takes at least two invocations"))
    if waits is not None:
        verdicts = {True: "keeps up", False: "CANNOT KEEP UP: it falls further behind", None: "too few bursts to tell"}
        lines.append(("verdict", verdicts[found.keeps_up]))
    heading = (
        f"Stamps of {counted(len(found.ends), 'invocations')} of a design for the {inert(found.device)}, "
        f"in cycles of {found.clock_mhz:g} MHz{f', to within {found.tick}' * (found.tick > 1)}:"
    )
    return f"{heading}\n{titled(lines)}"
