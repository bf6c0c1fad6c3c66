"""Whatever is made from data is no more readable than that data.

This goes through the umask, as that also reaches the files of MLflow, Ray and rsync.
"""

import os
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

__all__ = ["PRIVATE", "access_scope", "denied", "deny", "limit_access", "restrict"]

PRIVATE = stat.S_IRWXG | stat.S_IRWXO


@dataclass
class _State:
    """Like the umask, it belongs to the whole process."""

    scopes: int = 0
    denied: int = 0
    own_umask: int | None = None


_state = _State()
_lock = threading.Lock()


@contextmanager
def access_scope() -> Iterator[None]:
    """What is denied inside holds until this ends, or until the last such scope does if threads have several."""
    with _lock:
        _state.scopes += 1
    try:
        yield
    finally:
        with _lock:
            _state.scopes -= 1
            if not _state.scopes and _state.own_umask is not None:
                os.umask(_state.own_umask)
                _state.own_umask = None
                _state.denied = 0


def limit_access(sources: Iterable[Path], targets: Iterable[Path | None]) -> None:
    """Deny new files to those who cannot read all `sources`. The `targets` are where those files will go."""
    places = [target.resolve() for target in targets if target]
    for source in filter(Path.exists, map(Path.resolve, sources)):  # a pipe tells nothing
        # A closed folder protects the data, and with it only those targets that lie in it too.
        gates = [folder for folder in source.parents if not all(place.is_relative_to(folder) for place in places)]
        for path in [source, *gates, *source.rglob("*")]:
            if path.is_file() or path.is_dir():
                deny(_closed_to(path, places))


def deny(bits: int) -> None:
    """Keep these permission bits from every file that is written during the rest of the `access_scope`."""
    with _lock:
        if _state.scopes and bits & ~_state.denied:
            before = os.umask(PRIVATE)
            os.umask(before | bits)
            _state.denied |= bits
            if _state.own_umask is None:
                _state.own_umask = before


def denied() -> int:
    """The permission bits that are being denied."""
    return _state.denied


def restrict(path: Path, bits: int) -> None:
    """Take these permission bits from a file or folder, if it is there and this user may."""
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & bits:
            path.chmod(mode & ~bits)


def _closed_to(path: Path, places: list[Path]) -> int:
    status = path.stat()
    group, others = (stat.S_IXGRP, stat.S_IXOTH) if path.is_dir() else (stat.S_IRGRP, stat.S_IROTH)
    if not status.st_mode & group:
        return PRIVATE
    if status.st_mode & others:
        return 0
    return stat.S_IRWXO if all(_new_group(place) == status.st_gid for place in places) else PRIVATE


def _new_group(path: Path) -> int:
    """The group that a file gets there."""
    folder = next(each for each in (path, *path.parents) if each.is_dir()).stat()
    return folder.st_gid if folder.st_mode & stat.S_ISGID or os.uname().sysname == "Darwin" else os.getegid()
