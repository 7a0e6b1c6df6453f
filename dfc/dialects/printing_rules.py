"""Rules that matter only to the printers, which write labels unchanged into C++ and into file names."""

import re

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import adf, kernel, stream
from dfc.dialects.common import ops_under, require
from dfc.dialects.locations import blaming

_LONGEST = 64
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CPP_KEYWORDS = _words(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t class compl const
    const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit export extern false
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual
    void volatile wchar_t while xor xor_eq
    """
)

_CPP_WORDS = CPP_KEYWORDS | _words(
    """
    EOF INFINITY NAN NULL errno linux unix stdin stdout stderr int32 int32_t int64_t uint32_t v8float v8int32
    v8acc80 add16 sub16 max16 min16 abs16 lt16 shuffle16 lups srs clr_sat clr_symsat set_rnd rnd_floor
    expf fabsf logf sqrtf concat xset_w adf dfc hls std accfloat window_acquire window_release
    """
)
"""Keywords, macros, and the types and functions that the body of a task names."""

PROJECT_WORDS = _CPP_WORDS | _words(
    """
    main dfc_top DFC_PROCESS hand_out_params run_samples update_params memory mode rate loss
    count load params step i j k l m n p q Design versions init run wait end
    update address aie_tile async buffer cascade connect dimensions dma_fifo fifo fifo_depth heap_size input_plio
    kernel location output_plio parameter PLIO ratio runtime shim single_buffer source stack stack_size stream tile
    window
    """
)
"""With those, the names that an HLS top function or an ADF graph uses."""


def check_printable(module: ModuleOp) -> None:
    """`module` must be a verified design with a target."""
    aie, labels = stream.target_of(module).kind == "aie", set[str]()
    checked = stream.TaskOp, stream.ChannelOp, kernel.ArrayOp, kernel.ShuffleOp
    for op in (op for op in ops_under(module) if isinstance(op, checked)):
        with blaming(op):
            if isinstance(op, kernel.ShuffleOp):
                selects = not aie or all(isinstance(use.operation, (adf.FpOp, adf.IntOp)) for use in op.result.uses)
                require(selects, "on an AI Engine only adf.fp and adf.int can use a shuffle")
            elif isinstance(op, kernel.ArrayOp):
                _check_label(op.label, _CPP_WORDS)
            else:
                _check_label(op.label, PROJECT_WORDS)
                if op.label.data.lower() in labels:  # some file systems ignore case
                    raise VerifyException(f"another task or channel has the label {op.label}")
                labels.add(op.label.data.lower())


def _check_label(label: StringAttr, reserved: frozenset[str]) -> None:
    valid = len(label.data) <= _LONGEST and _IDENTIFIER.fullmatch(label.data)
    rule = f"start with a letter, and be at most {_LONGEST} letters and digits, joined by single underscores"
    require(valid, lambda: f"the label {label} must {rule}")
    require(label.data not in reserved, lambda: f"the label {label} is a reserved word in the emitted C++")
