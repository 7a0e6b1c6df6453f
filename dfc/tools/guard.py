"""What both commands do around their work."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from dfc.support.collector import collecting_rarely
from dfc.support.errors import DfcError


class Version(argparse.Action):
    """Unlike argparse's own, this looks the version up only when asked."""

    def __init__(self, option_strings: list[str], dest: str) -> None:
        super().__init__(option_strings, dest, nargs=0, help="show the version and exit")

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"{parser.prog} {version('dfc')}")
        parser.exit()


def _drop_output() -> None:
    """Or Python would try to write it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def guarded(work: Callable[[], None]) -> int:
    """Run `work`, and turn a failure into a short message and an exit status."""
    atexit.register(gc.freeze)  # so that Python does not scan the IR as it exits
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-done write is undone
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no failure
    try:
        with collecting_rarely():
            work()
        sys.stdout.flush()
    except DfcError as error:
        print(error.diagnostic, file=sys.stderr)
        return 1
    except MemoryError:
        print("dfc: error: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("dfc: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        _drop_output()
        return 141
    except OSError as error:
        print(f"{error.filename or 'dfc'}: error: {error.strerror or error}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
