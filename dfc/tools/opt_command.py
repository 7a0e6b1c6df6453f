"""What `dfc-opt` does."""

import argparse
import io
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.printer import Printer
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from dfc import pipelines
from dfc.dialects.verify import verify
from dfc.frontends import may_hold_onnx, read_bytes, read_source
from dfc.frontends.mlir import parse_mlir
from dfc.passes import PIPELINES
from dfc.runtime.folder import write_file
from dfc.support.errors import DfcError, SourceError
from dfc.tools.opt import SEPARATOR
from dfc.tools.progress import status


def _parts(options: argparse.Namespace) -> Iterator[tuple[bytes, int] | None]:
    """Each piece of IR with its first line, or None for a source of another kind."""
    if options.input != "-" and Path(options.input).suffix.lower() != ".mlir":
        yield None
        return
    try:
        content = sys.stdin.buffer.read() if options.input == "-" else read_bytes(Path(options.input))
    except OSError as error:
        raise SourceError(f"cannot read it: {error.strerror}", options.input) from None
    line = 1
    for part in content.split(SEPARATOR.encode()) if options.split_input_file else [content]:
        yield part, line
        line += part.count(b"\n")


class _Printer(Printer):
    def print_string_literal(self, string: str) -> None:
        """A file's name need not be UTF-8, but IR must be."""
        super().print_string_literal(string.encode(errors="backslashreplace").decode())


def _text(module: ModuleOp, options: argparse.Namespace) -> str:
    stream = io.StringIO()
    printer = _Printer(stream, print_generic_format=options.print_op_generic, print_debuginfo=options.print_debuginfo)
    printer.print_op(module)
    return stream.getvalue() + "\n"


def _process(module: ModuleOp, passes: Sequence[ModulePass], options: argparse.Namespace) -> str:
    pipelines.check_room(module, passes)
    steps, model = passes if options.time_passes or options.print_between_passes else pipelines.merged(passes), None
    for step in steps:
        start = time.perf_counter()
        with nullcontext() if step.name in PIPELINES["dfc-prepare"] else status(step.name):
            model = pipelines.run(module, [step])
        if options.time_passes:
            print(f"Pass {step.name} took {time.perf_counter() - start:.3f} seconds", file=sys.stderr)
        verify(module)
        if options.print_between_passes and step is not steps[-1]:
            print(f"IR after {step.name}:\n{_text(module, options)}")
    if options.target == "mlir":
        return _text(module, options)
    from dfc.lowering import lower

    files = lower(model or module, None).files
    if options.target == "report":
        return files["report.json"].decode()
    sources = (path for path in files if path.startswith("src/") and not path.endswith(".inc"))
    return "".join(f"// {path}\n{files[path].decode()}\n" for path in sources)


def _reason(error: ArgSpecParseError) -> str:
    """xDSL draws the list with a marker under the fault, and gives the reason last."""
    return str(error).splitlines()[-1].strip()


def run(options: argparse.Namespace) -> None:
    try:
        passes = [step for spec in parse_pipeline(options.passes) for step in pipelines.expand(spec)]
    except ArgSpecParseError as error:
        raise DfcError(f"cannot read the list of passes: {_reason(error)}") from None
    results: list[str] = []
    trains = any(step.name == "dfc-differentiate" for step in passes) and may_hold_onnx(Path(options.input))
    for part in _parts(options):
        file = "<stdin>" if options.input == "-" else options.input
        try:
            module = read_source(Path(file), trains) if part is None else parse_mlir(part[0], file, part[1])
            results.append(_process(module, passes, options))
        except DfcError as error:
            error.place = error.place or file
            if not options.verify_diagnostics:
                raise
            results.append(f"{error.diagnostic}\n")
    text = f"{SEPARATOR}\n".join(results)
    if options.output_file is None:
        sys.stdout.write(text)
    else:
        write_file(options.output_file, text.encode(errors="backslashreplace"))
