import re
import subprocess
import sys
from pathlib import Path

import dfc

EXAMPLE = Path(__file__).parents[2] / "examples/outside_compiler"


def test_the_controller_closes_its_loop_on_both_targets(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLE / "run.py", tmp_path], capture_output=True, text=True)
    left = dict(re.findall(r"^(\w+): .* fell from 0.9 to (\S+)", done.stdout, re.MULTILINE))
    assert left.keys() == {"vck190", "xc7k325t"}, done.stderr
    assert max(map(float, left.values())) < 1e-3
    assert "part=xc7k325t-ffg900-2\n" in (tmp_path / "hls/hls.cfg").read_text()


def test_it_uses_the_public_api_alone():
    text = "".join(path.read_text() for path in EXAMPLE.glob("*.py"))
    assert re.findall(r"^(?:from|import) dfc.*", text, re.MULTILINE) == ["import dfc"]
    assert set(re.findall(r"\bdfc\.(\w+)", text)) <= set(dfc.__all__)
