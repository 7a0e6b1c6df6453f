"""Verification with short errors that name the op's place in the source."""

from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp, TensorType, VectorType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsolatedFromAbove

from dfc.dialects import la, stream
from dfc.dialects.common import ELEMENT_TYPES, dtype_of, ops_in, ops_under, require, shape_of
from dfc.dialects.flow_rules import check_host, check_padding
from dfc.dialects.locations import blaming
from dfc.dialects.training_rules import check_training
from dfc.support.limits import MAX_CHAIN, check_count, check_shape


def verify_parsed(module: ModuleOp) -> None:
    """`verify`, and what the ops' constructors and the passes make sure of, but text does not."""
    _verify_forms(module)
    verify(module)
    if ops_in(module.body.block, stream.TargetOp):
        from dfc.dialects.printing_rules import check_printable

        check_printable(module)
    elif ops_in(module.body.block, la.UpdateOp) and not stream.tasks_of(module):
        check_training(module)


def _verify_forms(module: ModuleOp) -> None:
    """This comes first, since an op's verifier takes the forms of its neighbours for granted."""
    for op in ops_under(module):
        with blaming(op):
            require(op is module or op.dialect_name() != "builtin", "this op cannot stand in a program")
            cast("IRDLOperation", op).get_irdl_definition().verify(op)
            arguments = (value for region in op.regions for block in region.blocks for value in block.args)
            for value in (*op.results, *arguments):
                _check_type(value.type)
            if isinstance(op, la.GenericOp):
                check_count(_longest_chain(op.body.block), MAX_CHAIN, "its body has a chain of {} operations")


def _longest_chain(block: Block) -> int:
    depths: dict[SSAValue, int] = {}
    for op in block.ops:
        depths.update(dict.fromkeys(op.results, 1 + max((depths.get(value, 0) for value in op.operands), default=0)))
    return max(depths.values(), default=0)


def _check_type(kind: Attribute) -> None:
    kind = kind.beat if isinstance(kind, stream.ChannelType) else kind
    for container in (TensorType, VectorType, MemRefType):
        if type(kind) is container:
            shape = shape_of(kind)
            require(DYNAMIC_INDEX not in shape, f"{kind} must have a fixed shape")
            check_shape(shape, f"a {container.name}")
            plain = container(ELEMENT_TYPES[dtype_of(kind)], shape)
            require(kind == plain, f"{kind} must be a plain {plain}")
            require(container is not VectorType or len(shape) == 1, f"{kind} must have one axis")


def verify(module: ModuleOp) -> None:
    """Unlike `module.verify()`, this checks that definitions precede uses, and never prints the module."""
    _check_block(module.body.block, set())
    ops = ops_under(module)[1:]
    # A dependence is proved from the addresses around it, so those are verified first.
    for op in sorted(ops, key=lambda op: op.name == "vitis.dependence"):
        with blaming(op):
            op.verify_()
    seen: set[tuple[str, str]] = set()
    for op in module.ops:
        if isinstance(op, la.InputOp | la.OutputOp | la.ParamOp):
            with blaming(op):
                require((op.name, op.port.data) not in seen, f"the name {op.port} is taken")
            seen.add((op.name, op.port.data))
    check_padding(module)
    check_host(module)
    # Tasks with no target are fragments, which can be timed alone. Every pass asks for the target.
    if ops_in(module.body.block, stream.TargetOp):
        from dfc.dialects.network_rules import check_network

        check_network(module, ops)


def _check_block(block: Block, visible: set[SSAValue]) -> None:
    defined: list[SSAValue] = list(block.args)
    visible.update(defined)
    for op in block.ops:
        with blaming(op):
            _check_op(op, visible)
            _check_position(op)
        for region in op.regions:
            for inner in region.blocks:
                _check_block(inner, set() if op.has_trait(IsolatedFromAbove) else visible)
        visible.update(op.results)
        defined += op.results
    visible.difference_update(defined)


def _check_op(op: Operation, visible: set[SSAValue]) -> None:
    require(visible.issuperset(op.operands), "an operand is not defined before this use")
    require(not op.attributes, lambda: f"unknown attribute '{next(iter(op.attributes))}'")
    for result in op.results:
        if type(result.type) is TensorType:
            check_shape(shape_of(result))
            dtype_of(result)


def _check_position(op: Operation) -> None:
    if isinstance(op, stream.Access):
        require(stream.task_of(op) or isinstance(op.parent_op(), ModuleOp), "the host cannot use a channel in a loop")
    elif isinstance(op, la.YieldOp):
        parent = op.parent_op()
        require(parent and parent.dialect_name() in ("la", "rnn"), "this op must end a la.generic or a loop")
    elif isinstance(op, (la.MapOp, la.ConstantOp)) and not isinstance(op.parent_op(), la.GenericOp):
        tensors = all(isinstance(value.type, TensorType) for value in (*op.operands, *op.results))
        require(tensors, "outside la.generic every value is a tensor; write a scalar as tensor<f32>")
