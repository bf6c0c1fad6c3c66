"""A folder with one text to a file and one subfolder to a class, as scikit-learn's `load_files` reads."""

from collections.abc import Iterator
from pathlib import Path

from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.labels import SPLIT_NAMES
from graphs.support import InputError
from graphs.support.streams import check_size, decode, open_bytes

__all__ = ["read_folder"]

_LITTER = {"Thumbs.db", "desktop.ini", "__MACOSX"}


def read_folder(folder: Path, request: Request) -> Grid:
    """The classes may in turn lie in folders `train` and `test`."""
    below = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    files = sorted(path for path in below if not any(part[0] == "." or part in _LITTER for part in path.parts))
    is_split = any(len(path.parts) > 2 and path.parts[0].lower() in SPLIT_NAMES for path in files)
    depth = 1 + is_split
    texts = [path for path in files if len(path.parts) > depth]
    if not texts:
        raise InputError(f"Cannot read {folder}: it has no subfolder of text files for each class. Name a file.")
    if loose := [path for path in files if len(path.parts) <= depth]:
        request.notices.append(f"Left out {len(loose)} file(s) of {folder} outside the classes' folders: {loose[0]}.")
    check_size(sum((folder / path).stat().st_size for path in texts), request.max_bytes, folder)

    def rows() -> Iterator[Row]:
        for path in texts:
            with open_bytes(folder / path) as stream:
                text = decode(stream, folder / path, request.notices, request.hints.encoding).read()
            yield path.as_posix(), text, *reversed(path.parts[:depth])

    return Grid(["file", "text", "label", "split"][: 2 + depth], rows(), "one text per file")
