"""The `host` dialect: the edge of a design that comes as tasks, and whose lengths may be left to run time."""

import re

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Dialect, SSAValue
from xdsl.irdl import operand_def, opt_prop_def, prop_def, traits_def
from xdsl.traits import HasParent
from xdsl.utils.exceptions import VerifyException

from dfc.dialects import la, stream
from dfc.dialects.common import (
    I32,
    Int,
    Ints,
    dtype_of,
    int_of,
    integer,
    ints,
    ints_of,
    lanes_of,
    ops_in,
    require,
    users,
)
from dfc.dialects.data import DataAttr
from dfc.dialects.definition import DfcOp, op_definition
from dfc.dialects.locations import blaming
from dfc.hardware.target import Target, options_of_platform
from dfc.support.frames import Frame
from dfc.support.host_types import word_type


@op_definition
class PlatformOp(DfcOp):
    """The Vitis platform that the tasks are meant for. With `profile`, linking should add profiling monitors.

    host.platform "xilinx_vck5000_gen4x8_qdma_2_202220_1" profile
    """

    name = "host.platform"
    platform = prop_def(StringAttr)
    profile = opt_prop_def(UnitAttr)
    assembly_format = "$platform (`profile` $profile^)? attr-dict"
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, platform: str, profile: bool) -> None:
        super().__init__(properties={"platform": StringAttr(platform), "profile": UnitAttr() if profile else None})

    def name_for(self, target: Target) -> str:
        """The target's standard platform, unless this is one of the user's own for the same device."""
        name = re.split(r"[/\\]", self.platform.data)[-1].removesuffix(".xpfm")
        own = target.device in name.lower() and options_of_platform(name) is None
        return name if own and re.fullmatch(r"\w[\w.-]*", name, re.ASCII) else target.platform


class FrameOp(stream.Access):
    """Moves one tensor in each invocation, in blocks. `support/frames.py` gives the meaning of each property."""

    port = prop_def(StringAttr)
    dtype = prop_def(StringAttr)
    shape = prop_def(Ints)
    length = opt_prop_def(StringAttr)
    rows = prop_def(Int)
    layout = prop_def(DataAttr)
    header = opt_prop_def(UnitAttr)
    channel = operand_def(stream.ChannelType)
    assembly_format = (
        "$channel $port $dtype $shape (`length` $length^)? `rows` $rows `by` $layout (`header` $header^)?"
        " attr-dict `:` type($channel)"
    )
    traits = traits_def(HasParent(ModuleOp))

    def __init__(self, channel: SSAValue, frame: Frame) -> None:
        properties = {
            "port": StringAttr(frame.name),
            "dtype": StringAttr(frame.dtype),
            "shape": ints(frame.shape),
            "length": None if frame.length is None else StringAttr(frame.length),
            "rows": integer(frame.rows),
            "layout": DataAttr.of(frame.layout),
            "header": UnitAttr() if frame.header else None,
        }
        super().__init__(operands=[channel], properties=properties)

    @property
    def frame(self) -> Frame:
        layout = ints_of(self.shape), int_of(self.rows), self.layout.array
        return Frame(
            self.port.data, self.dtype.data, *layout, self.length and self.length.data, self.header is not None
        )

    @property
    def beats(self) -> int:
        """At the nominal length."""
        return self.frame.total_words() // lanes_of(self.declaration.beat)

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), ModuleOp), "this op is the host's, and cannot stand in a task")
        frame, beat = self.frame, self.declaration.beat
        require(frame.layout.dtype == I32, "the layout must hold whole numbers")
        try:
            frame.check()
        except ValueError as error:
            raise VerifyException(str(error)) from None
        fits = frame.words % lanes_of(beat) == 0 and word_type(frame.dtype) == dtype_of(beat)
        require(fits, f"a block of {frame.words} words of {frame.dtype} is not made of the channel's beats, {beat}")
        require(frame.words > frame.header, "a header needs two words")


@op_definition
class FeedOp(FrameOp):
    """An input, which the host sends in blocks. A leading extent of -1 is given at run time.

    host.feed %c "x" "float32" [-1] length "n" rows 16 by <i32[16] 0 + [1]> header : !stream.channel<vector<8xf32>>
    """

    name = "host.feed"


@op_definition
class DrainOp(FrameOp):
    """An output, which the host receives in blocks. A run-time length is that of the inputs that share its name.

    host.drain %c "y" "float32" [-1] length "n" rows 16 by <i32[16] 0 + [1]> : !stream.channel<vector<8xf32>>
    """

    name = "host.drain"

    @property
    def writes(self) -> bool:
        return False


def platform_of(module: ModuleOp) -> PlatformOp | None:
    return next(iter(ops_in(module.body.block, PlatformOp)), None)


def frame_ops(module: ModuleOp) -> list[FrameOp]:
    """Inputs first."""
    return sorted(ops_in(module.body.block, FrameOp), key=lambda op: not op.writes)


def comes_as_tasks(module: ModuleOp) -> bool:
    """Whether the design has its tasks and its platform, and as yet no target."""
    return platform_of(module) is not None and not ops_in(module.body.block, stream.TargetOp)


def check_frames(module: ModuleOp) -> None:
    """The rules that no one op can check."""
    ports = frame_ops(module)
    lengths, names = {op.length for op in ports if op.writes}, set[StringAttr]()
    for op in module.ops if ports else ():
        with blaming(op):
            mixed = isinstance(op, la.InputOp | la.OutputOp | la.ParamOp | stream.SendOp | stream.ReceiveOp)
            require(not mixed, "a design with host.feed or host.drain can have no other ports, and no params")
            if isinstance(op, FrameOp):
                require(op.length is None or op.length in lengths, f"no input has the length {op.length}")
                require(op.port not in names, f"the name {op.port} is taken")
                require(len(users(op.channel, FrameOp)) == 1, "a channel can serve only one port")
                names.add(op.port)


DIALECT = Dialect("host", [PlatformOp, FeedOp, DrainOp])
