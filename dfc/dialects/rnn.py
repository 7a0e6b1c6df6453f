"""The `rnn` dialect: recurrent cells, and a scan that runs one over a sequence.

The operands are those of ONNX for one direction. For a cell of G gates, H hidden units and I inputs:

    x      [..., I]     the leading axes, if any, are a batch
    h, c   [..., H]
    w      [G*H, I]     one block of H rows for each gate
    r      [G*H, H]
    bias   [2*G*H]      the bias of `w` and then that of `r`; or [G*H], that of `w` alone

`activations` replaces the cell's defaults. `clip` bounds the input of each gate's activation to [-clip, clip].
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from xdsl.dialects.builtin import Float32Type, FloatAttr, TensorType, UnitAttr, f32
from xdsl.ir import Attribute, Block, Dialect, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsolatedFromAbove, Pure
from xdsl.utils.exceptions import VerifyException

from dfc.dialects.activations import Activation, ActivationsAttr
from dfc.dialects.common import require, require_types, shape_of, tensor, terminator
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la import YieldOp
from dfc.dialects.la.math import SIGNATURE, require_floats
from dfc.support.arrays import Shape

T = TypeVar("T")

_SIGMOID, _TANH = Activation("sigmoid"), Activation("tanh")


def _group(keyword: str, *operands: str) -> str:
    """The assembly format of `keyword(%a, %b : type, type)`."""
    values, types = (" `,` ".join(form.format(name) for name in operands) for form in ("${}", "type(${})"))
    return f"`{keyword}` `(` {values} `:` {types} `)`"


def _cell_format(states: Sequence[str], optional: Sequence[str]) -> str:
    groups = [_group("input", "x"), _group("state", *states), _group("weights", "w", "r")]
    groups += [f"(`{name}` `(` ${name}^ `:` type(${name}) `)`)?" for name in optional]
    return " ".join(groups) + " (`activations` $activations^)? (`clip` $clip^)? attr-dict `->` type(results)"


@dataclass(frozen=True)
class Weights(Generic[T]):
    w: T
    r: T
    bias: T | None
    peepholes: T | None


def _flag(on: bool) -> UnitAttr | None:
    return UnitAttr() if on else None


def _require_shape(name: str, value: SSAValue | None, *allowed: Shape) -> None:
    if value is not None:
        wanted = " or ".join(str(list(shape)) for shape in allowed)
        require(shape_of(value) in allowed, f"{name} must have shape {wanted}, not {list(shape_of(value))}")


class CellOp(DfcOp):
    """One step of a recurrence. The operands are the input, the states and the weights; the results, the new states."""

    GATES: ClassVar[int]
    DEFAULT_ACTIVATIONS: ClassVar[tuple[Activation, ...]]

    activations = opt_prop_def(ActivationsAttr)
    clip = opt_prop_def(FloatAttr[Float32Type])
    traits = traits_def(Pure())

    def initialise(
        self,
        x: SSAValue,
        states: Sequence[SSAValue],
        weights: Sequence[SSAValue | None],
        activations: Sequence[Activation] | None,
        clip: float | None,
        flags: Mapping[str, Attribute | None],
    ) -> None:
        chosen = self.DEFAULT_ACTIVATIONS if activations is None else tuple(activations)
        properties = {
            "activations": None if chosen == self.DEFAULT_ACTIVATIONS else ActivationsAttr(chosen),
            "clip": None if clip is None else FloatAttr(clip, f32),
            **flags,
        }
        types = [state.type for state in states]
        super().__init__(operands=[x, *states, *weights], properties=properties, result_types=types)
        try:
            self.verify_()
        except VerifyException:
            self.drop_all_references()
            raise

    @property
    def functions(self) -> tuple[Activation, ...]:
        return self.DEFAULT_ACTIVATIONS if self.activations is None else self.activations.data

    def gate(self, call: Callable[..., T], activation: int, total: T) -> T:
        """A gate's value from its weighted sum. `call(function, *operands)` applies an element-wise function."""
        if self.clip is not None:
            total = call("min", call("max", total, -self.clip.value.data), self.clip.value.data)
        return self.functions[activation].apply(call, total)

    def weights(self, operands: Sequence[T]) -> Weights[T]:
        """Names whatever stands for the operands that follow the states."""
        w, r, *optional = operands
        return Weights(w, r, optional[0] if optional else None, None)

    def verify_(self) -> None:
        require_floats(*self.operands)
        count = 1 + len(self.results)
        (x, *states), weights = self.operands[:count], self.weights(self.operands[count:])
        shapes = f"x of shape {list(shape_of(x))} and h of shape {list(shape_of(states[0]))}"
        require(shape_of(x) and shape_of(states[0]), f"{shapes} must each have an axis")
        (*batch, inputs), (*state_batch, hidden) = shape_of(x), shape_of(states[0])
        require(batch == state_batch, f"{shapes} must have the same leading axes")
        rows = self.GATES * hidden
        _require_shape("c", states[-1], shape_of(states[0]))
        _require_shape(f"for {shapes}, w", weights.w, (rows, inputs))
        _require_shape(f"for {hidden} hidden units, r", weights.r, (rows, hidden))
        _require_shape(f"for {hidden} hidden units, the bias", weights.bias, (2 * rows,), (rows,))
        _require_shape(f"for {hidden} hidden units, the peepholes", weights.peepholes, (3 * hidden,))
        require_types(self.results, [state.type for state in states], "the results")
        wanted, given = len(self.DEFAULT_ACTIVATIONS), len(self.functions)
        require(given == wanted, f"this cell takes {wanted} activation{'s' * (wanted > 1)}, not {given}")
        for activation in self.functions:
            activation.check()
        require(self.clip is None or self.clip.value.data > 0, "clip must be positive")


@op_definition
class ElmanOp(CellOp):
    """`f(W x + R h + biases)`, where f is tanh by default.

    %h1 = rnn.elman input(%x : tensor<3xf32>) state(%h : tensor<4xf32>)
        weights(%w, %r : tensor<4x3xf32>, tensor<4x4xf32>) activations <relu> -> tensor<4xf32>
    """

    name = "rnn.elman"
    GATES: ClassVar[int] = 1
    DEFAULT_ACTIVATIONS: ClassVar[tuple[Activation, ...]] = (_TANH,)

    x = operand_def(TensorType)
    h = operand_def(TensorType)
    w = operand_def(TensorType)
    r = operand_def(TensorType)
    bias = opt_operand_def(TensorType)
    next_h = result_def(TensorType)
    assembly_format = _cell_format(["h"], ["bias"])

    def __init__(
        self,
        x: SSAValue,
        h: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        *,
        activations: Sequence[Activation] | None = None,
        clip: float | None = None,
    ) -> None:
        self.initialise(x, [h], [w, r, bias], activations, clip, {})


@op_definition
class GruOp(CellOp):
    """A gated recurrent unit, with gates in the order z, r, n. The activations f and g default to sigmoid and tanh.

        z = f(Wz x + Rz h + biases), and r likewise
        n = g(Wn x + Wb + Rn (r * h) + Rb), or with `reset_after` g(Wn x + Wb + r * (Rn h + Rb))
        h' = (1 - z) * n + z * h

    `reset_after` is PyTorch's convention, and ONNX's `linear_before_reset`.

    %h1 = rnn.gru reset_after input(%x : tensor<3xf32>) state(%h : tensor<4xf32>)
        weights(%w, %r : tensor<12x3xf32>, tensor<12x4xf32>) bias(%b : tensor<24xf32>) -> tensor<4xf32>
    """

    name = "rnn.gru"
    GATES: ClassVar[int] = 3
    DEFAULT_ACTIVATIONS: ClassVar[tuple[Activation, ...]] = (_SIGMOID, _TANH)

    reset_after = opt_prop_def(UnitAttr)
    x = operand_def(TensorType)
    h = operand_def(TensorType)
    w = operand_def(TensorType)
    r = operand_def(TensorType)
    bias = opt_operand_def(TensorType)
    next_h = result_def(TensorType)
    assembly_format = "(`reset_after` $reset_after^)? " + _cell_format(["h"], ["bias"])

    def __init__(
        self,
        x: SSAValue,
        h: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        *,
        reset_after: bool = False,
        activations: Sequence[Activation] | None = None,
        clip: float | None = None,
    ) -> None:
        self.initialise(x, [h], [w, r, bias], activations, clip, {"reset_after": _flag(reset_after)})


@op_definition
class LstmOp(CellOp):
    """A long short-term memory, with gates in the order i, o, f, n. The activations default to sigmoid, tanh, tanh.

        i = first(Wi x + Ri h + biases + Pi * c), and f likewise; with `coupled`, f = 1 - i
        c' = f * c + i * second(Wn x + Rn h + biases)
        h' = first(Wo x + Ro h + biases + Po * c') * third(c')

    The peepholes P have shape [3*H], in the order i, o, f. As in ONNX Runtime, `clip` does not bound c'.

    %h1, %c1 = rnn.lstm input(%x : tensor<3xf32>) state(%h, %c : tensor<4xf32>, tensor<4xf32>)
        weights(%w, %r : tensor<16x3xf32>, tensor<16x4xf32>) peepholes(%p : tensor<12xf32>)
        -> tensor<4xf32>, tensor<4xf32>
    """

    name = "rnn.lstm"
    GATES: ClassVar[int] = 4
    DEFAULT_ACTIVATIONS: ClassVar[tuple[Activation, ...]] = (_SIGMOID, _TANH, _TANH)

    coupled = opt_prop_def(UnitAttr)
    x = operand_def(TensorType)
    h = operand_def(TensorType)
    c = operand_def(TensorType)
    w = operand_def(TensorType)
    r = operand_def(TensorType)
    bias = opt_operand_def(TensorType)
    peepholes = opt_operand_def(TensorType)
    next_h = result_def(TensorType)
    next_c = result_def(TensorType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = "(`coupled` $coupled^)? " + _cell_format(["h", "c"], ["bias", "peepholes"])

    def __init__(
        self,
        x: SSAValue,
        h: SSAValue,
        c: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        peepholes: SSAValue | None = None,
        *,
        coupled: bool = False,
        activations: Sequence[Activation] | None = None,
        clip: float | None = None,
    ) -> None:
        self.initialise(x, [h, c], [w, r, bias, peepholes], activations, clip, {"coupled": _flag(coupled)})

    def weights(self, operands: Sequence[T]) -> Weights[T]:
        w, r, *optional = operands
        bias = None if self.bias is None else optional[0]
        return Weights(w, r, bias, None if self.peepholes is None else optional[-1])


@op_definition
class ScanOp(DfcOp):
    """Runs the one cell in its body over a sequence, or with `reverse` from the last item to the first.

    The operands are the cell's, with a leading axis of steps on the input. The results are h after each step, in the
    order of the input whichever way the scan runs, and then the final states.

    %hs, %last = rnn.scan reverse (%xs, %h0, %w0, %r0)
        : (tensor<9x3xf32>, tensor<4xf32>, tensor<4x3xf32>, tensor<4x4xf32>) -> (tensor<9x4xf32>, tensor<4xf32>) {
    ^bb0(%x: tensor<3xf32>, %h: tensor<4xf32>, %w: tensor<4x3xf32>, %r: tensor<4x4xf32>):
      %h1 = rnn.elman input(%x : tensor<3xf32>) state(%h : tensor<4xf32>)
          weights(%w, %r : tensor<4x3xf32>, tensor<4x4xf32>) -> tensor<4xf32>
      la.yield %h1 : tensor<4xf32>
    }
    """

    name = "rnn.scan"
    reverse = opt_prop_def(UnitAttr)
    inputs = var_operand_def(TensorType)
    outputs = var_result_def(TensorType)
    body = region_def("single_block")
    assembly_format = "(`reverse` $reverse^)? ` ` `(` $inputs `)`" + SIGNATURE + " $body"
    traits = traits_def(Pure(), IsolatedFromAbove())

    def __init__(self, cell: Callable[..., CellOp], *operands: SSAValue | None, reverse: bool = False) -> None:
        """`cell` is called with one step's operands, and with None wherever `operands` has it."""
        inputs = [value for value in operands if value is not None]
        block = Block(arg_types=_step_types(inputs))
        arguments = iter(block.args)
        step = cell(*(None if value is None else next(arguments) for value in operands))
        block.add_ops([step, YieldOp(*step.results)])
        super().__init__(
            operands=[inputs],
            properties={"reverse": _flag(reverse)},
            result_types=[_scan_types(inputs[0], step)],
            regions=[Region(block)],
        )

    @property
    def cell(self) -> CellOp:
        cell = self.body.block.first_op
        if not isinstance(cell, CellOp) or cell.next_op is not self.body.block.last_op:
            raise VerifyException("the body must be one cell and la.yield")
        return cell

    @property
    def order(self) -> slice:
        """Puts a sequence in the order of the steps, and back."""
        return slice(None, None, 1 if self.reverse is None else -1)

    def verify_(self) -> None:
        block, cell = self.body.block, self.cell
        require_types(block.args, _step_types(self.inputs), "the body's arguments")
        require(tuple(cell.operands) == block.args, "the cell must take the body's arguments, in order")
        require(tuple(terminator(block, YieldOp).values) == tuple(cell.results), "the body must yield the new states")
        require_types(self.outputs, _scan_types(self.inputs[0], cell), "the results")


def _step_types(inputs: Sequence[SSAValue]) -> list[Attribute]:
    require_floats(*inputs)
    shape = shape_of(inputs[0]) if inputs else ()
    require(len(shape) > 1, f"the sequence must have shape [steps, ..., inputs], not {list(shape)}")
    return [tensor(shape[1:]), *(value.type for value in inputs[1:])]


def _scan_types(sequence: SSAValue, cell: CellOp) -> list[Attribute]:
    return [tensor((shape_of(sequence)[0], *shape_of(cell.results[0]))), *cell.result_types]


DIALECT = Dialect("rnn", [ElmanOp, GruOp, LstmOp, ScanOp], [ActivationsAttr])
