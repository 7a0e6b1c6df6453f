"""The `dfc-opt` command's arguments, which follow xDSL's conventions."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dfc.tools.guard import Version, guarded

SEPARATOR = "// -----"


def _parser() -> argparse.ArgumentParser:
    from dfc.passes import PASSES, PIPELINES

    parser = argparse.ArgumentParser(prog="dfc-opt", description="Run passes on dfc's IR.")
    add = parser.add_argument
    add(
        "input",
        nargs="?",
        default="-",
        metavar="FILE",
        help=".mlir, .onnx, .dfc or .json (default: IR on standard input)",
    )
    add(
        "-p",
        "--passes",
        default="",
        help=f"a list of {', '.join([*PIPELINES, *PASSES])}; options go in braces",
    )
    add(
        "-t",
        "--target",
        choices=("mlir", "cpp", "report"),
        default="mlir",
        help="print IR, the C++ sources, or report.json",
    )
    add("-o", "--output-file", type=Path, metavar="FILE")
    add("--print-between-passes", action="store_true", help="print the IR after each pass")
    add("--time-passes", action="store_true", help="print each pass's time on standard error")
    add("--print-op-generic", action="store_true", help="print ops in the generic format")
    add("--print-debuginfo", action="store_true", help="print each op's location")
    add("--split-input-file", action="store_true", help=f"treat the parts between '{SEPARATOR}' separately")
    add(
        "--verify-diagnostics",
        "--parsing-diagnostics",
        action="store_true",
        help="print errors as output, and exit with 0",
    )
    add("-v", "--version", action=Version)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    def work() -> None:
        options = _parser().parse_args(arguments)
        import_module("dfc.tools.opt_command").run(options)

    return guarded(work)
