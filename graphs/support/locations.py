"""Where files are looked for."""

import os
from pathlib import Path

from graphs.support.errors import InputError

__all__ = ["cache_folder", "find_user_file", "mirror_folder", "user_file"]


def cache_folder() -> Path:
    """The folder of downloads and built arrays. It is always safe to delete."""
    if chosen := os.environ.get("TUNER_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shorttune"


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
