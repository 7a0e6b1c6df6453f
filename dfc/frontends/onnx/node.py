"""What a handler sees of an ONNX node."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
import onnx
from xdsl.ir import SSAValue

from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, DType, shape_of
from dfc.frontends.onnx.file import Holder
from dfc.support.arrays import Array, Shape
from dfc.support.errors import SourceError

EXACT = 1 << 24
"""Whole numbers up to this are exact in float32, which is how the device holds them."""


@dataclass(frozen=True)
class Whole:
    """Integers or booleans that the device computes. None is larger in magnitude than `bound`."""

    value: SSAValue
    dtype: DType
    bound: float


@dataclass(frozen=True, eq=False)
class Weight:
    """A constant that becomes a param when a node computes with it."""

    array: Array
    declare: Callable[[], SSAValue]

    @cached_property
    def value(self) -> SSAValue:
        return self.declare()


Value = Array | SSAValue | Whole | Weight
"""An array is known at compile time, and a plain SSA value holds float32."""


def array_behind(value: Array | Weight) -> Array:
    return value.array if isinstance(value, Weight) else value


def shape_of_value(value: Value) -> Shape:
    if isinstance(value, np.ndarray | Weight):
        return array_behind(value).shape
    return shape_of(value.value if isinstance(value, Whole) else value)


def dtype_of_value(value: Value) -> DType:
    return F32 if isinstance(value, SSAValue | Weight) else value.dtype


def bound_of(value: Value) -> float:
    return value.bound if isinstance(value, Whole) else float(np.abs(np.asarray(value, float)).max(initial=0))


def on_device(builder: Builder, value: Value) -> SSAValue:
    """`value` as a float32 tensor."""
    if not isinstance(value, np.ndarray):
        return value if isinstance(value, SSAValue) else value.value
    if value.dtype.kind in "OSU":
        raise SourceError("the device cannot hold text; train with integer labels, and look their names up on the host")
    if value.dtype != F32 and (value.dtype.kind not in "iub" or bound_of(value) > EXACT):
        kind = f"integers over {EXACT:,}" if value.dtype.kind in "iu" else value.dtype
        raise SourceError(f"the device computes in float32, and cannot hold {kind}")
    return builder.constant(value)


def like(value: SSAValue, *sources: Value) -> Value:
    """`value`, which holds elements of `sources`, with their type."""
    dtype = dtype_of_value(sources[0])
    return value if dtype == F32 else Whole(value, dtype, max(map(bound_of, sources)))


class Constants(Protocol):
    """A model's constants, of which some may be weights."""

    def value_of(self, holder: Holder) -> Value: ...

    def need(self, values: Iterable[Value | None]) -> None:
        """Say that `values` must be known at compile time."""
        ...


class Scope(Protocol):
    """The values that a graph's nodes can name."""

    builder: Builder

    @property
    def weights(self) -> Constants: ...

    @property
    def values(self) -> Mapping[str, Value | None]: ...

    def run(self, graph: onnx.GraphProto, arguments: Mapping[str, Value]) -> list[Value]:
        """Import a subgraph, and give its outputs."""
        ...


class Node:
    def __init__(self, proto: onnx.NodeProto, inputs: Sequence[Value | None], opset: int, scope: Scope) -> None:
        self.proto, self.inputs, self.opset, self.scope = proto, inputs, opset, scope
        self.builder = scope.builder
        self.unread = {attribute.name: attribute for attribute in proto.attribute}
        """An attribute that is still here after its handler is an error."""

    def attribute(self, name: str, default: Any = None) -> Any:
        found = next((attribute for attribute in self.proto.attribute if attribute.name == name), None)
        self.unread.pop(name, None)
        if found is None:
            return default
        value: Any = onnx.helper.get_attribute_value(found)
        if found.type == onnx.AttributeProto.STRINGS:
            return [item.decode() for item in found.strings]
        return value.decode() if isinstance(value, bytes) else value

    def data(self, name: str) -> Value | None:
        """An attribute that may hold a weight."""
        found = self.unread.pop(name, None)
        return None if found is None else self.scope.weights.value_of(found)

    def has(self, n: int) -> bool:
        return n < len(self.inputs) and self.inputs[n] is not None

    def value(self, n: int) -> Value:
        value = self.inputs[n] if n < len(self.inputs) else None
        if value is None:
            raise SourceError(f"input {n} is missing")
        return value

    def shape(self, n: int) -> Shape:
        return shape_of_value(self.value(n))

    def any_tensor(self, n: int) -> SSAValue:
        return on_device(self.builder, self.value(n))

    def tensor(self, n: int) -> SSAValue:
        """An input that must hold float32."""
        if (dtype := dtype_of_value(self.value(n))) != F32:
            raise SourceError(f"input '{self.proto.input[n]}' holds {dtype}; only float32 is supported here")
        return self.any_tensor(n)

    def static(self, n: int) -> Array:
        value = self.value(n)
        self.scope.weights.need([value])
        if not isinstance(value, np.ndarray | Weight):
            raise SourceError(f"input '{self.proto.input[n]}' must be known at compile time")
        return array_behind(value)

    def integers(self, n: int, attribute: str) -> list[int] | None:
        """A list that older opsets give as an attribute, and newer ones as an input."""
        return [int(item) for item in self.static(n).ravel()] if self.has(n) else self.attribute(attribute)

    def axis(self, axis: int, rank: int | None = None) -> int:
        rank = len(self.shape(0)) if rank is None else rank
        if not -rank <= axis < rank:
            raise SourceError(f"axis {axis} is outside a tensor with {rank} axes")
        return axis % rank


Handler = Callable[[Node], Value | Sequence[Value | None]]
HandlerT = TypeVar("HandlerT", bound=Handler)
HANDLERS: dict[str, Handler] = {}
"""By op type; other domains than the default one are a prefix, as in `ai.onnx.ml.Scaler`."""
ON_CONSTANTS: set[str] = set()
"""Handlers that also run when every input is known. For other ops, ONNX's reference computes the result."""


def handles(*op_types: str, constants: bool = False) -> Callable[[HandlerT], HandlerT]:
    def register(handler: HandlerT) -> HandlerT:
        HANDLERS.update(dict.fromkeys(op_types, handler))
        ON_CONSTANTS.update(op_types if constants else ())
        return handler

    return register
