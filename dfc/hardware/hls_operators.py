"""What each Vitis HLS operator takes, by part family and clock. `docs/timing-model.md` gives the sources."""

from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import NamedTuple

from dfc.hardware.hls_integers import takes_dsp
from dfc.hardware.target import Target
from dfc.support.arrays import ceil_div

SLACK = 0.12
"""The share of a cycle that is left for logic after a core's last stage."""
_DSP_OPERANDS = 25, 18
_DSP_INPUT_NS = 1.02


@dataclass(frozen=True)
class Cost:
    cycles: float
    """From the operands to the next operator in a chain: a core's latency plus one, or a share of a cycle."""
    dsp: int = 0
    lut: int = 0
    ff: int = 0
    setup: float | None = None
    """If given, a registered operator needs only this share of its first cycle, and `cycles` counts from its start."""
    running_sum: int | None = None
    """The II of an accumulator made of this core alone, where reports show less than its stages imply."""


@dataclass(frozen=True)
class Delays:
    """In ns, as the scheduler of Vitis HLS reckons them."""

    select: float
    add: float
    wide_multiply: float
    lutram: float
    bram: float
    three_inputs: int = 2
    """The adder delays that a sum of three takes."""


# Cores, as (clock period in ns, cost), slowest clock first. A clock takes the first row that it satisfies.
_Cores = dict[str, tuple[tuple[float, Cost], ...]]
_VIRTEX: _Cores = {
    "add": ((10, Cost(4, 2, 214, 227)), (4.55, Cost(5, 2, 220, 205)), (3.33, Cost(7, 2, 198, 318))),
    "fabric_add": ((4, Cost(4, 0, 338, 168)), (3.33, Cost(5, 0, 338, 243, running_sum=4))),
    "mul": ((10, Cost(3, 3, 135, 128)), (3.33, Cost(4, 3, 78, 143))),
    "compare": ((3.33, Cost(2, 0, 70, 66)),),
    "div": ((10, Cost(9, 0, 800, 400)), (3.33, Cost(12, 0, 800, 760))),
    "sqrt": ((10, Cost(8, 0, 500, 300)), (3.33, Cost(12, 0, 500, 560))),
    "exp": ((10, Cost(9, 7, 928, 316)), (3.33, Cost(14, 7, 748, 316))),
    "log": ((10, Cost(13, 13, 700, 400)), (3.33, Cost(18, 13, 700, 600))),
    "convert": ((10, Cost(4, 0, 400, 170)), (3.33, Cost(6, 0, 400, 340))),
}
_VERSAL: _Cores = _VIRTEX | {
    "add": ((10, Cost(1, 1, 1, 32)), (4, Cost(2, 1, 1, 32))),
    "fabric_add": ((4, Cost(4, 0, 434, 168)),),
    "mul": ((10, Cost(1, 1, 1, 32)), (4, Cost(2, 1, 1, 32))),
    "div": ((4, Cost(11, 0, 800, 760)),),
    "exp": ((4, Cost(9, 1, 928, 294)),),
}
_ZYNQ_ULTRASCALE: _Cores = {name: rows[:1] for name, rows in _VIRTEX.items()} | {
    "add": ((10, Cost(4, 2, 214, 227)), (3.33, Cost(11, 2, 236, 369))),
    "fabric_add": ((10, Cost(4, 0, 434, 168)), (3.33, Cost(11, 0, 434, 369))),
    "mul": ((10, Cost(3, 3, 135, 128)), (3.33, Cost(7, 3, 123, 197))),
    "compare": ((10, Cost(2, 0, 70, 66)), (3.33, Cost(3, 0, 70, 66))),
    "div": ((10, Cost(9, 0, 800, 400)), (3.33, Cost(30, 0, 800, 1400))),
    "sqrt": ((10, Cost(8, 0, 500, 300)), (3.33, Cost(30, 0, 500, 900))),
}
_SERIES_7: _Cores = {
    "add": ((10, Cost(5, 2, 390, 205)),),
    "fabric_add": ((10, Cost(6, 0, 868, 168)),),
    "mul": ((10, Cost(4, 3, 321, 143)),),
    "compare": ((10, Cost(2, 0, 240, 66)),),
    "div": ((10, Cost(16, 0, 1600, 760)),),
    "sqrt": ((10, Cost(16, 0, 1000, 560)),),
    "exp": ((10, Cost(14, 7, 1856, 316)),),
    "log": ((10, Cost(20, 13, 1400, 400)),),
    "convert": ((10, Cost(6, 0, 800, 340)),),
}
_SLOW_ZYNQ_ULTRASCALE: _Cores = _SERIES_7 | {
    "add": ((10, Cost(5, 2, 206, 205)), *_ZYNQ_ULTRASCALE["add"][1:]),
    "fabric_add": ((10, Cost(5, 0, 434, 243)), *_ZYNQ_ULTRASCALE["fabric_add"][1:]),
    "mul": ((10, Cost(4, 3, 140, 143)), *_ZYNQ_ULTRASCALE["mul"][1:]),
    "compare": _ZYNQ_ULTRASCALE["compare"],
}
_ULTRASCALE_DELAYS = Delays(select=0.45, add=1.2, wide_multiply=3.88, lutram=1.35, bram=1.35, three_inputs=1)
_FAMILIES: dict[str, tuple[_Cores, Delays]] = {
    "virtexuplus": (_VIRTEX, _ULTRASCALE_DELAYS),
    "versal": (_VERSAL, _ULTRASCALE_DELAYS),
    "zynquplus": (_ZYNQ_ULTRASCALE, _ULTRASCALE_DELAYS),
    "zynquplus-1": (_SLOW_ZYNQ_ULTRASCALE, _ULTRASCALE_DELAYS),
    "zynq": (_SERIES_7, Delays(select=0.7, add=2.55, wide_multiply=13.8, lutram=2.32, bram=3.25)),
    "kintex7": (_SERIES_7, Delays(select=0.56, add=1.34, wide_multiply=13.8, lutram=1.14, bram=2.26)),
}
_CORE_OF = {"sub": "add", "to_int": "convert", "to_float": "convert"}
_SELECTING = ("max", "min", "if_less")


@dataclass(frozen=True)
class Operators:
    family: str
    """With a speed grade after it, where that grade has figures of its own."""
    period_ns: float
    uncertainty: float = 0.27
    """The share of the clock period that the tool keeps free."""
    dsp_latency: int = 3
    """Of an integer product that fits one DSP block."""

    @staticmethod
    def of(target: Target) -> "Operators":
        fpga = target.fpga
        graded = f"{fpga.family}-{fpga.part.split('-')[2][0]}"
        return Operators(graded if graded in _FAMILIES else fpga.family, 1000 / target.clock_mhz)

    @property
    def delays(self) -> Delays:
        return _FAMILIES[self.family][1]

    def share(self, ns: float) -> float:
        """A delay as a share of a cycle."""
        return ns / (self.period_ns * (1 - self.uncertainty))

    @property
    def logic(self) -> float:
        """One level of LUTs, such as a two-way select, as a share of a cycle."""
        return self.share(self.delays.select)

    @property
    def adder(self) -> float:
        """An integer adder or comparator, as a share of a cycle."""
        return self.share(self.delays.add)

    def access(self, storage: str) -> float:
        """The share of a cycle from an address to a RAM's clock edge, and again from that edge to its data."""
        return self.share(self.delays.bram if storage == "bram" else self.delays.lutram)

    def cost(self, function: str, fabric: bool = False, bits: int | tuple[int, ...] | None = None) -> Cost:
        """One lane of a float function, or with `bits` of an integer one: the width of all operands, or of each."""
        if bits is None:
            return _float_cost(self, function, fabric)
        return _integer_cost(self, function, (bits, bits) if isinstance(bits, int) else bits)

    def turnaround(self, function: str, fabric: bool, bits: int | None = None) -> int:
        """The cycles around an accumulator: the operator, and the select that restarts it."""
        cost = self.cost(function, fabric, bits)
        return cost.running_sum or max(whole_cycles(cost.cycles + self.logic), 1)


class Part(NamedTuple):
    """An operator that waits for some of a function's operands, and for the part before it."""

    function: str
    operands: slice
    bits: tuple[int, ...] | None


def parts_of(function: str, widths: tuple[int, ...] | None = None, result_bits: int = 32) -> list[Part]:
    """Of a float function, or of an integer one whose operands have these `widths`.

    A selection is a comparison and a multiplexer, and only the multiplexer waits for the choices.
    """
    if function != "if_less":
        return [Part(function, slice(None), widths)]
    if widths is None:  # this comparison takes whole cycles, through which its operands count as held
        return [Part("compare", slice(2), None), Part("choose", slice(None), (result_bits,))]
    return [Part("less", slice(2), widths[:2]), Part("choose", slice(2, None), (result_bits,))]


def whole_cycles(time: float) -> int:
    return ceil(time - SLACK - 1e-9)


@cache
def _float_cost(operators: Operators, function: str, fabric: bool) -> Cost:
    if function in ("neg", "abs"):
        return Cost(0, lut=1)
    if function == "times_sign":
        return Cost(operators.logic, lut=32)
    if function in _SELECTING:
        compare = operators.cost("compare")
        return Cost(compare.cycles + operators.logic, 0, compare.lut + 32, compare.ff)
    core = _CORE_OF.get(function, function)
    rows = _FAMILIES[operators.family][0]["fabric_add" if fabric and core == "add" else core]
    for period, cost in rows:
        if operators.period_ns >= period - 0.01:
            return cost
    # Faster than any report: the same logic, cut into more stages.
    period, cost = rows[-1]
    growth = period / operators.period_ns
    return Cost(ceil(cost.cycles * growth), cost.dsp, cost.lut, ceil(cost.ff * growth))


@cache
def _integer_cost(operators: Operators, function: str, widths: tuple[int, ...]) -> Cost:
    bits, logic = max(widths), operators.logic
    adder = operators.adder * max(bits / 32, 1)
    match function:
        case "mul":
            return _multiplier_cost(operators, bits, min(widths))
        case "bit_and" | "choose":
            return Cost(logic, lut=min(widths))
        case "shift_left" | "shift_right":
            levels = ceil_div(min(widths[1], 6), 2)
            return Cost(logic * levels, lut=widths[0] * levels * (1 + (function == "shift_left")))
        case "add" if len(widths) == 3:
            return Cost(adder * operators.delays.three_inputs, lut=bits * operators.delays.three_inputs)
        case _:
            selects = function in (*_SELECTING, "abs", "clip", "times_sign")
            return Cost(adder + logic * selects, lut=bits * (1 + selects))


def _multiplier_cost(operators: Operators, wider: int, narrower: int) -> Cost:
    if not takes_dsp(wider, narrower):
        return Cost(2 * operators.adder, lut=ceil_div(5 * wider * narrower, 8))
    if wider <= _DSP_OPERANDS[0] and narrower <= _DSP_OPERANDS[1]:
        return Cost(operators.dsp_latency, dsp=1, setup=operators.share(_DSP_INPUT_NS))
    blocks = ceil_div(wider, _DSP_OPERANDS[0]) * ceil_div(narrower, _DSP_OPERANDS[1])
    blocks = min(blocks, 3) if wider <= 32 else blocks
    delay = operators.share(operators.delays.wide_multiply) * max(wider / 32, 1)
    return Cost(delay, blocks, 21) if delay <= 1 else Cost(ceil(delay), blocks, 50, 165)
