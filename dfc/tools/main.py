"""The `dfc` command's arguments. Heavy imports wait until a command runs."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dfc.tools import training_arguments
from dfc.tools.design_arguments import add_design_options
from dfc.tools.guard import Version, guarded

_MODULES = {
    "compile": "design",
    "verify": "design",
    "explore": "design",
    "run": "project",
    "report": "project",
    "train": "training",
}
"""Only the commands that compile pay for importing the compiler."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dfc", description="A dataflow compiler for AMD AI Engines and Vitis HLS.")
    parser.add_argument("--version", action=Version)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    compile_ = command("compile", "write a project for a model")
    add_design_options(compile_)
    compile_.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the project's folder")

    verify = command("verify", "compile, run the emitted code, and compare it with the reference")
    add_design_options(verify)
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

    add_design_options(command("explore", "print the trade-off between latency, interval and area"), goal=False)
    report = command("report", "show a project's modelled figures, and any that Vitis measured")
    report.add_argument("project", type=Path, metavar="DIR", help="a project; or an .npz file of stamps from a board")
    report.add_argument(
        "--pace", metavar="BURST/PERIOD", help="model a source of BURST values every PERIOD: 4/459, 4/367ns"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    module = f"dfc.tools.{_MODULES[options.command]}_commands"
    return guarded(lambda: getattr(import_module(module), f"{options.command}_command")(options))
