"""Writes ops.md and passes.md from the docstrings. Run it with `make reference`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import MISSING, fields
from importlib import import_module
from itertools import groupby
from pathlib import Path

from xdsl.irdl import OptionalDef, VariadicDef

from dfc.dialects import DIALECTS
from dfc.passes import PASSES, PIPELINES
from dfc.passes.upstream.function import NAMES

NOTE = "`make reference` generates this page from the code."
MODEL = "examples/perceptron/model.onnx"


def prose(text: str) -> Iterator[str]:
    """An indented paragraph is a formula or a table, and keeps its layout."""
    for paragraph in filter(None, text.strip().split("\n\n")):
        yield f"```\n{textwrap.dedent(paragraph)}\n```" if paragraph.startswith(" ") else paragraph


def op_entry(op: type) -> Iterator[str]:
    text, definition = inspect.getdoc(op) or "", op.get_irdl_definition()
    example = re.search(rf"\n\n((%[\w, %]+ = )?{re.escape(op.name)}\b.*)", text, re.DOTALL)
    yield f"### {op.name}"
    yield from prose(text[: example.start()] if example else text)
    if example:
        yield f"```mlir\n{example[1]}\n```"
    properties = [(name, kind) for name, kind in definition.properties.items() if name != "operandSegmentSizes"]
    groups = {"Operands": definition.operands, "Properties": properties, "Results": definition.results}
    yield " ".join(
        f"{title}: {', '.join(f'`{name}{mark(kind)}`' for name, kind in members)}."
        for title, members in groups.items()
        if members
    )


def mark(kind: object) -> str:
    return "?" if isinstance(kind, OptionalDef) else "..." if isinstance(kind, VariadicDef) else ""


def ops_page() -> Iterator[str]:
    yield "# Ops"
    yield f"{NOTE} `name?` is optional, and `name...` takes any number."
    dialects = {name: load() for name, load in DIALECTS.items()}
    links = {
        name: ", ".join(f"[{op.name.partition('.')[2]}](#{op.name.replace('.', '')})" for op in dialect.operations)
        for name, dialect in dialects.items()
    }
    yield "\n".join(["| Dialect | Ops |", "|---|---|", *(f"| [`{n}`](#{n}) | {ops} |" for n, ops in links.items())])
    for name, dialect in dialects.items():
        yield f"## {name}"
        yield from prose(inspect.getdoc(import_module(f"dfc.dialects.{name}")) or "")
        for op in dialect.operations:
            yield from op_entry(op)


def steps_to(name: str) -> str:
    """The passes that bring a model to this one, and run it."""
    steps = PIPELINES["dfc-aie" if name in PIPELINES["dfc-aie"] else "dfc-hls"]
    chosen = ",".join(steps[: steps.index(name) + 1]) if name in steps else name
    return chosen.replace(",".join(PIPELINES["dfc-prepare"]), "dfc-prepare").replace("-tile", "-tile{target=aie}")


def passes_page() -> Iterator[str]:
    yield "# Passes"
    yield f"{NOTE} Options go in braces, as in `dfc-tile{{target=aie max-tiles=4}}`."
    rows = (f"| `{name}` | {', '.join(f'[{step}](#{step})' for step in steps)} |" for name, steps in PIPELINES.items())
    yield "\n".join(["| Pipeline | Passes |", "|---|---|", *rows])
    yield "A target's pipeline takes the options of `dfc-tile`, other than `target`."
    for name, load in PASSES.items():
        yield f"## {name}"
        yield from prose(inspect.getdoc(load()) or "")
        rows = [
            f"| `{field.name.replace('_', '-')}` | {type_name(field.type)} | {default(field.default)} |"
            for field in fields(load())
        ]
        yield "\n".join(["| Option | Type | Default |", "|---|---|---|", *rows]) * bool(rows)
        yield f"```sh\ndfc-opt {MODEL} -p '{steps_to(name)}'\n```"
    yield "## Upstream ops"
    yield "These are what `dfc-import` takes. [The library page](library.md#upstream-mlir) gives the rules."
    by_dialect = groupby(sorted(name.split(".") for name in NAMES), key=lambda parts: parts[0])
    rows = [f"| `{dialect}` | {', '.join(f'`{op}`' for _, op in ops)} |" for dialect, ops in by_dialect]
    yield "\n".join(["| Dialect | Ops |", "|---|---|", *rows])


def type_name(kind: object) -> str:
    text = (kind.__name__ if isinstance(kind, type) else str(kind)).removesuffix(" | None").replace(" | ", " or ")
    return re.sub(r"tuple\[(.*), \.\.\.\]", r"list of \1", text)


def default(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else value
    return "required" if value is MISSING else "" if value in (None, ()) else f"`{text}`"


def pages() -> dict[str, str]:
    parts = {"ops.md": ops_page(), "passes.md": passes_page()}
    return {name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
