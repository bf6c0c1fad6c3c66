"""The merged cells of LibreOffice's workbooks, which calamine does not read."""

import zipfile
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element, iterparse

__all__ = ["CONTENT", "merged_ranges"]

Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first cell, and of its last

CONTENT = "content.xml"  # which no workbook of Excel holds
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(stream: BinaryIO, sheet_name: str) -> Iterator[Range]:
    """Those that span several rows."""
    top = 0
    for row in _rows(stream, sheet_name):
        left = 0
        for cell in row:
            height, width = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
            if height > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += _count(cell, "number-columns-repeated")
        top += _count(row, "number-rows-repeated")


def _rows(stream: BinaryIO, sheet_name: str) -> Iterator[Element]:
    is_wanted = False
    with zipfile.ZipFile(stream) as archive, archive.open(CONTENT) as content:
        for event, element in iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                is_wanted = element.get(f"{_TABLE}name") == sheet_name
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if is_wanted:
                    yield element
                element.clear()


def _count(element: Element, attribute: str) -> int:
    return int(element.get(_TABLE + attribute, 1))
