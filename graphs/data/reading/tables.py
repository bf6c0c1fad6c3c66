"""One way in for every format: a table of lazy rows with a known text column."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, cast

from graphs.data.reading.cells import SQL_NULL, clean_text, is_blank
from graphs.data.reading.columns import HEADER_ROWS, listing
from graphs.data.reading.delimited import read_delimited
from graphs.data.reading.folders import read_folder
from graphs.data.reading.grids import Grid, Request, Row, refusing
from graphs.data.reading.hints import Hints
from graphs.data.reading.json_rows import read_json
from graphs.data.reading.lines import read_text
from graphs.data.reading.parquet import read_parquet
from graphs.data.reading.workbooks import read_workbook
from graphs.support import InputError
from graphs.support.streams import check_size, decode, open_bytes, peek

__all__ = ["Table", "frame_table", "open_table", "unpacked_name"]

_PACKED = (".gz", ".bz2", ".xz", ".zip")
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


class Table:
    """A source being read.

    Attributes:
        columns: The column names as written.
        text_index: The position of the text column, and `label_index` that of the label column if there is one.
        rows: Every row, blank ones too, with one cell per column as written. Readable once.
        class_names: What the file calls the labels 0, 1, 2 and so on, if it says.
        notices: What the reader decided that the user should know.
    """

    def __init__(self, grid: Grid, request: Request) -> None:
        if all(map(is_blank, grid.columns)):
            raise InputError(f"{request.source} is empty. It needs a header and a row for each text.")
        self.request = request
        self.source = request.source
        self.notices = request.notices
        self.columns = grid.columns
        sample = list(islice(grid.rows, HEADER_ROWS))
        self.text_index, self.label_index = request.wanted.choose(self.columns, sample, self.source, grid.has_header)
        self.class_names = grid.class_names.get(self.label_index, ())
        self.rows = self._noting_a_fence(chain(sample, grid.rows))
        self._layout = grid.layout

    def text(self, row: Row) -> str:
        """A row's text, cleaned as the texts of a corpus are."""
        cell = row[self.text_index]
        if isinstance(cell, (list, dict)):
            raise InputError(
                f"The column {self.columns[self.text_index]!r} of {self.source} holds {str(cell)[:40]}, "
                "which is not one text. Flatten it, or choose another with --text-column."
            )
        text = clean_text(cell)
        return "" if text == SQL_NULL and not self.request.hints.literal else text

    def account(self, rows: int, *, labels: bool = False) -> str:
        """Say what was read, so that a wrong guess is seen."""
        roles = {"texts": self.text_index, "labels": self.label_index if labels else None}
        columns = [f"{role} in {self.columns[at]!r}" for role, at in roles.items() if at is not None]
        return f"Read {rows:,} rows of {self.source}: {', '.join(filter(None, [self._layout, *columns]))}."

    def _noting_a_fence(self, rows: Iterator[Row]) -> Iterator[Row]:
        """A table that was pasted from a chat often ends with the fence of its code block."""
        for number, row in enumerate(rows, 1):
            if isinstance(row[0], str) and row[0].strip() == "```" and all(map(is_blank, row[1:])):
                self.notices.append(f"{self.source}, data row {number}: ``` is read as a row. Remove it if it is none.")
            yield row


@contextmanager
def open_table(path: Path | None, hints: Hints | None = None, max_bytes: int | None = None) -> Iterator[Table]:
    """Open a file or folder, or standard input for None. Read it inside the block."""
    request = Request(str(path or "standard input"), hints or Hints(), max_bytes)
    if path and path.is_dir():
        yield Table(read_folder(path, request), request)
        return
    with open_bytes(path, max_bytes) as stream, ExitStack() as stack:
        name = unpacked_name(path or Path("-"))
        if peek(stream, 4) == _ZIP and name.suffix.lower() != ".xlsx":
            stream, name = _unzip(stream, name, request, stack)
        yield Table(_read_grid(stream, name.suffix.lower(), request), request)


def frame_table(frame: Any, source: str, hints: Hints) -> Table:
    """A pandas DataFrame as a table."""
    cells = frame.astype(object).where(frame.notna(), None)
    grid = Grid([str(column) for column in frame.columns], cells.itertuples(index=False, name=None))
    return Table(grid, Request(source, hints))


def unpacked_name(path: Path) -> Path:
    """The name that a file had before it was compressed."""
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def _unzip(stream: BinaryIO, name: Path, request: Request, stack: ExitStack) -> tuple[BinaryIO, Path]:
    """The one file in an archive, with its name. A workbook is an archive too, and stays as it is."""
    stack.enter_context(refusing((zipfile.BadZipFile,), request.source, "zip archive"))
    archive = stack.enter_context(zipfile.ZipFile(stream))
    if _WORKBOOK_PARTS & set(archive.namelist()):
        return stream, name
    files = [each for each in archive.infolist() if not (each.is_dir() or Path(each.filename).name.startswith("."))]
    if len(files) != 1:
        raise InputError(
            f"{request.source} holds {len(files)} files ({listing([each.filename for each in files])}). "
            "Unpack it, and name the file or folder to read."
        )
    check_size(files[0].file_size, request.max_bytes, request.source)
    with refusing((RuntimeError,), request.source, "zip archive"):  # a password, or an unknown compression
        return cast(BinaryIO, stack.enter_context(archive.open(files[0]))), Path(files[0].filename)


def _read_grid(stream: BinaryIO, suffix: str, request: Request) -> Grid:
    magic = peek(stream, 5)
    if magic.startswith((_ZIP, _OLD_EXCEL)) or suffix == ".xlsx":
        return read_workbook(stream, request)
    if request.hints.sheet is not None:
        raise InputError(f"{request.source} is not a workbook, so it has no sheets. Drop --sheet.")
    if magic == b"PAR1\x15" or suffix == ".parquet":
        return read_parquet(stream, request)
    text = decode(stream, request.source, request.notices, request.hints.encoding)
    if suffix in (".csv", ".tsv"):
        return read_delimited(text, request)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(text, request)
    return read_text(text, request)
