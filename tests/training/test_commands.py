"""`dfc train`, and the options of `dfc run` that go with it."""

import json
import re

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from training.networks import perceptron, weights_in

import dfc
from dfc.tools.main import main

MODEL = perceptron([3, 4, 4, 2], ["Tanh", "Tanh"])
X, Y = (np.random.default_rng(n).normal(size=(10, n)).astype(np.float32) for n in (3, 2))
TRAIN = "train {project} --input x.npy --labels y.npz --epochs 3 --batch-size 4 --learning-rate 0.1 -o trained.onnx"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """From a model with external data, which is gone by the time that it is trained."""
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("project")
    copy = onnx.ModelProto.FromString(MODEL.SerializeToString())
    onnx.save(copy, source / "model.onnx", save_as_external_data=True, size_threshold=0)
    assert main(["compile", str(source / "model.onnx"), "--target", "hls", "--train", "-o", str(folder)]) == 0
    for path in source.iterdir():
        path.unlink()
    return folder


@pytest.fixture
def command(project, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    np.savez("y.npz", y=Y)

    def run(line, status=0):
        capsys.readouterr()
        found = main([word.format(project=project) for word in line.split()])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status else printed.out

    return run


def test_it_writes_the_users_graph_with_new_weights(command, tmp_path):
    losses = [float(loss) for loss in re.findall(r"epoch \d  loss (\S+)", command(f"{TRAIN} --stats stats.json"))]
    assert len(losses) == 3
    assert losses == sorted(losses, reverse=True)
    assert json.loads((tmp_path / "stats.json").read_text())["invocations"] == 30
    trained = onnx.load("trained.onnx")
    command("run {project} --params trained.onnx --input x.npy --output out.npz")
    np.testing.assert_allclose(np.load("out.npz")["y"][:, 0], ReferenceEvaluator(trained).run(None, {"x": X})[0], 1e-4)
    for new, old in zip(trained.graph.initializer, MODEL.graph.initializer, strict=True):
        assert new.raw_data != old.raw_data
        new.raw_data = old.raw_data
        new.ClearField("data_location")
    assert trained == MODEL


def test_training_resumes_from_a_file(command):
    command(f"{TRAIN} --epochs 6 -o whole.npz")
    command(TRAIN)
    command(f"{TRAIN} --params trained.onnx")
    resumed = weights_in(onnx.load("trained.onnx"))
    assert all(np.array_equal(resumed[name], array) for name, array in np.load("whole.npz").items())


def test_a_smaller_network_takes_narrower_data(command):
    np.save("x.npy", X[:, :2])
    np.savez("y.npz", y=Y[:, :1])
    smaller = "--size x=2 --size layer1=3 --size y=1 --bypass layer2"
    assert "the same --size" in command(f"{TRAIN} {smaller}")
    command(f"run {{project}} --params trained.onnx --input x.npy --output out.npz --layers {smaller}")
    w, outputs = weights_in(onnx.load("trained.onnx")), np.load("out.npz")
    hidden = np.tanh(X[:, :2] @ w["w0"][:, :2].T + w["w1"]) * [1, 1, 1, 0]
    np.testing.assert_allclose(outputs["layer2"][:, 0], hidden, atol=1e-5)
    np.testing.assert_allclose(outputs["y"][:, 0], (hidden @ w["w4"].T + w["w5"]) * [1, 0], atol=1e-5)
    assert np.array_equal(w["w2"], weights_in(MODEL)["w2"])


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ("--learning-rate 1e9 --epochs 9", {"y": Y}, r"the loss became \w+ in batch \d of epoch \d; try a lower"),
        ("", {"y": np.where(np.arange(10)[:, None] == 5, np.nan, Y)}, "NaN in batch 2 .*'y' is not finite in sample 5"),
        ("--learning-rate 3e38 --epochs 1 --batch-size 10", {"y": Y * 100}, "not finite after the last batch"),
        ("", {"y": Y[:9]}, "same number of samples"),
        ("", {"z": Y}, "y.npz: error: 'y' is missing"),
        ("", {"y": X}, r"y.npz: error: 'y' has shape \[10, 3\]"),
        ("", {"y": np.arange(10)}, "holds class 2, but its classes are 0 to 1"),
        ("--batch-size 0", {"y": Y}, "batch size must be a whole number from 1 up"),
        ("--learning-rate nan", {"y": Y}, "learning rate must be finite"),
        ("--size layer1=5", {"y": Y}, "from 1 to 4, not 5"),
        ("--bypass layer1", {"y": Y}, "'layer1' cannot be bypassed; these can: layer2"),
        ("--stats y.npz", {"y": Y}, "would overwrite"),
        ("--stats nowhere/stats.json", {"y": Y}, "cannot write it"),
    ],
)
def test_a_run_that_fails_overwrites_nothing(command, tmp_path, options, labels, message):
    np.savez("y.npz", **labels)
    (tmp_path / "trained.onnx").write_text("precious")
    assert re.search(message, command(f"{TRAIN} --stats stats.json {options}", status=1))
    assert (tmp_path / "trained.onnx").read_text() == "precious"
    assert not (tmp_path / "stats.json").exists()


def test_a_design_that_does_not_train(command):
    dfc.compile(perceptron([3, 1], []), target="aie").write("plain")
    assert "compile it with --train" in command(TRAIN.replace("{project}", "plain"), status=1)
    assert "exports no hidden layers" in command("run plain --input x.npy --output out.npz --layers", status=1)
    assert "--freeze needs --train" in command("compile m.onnx --target hls --freeze w0 -o out", status=1)


def test_a_complex_equaliser_is_verified_and_trained(tmp_path):
    x, gains = np.exp(1j * np.arange(400)).reshape(-1, 4), np.array([1j, 2, 1 - 1j, 0.5])
    np.save(tmp_path / "w.npy", np.zeros(4, np.complex64))
    (tmp_path / "gains.dfc").write_text('input x: c64[4]\nparam w = load("w.npy")\noutput y = x * w\n')
    verified = dfc.verify(tmp_path / "gains.dfc", target="aie", train=True)
    assert verified.errors.keys() == {"y", "the batch's loss", "w after a batch"}
    trained = dfc.train(verified.design, {"x": x}, {"y": x * gains}, epochs=1, batch_size=4, learning_rate=0.5)
    np.testing.assert_allclose(trained.params["w"], gains, atol=1e-5)


def test_an_adaptive_filter_in_the_language(command, tmp_path):
    """The taps converge to those of the channel that made the labels."""
    signal, channel = np.random.default_rng(0).normal(size=800).astype(np.float32), [0.5, -0.3, 0.1]
    np.save("taps.npy", np.zeros(3, np.float32))
    np.save("x.npy", signal.reshape(-1, 4))
    np.savez("y.npz", y=np.convolve(signal, channel)[:800].reshape(-1, 4))
    (tmp_path / "lms.dfc").write_text('input x: f32[4]\nparam taps = load("taps.npy")\noutput y = fir(x, taps)\n')
    assert "trained     taps (3 numbers)" in command("compile lms.dfc --target hls --train -o lms")
    line = TRAIN.replace("{project}", "lms")
    assert "write an .npz file" in command(line, status=1)
    command(f"{line} --epochs 1 -o taps.npz")
    np.testing.assert_allclose(np.load("taps.npz")["taps"], channel, atol=1e-4)
