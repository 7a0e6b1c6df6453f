"""The names that training's pass, host and commands share."""

LOSSES = ("squared-error", "cross-entropy")
SOURCE_MODEL = "source.onnx"
"""In a project that trains: the model into which the new weights are written."""


def mask_name(tensor: str) -> str:
    """The param that holds 1 for each element of `tensor` that is in use, and 0 for the others."""
    return f"mask({tensor})"


def bypass_name(layer: str) -> str:
    """The param that holds 1 if `layer` hands on its input unchanged, and otherwise 0."""
    return f"bypass({layer})"


def is_choice(param: str) -> bool:
    """Whether it is a mask or a bypass."""
    return param.startswith(("mask(", "bypass(")) and param.endswith(")")
