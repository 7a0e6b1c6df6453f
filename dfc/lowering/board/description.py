"""All that the two host libraries know of a design. dfc_host.h says what each field means."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from dfc.analysis.design import DesignModel
from dfc.dialects import stream
from dfc.lowering.board import movers as logic
from dfc.lowering.board.recipe import Constant, NoRecipeError, Recipe, Step
from dfc.lowering.board.tables import Table, Tables
from dfc.lowering.edge import Edge
from dfc.runtime import manifest as edge_of
from dfc.runtime.manifest import Manifest
from dfc.support.arrays import PAD, Array, Shape
from dfc.support.host_types import word_shape
from dfc.support.training import Mode

GRAPH = "design"
"""The graph object of src/graph.cpp."""


@dataclass(frozen=True)
class Format:
    rounding: str = ""
    low: int = 0
    high: int = 0
    scale: Table = field(default_factory=Table)
    zero: Table = field(default_factory=Table)


@dataclass(frozen=True)
class Tensor:
    name: str
    type: str
    shape: Shape
    length: int
    extent: int
    columns: int
    rows: int
    format: Format


@dataclass(frozen=True)
class Piece:
    tensor: int
    runs: Table


@dataclass(frozen=True)
class Mover:
    inward: bool
    type: str
    cells: int
    modes: int
    header: Table
    ports: Sequence[str]
    pieces: Sequence[Piece]


@dataclass(frozen=True)
class Param:
    name: str
    type: str
    shape: Shape
    first: int
    words: int
    trained: bool


@dataclass(frozen=True)
class Slot:
    places: Table
    params: Sequence[int]
    weights: bool
    port: str
    version: str


@dataclass
class Description:
    graph: str = ""
    kernel: str = ""
    first_argument: int = 0
    trains: bool = False
    tick: int = 0
    metadata: str = ""
    inputs: int = 0
    labels: int = 0
    outputs: int = 0
    tensors: list[Tensor] = field(default_factory=list[Tensor])
    movers: list[Mover] = field(default_factory=list[Mover])
    data_movers: int = 0
    numbers: int = 1
    constants: list[Constant] = field(default_factory=list[Constant])
    steps: list[Step] = field(default_factory=list[Step])
    params: list[Param] = field(default_factory=list[Param])
    slots: list[Slot] = field(default_factory=list[Slot])


def length_names(manifest: Manifest) -> list[str]:
    return list(dict.fromkeys(frame.length for frame in manifest.frames if frame.length is not None))


def describe_data(manifest: Manifest, movers: logic.Movers, tables: Tables) -> Description:
    """The tensors, and where their words lie in the records."""
    tensors = [*manifest.all_inputs, *manifest.outputs, *manifest.layers]
    found = Description(trains=manifest.trains, data_movers=len(movers.data))
    found.inputs, found.labels, found.outputs = len(manifest.inputs), len(manifest.labels), len(manifest.outputs)
    lengths = length_names(manifest)
    for frame in manifest.frames:
        length = PAD if frame.length is None else lengths.index(frame.length)
        sizes = frame.extent(frame.longest), frame.columns, frame.rows
        found.tensors.append(Tensor(frame.name, frame.dtype, frame.shape, length, *sizes, Format()))
    if not manifest.frames:
        found.tensors = [Tensor(t.name, t.dtype, t.shape, PAD, 1, t.words, 1, _format(t, tables)) for t in tensors]
    for n, mover in enumerate(movers.all):
        pieces, header = list[Piece](), Table()
        if n < len(movers.data):
            parts = _frame_parts(n, mover) if manifest.frames else _parts(manifest, mover)
            pieces = [Piece(tensor, tables.add(_runs(cells, words))) for tensor, cells, words in parts]
            if manifest.frames and manifest.frames[n].header:
                header = tables.add(mover.cells(mover.taps[0])[: 2 * manifest.frames[n].fields])
        modes, ports = sum(Mode[flag] for flag in mover.flags or ()), [tap.name for tap in mover.taps]
        found.movers.append(Mover(mover.inward, mover.cell.name, mover.places.size, modes, header, ports, pieces))
    return found


def _format(tensor: edge_of.Tensor, tables: Tables) -> Format:
    if (known := tensor.format) is None:
        return Format()
    shape = word_shape(tensor.shape, tensor.dtype)
    scale, zero = (
        tables.add((each if each.size == 1 else np.broadcast_to(each, shape)).astype(np.float32))
        for each in (known.scale, known.zero)
    )
    return Format(known.rounding, int(known.low), int(known.high), scale, zero)


def _frame_parts(tensor: int, mover: logic.Mover) -> Iterator[tuple[int, Array, Array]]:
    (tap,) = mover.taps
    yield tensor, mover.cells(tap)[tap.keys != PAD], tap.keys[tap.keys != PAD]


def _parts(manifest: Manifest, mover: logic.Mover) -> Iterator[tuple[int, Array, Array]]:
    """Each tensor that the mover has part of: the cells of the record, and the tensor's words that they are."""
    if mover.inward:
        cells = np.concatenate([mover.cells(tap) for tap in mover.taps])
        elements = np.concatenate([tap.keys for tap in mover.taps])
        starts = accumulate((tensor.words for tensor in manifest.all_inputs), initial=0)
        for n, (tensor, start) in enumerate(zip(manifest.all_inputs, starts, strict=False)):
            if (mine := (start <= elements) & (elements < start + tensor.words)).any():
                yield n, cells[mine], elements[mine] - start
        return
    ports = manifest.output_ports
    firsts = dict(zip((port.name for port in ports), accumulate((p.words for p in ports), initial=0), strict=False))
    cell_of_word = np.full(sum(port.words for port in ports), PAD)
    for tap in mover.taps:
        cell_of_word[firsts[tap.name] : firsts[tap.name] + tap.keys.size] = mover.cells(tap)
    for n, tensor in enumerate((*manifest.outputs, *manifest.layers), len(manifest.all_inputs)):
        cells = cell_of_word[np.asarray(tensor.layout)]
        if (words := np.flatnonzero(cells != PAD)).size:
            yield n, cells[words], words


def _runs(cells: Array, words: Array) -> Array:
    """Rows of a first cell, a first word and a count."""
    order = np.argsort(cells, kind="stable")
    cells, words = cells[order], words[order]
    starts = np.flatnonzero(np.r_[True, (np.diff(cells) != 1) | (np.diff(words) != 1)])
    return np.c_[cells[starts], words[starts], np.diff(starts, append=cells.size)]


def describe_params(found: Description, model: DesignModel, edge: Edge, tables: Tables) -> None:
    """Adds the params, and how the slots follow from them."""
    manifest, recipe = edge.manifest, Recipe(tables)
    try:
        recipe.follow(edge.prepare)
        params = manifest.params
    except NoRecipeError:
        recipe, params = Recipe(tables), []
        recipe.results = {str(n): recipe.constant(np.asarray(edge.contents(a))) for n, a in enumerate(edge.slots)}
    for tensor in params:
        # One that no output depends on is taken, and has no effect.
        first = recipe.params.get(tensor.name) or int(recipe.constant(np.zeros(tensor.words, np.float32))[0])
        found.params.append(Param(tensor.name, tensor.dtype, tensor.shape, first, tensor.words, bool(tensor.trained)))
    found.numbers, found.constants, found.steps = recipe.size, recipe.constants, recipe.steps
    numbers = {tensor.name: n for n, tensor in enumerate(params)}

    def numbered(names: Sequence[str]) -> list[int]:
        return [numbers[name] for name in names if name in numbers]

    for n, block in enumerate(manifest.image):
        places = tables.add(block.pack(recipe.results[str(n)]))
        found.slots.append(Slot(places, numbered(block.params), block.weights, "", ""))
    ports = _parameter_ports(model, edge) if manifest.target == "aie" else [("", "")] * len(edge.slots)
    for n, slot in enumerate(manifest.slots):
        found.slots.append(Slot(tables.add(recipe.results[str(n)]), numbered(slot.params), False, *ports[n]))


def _parameter_ports(model: DesignModel, edge: Edge) -> list[tuple[str, str]]:
    """XRT's names for each slot and its version. A kernel's run-time parameters are numbered after its channels."""
    inputs = Counter(reader for channel in model.channels for reader in channel.readers)
    ports: list[tuple[str, str]] = []
    for array in edge.slots:
        task = stream.task_of(array)
        assert task is not None
        port, version = (f"{GRAPH}.{task.label.data}.in[{inputs[task] + n}]" for n in range(2))
        ports.append((port, version * array.is_stored))
        inputs[task] += 1 + array.is_stored
    return ports
