"""Messages and progress bars. They go to stderr, so that stdout holds only the result."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from graphs.support.clock import check_time

__all__ = ["say", "stage"]

_LOG_INTERVAL_SECONDS = 15


def say(message: str) -> None:
    """Tell the user something, as plain text."""
    sys.stderr.write(message + "\n")
    sys.stderr.flush()


@contextmanager
def stage(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a stage as a bar in a terminal and as plain lines in a log. Yields `advance(units)`."""
    check_time()
    started = time.monotonic()
    if sys.stderr.isatty() and threading.current_thread() is threading.main_thread():  # two displays would clash
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(title), total=total)

            def draw(units: int) -> None:
                bar.advance(task, units)
                check_time()

            yield draw
    else:
        done = 0
        logged = started

        def advance(units: int) -> None:
            nonlocal done, logged
            done += units
            if time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
                logged = time.monotonic()
                say(f"{title}: {done:,}" + (f" of {total:,}" if total else ""))
            check_time()

        yield advance
    say(f"{title}: done in {time.monotonic() - started:.1f} s")
