"""Messages and progress bars. They go to stderr, so that stdout holds only the result."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

__all__ = ["say", "stage"]

_LOG_INTERVAL_SECONDS = 15


def say(message: str) -> None:
    """Tell the user something, as plain text."""
    sys.stderr.write(message + "\n")
    sys.stderr.flush()


@contextmanager
def stage(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a stage as a bar in a terminal and as plain lines in a log. Yields `advance(units)`."""
    started = time.monotonic()
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(title), total=total)
            yield lambda units: bar.advance(task, units)
    else:
        done = 0
        logged = started

        def advance(units: int) -> None:
            nonlocal done, logged
            done += units
            if time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
                logged = time.monotonic()
                say(f"{title}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance
    say(f"{title}: done in {time.monotonic() - started:.1f} s")
