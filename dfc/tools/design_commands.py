"""The commands that take a source: `compile`, `verify` and `explore`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dfc import api
from dfc.runtime.data import read_arrays
from dfc.support.arrays import Array
from dfc.support.errors import DfcError, ProjectError
from dfc.support.wording import counted
from dfc.tools.fixed_point import error_summary
from dfc.tools.progress import status
from dfc.tools.summary import front_table, summary
from dfc.tools.training_commands import training_options, training_summary
from dfc.verification import EXPECTED, INPUTS


def _api_options(options: Namespace) -> dict[str, Any]:
    if len(state := dict(options.state)) < len(options.state):
        raise DfcError("--state names an input twice")
    return {name: getattr(options, name) for name in options.api_options} | {"state": state} | training_options(options)


def _describe(design: api.Design) -> None:
    print(summary(design.report))
    if "fixed_point" in design.report:
        print(error_summary(design.report["fixed_point"]))
    if design.manifest.trains:
        print(training_summary(design.reference))


def compile_command(options: Namespace) -> None:
    with status(f"reading {options.source}") as progress:
        design = api.compile(options.source, progress=progress, **_api_options(options))
        design.write(options.output)
    _describe(design)
    print(f"Wrote {options.output}")


def _data(path: Path | None) -> Mapping[str, Array] | Array | None:
    arrays = None if path is None else read_arrays(path, "")
    return arrays and arrays.get("", arrays)


def verify_command(options: Namespace) -> None:
    given = _api_options(options)
    given.update(inputs=_data(options.input), expected=_data(options.expected), tolerance=options.tolerance)
    try:
        with status(f"reading {options.source}") as progress:
            result = api.verify(options.source, progress=progress, **given)
    except ProjectError as error:
        files = {INPUTS: str(options.input), EXPECTED: str(options.expected)}
        raise ProjectError(error.message, files.get(error.place or "", error.place)) from None
    _describe(result.design)
    invocations = counted(result.invocations, "invocations" if options.input else "random invocations")
    print(
        f"The emitted code matches the reference on {invocations}, to {result.tolerance:g} of each largest magnitude:"
    )
    for name, error in result.errors.items():
        print(f"  {name:<{max(11, *map(len, result.errors))}} {f'largest error {error:.2g}' if error else 'exact'}")
    if result.unchecked:
        print(f"Not checked: {counted(result.unchecked, 'elements')} for which the reference gives NaN")
    if options.output is not None:
        result.design.write(options.output)
        print(f"Wrote {options.output}")


def explore_command(options: Namespace) -> None:
    with status(f"reading {options.source}") as progress:
        points = api.explore(options.source, progress=progress, **_api_options(options))
    print(front_table(points))
