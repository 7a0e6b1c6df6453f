"""The declaration of an array in HLS, with its storage."""

from math import prod

from xdsl.ir import Operation, SSAValue

from dfc.analysis.widths import Widths
from dfc.dialects import kernel, stream, vitis
from dfc.dialects.common import F32, ancestor, dtype_of, lanes_of, shape_of, users
from dfc.lowering.c_printer import CPrinter, literals
from dfc.lowering.hls.integers import integer_type
from dfc.lowering.weights import initialiser
from dfc.support.arrays import Array

_LONGEST_INLINE_ARRAY, _LONGEST_TYPED_ARRAY = 8, 128


def element_type(value: SSAValue, widths: Widths | None = None) -> str:
    """Of a vector, an array or a channel. `widths` spares working them out again."""
    kind = value.type.beat if isinstance(value.type, stream.ChannelType) else value.type
    return "float" if dtype_of(kind) == F32 else integer_type((widths or Widths()).of(value))


def is_long_table(array: kernel.ArrayOp) -> bool:
    """Whether it has so many integer constants that C simulation should hold them as plain ones."""
    integers = dtype_of(array.result) != F32 and not array.is_written and not users(array.result, kernel.TableOp)
    return integers and prod(shape_of(array.result)) > _LONGEST_TYPED_ARRAY


def declare(printer: CPrinter, array: kernel.ArrayOp, name: str, contents: Array | None, stem: str) -> dict[str, str]:
    """Gives the file that holds long contents. Its name starts with `stem`."""
    (rows, lanes), files = shape_of(array.result), dict[str, str]()
    element = element_type(array.result)
    element = f"dfc::stored<{element}>" if is_long_table(array) else element
    head = f"static {'' if array.is_written else 'const '}{element} {name}[{rows}][{lanes}]"
    if contents is None:
        printer.line(f"{head} = {{}};")
    elif contents.size <= _LONGEST_INLINE_ARRAY:
        printer.line(f"{head} = {{{', '.join(literals(contents))}}};")
    else:
        path = f"weights/{stem}{name}.inc"
        files[path] = initialiser(contents)
        printer.lines += [f"    {head} = {{", f'#include "{path}"', "    };"]
    storage = "registers" if array.storage is None else array.storage.data
    printer.line(f"#pragma HLS ARRAY_PARTITION variable={name} type=complete dim={0 if storage == 'registers' else 2}")
    if storage != "registers":
        reads = [ancestor(op, vitis.PipelineOp) for op in users(array.result, Operation) if op.results]
        several = len(set(reads)) < len(reads) or any(
            lanes_of(op.result) > 1 for op in users(array.result, vitis.PickOp)
        )
        kind = ("ram_1wnr" if several else "ram_s2p") if array.is_written else "rom_np" if several else "rom_1p"
        printer.line(f"#pragma HLS BIND_STORAGE variable={name} type={kind} impl={storage}")
    return files
