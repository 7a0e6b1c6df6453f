"""The IR examples in the ops' docstrings, and so in docs/ops.md, parse, and are written as the printer writes them."""

import inspect
import re

import pytest
from xdsl.parser import Parser

from dfc.dialects import DIALECTS, la, make_context
from dfc.dialects.la.math import InferredOp

OPS = [op for load in DIALECTS.values() for op in load().operations]
TERMINATORS = ("la.yield", "kernel.yield")


def example_of(op):
    """The last paragraph, or else what stands in backticks."""
    text, start = inspect.getdoc(op), rf"(%[\w, %]+ = )?{re.escape(op.name)}\b"
    found = re.search(rf"^{start}.*", text, re.MULTILINE | re.DOTALL) or re.search(rf"(?<=`){start}[^`]*", text)
    assert found, f"{op.name} has no example"
    return found[0].replace("{ ... }", "{\n}")


def parse(text):
    """An operand that the example does not define takes the type that its use states."""
    parser = Parser(make_context(), text)
    op = parser.parse_operation()
    assert parser.pos == len(text)
    return op


def without_names(text):
    return re.sub(r"%\w+", "%", text).split()


@pytest.mark.parametrize("kind", [op for op in OPS if op.name not in TERMINATORS], ids=lambda op: op.name)
def test_example(kind):
    text = example_of(kind)
    op = parse(text)
    assert isinstance(op, kind)
    assert without_names(str(op)) == without_names(text)
    # The other ops' verifiers look at their surroundings, which an example leaves out.
    if isinstance(op, InferredOp | la.GenericOp | la.LoopOp | la.ConstantOp):
        for inner in op.walk():
            inner.verify_()
