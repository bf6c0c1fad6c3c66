"""JSON and JSON Lines."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from graphs.data.reading.grids import Grid, Request
from graphs.support import InputError

__all__ = ["read_json"]

_PARTS = {"train", "test"}


def read_json(text: TextIO, request: Request) -> Grid:
    """Read one JSON document, or stream JSON Lines; the content decides, as suffixes often mislead."""
    source = request.source
    if _has_lines(text):
        return _grid(lambda: _parse_lines(text, source), source)
    text.seek(0)
    records = _records(_parse(text.read(), source, 1), request)
    return _grid(lambda: records, source)


def _has_lines(text: TextIO) -> bool:
    lines = (line for line in map(str.strip, text) if line)
    first, second = next(lines, ""), next(lines, "")
    return not first or (bool(second) and first[0] + first[-1] in ("{}", '""'))


def _parse_lines(text: TextIO, source: str) -> Iterator[Any]:
    text.seek(0)
    return (_parse(line.strip(), source, number) for number, line in enumerate(text, 1) if line.strip())


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, strict=False)


def _parse(document: str, source: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(document)
    except json.JSONDecodeError as error:
        problem = f"line {first_line + error.lineno - 1}, column {error.colno}: {error.msg}"
    except (ValueError, RecursionError) as error:
        problem = f"from line {first_line}: {error}"
    raise InputError(f"{source}, {problem}. Mend the JSON there.")


def _records(document: Any, request: Request) -> list[Any]:
    """The rows of a document in any of the layouts that the papers' authors, pandas and APIs write."""
    if isinstance(document, list):
        return document
    fields = document if isinstance(document, dict) else {}
    values = list(fields.values())
    all_objects = bool(values) and all(isinstance(value, dict) for value in values)
    if all_objects and fields.keys() <= _PARTS:
        return [record for part in values for record in part.values()]
    role = request.wanted.text
    lists = [key for key, value in fields.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(fields[key][0], dict)]
    if len(tables) == 1 and not isinstance(fields.get(role.given or role.name), str):
        if others := [key for key in fields if key not in tables]:
            request.notices.append(f"Read the list {tables[0]!r} of {request.source}, not {others}.")
        return list(fields[tables[0]])
    if found := role.matches(list(fields)):
        return _transpose(fields, request.source) if isinstance(values[found[0]], list | dict) else [fields]
    if all_objects:
        return values
    raise InputError(
        f'{request.source} has no clear list of texts. Write it as [{{"text": ..., "label": ...}}, ...], '
        "or name the key of the texts with --text-column."
    )


def _transpose(document: dict[str, Any], source: str) -> list[Any]:
    columns = {name: dict(enumerate(c)) if isinstance(c, list) else c for name, c in document.items()}
    first = next(iter(columns.values()))
    if not all(isinstance(column, dict) and column.keys() == first.keys() for column in columns.values()):
        raise InputError(f"The columns of {source} differ in length. Give each one a value in every row.")
    return [{name: column[key] for name, column in columns.items()} for key in first]


def _grid(records: Callable[[], Iterable[Any]], source: str) -> Grid:
    # Any record may bring a new key, so one pass finds the columns and another yields the rows.
    keys: dict[str, Any] = {}
    for record in _objects(records(), source):
        keys.update(record)
    columns = list(keys)
    return Grid(columns, (tuple(map(record.get, columns)) for record in _objects(records(), source)))


def _objects(records: Iterable[Any], source: str) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, 1):
        if isinstance(record, dict):
            yield record
        elif record is None or isinstance(record, str):
            yield {"text": record}
        else:
            raise InputError(f'{source}, record {number}: expected {{"text": ...}}, found {str(record)[:40]}.')
