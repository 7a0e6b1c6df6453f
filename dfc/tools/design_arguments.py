"""The arguments that `compile`, `verify` and `explore` share."""

import argparse
from pathlib import Path
from typing import Any

from dfc.hardware.target import DEVICES, GOALS
from dfc.tools import training_arguments


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form IN=OUT")
    return name, value


def add_design_options(parser: argparse.ArgumentParser, goal: bool = True) -> None:
    """`api_options` lists those that go to the API under their own names."""
    names: list[str] = []

    def add(flag: str, **settings: Any) -> None:
        names.append(parser.add_argument(flag, **settings).dest)

    parser.add_argument("source", type=Path, metavar="SOURCE", help="an .onnx, .dfc, AIEBLAS .json or .mlir file")
    add("--target", required=True, choices=tuple(DEVICES), help="AI Engine graph, or Vitis HLS")
    devices = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in DEVICES.items())
    add("--device", metavar="NAME", help=f"{devices} (default: the first); or, for hls, a .toml file of your own")
    add("--vitis", metavar="RELEASE", help="aie: the release to write for (default: 2023.2; for the vck5000, 2022.2)")
    add("--clock", type=float, metavar="MHZ", help="hls only (default: 100)")
    if goal:
        add("--goal", choices=GOALS, help="what to optimise (default: latency; with --sample-rate, area)")
    add("--max-tiles", type=int, metavar="N", help="aie: tiles whose core or memory is used")
    add("--max-dsp", type=int, metavar="N", help="hls: DSP blocks")
    add("--max-utilisation", type=int, metavar="PERCENT", help="hls: share of each resource (default: 80)")
    add("--max-interval", type=int, metavar="CYCLES", help="cycles between invocations")
    add("--sample-rate", type=float, metavar="HZ", help="keep up with this many samples a second, such as 200e6")
    add("--reloadable", action="store_true", help="let the host replace ONNX weights at run time")
    add(
        "--state",
        type=_pair,
        action="append",
        default=[],
        metavar="IN=OUT",
        help="keep input IN on the chip, fed by OUT",
    )
    add("--bits", type=int, metavar="N", help="hls: compute in fixed point, with tensors of this width")
    add("--calibrate", type=Path, metavar="SAMPLES.npz", help="typical inputs, which give --bits its ranges")
    add("--instrument", action="store_true", help="add a pacer and timestampers to the data movers")
    parser.set_defaults(api_options=names)
    training_arguments.add_design_options(parser)
