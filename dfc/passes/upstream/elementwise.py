"""`arith` and `math`, on scalars and on tensors alike."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, f32, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from dfc.dialects.common import dtype_of, require
from dfc.passes.upstream.values import Writer, element_of, form_of

FUNCTIONS = {
    **{f"arith.{name}f": name for name in ("add", "sub", "mul", "div", "neg")},
    **{f"arith.{name}{rest}": name for name in ("max", "min") for rest in ("imumf", "numf")},
    **{f"arith.{name}i": name for name in ("add", "sub", "mul")},
    **{f"math.{name}": name for name in ("exp", "log", "sqrt", "tanh", "floor", "ceil")},
    "arith.maxsi": "max",
    "arith.minsi": "min",
    "arith.sitofp": "to_float",
    "arith.fptosi": "to_int",
    "math.absf": "abs",
    "math.roundeven": "round",
}
"""The ops that are one `la.map` each."""

_Formula = Callable[[Callable[..., SSAValue], Sequence[SSAValue]], SSAValue]
_OF_FLOATS: dict[str, _Formula] = {
    "math.fma": lambda call, x: call("add", call("mul", x[0], x[1]), x[2]),
    "math.rsqrt": lambda call, x: call("div", 1, call("sqrt", x[0])),
}
_OF_CONDITIONS: dict[str, _Formula] = {
    "arith.andi": lambda call, x: call("min", *x),
    "arith.ori": lambda call, x: call("max", *x),
    "arith.xori": lambda call, x: call("abs", call("sub", *x)),
    "arith.uitofp": lambda call, x: x[0],
}
NAMES = (*FUNCTIONS, *_OF_FLOATS, *_OF_CONDITIONS, "arith.constant", "arith.cmpf", "arith.select")


def import_elementwise(writer: Writer, op: Operation, operands: Sequence[SSAValue]) -> SSAValue:
    elements = {element_of(kind) for kind in op.operand_types}
    result_type = op.result_types[0]
    match op:
        case arith.ConstantOp():
            return _constant(writer, op.value, result_type)
        case arith.CmpfOp():
            return _compare(writer, arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data], *operands)
        case arith.SelectOp():
            condition, then, otherwise = operands
            require(element_of(result_type) != i32, "i32 is not supported here")
            if condition in writer.choices:
                return writer.choices[condition](then, otherwise)
            return writer.map("if_less", 0, condition, then, otherwise)
        case _ if op.name in _OF_CONDITIONS:
            require(elements == {i1}, "this op is supported only on i1")
            return _OF_CONDITIONS[op.name](writer.map, operands)
        case _:
            require(elements | {element_of(result_type)} <= {f32, i32}, "i1 is not supported here")
            if op.name in _OF_FLOATS:
                return _OF_FLOATS[op.name](writer.map, operands)
            return writer.map(FUNCTIONS[op.name], *operands)


def _constant(writer: Writer, value: Attribute, kind: Attribute) -> SSAValue:
    shape, dtype = form_of(kind)
    if isa(value, DenseIntOrFPElementsAttr):
        values = np.frombuffer(value.data.data, np.int8 if element_of(kind) == i1 else dtype)
        require(values.size in (1, np.prod(shape)), f"{kind} cannot hold {values.size} values")
        values = np.resize(values, shape)
    elif isa(value, FloatAttr) or isa(value, IntegerAttr):
        values = np.asarray(value.value.data)
    else:
        raise VerifyException(f"{value.name} is not supported; write the values as dense<...>")
    return writer.literal(values != 0 if element_of(kind) == i1 else values, dtype)


def _compare(writer: Writer, predicate: str, a: SSAValue, b: SSAValue) -> SSAValue:
    """A comparison with a NaN is unspecified in dfc, so the ordered and unordered predicates are the same."""
    relation = predicate[1:]
    require(relation in ("lt", "le", "gt", "ge", "eq", "ne"), f"the predicate {predicate} is not supported")
    low, high = (b, a) if relation in ("gt", "le") else (a, b)

    def choose(then: SSAValue, otherwise: SSAValue) -> SSAValue:
        less, rest = (otherwise, then) if relation in ("le", "ge", "eq") else (then, otherwise)
        if relation in ("eq", "ne"):
            rest = writer.map("if_less", high, low, less, rest)
        return writer.map("if_less", low, high, less, rest)

    result = choose(writer.literal(1, dtype_of(a)), writer.literal(0, dtype_of(a)))
    writer.choices[result] = choose
    return result
