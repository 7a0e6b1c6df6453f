"""Random .dfc programs: signals, complex numbers, BLAS routines, cells, params and state, among ordinary ops."""

from pathlib import Path

import numpy as np

from fuzz.case import INVOCATIONS, Case, Dice
from fuzz.oracle import Oracle


class RandomSource(Dice):
    """Each op is a method that takes the name of a value and gives the name of its result.

    Lines are run once as they are written, to learn shapes and magnitudes.
    """

    def __init__(self, seed, ops, complex_odds=0.0, scale=1, most_ops=6):
        super().__init__(seed)
        self.ops, self.complex_odds, self.scale, self.most_ops = ops, complex_odds, scale, most_ops
        self.most_elements = 300 * scale**2
        self.values, self.declarations, self.lines, self.following = {}, [], [], {}
        self.constants, self.inputs, self.params, self.initial = {}, {}, {}, {}

    def extent(self, most=None):
        if most is None and self.scale > 1:
            return self.pick(16 * self.scale, int(self.rng.integers(20 * self.scale)) + 1)
        return super().extent(most or 20)

    def case(self, folder):
        self.pool = [self.input(self.pick((), *[(self.extent(),)] * 4, *[(self.extent(4), self.extent())] * 3))]
        if self.chance(0.3):
            self.pool.append(self.state(self.pick(self.shape(self.pool[0]), (self.extent(),))))
        for _ in range(min(self.most_ops, self.pick(1, 2, 2, 3, 3, 4, 6))):
            x = self.pool[-1] if self.chance(0.7) else self.pick(*self.pool)
            self.pool.append(self.tamed(getattr(self, self.pick(*self.ops))(x)))
        for name in [name for name in self.initial if name not in self.following]:
            self.following[name] = self.let(f"tanh({self.fitted(self.real(self.pick(*self.pool)), self.shape(name))})")
        outputs = [self.pool[-1], *(self.pick(*self.pool) for _ in range(self.pick(0, 0, 1, 2)))]
        if self.chance(0.15):
            outputs.append(self.position(self.pick(*self.pool)))
        text = [*self.declarations, *self.lines, *(f"next {name} = {value}" for name, value in self.following.items())]
        text += [f"output y{n} = {name}" for n, name in enumerate(outputs)]
        np.savez(Path(folder, "constants.npz"), **self.constants)
        (path := Path(folder, "design.dfc")).write_text("\n".join(text) + "\n")
        spoiled = {name: samples.copy() for name, samples in self.inputs.items()}
        if (samples := self.pick(*spoiled.values())).dtype.kind != "i":
            samples.flat[self.rng.integers(samples[0].size)] = np.nan
        other = Case(path, spoiled, self.expected(outputs, spoiled))
        return Case(path, self.inputs, self.expected(outputs, self.inputs), params=self.params, spoiled=other)

    def expected(self, outputs, inputs):
        oracle, carried, steps = Oracle(), self.initial, []
        for n in range(INVOCATIONS):
            given = self.constants | self.params | {name: samples[n] for name, samples in inputs.items()}
            values = {name: _widened(array) for name, array in (given | carried).items()}
            for line in self.lines:
                oracle.run(line, values)
            carried = {name: values[value] for name, value in self.following.items()}
            steps.append(values)
        return {f"y{n}": np.array([step[name] for step in steps]) for n, name in enumerate(outputs)}

    def shape(self, x):
        return self.values[x].shape

    def data(self, shape, real):
        if real or not self.chance(self.complex_odds):
            return self.normal(*shape)
        return np.asarray(self.normal(*shape) + 1j * self.normal(*shape), np.complex64)

    def declare(self, prefix, value, text):
        name = f"{prefix}{len(self.values)}"
        self.values[name] = _widened(value)
        self.declarations.append(text.replace("NAME", name))
        return name

    def input(self, shape, real=False):
        samples = self.data((INVOCATIONS, *shape), real)
        kind = "c64" if np.iscomplexobj(samples) else self.pick(*["f32"] * 12, "i8", "i16", "i32")
        samples = np.rint(samples).astype(f"int{kind[1:]}") if kind[0] == "i" else samples
        name = self.declare("x", samples[0], f"input NAME: {kind}{list(shape) or ''}")
        self.inputs[name] = samples
        return name if kind[0] != "i" else self.let(f"{name} * 0.75")

    def constant(self, *shape, terms=1, real=False):
        """Or a param, which may get a new value. `terms` is the length of the sums that it will enter."""
        value = np.asarray(self.data(shape, real) / terms**0.5)
        if self.chance(0.15):
            value = np.asarray(value * (self.rng.random(shape) < 0.5))
        is_param = self.chance(0.2)
        name = self.declare("c", value, "param " * is_param + 'NAME = load("constants.npz", "NAME")')
        self.constants[name] = value
        if is_param and self.chance(0.6):
            self.params[name] = np.asarray(np.flip(value) * 0.9 + 0.01)
        return name

    def state(self, shape):
        start = self.pick(0, 0.5)
        name = self.declare("h", np.full(shape, start), f"state NAME: f32{list(shape) or ''} = {start}")
        self.initial[name] = self.values[name]
        return name

    def let(self, expression, results=1):
        names = [f"v{len(self.values) + n}" for n in range(results)]
        self.lines.append(f"{', '.join(names)} = {expression}")
        Oracle().run(self.lines[-1], self.values)
        return names if results > 1 else names[0]

    def tamed(self, x):
        if self.values[x].size > self.most_elements:
            x = self.let(f"reshape({x}, [-1])[::{self.values[x].size // self.most_elements + 1}]")
        largest = np.abs(self.values[x]).max()
        return self.let(f"{x} / {int(largest)}") if largest > 5 else x

    def real(self, x):
        return self.let(f"{self.pick('real', 'imag', 'abs')}({x})") if np.iscomplexobj(self.values[x]) else x

    def vector(self, x):
        """With at least one axis."""
        return x if self.shape(x) else self.let(f"reshape({x}, [1])")

    def fitted(self, x, shape):
        """The elements of x, repeated or cut to that shape."""
        if self.shape(x) == tuple(shape):
            return x
        x, size = self.let(f"reshape({x}, [-1])"), int(np.prod(shape))
        while self.values[x].size < size:
            x = self.let(f"concat({x}, {x}[::-1], {x})")
        return self.let(f"reshape({x}[:{size}], {list(shape)})" if shape else f"{x}[-1]")

    def operand(self, *shape, terms=1, real=False):
        """A constant, a new input, or an earlier value."""
        kind = self.pick("constant", "constant", "input", "earlier")
        if kind == "constant" or np.prod(shape) > self.most_elements:
            return self.constant(*shape, terms=terms, real=real)
        if kind == "input":
            return self.input(shape, real)
        return self.fitted((self.real if real else str)(self.pick(*self.pool)), shape)

    def axis(self, x):
        return int(self.rng.integers(-len(self.shape(x)), len(self.shape(x))))

    def untied(self, x):
        """Rounding must not decide which of two elements is the larger."""
        x, noise = self.vector(self.real(x)), self.normal(*self.shape(x))
        name = self.declare("c", noise, 'NAME = load("constants.npz", "NAME")')
        self.constants[name] = noise
        return self.let(f"{x} + {name}")

    def position(self, x):
        x = self.untied(x)
        return self.let(self.pick(f"argmax({x})", f"argmax({x}, {self.axis(x)})", f"iamax({x})"))

    def dense(self, x):
        length = self.shape(x := self.vector(x))[-1]
        return self.let(f"{x} @ {self.operand(length, *self.pick((), *[(self.extent(),)] * 4), terms=length)}")

    def unary(self, x):
        forms = "tanh(X) sigmoid(X) relu(X) abs(X) -X exp(-X*X) log(1+abs(X)) sqrt(X*X+0.1) clip(X,-0.5,1) 1/(2+X*X)"
        return self.let(self.pick(*forms.split(), "leaky_relu(X, 0.2)").replace("X", self.real(x)))

    def binary(self, x):
        shape = [self.pick(n, n, n, 1) for n in self.shape(x)][self.pick(0, 0, 1) :]
        if self.chance(0.2):
            return self.let(f"{self.pick('minimum', 'maximum')}({self.real(x)}, {self.operand(*shape, real=True)})")
        y = self.operand(*shape)
        forms = f"{x} + {y}", f"{y} - {x}", f"{x} * {y}", f"{x} * conj({y})", f"{x} / (1j + real({y}))"
        return self.let(self.pick(*forms[: 5 if self.complex_odds else 3], f"{x} / (1 + abs({y}))"))

    def move(self, x):
        x = self.vector(x)
        shape, length = self.shape(x), self.shape(x)[-1]
        kind = self.pick("slice", "slice", "index", "transpose", "reshape", "concat", "pad")
        if kind == "slice":
            return self.let(f"{x}[..., {self.rng.integers(length)}::{self.pick(1, 1, 2, 3, -1, -2)}]")
        if kind == "index":
            return self.let(f"{x}[{self.rng.integers(-shape[0], shape[0])}]")
        if kind == "transpose":
            return self.let(f"transpose({x}, {self.rng.permutation(len(shape)).tolist()})")
        if kind == "reshape":
            rows = self.pick(*(n for n in range(1, length + 1) if length % n == 0))
            front = self.pick((-1,), shape[:-1] if len(shape) < 4 else (-1,))
            return self.let(f"reshape({x}, {[*front, rows, length // rows]})")
        if kind == "concat":
            return self.let(f"concat({x}, {self.operand(self.extent(4), *shape[1:])}, axis=0)")
        widths = [[int(self.rng.integers(min(length, 4)))] for _ in range(2)]
        mode = self.pick("constant", "edge", "reflect", "wrap")
        return self.let(f'pad({self.real(x)}, {widths[0]}, {widths[1]}, mode="{mode}")')

    def reduce(self, x):
        x, name = self.vector(x), self.pick("sum", "mean", "max", "softmax")
        return self.let(f"{name}({x if name == 'sum' else self.real(x)}, {self.axis(x)})")

    def lookup(self, x):
        index = self.untied(self.fitted(x, [self.extent(4)]))
        return self.let(f"take({self.operand(self.extent(6), self.extent(), real=True)}, {index})")

    def image(self, x):
        channels, length, size = self.extent(3), 3 + self.extent(), self.extent(3)
        x = self.fitted(self.real(x), [channels, length])
        if self.chance(0.3):
            return self.let(f"max_pool({x}, [{size}])")
        w = self.constant(self.extent(4), channels, size, terms=channels * size, real=True)
        return self.let(f"conv({x}, {w}, stride={self.extent(2)}, padding={self.pick(0, 1)})")

    def cell(self, x):
        x, size, kind = self.vector(self.real(x)), self.extent(12), self.pick("elman", "gru", "lstm")
        rows, (*batch, length) = size * {"elman": 1, "gru": 3, "lstm": 4}[kind], self.shape(x)
        states = [self.state((*batch, size)) for _ in range(1 + (kind == "lstm"))]
        weights = [self.constant(rows, n, terms=n, real=True) for n in (length, size)]
        rest = [self.constant(rows * (1 + (kind == "gru")), real=True)] + [f"reset_after={self.pick(0, 1)}"] * (
            kind == "gru"
        )
        results = np.ravel(self.let(f"{kind}({', '.join([x, *states, *weights, *rest])})", len(states))).tolist()
        self.following.update(zip(states, results, strict=True))
        return results[0]

    def filter(self, x):
        x, kind = self.vector(x), self.pick("fir", "fir", "resample", "window", "polyphase")
        if kind == "window":
            return self.let(f"window({x}, {self.shape(x)[-1] + self.extent() - 1})")
        if kind == "polyphase":
            frames = self.extent(4)
            return self.let(f"polyphase({x}, {self.operand(frames * self.shape(x)[-1], terms=frames)})")
        x, taps = self.let(f"upsample({x}, {self.extent(3)})") if kind == "resample" else x, self.extent()
        return self.let(f"fir({x}, {self.operand(taps, terms=taps)})[..., ::{self.pick(1, 1, 2, 3)}]")

    def transform(self, x):
        name, shape = (
            self.pick("fft", "ifft", "rfft"),
            (*self.pick((), (), (2,), (3,)), self.scale * self.pick(8, 8, 16, 16, 32, 64, 128)),
        )
        x = self.input(shape, name == "rfft") if self.chance(0.3) else self.fitted(x, shape)
        return self.let(f"{name}({self.real(x) if name == 'rfft' else x})")

    def routine(self, x):
        x, kind = self.vector(x), self.pick("scal", "axpy", "rot", "asum", "nrm2", "gemv", "ger", "gemm")
        (*batch, n), m = self.shape(x), self.extent()
        alpha, beta = (self.operand() if self.chance(0.4) else self.pick(1, -0.5, 2) for _ in range(2))
        if kind in ("asum", "nrm2"):
            return self.let(f"{kind}({self.real(x)})")
        if kind == "scal":
            return self.let(f"scal({alpha}, {x})")
        if kind == "axpy":
            return self.let(f"axpy({alpha}, {x}, {self.operand(*batch, n)})")
        if kind == "rot":
            self.pool += self.let(f"rot({x}, {self.operand(*batch, n)}, {self.operand(real=True)}, -0.6)", 2)
            return self.pool[-1]
        if kind == "ger":
            return self.let(f"ger({alpha}, {self.fitted(x, [n])}, {self.operand(m)}, {self.operand(n, m)})")
        flip = self.pick(0, 1)
        if kind == "gemv":
            a = self.operand(*(n, m)[:: 1 if flip else -1], terms=n)
            return self.let(f"gemv({alpha}, {a}, {x}, {beta}, {self.operand(*batch, m)}, transpose={flip})")
        a = x if batch else self.fitted(x, [self.extent(6), n])
        b, c = self.operand(*(n, m)[:: -1 if flip else 1], terms=n), self.operand(*self.shape(a)[:-1], m)
        return self.let(f"gemm({alpha}, {a}, {b}, {beta}, {c}, transpose_b={flip})")


def _widened(array):
    return np.asarray(array, complex if np.iscomplexobj(array) else float)


_ORDINARY = ["dense", "unary", "binary", "move", "reduce"]


def language(seed, folder):
    return RandomSource(seed, [*_ORDINARY * 2, "lookup", "image", "cell", "cell"]).case(folder)


def signals(seed, folder):
    return RandomSource(seed, _ORDINARY + ["filter"] * 4 + ["transform"] * 2, 0.25).case(folder)


def routines(seed, folder):
    return RandomSource(seed, _ORDINARY + ["routine"] * 8, 0.1).case(folder)


def large(seed, folder):
    """Large enough for blocks, bands and the memory of several tiles."""
    return RandomSource(seed, _ORDINARY + ["routine"] * 6 + ["filter", "transform"] * 2, 0.1, 8, 2).case(folder)
