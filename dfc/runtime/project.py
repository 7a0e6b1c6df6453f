"""A compiled project, in memory."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from math import inf
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from dfc.runtime.build import build
from dfc.runtime.consistency import check_manifest
from dfc.runtime.data import invocations_in
from dfc.runtime.folder import write_folder
from dfc.runtime.manifest import MANIFEST, PREPARE, REPORT, Manifest
from dfc.runtime.session import Session
from dfc.runtime.timing import TIMING, Pace, pace
from dfc.runtime.training import TrainingSession
from dfc.support.arrays import Array
from dfc.support.errors import ProjectError
from dfc.support.training import SOURCE_MODEL

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

Extras = Callable[[], Mapping[str, bytes]]


def read_project(folder: Path) -> dict[str, bytes]:
    """The files that a run needs, as they now are in `folder`."""
    if not isfile(folder / MANIFEST):
        raise ProjectError(f"not a dfc project: it has no {MANIFEST}", str(folder))
    paths = [folder / name for name in (MANIFEST, REPORT, TIMING, PREPARE, SOURCE_MODEL)] + sorted(
        (folder / "src").rglob("*")
    )
    try:
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}
    except OSError as error:
        raise ProjectError(f"cannot read it: {error.strerror}", str(error.filename)) from None


class Project:
    def __init__(self, files: Mapping[str, bytes], extras: Extras = dict, edited: bool = False) -> None:
        """`extras` gives any files that a run does without. It is `edited` if its kernels may not be dfc's own."""
        self._needed, self._extras, self._edited = files, extras, edited
        self.manifest = Manifest.loads(files[MANIFEST])
        check_manifest(self.manifest)

    @cached_property
    def files(self) -> Mapping[str, bytes]:
        """By relative path."""
        return dict(sorted({**self._needed, **self._extras()}.items()))

    @cached_property
    def report(self) -> dict[str, Any]:
        """The contents of report.json."""
        try:
            return json.loads(self._needed[REPORT])
        except (KeyError, ValueError, RecursionError):
            raise ProjectError("missing or damaged; compile the project again", REPORT) from None

    def pace(self, burst: int, period: float) -> Pace:
        """Run the timing model from a source that gives `burst` values of the largest input every `period` cycles."""
        latency, interval = self.report["latency_cycles"], self.report["interval_cycles"]
        return pace(self.files.get(TIMING), self.manifest, latency, interval, burst, period)

    def write(self, folder: str | PathLike[str]) -> None:
        """Write the project. A file that dfc did not write, or that has been edited, is never replaced or removed."""
        write_folder(Path(folder), self.files)

    def start(self, invocations: int | None = None) -> Session:
        """Start the design in the emulator, building it first if need be. Few `invocations` allow a quicker build."""
        kind = TrainingSession if self.manifest.trains else Session
        return kind(build(self._needed, self.manifest, self._cycles(invocations)), self.manifest, self._prepare)

    def _cycles(self, invocations: int | None) -> float:
        """Of all tasks in a run. Infinite if that is unknown, or if the kernels need every check of a full build."""
        if invocations is None or self._edited or self.manifest.frames:
            return inf
        try:
            return invocations * float(sum(task["busy_cycles"] for task in self.report["tasks"]))
        except (ProjectError, LookupError, TypeError, OverflowError):  # a run can do without its report
            return inf

    def run(self, inputs: Mapping[str, ArrayLike], params: Mapping[str, ArrayLike] | None = None) -> dict[str, Array]:
        """Run from the initial state. Every input and output has a leading axis of invocations."""
        with self.start(invocations_in(inputs)) as session:
            session.load(params or {})
            return session.run(inputs)

    @cached_property
    def _preparation(self) -> "ModuleOp":
        from dfc.runtime.preparation import read_preparation

        return read_preparation(self._needed.get(PREPARE), self.manifest)

    def _prepare(self, params: Mapping[str, Array]) -> Mapping[str, Array]:
        from dfc.interpreter import Interpreter

        return Interpreter(self._preparation, params).step({})
