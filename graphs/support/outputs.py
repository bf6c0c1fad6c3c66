"""Files for people to read. They replace an earlier output, but never a person's work.

An output is told by its time of modification, whose digits below a hundredth of a second are a checksum of its
content. That needs no second file, and moves with it. Saving a change sets another time.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphs.support.errors import InputError
from graphs.support.files import atomic_path, path_digest
from graphs.support.progress import say

__all__ = ["check_unedited", "output_path", "write_output"]

_EDITED = "was edited or copied, or another program wrote it"
_PERIOD_NS = 10_000_000
_STEP_NS = 100  # the finest that NTFS keeps


@contextmanager
def output_path(path: Path, *, set_aside: bool = False) -> Iterator[Path]:
    """`atomic_path` for an output. An edited file is refused, or `set_aside` if the user did not choose its name."""
    with atomic_path(path) as scratch:
        yield scratch
        now = time.time_ns()
        os.utime(scratch, ns=(now, now - (now - _checksum(scratch)) % _PERIOD_NS))
        if not set_aside:
            check_unedited(path)  # it may have been edited while the command ran
        elif _is_edited(path) and path_digest(path) != path_digest(scratch):
            kept = path.with_stem(f"{path.stem}.edited-{path_digest(path)[:6]}")
            with atomic_path(kept) as copy:
                shutil.copy(path, copy)
            say(f"{path} is made anew. It {_EDITED}, so a copy is kept as {kept.name}.")


def write_output(path: Path, text: str, *, set_aside: bool = False) -> None:
    """Write an output of UTF-8 text."""
    with output_path(path, set_aside=set_aside) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_unedited(path: Path) -> None:
    """Refuse to replace a file unless it is empty, or an output that nobody has changed."""
    if _is_edited(path):
        raise InputError(f"Cannot write {path}: it {_EDITED}, and would be lost. Choose another path, or delete it.")


def _is_edited(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and path.stat().st_mtime_ns % _PERIOD_NS != _checksum(path)


def _checksum(path: Path) -> int:
    return int(path_digest(path), 16) * _STEP_NS % _PERIOD_NS
