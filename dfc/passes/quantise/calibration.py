"""Runs a graph on many samples at once, and notes the range of every value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from dfc.analysis.elements import Kind
from dfc.analysis.expression import Expr
from dfc.analysis.graph import Compute, Graph, Loop, visit
from dfc.dialects.common import F32
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.interpreter.meanings import reduce
from dfc.support.arrays import Array

_VALUES_AT_ONCE = 1 << 22
_Evaluate = Callable[[Expr], Array]


@dataclass(frozen=True)
class Seen:
    low: float = 0.0
    high: float = 0.0
    whole: bool = True

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


class SampleRun:
    """`seen` has an entry for each float expression, port and carried value."""

    def __init__(self, graph: Graph, samples: Mapping[str, Array]) -> None:
        self._graph, self.seen = graph, dict[object, Seen]()
        elements, count = graph.elements, min(map(len, samples.values()))
        largest = max([elements.size, *(prod(compute.extents) for compute in graph.computes())])
        batch = 1 if graph.states else min(max(_VALUES_AT_ONCE // largest, 1), count)
        everything, self._memory = np.arange(elements.size), np.zeros((batch, elements.size))
        for tensor in elements.tensors(everything[elements.where(everything, Kind.CONSTANT)]):
            assert tensor.values is not None
            self._memory[:, tensor.start : tensor.start + tensor.values.size] = tensor.values
        self._constants: dict[Expr, Array | None] = {}
        for state in graph.states:
            self._put(state, state.elements, self._memory[:, state.initial])
        with np.errstate(all="ignore"):
            parts = [self._step({k: a[n : n + batch] for k, a in samples.items()}) for n in range(0, count, batch)]
        self.outputs = {port.name: np.concatenate(arrays) for port, *arrays in zip(graph.outputs, *parts, strict=True)}

    def _note(self, key: object, values: Array) -> None:
        old, values = self.seen.get(key, Seen()), values[np.isfinite(values)]
        whole = old.whole and bool((values == np.rint(values)).all())
        self.seen[key] = Seen(float(values.min(initial=old.low)), float(values.max(initial=old.high)), whole)

    def _put(self, key: object, table: Array, values: Array) -> None:
        self._note(key, values)
        self._memory[:, table] = values

    def _step(self, inputs: Mapping[str, Array]) -> list[Array]:
        graph = self._graph
        memory = self._memory = self._memory[: min(map(len, inputs.values()))]
        for port in graph.inputs:
            values = inputs[port.name]
            self._put(port, port.elements, values if port.format is None else port.format.encode(values))
        visit(graph.body, self._nest, self._loop)
        outputs = [(port.format, memory[:, port.elements]) for port in graph.outputs]
        for state, values in [(state, memory[:, state.next]) for state in graph.states]:
            self._put(state, state.elements, values)
        return [values if known is None else known.decode(values) for known, values in outputs]

    def _loop(self, loop: Loop) -> None:
        memory = self._memory
        carried = [memory[:, carry.initial] for carry in loop.carries]
        for trip in range(loop.trips):
            for carry, values in zip(loop.carries, carried, strict=True):
                self._put(carry, carry.elements, values)
            for series in loop.takes:
                self._put(series, series.item, memory[:, series.whole[trip]])
            visit(loop.body, self._nest, self._loop)
            for series in loop.makes:
                memory[:, series.whole[trip]] = memory[:, series.item]
            carried = [memory[:, carry.next] for carry in loop.carries]
        for carry, values in zip(loop.carries, carried, strict=True):
            self._put(carry, carry.final, values)

    def _nest(self, nest: Compute) -> None:
        done: dict[Expr, Array] = {}

        def value(expr: Expr) -> Array:
            if expr not in done:
                done[expr] = self._reduced(nest, expr, value) if expr.reduces else self._mapped(nest, expr, value)
                if done[expr].dtype == F32 and self._constants.get(expr) is None:
                    self._note(expr, done[expr])
            return done[expr]

        for expr, output in zip(nest.exprs, nest.outputs, strict=True):
            result = value(expr)
            self._memory[:, output] = result.reshape(result.shape[: 1 + nest.rank])

    def _mapped(self, nest: Compute, expr: Expr, value: _Evaluate) -> Array:
        elements = self._graph.elements
        if expr.op == "literal":
            return np.full((1,) * (1 + len(nest.extents)), expr.value, expr.dtype)
        if expr.op == "read":
            if expr not in self._constants:
                self._constants[expr] = elements.values(expr.table)[None] if elements.is_constant(expr.table) else None
            known = self._constants[expr]
            return self._memory[:, expr.table].astype(elements.dtype(expr.table)) if known is None else known
        if expr.op == "pick":
            return expr.entries.take(value(expr.args[0]), mode="clip")
        return FUNCTIONS[expr.op].evaluate(*map(value, expr.args))

    def _reduced(self, nest: Compute, expr: Expr, value: _Evaluate) -> Array:
        term, kept, loops = expr.args[0], 1 + nest.rank, list(range(1 + len(nest.extents)))

        def spread(array: Array) -> Array:
            return np.broadcast_to(array, array.shape[:kept] + nest.extents[nest.rank :])

        if expr.op == "sum" and term.op == "mul":
            a, b = (spread(value(factor)) for factor in term.args)
            total = np.einsum(a, loops, b, loops, loops[:kept], optimize=a.dtype == F32)
            total = np.expand_dims(total, loops[kept:])
        else:
            total = reduce(expr.op, spread(value(term)), loops[kept:])
        return REDUCTIONS[expr.op].ufunc(total, value(expr.args[1])) if expr.args[1:] else total
