"""Ops, types and verifiers."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import Builtin
from xdsl.ir import Dialect


def _load(name: str) -> Dialect:
    return import_module(f"dfc.dialects.{name}").DIALECT


DIALECTS: dict[str, Callable[[], Dialect]] = {
    name: partial(_load, name) for name in ("la", "rnn", "dsp", "stream", "entry", "host", "kernel", "adf", "vitis")
}
_UPSTREAM = ("func", "linalg", "tensor", "arith", "math")
"""What dfc-import reads."""


def make_context() -> Context:
    context = Context()
    context.load_dialect(Builtin)
    upstream = get_all_dialects()
    for name, factory in (DIALECTS | {name: upstream[name] for name in _UPSTREAM}).items():
        context.register_dialect(name, factory)
    return context
