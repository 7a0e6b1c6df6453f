"""A design that comes as tasks, as an AIEBLAS spec does, needs only its target, and a check of the limits."""

from typing import Any

from xdsl.dialects.builtin import ModuleOp

from dfc.analysis.design import DesignModel
from dfc.dialects import host, stream
from dfc.dialects.common import ints
from dfc.dialects.locations import describe
from dfc.hardware.target import DEVICES, Target, options_of_platform
from dfc.passes.size_fifos import size_design
from dfc.passes.tile.ranking import excesses, refusal
from dfc.passes.tile.search import placed
from dfc.passes.vectorize import vectorize
from dfc.support.arrays import ceil_div
from dfc.support.errors import DfcError, SourceError
from dfc.support.frames import NOMINAL_LENGTH


def target_for(module: ModuleOp, **options: Any) -> Target:
    """The target that these options give. The module's platform, if it names one, supplies those that are None."""
    target, op = Target.of(**options), host.platform_of(module)
    if op is None:
        return target
    platform, place = op.platform.data, describe(op.location)
    if target.kind != "aie":
        cause = "an AIEBLAS spec describes AI Engine kernels, with lengths given at run time, so it needs --target aie"
        raise SourceError(f"{cause}; for HLS, call the same routines in a .dfc file", place)
    mentioned = [{"device": name} for name in DEVICES["aie"] if name in platform.lower()]
    named = options_of_platform(platform) or next(iter(mentioned), dict[str, str]())
    if options.get("device") not in (None, named.get("device")):
        return target
    try:
        if not named:
            raise DfcError(f"it is for none of {', '.join(DEVICES['aie'])}; choose one with --device")
        return Target.of(**named | {key: value for key, value in options.items() if value is not None})
    except DfcError as error:
        raise SourceError(f"key 'platform', {platform[:80]!r}: {error.message}", place) from None


def adopt(module: ModuleOp, target: Target, finish: bool) -> DesignModel | None:
    """With `finish`, also builds the design, and gives its timing model."""
    op = stream.TargetOp(target)
    if ports := [
        ceil_div(port.frame.extent(NOMINAL_LENGTH) * port.frame.columns, port.frame.fields)
        for port in host.frame_ops(module)
    ]:
        op.floor = ints([max(ports)] * 2)  # a port carries a word in each cycle
    module.body.block.insert_op_before(op, next(iter(module.ops)))
    limited = target.max_tiles or target.max_interval
    if not (finish or limited):
        return None
    design = module if finish else module.clone()
    vectorize(design)
    size_design(model := placed(design))
    if limited and excesses(figures := model.figures(), target):
        raise refusal(figures, target)
    return model if finish else None
