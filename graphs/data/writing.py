"""Writing a table, in the format that its suffix names."""

import csv
import io
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, TextIO

from graphs.data.reading.cells import as_written, is_null, mend_surrogates
from graphs.data.reading.grids import Row
from graphs.data.writing_parquet import write_parquet
from graphs.support import InputError, say, unknown_name
from graphs.support.outputs import output_path
from graphs.support.scratch import temporary_folder

__all__ = ["check_table_format", "with_added", "write_csv", "write_table"]

_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)|^\\s(?=\\s*$)")  # XML drops a blank cell
_SHEET_ROWS = 1_048_576
_CELL_LENGTH = 32_767


def write_table(path: Path | None, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write rows as they come, to a file that appears only once complete, or as CSV to stdout for None."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # whatever the locale
        write_csv(sys.stdout, columns, rows)
        return
    check_table_format(path, columns)
    try:
        with output_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            _WRITERS[path.suffix.lower()](file, columns, rows)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def check_table_format(path: Path, columns: Sequence[str]) -> None:
    """Refuse a suffix that names no format, or one that cannot hold these columns."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"Cannot write {path}. {unknown_name('suffix', suffix, _WRITERS)}")
    repeated = [name for name, times in Counter(columns).items() if times > 1]
    if repeated and suffix in (".json", ".jsonl", ".parquet"):
        raise InputError(f"{path} cannot hold two columns named {repeated[0]!r}. Rename one, or write CSV.")


def with_added(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    """The columns and then the `added` ones, which are numbered if any of their names is taken."""
    endings = ("" if number == 1 else f"_{number}" for number in count(1))
    ending = next(end for end in endings if not {name + end for name in added} & set(columns))
    return [*columns, *(name + ending for name in added)]


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Row], delimiter: str = ",") -> None:
    """Write rows so that a spreadsheet runs none of their cells."""
    marked = 0

    def inert(cell: object) -> str:
        """A leading apostrophe is the only way for CSV to tell a spreadsheet that a cell is text."""
        nonlocal marked
        text = str(cell) if type(cell) is float and cell == cell else _string(cell)
        if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            marked += 1
            return f"'{text}"
        return text

    # Most cells are plainly harmless, and a call for each would take longer than a quick classifier does.
    csv.writer(file, delimiter=delimiter).writerows(
        [cell if type(cell) is str and cell.isascii() and cell[:1].isalnum() else inert(cell) for cell in row]
        for row in chain([columns], rows)
    )
    if marked:
        say(
            f"{marked:,} cell(s) got a leading apostrophe, so that a spreadsheet does not run them as formulas. "
            "To keep them unchanged, write .xlsx, .parquet, .json or .jsonl."
        )


def _write_json(file: TextIO, columns: Sequence[str], rows: Iterable[Row], lines: bool = False) -> None:
    def plain(cell: Any) -> Any:
        return cell.tolist() if hasattr(cell, "tolist") else as_written(cell)

    encode = json.JSONEncoder(ensure_ascii=False, default=plain).encode
    file.write("" if lines else "[\n")
    for number, row in enumerate(rows):
        cells = [cell if type(cell) is str or not is_null(cell) else None for cell in row]
        text = mend_surrogates(encode(dict(zip(columns, cells, strict=True))))
        if lines:
            file.write(f"{text}\n")
        else:
            file.write(f",\n{text}" if number else text)
    file.write("" if lines else "\n]\n")


def _string(cell: object) -> str:
    return mend_surrogates(as_written(cell))


def _write_xlsx(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import NUMERIC_TYPES, TIME_TYPES

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        is_number = isinstance(value, NUMERIC_TYPES) and abs(value) < 1e15  # Excel keeps 15 digits
        if is_number or (isinstance(value, TIME_TYPES) and getattr(value, "tzinfo", None) is None):
            return value
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", _string(value))
        if len(text) > _CELL_LENGTH:
            raise InputError(f"An xlsx cell holds at most {_CELL_LENGTH:,} characters. Write CSV instead.")
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"  # or "=1+1" would be stored as a formula
        return typed if text else None

    packed = io.BytesIO()  # an archive that fails on disk prints a traceback when it is collected
    with temporary_folder(Path(file.name).parent) as scratch:
        try:
            with _temporary_files_in(scratch):  # the first row opens the file in which openpyxl gathers them all
                sheet.append([cell(name) for name in columns])
            for number, row in enumerate(rows, 2):
                if number > _SHEET_ROWS:
                    raise InputError(f"An xlsx sheet holds at most {_SHEET_ROWS:,} rows. Write CSV instead.")
                sheet.append([cell(value) for value in row])
        except BaseException:
            with suppress(Exception):  # and so does a sheet that is left open
                sheet.close()
            raise
        book.save(packed)
    file.buffer.write(packed.getbuffer())


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    before = tempfile.tempdir
    tempfile.tempdir = str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = before


_WRITERS: dict[str, Callable[[TextIO, Sequence[str], Iterable[Row]], None]] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, delimiter="\t"),
    ".jsonl": partial(_write_json, lines=True),
    ".json": _write_json,
    ".parquet": write_parquet,
    ".xlsx": _write_xlsx,
}
