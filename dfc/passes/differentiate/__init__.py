"""dfc-differentiate"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue
from xdsl.passes import ModulePass

from dfc.dialects import la, stream
from dfc.dialects.common import ops_in, shape_of
from dfc.passes.differentiate.activity import (
    check_no_memory,
    check_not_baked,
    check_reached,
    downstream,
    refusal,
    smooth,
    varying,
)
from dfc.passes.differentiate.backward import Backward
from dfc.passes.differentiate.editor import Editor
from dfc.passes.differentiate.expand import expand
from dfc.passes.differentiate.gradient import Gradient
from dfc.passes.differentiate.layers import Layer, Masks, hidden_layers
from dfc.passes.differentiate.losses import LOSSES, Term
from dfc.passes.differentiate.rules import has_rule
from dfc.passes.fold import remove_unused
from dfc.support.errors import SourceError
from dfc.support.training import SQUARED_ERROR


@dataclass(frozen=True)
class DifferentiatePass(ModulePass):
    """Adds batch gradient descent: labels, the backward pass, a total for each gradient, and `la.update`.

    Every param is trained, unless it is `frozen` or named in `freeze`. The loss covers the outputs named in `fit`, or
    else all that have a slope in some weight. `masks` lets the host choose a smaller network, and `layers` lets it
    read the hidden layers.
    """

    name = "dfc-differentiate"
    loss: str = SQUARED_ERROR
    freeze: tuple[str, ...] = ()
    fit: tuple[str, ...] = ()
    masks: bool = True
    layers: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.loss not in LOSSES:
            raise SourceError(f"unknown loss '{self.loss}'; choose from {', '.join(LOSSES)}")
        block = op.body.block
        if ops_in(block, la.UpdateOp) or stream.tasks_of(op):
            raise SourceError(f"this IR is already {'tiled' if stream.tasks_of(op) else 'differentiated'}")
        remove_unused(block)
        check_not_baked(block)
        params = self._trained(block)
        weights = [param.result for param in params]
        b, layers = Editor(op), hidden_layers(block)
        _expand(b, weights, layers)
        check_no_memory(block, weights)
        outputs = self._fitted(block, params)
        for port in outputs:
            if any(other.port == port.port for other in ops_in(block, la.InputOp)):
                raise refusal(port.location, f"the labels of output {port.port} need its name, which an input has")
        masks = self._add_choices(b, weights, layers, outputs)
        terms = _share([LOSSES[self.loss].term(b, port, _label(b, port), masks.get(port)) for port in outputs])
        b.sort(varying(block))
        _descend(b, weights, terms, LOSSES[self.loss].factor)
        remove_unused(block)

    def _trained(self, block: Block) -> list[la.ParamOp]:
        params = ops_in(block, la.ParamOp)
        _check_names(self.freeze, [param.port.data for param in params], "--freeze", "weight")
        trained = [param for param in params if param.frozen is None and param.port.data not in self.freeze]
        if not trained:
            cause = "every weight is frozen" if params else "it has no params"
            raise SourceError(f"there is nothing to train: {cause}")
        return trained

    def _fitted(self, block: Block, params: Sequence[la.ParamOp]) -> list[la.OutputOp]:
        ports = ops_in(block, la.OutputOp)
        _check_names(self.fit, [port.port.data for port in ports], "--fit", "output")
        ports = [port for port in ports if port.port.data in self.fit or not self.fit]
        check_reached(block, params, [port.value for port in ports])
        slopes = smooth(block, (param.result for param in params))
        flat = [port for port in ports if port.value not in slopes]
        if flat and (self.fit or flat == ports):
            raise refusal(flat[0].location, f"output {flat[0].port} has no slope in any weight")
        return [port for port in ports if port not in flat]

    def _add_choices(
        self, b: Editor, weights: Collection[SSAValue], layers: Sequence[Layer], outputs: Sequence[la.OutputOp]
    ) -> dict[la.OutputOp, SSAValue | None]:
        """What the host may choose at run time. Gives the masks of the outputs."""
        block, found = b.module.body.block, dict[la.OutputOp, SSAValue | None]()
        if self.masks:
            masks = Masks(b)
            masks.inputs(downstream(block, weights))
            for layer in layers:
                masks.layer(layer)
            found = {port: masks.output(port) for port in outputs}
        for layer in layers if self.layers else ():
            b.add(partial(la.OutputOp, layer.name, layer.value, role="layer"))
        return found


def _expand(b: Editor, weights: Collection[SSAValue], layers: Sequence[Layer]) -> None:
    block = b.module.body.block
    slopes = smooth(block, weights)
    for op in [op for op in block.ops if not has_rule(op) and not slopes.isdisjoint(op.results)]:
        replaced = expand(b, op)
        for layer in layers:
            layer.follow(replaced)
    b.sort(varying(block))


def _check_names(given: Sequence[str], known: Sequence[str], option: str, what: str) -> None:
    for name in given:
        if name not in known:
            listed = ", ".join(known[:12]) + ", ..." * (len(known) > 12)
            raise SourceError(f"{option}: there is no {what} '{name}'; the {what}s are {listed or 'none'}")


def _label(b: Editor, output: la.OutputOp) -> SSAValue:
    b.location = output.location
    host = None if output.host is None else output.host.data
    return b.add(partial(la.InputOp, output.port.data, shape_of(output.value), role="label", host=host))[0]


def _share(terms: Sequence[Term]) -> list[Term]:
    """Let the model use what the losses compute. This comes last, since each loss looks at the model as it was."""
    replaced = {old: new for term in terms for old, new in term.replaces.items()}
    for old, new in replaced.items():
        old.replace_all_uses_with(new)
    return [replace(term, source=replaced.get(term.source, term.source)) for term in terms]


def _accumulate(b: Editor, name: str, terms: Sequence[SSAValue]) -> SSAValue:
    """A total that grows by `terms` in each invocation."""
    (total,) = b.add(partial(la.TotalOp, name, shape_of(terms[0])))
    value = state = b.state(name, total)
    for term in terms:
        value = b.map("add", value, term)
    b.next(state, value)
    return total


def _descend(b: Editor, weights: Collection[SSAValue], terms: Sequence[Term], factor: float) -> None:
    seeds = defaultdict[SSAValue, list[Gradient]](list)
    (scale,) = b.add(la.FactorOp)
    for term in terms:
        seeds[term.source].append(replace(term.gradient, value=b.map("mul", term.gradient.value, scale)))
    backward = Backward(b, weights, seeds)
    losses = _accumulate(b, "loss", [b.sum_to(term.losses, ()) for term in terms])
    totals = {param: _accumulate(b, f"d_{param.port.data}", [gradient]) for param, gradient in backward.gradients()}

    def update(count: SSAValue) -> SSAValue:
        for param, total in totals.items():
            b.add(partial(la.AdjustOp, param.result, total))
        return b.map("div", b.map("mul", losses, factor), count)

    b.update(update)
