"""Runs a whole program, before or after tiling."""

from collections import defaultdict, deque
from collections.abc import Generator, Mapping

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import dsp, host, la, stream
from dfc.dialects.common import F32, dtype_of, int_of, lanes_of, producer, shape_of
from dfc.dialects.la.program import format_of, host_type
from dfc.dialects.la.training import Storage, is_total, update_of
from dfc.interpreter.dsp import latest_samples
from dfc.interpreter.meanings import evaluate
from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.host_types import COMPLEX, from_words, to_words

_Process = Generator[None, None, list[Array]]
"""Yields whenever it waits for a channel, and returns what its block yields."""


class Interpreter:
    """A program with its state. Channels are unbounded, so depths play no part here."""

    def __init__(self, module: ModuleOp, params: Mapping[str, Array] | None = None) -> None:
        self.params = dict(params or {})
        self._module = module
        self._state: dict[SSAValue, Array] = {}
        self._values: dict[SSAValue, Array] = {}
        self._queues: dict[tuple[SSAValue, stream.TaskOp | None], deque[Array]] = defaultdict(deque)
        self._inputs: Mapping[str, Array] = {}
        self._outputs: dict[str, Array] = {}
        self._running: list[_Process] = []
        self._moved = False
        self._factor = np.zeros((), F32)

    def step(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run one invocation."""
        self._inputs, self._outputs = inputs, {}
        self._running = [self._run(self._module.body.block, None)]
        while self._running:
            self._moved = False
            for process in list(self._running):
                try:
                    next(process)
                except StopIteration:
                    self._running.remove(process)
                    self._moved = True
            if not self._moved:
                raise SourceError("the tasks deadlock: each waits for a channel that nothing fills")
        return self._outputs

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run many invocations. Every array has a leading axis of them."""
        count = min(map(len, inputs.values()), default=1)
        steps = [self.step({name: array[n] for name, array in inputs.items()}) for n in range(count)]
        return {name: np.array([step[name] for step in steps]) for name in steps[0]}

    def train(self, samples: Mapping[str, Array], rate: float) -> tuple[dict[str, Array], float]:
        """Run one batch and its update. Gives the outputs and the loss."""
        update, storage = update_of(self._module), Storage(self._module)
        if update is None:
            raise SourceError("the program has no la.update")
        count, totals = np.asarray(min(map(len, samples.values())), F32), np.zeros(storage.size + 1, F32)
        states = [op for op in self._module.walk() if isinstance(op, la.StateOp) and is_total(op.initial)]
        for op in states:
            self._state.pop(op.result, None)
        self._factor = np.asarray(-np.float32(rate) / count)
        outputs = self.run(samples)
        for op in states:
            totals[storage.behind(op.initial)] = self._state[op.result]
        values = {value: totals[table] for value, table in storage.tables.items() if is_total(value)}
        values[update.body.block.args[0]] = count
        *ops, end = update.body.block.ops
        for op in ops:
            if isinstance(op, la.AdjustOp):
                name = producer(op.param, la.ParamOp).port.data
                self.params[name] = self._values[op.param] + values[op.change]
            else:
                values.update(zip(op.results, evaluate(op, [values[value] for value in op.operands]), strict=True))
        return outputs, float(values[end.operands[0]])

    def _run(self, block: Block, task: stream.TaskOp | None) -> _Process:
        for op in block.ops:
            if isinstance(op, stream.ReceiveOp):
                queue, beats = self._queues[op.channel, task], shape_of(op.result)[0]
                while len(queue) < beats:
                    yield
                self._values[op.result] = np.array([queue.popleft() for _ in range(beats)])
            elif isinstance(op, host.DrainOp):
                self._running.append(self._drain(op))
            elif isinstance(op, la.LoopOp):
                self._values.update(zip(op.results, (yield from self._loop(op, task)), strict=True))
            elif isinstance(op, la.YieldOp):
                return [self._values[value] for value in op.values]
            else:
                self._execute(op)
            self._moved = True
        return []

    def _drain(self, op: host.DrainOp) -> _Process:
        frame, queue = op.frame, self._queues[op.channel, None]
        feeds = (feed for feed in host.frame_ops(self._module) if feed.writes and feed.length == op.length)
        length = 0 if op.length is None else len(self._inputs[next(feeds).port.data])
        beats = frame.total_words(length) // lanes_of(op.declaration.beat)
        while len(queue) < beats:
            yield
        words = np.array([queue.popleft() for _ in range(beats)], dtype_of(op.declaration.beat))
        self._outputs[frame.name] = frame.unpack(words.reshape(1, -1), length)[0, ...]
        return []

    def _loop(self, op: la.LoopOp, task: stream.TaskOp | None) -> _Process:
        count, operands = int_of(op.carried), [self._values[value] for value in op.inputs]
        carried, items = operands[:count], list[list[Array]]()
        trips = int_of(op.trips) if op.counted is None else int(operands.pop())
        for trip in range(trips):
            arguments = carried + [np.asarray(sequence[trip]) for sequence in operands[count:]]
            self._values.update(zip(op.body.block.args, arguments, strict=True))
            yielded = yield from self._run(op.body.block, task)
            carried = yielded[:count]
            items.append(yielded[count:])
        return carried + [np.array(column) for column in zip(*items, strict=True)]

    def _execute(self, op: Operation) -> None:
        values = self._values
        match op:
            case la.InputOp():
                values[op.result] = to_words(self._inputs[op.port.data], host_type(op), format_of(op))
            case la.OutputOp():
                self._outputs[op.port.data] = from_words(values[op.value], host_type(op), format_of(op))
            case la.ParamOp():
                given = self.params.get(op.port.data, op.value.array)
                values[op.result] = to_words(given, COMPLEX) if np.iscomplexobj(given) else given
            case la.FactorOp():
                values[op.result] = self._factor
            case la.TotalOp():
                values[op.result] = np.zeros(shape_of(op.result), F32)
            case la.StateOp():
                values[op.result] = self._state.get(op.result, values[op.initial])
            case la.NextOp():
                self._state[op.state] = values[op.value]
            case dsp.HistoryOp():
                block, *others = (values[value] for value in op.operands)
                (result,) = op.results
                self._state[result] = latest_samples(op, self._state.get(result), block)
                (values[result],) = evaluate(op, [self._state[result], *others])
            case stream.SendOp():
                for reader in op.declaration.readers:
                    self._queues[op.channel, reader].extend(values[op.value])
            case host.FeedOp():
                words = op.frame.pack(np.asarray(self._inputs[op.port.data])[None])
                for reader in op.declaration.readers:
                    self._queues[op.channel, reader].extend(words.reshape(-1, lanes_of(op.declaration.beat)))
            case stream.TaskOp():
                self._running.append(self._run(op.body.block, op))
            case stream.ChannelOp() | stream.TargetOp() | host.PlatformOp() | la.UpdateOp():
                pass
            case _:
                values.update(zip(op.results, evaluate(op, [values[value] for value in op.operands]), strict=True))


def interpret(
    module: ModuleOp, inputs: Mapping[str, Array], params: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """Run from the initial state. Every array has a leading axis of invocations."""
    return Interpreter(module, params).run(inputs)
