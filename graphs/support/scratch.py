"""Scratch files and folders. What a killed process leaves of them is removed by the next that writes there.

Their owner holds a lock on `.shorttune-ID`, and names them `.shorttune-ID.ANYTHING`. The system frees a dead
process's lock.
"""

import errno
import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

__all__ = ["NEW", "OLD", "remove_shared_folder", "scratch_stem", "shared_folder", "sweep", "temporary_folder"]

NEW, OLD = ".new", ".old"  # the folder that is to replace another, and the one in which that other waits
_PREFIX = ".shorttune-"
_ID_LENGTH = 12


@contextmanager
def scratch_stem(folder: Path) -> Iterator[Path]:
    """Yield a path in `folder` to add suffixes to. Whatever has such a name is removed afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    sweep(folder)
    with _new_lock(folder) as stem:
        try:
            yield stem
        except Exception as error:
            # Libraries that write through Rust or C have their own types for a full disk.
            for code in errno.ENOSPC, errno.EDQUOT:
                if os.strerror(code) in str(error) or f"IO_{errno.errorcode[code]}" in str(error):
                    raise OSError(code, os.strerror(code), str(folder)) from error
            raise


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default among the system's temporary files."""
    with scratch_stem(parent or Path(tempfile.gettempdir())) as stem:
        folder = stem.with_suffix(".tmp")
        folder.mkdir(0o700)
        yield folder


@contextmanager
def shared_folder(name: str, fill: Callable[[Path], None]) -> Iterator[Path]:
    """One private folder for all the processes that give this random name. The first of them fills it.

    It stays until `remove_shared_folder`, or is swept once none of them holds it.
    """
    from filelock import FileLock

    stem = _shared_stem(name)
    folder = stem.with_suffix(f".{name}")  # which another user cannot tell from the stem, and so cannot make first
    sweep(stem.parent)
    while True:
        with stem.open("ab") as lock:
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_SH)
            if not os.fstat(lock.fileno()).st_nlink:  # it was swept before it could be locked
                continue
            with FileLock(stem.with_suffix(".lock")):
                if not folder.exists():
                    partial = Path(tempfile.mkdtemp(prefix=f"{stem.name}.", dir=stem.parent))
                    fill(partial)
                    partial.rename(folder)
            yield folder
            return


def remove_shared_folder(name: str) -> None:
    """Remove a `shared_folder`, whoever holds it."""
    _clear(_shared_stem(name))


def sweep(folder: Path) -> None:
    """Clear up after the processes that died while they were writing in `folder`."""
    for stem in folder.glob(_PREFIX + "?" * _ID_LENGTH):
        with suppress(OSError), stem.open("r+b") as lock:  # its owner lives, or is another user
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(lock.fileno()).st_uid == os.geteuid():
                _clear(stem)


def _shared_stem(name: str) -> Path:
    return Path(tempfile.gettempdir(), _PREFIX + name[:_ID_LENGTH])


@contextmanager
def _new_lock(folder: Path) -> Iterator[Path]:
    while True:
        stem = folder / (_PREFIX + uuid.uuid4().hex[:_ID_LENGTH])
        with stem.open("xb") as lock:
            try:
                with suppress(OSError):  # where the file system has no locks, nothing is swept either
                    fcntl.flock(lock, fcntl.LOCK_EX)
                if stem.exists():  # or it was swept before it could be locked
                    yield stem
                    return
            finally:
                _clear(stem)


def _clear(stem: Path) -> None:
    if stem.with_suffix(NEW).exists():  # it never took the old folder's place, so that goes back
        for old in stem.with_suffix(OLD).glob("*"):
            if not stem.with_name(old.name).exists():
                old.rename(stem.with_name(old.name))
    for path in stem.parent.glob(f"{stem.name}.*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    stem.unlink(missing_ok=True)
