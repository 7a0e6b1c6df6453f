"""Writes files so that nothing of the user's is lost, and nothing is left half written."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from uuid import uuid4

from dfc.support.errors import ProjectError

CHECKSUMS = ".dfc.sha256"
"""What dfc wrote, in the format of sha256sum. A file that still matches may be replaced or removed."""


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _recorded(folder: Path) -> dict[str, str]:
    record = folder / CHECKSUMS
    lines = record.read_text(errors="replace").splitlines() if record.is_file() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def as_written(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Whether dfc is known to have written these contents."""
    try:
        recorded = _recorded(folder)
    except OSError:
        return False
    return all(recorded.get(name) == _digest(content) for name, content in files.items())


def _untouched(folder: Path) -> set[str]:
    root = Path(os.path.realpath(folder))
    return {
        name
        for name, digest in _recorded(folder).items()
        if (path := root / name).is_file()
        and path.resolve() == path
        and path.is_relative_to(root)
        and _digest(path.read_bytes()) == digest
    }


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold `files`, beside whatever else the user keeps there; or else change nothing."""
    try:
        if os.path.lexists(folder) and not folder.is_dir():
            raise ProjectError("cannot write the project: this is not a folder", str(folder))
        ours = _untouched(folder)
        same = {
            name
            for name, content in files.items()
            if (folder / name).is_file() and (folder / name).read_bytes() == content
        }
        if clashes := [name for name in files if os.path.lexists(folder / name) and name not in ours | same]:
            listed = ", ".join(clashes[:5]) + f" and {len(clashes) - 5} more" * (len(clashes) > 5)
            reason = f"dfc did not write {listed}, or it has been edited; move it away, or choose another folder"
            raise ProjectError(reason, str(folder))
        record = "".join(f"{_digest(content)}  {name}\n" for name, content in files.items()).encode()
        changed = {name: content for name, content in files.items() if name not in same}
        _swap(folder, changed | {CHECKSUMS: record}, sorted(ours - files.keys()))
    except OSError as error:
        raise ProjectError(f"cannot write the project: {error.strerror}", str(error.filename or folder)) from None


def _swap(folder: Path, files: Mapping[str, bytes], stale: list[str]) -> None:
    """Write everything aside first, and then rename it into place. Any failure or interrupt undoes the renames."""
    prunable = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    stage, renames = Path(mkdtemp(prefix=".dfc-", dir=folder)), list[tuple[Path, Path]]()
    try:
        for n, content in enumerate(files.values()):
            (stage / f"new{n}").write_bytes(content)
        for n, name in enumerate([*files, *stale]):
            path = folder / name
            prunable[:0] = [parent for parent in path.parents if not parent.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            for source, target in ((path, stage / f"old{n}"), (stage / f"new{n}", path)):
                if source.exists():
                    renames.append((source, target))
                    source.rename(target)
        prunable = [folder / parent for name in stale for parent in Path(name).parents]
    except BaseException:
        for source, target in reversed(renames):
            if target.exists() and not source.exists():
                target.rename(source)
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        for path in prunable:
            with suppress(OSError):  # it is not empty
                path.rmdir()


def write_file(path: Path, content: bytes) -> None:
    """Replace one file, all at once. A device or a pipe is simply written to."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        aside = target.with_name(f".dfc-{uuid4().hex}")
        try:
            aside.write_bytes(content)
            if target.exists():
                shutil.copymode(target, aside)
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise ProjectError(f"cannot write it: {error.strerror}", str(path)) from None
