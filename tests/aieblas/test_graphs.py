"""Connections: chains, fan-out, and the lengths that they tie together."""

import numpy as np
import pytest
from aieblas.specs import check, compile_spec, evaluate, kernel, random_inputs, spec, write

import dfc
from dfc.interpreter import Interpreter
from dfc.support.errors import SourceError


def kernels(text, dtype="float", **keys):
    """`text` reads "name:routine ..."."""
    return [kernel(*reversed(word.split(":")), dtype, **keys) for word in text.split()]


def test_fan_out_and_scalars_between_kernels(tmp_path):
    content = spec(
        kernels("p:scal a:scal b:rot c:axpy d:dot i:iamax e:rot s:asum"),
        "p.out>a.x p.out>b.y a.out>b.x b.out_x>c.x p.out>c.y c.out>d.x c.out>d.y b.out_y>i.x b.out_y>s.x "
        "d.out>e.c i.out>e.s",
    )
    design = compile_spec(tmp_path, content)
    with design.start() as session:
        for length in (5, 9000, 1024):
            check(session, content, random_inputs(design, np.random.default_rng(length), length))
        # Zero times infinity must not turn the padding into NaN.
        ones = {
            name: np.ones_like(values) for name, values in random_inputs(design, np.random.default_rng(0), 5).items()
        }
        assert session.step(ones | {"b_s": -np.inf})["s_out"] == np.inf


@pytest.mark.parametrize(("dtype", "window"), [("float", 44), ("int8", 21)])
def test_layers_of_gemv(tmp_path, dtype, window):
    """The first layer's rows are the second's columns: a fixed length, which a buffer can hold for its own norm."""
    content = spec(
        kernels("m:axpy g:gemv n:nrm2 u:scal h:gemv t:asum k:iamax", dtype, window_size=window),
        "m.out>g.A m.out>k.x g.out>n.x g.out>u.x n.out>u.alpha u.out>h.x h.out>t.x",
    )
    design = compile_spec(tmp_path, content)
    width = window // np.dtype("float32" if dtype == "float" else dtype).itemsize
    shapes = {tensor.name: tensor.shape for tensor in design.manifest.inputs}
    assert (shapes["m_x"], shapes["g_y"], shapes["h_A"]) == ((width, width), (width,), (-1, width))
    with design.start() as session:
        for length in (3, 100):
            check(session, content, random_inputs(design, np.random.default_rng(length), length))


def test_a_long_chain_is_in_shared_memory_at_the_port_rate(tmp_path):
    chain = [kernel("scal", f"k{n}", extra={"alpha": 1 + n / 64}) for n in range(60)]
    content = spec(chain, " ".join(f"k{n}.out>k{n + 1}.x" for n in range(59)))
    design = compile_spec(tmp_path, content)
    assert design.report["resources"]["cores"] == 60
    assert design.report["interval_cycles"] < 1.05 * design.report["nominal_length"]
    with design.start() as session:
        check(session, content, random_inputs(design, np.random.default_rng(0), 1500))
        assert session.stats["transfers"].keys() == {"k0_x", "k59_out"}


def test_kernels_may_be_listed_in_any_order_and_have_any_name(tmp_path):
    names = ["run", "Scal", "scal", "_a__b", "stream", "k", "x" * 80, "x" * 81, "run_x"]
    content = spec([kernel("scal", name) for name in names], "run.out>Scal.x")
    design = compile_spec(tmp_path, content | {"kernels": content["kernels"][::-1]})
    with design.start() as session:
        check(session, content, random_inputs(design, np.random.default_rng(0), 5))


def test_the_interpreter_gives_the_same_meaning(tmp_path):
    content = spec(kernels("a:axpy g:gemv d:dot", "int16"), "a.out>g.y g.out>d.x")
    design = compile_spec(tmp_path, content)
    inputs = random_inputs(design, np.random.default_rng(0), 77)
    assert Interpreter(dfc.load(tmp_path / "spec.json")).step(inputs) == evaluate(content, inputs)


@pytest.mark.parametrize(
    ("names", "links", "message"),
    [
        ("p:scal d:dot s:scal", "p.out>d.x p.out>s.x d.out>s.alpha", "kernel 's', port 'alpha': .* unbounded buffer"),
        ("r:rot d:nrm2 s:scal", "r.out_x>d.x r.out_y>s.x d.out>s.alpha", "it waits for d.out, .* unbounded buffer"),
        ("p:scal d:asum s:scal a:axpy", "p.out>d.x d.out>s.alpha s.out>a.x p.out>a.y", "unbounded buffer"),
        (
            "p:scal q:scal a:asum b:asum s:scal t:scal",
            "p.out>a.x p.out>t.x q.out>b.x q.out>s.x a.out>s.alpha b.out>t.alpha",
            "unbounded buffer",
        ),
        ("a:scal b:scal", "a.out>b.x b.out>a.x", "kernel 'a', key 'connections': .* a -> b -> a"),
        ("a:axpy", "a.out>a.y", "its own result: a -> a"),
        ("d:dot s:scal", "d.out>s.x", "'x' of kernel 's' takes a vector, but d.out is a scalar"),
        ("d:dot s:scal", "s.out>d.in_size_n", "'in_size_n' of kernel 'd' comes from the data"),
        ("g:gemv h:gemv", "g.out>h.A", "kernel 'g', port 'y': it takes a vector, but .* the matrix h.A"),
        ("a:rot a_out:scal", "", "kernel 'a_out', key 'user_name': .* both be the port 'a_out_x'"),
    ],
)
def test_graphs_that_cannot_work(tmp_path, names, links, message):
    with pytest.raises(SourceError, match=message):
        dfc.load(write(tmp_path, spec(kernels(names), links)))


def test_ends_must_agree(tmp_path):
    with pytest.raises(
        SourceError, match=r"kernel 'b', key 'type': it is int8, but a\.out, which drives 'x', is float"
    ):
        dfc.load(write(tmp_path, spec(kernels("a:scal") + kernels("b:scal", "int8"), "a.out>b.x")))
    widths = kernels("p:scal g:gemv") + kernels("h:gemv", window_size=64)
    with pytest.raises(SourceError, match=r"kernel 'h', key 'window_size': it gives 16 columns, .* 'g', which has 32"):
        dfc.load(write(tmp_path, spec(widths, "p.out>g.x p.out>h.x")))
