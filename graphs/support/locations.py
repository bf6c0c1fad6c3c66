"""Where files are looked for."""

import os
from contextlib import suppress
from pathlib import Path

from graphs.support.access import PRIVATE, restrict
from graphs.support.errors import InputError

__all__ = ["cache_folder", "find_user_file", "is_cached", "mirror_folder", "user_file"]

_CACHE_PARTS = ("artifacts-v*", "vectors-*")  # those that are made from texts


def cache_folder() -> Path:
    """The folder of downloads and built arrays. It is always safe to delete, and private, as it holds texts."""
    folder = _cache_place()
    with suppress(OSError):  # whoever writes there reports it
        folder.mkdir(0o700, parents=True, exist_ok=True)
    # A folder that the user chose may have other uses, so only our own parts of it are closed.
    is_chosen = os.environ.get("TUNER_CACHE")
    for own in [part for name in _CACHE_PARTS for part in folder.glob(name)] if is_chosen else [folder]:
        restrict(own, PRIVATE)
    return folder


def is_cached(path: Path) -> bool:
    """Whether a resolved path lies in a part of the cache that is made from texts."""
    cache = _cache_place().resolve()
    return any(parent.parent == cache and any(map(parent.match, _CACHE_PARTS)) for parent in path.parents)


def _cache_place() -> Path:
    if chosen := os.environ.get("TUNER_CACHE"):
        return Path(chosen).expanduser().absolute()
    # Unlike `Path.home`, this does not raise for a user without a home, as in some containers.
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "shorttune"  # noqa: PTH111


def mirror_folder() -> Path | None:
    """The folder that is consulted before any download, if there is one."""
    chosen = os.environ.get("TUNER_MIRROR")
    if not chosen:
        return None
    folder = Path(chosen).expanduser().absolute()
    if not folder.is_dir():
        raise InputError(f"TUNER_MIRROR is {chosen!r}, which is not a folder. Correct it or unset it.")
    return folder


def find_user_file(typed: str | Path) -> Path | None:
    """A file or folder as it was typed, or else by its base name in TUNER_FILES, where jobs receive it."""
    path = Path(typed).expanduser()
    folder = os.environ.get("TUNER_FILES")
    if folder and not path.exists():
        path = Path(folder, path.name)
    return path if path.exists() else None


def user_file(typed: str | Path, what: str) -> Path:
    """Like `find_user_file`, but a missing file is an error."""
    if path := find_user_file(typed):
        return path
    raise InputError(f"The {what} {str(typed)!r} does not exist. Check the path, or set TUNER_FILES to its folder.")
