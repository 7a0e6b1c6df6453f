"""The losses, each with its own derivative."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from xdsl.ir import SSAValue

from dfc.dialects import la
from dfc.dialects.common import int_of, shape_of
from dfc.passes.differentiate.activity import refusal
from dfc.passes.differentiate.editor import Editor, applies
from dfc.passes.differentiate.gradient import Gradient, Guard
from dfc.passes.differentiate.rules import pull
from dfc.support.training import CROSS_ENTROPY, SQUARED_ERROR

NEVER = -1e30
"""The logit of a masked class. It is finite, so that a label of zero cancels it."""


@dataclass(frozen=True)
class Term:
    """One output's share of a sample's loss."""

    losses: SSAValue
    """To be summed, and scaled by the loss's factor."""
    source: SSAValue
    gradient: Gradient
    """In `source`."""
    replaces: Mapping[SSAValue, SSAValue] = field(default_factory=dict[SSAValue, SSAValue])
    """Values of the model, each with the same value as the loss computes it anyway."""


def final_softmax(value: SSAValue) -> tuple[la.SoftmaxOp | None, list[la.MovementOp]]:
    """The softmax that `value` is, or is the logarithm of, and the views from it to `value`, last first."""
    views: list[la.MovementOp] = []
    while isinstance(op := value.owner, la.ReshapeOp | la.TransposeOp | la.MapOp):
        if not isinstance(op, la.MapOp):
            views.append(op)
        elif op.function.data != "log":
            break
        value = op.operands[0]
    return (op, views) if isinstance(op, la.SoftmaxOp) else (None, [])


def _masked(b: Editor, value: SSAValue, mask: SSAValue | None) -> Gradient:
    return Gradient(value, () if mask is None else (Guard(b.number(0), mask),))


def _squared_error(b: Editor, output: la.OutputOp, label: SSAValue, mask: SSAValue | None) -> Term:
    error = _masked(b, b.map("sub", output.value, label), mask)
    return Term(b.map("mul", error.selected(b), error.selected(b)), output.value, error)


def _cross_entropy(b: Editor, output: la.OutputOp, label: SSAValue, mask: SSAValue | None) -> Term:
    """From the logits, since the logarithm of a probability may underflow."""
    label = _masked(b, label, mask).selected(b)
    softmax, views = final_softmax(output.value)
    if softmax is not None:
        logits, axis = softmax.input, int_of(softmax.axis)
        for view in views:
            label = pull(view, b, label, 0)
    else:
        chosen = applies(output.value, "if_less") if mask is not None else None
        logits = output.value if chosen is None else chosen.inputs[2]
        _check_logits(logits)
        logits = logits if mask is None else b.map("if_less", 0, mask, logits, NEVER)
        axis = max((axis for axis, extent in enumerate(shape_of(logits)) if extent > 1), default=-1)
    if axis < 0 or shape_of(logits)[axis] == 1:
        raise refusal(output.location, f"cross-entropy needs two classes or more, and output {output.port} has one")
    chances, logarithms = _softmaxes(b, logits, axis)
    error = b.map("sub", b.map("mul", chances, b.total(label, [axis])), label)
    term = Term(b.map("mul", label, logarithms), logits, Gradient(error))
    if softmax is None:
        return term
    return replace(term, replaces={softmax.result: chances if softmax.log is None else logarithms})


def _softmaxes(b: Editor, logits: SSAValue, axis: int) -> tuple[SSAValue, SSAValue]:
    """The softmax and its logarithm, which share one maximum and one sum."""
    shifted = b.map("sub", logits, b.total(logits, [axis], "maximum"))
    powers = b.map("exp", shifted)
    total = b.total(powers, [axis])
    return b.map("mul", powers, b.map("div", 1, total)), b.map("sub", shifted, b.map("log", total))


def _check_logits(value: SSAValue) -> None:
    op = value.owner
    if isinstance(op, la.MovementOp):
        for operand in op.operands:
            _check_logits(operand)
    elif isinstance(op, la.SoftmaxOp):
        raise refusal(op.location, "cross-entropy needs the whole of this softmax as an output of its own")
    elif sigmoid := applies(value, "sigmoid"):
        raise refusal(sigmoid.location, "cross-entropy needs logits or a softmax, not a sigmoid; use the squared error")


@dataclass(frozen=True)
class Loss:
    term: Callable[[Editor, la.OutputOp, SSAValue, SSAValue | None], Term]
    factor: float
    """Applied once for each batch."""


LOSSES = {SQUARED_ERROR: Loss(_squared_error, 0.5), CROSS_ENTROPY: Loss(_cross_entropy, -1)}
