"""What the commands do about training."""

from __future__ import annotations

from argparse import Namespace
from math import prod
from typing import TYPE_CHECKING, Any

from dfc.projects import open_project, read_params
from dfc.runtime.data import checked_params
from dfc.runtime.project import Project
from dfc.support.arrays import Array
from dfc.support.errors import DfcError, ProjectError, in_place
from dfc.support.training import SOURCE_MODEL, is_choice
from dfc.support.wording import counted
from dfc.tools.files import check_destinations, read_tensors, write_stats
from dfc.tools.progress import bar
from dfc.tools.summary import titled
from dfc.training import descent
from dfc.training.options import Training
from dfc.training.subnetworks import subnetwork

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


def training_options(options: Namespace) -> dict[str, Any]:
    for name in ("loss", "freeze", "fit", "no_masks", "layers"):
        if getattr(options, name) and not options.train:
            raise DfcError(f"--{name.replace('_', '-')} needs --train")
    chosen = Training(freeze=options.freeze, fit=options.fit, masks=not options.no_masks, layers=options.layers)
    return {"train": options.train and chosen, "loss": options.loss}


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + f" and {len(names) - 12} more" * (len(names) > 12)


def training_summary(module: ModuleOp) -> str:
    """What is trained, and the names that `dfc train` takes."""
    from dfc.dialects import la
    from dfc.dialects.common import ops_in, shape_of
    from dfc.dialects.la.training import is_stored

    block = module.body.block
    params = [op for op in ops_in(block, la.ParamOp) if not is_choice(op.port.data)]
    trained = list(filter(is_stored, params))
    count = counted(sum(prod(shape_of(op.result)) for op in trained), "numbers")
    lines = {
        "trained": f"{_listed([op.port.data for op in trained])} ({count})",
        "frozen": _listed([op.port.data for op in params if not is_stored(op)]),
        "labels": _listed([op.port.data for op in ops_in(block, la.InputOp) if op.role]),
        "layers": _listed(
            [f"{op.port.data} {list(shape_of(op.value))}" for op in ops_in(block, la.OutputOp) if op.role]
        ),
    }
    return titled((title, text) for title, text in lines.items() if text)


def network_options(options: Namespace, project: Project) -> tuple[dict[str, int], dict[str, Array]]:
    """The sizes that were asked for, and the params that choose that network."""
    sizes = dict(options.size)
    if len(sizes) < len(options.size):
        raise DfcError("--size names a tensor twice")
    with in_place(options.project):
        if getattr(options, "layers", False) and not project.manifest.layers:
            raise ProjectError("this design exports no hidden layers; compile it with --train --layers")
        return sizes, subnetwork(project, sizes, options.bypass) if sizes or options.bypass else {}


def _starting_params(options: Namespace, project: Project) -> dict[str, Array]:
    params: dict[str, Array] = {}
    for path in options.params:
        with in_place(path):
            params |= checked_params(read_params(path, project), project.manifest.params)
    return params


def train_command(options: Namespace) -> None:
    project = open_project(options.project)
    with in_place(options.project):
        descent.check_trains(project)
    descent.check_destination(project, options.output)
    data = [options.input, options.labels, options.project / SOURCE_MODEL]
    check_destinations(data, options.output, options.stats)  # a run may replace the weights that it started from
    check_destinations(options.params, options.stats)
    sizes, chosen = network_options(options, project)
    with in_place(options.input):
        inputs = descent.checked_inputs(project, read_tensors(options.input, project.manifest.inputs), sizes)
    with in_place(options.labels):
        labels = descent.checked_labels(project, read_tensors(options.labels, project.manifest.labels), sizes)
    params, epochs = _starting_params(options, project) | chosen, options.epochs
    with bar("building the emulator") as advance:

        def show(at: descent.Progress) -> None:
            advance(f"epoch {at.epoch} of {epochs}, loss {at.loss:.4g}", (at.epoch - 1 + at.done / at.samples) / epochs)
            if at.done == at.samples:
                print(f"epoch {at.epoch:>{len(str(epochs))}}  loss {at.loss:.6g}", flush=True)

        settings = {name: getattr(options, name) for name in ("epochs", "batch_size", "learning_rate", "shuffle")}
        trained = descent.train(project, inputs, labels, params=params, progress=show, **settings)
    trained.save(options.output)
    write_stats(options.stats, trained.stats)
    print(f"Emulated {counted(trained.stats['invocations'], 'invocations')}; wrote {options.output}")
    if chosen:
        print("It holds the whole network. To run the part that was trained, give the same --size and --bypass.")
