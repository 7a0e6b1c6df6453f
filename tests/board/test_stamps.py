"""`dfc report` on made-up stamps, of a design with a latency of 100 ticks and an interval of 40."""

import json

import numpy as np
import pytest

import dfc
from dfc.tools.main import main

ABOUT = {"format_version": 1, "device": "vck190", "clock_mhz": 1250.0, "tick": 4, "values": 8}
ABOUT |= {"latency_cycles": 390, "interval_cycles": 150}


def saved(path, burst=0, period=0, count=40, **changes):
    starts = np.ceil((np.arange(1, count + 1) * 8 - 1) // max(burst, 1) * period / 4).astype(np.int64)
    for n in range(1, count):
        starts[n] = max(starts[n], starts[n - 1] + 40)
    arrays = {"metadata": np.array(json.dumps(ABOUT), "S"), "pace": [burst, period]}
    arrays |= {"in/a": starts[:, None] + [2, 9], "in/b": starts[:, None] + [0, 5]}
    arrays |= {"out/c": starts[:, None] + [70, 100], "out/d": starts[:, None] + [80, 90]}
    np.savez(path, **{name: array for name, array in (arrays | changes).items() if array is not None})
    return path


def test_at_full_rate_the_model_stands_beside_the_stamps(tmp_path, capsys):
    assert main(["report", str(saved(tmp_path / "s.npz"))]) == 0
    text = capsys.readouterr().out
    assert "with the design idle: 400 cycles (320 ns); modelled: 390 cycles" in text
    assert "160 cycles (128 ns); modelled: 150 cycles" in text
    assert "7.812 M invocations/s; 62.5 M values/s" in text
    assert "verdict" not in text


@pytest.mark.parametrize(
    ("burst", "period", "interval", "keeps_up", "longest"),
    [(2, 100, 400, True, 400), (32, 1000, 250, True, 880), (8, 160, 160, True, 400), (8, 156, 160, False, 556)],
)
def test_a_paced_run_shows_whether_the_design_keeps_up(tmp_path, burst, period, interval, keeps_up, longest):
    found = dfc.read_stamps(saved(tmp_path / "s.npz", burst, period))
    assert (found.interval, found.keeps_up, found.latencies_from_source.max()) == (interval, keeps_up, longest)
    assert (found.latencies == 400).all()


def test_one_invocation_gives_no_throughput(tmp_path, capsys):
    assert main(["report", str(saved(tmp_path / "s.npz", 8, 200, count=1))]) == 0
    assert "at least two invocations\n  verdict     too few bursts to tell" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metadata": None}, "holds no stamps"),
        ({"metadata": np.array(b"[]")}, "damaged"),
        ({"metadata": np.array(json.dumps(ABOUT | {"clock_mhz": 0}), "S")}, "impossible"),
        ({"metadata": np.array(json.dumps(ABOUT | {"format_version": 2}), "S")}, "newer dfc"),
        ({"out/c": None, "out/d": None}, "damaged"),
        ({"out/c": np.ones((3, 2), int)}, "damaged"),
        ({"out/c": np.full((40, 2), np.nan)}, "damaged"),
        ({"out/c": np.arange(80)[::-1].reshape(40, 2)}, "backwards"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, capsys, changes, message):
    assert main(["report", str(saved(tmp_path / "s.npz", **changes))]) == 1
    assert message in capsys.readouterr().err
