"""Test data for the vendor's simulators: seeded inputs, and the interpreter's answers."""

from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from dfc.interpreter import interpret
from dfc.runtime.manifest import Manifest, Tensor
from dfc.support.arrays import Array
from dfc.support.host_types import from_words, to_words, word_shape, word_type

_INVOCATIONS, _OF_LONG_SEQUENCES = 4, 2
_LONG = 1024
"""Words in an invocation."""
TOLERANCE = 1e-4
"""Of an output port's largest magnitude."""


@dataclass(frozen=True)
class Samples:
    invocations: int
    inputs: list[Array]
    expected: list[Array]
    """For each port, [beats, lanes]. Padding is NaN, which matches anything."""
    tolerances: list[float]


def _random(rng: np.random.Generator, tensor: Tensor, count: int) -> Array:
    values = rng.random((count, *word_shape(tensor.shape, tensor.dtype))) * 4 - 2
    unsigned = np.dtype(tensor.dtype).kind == "u"
    return from_words((abs(values) if unsigned else values).astype(word_type(tensor.dtype)), tensor.dtype)


def make_samples(reference: ModuleOp | None, manifest: Manifest) -> Samples:
    long = sum(port.words for port in manifest.input_ports) > _LONG
    count = _OF_LONG_SEQUENCES if long else _INVOCATIONS
    rng = np.random.default_rng(0)
    inputs = {tensor.name: _random(rng, tensor, count) for tensor in manifest.inputs}
    outputs = {} if reference is None else interpret(reference, inputs or {"": np.zeros(count)})
    words = np.full((count, sum(port.words for port in manifest.output_ports)), np.nan)
    for tensor in manifest.outputs if outputs else ():
        words[:, tensor.layout] = to_words(outputs[tensor.name], tensor.dtype).reshape(count, -1)
    ends = np.cumsum([port.words for port in manifest.output_ports])
    expected = [
        part.reshape(-1, port.lanes)
        for part, port in zip(np.split(words, ends[:-1], 1), manifest.output_ports, strict=True)
    ]
    packed = zip(manifest.pack(inputs, count), manifest.input_ports, strict=True)
    return Samples(
        count,
        [part.view(port.dtype).reshape(-1, port.lanes) for part, port in packed],
        expected,
        [TOLERANCE * float(np.abs(part[np.isfinite(part)]).max(initial=1e-2)) for part in expected],
    )


def as_text(rows: Array, words_in_line: int) -> str:
    lines = rows.reshape(-1, words_in_line).tolist()
    return "".join(
        " ".join(f"{word:.9g}" if isinstance(word, float) else str(word) for word in line) + "\n" for line in lines
    )
