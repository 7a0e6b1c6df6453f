"""Writes AIEBLAS specs, and evaluates them in NumPy."""

import json
from math import isqrt

import numpy as np

import dfc

VCK5000 = "xilinx_vck5000_gen4x8_qdma_2_202220_1"


def kernel(op, name=None, dtype="float", **keys):
    return {"blas_op": op, "user_name": name or op, "type": dtype, **keys}


def link(source, sink):
    ends = (dict(zip(("kernel", "parameter"), end.split("."), strict=True)) for end in (source, sink))
    return dict(zip(("in", "out"), ends, strict=True))


def spec(kernels, links="", **keys):
    """`links` reads "a.out>b.x b.out>c.y"."""
    connections = [link(*text.split(">")) for text in links.split()]
    return {"platform": VCK5000, "kernels": kernels, "connections": connections, **keys}


def write(folder, content):
    path = folder / "spec.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def compile_spec(folder, content, **options):
    return dfc.compile(write(folder, content), **{"target": "aie"} | options)


def _norm(x):
    if x.dtype.kind == "f":
        return np.linalg.norm(x)
    return isqrt(int((x * x).sum(dtype=x.dtype)) % 256**x.itemsize)


ROUTINES = {
    "scal": ("alpha x", lambda alpha, x: {"out": alpha * x}),
    "axpy": ("alpha x y", lambda alpha, x, y: {"out": alpha * x + y}),
    "dot": ("x y", lambda x, y: {"out": (x * y).sum(dtype=x.dtype)}),
    "asum": ("x", lambda x: {"out": abs(x).sum(dtype=x.dtype)}),
    "nrm2": ("x", lambda x: {"out": _norm(x)}),
    "iamax": ("x", lambda x: {"out": abs(x.astype(float)).argmax() if x.size else 0}),
    "rot": ("x y c s", lambda x, y, c, s: {"out_x": c * x + s * y, "out_y": c * y - s * x}),
    "gemv": ("alpha A x beta y", lambda alpha, a, x, beta, y: {"out": alpha * (a @ x) + beta * y}),
}


def evaluate(content, inputs):
    """One invocation. The kernels must be listed producers first. Floats are worked in float64."""
    ends = [[f"{c[side]['kernel']}_{c[side]['parameter']}" for side in ("out", "in")] for c in content["connections"]]
    sources, results = dict(ends), {}
    for entry in content["kernels"]:
        name, dtype = entry["user_name"], float if "float" in entry["type"] else entry["type"]
        ports, routine = ROUTINES[entry["blas_op"]]
        given = inputs | {f"{name}_{port}": value for port, value in entry.get("extra", {}).items()}
        given |= {sink: results[source] for sink, source in sources.items() if source in results}
        with np.errstate(all="ignore"):
            made = routine(*(np.asarray(given[f"{name}_{port}"]).astype(dtype) for port in ports.split()))
        made_type = np.int32 if entry["blas_op"] == "iamax" else dtype
        results |= {f"{name}_{port}": np.asarray(value).astype(made_type) for port, value in made.items()}
    return {name: value for name, value in results.items() if name not in sources.values()}


def random_inputs(design, rng, length):
    """One invocation, with integers over their whole range."""

    def values(tensor):
        shape = [length if extent < 0 else extent for extent in tensor.shape]
        if tensor.dtype == "float32":
            return rng.normal(0.5, 1, shape).astype(np.float32)
        limits = np.iinfo(tensor.dtype)
        return rng.integers(limits.min, limits.max, shape, tensor.dtype, endpoint=True)

    return {tensor.name: values(tensor) for tensor in design.manifest.inputs}


def check(session, content, inputs):
    got, expected = session.step(inputs), evaluate(content, inputs)
    assert got.keys() == expected.keys()
    for name, want in expected.items():
        if want.dtype.kind == "f":
            assert (got[name].dtype, got[name].shape) == (np.float32, want.shape), name
            scale = np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got[name], want, rtol=0, atol=1e-4 * scale, err_msg=name)
        else:
            np.testing.assert_array_equal(got[name], want, name, strict=True)
    return got
