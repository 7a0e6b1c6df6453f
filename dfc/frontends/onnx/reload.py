"""Finds new values for a design's params in a retrained copy of its model."""

from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Self

import onnx

from dfc.frontends.onnx.file import inputs_of, load_model
from dfc.frontends.onnx.structure import Structure, digest
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError

_FORMAT = "onnx1"


@dataclass(frozen=True)
class Fingerprint:
    """All that a retrained model must share with the one that was compiled."""

    structure: str
    reloadable: str
    """The positions of the constants that became params, as a mask in hexadecimal."""
    other_constants: str
    port_names: str
    port_order: str
    prefix: str
    """That of the params' names, which tells apart the models of one design."""

    @classmethod
    def of(cls, model: onnx.ModelProto, structure: Structure, reloadable: Collection[int], prefix: str) -> Self:
        names = [[port.name for port in ports] for ports in (inputs_of(model.graph), model.graph.output)]
        mask, values = f"{sum(1 << n for n in reloadable):x}", structure.values_digest(reloadable)
        return cls(structure.digest, mask, values, digest([sorted(side) for side in names]), digest(names), prefix)

    def origin(self, position: int) -> str:
        return ":".join([_FORMAT, str(position), *astuple(self)])

    @property
    def positions(self) -> set[int]:
        mask = int(self.reloadable, 16)
        return {n for n in range(mask.bit_length()) if mask >> n & 1}

    def difference(self, model: onnx.ModelProto, structure: Structure) -> str | None:
        new = self.of(model, structure, self.positions, self.prefix)
        if new.structure != self.structure:
            return "its ops, attributes, wiring or shapes differ"
        if new.other_constants != self.other_constants:
            return "a constant that is not reloadable differs"
        # Ports are matched by position, which would cross two that only changed places.
        if new.port_names == self.port_names and new.port_order != self.port_order:
            return "its inputs or outputs are in another order"
        return None


def weights_of(path: Path, origins: Mapping[str, str | None]) -> dict[str, Array]:
    """The values in the model at `path`, for those of the params in `origins` that came from a model like it."""
    model = load_model(path)
    structure = Structure(model, str(path))
    return {name: structure.constants[n].array for name, n in positions_in(model, structure, origins, path).items()}


def positions_in(
    model: onnx.ModelProto, structure: Structure, origins: Mapping[str, str | None], path: Path
) -> dict[str, int]:
    """Which of the model's constants each of its params is."""
    compiled = _models(origins, str(path))
    named = [fingerprint for fingerprint in compiled if fingerprint.prefix == f"{path.stem}."]
    differences = {fingerprint: fingerprint.difference(model, structure) for fingerprint in named or compiled}
    matches = [fingerprint for fingerprint, difference in differences.items() if difference is None]
    if not matches:
        reasons = "; ".join(f"{f.prefix}onnx: {why}" if f.prefix else f"{why}" for f, why in differences.items())
        raise ProjectError(f"not a retrained copy of the design's model ({reasons}); compile it instead", str(path))
    if len(matches) > 1:
        files = " and ".join(f"{fingerprint.prefix}onnx" for fingerprint in matches)
        raise ProjectError(f"it fits {files}; give it the name of the one that it replaces", str(path))
    return compiled[matches[0]]


def _models(origins: Mapping[str, str | None], file: str) -> dict[Fingerprint, dict[str, int]]:
    """For each model in the design, the position of each of its params."""
    models: dict[Fingerprint, dict[str, int]] = {}
    for name, origin in origins.items():
        if origin is None:
            continue
        try:
            version, position, *parts = origin.split(":", len(fields(Fingerprint)) + 1)
            fingerprint = Fingerprint(*parts)
            if version != _FORMAT or int(position) not in fingerprint.positions:
                raise ValueError(origin)
        except (ValueError, TypeError):
            raise ProjectError(f"the origin of param '{name}' is unknown; compile the project again", file) from None
        models.setdefault(fingerprint, {})[name] = int(position)
    if not models:
        raise ProjectError("the design has no reloadable ONNX weights; compile it with --reloadable", file)
    return models
