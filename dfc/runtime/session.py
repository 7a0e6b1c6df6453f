"""A design running in the emulator, in a process of its own."""

import json
import os
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dfc.runtime.data import checked_params, checked_samples
from dfc.runtime.lengths import sized_inputs
from dfc.runtime.manifest import Manifest
from dfc.support.arrays import Array
from dfc.support.errors import EmulationError, ProjectError
from dfc.support.frames import Frame
from dfc.support.host_types import to_words

_STEP, _LOAD, _STATS, _RESIZE, CALL = range(5)  # as in include/dfc/host.cpp
_REFUSED = 1  # the exit status of `fail`, in include/dfc/fibres.cpp
WORDS_AT_ONCE = 1 << 20

Progress = Callable[[int, int], None]
Prepare = Callable[[Mapping[str, Array]], Mapping[str, Array]]


def _untrained() -> ProjectError:
    return ProjectError("this design only infers; compile it with --train")


class Session:
    """Starts from the initial state, and keeps its state and params until it is closed."""

    def __init__(self, program: Path, manifest: Manifest, prepare: Prepare) -> None:
        self._manifest, self._prepare = manifest, prepare
        self._params: dict[str, Array] = {}
        self._saturation: dict[str, Counter[str]] = {}
        """Of the inputs that the host converts."""
        self._errors = TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)

    def run(
        self, inputs: Mapping[str, ArrayLike], progress: Progress | None = None, *, layers: bool = False
    ) -> dict[str, Array]:
        """Run many invocations. Every array has a leading axis of them. With `layers`, hidden layers come too."""
        manifest = self._manifest
        if layers:
            raise _untrained()
        if manifest.frames:
            return self._run_in_blocks(inputs, progress)
        arrays = checked_samples(inputs, manifest.inputs, "input")
        for tensor in manifest.inputs:
            if tensor.format is not None:
                values = to_words(arrays[tensor.name], tensor.dtype)
                if np.isnan(values).any():
                    raise ProjectError(f"'{tensor.name}' holds NaN, which the design's integers cannot")
                counts = self._saturation.setdefault(f"input {tensor.name}", Counter())
                counts.update(saturated=tensor.format.saturated(values), values=values.size)
        sizes = [port.words for port in manifest.input_ports + manifest.output_ports]
        return manifest.unpack(self._exchange(arrays, manifest.pack, sizes, progress))

    def _run_in_blocks(self, inputs: Mapping[str, ArrayLike], progress: Progress | None) -> dict[str, Array]:
        frames, inward = self._manifest.frames, len(self._manifest.inputs)
        arrays, lengths = sized_inputs(self._manifest, inputs)
        sizes = list(map(Frame.total_words, frames, lengths))

        def pack(part: Mapping[str, Array], _count: int) -> list[Array]:
            return [frame.pack(part[frame.name]) for frame in frames[:inward]]

        self._send(_RESIZE, 0, np.array(sizes, np.uint64))
        outputs = zip(frames[inward:], self._exchange(arrays, pack, sizes, progress), lengths[inward:], strict=True)
        return {frame.name: frame.unpack(words, length) for frame, words, length in outputs}

    def _exchange(
        self,
        arrays: Mapping[str, Array],
        pack: Callable[[Mapping[str, Array], int], list[Array]],
        sizes: Sequence[int],
        progress: Progress | None,
    ) -> list[Array]:
        """The words of each output port. `sizes` gives those of an invocation on every port, inputs first."""
        counts = {name: len(array) for name, array in arrays.items()}
        if len(set(counts.values())) > 1:
            raise ProjectError(f"the inputs differ in their number of invocations: {counts}")
        count, chunk = min(counts.values(), default=1), max(WORDS_AT_ONCE // max(sum(sizes), 1), 1)
        outputs = [np.empty((count, size), np.int32) for size in sizes[len(self._manifest.input_ports) :]]
        for start in range(0, count, chunk):
            length = min(chunk, count - start)
            self._send(_STEP, length, *pack({k: a[start : start + length] for k, a in arrays.items()}, length))
            for output in outputs:
                output[start : start + length] = np.frombuffer(self._receive(), np.int32).reshape(
                    length, output.shape[1]
                )
            if progress is not None:
                progress(start + length, count)
        return outputs

    def step(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Run one invocation. The arrays have no axis of invocations."""
        outputs = self.run({name: np.asarray(values)[None] for name, values in inputs.items()})
        return {name: array[0, ...] for name, array in outputs.items()}

    def load(self, params: Mapping[str, ArrayLike]) -> None:
        """Replace some params. A state whose initial value uses one of them restarts; all others carry on."""
        manifest = self._manifest
        self._params |= checked_params(params, manifest.params)
        slots = [n for n, slot in enumerate(manifest.slots) if not params.keys().isdisjoint(slot.params)]
        contents: Mapping[str, Array] = self._prepare(self._params) if slots else {}
        for n in slots:
            self._send(_LOAD, n, contents[str(n)])
            self._receive()

    def train(self, inputs: Mapping[str, ArrayLike], labels: Mapping[str, ArrayLike], rate: float) -> float:
        """Train on one batch, and give its loss from before the update. Labels have the names of their outputs."""
        return self.train_batches(inputs, labels, None, rate)[0]

    def train_batches(
        self, inputs: Mapping[str, ArrayLike], labels: Mapping[str, ArrayLike], batch_size: int | None, rate: float
    ) -> list[float]:
        """Train on the samples in order, and give each batch's loss. The last batch may be short."""
        raise _untrained()

    def read_params(self) -> dict[str, Array]:
        """The trained params, as they now are on the device."""
        raise _untrained()

    @property
    def stats(self) -> dict[str, Any]:
        """What the emitted code was seen to do in its steps so far."""
        self._send(_STATS, 0)
        stats = json.loads(self._receive())
        saturation = {name: dict(counts) for name, counts in self._saturation.items()} | stats.get("saturation", {})
        return stats | ({"saturation": saturation} if saturation else {})

    @property
    def printed(self) -> str:
        """What the design has written to its standard output and error so far."""
        log = self._errors.fileno()
        return os.pread(log, os.fstat(log).st_size, 0).decode(errors="replace")

    def _send(self, command: int, argument: int, *arrays: Array) -> None:
        pipe = self._process.stdin
        if pipe is None or pipe.closed:
            raise EmulationError("the session is closed")
        with suppress(BrokenPipeError):  # the reply will say why
            for array in (np.array([command, argument], np.int32), *arrays):
                pipe.write(array.tobytes())
            pipe.flush()

    def _receive(self) -> bytes:
        pipe = self._process.stdout
        assert pipe is not None
        header = pipe.read(8)
        size = int.from_bytes(header, "little")
        if len(header) == 8 and len(content := pipe.read(size)) == size:
            return content
        status = self._process.wait()
        reason = self.printed.strip()
        self.close()
        if status != _REFUSED or not reason:
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            reason = f"the emulated design crashed ({cause})\n{reason}".strip()
        raise EmulationError(reason)

    def close(self) -> None:
        self._process.kill()
        self._errors.close()
        with suppress(BrokenPipeError), self._process:
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_process"):
            self.close()
