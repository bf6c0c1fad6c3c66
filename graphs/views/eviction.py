"""Keep what is built in the cache within its cap, by deleting what has gone unused for longest."""

import math
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from graphs.support import InputError, cache_folder

__all__ = ["evict", "mark_used"]

_USUAL_GIGABYTES = 10


def mark_used(path: Path) -> None:
    """Note that a cached file was needed just now. Many file systems keep no time of last reading."""
    with suppress(OSError):  # such as a cache that is read-only
        os.utime(path)


def evict(newest: Path) -> None:
    """Make room after the entry with the file `newest` was written. That one stays, as it is about to be read."""
    entries: defaultdict[Path, dict[Path, os.stat_result]] = defaultdict(dict)
    for pattern in ("artifacts-*/[!.]*", "vectors-*/[!.]*"):
        for path in cache_folder().glob(pattern):
            with suppress(FileNotFoundError):  # another process was quicker
                if path.suffix != ".lock":
                    entries[path.with_suffix("")][path] = path.stat()
    excess = sum(stat.st_size for files in entries.values() for stat in files.values()) - _cap()
    entries.pop(newest.with_suffix(""), None)
    for files in sorted(entries.values(), key=lambda files: max(stat.st_mtime_ns for stat in files.values())):
        if excess <= 0:
            return
        for path in sorted(files):  # the checksums go first, so that what is left never looks damaged
            path.unlink(missing_ok=True)
            excess -= files[path].st_size


def _cap() -> float:
    typed = os.environ.get("TUNER_CACHE_GB") or _USUAL_GIGABYTES
    gigabytes = math.nan
    with suppress(ValueError):
        gigabytes = float(typed)
    if not gigabytes >= 0:
        raise InputError(f"TUNER_CACHE_GB is {typed!r}. Give a number of gigabytes, such as 10, or unset it.")
    return gigabytes * 1e9
