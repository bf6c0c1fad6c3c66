"""Let slow work be called off between two of its steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

__all__ = ["OutOfTimeError", "check_time", "is_time_up", "stopping_when"]

_conditions: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("conditions", default=())


class OutOfTimeError(BaseException):
    """Like Ctrl-C, it passes the handlers of failures: the work that it interrupts has not failed."""


@contextmanager
def stopping_when(condition: Callable[[], bool]) -> Iterator[None]:
    """For a while, the time is also up whenever this holds."""
    token = _conditions.set((*_conditions.get(), condition))
    try:
        yield
    finally:
        _conditions.reset(token)


def is_time_up() -> bool:
    """Whether the present work should end."""
    return any(condition() for condition in _conditions.get())


def check_time() -> None:
    """Call this between the steps of anything that can take more than a few seconds."""
    if is_time_up():
        raise OutOfTimeError
