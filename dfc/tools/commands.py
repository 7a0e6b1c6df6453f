"""What each `dfc` command does."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from dfc import api
from dfc.runtime.data import read_arrays, write_arrays
from dfc.runtime.folder import write_file
from dfc.runtime.manifest import REPORT
from dfc.runtime.vendor_reports import vendor_reports
from dfc.support.errors import DfcError, ProjectError
from dfc.tools.progress import status
from dfc.tools.summary import counted, front_table, summary, vendor_table
from dfc.tools.training_commands import training_options, training_summary


def _design_options(options: Namespace) -> dict[str, Any]:
    names = (
        "target",
        "device",
        "vitis",
        "clock",
        "max_tiles",
        "max_dsp",
        "max_utilisation",
        "max_interval",
        "reloadable",
    )
    if len(dict(options.state)) < len(options.state):
        raise DfcError("--state names an input twice")
    return {name: getattr(options, name) for name in names} | {"state": dict(options.state)} | training_options(options)


def compile_command(options: Namespace) -> None:
    with status(f"reading {options.source}") as progress:
        design = api.compile(options.source, goal=options.goal, progress=progress, **_design_options(options))
        design.write(options.output)
    print(summary(design.report))
    if options.train:
        print(training_summary(design.reference))
    print(f"Wrote {options.output}")


def run_command(options: Namespace) -> None:
    project = api.open_project(options.project)
    read: list[Path] = [options.input, *options.params]
    written: list[Path] = [options.output, *filter(None, [options.stats])]
    for n, path in enumerate(written):
        if any(path.resolve() == other.resolve() for other in read + written[:n]):
            raise ProjectError("this run would overwrite a file that it also reads or writes", str(path))
    tensors = project.manifest.inputs
    inputs = read_arrays(options.input, tensors[0].name if len(tensors) == 1 else None)
    with status("building the emulator") as progress, project.start() as session:
        path = options.input
        try:
            for path in options.params:
                session.load(api.read_params(path, project))
            path = options.input
            outputs = session.run(inputs, lambda done, count: progress(f"invocation {done:,} of {count:,}"))
        except ProjectError as error:
            raise ProjectError(error.message, error.place or str(path)) from None
        stats, printed = session.stats, session.printed
    sys.stderr.write(printed)
    write_arrays(options.output, outputs)
    if options.stats is not None:
        write_file(options.stats, f"{json.dumps(stats, indent=2)}\n".encode())
    print(f"Emulated {counted(stats['invocations'], 'invocations')}; wrote {options.output}")


def explore_command(options: Namespace) -> None:
    with status(f"reading {options.source}") as progress:
        points = api.explore(options.source, progress=progress, **_design_options(options))
    print(front_table(points))


def report_command(options: Namespace) -> None:
    project = api.open_project(options.project)
    try:
        print(summary(project.report))
    except (LookupError, TypeError, ValueError, AttributeError):
        raise ProjectError("damaged; compile the project again", str(options.project / REPORT)) from None
    report = None
    for report in vendor_reports(options.project, project.manifest, project.report):
        print(f"\n{vendor_table(report)}")
    if report is None:
        steps = "`make aiesim`" if project.manifest.target == "aie" else "`make csynth` or `make cosim`"
        print(f"No vendor report here yet. After {steps}, its figures are shown beside these.")
