"""The names that training's pass, host and commands share."""

from enum import IntFlag

LOSSES = SQUARED_ERROR, CROSS_ENTROPY = "squared-error", "cross-entropy"
SOURCE_MODEL = "source.onnx"
"""In a project that trains: the model into which the new weights are written."""
MASK = "mask"
"""Of a tensor: 1 for each element that is in use, and 0 for the others."""
BYPASS = "bypass"
"""Of a layer: 1 if it hands on its input unchanged, and otherwise 0."""


def choice_name(kind: str, tensor: str) -> str:
    """The name of the param that is the tensor's MASK or BYPASS."""
    return f"{kind}({tensor})"


def chosen_by(kind: str, param: str) -> str | None:
    """The tensor whose MASK or BYPASS this param is, if it is one."""
    tensor = param[len(kind) + 1 : -1]
    return tensor if choice_name(kind, tensor) == param else None


def is_choice(param: str) -> bool:
    return any(chosen_by(kind, param) is not None for kind in (MASK, BYPASS))


class Mode(IntFlag):
    """What a call of a design that trains does, besides inference. They take effect in this order."""

    LOAD_SETTINGS = 1
    LOAD_WEIGHTS = 2
    LAYERS = 4
    TRAIN = 8
    SAVE_WEIGHTS = 16


MODE_LANE, COUNT_LANE, RATE_LANE = range(3)
"""Of the beat of floats that starts each call of an AI Engine design."""
LARGEST_BATCH = 1 << 24
"""So that a float holds its size exactly."""
BURST_WORDS = 16
"""In a word of an HLS design's memory port."""


def command_beat(mode: Mode, count: int, rate: float) -> list[float]:
    return [mode, count, rate, 0, 0, 0, 0, 0]
