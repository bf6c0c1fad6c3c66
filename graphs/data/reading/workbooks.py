"""Workbooks of Excel, new and old, and of LibreOffice."""

import re
import warnings
import zipfile
import zlib
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from graphs.data.reading import ods
from graphs.data.reading.columns import HEADER_ROWS
from graphs.data.reading.grids import Grid, Request, below_header, refusing
from graphs.data.reading.limits import MAX_BYTES, MAX_SHEET_CELLS
from graphs.support import InputError, unknown_name
from graphs.support.streams import check_size, peek

__all__ = ["read_workbook"]

_EXACT_INTEGERS = 2**53
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(stream: BinaryIO, request: Request) -> Grid:
    """Read the sheet that was asked for, or the first visible one whose header names the most wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    with refusing((CalamineError, zipfile.BadZipFile, zlib.error), request.source, "xlsx or xls workbook"):
        is_ods = False
        if peek(stream, 2) == b"PK":
            _check_extent(stream, request.source)
            is_ods = zipfile.Path(stream, ods.CONTENT).exists()
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        opened = (book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in _names(book, request))
        sheets = [sheet for sheet in opened if sheet.start is not None]
    if not sheets:
        return Grid([], iter(()))
    headers = [request.wanted.find_header(_cells(sheet, stream, HEADER_ROWS)) for sheet in sheets]
    sheet, header = max(zip(sheets, headers, strict=True), key=lambda pair: pair[1].named)
    if others := [other.name for other in sheets if other is not sheet]:
        request.notices.append(
            f"Read the sheet {sheet.name!r} of {request.source}, not {others}. Choose another with --sheet."
        )
    rows = _cells(sheet, stream)
    with refusing((ParseError, ValueError), request.source, "ods workbook"):
        ranges = list(ods.merged_ranges(stream, sheet.name)) if is_ods else sheet.merged_cell_ranges
    for (top, left), (bottom, _) in ranges:
        if top > header.position or not request.hints.header:  # only the first cell of a range holds its value
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    # Empty columns on the left are no part of the table, unless columns go by their numbers.
    left = sheet.start[1] if sheet.start and request.hints.header else 0
    return below_header(enumerate((row[left:] for row in rows), 1), header.position, request, f"sheet {sheet.name!r}, ")


def _names(book: Any, request: Request) -> list[str]:
    from python_calamine import SheetVisibleEnum

    wanted = request.hints.sheet
    if wanted is None:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if names := [name for name in book.sheet_names if name.strip().casefold() == wanted.strip().casefold()]:
        return names[:1]
    raise InputError(f"{request.source}: {unknown_name('sheet', wanted, book.sheet_names)}")


def _cells(sheet: Any, stream: BinaryIO, count: int | None = None) -> list[list[Any]]:
    """The first `count` rows, from the cell A1 on."""
    try:
        rows = sheet.to_python(skip_empty_area=False, nrows=count)
    except OverflowError:  # calamine cannot skip a cell whose date or duration is out of range; openpyxl can
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):
            values = load_workbook(stream, data_only=True)[sheet.name].iter_rows(max_row=count, values_only=True)
            rows = [["" if cell is None else cell for cell in row] for row in values]
    return [[_as_shown(cell) for cell in row] for row in rows]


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
