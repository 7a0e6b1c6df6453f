"""The integers that a quantised design's ports carry."""

from xdsl.dialects.builtin import ModuleOp

from dfc.dialects import la, stream
from dfc.dialects.common import DType, dtype_of, users
from dfc.support.rounding import Format


def port_format(channel: stream.ChannelOp) -> Format | None:
    """That of the input or output which the host passes through `channel`, if it has one."""
    for access in users(channel.result, stream.Access):
        if isinstance(access, stream.SendOp | stream.ReceiveOp) and isinstance(access.parent_op(), ModuleOp):
            value = access.payload
            if access.writes:
                while isinstance(value.owner, la.ReindexOp):
                    value = value.owner.inputs[0]
                ports = [value.owner]
            else:
                while not (ports := users(value, la.OutputOp)) and (moves := users(value, la.ReindexOp)):
                    value = moves[0].result
            for port in ports:
                if isinstance(port, la.InputOp | la.OutputOp) and port.format is not None:
                    return port.format.value
    return None


def port_type(channel: stream.ChannelOp) -> DType:
    """Of each lane on the wires."""
    known = port_format(channel)
    return dtype_of(channel.beat) if known is None else known.lane_type
