"""Walks an upstream function. Its arguments become inputs, and its results outputs."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import cast

from xdsl.dialects import func, tensor
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from dfc.dialects.common import dtype_of, ops_in, require, shape_of, terminator
from dfc.dialects.locations import describe
from dfc.passes.fold import remove_unused
from dfc.passes.upstream import elementwise, movement, structured
from dfc.passes.upstream.values import Writer, element_of, form_of
from dfc.passes.writer import replace_body
from dfc.support.errors import SourceError

NAMES = (
    *("func.func", "func.call", "func.return", "linalg.yield", "tensor.yield"),
    *structured.NAMES,
    *movement.NAMES,
    *elementwise.NAMES,
)
"""Every upstream op that dfc takes."""
_PORT_NAME = "dfc.name"
_DEEPEST_CALL = 32


@contextmanager
def _blaming(op: Operation) -> Generator[None]:
    """xDSL leaves some shapes unchecked; NumPy then objects to them, with a ValueError or an IndexError."""
    try:
        yield
    except (DiagnosticException, SourceError, ValueError, IndexError) as error:
        if isinstance(error, SourceError) and error.message.partition(":")[0] in (op.name, *NAMES):
            raise  # it already names an op inside this one
        reason = error.message if isinstance(error, SourceError) else " ".join(str(error).split())
        raise SourceError(f"{op.name}: {reason}", describe(op.location)) from None


def import_function(module: ModuleOp) -> None:
    for op in module.ops:
        _check(op, module)
    functions = {op.sym_name.data: op for op in ops_in(module.body.block, func.FuncOp)}
    public = [op for op in functions.values() if op.sym_visibility in (None, StringAttr("public"))]
    if len(public) != 1 and "main" not in functions:
        reason = f"a program needs one public function, or one called @main; this has {len(public)}"
        raise SourceError(reason, describe(next(iter(functions.values())).location))
    entry, importer = public[0] if len(public) == 1 else functions["main"], _Importer(functions)
    with _blaming(entry):
        importer.program(entry)
    remove_unused(importer.writer.module.body.block)
    replace_body(module, importer.writer.module.body.detach_block(0))


def _check(op: Operation, parent: Operation) -> None:
    if describe(op.location) is None:  # the body of a named op is written nowhere
        op.location = parent.location
    with _blaming(op):
        require(op.name in NAMES, "this op is not supported")
        on_top = isinstance(op, func.FuncOp) == isinstance(parent, ModuleOp)
        require(on_top, "beside a func.func there can only be other functions, and none inside it")
        require(not op.attributes, f"unknown attribute '{next(iter(op.attributes), '')}'")
        require(all(len(r.blocks) == 1 and r.block.ops for r in op.regions), "a body of one block is needed")
        for kind in (*op.operand_types, *op.result_types):
            form_of(kind)
    for inner in (inner for region in op.regions for inner in region.ops):
        _check(inner, op)
    with _blaming(op):
        cast("IRDLOperation", op).get_irdl_definition().verify(op)
        op.verify_()


def _port_names(attributes: ArrayAttr[DictionaryAttr] | None, defaults: Sequence[str]) -> list[str]:
    names = list(defaults)
    for n, entries in enumerate(attributes or ()):
        for key, value in entries.data.items():
            if key != _PORT_NAME or not isinstance(value, StringAttr):
                raise VerifyException(f"unknown attribute '{key}'; a port takes only {_PORT_NAME}, a string")
            names[n] = value.data
    return names


class _Importer:
    def __init__(self, functions: dict[str, func.FuncOp]) -> None:
        self.writer, self._functions, self._depth = Writer(), functions, 0
        self._values: dict[SSAValue, SSAValue] = {}

    def program(self, entry: func.FuncOp) -> None:
        writer, arguments, ending = self.writer, entry.body.block.args, terminator(entry.body.block, func.ReturnOp)
        ports = (*arguments, *ending.operands)
        require(all(element_of(value.type) != i1 for value in ports), "a port cannot hold i1")
        hints = [value.name_hint for value in arguments]
        names = [hint if hint and hints.count(hint) == 1 else f"arg{n}" for n, hint in enumerate(hints)]
        writer.location = entry.location
        named = zip(_port_names(entry.arg_attrs, names), arguments, strict=True)
        results = self._call(entry, [writer.input(name, *form_of(value.type)) for name, value in named])
        names = ["result"] if len(results) == 1 else [f"result{n}" for n in range(len(results))]
        writer.location = ending.location
        for name, value in zip(_port_names(entry.res_attrs, names), results, strict=True):
            writer.output(name, value)

    def _call(self, function: func.FuncOp, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
        require(self._depth < _DEEPEST_CALL, f"calls are recursive, or nest more than {_DEEPEST_CALL} deep")
        block, self._depth = function.body.block, self._depth + 1
        results = self._evaluate(block, arguments, terminator(block, func.ReturnOp).operands)
        self._depth -= 1
        return results

    def _evaluate(self, block: Block, arguments: Sequence[SSAValue], wanted: Sequence[SSAValue]) -> list[SSAValue]:
        """Import the ops of `block` that the wanted values depend on."""
        needed, ops, location = set(wanted), list[Operation](), self.writer.location
        for op in reversed(block.ops):
            if not needed.isdisjoint(op.results):
                needed.update(value for inner in op.walk() for value in inner.operands)
                ops.append(op)
        self._values.update(zip(block.args, arguments, strict=False))
        for op in reversed(ops):
            with _blaming(op):
                self.writer.location = op.location
                results = self._import(op, self._look_up(op.operands))
                self._values.update(zip(op.results, results, strict=True))
                for value, result in zip(op.results, results, strict=True):
                    shape, dtype = form_of(value.type)
                    fits = dtype == dtype_of(result) and (shape == shape_of(result) or not _in_function(op))
                    require(fits, f"the result is a {result.type}, not a {value.type}")
        self.writer.location = location
        return self._look_up(wanted)

    def _look_up(self, values: Sequence[SSAValue]) -> list[SSAValue]:
        require(all(value in self._values for value in values), "an operand is not defined before this use")
        return [self._values[value] for value in values]

    def _import(self, op: Operation, operands: list[SSAValue]) -> Sequence[SSAValue]:
        if op.name in elementwise.NAMES:
            require(_in_function(op) or not shape_of(op.results[0]), "inside a body, every value is a scalar")
            return [elementwise.import_elementwise(self.writer, op, operands)]
        require(_in_function(op), "this op must stand directly in a function")
        if isinstance(op, func.CallOp):
            callee = self._functions.get(op.callee.string_value())
            if callee is None or callee.function_type.inputs.data != tuple(op.operand_types):
                raise VerifyException(f"no function {op.callee} takes these operands")
            return self._call(callee, operands)
        if isinstance(op, tensor.PadOp):
            operands += self._evaluate(op.region.block, [], terminator(op.region.block, tensor.YieldOp).operands)
        if op.name in movement.NAMES:
            return [movement.import_movement(self.writer, op, operands)]
        return structured.import_nest(self.writer, op, operands, self._evaluate)


def _in_function(op: Operation) -> bool:
    return isinstance(op.parent_op(), func.FuncOp)
