"""The walk from the loss back to the weights."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial, reduce

from xdsl.ir import Operation, SSAValue

from dfc.dialects import la
from dfc.dialects.common import shape_of
from dfc.passes.differentiate.activity import refusal, sloped, smooth, upstream, varying
from dfc.passes.differentiate.editor import Editor
from dfc.passes.differentiate.elementwise import pull_map
from dfc.passes.differentiate.gradient import Gradient
from dfc.passes.differentiate.rules import has_rule, pull

Seeds = Mapping[SSAValue, Sequence[Gradient]]
"""The loss's own derivative in each tensor that it reads."""


class Backward:
    def __init__(self, b: Editor, weights: Collection[SSAValue], seeds: Seeds) -> None:
        block = b.module.body.block
        self._b, self._seeds, self._varying = b, seeds, varying(block)
        active = smooth(block, weights) & upstream(seeds, through_steps=False)
        self._ops = [op for op in block.ops if not active.isdisjoint(op.results)]
        self._edges = {op: [n for n in sloped(op) if op.operands[n] in active] for op in self._ops}
        self._uses = defaultdict[SSAValue, list[tuple[Operation, int]]](list)
        for op in reversed(self._ops):
            if not has_rule(op):
                raise refusal(op.location, f"{op.name} has no derivative")
            for n in self._edges[op]:
                self._uses[op.operands[n]].append((op, n))
        self._terms: dict[tuple[Operation, int], Gradient | None] = {}
        self._gradients: dict[SSAValue, Gradient | None] = {}

    def gradients(self) -> Iterator[tuple[la.ParamOp, SSAValue]]:
        """Each weight's gradient, made only once the backward pass has no more need of the weight itself."""
        for op in reversed(self._ops):
            if isinstance(op, la.ParamOp):
                if (gradient := self._of(op.result)) is not None:
                    yield op, gradient.selected(self._b)
                continue
            for n in self._edges[op]:
                if op.operands[n] in self._varying:
                    self._term(op, n)
            if op.results[0] in self._varying:
                self._of(op.results[0])

    def _of(self, value: SSAValue) -> Gradient | None:
        if value not in self._gradients:
            terms = [*self._seeds.get(value, ()), *filter(None, (self._term(*use) for use in self._uses[value]))]
            self._gradients[value] = self._sum(terms) if terms else None
        return self._gradients[value]

    def _sum(self, terms: Sequence[Gradient]) -> Gradient:
        common = tuple(guard for guard in terms[0].guards if all(guard in term.guards for term in terms))
        parts = (term.unless(common).selected(self._b) for term in terms)
        return Gradient(reduce(partial(self._b.map, "add"), parts), common)

    def _term(self, op: Operation, n: int) -> Gradient | None:
        if (op, n) not in self._terms:
            gradient = self._of(op.results[0])
            self._b.location = op.location
            self._terms[op, n] = gradient and self._pull(op, n, gradient)
        return self._terms[op, n]

    def _pull(self, op: Operation, n: int, gradient: Gradient) -> Gradient | None:
        b, shape = self._b, shape_of(op.operands[n])
        if not isinstance(op, la.MapOp):
            return Gradient(pull(op, b, gradient.selected(b), n))
        term = pull_map(op, b, gradient, n)
        return term if term is None or shape == shape_of(op.result) else Gradient(b.sum_to(term.selected(b), shape))
