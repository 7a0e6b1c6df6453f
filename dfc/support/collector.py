"""Keeps Python's garbage collector from scanning the IR's many small objects again and again."""

import gc
import sys
from collections.abc import Generator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Generator[None]:
    (threshold, *older), modules = gc.get_threshold(), len(sys.modules)
    gc.set_threshold(threshold and max(threshold, 500_000), *older)
    try:
        yield
    finally:
        # What imports make lives on, so it goes to the oldest generation unscanned. A caller's frozen objects stay so.
        if len(sys.modules) > modules and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(threshold, *older)
