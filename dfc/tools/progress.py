"""A status line and a progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager


@contextmanager
def status(first: str) -> Generator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(first)) as line:
        yield lambda text: line.update(Text(text))


@contextmanager
def bar(first: str) -> Generator[Callable[[str, float], None]]:
    """Gives a function that takes a text and the fraction done. What is printed meanwhile appears above the bar."""
    if not sys.stderr.isatty():
        yield lambda text, fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as shown:
        task = shown.add_task(first, total=1)
        yield lambda text, fraction: shown.update(task, description=text, completed=fraction)
