"""Parses IR, and notes where each op stood."""

import re
import struct
from bisect import bisect_right
from io import BytesIO, TextIOWrapper
from itertools import islice
from math import prod
from typing import Any

from xdsl.dialects.builtin import LocationAttr, ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation
from xdsl.parser import AttrParser, Parser
from xdsl.utils.exceptions import DiagnosticException, ParseError

from dfc.dialects import make_context
from dfc.dialects.budget import Budget
from dfc.dialects.locations import at_line, describe
from dfc.dialects.parsing import TextParser
from dfc.dialects.verify import verify_parsed
from dfc.passes.upstream import import_upstream
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FOLDED, MAX_OPS, check_count

_DEFINITION = re.compile(r"^[ \t]*%", re.MULTILINE)


class _LocatingParser(TextParser):
    class _TensorLiteralElement(Parser._TensorLiteralElement):  # pyright: ignore
        def to_float(self, parser: AttrParser) -> float:
            """In `dense<0xFF800000>`, MLIR means a bit pattern, which xDSL would read as a large number."""
            if self.span.text.lower().startswith("0x") and isinstance(self.value, int) and self.value < 1 << 32:
                return struct.unpack("<f", self.value.to_bytes(4, "little"))[0]
            return super().to_float(parser)

    def __init__(self, text: str, file: str, first_line: int) -> None:
        self._file, self._first_line = file, first_line
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._text = text
        self._budget: Budget | None = Budget()
        self._first_uses: dict[str, LocationAttr] = {}

    def start(self) -> ModuleOp:
        # The parser would take seconds to get as far as the limit.
        if "stream." not in self._text and next(islice(_DEFINITION.finditer(self._text), MAX_OPS, None), None):
            raise SourceError(f"the program has over {MAX_OPS:,} operations", self._file)
        super().__init__(make_context(), self._text, self._file)
        try:
            return self.parse_module()
        except ParseError as error:
            # xDSL notices these only at the end of the text.
            if "used but not defined" in error.msg:
                name = next(iter(self.forward_ssa_references))
                raise SourceError(f"%{name} is not defined", describe(self._first_uses[name])) from None
            raise

    def locate(self, position: int) -> LocationAttr:
        line = bisect_right(self._line_starts, position) - 1
        return at_line(self._file, self._first_line + line, position - self._line_starts[line] + 1)

    def _parse_dense_literal_type(self) -> Any:
        """xDSL is about to write out every element, even if the text gives only one."""
        kind = super()._parse_dense_literal_type()
        check_count(size := prod(kind.get_shape()), MAX_FOLDED, "this dense<...> has {} elements")
        if self._budget is not None:
            self._budget.add_constant(size)
        return kind

    def _count(self, op: Operation) -> None:
        if op.dialect_name() == "stream":
            self._budget = None  # the limits are on a source, which tiling multiplies
        if self._budget is not None:
            self._budget.add(op)

    def parse_operation(self) -> Operation:
        location = self.locate(self.pos)
        try:
            op = super().parse_operation()
            self._count(op)
        except SourceError as error:
            raise SourceError(error.message, error.place or describe(location)) from None
        except (DiagnosticException, ValueError, OverflowError, struct.error) as error:
            raise SourceError(" ".join(str(error).split()), describe(location)) from None
        except ParseError as error:
            # xDSL points at the token after the name, which may be lines away.
            if error.msg.endswith("is not registered") and error.msg.startswith("Operation"):
                raise SourceError(error.msg, describe(location)) from None
            raise
        for name in self.forward_ssa_references:
            self._first_uses.setdefault(name, location)
        for region in op.regions:
            if not region.blocks:  # `{ }` is an empty body
                region.add_block(Block())
        if isinstance(op.location, UnknownLoc):
            op.location = location
        return op


def parse_mlir(content: bytes, file: str, first_line: int = 1) -> ModuleOp:
    try:
        parser = _LocatingParser(TextIOWrapper(BytesIO(content), "utf-8-sig").read(), file, first_line)
    except UnicodeDecodeError as error:
        raise SourceError(f"not UTF-8 text (byte {error.start})", file) from None
    try:
        module = parser.start()
    except ParseError as error:
        cause = "expected an operation" if error.msg.startswith("Could not parse entire") else error.msg
        raise SourceError(" ".join(cause.split()), describe(parser.locate(error.span.start))) from None
    except RecursionError:
        raise SourceError("regions nest too deeply", file) from None
    import_upstream(module)
    verify_parsed(module)
    return module
