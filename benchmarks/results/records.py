"""What each measurement found, kept as JSON in the repository, so that the page can be checked against it."""

import json
from pathlib import Path
from typing import Any

from graphs.support import check_format, write_text

__all__ = ["Record", "add", "names", "read", "write"]

Record = dict[str, Any]

_FOLDER = Path(__file__).with_name("data")
_FORMAT = 1


def read(name: str) -> Record | None:
    """The record of that name, if it has been measured."""
    path = _FOLDER / f"{name}.json"
    if not path.exists():
        return None
    record: Record = json.loads(path.read_text())
    check_format(record, _FORMAT, path)
    return record


def names(prefix: str) -> list[str]:
    """Those of the records that begin so."""
    return sorted(path.stem for path in _FOLDER.glob(f"{prefix}*.json"))


def add(name: str, entries: Record) -> None:
    """Keep these entries beside those that the record has."""
    write(name, (read(name) or {}) | entries)


def write(name: str, record: Record) -> None:
    """Keep a record, with one line for each of its keys."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in ({"format": _FORMAT} | record).items())
    write_text(_FOLDER / f"{name}.json", "{\n" + ",\n".join(lines) + "\n}\n")
