"""Build the views of a plan's stages: one after another, or the next while the present one trains."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import Any

from graphs.support.clock import stopping_when
from tuner.runtime.plan import Plan
from tuner.runtime.worker import Shared

__all__ = ["BuiltStages"]

Built = tuple[Plan[Any], Shared]


class BuiltStages:
    """Iterates over `Plan.stages`, each with its views."""

    def __init__(self, stages: Iterator[Plan[Any] | None]) -> None:
        self._stages = stages
        self._ended = False
        self._closed = Event()
        self._thread = ThreadPoolExecutor(1, "views")
        self._ahead: Future[Built | None] | None = None

    def __iter__(self) -> Iterator[Built]:
        while self._ahead or not self._ended:
            built = self._ahead.result() if self._ahead else self._build_next()
            self._ahead = None
            if built:
                yield built

    def build_ahead(self) -> None:
        """Begin on the next stage in the background, unless it has to wait for this one's results."""
        if not self._ahead:
            self._ahead = self._thread.submit(copy_context().run, self._build_next)

    def close(self) -> None:
        """Call off what is being built. Its finished parts are in the cache."""
        self._closed.set()
        self._thread.shutdown()

    def _build_next(self) -> Built | None:
        with stopping_when(self._closed.is_set):
            for stage in self._stages:
                return (stage, stage.shared()) if stage else None
        self._ended = True
        return None
