"""Keep something that is derived from a journal up to date, without ever holding training up."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphs.errors import first_line
from graphs.progress import say

__all__ = ["following"]

_INTERVAL_SECONDS = 2
_INTERRUPTED_WAIT_SECONDS = 4
_log = logging.getLogger("shorttune")


@contextmanager
def following(journal: Path, what: str, update: Callable[[bool], object], remedy: str) -> Iterator[None]:
    """Call `update(running)` in a thread whenever the journal has grown, and once more at the end.

    A failure is reported once and tried again, so that `what` catches up when it can.
    """
    ended = threading.Event()

    def follow() -> None:
        seen, failing = None, False
        while True:
            last = ended.is_set()
            size = journal.stat().st_size
            if size != seen or last:
                try:
                    update(not last)
                    if failing:
                        say(f"{what} has caught up.")
                    seen, failing = size, False
                except Exception as error:  # any outage of a server, bucket or disk
                    if last or not failing:
                        _log.warning("%s could not be updated", what, exc_info=True)
                        reason = first_line(error)
                        say(f"{what} is behind the journal ({reason}). {remedy if last else 'Training goes on.'}")
                    failing = True
            if last:
                return
            ended.wait(_INTERVAL_SECONDS)

    thread = threading.Thread(target=follow, name=what, daemon=True)
    thread.start()
    patience = None
    try:
        yield
    except KeyboardInterrupt:
        patience = _INTERRUPTED_WAIT_SECONDS
        raise
    finally:
        ended.set()
        thread.join(patience)
        if thread.is_alive():
            say(f"{what} may be behind the journal. {remedy}")
