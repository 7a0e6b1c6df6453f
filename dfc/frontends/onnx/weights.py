"""Decides which of a model's constants become params."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
import onnx
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.builder import Builder
from dfc.dialects.common import F32, producer
from dfc.frontends.onnx.file import Holder, array_of
from dfc.frontends.onnx.node import Value, Weight, Whole, array_behind
from dfc.frontends.onnx.reload import Fingerprint
from dfc.frontends.onnx.structure import Constant, Structure
from dfc.frontends.onnx.trainable import learnt
from dfc.support.errors import SourceError

_TAG = "dfc weight {}"


class Weights:
    """The weights of one import, by position, and what that import does with them."""

    def __init__(
        self,
        builder: Builder,
        constants: Mapping[int, Constant],
        names: Mapping[int, str],
        fingerprint: Fingerprint | None = None,
        frozen: Collection[int] = (),
    ) -> None:
        self._builder, self._names, self._fingerprint, self._frozen = builder, names, fingerprint, frozen
        self._by_tag = {
            _TAG.format(n): Weight(constant.array, partial(self._declare, n, constant))
            for n, constant in constants.items()
        }
        self._by_array = {id(constant.array): n for n, constant in constants.items()}
        self.declared: dict[SSAValue, int] = {}
        self.needed: set[int] = set()
        """Those whose values the compiler needs."""

    def value_of(self, holder: Holder, file: str | None = None) -> Value:
        return self._by_tag.get(holder.doc_string) or array_of(holder, file)

    def need(self, values: Iterable[Value | None]) -> None:
        """Note the weights behind `values`, unless one of them also depends on an input."""
        waiting, seen, found = list(values), set[Operation](), set[int]()
        while waiting:
            value = waiting.pop()
            if isinstance(value, np.ndarray | Weight):
                # Loops compute with a weight's array, so that is what identifies it.
                if (key := id(array_behind(value))) in self._by_array:
                    found.add(self._by_array[key])
            elif isinstance(value, Whole):
                waiting.append(value.value)
            elif value is None:
                continue
            elif value in self.declared:
                found.add(self.declared[value])
            else:
                if not isinstance(op := value.owner, Operation) or isinstance(op, la.InputOp) or op.regions:
                    return
                waiting += [] if op in seen else op.operands
                seen.add(op)
        self.needed |= found

    def _declare(self, position: int, constant: Constant) -> SSAValue:
        name, origin = self._names[position], self._fingerprint and self._fingerprint.origin(position)
        value = self._builder.param(name, constant.array, origin)
        # A builder may share params by name, for a model that is inlined twice.
        if (shared := producer(value, la.ParamOp).origin) is not None and shared.data != origin:
            raise SourceError(f"two models have a param called '{name}'; rename one file")
        producer(value, la.ParamOp).frozen = UnitAttr() if position in self._frozen else None
        self.declared[value] = position
        return value


def reloadable_weights(
    builder: Builder,
    original: onnx.ModelProto,
    file: str,
    prefix: str,
    try_import: Callable[[Builder, onnx.ModelProto, Weights], None],
) -> tuple[onnx.ModelProto, Weights]:
    """A copy of a model, and the weights to import it with.

    A constant that the compiler needs anywhere is a param nowhere, or a reload would replace only half of it. Trial
    imports find those.
    """
    model = onnx.ModelProto()
    model.CopyFrom(original)
    structure = Structure(model, file)
    constants = {n: constant for n, constant in enumerate(structure.constants) if _is_weight(constant)}
    # Names may repeat between subgraphs, and loops copy their bodies; a tag is unique and survives a copy.
    for n, constant in enumerate(structure.constants):
        constant.holder.doc_string = _TAG.format(n)
    names = _unique_names(constants, prefix)
    while True:
        trial = Weights(scratch := Builder(), constants, names)
        with suppress(SourceError):  # If fixing more weights does not cure it, the real import raises it again.
            try_import(scratch, model, trial)
        if not trial.needed:
            fingerprint = Fingerprint.of(model, structure, set(trial.declared.values()), prefix)
            trained = learnt(model.graph, {constant.name: constant.array for constant in constants.values()})
            frozen = {n for n, constant in constants.items() if constant.name not in trained}
            return model, Weights(builder, constants, names, fingerprint, frozen)
        constants = {n: constant for n, constant in constants.items() if n not in trial.needed}


def _is_weight(constant: Constant) -> bool:
    """A scalar in an attribute is a literal of the model's code, such as an epsilon."""
    array = constant.array
    return array.dtype == F32 and array.size > 0 and (array.ndim > 0 or isinstance(constant.holder, onnx.TensorProto))


def _unique_names(constants: Mapping[int, Constant], prefix: str) -> dict[int, str]:
    positions: dict[str, int] = {}
    for n, constant in constants.items():
        name = prefix + constant.name
        while name in positions:
            name += f"#{n}"
        positions[name] = n
    return {n: name for name, n in positions.items()}
