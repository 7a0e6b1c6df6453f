"""How dfc's ops are defined: by xDSL's IRDL, with quicker ways to do what a compile does for every op."""

from abc import ABCMeta
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Attribute, BlockArgument, Data, Operation, OpResult, Region, SSAValue
from xdsl.irdl import IRDLOperation, OpDef, irdl_op_definition
from xdsl.parser import Parser
from xdsl.printer import Printer

if TYPE_CHECKING:
    from xdsl.irdl.declarative_assembly_format import FormatProgram

_MOST_FORMS = 1024


class _NoVirtualSubclasses(ABCMeta):
    __instancecheck__ = type.__instancecheck__  # pyright: ignore[reportAssignmentType]


class DfcOp(IRDLOperation, metaclass=_NoVirtualSubclasses):
    """The base of dfc's ops. With ABCMeta's own `isinstance`, a compile takes a tenth longer."""

    def __init__(
        self,
        *,
        operands: Sequence[SSAValue | Sequence[SSAValue] | None] = (),
        result_types: Sequence[Attribute | list[Any]] = (),
        properties: Mapping[str, Attribute | None] = {},
        regions: Sequence[Region] = (),
    ) -> None:
        """As IRDL's, but it leaves the number of operands and results to the verifier."""
        if self.get_irdl_definition().options:
            super().__init__(operands=operands, result_types=result_types, properties=properties, regions=regions)
            return
        values, types = list[SSAValue](), list[Attribute]()
        for item in operands:
            if type(item) is OpResult or type(item) is BlockArgument:
                values.append(item)
            elif item is not None:
                values += cast("Sequence[SSAValue]", item)
        for kind in result_types:
            types += kind if isinstance(kind, list) else [kind]
        present = {name: value for name, value in properties.items() if value is not None}
        Operation.__init__(self, operands=values, result_types=types, properties=present, regions=regions)

    def __post_init__(self) -> None:
        """No property has a default to fill in."""


OpT = TypeVar("OpT", bound=DfcOp)


def op_definition(cls: type[OpT]) -> type[OpT]:
    """`irdl_op_definition`, for a DfcOp."""
    text, own_checks = cls.assembly_format, cls.verify_
    cls.assembly_format = None
    definition = irdl_op_definition(cls).get_irdl_definition()
    members = _syntax(cls, text or "") | {"verify_": _verifier(definition, own_checks)}
    for name, member in members.items():
        setattr(cls, name, member)
    return cls


def _syntax(cls: type[DfcOp], text: str) -> dict[str, object]:
    """IRDL would compile the format on import, but most compiles parse and print no IR."""

    @cache
    def program() -> "FormatProgram":
        from xdsl.irdl.declarative_assembly_format import FormatProgram

        return FormatProgram.from_str(text, cls.get_irdl_definition())

    def parse(kind: type[DfcOp], parser: Parser) -> DfcOp:
        return program().parse(parser, kind)

    def print_op(op: DfcOp, printer: Printer) -> None:
        program().print(printer, op)

    return {"parse": classmethod(parse), "print": print_op}


def _form_of(value: Attribute) -> object:
    """All of a property that IRDL's constraints can see."""
    kind = type(value)
    if kind is DenseArrayBase:
        return cast("DenseArrayBase", value).elt_type
    return kind if Data in kind.__mro__ else value


def _verifier(definition: OpDef, own_checks: Callable[[Any], None]) -> Callable[[DfcOp], None]:
    """IRDL checks each form of an op once: its types, and its properties, of which plain data count by class alone."""
    # Attributes are slow to hash, so a form has their ids, and its entry keeps them alive.
    passed: dict[tuple[object, ...], object] = {}

    def verify(op: DfcOp) -> None:
        types = [value.type for value in (*op.operands, *op.results)]
        properties = list(map(_form_of, op.properties.values()))
        form = len(op.results), *map(id, types), *op.properties, *map(id, properties)
        if form in passed and not op.regions and not op.successors:
            for trait in op.traits:
                trait.verify(op)
        else:
            definition.verify(op)
            if len(passed) > _MOST_FORMS:
                passed.clear()
            if not op.regions:
                passed[form] = types, properties
        own_checks(op)

    return verify
