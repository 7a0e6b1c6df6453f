"""What each `dfc` command does."""

import sys
from argparse import Namespace
from functools import partial
from typing import Any

from dfc import api
from dfc.runtime.data import write_arrays
from dfc.runtime.manifest import REPORT
from dfc.runtime.vendor_reports import vendor_reports
from dfc.support.errors import DfcError, ProjectError
from dfc.support.wording import counted
from dfc.tools.files import blaming, check_destinations, read_tensors, write_stats
from dfc.tools.fixed_point import error_summary, saturation_summary
from dfc.tools.pace import pace_summary
from dfc.tools.progress import status
from dfc.tools.summary import front_table, summary, vendor_table
from dfc.tools.training_commands import network_options, training_options, training_summary
from dfc.tools.training_commands import train_command as train_command
from dfc.tools.verify_command import run_verify
from dfc.training.subnetworks import widened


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
        "sample_rate",
        "reloadable",
        "bits",
        "calibrate",
    )
    if len(dict(options.state)) < len(options.state):
        raise DfcError("--state names an input twice")
    return {name: getattr(options, name) for name in names} | {"state": dict(options.state)} | training_options(options)


def compile_command(options: Namespace) -> None:
    with status(f"reading {options.source}") as progress:
        design = api.compile(options.source, goal=options.goal, progress=progress, **_design_options(options))
        design.write(options.output)
    print(summary(design.report))
    if "fixed_point" in design.report:
        print(error_summary(design.report["fixed_point"]))
    if options.train:
        print(training_summary(design.reference))
    print(f"Wrote {options.output}")


def verify_command(options: Namespace) -> None:
    run_verify(options, _design_options(options) | {"goal": options.goal})


def run_command(options: Namespace) -> None:
    project = api.open_project(options.project)
    check_destinations([options.input, *options.params], options.output, options.stats)
    sizes, chosen = network_options(options, project)
    inputs = widened(read_tensors(options.input, project.manifest.inputs), project.manifest.inputs, sizes)
    with status("building the emulator") as progress, project.start() as session:
        for path in options.params:
            with blaming(path):
                session.load(api.read_params(path, project))
        session.load(chosen)
        with blaming(options.input):
            run = partial(session.run, layers=True) if options.layers else session.run
            outputs = run(inputs, lambda done, count: progress(f"invocation {done:,} of {count:,}"))
        stats, printed = session.stats, session.printed
    sys.stderr.write(printed)
    write_arrays(options.output, outputs)
    write_stats(options.stats, stats)
    if "saturation" in stats:
        print(saturation_summary(stats["saturation"]))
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
    if options.pace is not None:
        print(f"\n{pace_summary(project, options.pace)}")
        return
    report = None
    for report in vendor_reports(options.project, project.manifest, project.report):
        print(f"\n{vendor_table(report)}")
    if report is None:
        steps = "`make aiesim`" if project.manifest.target == "aie" else "`make csynth` or `make cosim`"
        print(f"No vendor report here yet. After {steps}, its figures are shown beside these.")
