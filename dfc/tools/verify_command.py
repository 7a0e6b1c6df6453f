"""`dfc verify`"""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dfc import api
from dfc.runtime.data import read_arrays
from dfc.support.arrays import Array
from dfc.support.wording import counted
from dfc.tools.progress import status
from dfc.tools.summary import summary


def _data(path: Path | None) -> Mapping[str, Array] | Array | None:
    """Read before the compile, so that a bad file is refused at once."""
    arrays = None if path is None else read_arrays(path, "")
    return arrays and arrays.get("", arrays)


def run_verify(options: Namespace, design_options: dict[str, Any]) -> None:
    data = {"inputs": _data(options.input), "expected": _data(options.expected)}
    with status(f"reading {options.source}") as progress:
        result = api.verify(options.source, tolerance=options.tolerance, progress=progress, **data, **design_options)
    print(summary(result.design.report))
    invocations = counted(result.invocations, "invocations" if options.input else "random invocations")
    print(f"The emitted code matches the reference on {invocations}:")
    for name, error in result.errors.items():
        closeness = f"largest error {error:.2g} of its largest magnitude; {result.tolerance:g} is allowed"
        print(f"  {name:<11} {closeness if error else 'exact'}")
    if result.unchecked:
        print(f"Not checked: {counted(result.unchecked, 'elements')} for which the reference gives NaN")
    if options.output is not None:
        result.design.write(options.output)
        print(f"Wrote {options.output}")
