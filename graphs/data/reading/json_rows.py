"""JSON and JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from graphs.data.reading.grids import Grid, Request
from graphs.data.reading.labels import SPLIT_NAMES
from graphs.support import InputError

__all__ = ["read_json"]

_TOO_DEEP = "it is nested too deeply"


def read_json(text: TextIO, request: Request) -> Grid:
    """Read one JSON document, or stream JSON Lines; the content decides, as suffixes often mislead."""
    source = request.source
    text.seek(0)
    filled = filter(None, map(str.strip, text))
    first = next(filled, "")
    is_streamed = not first or (first[0] + first[-1] in ("{}", '""') and any(filled))
    text.seek(0)
    try:
        document = [] if is_streamed else _records(_parse(text.read(), source, 1), request)
    except RecursionError:  # the parser follows more levels than Python's own calls can
        raise InputError(f"{source}: {_TOO_DEEP}. Mend the JSON.") from None

    def records() -> Iterator[dict[str, Any]]:
        text.seek(0)
        lines = (_parse(line.strip(), source, number) for number, line in enumerate(text, 1) if line.strip())
        return _objects(lines if is_streamed else document, source)

    # Any record may bring a new key, so one pass finds the columns and another yields the rows.
    columns = list(dict.fromkeys(chain.from_iterable(records())))
    return Grid(columns, (tuple(map(record.get, columns)) for record in records()))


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
    except RecursionError:
        problem = f"from line {first_line}: {_TOO_DEEP}"
    except ValueError as error:
        problem = f"from line {first_line}: {error}"
    raise InputError(f"{source}, {problem}. Mend the JSON there.")


def _records(document: Any, request: Request) -> list[Any]:
    """The rows of a document in any of the layouts that the papers' authors, pandas and APIs write."""
    if isinstance(document, list):
        return document
    fields = document if isinstance(document, dict) else {}
    role = request.wanted.text
    values = list(fields.values())
    all_objects = bool(values) and all(isinstance(value, dict) for value in values)
    holds_rows = all_objects and any(role.matches(list(value)) for value in values)
    if all_objects and fields.keys() <= {"train", "test"} and not holds_rows:
        return [record for part in values for record in part.values()]  # the papers merge the two
    if parts := _split_parts(fields, request):
        return parts
    if {"columns", "data"} <= fields.keys() <= {"columns", "index", "data"}:
        return _from_arrays(fields["columns"], fields["data"], request.source)
    texts = [values[at] for at in role.matches(list(fields))]
    is_one_row = texts and isinstance(texts[0], str) and role.tiers(list(fields))[0]
    if not is_one_row:
        tables = dict(_tables(fields, deep=not (texts or holds_rows)))
        fitting = [name for name, table in tables.items() if role.matches(list(table[0]))] or list(tables)
        if len(fitting) == 1:
            if others := [key for key in fields if not f"{fitting[0]}.".startswith(f"{key}.")]:
                request.notices.append(f"Read the list {fitting[0]!r} of {request.source}, not {others}.")
            return tables[fitting[0]]
    if texts:
        return _transpose(fields, request.source) if isinstance(texts[0], list | dict) else [fields]
    if all_objects:
        return values
    raise InputError(
        f"{request.source} has no clear list of texts. "
        'Write it as [{"text": ..., "label": ...}, ...], or name the key of the texts with --text-column.'
    )


def _tables(fields: dict[str, Any], deep: bool) -> Iterator[tuple[str, list[Any]]]:
    """Each list of objects with its path; if `deep`, also those inside wrappers."""
    for key, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value
        elif deep and isinstance(value, dict):
            yield from ((f"{key}.{path}", table) for path, table in _tables(value, deep))


def _split_parts(fields: dict[str, Any], request: Request) -> list[Any]:
    """The rows under keys such as `train` and `test`, with those as their split."""
    parts = {key: part for key, part in fields.items() if key.lower() in SPLIT_NAMES and isinstance(part, list | dict)}
    if len(parts) < 2:
        return []
    if others := [key for key in fields if key not in parts]:
        request.notices.append(f"Read {list(parts)} of {request.source}, not {others}.")
    rows = {key: _objects(_records(part, request), request.source) for key, part in parts.items()}
    return [row | {"split": key} for key in rows for row in rows[key]]


def _from_arrays(columns: Any, rows: Any, source: str) -> list[Any]:
    """The layout that pandas calls `split`."""
    try:
        return [row if isinstance(row, dict) else dict(zip(map(str, columns), row, strict=True)) for row in rows]
    except (TypeError, ValueError):
        raise InputError(f"The rows of {source} do not match its columns. Give each row a value in each.") from None


def _transpose(document: dict[str, Any], source: str) -> list[Any]:
    columns = {name: dict(enumerate(c)) if isinstance(c, list) else c for name, c in document.items()}
    first = next(iter(columns.values()))
    if not all(isinstance(column, dict) and column.keys() == first.keys() for column in columns.values()):
        raise InputError(f"The columns of {source} differ in length. Give each one a value in every row.")
    return [{name: column[key] for name, column in columns.items()} for key in first]


def _objects(records: Iterable[Any], source: str) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, 1):
        if isinstance(record, dict):
            yield record
        elif record is None or isinstance(record, str):
            yield {"text": record}
        elif isinstance(record, list) and list(map(type, record)) == [str, dict]:  # spaCy's text and its annotations
            yield {"text": record[0], **record[1]}
        else:
            raise InputError(f'{source}, record {number}: expected {{"text": ...}}, found {str(record)[:40]}.')
