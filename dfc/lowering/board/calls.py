"""The arguments of the typed calls, under names that both C++ and Python allow."""

import keyword
from collections.abc import Sequence
from dataclasses import dataclass

from dfc.dialects.printing_rules import CPP_KEYWORDS
from dfc.lowering.board.description import Description, Param, Tensor
from dfc.support.names import Names

_RESERVED = CPP_KEYWORDS.union(
    keyword.kwlist,
    ("self", "np", "count", "rate", "result", "call", "Outputs", "Layers", "Params", "Weights", "LAYERS", "TRAIN"),
    ("errno", "linux", "unix", "stdin", "stdout", "stderr", "EOF", "NULL", "NAN", "INFINITY", "size_t"),
    (f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)
_TYPES = {"float32": "float", "complex64": "std::complex<float>"}


@dataclass(frozen=True)
class Argument:
    name: str
    dtype: str
    shape: str
    by_value: bool
    """As a scalar is in BLAS."""

    @property
    def type(self) -> str:
        return _TYPES.get(self.dtype, f"{self.dtype}_t")

    @property
    def given(self) -> str:
        return f"{self.type} {self.name}" if self.by_value else f"const {self.type}* {self.name}"

    @property
    def taken(self) -> str:
        return f"{self.type}* {self.name}"


def _claim(names: Names, text: str) -> str:
    name = names.claim(text)
    return names.claim(text) if name in _RESERVED else name


def arguments(design: Description, lengths: Sequence[str], blas: bool) -> dict[str, object]:
    names = Names()
    sizes = [names.claim("n" if len(lengths) == 1 else f"n_{length}") for length in lengths]

    def argument(item: Tensor | Param, name: str, by_value: bool = False) -> Argument:
        extents = list(map(str, item.shape))
        if isinstance(item, Tensor) and item.length >= 0:
            extents[0] = sizes[item.length]
        return Argument(name, item.type, f"[{', '.join(extents)}]", by_value and not item.shape)

    given = design.inputs + design.labels
    tensors = [
        argument(tensor, _claim(names, tensor.name + "_label" * (design.inputs <= n < given)), blas)
        for n, tensor in enumerate(design.tensors)
    ]
    names = Names()
    params = [argument(param, _claim(names, param.name)) for param in design.params]
    return {
        "blas": blas,
        "lengths": sizes,
        "inputs": tensors[: design.inputs],
        "labels": tensors[design.inputs : given],
        "outputs": tensors[given : given + design.outputs],
        "layers": tensors[given + design.outputs :],
        "params": params,
        "trained": [argument for argument, param in zip(params, design.params, strict=True) if param.trained],
    }
