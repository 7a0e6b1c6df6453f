"""The `dsp` dialect: signal processing along the last axis.

Each invocation brings the next block of samples. Leading axes hold independent signals.
Complex data are two tensors of f32, the real and the imaginary plane.
"""

from xdsl.dialects.builtin import TensorType, UnitAttr
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import operand_def, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from dfc.dialects.common import Int, ancestor, int_of, integer, require, require_types, shape_of, tensor
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.la.core import LoopOp
from dfc.dialects.la.math import SIGNATURE, InferredOp, require_floats
from dfc.support.limits import check_shape

FEWEST_POINTS, MOST_FRAMES = 8, 64


class SignalOp(InferredOp):
    """An op whose first operand is a block of samples, and whose result differs from it only along the last axis."""

    @property
    def block_length(self) -> int:
        return shape_of(self.operands[0])[-1]

    def result_length(self) -> int:
        """The extent of the result's last axis. Raises VerifyException if the op is malformed."""
        raise NotImplementedError

    def infer(self) -> Attribute:
        require_floats(*self.operands)
        shape = shape_of(self.operands[0])
        require(shape, "a signal needs an axis of samples, but this one has shape []")
        return tensor((*shape[:-1], self.result_length()))

    def verify_(self) -> None:
        require(ancestor(self, LoopOp) is None, "a signal op cannot stand in a loop")
        super().verify_()


class HistoryOp(SignalOp):
    """An op that sees earlier invocations' samples, which start as zeros.

    It is not pure: even a constant signal has a transient.
    """

    @property
    def span(self) -> int:
        """How many of the latest samples the result depends on, this block's included."""
        raise NotImplementedError


def _tap_count(taps: SSAValue) -> int:
    shape = shape_of(taps)
    require(len(shape) == 1, f"the taps must have one axis, not shape {list(shape)}")
    return shape[0]


@op_definition
class FirOp(HistoryOp):
    """`y[n] = sum(taps[k] * x[n - k])`, over the whole stream. Taps that vary apply to their own invocation's block.

    %y = dsp.fir %x, %taps : (tensor<2x8xf32>, tensor<3xf32>) -> tensor<2x8xf32>
    """

    name = "dsp.fir"
    signal = operand_def(TensorType)
    taps = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$signal `,` $taps" + SIGNATURE

    def __init__(self, signal: SSAValue, taps: SSAValue) -> None:
        self.initialise([signal, taps], {})

    @property
    def span(self) -> int:
        return self.block_length + shape_of(self.taps)[0] - 1

    def result_length(self) -> int:
        check_shape((*shape_of(self.signal), _tap_count(self.taps)), "the filter's loop nest")
        return self.block_length


@op_definition
class PolyphaseOp(HistoryOp):
    """For frames of B samples, the sum over t of `taps[t*B:(t+1)*B]` times the t-th of the latest frames, oldest first.

    A block is one frame, or several of `branches` samples each.

    %y = dsp.polyphase %x, %taps : (tensor<2x8xf32>, tensor<32xf32>) -> tensor<2x8xf32>
    """

    name = "dsp.polyphase"
    signal = operand_def(TensorType)
    taps = operand_def(TensorType)
    branches = opt_prop_def(Int)
    result = result_def(TensorType)
    assembly_format = "$signal `,` $taps (`branches` $branches^)?" + SIGNATURE

    def __init__(self, signal: SSAValue, taps: SSAValue, branches: int | None = None) -> None:
        self.initialise([signal, taps], {} if branches is None else {"branches": integer(branches)})

    @property
    def frame_length(self) -> int:
        return self.block_length if self.branches is None else int_of(self.branches)

    @property
    def span(self) -> int:
        return shape_of(self.taps)[0] + self.block_length - self.frame_length

    def result_length(self) -> int:
        count, branches, block = _tap_count(self.taps), self.frame_length, self.block_length
        require(branches > 0 and block % branches == 0, f"a block of {block} samples is not whole frames of {branches}")
        require(block <= MOST_FRAMES * branches, f"a block holds at most {MOST_FRAMES} frames, not {block // branches}")
        require(count % branches == 0, f"frames of {branches} samples need a multiple of {branches} taps, not {count}")
        check_shape((*shape_of(self.signal), count // branches), "the filter's loop nest")
        return block


@op_definition
class WindowOp(HistoryOp):
    """The last `length` samples, oldest first, this invocation's included.

    %w = dsp.window %x last 24 : (tensor<2xf32>) -> tensor<24xf32>
    """

    name = "dsp.window"
    length = prop_def(Int)
    signal = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$signal `last` $length" + SIGNATURE

    def __init__(self, signal: SSAValue, length: int) -> None:
        self.initialise([signal], {"length": integer(length)})

    @property
    def span(self) -> int:
        return int_of(self.length)

    def result_length(self) -> int:
        require(self.span > 0, f"the length must be at least 1, not {self.span}")
        return self.span


@op_definition
class UpsampleOp(SignalOp):
    """Each sample followed by `factor - 1` zeros.

    %y = dsp.upsample %x by 3 : (tensor<2xf32>) -> tensor<6xf32>
    """

    name = "dsp.upsample"
    factor = prop_def(Int)
    signal = operand_def(TensorType)
    result = result_def(TensorType)
    assembly_format = "$signal `by` $factor" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, signal: SSAValue, factor: int) -> None:
        self.initialise([signal], {"factor": integer(factor)})

    def result_length(self) -> int:
        factor = int_of(self.factor)
        require(factor > 0, f"the factor must be at least 1, not {factor}")
        return self.block_length * factor


def _points(*planes: SSAValue) -> int:
    require_floats(*planes)
    require_types(planes, [planes[0].type] * len(planes), "the planes")
    shape = shape_of(planes[0])
    require(shape, "a signal needs an axis of samples, but this one has shape []")
    points = shape[-1]
    valid = points >= FEWEST_POINTS and points.bit_count() == 1
    require(valid, f"a transform's length must be a power of two, {FEWEST_POINTS} or more, not {points}")
    return points


@op_definition
class FftOp(DfcOp):
    """`numpy.fft.fft`, or with `inverse` `numpy.fft.ifft`, which divides by the length. Bins are in natural order.

    %re, %im = dsp.fft inverse %a, %b : (tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
    """

    name = "dsp.fft"
    inverse = opt_prop_def(UnitAttr)
    real = operand_def(TensorType)
    imag = operand_def(TensorType)
    real_bins = result_def(TensorType)
    imag_bins = result_def(TensorType)
    assembly_format = "(`inverse` $inverse^)? $real `,` $imag" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, real: SSAValue, imag: SSAValue, inverse: bool = False) -> None:
        _points(real, imag)
        properties = {"inverse": UnitAttr() if inverse else None}
        super().__init__(operands=[real, imag], properties=properties, result_types=[real.type] * 2)

    def verify_(self) -> None:
        _points(self.real, self.imag)
        require_types(self.results, [self.real.type] * 2, "the results")


def _half_spectrum(signal: SSAValue) -> list[Attribute]:
    bins = _points(signal) // 2 + 1
    return [tensor((*shape_of(signal)[:-1], bins))] * 2


@op_definition
class RfftOp(DfcOp):
    """`numpy.fft.rfft`: the first n/2 + 1 bins of n real samples.

    %re, %im = dsp.rfft %x : (tensor<8xf32>) -> (tensor<5xf32>, tensor<5xf32>)
    """

    name = "dsp.rfft"
    signal = operand_def(TensorType)
    real_bins = result_def(TensorType)
    imag_bins = result_def(TensorType)
    assembly_format = "$signal" + SIGNATURE
    traits = traits_def(Pure())

    def __init__(self, signal: SSAValue) -> None:
        super().__init__(operands=[signal], result_types=_half_spectrum(signal))

    def verify_(self) -> None:
        require_types(self.results, _half_spectrum(self.signal), "the results")


DIALECT = Dialect("dsp", [FirOp, PolyphaseOp, WindowOp, UpsampleOp, FftOp, RfftOp])
