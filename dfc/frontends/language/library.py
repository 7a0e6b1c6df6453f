"""The language's functions. Each one's signature is its signature in the language."""

from collections.abc import Callable
from inspect import Signature, signature
from math import prod
from pathlib import Path

from numpy.typing import ArrayLike
from xdsl.ir import SSAValue

from dfc.dialects import la, rnn
from dfc.dialects.activations import Activation, leaky_relu
from dfc.dialects.arithmetic import Arithmetic, Tensor
from dfc.dialects.arithmetic import shape as _shape
from dfc.dialects.blas import Routines
from dfc.dialects.builder import Builder
from dfc.dialects.common import shape_of
from dfc.frontends.language.files import load_array
from dfc.frontends.language.images import ImageFunctions, Padding, Sizes, as_padding, as_sizes
from dfc.frontends.language.source import unknown
from dfc.frontends.language.values import Value, as_floats, as_real, as_string, as_whole, as_wholes
from dfc.support.arrays import Shape
from dfc.support.errors import SourceError
from dfc.support.limits import check_shape


def _activations(cell: type[rnn.CellOp], splines: int) -> list[Activation]:
    return [Activation(default.name + "_spline" * bool(splines)) for default in cell.DEFAULT_ACTIVATIONS]


def _axis(x: Tensor, axis: int) -> int:
    rank = len(_shape(x))
    if not -rank <= axis < rank:
        raise SourceError(f"shape {list(_shape(x))} has no axis {axis}")
    return axis % rank


def _axes(x: Tensor, axes: Sizes | None) -> list[int]:
    if axes is None:
        return list(range(len(_shape(x))))
    return [_axis(x, axis) for axis in ([axes] if isinstance(axes, int) else axes)]


class _SharingBuilder(Builder):
    """Declares each param once, so that the calls of one model share its weights."""

    def __init__(self) -> None:
        super().__init__()
        self._params: dict[str, SSAValue] = {}

    def param(self, name: str, values: ArrayLike, origin: str | None = None) -> SSAValue:
        if name not in self._params:
            self._params[name] = super().param(name, values, origin)
        return self._params[name]


class Library(ImageFunctions):
    """Each public method is a function of the language. File names are relative to `folder`."""

    def __init__(self, folder: Path, reloadable: bool) -> None:
        self.builder: Builder = _SharingBuilder()
        self.math = Arithmetic(self.builder)
        self._blas = Routines(self.builder)
        self._folder = folder
        self._reloadable = reloadable
        self._models: dict[str, Path] = {}

    def _file(self, name: str) -> Path:
        path = self._folder / name
        try:
            found = path.is_file()
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror}") from None
        if not found:
            raise SourceError(f"there is no file {path}")
        return path

    def load(self, file: str, key: str | None = None) -> Value:
        return self.math.constant(load_array(self._file(file), key))

    def onnx(self, file: str, *arguments: SSAValue) -> Value:
        from dfc.frontends.onnx import inline_onnx  # Importing onnx takes a second.

        path = self._file(file)
        if self._reloadable and not path.samefile(namesake := self._models.setdefault(path.stem, path)):
            raise SourceError(f"the params of {path} and of {namesake} would have the same names; rename one file")
        results = inline_onnx(self.builder, path, arguments, f"{path.stem}." if self._reloadable else None)
        return results[0] if len(results) == 1 else tuple(results)

    def reshape(self, x: Tensor, shape: Shape) -> Value:
        size, known = prod(_shape(x)), prod(extent for extent in shape if extent != -1)
        extents = [size // max(known, 1) if extent == -1 else extent for extent in shape]
        if shape.count(-1) > 1 or min(extents, default=1) < 1 or prod(extents) != size:
            raise SourceError(f"cannot reshape {list(_shape(x))} to {list(shape)}")
        return self.math.linear(lambda plane: self.builder.reshape(plane, extents), x)

    def concat(self, first: Tensor, *others: Tensor, axis: int = -1) -> Value:
        parts, axis = (first, *others), _axis(first, axis)
        shapes = [list(_shape(part)) for part in parts]
        for shape in shapes:
            if len(shape) != len(shapes[0]) or any(n != shapes[0][k] for k, n in enumerate(shape) if k != axis):
                raise SourceError(f"shapes {shapes[0]} and {shape} cannot be joined along axis {axis}")
        check_shape([*shapes[0][:axis], sum(shape[axis] for shape in shapes), *shapes[0][axis + 1 :]])
        return self.math.concat(parts, axis)

    def transpose(self, x: Tensor, axes: Shape | None = None) -> Value:
        order = None if axes is None else [_axis(x, axis) for axis in axes]
        return self.math.linear(lambda plane: self.builder.transpose(plane, order), x)

    def abs(self, x: Tensor) -> Value:
        return self.math.abs(x)

    def real(self, x: Tensor) -> Value:
        return self.math.real(x)

    def imag(self, x: Tensor) -> Value:
        return self.math.imag(x)

    def conj(self, x: Tensor) -> Value:
        return self.math.conj(x)

    def sqrt(self, x: SSAValue) -> Value:
        return self.builder.map("sqrt", x)

    def exp(self, x: SSAValue) -> Value:
        return self.builder.map("exp", x)

    def log(self, x: SSAValue) -> Value:
        return self.builder.map("log", x)

    def sigmoid(self, x: SSAValue) -> Value:
        return self.builder.map("sigmoid", x)

    def tanh(self, x: SSAValue) -> Value:
        return self.builder.map("tanh", x)

    def minimum(self, a: SSAValue, b: SSAValue) -> Value:
        return self.builder.map("min", a, b)

    def maximum(self, a: SSAValue, b: SSAValue) -> Value:
        return self.builder.map("max", a, b)

    def clip(self, x: SSAValue, low: SSAValue, high: SSAValue) -> SSAValue:
        return self.builder.map("min", self.builder.map("max", x, low), high)

    def relu(self, x: SSAValue) -> Value:
        return self.builder.map("max", x, 0)

    def leaky_relu(self, x: SSAValue, slope: SSAValue | None = None) -> Value:
        if slope is not None and isinstance(slope.owner, la.ConstantOp) and not shape_of(slope):
            return leaky_relu(self.builder.map, x, float(slope.owner.value.array))
        return leaky_relu(self.builder.map, x, 0.01 if slope is None else slope)

    def tanh_spline(self, x: SSAValue) -> Value:
        return Activation("tanh_spline").apply(self.builder.map, x)

    def sigmoid_spline(self, x: SSAValue) -> Value:
        return Activation("sigmoid_spline").apply(self.builder.map, x)

    def softmax(self, x: SSAValue, axis: int = -1) -> Value:
        return self.builder.softmax(x, _axis(x, axis))

    def sum(self, x: Tensor, axis: Sizes | None = None) -> Value:
        return self.math.linear(lambda plane: self.builder.reduce("sum", plane, _axes(x, axis)), x)

    def mean(self, x: SSAValue, axis: Sizes | None = None) -> Value:
        axes = _axes(x, axis)
        return self.builder.map("mul", self.builder.reduce("sum", x, axes), 1 / prod(shape_of(x)[n] for n in axes))

    def max(self, x: SSAValue, axis: Sizes | None = None) -> Value:
        return self.builder.reduce("maximum", x, _axes(x, axis))

    def take(self, table: SSAValue, index: SSAValue) -> Value:
        b, rows = self.builder, (shape_of(table) or (0,))[0]
        index = b.map("floor", index)
        return b.lookup(table, b.map("if_less", index, 0, b.map("add", index, rows), index))

    def argmax(self, x: SSAValue, axis: int | None = None) -> Value:
        if axis is None:
            x, axis = self.builder.reshape(x, [prod(shape_of(x))]), 0
        return self.builder.map("to_int", self.builder.argmax(x, _axis(x, axis)))

    def dot(self, a: Tensor, b: Tensor) -> Value:
        # Beyond these ranks, numpy.dot and numpy.matmul disagree.
        if not _shape(a) or len(_shape(b)) not in (1, 2):
            shapes = f"{list(_shape(a))} and {list(_shape(b))}"
            raise SourceError(f"dot takes vectors and matrices, not shapes {shapes}; use * or @")
        return self.math.matmul(a, b)

    def scal(self, alpha: Tensor, x: Tensor) -> Value:
        return self._blas.scal(alpha, x)

    def axpy(self, alpha: Tensor, x: Tensor, y: Tensor) -> Value:
        return self._blas.axpy(alpha, x, y)

    def rot(self, x: Tensor, y: Tensor, c: SSAValue, s: SSAValue) -> Value:
        return self._blas.rot(x, y, c, s)

    def asum(self, x: SSAValue) -> Value:
        return self._blas.asum(x)

    def nrm2(self, x: SSAValue) -> Value:
        return self._blas.nrm2(x)

    def iamax(self, x: SSAValue) -> Value:
        return self._blas.iamax(x)

    def gemv(
        self,
        alpha: Tensor,
        a: Tensor,
        x: Tensor,
        beta: Tensor | None = None,
        y: Tensor | None = None,
        *,
        transpose: int = 0,
    ) -> Value:
        return self._blas.gemv(alpha, a, x, beta, y, transpose != 0)

    def ger(self, alpha: Tensor, x: Tensor, y: Tensor, a: Tensor) -> Value:
        return self._blas.ger(alpha, x, y, a)

    def gemm(
        self,
        alpha: Tensor,
        a: Tensor,
        b: Tensor,
        beta: Tensor | None = None,
        c: Tensor | None = None,
        *,
        transpose_a: int = 0,
        transpose_b: int = 0,
    ) -> Value:
        return self._blas.gemm(alpha, a, b, beta, c, transpose_a != 0, transpose_b != 0)

    def elman(self, x: SSAValue, h: SSAValue, w: SSAValue, r: SSAValue, bias: SSAValue | None = None) -> Value:
        return self.builder.add(lambda: rnn.ElmanOp(x, h, w, r, bias))[0]

    def gru(
        self,
        x: SSAValue,
        h: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        *,
        reset_after: int = 0,
        splines: int = 0,
    ) -> Value:
        gates = _activations(rnn.GruOp, splines)
        return self.builder.add(lambda: rnn.GruOp(x, h, w, r, bias, reset_after=reset_after != 0, activations=gates))[0]

    def lstm(
        self,
        x: SSAValue,
        h: SSAValue,
        c: SSAValue,
        w: SSAValue,
        r: SSAValue,
        bias: SSAValue | None = None,
        peepholes: SSAValue | None = None,
        *,
        splines: int = 0,
    ) -> Value:
        gates = _activations(rnn.LstmOp, splines)
        return tuple(self.builder.add(lambda: rnn.LstmOp(x, h, c, w, r, bias, peepholes, activations=gates)))

    def fir(self, x: Tensor, taps: Tensor) -> Value:
        return self.math.fir(x, taps)

    def polyphase(self, x: Tensor, taps: Tensor, branches: int | None = None) -> Value:
        return self.math.polyphase(x, taps, branches)

    def upsample(self, x: Tensor, factor: int) -> Value:
        return self.math.upsample(x, factor)

    def window(self, x: Tensor, length: int) -> Value:
        return self.math.window(x, length)

    def fft(self, x: Tensor) -> Value:
        return self.math.fft(x)

    def ifft(self, x: Tensor) -> Value:
        return self.math.fft(x, inverse=True)

    def rfft(self, x: SSAValue) -> Value:
        return self.math.rfft(x)


FUNCTION_NAMES = [name for name in (*vars(Library), *vars(ImageFunctions)) if not name.startswith("_")]


def look_up(library: Library, name: str) -> tuple[Callable[..., Value], Signature]:
    if name not in FUNCTION_NAMES:
        raise SourceError(unknown("function", name, FUNCTION_NAMES))
    function: Callable[..., Value] = getattr(library, name)
    return function, signature(function)


def convert(builder: Builder, value: Value, annotation: object) -> object:
    """`value` as a parameter with this annotation needs it."""
    if annotation in (int, int | None):
        return as_whole(value)
    if annotation in (str, str | None):
        return as_string(value)
    if annotation in (Shape, Shape | None):
        return as_wholes(value)
    if annotation in (Sizes, Sizes | None):
        return as_sizes(value)
    if annotation == Padding:
        return as_padding(value)
    return as_floats(builder, value) if annotation in (Tensor, Tensor | None) else as_real(builder, value)
