"""The `dfc` command's arguments. Heavy imports wait until a command runs."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dfc.hardware.target import DEVICES, GOALS
from dfc.tools import training_arguments
from dfc.tools.guard import Version, guarded


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form IN=OUT")
    return name, value


def _add_design_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="an .onnx, .dfc or .mlir file")
    add("--target", required=True, choices=tuple(DEVICES), help="AI Engine graph, or Vitis HLS")
    devices = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in DEVICES.items())
    add("--device", metavar="NAME", help=f"{devices} (default: the first); or, for hls, a .toml file of your own")
    add("--vitis", metavar="RELEASE", help="aie: the release to write for (default: 2023.2; for the vck5000, 2022.2)")
    add("--clock", type=float, metavar="MHZ", help="hls only (default: 100)")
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
    training_arguments.add_design_options(parser)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dfc", description="A dataflow compiler for AMD AI Engines and Vitis HLS.")
    parser.add_argument("--version", action=Version)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    compile_ = command("compile", "write a project for a model")
    _add_design_options(compile_)
    compile_.add_argument("--goal", choices=GOALS, help="what to optimise (default: latency; with --sample-rate, area)")
    compile_.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the project's folder")

    verify = command("verify", "compile, run the emitted code, and compare it with the reference")
    _add_design_options(verify)
    verify.add_argument("--goal", choices=GOALS, help="what to optimise (default: latency; with --sample-rate, area)")
    verify.add_argument("--input", type=Path, metavar="IN.npz", help="one array for each input (default: random)")
    verify.add_argument("--expected", type=Path, metavar="OUT.npz", help="your own results, to check the reference")
    verify.add_argument(
        "--tolerance", type=float, metavar="SHARE", help="of an output's largest magnitude (default: 1e-4)"
    )
    verify.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the project if it passes")

    run = command("run", "run a project's sources in the emulator")
    run.add_argument("project", type=Path, metavar="DIR")
    run.add_argument("--input", type=Path, required=True, metavar="IN.npz", help="one array for each input")
    run.add_argument("--output", type=Path, required=True, metavar="OUT.npz")
    run.add_argument(
        "--params", type=Path, action="append", default=[], metavar="FILE", help="new weights, .npz or .onnx"
    )
    run.add_argument("--stats", type=Path, metavar="STATS.json", help="count transfers and vector instructions")
    training_arguments.add_run_options(run)

    training_arguments.add_train_options(command("train", "train a project's sources in the emulator"))

    _add_design_options(command("explore", "print the trade-off between latency, interval and area"))
    report = command("report", "show a project's modelled figures, and any that Vitis measured")
    report.add_argument("project", type=Path, metavar="DIR")
    report.add_argument(
        "--pace", metavar="BURST/PERIOD", help="model a source of BURST values every PERIOD: 4/459, 4/367ns"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    return guarded(lambda: getattr(import_module("dfc.tools.commands"), f"{options.command}_command")(options))
