"""Trains a design's emitted code in the emulator, epoch by epoch."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dfc.runtime.data import converted, write_arrays
from dfc.runtime.folder import write_file
from dfc.runtime.project import Project
from dfc.runtime.session import Session
from dfc.runtime.training import checked_samples
from dfc.support.arrays import LARGEST_FLOAT, Array
from dfc.support.errors import ProjectError, TrainingError
from dfc.support.training import SOURCE_MODEL, is_choice
from dfc.training.subnetworks import one_hot, subnetwork, widened

if TYPE_CHECKING:
    from onnx import ModelProto

_SAMPLES_AT_ONCE = 2048
"""Few enough that progress shows, and that a run which diverges stops soon."""


@dataclass(frozen=True)
class Progress:
    epoch: int
    """Counted from 1."""
    done: int
    samples: int
    loss: float
    """The mean over the samples `done` in this epoch, each before the update that it took part in."""


@dataclass(frozen=True)
class Trained:
    project: Project
    params: dict[str, Array]
    """The new weights, as `session.load` and `project.run` take them."""
    losses: list[float]
    """For each epoch."""
    stats: dict[str, Any]

    def model(self) -> ModelProto:
        """The ONNX model that the design was compiled from, with the new weights."""
        check_destination(self.project, Path("trained.onnx"))
        from dfc.frontends.onnx.trained import with_weights

        origins = {param.name: param.origin for param in self.project.manifest.params}
        return with_weights(self.project.files[SOURCE_MODEL], SOURCE_MODEL, origins, self.params)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to an .onnx file, or the weights alone to an .npz file."""
        check_destination(self.project, path := Path(path))
        if path.suffix.lower() == ".npz":
            write_arrays(path, self.params)
        else:
            write_file(path, self.model().SerializeToString())


def check_destination(project: Project, path: Path) -> None:
    if path.suffix.lower() != ".npz" and SOURCE_MODEL not in project.files:
        raise ProjectError(f"the project has no {SOURCE_MODEL} to put the weights in; write an .npz file", str(path))


def check_trains(project: Project) -> None:
    if not project.manifest.trains:
        raise ProjectError("this design does not train; compile it with --train")


def train(
    project: Project,
    inputs: Mapping[str, ArrayLike],
    labels: Mapping[str, ArrayLike],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    shuffle: int | None = None,
    params: Mapping[str, ArrayLike] | None = None,
    sizes: Mapping[str, int] | None = None,
    bypass: Collection[str] = (),
    progress: Callable[[Progress], None] | None = None,
) -> Trained:
    """Batch gradient descent from the design's own weights, or from `params`. The options are those of `dfc train`.

    Labels go by the names of the outputs. Raises TrainingError once the loss or a weight is not finite.
    """
    check_trains(project)
    _check_numbers(epochs, batch_size, learning_rate, shuffle)
    chosen = subnetwork(project, sizes, bypass) if sizes or bypass else {}
    inputs, labels = checked_inputs(project, inputs, sizes or {}), checked_labels(project, labels, sizes or {})
    counts = {name: len(array) for name, array in (inputs | labels).items()}
    if len(set(counts.values())) > 1 or not (count := min(counts.values())):
        raise ProjectError(f"inputs and labels need the same number of samples, and at least one: {counts}")
    rng, losses = np.random.default_rng(shuffle), list[float]()
    with project.start() as session:
        session.load({**(params or {}), **chosen})
        run = _Run(session, inputs, labels, min(batch_size, count), learning_rate, progress)
        for epoch in range(1, epochs + 1):
            losses.append(run.epoch(epoch, np.arange(count) if shuffle is None else rng.permutation(count)))
        found = {name: np.asarray(values) for name, values in (params or {}).items()} | session.read_params()
        stats = session.stats
    weights = {
        tensor.name: converted(found[tensor.name], tensor, leading=False)
        for tensor in project.manifest.params
        if tensor.name in found and not is_choice(tensor.name)
    }
    if broken := [name for name, array in weights.items() if not np.isfinite(array).all()]:
        raise TrainingError(f"weight '{broken[0]}' is not finite after the last batch; try a lower learning rate")
    return Trained(project, weights, losses, stats)


def _check_numbers(epochs: object, batch_size: object, rate: float, seed: object) -> None:
    for what, value, least in (("number of epochs", epochs, 1), ("batch size", batch_size, 1), ("seed", seed or 0, 0)):
        if not isinstance(value, Integral) or int(value) < least:
            raise TrainingError(f"the {what} must be a whole number from {least} up, not {value}")
    if not 0 <= rate <= LARGEST_FLOAT:
        raise TrainingError(f"the learning rate must be finite and not negative, not {rate}")


def checked_inputs(project: Project, inputs: Mapping[str, ArrayLike], sizes: Mapping[str, int]) -> dict[str, Array]:
    tensors = project.manifest.inputs
    return checked_samples(widened(inputs, tensors, sizes), tensors, "input")


def checked_labels(project: Project, labels: Mapping[str, ArrayLike], sizes: Mapping[str, int]) -> dict[str, Array]:
    tensors = project.manifest.labels
    found = one_hot(widened(labels, tensors, sizes), tensors, sizes)
    for tensor in tensors:
        # One number for each sample is how the labels of a single output are usually kept.
        if tensor.name in found and found[tensor.name].ndim == 1 and set(tensor.shape) == {1}:
            found[tensor.name] = found[tensor.name].reshape(-1, *tensor.shape)
    return checked_samples(found, tensors, "label")


@dataclass(frozen=True)
class _Run:
    session: Session
    inputs: Mapping[str, Array]
    labels: Mapping[str, Array]
    batch_size: int
    rate: float
    progress: Callable[[Progress], None] | None

    def epoch(self, epoch: int, order: Array) -> float:
        size, total = self.batch_size, 0.0
        chunk = max(_SAMPLES_AT_ONCE // size, 1) * size
        for start in range(0, len(order), chunk):
            rows = order[start : start + chunk]
            inputs, labels = ({name: a[rows] for name, a in arrays.items()} for arrays in (self.inputs, self.labels))
            losses = np.asarray(self.session.train_batches(inputs, labels, size, self.rate), np.float64)
            for batch in np.flatnonzero(~np.isfinite(losses))[:1].tolist():
                place = f"batch {start // size + batch + 1} of epoch {epoch}"
                cause = self._cause(rows[batch * size :][:size])
                state = "NaN" if np.isnan(losses[batch]) else "infinite"
                raise TrainingError(f"the loss became {state} in {place}; {cause}")
            total += float(losses @ np.minimum(size, len(rows) - size * np.arange(len(losses))))
            if self.progress is not None:
                self.progress(Progress(epoch, start + len(rows), len(order), total / (start + len(rows))))
        return total / len(order)

    def _cause(self, rows: Array) -> str:
        for name, array in (*self.inputs.items(), *self.labels.items()):
            if (broken := rows[~np.isfinite(array[rows]).reshape(len(rows), -1).all(1)]).size:
                return f"'{name}' is not finite in sample {broken[0]}"
        return "try a lower learning rate"
