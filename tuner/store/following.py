"""Keep MLflow and `--storage` up to date with a journal, without ever holding training up."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from graphs.support import first_line, say
from tuner.store.backup import Backup
from tuner.store.journal import Journal
from tuner.store.workspace import Workspace

__all__ = ["recording"]

_INTERVAL_SECONDS = 2
_INTERRUPTED_WAIT_SECONDS = 4
_REMEDY = "Run this command again to bring it up to date."
_NOISY_LOGGERS = ("shorttune", "ray", "mlflow", "optuna", "alembic", "urllib3", "py.warnings")
_log = logging.getLogger("shorttune")


@contextmanager
def recording(workspace: Workspace, journal: Journal) -> Iterator[None]:
    """While this lasts, MLflow and the storage follow the journal, and libraries log to a file beside it."""
    from tuner.store.tracking.tracker import Tracker

    with _logging_to(journal.folder / "driver.log"), ExitStack() as followers:
        sync = partial(Tracker(workspace).sync, journal.folder)
        followers.enter_context(_following(journal.path, "MLflow", sync))
        if workspace.storage:
            backup = Backup(workspace.storage, journal.folder.relative_to(workspace.workdir).as_posix(), journal.folder)
            followers.enter_context(_following(journal.path, "The copy in --storage", backup.update))
        yield


@contextmanager
def _following(journal: Path, what: str, update: Callable[[bool], object]) -> Iterator[None]:
    """Call `update(running)` in a thread whenever the journal has grown, and once more at the end.

    A failure is reported once and tried again, so that `what` catches up when it can.
    """
    ended = threading.Event()

    def follow() -> None:
        copied_size = None
        failing = last = False
        while not last:
            last = ended.is_set()
            size = journal.stat().st_size
            if size != copied_size or last:
                try:
                    update(not last)
                    if failing:
                        say(f"{what} has caught up.")
                    copied_size = size
                    failing = False
                except Exception as error:  # any outage of a server, bucket or disk
                    if last or not failing:
                        _log.warning("%s could not be updated", what, exc_info=True)
                        advice = _REMEDY if last else "Training goes on."
                        say(f"{what} is behind the journal ({first_line(error)}). {advice}")
                    failing = True
            ended.wait(_INTERVAL_SECONDS)

    thread = threading.Thread(target=follow, name=what, daemon=True)
    thread.start()
    timeout = None
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        timeout = _INTERRUPTED_WAIT_SECONDS
        raise
    finally:
        ended.set()
        thread.join(timeout)
        if thread.is_alive():
            say(f"{what} may be behind the journal. {_REMEDY}")


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    import ray  # noqa: F401  Importing it installs the handlers that are replaced below.

    handler = logging.FileHandler(path, encoding="utf-8")
    # On a full disk, a traceback for each lost message would bury the one that names the cause.
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    loggers = [logging.getLogger(name) for name in _NOISY_LOGGERS]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [handler], False
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        for logger, (handlers, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
        with suppress(OSError):
            handler.close()
