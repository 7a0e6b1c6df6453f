"""Test data for the vendor's simulators: seeded inputs, and the interpreter's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from dfc.interpreter import Interpreter, interpret
from dfc.runtime.manifest import Manifest, Tensor
from dfc.support.arrays import Array
from dfc.support.host_types import from_words, to_words, word_shape, word_type
from dfc.support.training import Mode, command_beat

_INVOCATIONS, _OF_LONG_SEQUENCES = 4, 2
_LONG = 1024
"""Words in an invocation."""
_BATCHES, _RATE = 2, 2.0**-10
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


def _random(rng: np.random.Generator, tensor: Tensor, count: int) -> Array:
    values = rng.random((count, *word_shape(tensor.shape, tensor.dtype))) * 4 - 2
    if tensor.format is not None:  # over the whole range of its integers
        levels = rng.integers(tensor.format.low, tensor.format.high, values.shape, endpoint=True)
        return from_words(levels, tensor.dtype, tensor.format)
    unsigned = np.dtype(tensor.dtype).kind == "u"
    return from_words((abs(values) if unsigned else values).astype(word_type(tensor.dtype)), tensor.dtype)


def _tolerance(expected: Array) -> float:
    return TOLERANCE * float(np.abs(expected[np.isfinite(expected)]).max(initial=1e-2))


def _samples_in_blocks(reference: ModuleOp | None, manifest: Manifest) -> Samples:
    """Each run-time length is a block and a bit, so that the loops turn and the last block is padded."""
    rng, count, inward = np.random.default_rng(0), _OF_LONG_SEQUENCES, len(manifest.inputs)
    lengths = [frame.rows + 3 for frame in manifest.frames]
    inputs = {
        frame.name: _random(rng, replace(tensor, shape=(length, *frame.shape[1:])) if frame.length else tensor, count)
        for tensor, frame, length in zip(manifest.inputs, manifest.frames, lengths, strict=False)
    }
    outputs = {} if reference is None else interpret(reference, inputs)
    expected, tolerances = list[Array](), list[float]()
    for frame, length, port in zip(manifest.frames[inward:], lengths[inward:], manifest.output_ports, strict=True):
        words = np.full((count, frame.total_words(length)), np.nan, object)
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
    rng = np.random.default_rng(0)
    inputs = {tensor.name: _random(rng, tensor, count) for tensor in manifest.all_inputs}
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
