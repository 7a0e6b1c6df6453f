"""Turns expressions into ops."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from inspect import Parameter, Signature
from operator import add, itemgetter, mul, sub
from types import EllipsisType
from typing import TypeVar, cast

from lark import Token, Tree

from dfc.dialects.arithmetic import Arithmetic, Tensor, shape
from dfc.dialects.locations import describe
from dfc.frontends.language.library import FUNCTION_NAMES, Library, convert, look_up
from dfc.frontends.language.source import Node, Source, unknown
from dfc.frontends.language.values import Number, Value, as_floats, as_list, as_whole, in_range, parse_number
from dfc.support.errors import SourceError

T = TypeVar("T")
Index = int | slice | EllipsisType

_ARITHMETIC: dict[str, tuple[Callable[[Arithmetic, Tensor, Tensor], Tensor], Callable[[Number, Number], Number]]] = {
    "+": (Arithmetic.add, add),
    "-": (Arithmetic.subtract, sub),
    "*": (Arithmetic.multiply, mul),
    "/": (Arithmetic.divide, lambda a, b: a / b),
}


def _usage(name: str, signature: Signature) -> str:
    words: list[str] = []
    for parameter in signature.parameters.values():
        word = parameter.name + {Parameter.VAR_POSITIONAL: "...", Parameter.KEYWORD_ONLY: "="}.get(parameter.kind, "")
        words.append(word if parameter.default is Parameter.empty else f"[{word}]")
    return f"{name}({', '.join(words)})"


class Evaluator:
    def __init__(self, source: Source, library: Library) -> None:
        self.names: dict[str, Value] = {}
        self._source = source
        self._library = library
        self._builder = library.builder
        self._math = library.math

    @contextmanager
    def at(self, node: Node) -> Generator[None]:
        """Marks new ops with the place of `node`, and points errors at it. These blocks must not nest."""
        location = self._builder.location = self._source.location(node)
        try:
            yield
        except SourceError as error:
            # An error inside an ONNX model keeps its own place as well.
            raise self._source.error(node, error.message if error.place == describe(location) else str(error)) from None

    def evaluate_as(self, node: Node, conversion: Callable[[Value], T]) -> T:
        value = self.evaluate(node)
        with self.at(node):
            return conversion(value)

    def evaluate(self, node: Node) -> Value:
        match node:
            case Tree(data="number", children=[Token() as digits]):
                with self.at(node):
                    return parse_number(digits)
            case Tree(data="string", children=[Token() as quoted]):
                return quoted[1:-1]
            case Tree(data="name", children=[Token() as name]):
                return self._name(name)
            case Tree(data="list", children=items):
                values = [self.evaluate(item) for item in items]
                with self.at(node):
                    return as_list(values)
            case Tree(data="signed", children=[*signs, operand]):
                return self._signed(node, [str(sign) for sign in signs].count("-") % 2 == 1, self.evaluate(operand))
            case Tree(data="chain", children=[first, *rest]):
                value = self.evaluate(first)
                for symbol, operand in zip(rest[::2], rest[1::2], strict=True):
                    value = self._binary(symbol, value, self.evaluate(operand))
                return value
            case Tree(data="indexed", children=[operand, *subscripts]):
                value = self.evaluate(operand)
                for subscript in subscripts:
                    value = self._subscript(value, cast(Tree[Token], subscript))
                return value
            case Tree(data="call", children=[Token() as name, *arguments]):
                return self._call(name, arguments)
            case _:
                raise AssertionError(f"the grammar has no expression {node}")

    def _name(self, name: Token) -> Value:
        if name in self.names:
            return self.names[name]
        if name in FUNCTION_NAMES:
            raise self._source.error(name, f"{name} is a function; call it, as in {name}(...)")
        raise self._source.error(name, unknown("name", name, self.names))

    def _signed(self, node: Node, negative: bool, value: Value) -> Value:
        if isinstance(value, Number):
            return -value if negative else value
        with self.at(node):
            tensor = as_floats(self._builder, value)
            return self._math.negative(tensor) if negative else tensor

    def _binary(self, symbol: Node, left: Value, right: Value) -> Value:
        builder = self._builder
        with self.at(symbol):
            if symbol == "@":
                return self._math.matmul(as_floats(builder, left), as_floats(builder, right))
            if symbol == "/" and isinstance(right, Number) and not right:
                raise SourceError("division by zero")
            function, compute = _ARITHMETIC[str(symbol)]
            # Numbers stay numbers, so that they can serve as extents and indices.
            if isinstance(left, Number) and isinstance(right, Number):
                return in_range(compute(left, right))
            return function(self._math, as_floats(builder, left), as_floats(builder, right))

    def _index(self, node: Node) -> Index:
        match node:
            case Tree(data="ellipsis"):
                return ...
            case Tree(data="slice"):
                bounds = cast(list[Node | None], node.children)
                return slice(*(None if bound is None else self.evaluate_as(bound, as_whole) for bound in bounds))
            case _:
                return self.evaluate_as(node, as_whole)

    def _subscript(self, value: Value, subscript: Tree[Token]) -> Value:
        indices = tuple(self._index(node) for node in subscript.children)
        with self.at(subscript):
            tensor = as_floats(self._builder, value)
            try:
                return self._math.linear(partial(self._builder.rearrange, itemgetter(indices)), tensor)
            except (IndexError, ValueError, SourceError) as error:
                cause = error.message if isinstance(error, SourceError) else error
                raise SourceError(f"cannot index shape {list(shape(tensor))}: {cause}") from None

    def _call(self, name: Token, arguments: list[Node]) -> Value:
        with self.at(name):
            function, signature = look_up(self._library, name)
        positional, keywords = self._split(arguments)
        try:
            bound = signature.bind(*positional, **keywords)
        except TypeError as error:
            raise self._source.error(name, f"{_usage(name, signature)}: {error}") from None
        for parameter, given in bound.arguments.items():
            declared = signature.parameters[parameter]
            if declared.kind is Parameter.VAR_POSITIONAL:
                bound.arguments[parameter] = tuple(self._argument(node, declared) for node in given)
            else:
                bound.arguments[parameter] = self._argument(given, declared)
        with self.at(name):
            return function(*bound.args, **bound.kwargs)

    def _argument(self, node: Node, parameter: Parameter) -> object:
        return self.evaluate_as(node, lambda value: convert(self._builder, value, parameter.annotation))

    def _split(self, arguments: list[Node]) -> tuple[list[Node], dict[str, Node]]:
        positional, keywords = list[Node](), dict[str, Node]()
        for argument in arguments:
            match argument:
                case Tree(data="keyword", children=[Token() as key, value]):
                    if key in keywords:
                        raise self._source.error(key, f"'{key}' is given twice")
                    keywords[str(key)] = value
                case _ if keywords:
                    raise self._source.error(argument, "an argument with no name cannot follow a named one")
                case _:
                    positional.append(argument)
        return positional, keywords
