"""Replace a whole folder in one step."""

import ctypes
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphs.support.access import denied
from graphs.support.files import sync
from graphs.support.scratch import NEW, OLD, scratch_stem

__all__ = ["atomic_folder"]

_AT_FDCWD = -100
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place and the mode of `folder` once all that is in it is on disk."""
    folder = folder.resolve()
    with scratch_stem(folder.parent) as stem:
        new = stem.with_suffix(NEW)
        new.mkdir()
        if folder.exists():
            new.chmod(stat.S_IMODE(folder.stat().st_mode) & ~denied())
        yield new
        for path in [*new.rglob("*"), new]:
            sync(path)
        if not folder.exists():
            new.rename(folder)
        elif not _exchange(new, folder):
            # As on NFS. After a kill between these renames, `sweep` puts the old folder back.
            stem.with_suffix(OLD).mkdir()
            folder.rename(stem.with_suffix(OLD) / folder.name)
            new.rename(folder)
        sync(folder.parent)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths at once, if the file system can. Python has no call for it."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _EXCHANGE)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(os.fsencode(first), os.fsencode(second), _EXCHANGE)
