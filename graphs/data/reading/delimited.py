"""CSV, TSV and files with one text per line."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TextIO

from graphs.data.reading.columns import HEADER_ROWS, Columns, HeaderRow
from graphs.data.reading.grids import Grid, Request, Row, below_header
from graphs.support import InputError

__all__ = ["read_delimited", "read_lines_or_delimited"]

_NO_SEPARATOR = "\x1f"  # reads a single column, whose texts may hold bare commas
_SAMPLE_LENGTH = 2**20

# The default of 128 KB is the only limit that the csv module has, and it is shared by the process.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


class _Layout(NamedTuple):
    separator: str
    header: HeaderRow
    sample: list[list[str]]

    def merit(self) -> tuple[int, bool, int]:
        """Prefer known column names, then several columns, then rows as wide as the header."""
        width = len(self.sample[self.header.position])
        return self.header.named, width > 1, sum(len(row) == width for row in self.sample)


def read_delimited(text: TextIO, request: Request) -> Grid:
    """Read a table with a header, whichever of the usual separators it has."""
    separator, header, sample = _find_layout(text, request.wanted)
    names = sample[header.position]
    dialect: dict[str, Any] = {
        "delimiter": separator if len(names) > 1 else _NO_SEPARATOR,
        "skipinitialspace": len(names) > 1 and all(name.startswith(" ") for name in names[1:]),
        "strict": True,  # or an unclosed quote would swallow the rows after it
    }
    if dialect["delimiter"] == "\t" and _quotes_are_text(text, header.position, len(names)):
        dialect["quoting"] = csv.QUOTE_NONE
    return below_header(_numbered_rows(text, dialect, request.source), header.position, request)


def read_lines_or_delimited(text: TextIO, request: Request) -> Grid:
    """Read one text per line, unless the file plainly starts with a header."""
    _, header, sample = _find_layout(text, request.wanted)
    role = request.wanted.text
    if header.named == 2 or (role.given is not None and not role.or_usual):
        return read_delimited(text, request)
    # A text such as "Message, then call me" also has a usual name in it, but no table below it.
    names = sample[header.position]
    rows = [row for row in sample if any(row)]
    if role.matches(names) and rows[0] is names and all(len(row) == len(names) for row in rows):
        request.notices.append(f"Took the first line of {request.source} for a header: {names}.")
        return read_delimited(text, request)
    request.notices.append(f"{request.source} has no header with a text column, so each line is one text.")
    text.seek(0)
    return Grid(["text"], ([line.rstrip("\r\n")] for line in text))


def _find_layout(text: TextIO, wanted: Columns) -> _Layout:
    # csv.Sniffer is no help here: it goes by character counts, which prose and titles upset.
    text.seek(0)
    lines = text.readlines(_SAMPLE_LENGTH)
    layouts = []
    for separator in ("\t", ",", ";", "|", _NO_SEPARATOR):
        reader = csv.reader((line[:_SAMPLE_LENGTH] for line in lines), delimiter=separator)
        sample = list(islice(reader, HEADER_ROWS)) or [[]]
        layouts.append(_Layout(separator, wanted.find_header(sample), sample))
    return max(layouts, key=_Layout.merit)


def _quotes_are_text(text: TextIO, skip: int, width: int) -> bool:
    """Whether a TSV file is the kind without quoting: every line is a full row, and quoting spoils that."""

    def lines() -> Iterator[str]:
        text.seek(0)
        return (line for line in islice(text, skip, None) if line.strip())

    if any(line.count("\t") != width - 1 for line in lines()):
        return False
    reader = csv.reader(lines(), delimiter="\t", strict=True)
    try:
        return any(reader.line_num != number for number, _ in enumerate(reader, 1))
    except csv.Error:
        return True


def _numbered_rows(text: TextIO, dialect: dict[str, Any], source: str) -> Iterator[tuple[int, Row]]:
    text.seek(0)
    reader = csv.reader(text, **dialect)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quote is unclosed or misplaced ({error}). "
            'Put quotes around the whole cell and double those inside it ("").'
        ) from None
