"""Translates the body of one nest."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from dfc.analysis.expression import Expr, call, literal, pick, read
from dfc.analysis.graph import Compute, Graph
from dfc.dialects.common import F32, I32
from dfc.dialects.functions import FUNCTIONS, REDUCTIONS
from dfc.passes.quantise.calibration import Seen
from dfc.passes.quantise.fixed import Arithmetic, Fixed, Number
from dfc.passes.quantise.functions import Functions
from dfc.passes.quantise.grids import on_grid
from dfc.passes.quantise.integers import WORD, Integers, NotInteger
from dfc.passes.quantise.ports import constant_of
from dfc.passes.quantise.requantise import requantise
from dfc.passes.quantise.tensors import Coded
from dfc.support.arrays import Array
from dfc.support.integers import Range
from dfc.support.rounding import ROUNDINGS

Value = Fixed | Array | Expr
"""An expression is a float that stays one, or an integer of the program's own."""
_WITH_CONSTANT = ("add", "sub", "mul", "div", "max", "min")


class Translator:
    """`look_up` gives what has become of a table. `given` has the expressions that the host now computes."""

    def __init__(
        self,
        graph: Graph,
        nest: Compute,
        look_up: Callable[[Array], Array | Coded],
        given: Mapping[Expr, Coded],
        bits: int | None,
        seen: Mapping[object, Seen],
    ) -> None:
        self._graph, self._nest, self._look_up = graph, nest, look_up
        self._given, self._bits, self._seen = given, bits, seen
        self.integers = Integers(graph, nest.extents, nest.rank)
        self.arithmetic = Arithmetic(self.integers, bits)
        self._values: dict[Expr, Value] = {}

    def value(self, expr: Expr) -> Value:
        if expr not in self._values:
            value = self._translate(expr)
            self._values[expr] = replace(value, seen=self._size(expr)) if isinstance(value, Fixed) else value
        return self._values[expr]

    def _size(self, expr: Expr) -> float | None:
        if (seen := self._seen.get(expr)) is None:
            return None
        # However unsure a classifier is of the samples, it may be sure of another input.
        return 1.0 if self._nest.label.startswith("softmax") and seen.low >= 0 and seen.high <= 1 else seen.size

    def result(self, expr: Expr) -> Fixed | Expr:
        """`expr` in the form in which it is stored."""
        value, arithmetic = self.value(expr), self.arithmetic
        if isinstance(value, np.ndarray):
            value = self.floating(value) if self._bits is None else arithmetic.plain(value)
        if isinstance(value, Expr):
            return value
        # A class or a position stays exact, however few the bits.
        counts = self._seen.get(expr, Seen()).whole and (value.scale == 1).all() and not value.offset.any()
        try:
            return arithmetic.word(value if counts else arithmetic.narrow(value))
        except NotInteger:
            if self._bits is not None:
                raise
            return self.floating(value)

    def decoded(self, coded: Coded) -> Fixed:
        return Fixed(self.integers.bounded(read(coded.table), coded.held), coded.scale, coded.offset)

    def floating(self, value: Value) -> Expr:
        if isinstance(value, Expr):
            return value
        if not isinstance(value, Fixed):
            array = self.integers.spread(value)
            return literal(array.item()) if array.size == 1 else read(self._graph.elements.constant(array))
        if value.scale.all():
            word = self.arithmetic.word(Fixed(value.q, value.scale, value.offset))
        else:
            word = self.arithmetic.word(Fixed(value.q))
            word = Fixed(word.q, word.scale * value.scale, value.offset)
        steps = ("mul", word.scale, 1), ("add", word.offset, 0)
        result = call("to_float", word.q)
        for function, constant, neutral in (*steps, ("max", value.low, -np.inf), ("min", value.high, np.inf)):
            result = result if np.all(constant == neutral) else call(function, result, self.floating(constant))
        return result

    def _translate(self, expr: Expr) -> Value:
        if expr in self._given:
            return self.decoded(self._given[expr])
        if (constant := constant_of(self._graph, expr)) is not None:
            return constant if constant.dtype == F32 else expr
        if expr.op == "read":
            found = self._look_up(expr.table)
            return self.decoded(found) if isinstance(found, Coded) else read(found)
        args = [self.value(arg) for arg in expr.args]
        numbers = [arg for arg in args if not isinstance(arg, Expr)]
        try:
            if len(numbers) == len(args):
                return self._on_numbers(expr, numbers)
            if self._bits is not None and isinstance(index := args[0], Expr):
                if expr.op == "to_float":
                    return Fixed(index)
                if expr.op == "pick" and expr.dtype == F32:
                    entries, scale = self.arithmetic.grid(expr.entries, 0)
                    return Fixed(pick(index, np.broadcast_to(entries.ravel(), expr.entries.shape).astype(I32)), scale)
        except NotInteger:
            if self._bits is not None:
                raise
        if (total := self._with_signs(expr)) is not None:
            return total
        result = replace(expr, args=tuple(map(self.floating, args)))
        if expr.op in ROUNDINGS and (held := self._levels(expr)) is not None:
            return Fixed(self.integers.bounded(call("to_int", result), held))
        return result

    def _with_signs(self, total: Expr) -> Expr | None:
        """A sum of floats with binary or ternary weights, which then only negate or drop a term."""
        if total.op != "sum" or total.args[0].op != "mul":
            return None
        weights, x = sorted(map(self.value, total.args[0].args), key=lambda value: isinstance(value, Expr))
        if not isinstance(weights, np.ndarray) or not isinstance(x, Expr):
            return None
        found = on_grid(self.integers.spread(weights).astype(np.float64), self._nest.rank)
        if found is None or Range.of(found[0]).magnitude > 1:
            return None
        signs = call("to_float", self.integers.op("bounded", found[0], -1, 1))
        result = call("sum", signs * x) * self.floating(found[1])
        return result + self.floating(self.value(total.args[1])) if total.args[1:] else result

    def _levels(self, rounding: Expr) -> Range | None:
        """What a float can be rounded to, if it is clipped to the range of i32 first."""
        ends, x = {"max": -np.inf, "min": np.inf}, rounding.args[0]
        if x.op == "min" and x.args[0].op == "max":
            for clip, extreme in ((x, np.max), (x.args[0], np.min)):
                if (limit := constant_of(self._graph, clip.args[1])) is not None:
                    ends[clip.op] = float(extreme(limit))
            if (limit := constant_of(self._graph, x.args[1])) is not None:
                ends["max"] = min(ends["max"], float(limit.min()))
        low, high = ROUNDINGS[rounding.op](np.array([ends["max"], ends["min"]]))
        return Range(int(low), int(high)) if WORD.low <= low <= high <= WORD.high else None

    def _on_numbers(self, expr: Expr, args: list[Number]) -> Value:
        arithmetic, function = self.arithmetic, expr.op
        if expr.reduces:
            term = args[0] if isinstance(args[0], Fixed) else arithmetic.plain(args[0])
            if function == "product":
                raise NotInteger("a product over an axis has no fixed-point form")
            total = arithmetic.sum(term) if function == "sum" else arithmetic.extreme(function, term)
            total = replace(total, seen=self._size(expr))
            return self._binary(REDUCTIONS[function].combine, total, args[1]) if args[1:] else total
        if not any(isinstance(arg, Fixed) for arg in args):
            constant = FUNCTIONS[function].evaluate(*args)
            return constant if constant.dtype == F32 else self.integers.constant(constant)
        if function in _WITH_CONSTANT:
            return self._binary(function, *args)
        if function == "if_less":
            return arithmetic.select(*args)
        (value,) = args
        assert isinstance(value, Fixed)
        match function:
            case "neg":
                return value.negated()
            case "abs":
                return arithmetic.alike("abs", value)
            case "to_int":
                return self.integers.clip(requantise(arithmetic, value, "trunc").q, *WORD)
            case _ if function in ROUNDINGS:
                return requantise(arithmetic, value, function)
            case "sigmoid" | "tanh":
                return self._functions().squashed(function, value)
            case "exp":
                return self._functions().exp(value, self._size(expr) or 1.0)
            case "sqrt":
                return self._functions().sqrt(value)
            case "log":
                return self._functions().log(value)
            case _:
                raise NotInteger(f"{function} has no fixed-point form")

    def _functions(self) -> Functions:
        if self._bits is None:
            raise NotInteger("it is not exact in integers")
        return Functions(self.arithmetic, self._bits)

    def _binary(self, function: str, a: Number, b: Number) -> Fixed:
        arithmetic = self.arithmetic
        if not isinstance(b, Fixed):
            assert isinstance(a, Fixed)
            weights = function in ("mul", "div") and self.integers.varies_by_term(b)
            return (arithmetic.unclipped(arithmetic.narrow(a)) if weights else a).then(function, b)
        if function == "div":
            functions = self._functions()
            return functions.quotient(a, b) if isinstance(a, Fixed) else functions.quotient(None, b).then("mul", a)
        if not isinstance(a, Fixed):
            return b.negated().then("add", a) if function == "sub" else self._binary(function, b, a)
        if function in ("add", "sub"):
            return arithmetic.add(a, b, function)
        return arithmetic.multiply(a, b) if function == "mul" else arithmetic.alike(function, a, b)
