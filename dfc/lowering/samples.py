"""Test data for the vendor's simulators and `dfc verify`: seeded inputs, and the interpreter's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from dfc.interpreter import Interpreter, interpret
from dfc.runtime.manifest import Manifest, Tensor
from dfc.support.arrays import Array
from dfc.support.frames import Frame
from dfc.support.host_types import from_words, to_words, word_shape, word_type
from dfc.support.training import Mode, command_beat

_INVOCATIONS, _OF_LONG_SEQUENCES = 4, 2
_LONG = 1024
"""Words in an invocation."""
_BATCHES, _RATE = 2, 2.0**-10
_LARGEST_FLOAT, _LARGEST_INTEGER, _SMALLEST_MAGNITUDE = 2, 100, 1e-2
TOLERANCE = 1e-4
"""Of an output port's largest magnitude."""


@dataclass(frozen=True)
class Samples:
    invocations: int
    inputs: list[Array]
    expected: list[Array]
    """For each port, [beats, lanes]. Padding is NaN, which matches anything."""
    tolerances: list[float]
    losses: Sequence[float] = ()
    """For a design that trains: of each batch. On an AI Engine the last ports are then for commands and replies."""
    rate: float = _RATE


def random_inputs(manifest: Manifest, count: int) -> dict[str, Array]:
    """Seeded values for each input and label."""
    rng = np.random.default_rng(0)
    return {tensor.name: _random(rng, tensor, count) for tensor in sampled_tensors(manifest)}


def sampled_tensors(manifest: Manifest) -> list[Tensor]:
    """The inputs and labels, with a length for each that leaves it to run time."""
    lengths = {frame.name: _length(frame) for frame in manifest.frames[: len(manifest.inputs)] if frame.length}
    return [replace(t, shape=(lengths[t.name], *t.shape[1:])) if t.name in lengths else t for t in manifest.all_inputs]


def _length(frame: Frame) -> int:
    """Two blocks and a bit, so that the loops turn and the last block is padded."""
    return 2 * frame.rows + 3


def _random(rng: np.random.Generator, tensor: Tensor, count: int) -> Array:
    shape, kind = (count, *word_shape(tensor.shape, tensor.dtype)), np.dtype(tensor.dtype).kind
    if tensor.format is not None:
        words = rng.integers(tensor.format.low, tensor.format.high, shape, endpoint=True)
    elif kind in "iu":
        words = rng.integers(-_LARGEST_INTEGER * (kind == "i"), _LARGEST_INTEGER, shape)
    else:
        words = rng.uniform(-_LARGEST_FLOAT, _LARGEST_FLOAT, shape).astype(np.float32)
    return from_words(words, tensor.dtype, tensor.format)


def magnitude(expected: Array) -> float:
    """What a tolerance is a share of."""
    return float(np.abs(expected[np.isfinite(expected)]).max(initial=_SMALLEST_MAGNITUDE))


def _tolerance(expected: Array) -> float:
    return TOLERANCE * magnitude(expected)


def _samples_in_blocks(reference: ModuleOp | None, manifest: Manifest) -> Samples:
    count, inward = _OF_LONG_SEQUENCES, len(manifest.inputs)
    inputs = random_inputs(manifest, count)
    outputs = {} if reference is None else interpret(reference, inputs)
    expected, tolerances = list[Array](), list[float]()
    for frame, port in zip(manifest.frames[inward:], manifest.output_ports, strict=True):
        words = np.full((count, frame.total_words(_length(frame))), np.nan, object)
        if outputs:
            used = frame.pack(np.ones_like(outputs[frame.name])) != 0
            words[used] = frame.pack(outputs[frame.name])[used].tolist()
        expected.append(words.reshape(-1, port.lanes))
        tolerances.append(_tolerance(words.astype(float)) if port.dtype == "float32" else 0)
    ports = zip(manifest.frames, manifest.input_ports, strict=False)
    return Samples(
        count, [frame.pack(inputs[frame.name]).reshape(-1, p.lanes) for frame, p in ports], expected, tolerances
    )


def make_samples(reference: ModuleOp | None, manifest: Manifest) -> Samples:
    if manifest.frames:
        return _samples_in_blocks(reference, manifest)
    long = sum(port.words for port in manifest.input_ports) > _LONG
    count = _OF_LONG_SEQUENCES if long else _INVOCATIONS
    inputs = random_inputs(manifest, count)
    outputs, losses = dict[str, Array](), [np.nan] * _BATCHES * manifest.trains
    if reference is not None and manifest.trains:
        outputs, losses = _trained(reference, inputs, count)
    elif reference is not None:
        outputs = interpret(reference, inputs or {"": np.zeros(count)})
    words = np.full((count, sum(port.words for port in manifest.output_ports)), np.nan)
    for tensor in (*manifest.outputs, *manifest.layers) if outputs else ():
        words[:, tensor.layout] = to_words(outputs[tensor.name], tensor.dtype, tensor.format).reshape(count, -1)
    ends = np.cumsum([port.words for port in manifest.output_ports])
    expected = [
        part.reshape(-1, port.lanes)
        for part, port in zip(np.split(words, ends[:-1], 1), manifest.output_ports, strict=True)
    ]
    packed = zip(manifest.pack(inputs, count), manifest.input_ports, strict=True)
    given = [part.view(word_type(port.dtype)).reshape(-1, port.lanes) for part, port in packed]
    tolerances = list(map(_tolerance, expected))
    if manifest.service:
        command = command_beat(Mode.TRAIN, count // _BATCHES, _RATE)
        given.append(np.array([command] * _BATCHES, np.float32))
        expected.append(np.array([beat for loss in losses for beat in ([loss] + [0] * (len(command) - 1), command)]))
        tolerances.append(_tolerance(np.array(losses)))
    return Samples(count, given, expected, tolerances, losses)


def _trained(reference: ModuleOp, inputs: Mapping[str, Array], count: int) -> tuple[dict[str, Array], list[float]]:
    interpreter = Interpreter(reference)
    batches = [{name: array[rows] for name, array in inputs.items()} for rows in np.split(np.arange(count), _BATCHES)]
    trained = [interpreter.train(batch, _RATE) for batch in batches]
    outputs = {name: np.concatenate([each[name] for each, _ in trained]) for name in trained[0][0]}
    return outputs, [loss for _, loss in trained]


def as_text(rows: Array, words_in_line: int) -> str:
    lines = rows.reshape(-1, words_in_line).tolist()
    return "".join(
        " ".join(f"{word:.9g}" if isinstance(word, float) else str(word) for word in line) + "\n" for line in lines
    )
