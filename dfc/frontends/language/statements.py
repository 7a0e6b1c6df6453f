"""Turns statements into ports, params, states and names."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from lark import Token, Tree
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import Pure

from dfc.dialects import la
from dfc.dialects.arithmetic import Complex, Tensor, planes
from dfc.dialects.common import F32, I32, DType, ops_in, shape_of
from dfc.frontends.language.expressions import Evaluator
from dfc.frontends.language.library import Library
from dfc.frontends.language.source import Node, Source, unknown
from dfc.frontends.language.values import Number, Value, as_floats, as_tensor, as_wholes, rounded
from dfc.interpreter.meanings import evaluate
from dfc.passes.fold import remove_unused
from dfc.support.arrays import Array, Shape
from dfc.support.errors import SourceError
from dfc.support.limits import check_shape

_TYPES: dict[str, DType] = {
    "f32": F32,
    "c64": np.dtype(np.complex64),
    "i32": I32,
    "i16": np.dtype(np.int16),
    "i8": np.dtype(np.int8),
}


@dataclass(frozen=True)
class _Form:
    usage: str
    parts: tuple[str, ...]
    """The combinations of `:` (a type) and `=` (a value) that it allows."""
    unpacks: bool = False


_BINDING = _Form("`y = expression`, or a statement that starts with input, output, state, next or param", ("=",), True)
_FORMS = {
    "input": _Form("`input x: f32[4]`", (":",)),
    "output": _Form("`output y = expression`", ("=",), True),
    "state": _Form("`state h: f32[4]` or `state h: f32[4] = expression`", (":", "=", ":=")),
    "next": _Form("`next h = expression`", ("=",), True),
    "param": _Form("`param w = expression`", ("=", ":=")),
}


def _dependencies(value: Tensor) -> list[Operation]:
    """The ops that `value` is computed from, in program order."""
    wanted, found = set(planes(value)), list[Operation]()
    block = cast(Operation, planes(value)[0].owner).parent
    op = block and block.last_op
    while op is not None and wanted:
        if not wanted.isdisjoint(op.results):
            found.append(op)
            wanted = wanted.difference(op.results).union(op.operands)
        op = op.prev_op
    return found[::-1]


def _computed(value: Tensor) -> Array:
    arrays: dict[SSAValue, Array] = {}
    for op in _dependencies(value):
        if not op.has_trait(Pure):
            raise SourceError("a param's value must depend only on constants")
        arrays.update(zip(op.results, evaluate(op, [arrays[operand] for operand in op.operands]), strict=True))
    return rounded(arrays[value.real] + 1j * arrays[value.imag] if isinstance(value, Complex) else arrays[value])


class Translator:
    def __init__(self, source: Source, reloadable: bool) -> None:
        library = Library(source.path.parent, reloadable)
        self._source = source
        self._builder = library.builder
        self._math = library.math
        self._evaluator = Evaluator(source, library)
        self._definitions: dict[str, Token] = {}
        self._states: dict[str, Tensor] = {}
        self._updates: dict[str, Token] = {}

    def translate(self, program: Tree[Token]) -> ModuleOp:
        for statement in program.children:
            self._statement(cast(Tree[Token], statement))
        for name in self._states:
            if name not in self._updates:
                raise self._source.error(self._definitions[name], f"state '{name}' needs a line `next {name} = ...`")
        block = self._builder.module.body.block
        if not ops_in(block, la.OutputOp):
            raise SourceError("the program has no output; add a line `output y = ...`", str(self._source.path))
        remove_unused(block)
        return self._builder.module

    def _statement(self, statement: Tree[Token]) -> None:
        keyword, targets, kind, expression = cast(
            tuple[Token | None, Tree[Token], Tree[Token] | None, Node | None], statement.children
        )
        names = cast(list[Token], targets.children)
        if keyword is not None and keyword not in _FORMS:
            raise self._source.error(keyword, unknown("statement", keyword, _FORMS))
        form = _BINDING if keyword is None else _FORMS[keyword]
        parts = ":" * (kind is not None) + "=" * (expression is not None)
        if parts not in form.parts or (len(names) > 1 and not form.unpacks):
            raise self._source.error(statement, f"expected {form.usage}")
        shape, dtype = (None, F32) if kind is None else self._type(kind, integers=keyword == "input")
        values = [0.0] if expression is None else self._unpack(expression, len(names))
        for name, value in zip(names, values, strict=True):
            with self._evaluator.at(name):
                match keyword:
                    case "input":
                        self._bind(name, self._math.input(str(name), shape or (), dtype))
                    case "output":
                        self._bind(name, value)
                        self._math.output(str(name), as_tensor(self._builder, value))
                    case "state":
                        self._state(name, self._filled(value, shape, dtype))
                    case "next":
                        self._next(name, as_floats(self._builder, value))
                    case "param":
                        self._bind(name, self._math.param(str(name), _computed(self._filled(value, shape, dtype))))
                    case _:
                        self._bind(name, value)

    def _type(self, kind: Tree[Token], integers: bool) -> tuple[Shape, DType]:
        element, extents = cast(tuple[Token, Node | None], kind.children)
        shape = () if extents is None else self._evaluator.evaluate_as(extents, as_wholes)
        with self._evaluator.at(element):
            if element not in _TYPES:
                raise SourceError(unknown("type", element, _TYPES))
            if _TYPES[element].kind == "i" and not integers:
                raise SourceError(f"only an input can have the type {element}; arithmetic is in f32 and c64")
            check_shape(shape)
        return shape, _TYPES[element]

    def _unpack(self, expression: Node, count: int) -> list[Value]:
        value = self._evaluator.evaluate(expression)
        values: list[Value] = list(value) if isinstance(value, tuple) else [value]
        if len(values) != count:
            cause = f"each result needs one name, but this gives {len(values)} and the line names {count}"
            raise self._source.error(expression, cause)
        return values

    def _bind(self, name: Token, value: Value) -> None:
        if name in self._definitions:
            advice = f"; `next {name} = ...` updates a state" * (name in self._states)
            raise SourceError(f"'{name}' is already defined on line {self._definitions[name].line}{advice}")
        self._definitions[name] = name
        self._evaluator.names[name] = value

    def _filled(self, value: Value, shape: Shape | None, dtype: DType) -> Tensor:
        """`value`, in the declared type if there is one."""
        if shape is None:
            return as_floats(self._builder, value)
        tensor = as_floats(self._builder, np.broadcast_to(value, shape) if isinstance(value, Number) else value)
        if dtype.kind == "c":
            tensor = self._math.complex(tensor)
        elif isinstance(tensor, Complex):
            raise SourceError("the value is complex, so its type must be c64")
        try:
            return self._math.linear(partial(self._builder.rearrange, partial(np.broadcast_to, shape=shape)), tensor)
        except ValueError:
            found = list(shape_of(planes(tensor)[0]))
            raise SourceError(f"a value of shape {found} cannot fill shape {list(shape)}") from None

    def _state(self, name: Token, initial: Tensor) -> None:
        if not all(op.has_trait(Pure) or isinstance(op, la.ParamOp) for op in _dependencies(initial)):
            raise SourceError("a state's initial value must depend only on constants and params")
        state = self._math.state(str(name), initial)
        self._bind(name, state)
        self._states[name] = state

    def _next(self, name: Token, value: Tensor) -> None:
        if name not in self._states:
            defined = name in self._definitions
            raise SourceError(f"'{name}' is not a state" if defined else unknown("state", name, self._states))
        if name in self._updates:
            raise SourceError(f"state '{name}' already has its next value, on line {self._updates[name].line}")
        self._updates[name] = name
        self._math.next(self._states[name], value)
