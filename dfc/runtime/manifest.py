"""dfc.json: how a project's tensors map to the words on its ports."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Any, cast

import numpy as np

from dfc.support.arrays import PAD, Array, Shape
from dfc.support.errors import ProjectError
from dfc.support.frames import Frame
from dfc.support.host_types import from_words, to_words, word_shape, word_type
from dfc.support.limits import MAX_ELEMENTS
from dfc.support.rounding import Format

FORMAT_VERSION = 2
MANIFEST, REPORT, PREPARE = "dfc.json", "report.json", "prepare.mlir"
WHOLE_PARAM = "param "
"""Starts the name of an output of prepare.mlir that is a trained param itself."""


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    dtype: str
    layout: Array | None = None
    """For an output: the word that each element is, among those of all output ports, end to end."""
    origin: str | None = None
    """For a param that is a weight of an ONNX model: which model and weight."""
    trained: bool | None = None
    format: Format | None = None
    """If its port carries integers for the user's floats."""

    @property
    def words(self) -> int:
        """A complex element is two, the real one first. Layouts count these."""
        return prod(word_shape(self.shape, self.dtype))


@dataclass(frozen=True)
class Port:
    name: str
    dtype: str
    beats: int
    lanes: int
    layout: Array | None = None
    """For an input: the element that each word is, among those of all inputs, end to end; or padding."""
    flags: Sequence[str] | None = None
    """If it carries words only in some modes of a design that trains: those."""

    @property
    def words(self) -> int:
        return self.beats * self.lanes

    @property
    def bits(self) -> int:
        """Of a lane."""
        return 8 * np.dtype(self.dtype).itemsize


@dataclass(frozen=True)
class Slot:
    """An array on the device that the host can load. `prepare.mlir` computes its words from the params."""

    words: int
    state: bool
    params: Sequence[str]


@dataclass(frozen=True)
class Block:
    """In a design that trains, these take the place of slots: the rows of an array, in the image of all params."""

    offset: int
    rows: int
    lanes: int
    stride: int
    weights: bool
    """Otherwise it holds settings, such as masks, which are loaded apart."""
    params: Sequence[str]

    @property
    def words(self) -> int:
        return self.rows * self.stride

    @property
    def shape(self) -> Shape:
        return self.rows, self.lanes

    def pack(self, contents: Array) -> Array:
        return np.pad(contents, ((0, 0), (0, self.stride - self.lanes))).ravel()


@dataclass(frozen=True)
class Manifest:
    target: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    params: list[Tensor]
    input_ports: list[Port]
    output_ports: list[Port]
    slots: list[Slot]
    frames: Sequence[Frame] = ()
    """If any, one for each input and then each output. Each tensor then has a port, whose beats are one block's."""
    platform: str | None = None
    profile: bool = False
    """The Vitis platform that the source named, and whether linking should add profiling monitors."""
    labels: Sequence[Tensor] = ()
    layers: Sequence[Tensor] = ()
    """In a design that trains: the inputs and outputs that a mode asks for. Labels are numbered after the inputs."""
    image: Sequence[Block] = ()
    service: Sequence[Port] = ()
    """On an AI Engine, its ports for commands and for replies."""

    @property
    def trains(self) -> bool:
        return bool(self.image)

    @property
    def trained_params(self) -> list[Tensor]:
        return [tensor for tensor in self.params if tensor.trained]

    @property
    def all_inputs(self) -> list[Tensor]:
        return [*self.inputs, *self.labels]

    def pack(self, inputs: Mapping[str, Array], count: int) -> list[Array]:
        """The words of each input port, [invocations, words]."""
        columns = [
            to_words(inputs[t.name], t.dtype, t.format).reshape(count, -1).view(np.int32) for t in self.all_inputs
        ]
        words = np.hstack([*columns, np.zeros((count, 1), np.int32)])  # padding is -1, the last column
        return [words.take(np.asarray(port.layout), 1) for port in self.input_ports]

    def unpack(self, ports: Sequence[Array], layers: bool = False) -> dict[str, Array]:
        words = np.hstack(ports)
        return {
            tensor.name: from_words(
                words.take(np.asarray(tensor.layout), 1)
                .view(word_type(tensor.dtype) if tensor.format is None else np.int32)
                .reshape(-1, *word_shape(tensor.shape, tensor.dtype)),
                tensor.dtype,
                tensor.format,
            )
            for tensor in (*self.outputs, *(self.layers if layers else ()))
        }

    def dumps(self) -> str:
        """One line for each tensor, port and slot."""
        lines = [f'  "format_version": {FORMAT_VERSION}', f'  "target": "{self.target}"']
        for field in fields(self)[1:]:
            if isinstance(value := getattr(self, field.name), list):
                items = ",".join(f"\n    {json.dumps(_encoded(item))}" for item in cast("list[object]", value))
                lines.append(f'  "{field.name}": [{items}{items and chr(10) + "  "}]')
            elif value:
                lines.append(f'  "{field.name}": {json.dumps(value)}')
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @staticmethod
    def loads(text: bytes) -> "Manifest":
        try:
            found = json.loads(text)
            if found["format_version"] > FORMAT_VERSION:
                raise ProjectError("this project was written by a newer dfc", MANIFEST)
            _check_types(found | {"params": []})  # only a slot's are names
            inputs, outputs, params = (
                [Tensor(**_decoded(t)) for t in found[key]] for key in ("inputs", "outputs", "params")
            )
            inward, outward = ([Port(**_decoded(p)) for p in found[key]] for key in ("input_ports", "output_ports"))
            slots = [Slot(**_decoded(slot)) for slot in found["slots"]]
            frames = [Frame(**_decoded(frame)) for frame in found.get("frames", ())] or ()
            link = found.get("platform"), found.get("profile", False)
            manifest = Manifest(found["target"], inputs, outputs, params, inward, outward, slots, frames, *link)
            kinds = {"labels": Tensor, "layers": Tensor, "image": Block, "service": Port}
            training = {
                key: [kind(**_decoded(item)) for item in found[key]] for key, kind in kinds.items() if key in found
            }
            return replace(manifest, **training)
        except KeyError as error:
            raise damaged(f"{error} is missing") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise damaged(str(error)) from None


def damaged(reason: str) -> ProjectError:
    return ProjectError(f"damaged ({reason}); compile the project again", MANIFEST)


def _encoded(item: object) -> dict[str, object]:
    """A layout is written as runs, [first, count], of consecutive numbers or of padding."""
    found = {key: value for key, value in vars(item).items() if value is not None}
    if "format" in found:
        found["format"] = {
            key: np.asarray(value).tolist() for key, value in vars(cast("Format", found["format"])).items()
        }
    if "layout" in found:
        layout: Array = found["layout"]
        breaks = np.not_equal(layout[1:], np.where(np.equal(layout[:-1], PAD), PAD, layout[:-1] + 1))
        starts = np.flatnonzero(np.r_[True, breaks])
        found["layout"] = np.c_[layout[starts], np.diff(starts, append=len(layout))].tolist()
    return found


_FIELDS = {
    str: ("name", "dtype", "origin", "length", "target", "platform"),
    int: ("beats", "lanes", "words", "offset", "rows", "stride"),
    bool: ("trained", "state", "weights", "header", "profile"),
}
_LISTS = {"shape": int, "flags": str, "params": str}


def _check_types(item: dict[str, Any]) -> None:
    wrong = [key for kind, keys in _FIELDS.items() for key in keys if key in item and type(item[key]) is not kind]
    wrong += [
        key
        for key, kind in _LISTS.items()
        if type(item.get(key, [])) is not list or not all(type(entry) is kind for entry in item.get(key, []))
    ]
    if wrong:
        raise ValueError(f"'{wrong[0]}' has the wrong type")


def _decoded(item: dict[str, Any]) -> dict[str, Any]:
    _check_types(item)
    if "shape" in item:
        item["shape"] = tuple(item["shape"])
    if "format" in item:
        with np.errstate(over="ignore"):  # a format refuses what is not finite
            arrays = {key: np.array(item["format"][key], np.float32) for key in ("scale", "zero")}
        item["format"] = Format(**item["format"] | arrays)
    if "layout" in item:
        runs = np.array(item["layout"])
        if runs.dtype.kind != "i" or runs.shape[1:] != (2,) or (runs[:, 1] < 0).any():
            raise ValueError("a layout must be a list of runs, [first, count]")
        firsts, counts = runs.T
        if counts.sum(dtype=float) > 8 * MAX_ELEMENTS:  # a beat of 8 lanes may hold one element
            raise ValueError("a layout is too long")
        steps = np.subtract(np.arange(int(counts.sum())), np.repeat(np.cumsum(counts) - counts, counts))
        item["layout"] = np.repeat(firsts, counts) + steps * np.repeat(firsts != PAD, counts)
    return item
