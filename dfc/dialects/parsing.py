"""The parser for IR that dfc has printed."""

from xdsl.parser import Parser


class TextParser(Parser):
    def parse_optional_str_literal(self) -> str | None:
        """xDSL prints a name with an accent as escaped UTF-8, but would read that back as bytes."""
        content = self.parse_optional_bytes_literal()
        return super().parse_optional_str_literal() if content is None else content.decode()
