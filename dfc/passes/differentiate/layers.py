"""Finds a network's hidden layers, and adds the params with which the host chooses a smaller network."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.builder import Operand
from dfc.dialects.common import F32, dtype_of, ops_in, producer, shape_of, users
from dfc.passes.differentiate.activity import downstream, products, refusal, varying
from dfc.passes.differentiate.editor import Editor, reads, size_of
from dfc.passes.differentiate.losses import NEVER, final_softmax
from dfc.support.training import BYPASS, MASK, choice_name


@dataclass
class Layer:
    name: str
    value: SSAValue
    separable: bool
    """Whether it is a vector in which no neuron looks at another, as all do under a normalisation."""
    source: SSAValue | None
    """The one tensor that it is computed from, if that could stand in for it."""

    def follow(self, replaced: Mapping[SSAValue, SSAValue]) -> None:
        self.value = replaced.get(self.value, self.value)
        self.source = self.source and replaced.get(self.source, self.source)


def _is_vector(value: SSAValue, size: int | None = None) -> bool:
    longest = max(shape_of(value), default=1)
    return dtype_of(value) == F32 and size_of(value) == longest and size in (None, longest)


def _behind_views(value: SSAValue) -> Iterator[SSAValue]:
    waiting, seen = [value], {value}
    while waiting:
        if isinstance(op := (value := waiting.pop()).owner, la.MovementOp):
            waiting += [operand for operand in op.operands if operand not in seen]
            seen.update(op.operands)
        else:
            yield value


def hidden_layers(block: Block) -> list[Layer]:
    """The tensors that come from one product with weights and go into another, in order."""
    data = varying(block)
    ops = products(block, data)
    features = {value for op in ops for operand in op.operands for value in _behind_views(operand)} & data
    sums: set[SSAValue] = {op.result for op in ops if isinstance(op, la.MatMulOp)}
    hidden = features & downstream(block, (result for op in ops for result in op.results))
    taken = {op.port.data for op in block.ops if isinstance(op, la.InputOp | la.OutputOp)}
    layers: list[Layer] = []
    for value in (result for op in block.ops for result in op.results if result in hidden):
        name = f"layer{len(layers) + 1}"
        while name in taken:
            name += "_"
        inner = [] if value in sums else _trace(value, data, features | sums)[1]
        separable = _is_vector(value) and all(isinstance(op, la.MapOp | la.MovementOp) for op in inner)
        (source, *others), _ = _trace(value, data, features)
        fits = not others and source in features and _is_vector(source, size_of(value))
        layers.append(Layer(name, value, separable, source if fits and _is_vector(value) else None))
    return layers


def _trace(start: SSAValue, data: set[SSAValue], stops: set[SSAValue]) -> tuple[list[SSAValue], list[Operation]]:
    """The nearest stops, inputs and states that `start` is computed from, and the ops on the way."""
    ends, ops, waiting, seen = list[SSAValue](), list[Operation](), [start], {start}
    while waiting:
        op = (value := waiting.pop()).owner
        if isinstance(op, la.InputOp | la.StateOp | Block) or (value in stops and value is not start):
            ends.append(value)
        else:
            ops.append(op)
            waiting += (fresh := data.intersection(reads(op)) - seen)
            seen |= fresh
    return ends, ops


def _scalings(start: SSAValue, data: set[SSAValue]) -> list[SSAValue]:
    """`start`, and the vectors that are computed from it alone, element by element."""
    found = [start]
    for value in found:
        for op in (use.operation for use in value.uses):
            alone = isinstance(op, la.MapOp | la.ReshapeOp) and data.intersection(op.operands).issubset(found)
            if alone and op.results[0] not in found and _is_vector(op.results[0], size_of(start)):
                found.append(op.results[0])
    for value in found[:0:-1]:
        if isinstance(value.owner, la.ReshapeOp) and not any(value in op.operands for op in map(_maker, found)):
            found.remove(value)
    return found


def _maker(value: SSAValue) -> Operation:
    return producer(value, Operation)


class Masks:
    """Selections, not products, so that a NaN behind a mask stays there. All is switched on at first."""

    def __init__(self, b: Editor) -> None:
        self._b, self._block = b, b.module.body.block
        self._taken = {op.port.data: op for op in ops_in(self._block, la.ParamOp)}
        self._gated: dict[SSAValue, SSAValue] = {}

    def _param(self, name: str, size: int, initial: float) -> SSAValue:
        if name in self._taken:
            raise refusal(self._taken[name].location, f"the name '{name}' is needed for a mask; rename this")
        value = self._b.param(name, np.full(size, initial))
        self._taken[name] = producer(value, la.ParamOp)
        return value

    def _mask(self, name: str, value: SSAValue) -> SSAValue:
        return self._b.reshape(self._param(choice_name(MASK, name), size_of(value), 1), shape_of(value))

    def _select(self, mask: SSAValue, chosen: SSAValue, otherwise: Operand) -> SSAValue:
        return self._b.map("if_less", 0, self._b.reshape(mask, shape_of(chosen)), chosen, otherwise)

    def _gate(self, value: SSAValue, gated: SSAValue) -> SSAValue:
        value.replace_uses_with_if(gated, lambda use: use.operation is not gated.owner)
        return gated

    def inputs(self, trained: Collection[SSAValue]) -> None:
        """An input is masked after any scaling, which would turn its zero into something else."""
        data = varying(self._block)
        for port in ops_in(self._block, la.InputOp):
            if not _is_vector(port.result) or port.host is not None:
                continue
            self._b.location = port.location
            mask, scaled = self._mask(port.port.data, port.result), _scalings(port.result, data)
            ops = {value.owner for value in scaled}
            for value in scaled:
                if leaving := [use for use in value.uses if use.operation not in ops]:
                    self._gated[value] = self._select(mask, value, 0)
                    value.replace_uses_with_if(self._gated[value], leaving.__contains__)
            if any(value in trained for value in scaled):
                self._gate(port.result, self._select(mask, port.result, 0))

    def layer(self, layer: Layer) -> None:
        b, value = self._b, layer.value
        b.location = _maker(value).location
        if layer.separable:
            value = self._gate(value, self._select(self._mask(layer.name, value), value, 0))
        if layer.source is not None:
            source = b.reshape(self._gated.get(layer.source, layer.source), shape_of(value))
            bypass = b.reshape(self._param(choice_name(BYPASS, layer.name), 1, 0), [1] * len(shape_of(value)))
            value = self._gate(value, b.map("if_less", 0, bypass, source, value))
        self._gated[layer.value] = value
        layer.value = value

    def output(self, port: la.OutputOp) -> SSAValue | None:
        """A masked output is zero, and takes no share of a softmax or an arg max."""
        value = port.value
        if not _is_vector(value) or port.host is not None:
            return None
        self._b.location = port.location
        mask, (softmax, _) = self._mask(port.port.data, value), final_softmax(value)
        for op in users(value, la.ArgMaxOp) if softmax is None else [softmax]:
            op.operands[0] = self._select(mask, op.operands[0], NEVER)
        if softmax is None:
            port.operands[0] = self._select(mask, value, 0)
        return mask
