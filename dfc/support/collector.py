"""Keeps Python's garbage collector from scanning the IR's many small objects again and again."""

import gc
from collections.abc import Generator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Generator[None]:
    threshold, *older = gc.get_threshold()
    gc.set_threshold(threshold and max(threshold, 200_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(threshold, *older)
