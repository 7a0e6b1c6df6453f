"""ONNX's own test cases for the ops that dfc reads. Each must give the right answer or be refused."""

import importlib
import pkgutil
import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case import node as node_cases

import dfc
from dfc import pipelines
from dfc.frontends.onnx.file import kind_of
from dfc.frontends.onnx.model import OLDEST_OPSET
from dfc.frontends.onnx.node import HANDLERS
from dfc.interpreter import interpret
from dfc.support.errors import SourceError


def collect():
    """By op. Importing a module generates its cases; those of other ops would take much longer."""
    wanted = {kind.rpartition(".")[2].lower() for kind in HANDLERS} | {"rangeop"}
    with warnings.catch_warnings(action="ignore"):
        for module in pkgutil.walk_packages(node_cases.__path__, f"{node_cases.__name__}."):
            if module.name.rpartition(".")[2].replace("_", "") in wanted:
                importlib.import_module(module.name)
    cases = {}
    for case in node_cases._NodeTestCases:
        # ONNX Runtime and PyTorch, unlike this case, leave what ceil_mode adds out of an average. dfc follows them.
        if len(case.model.graph.node) == 1 and "count_include_pad_is_1_ceil_mode_is_True" not in case.name:
            cases.setdefault(kind_of(case.model.graph.node[0]), []).append(case)
    return {kind: found for kind, found in sorted(cases.items()) if kind in HANDLERS}


CASES = collect()


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def variants(case):
    """The model with its inputs as ports, with only the first or only the floats as ports, and with none."""
    given = dict(zip((port.name for port in case.model.graph.input), map(as_array, case.data_sets[0][0]), strict=True))
    floats = [name for name in given if given[name].dtype == np.float32]
    for ports in dict.fromkeys(map(tuple, (given, list(given)[:1], floats, []))):
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        for entry in model.opset_import:
            if not entry.domain:  # An op that has never changed is tested in the opset that brought it.
                entry.version = max(entry.version, OLDEST_OPSET)
        model.graph.initializer.extend(numpy_helper.from_array(given[n], n) for n in given if n not in ports)
        yield model, {name: given[name][None] for name in ports}


def check(case, module, inputs):
    found = interpret(module, inputs)
    for port, value in zip(case.model.graph.output, case.data_sets[0][1], strict=True):
        result, expected = found[port.name][0], as_array(value)
        assert result.shape == expected.shape, case.name
        assert (result.dtype.kind == "f") == (expected.dtype.kind == "f"), case.name
        atol = 1e-4 if "averagepool" in case.name else 1e-5  # some of its cases are written out to four places
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=atol, err_msg=case.name)


@pytest.mark.parametrize("kind", CASES)
def test_cases_pass_or_are_refused(kind):
    passed = 0
    for case in CASES[kind]:
        if not all(port.type.HasField("tensor_type") for port in case.model.graph.input):
            with pytest.raises(SourceError):
                dfc.load(case.model)
            continue
        for model, inputs in variants(case):
            try:
                module = dfc.load(model, reloadable=bool(inputs))
            except SourceError as error:
                assert "malformed" not in error.message, case.name
                continue
            check(case, module, inputs)
            pipelines.run(module, pipelines.named("dfc-prepare"))
            check(case, module, inputs)
            passed += 1
    assert passed or kind == "Loop"  # Its cases slice at the trip number, or use sequences.
