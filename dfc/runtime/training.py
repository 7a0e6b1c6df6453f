"""A design that trains, running in the emulator. Each call has a mode, as on the device."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from dfc.hardware.devices import LANES
from dfc.runtime.data import checked_params, checked_samples
from dfc.runtime.manifest import WHOLE_PARAM, Block, Port, Tensor
from dfc.runtime.session import CALL, WORDS_AT_ONCE, Progress, Session
from dfc.support.arrays import LARGEST_FLOAT, Array
from dfc.support.errors import DfcError, ProjectError
from dfc.support.host_types import from_words, word_shape
from dfc.support.training import LARGEST_BATCH, Mode, command_beat

_NO_WORDS = np.zeros(0, np.int32)


class TrainingSession(Session):
    def run(
        self, inputs: Mapping[str, ArrayLike], progress: Progress | None = None, *, layers: bool = False
    ) -> dict[str, Array]:
        manifest, mode = self._manifest, Mode.LAYERS if layers else Mode(0)
        if layers and not manifest.layers:
            raise ProjectError("this design was compiled without the export of its layers")
        words, count = self._packed(inputs, None)
        ports = manifest.input_ports + manifest.output_ports
        chunk = max(WORDS_AT_ONCE // sum(port.words for port in ports), 1)
        outputs = [np.zeros((count, port.words), np.int32) for port in manifest.output_ports]
        for start in range(0, count, chunk):
            stop = min(start + chunk, count)
            received, _ = self._call(mode, stop - start, [part[start:stop] for part in words])
            for output, part in zip(outputs, received, strict=True):
                if part.size:
                    output[start:stop] = part.reshape(stop - start, -1)
            if progress is not None:
                progress(stop, count)
        return manifest.unpack(outputs, layers)

    def train_batches(
        self, inputs: Mapping[str, ArrayLike], labels: Mapping[str, ArrayLike], batch_size: int | None, rate: float
    ) -> list[float]:
        words, count = self._packed(inputs, labels)
        if not count:
            raise ProjectError("there are no samples to train on")
        size = count if batch_size is None else batch_size
        if size < 1 or min(size, count) > LARGEST_BATCH:
            raise DfcError(f"a batch has from 1 to {LARGEST_BATCH:,} samples, not {size:,}")
        if not abs(rate) <= LARGEST_FLOAT:
            raise DfcError(f"the learning rate must be a finite float32, not {rate}")
        losses: list[float] = []
        for start in range(0, count, size):
            _, reply = self._call(Mode.TRAIN, min(size, count - start), [p[start : start + size] for p in words], rate)
            losses.append(float(reply.view(np.float32)[0]))
        return losses

    def read_params(self) -> dict[str, Array]:
        _, image = self._call(Mode.SAVE_WEIGHTS)
        trained, weights = self._manifest.trained_params, self._blocks(weights=True)
        current = self._prepare(self._params)
        # An element that no output depends on is not on the device.
        values = np.concatenate([current[WHOLE_PARAM + tensor.name].ravel() for tensor in trained])
        for n, block in weights.items():
            start, layout = block.offset - min(each.offset for each in weights.values()), self._layouts[n]
            rows = image.view(np.float32)[start : start + block.words].reshape(block.rows, -1)[:, : block.lanes]
            values[layout[layout >= 0]] = rows[layout >= 0]
        parts = np.split(values, list(accumulate(tensor.words for tensor in trained))[:-1])
        return {tensor.name: _as_param(part, tensor) for tensor, part in zip(trained, parts, strict=True)}

    def load(self, params: Mapping[str, ArrayLike]) -> None:
        """Replace some params. The others stay as they are, trained or not."""
        manifest = self._manifest
        new = checked_params(params, manifest.params)
        kinds = {block.weights for block in manifest.image if not new.keys().isdisjoint(block.params)}
        self._params |= (self.read_params() if True in kinds else {}) | new
        contents: Mapping[str, Array] = self._prepare(self._params) if kinds else {}
        for weights in kinds:
            image = [block.pack(contents[str(n)]) for n, block in self._blocks(weights).items()]
            self._call(Mode.LOAD_WEIGHTS if weights else Mode.LOAD_SETTINGS, image=np.concatenate(image))

    def _blocks(self, weights: bool) -> dict[int, Block]:
        return {n: block for n, block in enumerate(self._manifest.image) if block.weights == weights}

    @cached_property
    def _layouts(self) -> dict[int, Array]:
        """Which element of the trained params each word of a block is, or -1. They are only ever moved."""
        trained = self._manifest.trained_params
        starts = accumulate((tensor.words for tensor in trained), initial=1)
        numbers = {
            t.name: _as_param(np.arange(n, n + t.words, dtype=np.float32), t)
            for t, n in zip(trained, starts, strict=False)
        }
        marked, plain = self._prepare(numbers), self._prepare({name: 0 * each for name, each in numbers.items()})
        return {
            n: np.where((marked[str(n)] > 0) & (plain[str(n)] == 0), marked[str(n)], 0).astype(np.int64) - 1
            for n in self._blocks(weights=True)
        }

    def _packed(
        self, inputs: Mapping[str, ArrayLike], labels: Mapping[str, ArrayLike] | None
    ) -> tuple[list[Array], int]:
        """The words of each input port, and the number of samples. Without labels, theirs are zeros."""
        manifest = self._manifest
        arrays = checked_samples(inputs, manifest.inputs, "input")
        arrays |= {} if labels is None else checked_samples(labels, manifest.labels, "label")
        counts = {name: len(array) for name, array in arrays.items()}
        if len(set(counts.values())) > 1:
            raise ProjectError(f"the inputs and labels differ in their number of samples: {counts}")
        count = min(counts.values(), default=1)
        zeros = {tensor.name: np.zeros((count, *tensor.shape), tensor.dtype) for tensor in manifest.labels}
        return manifest.pack(zeros | arrays, count), count

    def _call(
        self, mode: Mode, count: int = 0, inputs: Sequence[Array] = (), rate: float = 0, image: Array = _NO_WORDS
    ) -> tuple[list[Array], Array]:
        """The words of each output port, and the reply: the loss when training, or the weights when saving them."""
        manifest = self._manifest

        def used(port: Port) -> bool:
            return port.flags is None or any(Mode[flag] in mode for flag in port.flags)

        words = [part if used(port) else _NO_WORDS for port, part in zip(manifest.input_ports, inputs, strict=False)]
        words += [_NO_WORDS] * (len(manifest.input_ports) - len(words))
        words.append(
            np.concatenate([np.array(command_beat(mode, count, rate), np.float32).view(np.int32), image.view(np.int32)])
        )
        saved = sum(block.words for block in self._blocks(weights=True).values()) * (Mode.SAVE_WEIGHTS in mode)
        sizes = [count * port.words * used(port) for port in manifest.output_ports]
        sizes.append(LANES * (Mode.TRAIN in mode) + saved + LANES)
        self._send(CALL, count, np.array([part.size for part in words] + sizes, np.uint64), *words)
        *outputs, reply = (np.frombuffer(self._receive(), np.int32) for _ in sizes)
        return outputs, reply


def _as_param(words: Array, tensor: Tensor) -> Array:
    return from_words(words.reshape(word_shape(tensor.shape, tensor.dtype)), tensor.dtype)
