"""Rewrites a whole graph: its ports, nests, loops and state."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import LocationAttr

from dfc.analysis.expression import Expr
from dfc.analysis.graph import Carry, Compute, Graph, Loop, Port, Series, Statement
from dfc.dialects.common import F32, I32
from dfc.dialects.locations import describe
from dfc.passes.fuse.algebra import absorb
from dfc.passes.quantise.calibration import Seen
from dfc.passes.quantise.fixed import Fixed, span
from dfc.passes.quantise.grids import step_for
from dfc.passes.quantise.integers import NotInteger
from dfc.passes.quantise.nest import Translator
from dfc.passes.quantise.ports import input_quantiser
from dfc.passes.quantise.tensors import Coded, Tensors
from dfc.support.arrays import Array, distinct, narrowed
from dfc.support.errors import SourceError
from dfc.support.integers import Range
from dfc.support.rounding import Format


class Rewriter:
    """Without `bits`, whatever has no integer form stays in float."""

    def __init__(self, graph: Graph, bits: int | None, seen: Mapping[object, Seen]) -> None:
        self._graph, self._elements, self._bits, self._seen = graph, graph.elements, bits, seen
        self._tensors, self._given = Tensors(graph.elements), dict[Expr, Coded]()
        self._scope: list[Statement] = []

    def run(self) -> None:
        graph = self._graph
        quantisers = [input_quantiser(graph, port) for port in graph.inputs]
        for port, quantiser in zip(graph.inputs, quantisers, strict=True):
            self._input(port, quantiser)
        kept = [self._enter(state) for state in graph.states]
        self._statements(graph.body)
        for state, coded in zip(graph.states, kept, strict=True):
            state.next = self._as(coded, state.next, state.location)
        for port in graph.outputs:
            found = self._look_up(port.elements, port.location)
            port.elements = found.table if isinstance(found, Coded) else found
            if isinstance(found, Coded):
                port.format = Format(found.scale, narrowed(0 - found.offset / found.scale), *found.held)
        graph.body[:] = self._scope

    def _calibrated(self, key: object, table: Array, signed: bool) -> Coded:
        """New integers for `table`, in a format that holds what was seen."""
        assert self._bits is not None
        held = span(self._bits, signed)
        scale = np.asarray(step_for(self._seen[key].size or 1.0, held.high))
        return Coded(self._elements.new(table.shape, I32), held, scale)

    def _input(self, port: Port, quantiser: tuple[Format, Expr, Array] | None) -> None:
        old = port.elements
        if quantiser is not None:
            port.format, rounding, table = quantiser
            port.elements, held = self._elements.new(old.shape, I32), Range(port.format.low, port.format.high)
            self._given[rounding] = Coded(port.elements.ravel()[table - old.min()], held, np.ones(()))
        elif self._bits is not None and self._elements.dtype(old) == F32:
            coded = self._calibrated(port, old, self._seen[port].low < 0 or not self._seen[port].high)
            self._tensors.define(old, coded)
            port.elements, port.format = coded.table, Format(coded.scale, np.zeros(()), *coded.held)

    def _enter(self, carry: Carry) -> Coded | None:
        """Choose the form of a carried value, and bring its start into that."""
        coded = None
        if self._bits is not None and self._elements.dtype(carry.elements) == F32:
            coded = self._calibrated(carry, carry.elements, signed=True)
            self._tensors.define(carry.elements, coded)
            carry.elements = coded.table
        carry.initial = self._as(coded, carry.initial, carry.location)
        return coded

    def _statements(self, body: list[Statement]) -> None:
        for statement in body:
            if isinstance(statement, Loop):
                self._loop(statement)
            elif isinstance(statement, Compute) and not self._graph.is_fixed(statement):
                try:
                    self._nest(statement)
                except NotInteger as error:
                    place = describe(statement.location)
                    raise SourceError(f"--bits cannot compile this: {error}", place) from None
            else:
                self._scope.append(statement)

    def _loop(self, loop: Loop) -> None:
        kept = [self._enter(carry) for carry in loop.carries]
        for series in loop.takes:
            self._take(series, loop.location)
        outer, self._scope = self._scope, []
        self._statements(loop.body)
        for carry, coded in zip(loop.carries, kept, strict=True):
            carry.next = self._as(coded, carry.next, loop.location)
            if coded is not None:
                final = replace(coded, table=self._elements.new(carry.final.shape, I32))
                self._tensors.define(carry.final, final)
                carry.final = final.table
        for series in loop.makes:
            found = self._look_up(series.item, loop.location)
            series.item = found.table if isinstance(found, Coded) else found
            if isinstance(found, Coded):
                whole = replace(found, table=self._elements.new(series.whole.shape, I32))
                self._tensors.define(series.whole, whole)
                series.whole = whole.table
        loop.body, self._scope = self._scope, outer
        self._scope.append(loop)

    def _take(self, series: Series, location: LocationAttr) -> None:
        """All items of a sequence must have one form."""
        found = self._tensors.coded(series.whole)
        by_item = [np.array(a, ndmin=series.whole.ndim) for a in (found.scale, found.offset)] if found else []
        if found is not None and all(len(array) == 1 for array in by_item):
            coded = Coded(self._elements.new(series.item.shape, I32), found.held, *(array[0] for array in by_item))
            series.whole = found.table
        else:
            floats = self._bits is not None and self._elements.dtype(series.item) == F32
            coded = self._calibrated(series, series.item, signed=True) if floats else None
            series.whole = self._as(coded, series.whole, location)
        if coded is not None:
            self._tensors.define(series.item, coded)
            series.item = coded.table

    def _translator(self, nest: Compute) -> Translator:
        def look_up(table: Array) -> Array | Coded:
            return self._look_up(table, nest.location)

        return Translator(self._graph, nest, look_up, self._given, self._bits, self._seen)

    def _nest(self, nest: Compute) -> None:
        translator = self._translator(nest)
        results = [translator.result(expr) for expr in nest.exprs]
        exprs = [result.q if isinstance(result, Fixed) else result for result in results]
        # What only changes a scale or an offset needs no nest.
        views = [_view(expr, nest) if isinstance(r, Fixed) else None for expr, r in zip(exprs, results, strict=True)]
        made = iter(self._add(nest, [expr for expr, view in zip(exprs, views, strict=True) if view is None]))
        for old, result, view in zip(nest.outputs, results, views, strict=True):
            table = next(made) if view is None else view
            if isinstance(result, Fixed):
                arrays = (translator.integers.spread(array) for array in (result.scale, result.offset))
                scale, offset = (array.reshape(array.shape[: nest.rank]) for array in arrays)
                self._tensors.define(old, Coded(table, translator.arithmetic.held(result), scale, offset))
            else:
                self._tensors.define(old, table)

    def _add(self, like: Compute, exprs: list[Expr]) -> list[Array]:
        if not exprs:
            return []
        graph = self._graph
        nest, outputs = graph.compute(like.label, exprs, like.extents, like.rank, like.location)
        if nest.extents == like.extents:
            nest.unroll, nest.reduction_outer, nest.fabric = like.unroll, like.reduction_outer, like.fabric
        while nest.reduction is not None and graph.dtype(nest.reduction) != F32 and absorb(graph, nest):
            pass
        self._scope.append(nest)
        return outputs

    def _look_up(self, table: Array, location: LocationAttr) -> Array | Coded:
        if (coded := self._tensors.coded(table)) is not None:
            return coded
        if self._bits is not None and self._elements.is_constant(table) and self._elements.dtype(table) == F32:
            values = self._elements.values(table)
            scale = np.asarray(step_for(float(np.abs(values).max()), span(self._bits, True).high))
            levels = np.rint(values / scale)
            return Coded(self._elements.constant(levels, I32), Range.of(levels), scale)
        return self._as(None, table, location)

    def _as(self, form: Coded | None, table: Array, location: LocationAttr) -> Array:
        """`table` in this form, which has one scale and no offset; or with no form, in float."""
        tensors, moved = self._tensors, self._tensors.moved(table)
        if form is not None and self._elements.is_constant(table):
            known = Format(form.scale, np.zeros(()), *form.held)
            return self._elements.constant(known.encode(self._elements.values(table)), I32)
        mine = tensors.is_coded(table) if form is None else np.ones(table.shape, bool)
        wanted = distinct(table[mine])
        if (coded := tensors.coded(wanted)) is None:
            return moved
        if form and (coded.scale == form.scale).all() and not coded.offset.any() and coded.held.within(form.held):
            converted = coded.table
        else:
            nest = Compute("convert", wanted.shape, 1, [], [], location)
            translator = self._translator(nest)
            value = translator.decoded(coded)
            if form is None:
                expr = translator.floating(value)
            else:
                expr = translator.arithmetic.saturated(value, form.scale, form.held).q
            (converted,) = self._add(nest, [expr])
        order, moved = np.argsort(wanted), np.array(moved)
        moved[mine] = converted[order][np.searchsorted(wanted[order], table[mine])]
        return moved


def _view(expr: Expr, nest: Compute) -> Array | None:
    """The elements that `expr` merely reads, for each result of the nest."""
    inner = expr.args[0] if expr.op == "bounded" else expr
    if inner.op != "read":
        return None
    return np.broadcast_to(inner.table.reshape(inner.table.shape[: nest.rank]), nest.shape)
