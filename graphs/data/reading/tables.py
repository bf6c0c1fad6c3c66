"""One way in for every format: a table of lazy rows with known text columns."""

import shlex
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, cast

from graphs.data.reading.cells import SQL_NULL, clean_text, is_blank
from graphs.data.reading.columns import HEADER_ROWS, Columns, listing
from graphs.data.reading.delimited import read_delimited
from graphs.data.reading.doc_bin import read_doc_bin
from graphs.data.reading.folders import read_folder
from graphs.data.reading.grids import Grid, LabelReader, Request, Row, refusing
from graphs.data.reading.hints import Hints
from graphs.data.reading.json_rows import read_json
from graphs.data.reading.layouts import apply_layouts
from graphs.data.reading.lines import read_text
from graphs.data.reading.parquet import parquet_parts, read_parquet, read_partitioned
from graphs.data.reading.rasa import read_rasa_yaml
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
        text_indices: The positions of the text columns.
        labels: Where and how it keeps its labels, if it has any. `label_index` is the position of a lone column.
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
        grid = apply_layouts(grid, request) if request.hints.layouts else grid
        self.columns = grid.columns
        sample = list(islice(grid.rows, HEADER_ROWS))
        wanted = Columns(request.hints.for_texts_alone()) if grid.labels else request.wanted
        self.text_indices, at = wanted.choose(self.columns, sample, self.source, grid.has_header, grid.offered)
        self.labels = grid.labels or (None if at is None else LabelReader([at], itemgetter(at)))
        self.label_index = self.labels.columns[0] if self.labels and len(self.labels.columns) == 1 else None
        self.class_names = grid.class_names.get(self.label_index, ())
        self.rows = chain(sample, grid.rows)
        self._layout = grid.layout
        self._note_text_columns()

    @property
    def text_names(self) -> list[str]:
        """Those of the text columns."""
        return [self.columns[at] for at in self.text_indices]

    def text(self, row: Row) -> str:
        """A row's text, cleaned as the texts of a corpus are. Each of several columns gives a line of it."""
        if len(self.text_indices) == 1:  # the usual case, in half the time
            return self._text_in(row, self.text_indices[0])
        return "\n".join(filter(None, (self._text_in(row, at) for at in self.text_indices)))

    def account(self, rows: int, *, labels: bool = False) -> str:
        """Say what was read, so that a wrong guess is seen."""
        parts = [self._layout, f"texts in {' and '.join(map(repr, self.text_names))}"]
        if labels and self.labels:
            parts.append(f"labels in {listing([self.columns[at] for at in self.labels.columns])}")
        return f"Read {rows:,} rows of {self.source}: {', '.join(filter(None, parts))}."

    def _text_in(self, row: Row, at: int) -> str:
        cell = row[at]
        if isinstance(cell, (list, dict)):
            raise InputError(
                f"The column {self.columns[at]!r} of {self.source} holds {str(cell)[:40]}, "
                "which is not one text. Flatten it, or choose another with --text-column."
            )
        text = clean_text(cell)
        return "" if text == SQL_NULL and not self.request.hints.literal else text

    def _note_text_columns(self) -> None:
        given = self.request.hints.text_columns
        names = self.text_names
        if len(names) < len(given):
            self.notices.append(
                f"The texts of training were in {listing(given)}, but {self.source} has them only in "
                f"{listing(names)}. If it has the rest under other names, give --text-column for each."
            )
        elif len(names) > max(len(given), 1):
            self.notices.append(
                f"Both {names[0]!r} and {names[1]!r} of {self.source} are read as the text. "
                f"For one alone, give such as --text-column {shlex.quote(names[1])}."
            )


@contextmanager
def open_table(path: Path | None, hints: Hints | None = None, max_bytes: int | None = None) -> Iterator[Table]:
    """Open a file or folder, or standard input for None. Read it inside the block."""
    request = Request(str(path or "standard input"), hints or Hints(), max_bytes)
    if path and path.is_dir():
        parts = parquet_parts(path)
        yield Table(read_partitioned(path, parts, request) if parts else read_folder(path, request), request)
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
    if suffix == ".spacy":
        return read_doc_bin(stream, request)
    text = decode(stream, request.source, request.notices, request.hints.encoding)
    if suffix in (".csv", ".tsv") or request.separator:
        return read_delimited(text, request)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(text, request)
    if suffix in (".yml", ".yaml"):
        return read_rasa_yaml(text, request)
    return read_text(text, request)
