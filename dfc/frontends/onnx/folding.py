"""Computes a node whose inputs are all known, with ONNX's reference, once its size is known to be within the limits."""

from collections.abc import Mapping
from contextlib import suppress
from math import isqrt, prod
from typing import Any, cast

import numpy as np
import onnx
from onnx import helper, numpy_helper, shape_inference

from dfc.support.arrays import Array
from dfc.support.errors import SourceError
from dfc.support.limits import MAX_FOLDED, MAX_FOLDED_PRODUCTS, check_count

_PRODUCTS = ("MatMul", "QLinearMatMul", "Gemm", "Einsum", "ConvTranspose", "ConvInteger", "QLinearConv")
_LONGEST_SHAPE = 64
"""A longer input is data, on whose values no shape depends."""


def folded(proto: onnx.NodeProto, inputs: Mapping[str, Array], opsets: Mapping[str, int]) -> list[Array]:
    from onnx.reference import ReferenceEvaluator

    size = _result_size(proto, inputs, opsets)
    check_count(size, MAX_FOLDED, "its result, which is computed at compile time, has {} elements")
    if proto.op_type.startswith(_PRODUCTS):
        # Each extent of a matrix product belongs to two of its three matrices.
        products = isqrt(size * prod(sorted(inputs[name].size for name in proto.input if name)[-2:]))
        check_count(products, MAX_FOLDED_PRODUCTS, "it takes {} multiplications at compile time")
    try:
        ins, outs = ([onnx.ValueInfoProto(name=name) for name in names] for names in (inputs, proto.output))
        evaluator = ReferenceEvaluator(helper.make_graph([proto], "node", ins, outs), dict(opsets))
        with np.errstate(all="ignore"):
            results = cast(Any, evaluator).run(None, dict(inputs))
    except Exception as error:
        raise SourceError(f"cannot be computed: {str(error).partition(chr(10))[0][:200]}") from None
    if not all(isinstance(result, np.ndarray | np.generic) for result in results):
        raise SourceError("only tensors are supported, not sequences or optional values")
    return [np.asarray(result) for result in results]


def _result_size(proto: onnx.NodeProto, inputs: Mapping[str, Array], opsets: Mapping[str, int]) -> int:
    with suppress(Exception):  # the reference then says what is wrong with the node
        types = {
            name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in inputs.items()
        }
        data = {name: numpy_helper.from_array(array) for name, array in inputs.items() if array.size <= _LONGEST_SHAPE}
        schema, imports = onnx.defs.get_schema(proto.op_type, opsets[""]), [helper.make_opsetid("", opsets[""])]
        results = shape_inference.infer_node_outputs(schema, proto, types, data, opset_imports=imports)
        return sum(prod(max(axis.dim_value, 1) for axis in kind.tensor_type.shape.dim) for kind in results.values())
    return 0
