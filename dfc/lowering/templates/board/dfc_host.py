"""The part of the host library that all designs share. design.py has the calls.

It needs only NumPy and pyxrt. dfc_host.h says what each field of a description means.
"""

import argparse
import ctypes
import sys
import time
import zipfile
from collections import namedtuple
from pathlib import Path

import numpy as np
import pyxrt

Table = namedtuple("Table", "first size")
Format = namedtuple("Format", "rounding low high scale zero")
Tensor = namedtuple("Tensor", "name type shape length extent columns rows format")
Piece = namedtuple("Piece", "tensor runs")
Mover = namedtuple("Mover", "inward type cells modes header ports pieces")
Constant = namedtuple("Constant", "first integer values")
Operand = namedtuple("Operand", "first places strides")
Step = namedtuple("Step", "function integer first extents terms operands")
Param = namedtuple("Param", "name type shape first words trained")
Slot = namedtuple("Slot", "places params weights port version")
Description = namedtuple(
    "Description",
    "graph kernel first_argument trains tick metadata inputs labels outputs tensors movers data_movers"
    " numbers constants steps params slots",
)

LOAD_SETTINGS, LOAD_WEIGHTS, LAYERS, TRAIN, SAVE_WEIGHTS = 1, 2, 4, 8, 16
_MOST_BYTES = 2_000_000_000  # of a mover in one call, whose loops count in an int
_LARGEST_BATCH, _BEAT, _BURST = 1 << 24, 8, 16

_FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "if_less": lambda a, b, then, otherwise: np.where(a < b, then, otherwise),
    "round": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round_away": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "round_half_away": lambda x: np.sign(x) * np.floor(np.float32(np.abs(x) + 0.5)),
    "round_half_in": lambda x: np.sign(x) * np.ceil(np.float32(np.abs(x) - 0.5)),
    "bipolar": lambda x: np.where(x < 0, -1, 1),
    "shift_left": lambda x, places: x << np.clip(places, 0, 31),
    "shift_right": lambda x, places: x >> np.clip(places, 0, 31),
    "bit_and": np.bitwise_and,
    "clip": np.clip,
    "copy": np.copy,
}


def _require(holds, otherwise):
    if not holds:
        raise ValueError(otherwise)


def _check(succeeded, what):
    if not succeeded:
        raise RuntimeError(f"XRT could not {what}")


def _converted(values, item):
    """In the type of this tensor or param, unless that would lose something."""
    array, kind = np.asarray(values), np.dtype(item.type).kind
    _require(array.dtype.kind in "fiub" + kind, f"'{item.name}' holds {array.dtype}, but must hold {item.type}")
    with np.errstate(all="ignore"):
        result = np.asarray(array, item.type, order="C")
    if result.dtype != array.dtype:
        lost = np.isinf(result) & np.isfinite(array) if kind in "fc" else result != array
        _require(not lost.any(), f"'{item.name}' holds a value that {item.type} cannot")
    return result


def _words(array):
    """A flat view, in which a complex number is two floats."""
    return array.reshape(-1).view(np.float32 if array.dtype.kind == "c" else array.dtype)


class _Buffer:
    """Memory for one argument of a kernel. It is kept between calls, and grows."""

    def __init__(self, device, group):
        self._device, self._group, self._room = device, group, 0
        self.reserve(0)

    def reserve(self, size):
        _require(size <= _MOST_BYTES, "a call moves at most 2 GB through each mover; split it")
        if size >= self._room:
            room = (size // 4096 + 1) * 4096
            self.bo, self._room = pyxrt.bo(self._device, room, pyxrt.bo.normal, self._group), room

    def send(self, array, start=0):
        self.reserve(start + array.nbytes)
        if array.size:
            self.bo.write(array, start)
            self.bo.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE, array.nbytes, start)

    def fetch(self, dtype, count, start=0):
        size = count * np.dtype(dtype).itemsize
        if not size:
            return np.zeros(0, dtype)
        self.bo.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE, size, start)
        return np.frombuffer(self.bo.read(size, start), dtype)


class _Graph:
    """pyxrt has no graphs, so this calls XRT's C functions."""

    def __init__(self, index, xclbin, name):
        self._xrt = xrt = ctypes.CDLL("libxrt_coreutil.so.2")
        xrt.xrtDeviceOpen.restype = xrt.xrtGraphOpen.restype = ctypes.c_void_p
        self._device, uuid = ctypes.c_void_p(xrt.xrtDeviceOpen(index)), ctypes.create_string_buffer(16)
        _check(self._device, "open the device")
        _check(not xrt.xrtDeviceLoadXclbinFile(self._device, bytes(Path(xclbin))), f"load {xclbin}")
        _check(not xrt.xrtDeviceGetXclbinUUID(self._device, uuid), f"identify {xclbin}")
        self._graph = ctypes.c_void_p(xrt.xrtGraphOpen(self._device, uuid, name.encode()))
        _check(self._graph, "open the graph")

    def run(self, iterations):
        _check(not self._xrt.xrtGraphRun(self._graph, iterations), "run the graph")

    def wait(self):
        _check(not self._xrt.xrtGraphWait(self._graph, ctypes.c_uint64(0)), "wait for the graph")

    def update(self, port, words):
        failed = self._xrt.xrtGraphUpdateRTP(self._graph, port.encode(), words.tobytes(), ctypes.c_size_t(words.nbytes))
        _check(not failed, f"update {port}")

    def close(self):
        self._xrt.xrtGraphClose(self._graph)
        self._xrt.xrtDeviceClose(self._device)


class Host:
    """Bad arguments raise ValueError, and a device that fails or times out RuntimeError."""

    timeout_ms = 60_000

    def __init__(self, design, xclbin, index):
        self._design, self._tables = design, np.fromfile(Path(__file__).with_name("design.bin"), "<i4")
        self._graph = _Graph(index, xclbin, design.graph) if design.graph else None
        self._device = device = pyxrt.device(index)
        uuid, count = device.load_xclbin(str(xclbin)), len(design.movers)
        self._movers = movers = pyxrt.kernel(device, uuid, "dfc_movers:{movers}")
        self._memory = [_Buffer(device, movers.group_id(2 * m)) for m in range(count)]
        self._times = [
            _Buffer(device, movers.group_id(2 * count + m)) for m in range(design.data_movers) if design.tick
        ]
        self._core = pyxrt.kernel(device, uuid, design.kernel + ":{core}") if design.kernel else None
        self._sizes = [sum(slot.places.size for slot in design.slots if slot.weights == kind) for kind in (False, True)]
        if design.trains and design.kernel:
            self._image = _Buffer(device, self._core.group_id(design.first_argument))
            self._image.reserve(4 * (sum(self._sizes) + _BURST))
        self._places = {piece: self._expanded(piece.runs) for mover in design.movers for piece in mover.pieces}
        # A kernel restarts a state when its version changes, so an earlier program's must not come again.
        self._version = time.time_ns() // 1000 % (1 << 30)
        self._paced, self._stamps, self._unusable = (0, 0), None, None
        self._numbers = np.zeros(design.numbers)
        for first, integer, values in design.constants:
            self._numbers[first : first + values.size] = self._table(values).view("<i4" if integer else "<f4")
        self._send_slots([True] * len(design.slots))

    def close(self):
        if self._graph:
            self._graph.close()
        self._graph = self._movers = self._core = self._memory = self._times = self._image = self._device = None
        self._unusable = "the design is closed"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _table(self, table):
        return self._tables[table.first : table.first + table.size]

    def _expanded(self, runs):
        """The cells and the words. A slice where there is one run, which NumPy copies faster."""
        cells, words, counts = self._table(runs).reshape(-1, 3).T
        if len(counts) == 1:
            return [slice(first[0], first[0] + counts[0]) for first in (cells, words)]
        steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return [np.repeat(first, counts) + steps for first in (cells, words)]

    def _launch(self, mode, count, rate, sent, wanted):
        """Runs `count` invocations. Of some movers, `sent` has the cells and `wanted` the number of records."""
        if self._unusable:
            raise RuntimeError(self._unusable)
        design, arguments, records = self._design, [], []
        for m, (mover, memory) in enumerate(zip(design.movers, self._memory)):
            records.append(sent[m].size // mover.cells if m in sent else wanted.get(m, 0))
            memory.reserve(records[m] * mover.cells * np.dtype(mover.type).itemsize)
            if m in sent:
                memory.send(sent[m])
            arguments += [memory.bo, records[m]]
        for mover, times, number in zip(design.movers, self._times, records):
            times.reserve(16 * number * len(mover.ports))
            arguments.append(times.bo)
        self._unusable, runs = "an earlier call did not finish; program the device again", []
        if self._core:
            control = [mode] * bool(design.slots)
            if design.trains:
                control = [self._image.bo, mode, int(np.float32(rate).view(np.int32))]
            runs.append(self._core(*[None] * design.first_argument, *control, count))
        if self._graph:
            self._graph.run(1 if design.trains else count)
        runs.append(self._movers(*arguments, *(self._paced if design.tick else ())))
        for run in reversed(runs):
            _check(run.wait(self.timeout_ms) == pyxrt.ert_cmd_state.ERT_CMD_STATE_COMPLETED, "finish the call in time")
        if self._graph:
            self._graph.wait()
        self._unusable = None
        if count and design.tick:
            self._stamps = self._fetch_stamps(count, records)
        return {m: self._memory[m].fetch(design.movers[m].type, n * design.movers[m].cells) for m, n in wanted.items()}

    def _fetch_stamps(self, count, records):
        stamps = {"metadata": np.array(self._design.metadata, "S"), "pace": np.array(self._paced, "<i8")}
        for mover, times, number in zip(self._design.movers, self._times, records):
            ports = len(mover.ports)
            found = times.fetch("<i8", 2 * number * ports).reshape(count, number // count, ports, 2)
            for p, port in enumerate(mover.ports if number else ()):
                stamps[("in/" if mover.inward else "out/") + port] = np.c_[found[:, 0, p, 0], found[:, -1, p, 1]]
        return stamps

    def _command(self, mode, count=0, rate=0, sent=(), wanted=(), loaded=()):
        """One call of a design that trains: the cells wanted, and the loss or the weights if the mode has either."""
        (settings, weights), m = self._sizes, self._design.data_movers
        sent, wanted, loaded = dict(sent), dict(wanted), np.asarray(loaded, np.float32)
        size = weights if mode & SAVE_WEIGHTS else _BEAT if mode & TRAIN else 0
        if self._core:
            self._image.send(loaded, 0 if mode & LOAD_SETTINGS else 4 * settings)
            taken = self._launch(mode, count, rate, sent, wanted)
            return taken, self._image.fetch(np.float32, size, 4 * (settings + weights * bool(mode & TRAIN)))
        sent[m], wanted[m + 1] = np.r_[np.float32([mode, count, rate, 0, 0, 0, 0, 0]), loaded], 1 + size // _BEAT
        taken = self._launch(mode, count, rate, sent, wanted)
        return taken, taken.pop(m + 1).view(np.float32)[:size]

    def _compute(self, step):
        operands = []
        for first, places, strides in step.operands:
            at = sum(index * stride for index, stride in zip(np.indices(step.extents, sparse=True), strides))
            values = self._numbers[first + (self._table(places)[at] if places.size else at)]
            operands.append(np.ravel(values).astype(np.int64 if step.integer else np.float64))
        if step.function == "at":
            result = self._numbers[operands[0].astype(np.int64)]
        elif step.terms:
            result = _FUNCTIONS[step.function].reduce(operands[0].reshape(-1, step.terms), 1)
        else:
            result = _FUNCTIONS[step.function](*operands)
        self._numbers[step.first : step.first + result.size] = result.astype(np.int32 if step.integer else np.float32)

    def _send_slots(self, changed):
        """Computes the slots, and sends these."""
        design = self._design
        with np.errstate(all="ignore"):
            for step in design.steps:
                self._compute(step)
        slots = [(s, self._numbers[self._table(s.places)].astype(np.float32)) for s in design.slots]
        if design.trains:
            for weights in {slot.weights for slot, new in zip(design.slots, changed) if new}:
                image = np.concatenate([words for slot, words in slots if slot.weights == weights])
                self._command(LOAD_WEIGHTS if weights else LOAD_SETTINGS, loaded=image)
        elif design.kernel and any(changed):
            parts = [np.r_[1, words.view(np.int32)] if new else [0] for (_, words), new in zip(slots, changed)]
            self._launch(1, 0, 0, {design.data_movers: np.concatenate(parts).astype(np.int32)}, {})
        else:
            for slot, words in (pair for pair, new in zip(slots, changed) if new):
                self._graph.update(slot.port, words)
                if slot.version:
                    self._version += 1
                    self._graph.update(slot.version, np.int32(self._version))

    def _read_back(self):
        """A trained param is only ever moved, so the places of its words are its own."""
        trained = np.zeros(self._numbers.size, bool)
        for param in self._design.params:
            trained[param.first : param.first + param.words] = param.trained
        places = np.concatenate([self._table(slot.places) for slot in self._design.slots if slot.weights])
        self._numbers[places[trained[places]]] = self._command(SAVE_WEIGHTS)[1][trained[places]]

    def _set_params(self, values):
        """One array or None for each param."""
        if self._unusable:
            raise RuntimeError(self._unusable)
        design = self._design
        new = {n: _converted(value, design.params[n]) for n, value in enumerate(values) if value is not None}
        for n, array in new.items():
            name, _, shape, *_ = design.params[n]
            _require(list(array.shape) == shape, f"'{name}' has shape {list(array.shape)}, but must have {shape}")
        changed = [any(n in new for n in slot.params) for slot in design.slots]
        if any(slot.weights for slot, new in zip(design.slots, changed) if new):
            self._read_back()  # the other weights stay as they have been trained
        for n, array in new.items():
            words, first = _words(array), design.params[n].first
            self._numbers[first : first + words.size] = words if words.dtype.kind == "f" else words.astype(np.int32)
        self._send_slots(changed)

    def _get_params(self):
        self._read_back()
        return {
            param.name: self._numbers[param.first :][: param.words].astype("f4").view(param.type).reshape(param.shape)
            for param in self._design.params
            if param.trained
        }

    def _checked(self, given):
        """The arrays, the leading axis of invocations if they have one, and the run-time lengths."""
        arrays, leads, lengths = [], set(), {}
        for tensor, values in zip(self._design.tensors, given):
            array, shape = _converted(values, tensor), tensor.shape
            # A batch axis of 1 may serve as the axis of invocations.
            if shape[:1] == [1] and array.ndim == len(shape) and len(array) != 1:
                array = array[:, None]
            axes = array.ndim - len(shape)
            if tensor.length >= 0 and axes in (0, 1):
                shape = [lengths.setdefault(tensor.length, array.shape[axes]), *shape[1:]]
                _require(shape[0] <= tensor.extent, f"'{tensor.name}' is longer than the limit, {tensor.extent:,}")
            fits = axes in (0, 1) and list(array.shape[axes:]) == shape
            _require(fits, f"'{tensor.name}' has shape {list(array.shape)}, but one invocation's must be {shape}")
            arrays.append(array)
            leads.add(array.shape[:axes])
        _require(len(leads) <= 1, "the arrays differ in their number of invocations")
        return arrays, next(iter(leads), ()), lengths

    def _scaling(self, tensor):
        return (self._table(table).view("<f4") for table in (tensor.format.scale, tensor.format.zero))

    def _encoded(self, tensor, array, count, size):
        """[count, size] of what the ports carry, with zeros after the data."""
        words = _words(array).reshape(count, -1)
        if tensor.format.rounding:
            _require(not np.isnan(words).any(), f"'{tensor.name}' holds NaN, which the design's integers cannot")
            scale, zero = self._scaling(tensor)
            with np.errstate(all="ignore"):
                levels = _FUNCTIONS[tensor.format.rounding](words / scale + zero).astype(np.float64)
            words = np.clip(levels, tensor.format.low, tensor.format.high).astype(np.int32)
        words = words.view(np.int32) if words.dtype.kind == "f" else words
        return words if words.shape[1] == size else np.pad(words, ((0, 0), (0, size - words.shape[1])))

    def _decoded(self, tensor, words):
        if tensor.format.rounding:
            scale, zero = self._scaling(tensor)
            words = ((words - zero.astype(np.float64)) * scale).astype(np.float32)
        floats = np.dtype(tensor.type).kind in "fc"
        return np.ascontiguousarray(words).view(tensor.type) if floats else words.astype(tensor.type)

    def _call(self, given, mode=0, rate=0, count=None):
        """`given` has the inputs and then any labels. It gives the outputs and any layers, or in training the loss."""
        design, tensors = self._design, self._design.tensors
        arrays, lead, lengths = self._checked(given)
        lead = lead if count is None else (count,)
        count = lead[0] if lead else 1
        _require(0 <= count <= (_LARGEST_BATCH if design.trains else _MOST_BYTES), f"{count:,} invocations cannot run")
        _require(count or not mode & TRAIN, "there are no samples to train on")
        _require(abs(rate) <= np.finfo(np.float32).max, "the learning rate must be a finite float32")
        extents = [lengths.get(tensor.length, tensor.extent) for tensor in tensors]
        blocks = [-(-extent // tensor.rows) for extent, tensor in zip(extents, tensors)]
        first = design.inputs + design.labels
        results = range(first, first if mode & TRAIN else len(tensors) if mode & LAYERS else first + design.outputs)
        words = {n: np.zeros((count, blocks[n], tensors[n].rows * tensors[n].columns), np.int32) for n in results}
        for n, array in enumerate(arrays if count else ()):
            block = tensors[n].rows * tensors[n].columns
            words[n] = self._encoded(tensors[n], array, count, blocks[n] * block).reshape(count, blocks[n], block)
        sent, wanted = {}, {}
        for m, mover in enumerate(design.movers[: design.data_movers]):
            if not count or (mover.modes and not mover.modes & mode):
                continue
            n = mover.pieces[0].tensor if mover.pieces else None
            start, each = int(mover.header.size > 0), 1 if n is None else blocks[n]
            if not mover.inward:
                wanted[m] = count * (start + each)
                continue
            cells = sent[m] = np.zeros((count, start + each, mover.cells), mover.type)
            for piece in (piece for piece in mover.pieces if piece.tensor in words):
                cells[:, start:, self._places[piece][0]] = words[piece.tensor][..., self._places[piece][1]]
            if start:
                header = [each, (extents[n] - 1) % tensors[n].rows + 1]
                header = np.array(header, np.float32 if tensors[n].type == "float32" else np.int32)
                cells[:, 0, self._table(mover.header)] = header.view(mover.type)
        taken, reply = {}, None
        if count and design.trains:
            taken, reply = self._command(mode, count, rate, sent, wanted)
        elif count:
            taken = self._launch(0, count, 0, sent, wanted)
        if mode & TRAIN:
            return float(reply[0])
        for m, cells in taken.items():
            mover = design.movers[m]
            cells = cells.reshape(count, wanted[m] // count, mover.cells)[:, int(mover.header.size > 0) :]
            for piece in (piece for piece in mover.pieces if piece.tensor in results):
                words[piece.tensor][..., self._places[piece][1]] = cells[..., self._places[piece][0]]
        outputs = []
        for n in results:
            tensor, (_, number, block) = tensors[n], words[n].shape
            shape = tensor.shape if tensor.length < 0 else [extents[n], *tensor.shape[1:]]
            flat = words[n].reshape(count, number * block)[:, : extents[n] * tensor.columns]
            outputs.append(self._decoded(tensor, flat).reshape((*lead, *shape))[()])
        return outputs

    def _pace(self, burst, period):
        tick = self._design.tick
        whole = all(isinstance(number, (int, np.integer)) and 0 <= number < 1 << 31 for number in (burst, period))
        _require(whole and (not burst or period >= tick), f"a burst and a period are int32s, the period from {tick} up")
        self._paced = int(burst), int(period) if burst else 0

    def _save_stamps(self, path):
        _require(self._stamps, "there are no stamps before the first call")
        with open(path, "wb") as file:
            np.savez(file, **self._stamps)


def _arrays(path, items, what, complete):
    found = np.load(path)
    _require(len(items) == 1 or not isinstance(found, np.ndarray), f"{path} must be an .npz file, with arrays by name")
    found = {items[0].name: found} if isinstance(found, np.ndarray) else found
    names = [item.name for item in items]
    wrong = [name for name in names if name not in found] if complete else [n for n in found if n not in names]
    _require(not wrong, f"{path} {'lacks' if complete else 'has'} {wrong}; the design's {what} are {names}")
    return [found.get(name) for name in names]


def main(kind, design):
    """As `dfc run`, on the board."""
    parser = argparse.ArgumentParser(description="Run the design on a board.")
    parser.add_argument("xclbin")
    parser.add_argument("--input", required=True, metavar="IN.npz", help="one array for each input")
    parser.add_argument("--output", required=True, metavar="OUT.npz")
    parser.add_argument("--params", metavar="PARAMS.npz", help="new values for some params")
    parser.add_argument("--device", type=int, default=0, metavar="INDEX")
    parser.set_defaults(pace=None, stamps=None)
    if design.tick:
        parser.add_argument("--pace", metavar="BURST/PERIOD", help="values, and cycles of the design: 4/459")
        parser.add_argument("--stamps", metavar="STAMPS.npz", help="save the timestamps, for dfc report")
    options = parser.parse_args()
    try:
        inputs = _arrays(options.input, design.tensors[: design.inputs], "inputs", True)
        params = options.params and _arrays(options.params, design.params, "params", False)
        burst, _, period = (options.pace or "0/0").partition("/")
        _require(burst.isdigit() and period.isdigit(), "--pace takes two whole numbers, such as 4/459")
        with kind(options.xclbin, options.device) as host:
            host._pace(int(burst), int(period))
            if params:
                host._set_params(params)
            outputs = host._call(inputs)
            if options.stamps:
                host._save_stamps(options.stamps)
        names = [tensor.name for tensor in design.tensors[design.inputs + design.labels :]]
        # numpy.savez would take a tensor called "file" for its own argument.
        with zipfile.ZipFile(options.output, "w") as archive:
            for name, array in zip(names, outputs):
                with archive.open(name + ".npy", "w", force_zip64=True) as member:
                    np.save(member, array)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile) as error:
        sys.exit(f"{parser.prog}: error: {error}")
