"""Runs a command in a fresh process with an empty build cache, and measures it and its children."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

PROGRAMS = {name: Path(sysconfig.get_path("scripts"), name) for name in ("dfc", "dfc-opt")} | {"python": sys.executable}


class Cost(NamedTuple):
    seconds: float
    """Of CPU, user and system."""
    megabytes: int
    """The peak of the largest process."""
    output: str


# Linux gives a child its parent's peak memory to start from, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print("", used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def cost(folder, program, *words, cache=None):
    with TemporaryDirectory() as empty:
        environment = os.environ | {"DFC_CACHE_DIR": str(cache or empty), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-c", _MEASURE, PROGRAMS[program], *words]
        text = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    output, seconds, peak = text.rsplit(" ", 2)
    return Cost(float(seconds), int(peak) >> (20 if sys.platform == "darwin" else 10), output)
