"""The commands that take a project: `run` and `report`."""

import sys
from argparse import Namespace

from dfc.projects import open_project, read_params
from dfc.runtime.data import invocations_in, write_arrays
from dfc.runtime.manifest import REPORT
from dfc.runtime.stamps import read_stamps
from dfc.runtime.vendor_reports import vendor_reports
from dfc.support.errors import ProjectError, in_place
from dfc.support.wording import counted
from dfc.tools.files import check_destinations, read_tensors, write_stats
from dfc.tools.fixed_point import saturation_summary
from dfc.tools.pace import pace_summary
from dfc.tools.progress import status
from dfc.tools.stamps import stamps_summary
from dfc.tools.summary import summary, vendor_table
from dfc.tools.training_commands import network_options
from dfc.training.subnetworks import widened


def run_command(options: Namespace) -> None:
    project = open_project(options.project)
    check_destinations([options.input, *options.params], options.output, options.stats)
    sizes, chosen = network_options(options, project)
    inputs = widened(read_tensors(options.input, project.manifest.inputs), project.manifest.inputs, sizes)
    with status("building the emulator") as progress, project.start(invocations_in(inputs)) as session:
        for path in options.params:
            with in_place(path):
                session.load(read_params(path, project))
        session.load(chosen)
        with in_place(options.input):
            outputs = session.run(inputs, lambda n, of: progress(f"invocation {n:,} of {of:,}"), layers=options.layers)
        stats, printed = session.stats, session.printed
    sys.stderr.write(printed)
    write_arrays(options.output, outputs)
    write_stats(options.stats, stats)
    if "saturation" in stats:
        print(saturation_summary(stats["saturation"]))
    print(f"Emulated {counted(stats['invocations'], 'invocations')}; wrote {options.output}")


def report_command(options: Namespace) -> None:
    if options.project.suffix.lower() == ".npz" and not options.project.is_dir():
        if options.pace is not None:
            raise ProjectError("--pace is for a project; stamps carry their own", str(options.project))
        print(stamps_summary(read_stamps(options.project)))
        return
    project = open_project(options.project)
    try:
        print(summary(project.report))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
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
