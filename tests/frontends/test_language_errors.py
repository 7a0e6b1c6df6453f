"""Errors in .dfc programs point at their cause."""

import pytest
from frontends.language_programs import parse

from dfc.support.errors import SourceError

ERRORS = {  # `^` stands before the character that the caret must point at
    "y = x ^$ 2": "unexpected character '$'",
    'y = load(^"a.npy)': "string is never closed",
    "y = relu^(x\nz = y": "'(' is never closed",
    "y = x[(0^]": "']' does not match the '(' on line 3",
    "y = x^)": "')' closes nothing",
    "y = x +^": "expected an expression, not the end of the line",
    "y = x *^* 2": "expected an expression, not '*'",
    "y = x ^x": "expected the end of the line, not 'x'",
    "y = relu(x ^x)": "expected ',' or ')', not 'x'",
    "y = x[1 ^2]": "expected ',' or ']', not '2'",
    "y = " + "(" * 32 + "^" + "(" * 5000: "brackets nest more than 32 deep",
    "^inptu y: f32": "unknown statement 'inptu'; did you mean 'input'?",
    "^input y = 3": "expected `input x: f32[4]`",
    "^output x": "expected `output y = expression`",
    "^state a, b: f32": "expected `state h: f32[4]`",
    "^y: f32 = 3": "expected `y = expression`",
    "input y: ^f64": "unknown type 'f64'",
    "state ^y: f32 = 1j": "the value is complex, so its type must be c64",
    "y = tanh(^1j)": "expected real numbers, not complex ones",
    "y = ^gemv(1, x, x)": "expected a matrix",
    "y = ^axpy(2, x, x[:1])": "differ in length",
    "y = ^nrm2(2)": "expected a vector",
    "y = ^polyphase(x, [1, 2, 3])": "need a multiple of",
    "state y: ^i32": "only an input can have the type i32",
    "input y: ^f32[0]": "has no elements",
    "input y: ^f32[100000, 100000]": "the limit is 67,108,864",
    "input y: f32^[2.5]": "expected a whole number, not 2.5",
    "^x = 3": "'x' is already defined on line 1",
    "\ty = 2 *\t^matrx": "unknown name 'matrx'; did you mean 'matrix'?",
    "y = ^relu": "relu is a function",
    "y = ^sigmod(x)": "unknown function 'sigmod'; did you mean 'sigmoid'?",
    "y = ^fft(x)": "must be a power of two, 8 or more",
    "y = ^fir(x)": "fir(x, taps): missing a required argument: 'taps'",
    "y = ^sum(x, axes=0)": "unexpected keyword argument 'axes'",
    "y = sum(x, axis=0, ^axis=0)": "'axis' is given twice",
    "y = sum(axis=0, ^x)": "cannot follow a named one",
    "y = ^sum(x, 1)": "shape [4] has no axis 1",
    "y = x ^+ matrix": "shapes [4] and [2, 3] do not broadcast",
    "y = matrix ^@ x": "shapes [2, 3] and [4] cannot be multiplied",
    "y = ^dot(x, 2)": "not shapes [4] and []",
    'y = relu(^"x")': "expected a tensor, not a string",
    "y = ^1e39": "too large for f32",
    "y = ^" + "9" * 5000: "too large for f32",
    "y = 1e30 ^* 1e30": "too large for f32",
    "y = ^1e-400": "too small for f32",
    "y = x ^/ (1 - 1)": "division by zero",
    "y = ^[1, x]": "a list holds only numbers and lists",
    "y = ^[[1], [2, 3]]": "shapes [1] and [2]",
    "y = x^[4]": "cannot index shape [4]: index 4 is out of bounds",
    "y = x^[0, 0]": "too many indices",
    "y = x^[::0]": "step cannot be zero",
    "y = x^[3:1]": "has no elements",
    "y = x[^x]": "expected a whole number, not a tensor of shape [4]",
    "y = x[^1e30]": "expected a whole number",
    "y = ^reshape(x, [3, -1])": "cannot reshape [4] to [3, -1]",
    "y = ^reshape(x, [-2, -2])": "cannot reshape [4] to [-2, -2]",
    "y = reshape(x, ^[4" + ", 1" * 16 + "])": "names 17 axes; the limit is 16",
    "y = reshape(x, ^4)": "expected a list of whole numbers, not 4",
    "y = ^concat(x, matrix)": "shapes [4] and [2, 3] cannot be joined",
    "y = ^transpose(matrix, [0, 0])": "cannot apply to [2, 3]",
    "y = ^fir(x, matrix)": "the taps must have one axis, not shape [2, 3]",
    "y = ^fir(upsample(x, 1e6), window(x, 1e6))": "the limit is 67,108,864",
    "y = ^window(x[0], 4)": "needs an axis of samples",
    "y = ^window(x, 0)": "at least 1, not 0",
    "y = ^upsample(x, 1e15)": "the limit is 67,108,864",
    "y = ^gru(x, x, matrix, matrix)": "must have shape [12, 4], not [2, 3]",
    "a, b = ^x": "this gives 1 and the line names 2",
    'y = ^load("absent.npy")': "there is no file",
    'y = ^load("lstm.npz")': "holds w, r, bias, peepholes",
    'y = ^load("lstm.npz", "bais")': "unknown key 'bais'; did you mean 'bias'?",
    'y = ^load("lowpass.npy", "w")': "takes no key",
    "param ^p = x + 1": "must depend only on constants",
    "param ^p = log([0])": "-inf is not a finite f32",
    "state ^h = x": "must depend only on constants and params",
    "state ^h: f32[3] = [1, 2]": "a value of shape [2] cannot fill shape [3]",
    "state ^h: f32": "needs a line `next h = ...`",
    "state h: f32[3]\nnext ^h = x": "the state has shape [3], but its next value has [4]",
    "state h: f32[4]\nnext h = x\nnext ^h = x": "already has its next value, on line 4",
    "state h: f32[4]\n^h = x": "`next h = ...` updates a state",
    "next ^x = x": "'x' is not a state",
}


@pytest.mark.parametrize("marked", ERRORS, ids=lambda marked: marked[:40])
def test_error_points_at_its_cause(folder, marked):
    before, after = f"input x: f32[4]\ninput matrix: f32[2, 3]\n{marked}".split("^")
    with pytest.raises(SourceError) as caught:
        parse(folder, before + after)
    lines = before.split("\n")
    cause, line, caret = caught.value.message.split("\n")
    assert caught.value.place == f"{folder / 'design.dfc'}:{len(lines)}:{len(lines[-1]) + 1}"
    assert ERRORS[marked] in cause
    assert len(line) < 250
    assert line.expandtabs()[len(caret.expandtabs()) - 1 :][:1] == after[:1]
