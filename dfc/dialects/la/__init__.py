"""The `la` dialect: a step function on tensors.

`program` holds its ports, constants and state; `math`, `spatial` and `movement` say what the user meant;
`core` holds the few forms that those decompose into; `training` holds the update entry point.
"""

from xdsl.ir import Dialect

from dfc.dialects.data import DataAttr
from dfc.dialects.la.core import AccumulateOp, GenericOp, LoopOp, PickOp, ReindexOp, YieldOp
from dfc.dialects.la.formats import FormatAttr
from dfc.dialects.la.math import ArgMaxOp, LookupOp, MapOp, MatMulOp, ReduceOp, SoftmaxOp
from dfc.dialects.la.movement import ConcatOp, MovementOp, ReshapeOp, SliceOp, TransposeOp
from dfc.dialects.la.program import ConstantOp, InputOp, NextOp, OutputOp, ParamOp, StateOp
from dfc.dialects.la.quantise import QuantiseOp
from dfc.dialects.la.spatial import ConvOp, PadOp, PoolOp
from dfc.dialects.la.training import AdjustOp, FactorOp, TotalOp, UpdateOp

__all__ = [
    "AccumulateOp",
    "AdjustOp",
    "ArgMaxOp",
    "ConcatOp",
    "ConstantOp",
    "ConvOp",
    "FactorOp",
    "FormatAttr",
    "GenericOp",
    "InputOp",
    "LookupOp",
    "LoopOp",
    "MapOp",
    "MatMulOp",
    "MovementOp",
    "NextOp",
    "OutputOp",
    "PadOp",
    "ParamOp",
    "PickOp",
    "PoolOp",
    "QuantiseOp",
    "ReduceOp",
    "ReindexOp",
    "ReshapeOp",
    "SliceOp",
    "SoftmaxOp",
    "StateOp",
    "TotalOp",
    "TransposeOp",
    "UpdateOp",
    "YieldOp",
]  # fmt: skip

DIALECT = Dialect(
    "la",
    [
        *(InputOp, OutputOp, ConstantOp, ParamOp, StateOp, NextOp),
        *(MapOp, MatMulOp, ReduceOp, SoftmaxOp, ArgMaxOp, LookupOp, QuantiseOp),
        *(ConvOp, PoolOp, PadOp),
        *(ReshapeOp, TransposeOp, SliceOp, ConcatOp),
        *(GenericOp, AccumulateOp, PickOp, ReindexOp, LoopOp, YieldOp),
        *(TotalOp, FactorOp, UpdateOp, AdjustOp),
    ],
    [DataAttr, FormatAttr],
)
