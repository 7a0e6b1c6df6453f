"""Each family makes a case of a seed. It may keep files in the folder that it is given."""

import numpy as np
from frontends.onnx_models import reference

from benchmarks.cnns import random_cnn
from benchmarks.random_programs import RandomProgram
from fuzz.case import INVOCATIONS, Case, stateless
from fuzz.descent import training
from fuzz.models import fixed, onnx, quantised, recurrent
from fuzz.sources import language, large, routines, signals


def graph(seed, _folder):
    program = RandomProgram(seed, stateful=seed % 3 > 0, size=1 + seed % 7, widest=20)
    return Case(program.module, program.samples, program.expected())


def cnn(seed, _folder):
    model = random_cnn(seed)
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim]
    inputs = {"x": np.random.default_rng(seed).standard_normal((INVOCATIONS, *shape), np.float32)}
    return stateless(model, inputs, reference(model, inputs))


FAMILIES = {
    family.__name__: family
    for family in (graph, language, signals, routines, onnx, recurrent, cnn, quantised, fixed, large, training)
}
