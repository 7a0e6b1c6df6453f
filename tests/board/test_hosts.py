"""Both hosts really run: through a stand-in for XRT, the emitted movers and the emitted design, against NumPy."""

import re

import numpy as np
import pytest
from aieblas.specs import compile_spec, kernel, spec
from designs.test_scale import scalers
from training.networks import perceptron, weights_in

import dfc
from dfc.tools.main import main

F = np.float32
RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.standard_normal(shape).astype(F)


def compiled(folder, text, arrays=(), **options):
    np.savez(folder / "a.npz", **dict(arrays))
    (folder / "design.dfc").write_text(text)
    return dfc.compile(folder / "design.dfc", **options)


CONTROLLER = """
input x: f32[13]
input class: f32[3]
param w = load("a.npz", "w")
param v = load("a.npz", "v")
param b = load("a.npz", "b")
state h: f32[16] = b * 2
y = tanh(x @ (w @ sigmoid(v)) + h)
next h = y
output file = y
output twice = concat(class, class) * 2
"""


@pytest.fixture(scope="module", params=["aie", "hls"])
def controller(request, board_for, tmp_path_factory):
    params = {"w": normal(13, 5) / 4, "v": normal(5, 16), "b": normal(16)}
    options = {"target": request.param, "instrument": True} | ({"goal": "area"} if request.param == "hls" else {})
    return board_for(compiled(tmp_path_factory.mktemp("controller"), CONTROLLER, params, **options)), params


def steps(x, h, w, v):
    return np.array([h := np.tanh(row @ (w @ (1 / (1 + np.exp(-v)))) + h) for row in x], F)


def test_state_lasts_between_calls_and_params_are_replaced(controller, host):
    board, params = controller
    x, c, v, b = normal(5, 13), normal(5, 3), normal(5, 16), normal(16)
    board.give(x=x, c=c, v=v, b=b)
    first = steps(x, 2 * params["b"], params["w"], params["v"])
    python = """
        x, c = given["x"], given["c"]
        first, twice = board.run(x, c)
        keep("first", first), keep("twice", twice)
        board.load(v=given["v"])
        keep("second", board.run(x[0], c[0]).file)
        assert board.run(x[:0], c[:0]).file.shape == (0, 16)
        board.load(b=given["b"])
        keep("third", board.run(x, c).file)
    """
    cpp = """
        auto x = given("x"), c = given("c"), v = given("v"), b = given("b");
        std::vector<float> y(5 * 16), twice(5 * 6), one(16);
        board.run(x.data(), c.data(), y.data(), twice.data(), 5);
        keep("first", y), keep("twice", twice);
        board.load({nullptr, v.data(), nullptr});
        board.run(x.data(), c.data(), one.data(), nullptr);
        keep("second", one);
        board.run(nullptr, nullptr, nullptr, nullptr, 0);
        board.load({nullptr, nullptr, b.data()});
        board.run(x.data(), c.data(), y.data(), nullptr, 5);
        keep("third", y);
    """
    second, third = steps(x[:1], first[-1], params["w"], v)[0], steps(x, 2 * b, params["w"], v)
    board.check(host, python, cpp, first=first, twice=np.tile(2 * c, 2), second=second, third=third)


def test_the_pacer_holds_each_beat_until_its_values_have_come(controller, host, capsys):
    board, _ = controller
    board.give(x=normal(12, 13), c=normal(12, 3))
    python = """
        board.pace(2, 402)
        board.run(given["x"], given["c"])
        board.save_stamps("stamps.npz")
    """
    cpp = """
        board.pace(2, 402);
        board.run(given("x").data(), given("c").data(), nullptr, nullptr, 12);
        board.save_stamps("stamps.npz");
    """
    (path := board.folder / "stamps.npz").unlink(missing_ok=True)
    board.check(host, python, cpp)
    found = dfc.read_stamps(path)
    with np.load(path) as stamps:
        lasts = np.max([stamps[name][:, 1] for name in stamps if name.startswith("in/")], 0) * found.tick
    arrivals = np.ceil((13 * np.arange(1, 13) - 1) // 2 * 402 / found.tick) * found.tick
    # Only padding may follow the last value. The design's own time means nothing in the emulator.
    assert ((arrivals <= lasts) & (lasts <= arrivals + 16 * found.tick)).all()
    assert (lasts < found.ends).all()
    assert found.keeps_up
    assert found.interval == pytest.approx(13 * 201, rel=0.02)
    assert main(["report", str(path)]) == 0
    assert "2 values every 402 cycles" in capsys.readouterr().out


def test_the_python_host_is_also_a_program(controller):
    board, params = controller
    x, b = normal(3, 13), normal(16)
    np.savez(board.folder / "in.npz", x=x, **{"class": normal(3, 3)})
    np.savez(board.folder / "params.npz", b=b)
    command = ["board/host/design.py", "design.xclbin", "--output", "out.npz", "--input"]
    done = board.python(*command, "in.npz", "--params", "params.npz", "--stamps", "free.npz")
    assert done.returncode == 0, done.stderr
    with np.load(board.folder / "out.npz") as found:
        np.testing.assert_allclose(found["file"], steps(x, 2 * b, params["w"], params["v"]), atol=1e-4)
    assert (dfc.read_stamps(board.folder / "free.npz").latencies > 0).all()
    done = board.python(*command, "params.npz")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "params.npz lacks ['x', 'class']" in done.stderr


def test_the_python_host_refuses_data_that_do_not_fit(controller):
    python = """
        x, c = np.ones((2, 13)), np.ones((2, 3))
        for call, message in (
            (lambda: board.run(x[:, 1:], c), "'x' has shape [2, 12]"),
            (lambda: board.run(x, c[:1]), "differ in their number"),
            (lambda: board.run(x * 1j, c), "'x' holds complex128"),
            (lambda: board.run(x * 1e60, c), "float32 cannot"),
            (lambda: board.load(b=[1]), "'b' has shape [1]"),
            (lambda: board.pace(1, 0), "period"),
            (lambda: board.save_stamps("none.npz"), "no stamps"),
        ):
            try:
                call()
                raise AssertionError(message)
            except ValueError as error:
                assert message in str(error), error
        keep("twice", board.run(x, c).twice)
    """
    controller[0].give()
    controller[0].check("python", python, "", twice=np.full((2, 6), 2, F))


SIGNALS = """
input z: c64[4, 8]
input k: i16[5]
output y = transpose(z) * 2
output m = k
"""


@pytest.fixture(scope="module")
def signals(board_for, tmp_path_factory):
    design = compiled(tmp_path_factory.mktemp("signals"), SIGNALS, target="hls", goal="area")
    assert b"reorder<" in design.files["board/pl/movers.cpp"]
    return board_for(design)


def test_the_movers_reorder_complex_and_narrow_data(signals, host):
    z, k = (normal(9, 4, 8) + 1j * normal(9, 4, 8)), RNG.integers(-9999, 9999, (9, 5), np.int16)
    signals.give(z=z, k=k)
    python = """
        y, m = board.run(given["z"], given["k"])
        keep("y", y), keep("m", m)
    """
    cpp = """
        std::vector<std::complex<float>> y(9 * 32);
        std::vector<int32_t> m(9 * 5);
        board.run(given<std::complex<float>>("z").data(), given<int16_t>("k").data(), y.data(), m.data(), 9);
        keep("y", y), keep("m", m);
    """
    signals.check(host, python, cpp, y=2 * z.swapaxes(1, 2), m=k.astype(np.int32))


LOOKED_UP = """
%p = la.param "w" <f32[6, 2, 8] "ZEROS"> : WHOLE
%start = la.constant <f32[2, 8] "ROW"> : ROWS
%last, %sums = la.loop 6 carrying 1(%start, %p) : (ROWS, WHOLE) -> (ROWS, WHOLE) {
^bb0(%sum: ROWS, %item: ROWS):
  %more = la.map "add"(%sum, %item) : (ROWS, ROWS) -> ROWS
  la.yield %more, %more : ROWS, ROWS
}
%w = la.generic "table" [6, 2, 8] "ijk"(%sums) : (WHOLE) -> WHOLE {
^bb0(%real: f32):
  %whole = la.map "to_int"(%real) : (f32) -> i32
  %square = la.map "mul"(%whole, %whole) : (i32, i32) -> i32
  %entry = la.pick %square from <f32[5] [0.5, 1.0, 0.0, 0.0, 4.0]> : (i32) -> f32
  la.yield %entry : f32
}"""


@pytest.fixture(scope="module")
def spread(board_for, tmp_path_factory):
    """Six cores take turns at the elements of x, and half of their ports have 64 bits."""
    head = LOOKED_UP.replace("ZEROS", "00" * 384).replace("ROWS", "tensor<2x8xf32>").replace("ROW", "00" * 64)
    text = re.sub("%w = la.param.*", head.replace("WHOLE", "tensor<6x2x8xf32>"), scalers([None] * 6, "stream"))
    text = re.sub(r"(%x(\d) = .*) \d+ \+ \[8, 1\]", r"\1 \2 + [48, 6]", text)
    text = re.sub(r'("(in[025]|out[134])" "stream")', r"\1 narrow", text)
    (path := tmp_path_factory.mktemp("spread") / "tiled.mlir").write_text(text)
    design = dfc.compile(path, target="aie")
    movers = design.files["board/pl/movers.cpp"]
    assert (movers.count(b"axis<64>"), movers.count(b"ap_uint<512>"), movers.count(b"reorder<")) == (6, 2, 1)
    return board_for(design)


def test_ports_of_both_widths_share_a_mover_that_splits_their_data(spread, host):
    x, w = normal(7, 6, 2, 8), normal(6, 2, 8)
    spread.give(x=x, w=w)
    cpp = """
        std::vector<float> y(7 * 96);
        board.load({given("w").data()});
        board.run(given("x").data(), y.data(), 7);
        keep("y", y);
    """
    factors = F([0.5, 1, 4])[abs(w.cumsum(0)).astype(int).clip(0, 2)]
    y = x.reshape(7, 16, 6).swapaxes(1, 2).reshape(x.shape) * factors
    spread.check(host, 'board.load(w=given["w"]); keep("y", board.run(given["x"]))', cpp, y=y)


@pytest.fixture(scope="module")
def quantised(board_for, tmp_path_factory):
    text, samples = 'input x: f32[3, 7]\noutput y = relu(x @ load("a.npz", "w"))', {"x": normal(50, 3, 7)}
    folder = tmp_path_factory.mktemp("quantised")
    design = compiled(folder, text, {"w": normal(7, 3)}, target="hls", bits=8, calibrate=samples)
    assert design.manifest.input_ports[0].dtype == "int8"
    return board_for(design), design


def test_the_hosts_convert_a_quantised_port_as_dfc_run_does(quantised, host):
    board, design = quantised
    board.give(x=(x := 3 * normal(20, 3, 7)))
    cpp = 'std::vector<float> y(180); board.run(given("x").data(), y.data(), 20); keep("y", y);'
    board.check(host, 'keep("y", board.run(given["x"]))', cpp, tolerance=0, **design.run({"x": x}))


@pytest.fixture(scope="module")
def blas(board_for, tmp_path_factory):
    kernels = [kernel("axpy"), kernel("dot"), kernel("gemv", dtype="int8", window_size=10, extra={"beta": 1})]
    content = spec(kernels, "axpy.out>dot.x", profile=True)
    design = compile_spec(tmp_path_factory.mktemp("blas"), content, instrument=True)
    assert b"\n[profile]\ndata=all:all:all\n" in design.files["board/link.cfg"]
    return board_for(design)


def test_a_blas_call_takes_its_lengths_at_run_time(blas, host):
    x, y, z = normal(3, 1100)
    a, v, u = (RNG.integers(-128, 128, shape, np.int8) for shape in ((300, 10), 10, 300))
    blas.give(x=x, y=y, z=z, a=a, v=v, u=u)
    python = """
        x, y, z, a, v, u = map(given.get, "xyzavu")
        for n, m in (0, 0), (1100, 3), (512, 300):
            found = board.run(0.5, x[:n], y[:n], -3, a[:m], v, u[:m], z[:n])
            keep(f"dot{n}", found.dot_out), keep(f"gemv{m}", found.gemv_out)
        board.save_stamps("stamps.npz")
    """
    cpp = """
        auto x = given("x"), y = given("y"), z = given("z");
        auto a = given<int8_t>("a"), v = given<int8_t>("v"), u = given<int8_t>("u");
        for (auto [n, m] : {std::pair{0, 0}, {1100, 3}, {512, 300}}) {
            std::vector<float> dot(1);
            std::vector<int8_t> out(m + 1);
            board.run(n, m, 0.5f, x.data(), y.data(), -3, a.data(), v.data(), u.data(), z.data(), &out[0], &dot[0]);
            out.pop_back();
            keep("dot" + std::to_string(n), dot), keep("gemv" + std::to_string(m), out);
        }
        board.save_stamps("stamps.npz");
    """
    dots = {f"dot{n}": (x / 2 + y)[:n] @ z[:n] for n in (0, 1100, 512)}
    blas.check(host, python, cpp, **dots, **{f"gemv{m}": -3 * (a[:m] @ v) + u[:m] for m in (0, 3, 300)})
    assert dfc.read_stamps(blas.folder / "stamps.npz").latencies.shape == (1,)


@pytest.fixture(scope="module", params=["aie", "hls"])
def trainer(request, board_for):
    model = perceptron([5, 6, 3], ["Tanh"])
    train = dfc.Training(layers=True)
    design = dfc.compile(model, target=request.param, train=train, goal="area", instrument=request.param == "hls")
    return board_for(design), list(weights_in(model).values())


def test_a_design_trains_and_its_weights_come_back(trainer, host):
    board, (w0, b0, w1, b1) = trainer
    x, label, bias, mask = normal(4, 1, 5), normal(4, 1, 3), normal(3), np.array([1, 1, 0, 1, 1, 1], F)
    board.give(x=x, label=label, bias=bias, mask=mask)
    python = """
        x = given["x"]
        keep("loss", np.float32(board.train(x, given["label"], 0.25)))
        board.load(w3=given["bias"], mask_layer1=given["mask"])
        keep("w0", board.read_params()["w0"])
        keep("y", board.run(x[:, 0]))
        keep("hidden", board.run_layers(x).layer1)
    """
    cpp = """
        auto x = given("x"), bias = given("bias"), mask = given("mask");
        keep("loss", std::vector<float>{board.train(x.data(), given("label").data(), 4, 0.25f)});
        Design::Params params;
        params.w3 = bias.data(), params.mask_layer1 = mask.data();
        board.load(params);
        std::vector<float> w0(30), y(12), hidden(24);
        Design::Weights weights;
        weights.w0 = w0.data();
        board.read_params(weights);
        board.run(x.data(), y.data(), 4);
        board.run_layers(x.data(), nullptr, hidden.data(), 4);
        keep("w0", w0), keep("y", y), keep("hidden", hidden);
    """
    h = np.tanh(x[:, 0] @ w0.T + b0)
    error = h @ w1.T + b1 - label[:, 0]
    back = error @ w1 * (1 - h * h)
    w0, b0, w1 = w0 - back.T @ x[:, 0] / 16, b0 - back.sum(0) / 16, w1 - error.T @ h / 16
    hidden = np.tanh(x @ w0.T + b0) * mask
    board.check(host, python, cpp, loss=(error**2).sum() / 8, w0=w0, y=hidden @ w1.T + bias, hidden=hidden)
