"""CPU seconds of the commands that should feel instant: the least of five runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

import dfc
from benchmarks.fresh import cost
from benchmarks.models import perceptron


def rows():
    yield "Command", "Seconds"
    with TemporaryDirectory() as folder:
        Path(folder, "small.mlir").write_text(str(dfc.load(perceptron([4, 8, 2])[0])))
        for command in ("dfc --help", "dfc-opt --help", "dfc-opt small.mlir", "dfc-opt small.mlir -p dfc-prepare"):
            yield f"`{command}`", f"{min(cost(folder, *command.split()).seconds for _ in range(5)):.2f}"
