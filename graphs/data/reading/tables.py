"""One way in for every format: a table of lazy rows with a known text column."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from graphs.data.reading.binary import read_parquet, read_workbook
from graphs.data.reading.cells import clean_text, is_blank
from graphs.data.reading.columns import Columns
from graphs.data.reading.delimited import read_delimited, read_lines_or_delimited
from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.json_rows import read_json
from graphs.support import InputError
from graphs.support.streams import decode, open_bytes, peek

__all__ = ["Table", "open_table", "table_from_grid", "without_gz"]

_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"])')


@dataclass(frozen=True)
class Table:
    """A source being read.

    Attributes:
        columns: The column names as written.
        text_index: The position of the text column.
        rows: Every row, blank ones too, with one cell per column as written. Readable once.
        notices: What the reader decided that the user should know.
    """

    source: str
    columns: list[str]
    text_index: int
    rows: Iterator[Row]
    notices: list[str]

    def text(self, row: Row) -> str:
        """A row's text, cleaned as the texts of a corpus are."""
        cell = row[self.text_index]
        if not isinstance(cell, str) and isinstance(cell, list | dict):
            raise InputError(
                f"The column {self.columns[self.text_index]!r} of {self.source} holds {str(cell)[:40]}, "
                "which is not one text. Flatten it, or choose another with --text-column."
            )
        return clean_text(cell)


@contextmanager
def open_table(path: Path | None, wanted: Columns | None = None, max_bytes: int | None = None) -> Iterator[Table]:
    """Open a file, or standard input for None, whose header names the `wanted` columns. Read it inside the block."""
    request = Request(str(path or "standard input"), wanted or Columns(), max_bytes)
    suffix = "" if path is None else without_gz(path).suffix.lower()
    with open_bytes(path, max_bytes) as stream:
        yield table_from_grid(_read_grid(stream, suffix, request), request)


def table_from_grid(grid: Grid, request: Request) -> Table:
    """Find the text column of a grid."""
    if all(map(is_blank, grid.columns)):
        raise InputError(f"{request.source} is empty. It needs a header and a row for each text.")
    text_index = request.wanted.text.find(grid.columns, request.source)
    return Table(request.source, grid.columns, text_index, grid.rows, request.notices)


def without_gz(path: Path) -> Path:
    """The name that a file had before it was compressed."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _read_grid(stream: BinaryIO, suffix: str, request: Request) -> Grid:
    magic = peek(stream, 5)
    if magic == b"PAR1\x15" or suffix == ".parquet":
        return read_parquet(stream, request)
    if magic.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xls"):
        return read_workbook(stream, request)
    text = decode(stream, request.source, request.notices)
    if suffix in (".csv", ".tsv"):
        return read_delimited(text, request)
    is_json = suffix in (".json", ".jsonl", ".ndjson") or _LOOKS_LIKE_JSON.match(text.read(4096))
    text.seek(0)
    return read_json(text, request) if is_json else read_lines_or_delimited(text, request)
