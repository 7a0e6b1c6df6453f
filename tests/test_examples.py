import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_demo_runs_both_targets(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLES / "perceptron/run.py", tmp_path], capture_output=True, text=True)
    errors = [float(error) for error in re.findall(r"emulated samples (\S+)", done.stdout)]
    assert len(errors) == 2, done.stderr
    assert max(errors) < 1e-4
    assert (tmp_path / "aie/src/graph.h").exists()
    assert (tmp_path / "hls/src/top.cpp").exists()


def test_the_quantised_classifier_is_exact():
    done = subprocess.run([sys.executable, EXAMPLES / "quantised_classifier/run.py"], capture_output=True, text=True)
    assert "from the trained model's: 0\n" in done.stdout, done.stderr
    assert float(re.search(r"events: (\S+)%", done.stdout)[1]) > 85
    assert "interval 1\n" in done.stdout


def test_xor_is_learnt(tmp_path):
    command = [sys.executable, EXAMPLES / "xor/run.py", "--target", "aie", "-o", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert re.findall(r"(\d) xor (\d) = (\d)", done.stdout) == [*map(tuple, ["000", "011", "101", "110"])], done.stderr


def test_q_learning_brings_the_beam_to_its_axis():
    done = subprocess.run([sys.executable, EXAMPLES / "q_learning/run.py"], capture_output=True, text=True)
    offsets = [float(offset) for offset in re.findall(r"offset \w+ training: (\S+)", done.stdout)]
    assert len(offsets) == 2, done.stderr
    assert offsets[0] > 0.5
    assert offsets[1] < 0.15


def test_a_tone_lands_in_its_lofar_subband(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLES / "lofar/run.py", "-o", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"subband (\d+)", done.stdout) == ["300", "301"]
    assert int(re.search(r"(\d+) MS/s", done.stdout)[1]) >= 200


def test_pile_up_is_told_from_single_clusters():
    done = subprocess.run([sys.executable, EXAMPLES / "pile_up/run.py"], capture_output=True, text=True)
    found = re.search(r"right in (\S+)%.*from NumPy: (\S+)", done.stdout, re.DOTALL)
    assert found, done.stderr
    assert float(found[1]) > 95
    assert float(found[2]) < 1e-4
