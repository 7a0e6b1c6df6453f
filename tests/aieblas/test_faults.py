"""The 22 known faults of AIEBLAS's own generator, none of which carries over."""

import re

import numpy as np
import pytest
from aieblas.specs import check, compile_spec, kernel, random_inputs, spec, write

import dfc
from dfc.support.errors import SourceError

FIXED = spec(
    [
        kernel("rot", "fixed_rot", extra={"c": 0.25, "s": -2}),
        kernel("scal", "tiny", vector_size=0, extra={"alpha": 1e-7}),
        kernel("axpy", "unvectorised", vector_size=0, extra={"alpha": 3}),
        kernel("gemv", "only_alpha", extra={"alpha": 2}),
        kernel("gemv", "only_beta", extra={"beta": -1}),
        kernel("scal", "source", extra={"alpha": 2}),
        kernel("gemv", "fed_x"),
        kernel("scal", "left", extra={"alpha": 2}),
        kernel("scal", "right", extra={"alpha": 5}),
        kernel("rot", "fed_rot"),
        kernel("scal", "no_window", window_size=0, extra={"alpha": 4}),
        kernel("scal", "odd_window", window_size=40, vector_size=16, extra={"alpha": 4}),
    ],
    "source.out>fed_x.x left.out>fed_rot.x right.out>fed_rot.y",
)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """The inputs and outputs of one invocation of FIXED, in float64."""
    design = compile_spec(tmp_path_factory.mktemp("fixed"), FIXED)
    inputs = random_inputs(design, np.random.default_rng(0), 45)
    with design.start() as session:
        return {name: values.astype(float) for name, values in (inputs | session.step(inputs)).items()}


def same(got, want):
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max())


def step(running, length=45, **inputs):
    content, design, session = running
    return check(session, content, random_inputs(design, np.random.default_rng(0), length) | inputs)


def refused(folder, content, message):
    with pytest.raises(SourceError, match=re.escape(message)):
        dfc.load(write(folder, content))


def test_1_rot_keeps_c_and_s_apart(every_routine):
    got = step(every_routine("float"), rot_x=[1], rot_y=[10], rot_c=2, rot_s=3)
    assert (got["rot_out_x"], got["rot_out_y"]) == (32, 17)


def test_2_rot_takes_c_and_s_from_extra(ran):
    assert not {"fixed_rot_c", "fixed_rot_s"} & ran.keys()
    same(ran["fixed_rot_out_x"], 0.25 * ran["fixed_rot_x"] - 2 * ran["fixed_rot_y"])


def test_3_unsigned_types_are_unsigned(every_routine):
    got = step(every_routine("uint8"), iamax_x=[100, 255], asum_x=[200, 1])
    assert (got["iamax_out"], got["asum_out"]) == (1, 201)


def test_4_small_constants_keep_their_value(ran):
    same(ran["tiny_out"], 1e-7 * ran["tiny_x"])


def test_5_a_fixed_alpha_builds_without_a_vector_size(ran):
    same(ran["unvectorised_out"], 3 * ran["unvectorised_x"] + ran["unvectorised_y"])


def test_6_nrm2_keeps_fractions(every_routine):
    assert step(every_routine("float"), nrm2_x=[0.375, 0.5])["nrm2_out"] == 0.625


def test_7_the_window_alone_gives_gemvs_columns(every_routine):
    got = step(every_routine("float"), gemv_A=np.ones((2, 32)), gemv_x=np.ones(32), gemv_y=[0, 0], gemv_alpha=1)
    assert got["gemv_out"].tolist() == [32, 32]


def test_8_alpha_and_beta_are_fixed_apart(ran):
    for name, alpha, beta in (("only_alpha", 2, ran["only_alpha_beta"]), ("only_beta", ran["only_beta_alpha"], -1)):
        same(ran[f"{name}_out"], alpha * ran[f"{name}_A"] @ ran[f"{name}_x"] + beta * ran[f"{name}_y"])


def test_9_gemv_takes_x_from_a_kernel(ran):
    product = ran["fed_x_A"] @ (2 * ran["source_x"])
    same(ran["fed_x_out"], ran["fed_x_alpha"] * product + ran["fed_x_beta"] * ran["fed_x_y"])


@pytest.mark.parametrize(("dtype", "index"), [("int8", 300), ("float", 2**24 + 1)])
def test_10_the_index_has_32_bits(every_routine, dtype, index):
    x = np.zeros(index + 2, np.int8)
    x[index] = 1
    _, design, session = every_routine(dtype)
    got = session.step(random_inputs(design, np.random.default_rng(0), 1) | {"iamax_x": x})["iamax_out"]
    assert (got, got.dtype) == (index, np.int32)


def test_11_rot_takes_both_vectors_from_kernels(ran):
    same(ran["fed_rot_out_y"], ran["fed_rot_c"] * 5 * ran["right_x"] - ran["fed_rot_s"] * 2 * ran["left_x"])


def test_12_a_window_of_nothing(ran, tmp_path):
    same(ran["no_window_out"], 4 * ran["no_window_x"])
    refused(tmp_path, spec([kernel("gemv", window_size=0)]), "kernel 'gemv', key 'window_size': a window holds one row")


@pytest.mark.parametrize("length", [3, 33])
def test_13_a_length_need_not_fill_windows(every_routine, length):
    got = step(every_routine("float"), length, asum_x=np.ones(length))
    assert (got["asum_out"], len(got["scal_out"]), len(got["gemv_out"])) == (length,) * 3


def test_14_a_window_need_not_fill_vectors(ran):
    same(ran["odd_window_out"], 4 * ran["odd_window_x"])


def test_15_each_call_starts_afresh(every_routine):
    content, design, session = every_routine("float")
    for seed in range(3):
        check(session, content, random_inputs(design, np.random.default_rng(seed), 64))


@pytest.mark.parametrize(("dtype", "words"), [("int8", 2048), ("int16", 4096)])
def test_16_narrow_types_fill_the_ports_words(every_routine, dtype, words):
    running = every_routine(dtype)
    before = running[2].stats.get("transfers", {}).get("scal_out", 0)
    step(running, 8192)
    assert running[2].stats["transfers"]["scal_out"] - before == words


@pytest.mark.parametrize("name", ["a", "2a", "a b", "a-b", "", "int", "é", "a\n"])
def test_17_names_are_distinct_identifiers(tmp_path, name):
    content = spec([kernel("scal", "a"), kernel("scal") | {"user_name": name}])
    refused(tmp_path, content, f"kernel {name!r}, key 'user_name': ")


def pair(*links, **keys):
    return spec([kernel("dot", "a"), kernel("dot", "b"), kernel("axpy", "c", **keys)], " ".join(links))


def test_18_swapped_ends(tmp_path):
    refused(tmp_path, pair("c.alpha>a.out"), "connections[0], key 'in.parameter': 'alpha' is an input of kernel 'c'")


def test_19_an_unknown_kernel(tmp_path):
    refused(tmp_path, pair("z.out>c.alpha"), "key 'in.kernel': there is no kernel 'z'")
    refused(tmp_path, pair("a.out>z.alpha"), "key 'out.kernel': there is no kernel 'z'")


def test_20_a_misspelt_port(tmp_path):
    refused(
        tmp_path, pair("a.out>c.alfa"), "key 'out.parameter': kernel 'c' has no port 'alfa'; choose from alpha, x, y"
    )


def test_21_two_producers(tmp_path):
    refused(tmp_path, pair("a.out>c.alpha", "b.out>c.alpha"), "'alpha' of kernel 'c' is already driven by a.out")


def test_22_a_connection_to_a_fixed_port(tmp_path):
    refused(tmp_path, pair("a.out>c.alpha", extra={"alpha": 1}), "'alpha' of kernel 'c' is already fixed by 'extra'")
