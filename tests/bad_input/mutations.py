"""Seeded damage to valid sources. For a longer search: `python tests/bad_input/mutations.py KIND FIRST COUNT`."""

import json
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import onnx
from onnx import parser

import dfc
from dfc import pipelines
from dfc.frontends.language.library import FUNCTION_NAMES

INPUTS = Path(__file__).parent / "Inputs"
_TOKEN = re.compile(r'"[^"\n]*"|[%^]?[A-Za-z_][\w.]*|%\d+|-?\d+(?:\.\d+)?|->|\s+|.')
_NUMBERS = ("0", "1", "2", "3", "4", "8", "-1", "-2", "0.5", "1e30", "2147483648", "9007199254740992", "9" * 20)
_ODDITIES = ("[]", "[[]]", '""', "1j", "...", "é", "\0", "\\", '"\\ud800"', "null", "NaN", "true", "{}", "\r")


def _kind(token):
    if token in FUNCTION_NAMES:
        return "function"
    return "number" if token.lstrip("-")[:1].isdigit() else "word" if token[0].isalpha() else token[0]


def damaged_text(text, rng):
    """Most changes swap a token for another of its kind, so that they get past the grammar."""
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice((1, 1, 2, 3))):
        pool = [n for n, token in enumerate(tokens) if token.strip()]
        named = [n for n in pool if len(tokens[n]) > 1 or tokens[n].isalnum()]
        if rng.random() < 0.8:
            kind = _kind(tokens[at := rng.choice(named)])
            alike = [tokens[n] for n in named if _kind(tokens[n]) == kind]
            tokens[at] = rng.choice({"number": _NUMBERS, "function": FUNCTION_NAMES}.get(kind, alike))
        else:
            at, other = rng.choice(pool), tokens[rng.choice(pool)]
            tokens[at : at + rng.choice((0, 1, 1, 4))] = rng.choice(([], [other], [rng.choice(_ODDITIES)]))
    return "".join(tokens).encode()


def _fields(message):
    for field, value in message.ListFields():
        items = list(value) if hasattr(value, "extend") else [value]
        yield message, field, value
        for item in items if field.message_type else ():
            yield from _fields(item)


def damaged_model(text, rng):
    """Changes a field of the model, or else a byte of its file."""
    model = parser.parse_model(text)
    if rng.random() < 0.25:
        content = bytearray(model.SerializeToString())
        content[rng.randrange(len(content))] = rng.randrange(256)
        return bytes(content)
    fields = list(_fields(model))
    message, field, value = rng.choice(fields)
    others = [item for _, f, v in fields if f.type == field.type for item in (v if hasattr(v, "extend") else [v])]
    new = rng.choice(others if field.type == field.TYPE_STRING else (0, 1, 2, 3, 7, -1, -5, 1 << 30, 1 << 62))
    with suppress(TypeError, ValueError, AttributeError):
        if not hasattr(value, "extend"):
            setattr(message, field.name, new) if rng.random() < 0.8 else message.ClearField(field.name)
        elif field.message_type or rng.random() < 0.3:
            value.pop(rng.randrange(len(value))) if rng.random() < 0.7 else value.append(value[0])
        else:
            value[rng.randrange(len(value))] = new
    return onnx.ModelProto.SerializeToString(model)


def damaged(kind, seed):
    rng = Random(seed)
    sample = rng.choice(sorted(INPUTS.glob("*.onnxtxt" if kind == "onnx" else f"*.{kind}")))
    return (damaged_model if kind == "onnx" else damaged_text)(sample.read_text(), rng)


def attempt(folder, kind, seed, compiles=False):
    """Whether the damaged source is still accepted. Any error but a short one of dfc's own is raised."""
    path = folder / f"source.{kind}"
    path.write_bytes(damaged(kind, seed))
    try:
        if compiles:
            json.dumps(dfc.compile(path, target="aie" if kind == "json" or seed % 2 else "hls").report)
        else:
            pipelines.run(dfc.load(path), pipelines.named("dfc-prepare"))
    except dfc.DfcError as error:
        assert len(error.message) < 1500, error.message[:300]
        return False
    return True


if __name__ == "__main__":
    kind, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    with TemporaryDirectory() as scratch:
        for seed in range(first, first + count):
            try:
                _ = attempt(Path(scratch), kind, seed) and attempt(Path(scratch), kind, seed, compiles=True)
            except Exception:
                print(f"seed {seed}: {traceback.format_exc(-3)}")
