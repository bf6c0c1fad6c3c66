"""Parquet files and Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from graphs.data.reading.columns import HEADER_ROWS
from graphs.data.reading.grids import Grid, Request, Row, below_header
from graphs.data.reading.limits import MAX_BYTES, MAX_SHEET_CELLS
from graphs.support import InputError
from graphs.support.streams import check_size

__all__ = ["read_parquet", "read_workbook"]

_BATCH_ROWS = 4096
_EXACT_INTEGERS = 2**53
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_parquet(stream: BinaryIO, request: Request) -> Grid:
    """Stream the rows of a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    errors = (pa.ArrowException, OSError, ValueError)
    with _refusing(errors, request.source, "Parquet file"):
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    check_size(size, request.max_bytes, request.source)

    def rows() -> Iterator[Row]:
        with _refusing(errors, request.source, "Parquet file"):
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return Grid(file.schema_arrow.names, rows())


def read_workbook(stream: BinaryIO, request: Request) -> Grid:
    """Read the first of the sheets whose header names the most of the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    with _refusing((CalamineError, zipfile.BadZipFile, zlib.error), request.source, "xlsx workbook"):
        _check_extent(stream, request.source)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.start is not None]
    if not sheets:
        return Grid([], iter(()))
    headers = [request.wanted.find_header(sheet.to_python(nrows=HEADER_ROWS)) for sheet in sheets]
    sheet, header = max(zip(sheets, headers, strict=True), key=lambda pair: pair[1].named)
    if others := [other.name for other in sheets if other is not sheet]:
        request.notices.append(f"Read the sheet {sheet.name!r} of {request.source}, not {others}.")
    rows = ([_as_shown(cell) for cell in row] for row in sheet.to_python())
    return below_header(enumerate(rows, 1), header.position, request)


def _check_extent(stream: BinaryIO, source: str) -> None:
    """A sheet is unpacked whole, empty cells included, so one stray far cell could exhaust memory."""
    with zipfile.ZipFile(stream) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), MAX_BYTES, source)
        for name in archive.namelist():
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last is None:
                continue
            width = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(last[1])))
            if width * int(last[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {source} reaches cell {(last[1] + last[2]).decode()}, beyond the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete the stray cells, or save the sheet as CSV."
                )


def _as_shown(cell: Any) -> Any:
    """Workbooks store every number as a float."""
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_INTEGERS
    return int(cell) if whole else cell


@contextmanager
def _refusing(errors: tuple[type[Exception], ...], source: str, kind: str) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise InputError(f"{source} is not a readable {kind} ({error}). Save it again, or as CSV.") from None
