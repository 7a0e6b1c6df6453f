"""movers.cpp: one dataflow kernel, whose stages are those of dfc_movers.h and dfc_probe.h."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dfc.lowering.board.banking import Routes
from dfc.lowering.board.movers import Mover, Movers, Tap
from dfc.lowering.weights import initialiser
from dfc.support.arrays import Array

_SHALLOW, _DEEP = 4, 32
_BURST, _OUTSTANDING = 64, 8
"""A burst of the widest rows is then AXI's limit, 4 KB."""


@dataclass(frozen=True)
class Dues:
    """What an input port's beats wait for at the pacer."""

    values: int
    """Of the source, in a record."""
    group: int
    table: Array
    """For each group of beats: the values that must have come."""


def _cells(mover: Mover, lanes: int, kind: str = "cells") -> str:
    return f"{kind}<uint{mover.cell_bits}_t, {lanes}>"


def _port(mover: Mover, tap: Tap) -> str:
    return f"{'to' if mover.inward else 'from'}_{tap.name}"


def _function(head: str, parameters: Sequence[str], body: Sequence[str]) -> str:
    lines = (line if line[:1] in ("#", "") else f"    {line}" for line in body)
    return "\n".join([f"{head}(", ",\n".join(f"    {each}" for each in parameters) + ") {", *lines, "}"])


class KernelPrinter:
    """With a `tick`, the data movers pass through a pacer and timestampers."""

    def __init__(self, movers: Movers, tick: int, dues: Mapping[str, Dues]) -> None:
        self.files: dict[str, str] = {}
        self._dues, self._parts, self._streams = dues, list[str](), list[str]()
        self._types: dict[str, str] = {}
        """What each stream carries."""
        probed = movers.data if tick else []
        ports = {
            _port(mover, tap): f"axis<{tap.lanes * mover.cell_bits}>" for mover in movers.all for tap in mover.taps
        }
        self._types |= ports
        stages = [self._stages(m, mover, m < len(probed)) for m, mover in enumerate(movers.all)]
        # Each stream is written by an earlier stage than reads it.
        groups = [calls for calls, mover in zip(stages, movers.all, strict=True) if mover.inward]
        groups += [[self._probe(probed, tick)]] if probed else []
        groups += [calls for calls, mover in zip(stages, movers.all, strict=True) if not mover.inward]
        groups += [self._stamps(m, mover) for m, mover in enumerate(probed)]
        parameters, pragmas = _interface(movers.all, len(probed))
        body = [*pragmas, *(f"#pragma HLS INTERFACE mode=axis port={port}" for port in ports), "#pragma HLS DATAFLOW"]
        body += self._streams + [line for calls in groups for line in ("", *(f"DFC_STAGE({c});" for c in calls))]
        top = _function('extern "C" void dfc_movers', parameters + list(map(self._parameter, ports)), body)
        notes = ["Each mover has its memory, and a count of records."]
        notes += [f"The host reorders memory{m}: the part has no room." for m, v in enumerate(movers.all) if v.on_host]
        head = "// One kernel that moves all of the design's data between memory and its ports. link.cfg joins them.\n"
        head += f'#include "dfc_{"probe" if probed else "movers"}.h"\n\nusing namespace mover;'
        self.files["movers.cpp"] = "\n\n".join([head, *self._parts, "".join(f"// {n}\n" for n in notes) + top + "\n"])

    def _stream(self, name: str, kind: str, depth: int) -> str:
        self._types[name] = kind
        self._streams.append(f'hls::stream<{kind}, {depth}> {name}("{name}");')
        return name

    def _parameter(self, stream: str) -> str:
        return f"hls::stream<{self._types[stream]}>& {stream}"

    def _stages(self, m: int, mover: Mover, probed: bool) -> list[str]:
        """The calls of one mover, in the direction of its data."""
        row, count = _cells(mover, mover.lanes), f"count{m}"

        def call(function: str, inner: str, outer: str) -> str:
            """`inner` is on the side of the memory."""
            return f"{function}({', '.join((inner, outer) if mover.inward else (outer, inner))}, {count})"

        rows = self._stream(f"rows{m}", row, _DEEP)
        calls = [call(f"{'read' if mover.inward else 'write'}_rows<{mover.rows}>", f"memory{m}", rows)]
        if mover.routes:
            self._routes(m, mover.routes)
            stored, rows = rows, self._stream(f"ordered{m}", row, _SHALLOW)
            calls.append(call(f"reorder<Routes{m}, {mover.rows}>", stored, rows))
        shares = [rows]
        if len(mover.taps) > 1:
            self._streams.append("// With room for two records at each port, the design may serve them in any order.")
            shares = [self._stream(f"rows_{tap.name}", row, max(2 * tap.rows, _SHALLOW)) for tap in mover.taps]
            name = f"{'split' if mover.inward else 'join'}{m}"
            calls.append(self._share(name, rows, shares, [tap.rows for tap in mover.taps], mover.inward, count))
        ends: list[str] = []
        for tap, share in zip(mover.taps, shares, strict=True):
            beats = _port(mover, tap)
            if probed:
                beats = self._stream(f"beats_{tap.name}", _cells(mover, tap.lanes), _SHALLOW)
                self._stream(f"stamps_{tap.name}", "stamp", _DEEP)
            ends.append(call(f"{'narrow' if mover.inward else 'widen'}<{tap.beats}, {tap.lanes}>", share, beats))
            if probed and mover.inward:
                ends.append(self._schedule(mover, tap, count))
        return calls + ends if mover.inward else ends + calls[::-1]

    def _routes(self, m: int, routes: Routes) -> None:
        lines = [f"struct Routes{m} {{"]
        for name, table in vars(routes).items():
            self.files[f"tables/{name}{m}.inc"] = "".join(f"{{{str(row)[1:-1]}}},\n" for row in table.tolist())
            bits, (rows, lanes) = next(bits for bits in (8, 16, 32) if table.max() < 1 << bits), table.shape
            lines += [
                f"    static int {name}(int row, int n) {{",
                "#pragma HLS INLINE",
                f"        static const uint{bits}_t table[{rows}][{lanes}] = {{",
                f'#include "tables/{name}{m}.inc"',
                "        };",
                "#pragma HLS ARRAY_PARTITION variable=table type=complete dim=2",
                "        return table[row][n];",
                "    }",
            ]
        self._parts.append("\n".join([*lines, "};"]))

    def _share(self, name: str, whole: str, parts: list[str], sizes: list[int], splits: bool, count: str) -> str:
        """Defines the stage that deals out the rows of each record, or collects them, and gives its call."""
        steps, first = [f"{self._types[whole]} value = {f'{whole}.read()' if splits else '{}'};"], 0
        for part, size in zip(parts, sizes, strict=True):
            mine = f"row == {first}" if size == 1 else f"row >= {first} && row < {first + size}"
            steps.append(f"if ({mine}) {f'{part}.write(value)' if splits else f'value = {part}.read()'};")
            first += size
        steps += [f"{whole}.write(value);"] * (not splits) + [f"wraps<{first}>(row);"]
        body = ["#pragma HLS INLINE off", "int row = 0;", f"for (int n = 0; n < count * {first}; ++n) {{"]
        body += ["#pragma HLS PIPELINE II=1 style=flp", *(f"    {step}" for step in steps), "}"]
        self._parts.append(
            _function(f"static void {name}", [*map(self._parameter, [whole, *parts]), "int count"], body)
        )
        return f"{name}({', '.join([whole, *parts, count])})"

    def _schedule(self, mover: Mover, tap: Tap, count: str) -> str:
        dues, table = self._dues[tap.name], f"dues_{tap.name}"
        self.files[f"tables/{table}.inc"] = initialiser(dues.table)
        self._parts.append(f'static const uint32_t {table}[{dues.table.size}] = {{\n#include "tables/{table}.inc"\n}};')
        paced = self._stream(f"paced_{tap.name}", _cells(mover, tap.lanes, "paced"), _SHALLOW)
        return f"schedule<{tap.beats}, {dues.values}, {dues.group}>({table}, beats_{tap.name}, {paced}, {count})"

    def _probe(self, movers: Sequence[Mover], tick: int) -> str:
        streams, stampers, steps = list[str](), list[str](), ["bool ready = true;", "busy = false;"]
        for m, mover in enumerate(movers):
            for tap in mover.taps:
                at, port = f"at_{tap.name}", _port(mover, tap)
                ends = [f"paced_{tap.name}", port] if mover.inward else [port, f"beats_{tap.name}"]
                streams += [*ends, f"stamps_{tap.name}"]
                stampers.append(f"Stamper<{tap.beats}, uint{mover.cell_bits}_t, {tap.lanes}> {at}(count{m});")
                if mover.inward:
                    steps += [
                        f"{at}.feed({', '.join(streams[-3:])}, pacer.now, pacer.given);",
                        f"ready &= {at}.ready();",
                    ]
                else:
                    steps.append(f"{at}.drain({', '.join(streams[-3:])}, pacer.now);")
                steps.append(f"busy |= {at}.busy();")
        steps += ["pacer.step(ready, burst, period);", "DFC_CYCLE;"]
        scalars = [*(f"count{m}" for m in range(len(movers))), "burst", "period"]
        body = ["#pragma HLS INLINE off", f"Pacer<{tick}> pacer;", *stampers, "for (bool busy = true; busy;) {"]
        body += ["#pragma HLS PIPELINE II=1 style=stp", *(f"    {step}" for step in steps), "}"]
        parameters = [*map(self._parameter, streams), *(f"int {name}" for name in scalars)]
        self._parts.append(_function("static void probe", parameters, body))
        return f"probe({', '.join(streams + scalars)})"

    def _stamps(self, m: int, mover: Mover) -> list[str]:
        ports, calls = [f"stamps_{tap.name}" for tap in mover.taps], list[str]()
        stamps = ports[0]
        if len(ports) > 1:
            stamps = self._stream(f"stamps{m}", "stamp", _SHALLOW)
            calls.append(self._share(f"join_stamps{m}", stamps, ports, [1] * len(ports), False, f"count{m}"))
        return [*calls, f"write_rows<{len(ports)}>({stamps}, times{m}, count{m})"]


def _interface(movers: Sequence[Mover], probed: int) -> tuple[list[str], list[str]]:
    """The arguments that the hosts set, in their order, and the pragmas for them."""
    parameters, memories = list[str](), dict[str, str]()
    for m, mover in enumerate(movers):
        parameters += [f"{'const ' * mover.inward}ap_uint<{mover.lanes * mover.cell_bits}>* memory{m}", f"int count{m}"]
        way = "read" if mover.inward else "write"
        memories[f"memory{m}"] = f" max_{way}_burst_length={_BURST} num_{way}_outstanding={_OUTSTANDING}"
    parameters += [f"ap_uint<128>* times{m}" for m in range(probed)] + ["int burst", "int period"] * bool(probed)
    memories |= {f"times{m}": "" for m in range(probed)}
    modes = [f"m_axi port={name} bundle=gmem_{name} offset=slave{more}" for name, more in memories.items()]
    modes += [f"s_axilite port={each.split()[-1]} bundle=control" for each in (*parameters, "return")]
    return parameters, [f"#pragma HLS INTERFACE mode={mode}" for mode in modes]
