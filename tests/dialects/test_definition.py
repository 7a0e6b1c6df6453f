"""An op is verified in full, even if another of its kind has just passed."""

import pytest
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import adf, kernel, la
from dfc.dialects.common import integer, tensor, vector


def test_forms_that_differ_are_each_checked():
    narrow, wide = Block(arg_types=[vector(4), vector(8)]).args
    adf.FpOp("abs", [wide]).verify_()
    mistyped, unknown = adf.FpOp("abs", [wide]), adf.FpOp("abs", [wide])
    mistyped.properties["kind"], unknown.properties["extra"] = integer(1), StringAttr("abs")
    for op in (adf.FpOp("abs", [narrow]), adf.FpOp("other", [wide]), mistyped, unknown):
        with pytest.raises(VerifyException):
            op.verify_()


def test_traits_are_checked_for_each_op():
    value = Block(arg_types=[tensor([2])]).args[0]
    first, second = la.YieldOp(value), la.YieldOp(value)
    Block([first])
    first.verify_()
    Block([second, kernel.SplatOp(0, 8, "float32")])
    with pytest.raises(VerifyException):
        second.verify_()
