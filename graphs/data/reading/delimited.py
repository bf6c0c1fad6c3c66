"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TextIO

from graphs.data.reading.columns import HEADER_ROWS, HeaderRow
from graphs.data.reading.grids import Grid, Request, Row, below_header
from graphs.support import InputError

__all__ = ["find_layout", "read_delimited"]

_NO_SEPARATOR = "\x1f"  # reads a single column, whose texts may hold bare commas
_SAMPLE_LENGTH = 2**20

# The default of 128 KB is the only limit that the csv module has, and it is shared by the process.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


class _Layout(NamedTuple):
    separator: str
    quote: str
    header: HeaderRow
    sample: list[list[str]]
    names: list[str]  # the header's cells, or else those of the first row that has any

    def merit(self) -> tuple[int, bool, int, int]:
        """Prefer known column names, several columns, rows as wide as the header, and no space after a separator."""
        width = len(self.names)
        spaced = sum(cell.startswith(" ") for row in self.sample for cell in row[1:])  # as after a comma in prose
        return self.header.named, width > 1, sum(len(row) == width for row in self.sample), -spaced


def read_delimited(text: TextIO, request: Request) -> Grid:
    """Read a table, whichever of the usual separators it has."""
    separator, quote, header, _, names = find_layout(text, request)
    dialect: dict[str, Any] = {
        "delimiter": separator if len(names) > 1 else _NO_SEPARATOR,
        "quotechar": quote,
        "skipinitialspace": len(names) > 1 and all(name.startswith(" ") for name in names[1:]),
        "strict": True,  # or an unclosed quote would swallow the rows after it
    }
    if dialect["delimiter"] == "\t" and quote == '"' and _quotes_are_text(text, header.position, len(names)):
        dialect["quoting"] = csv.QUOTE_NONE
    return below_header(_numbered_rows(text, dialect, request.source), header.position, request)


def find_layout(text: TextIO, request: Request) -> _Layout:
    """The likeliest separator, with the header and the first rows that it gives."""
    # csv.Sniffer is no help here: it goes by character counts, which prose and titles upset.
    text.seek(0)
    lines = [line[:_SAMPLE_LENGTH] for line in text.readlines(_SAMPLE_LENGTH)]
    may_be_a_list = not (request.hints.header or request.needs_columns)
    layouts = []
    usual = [*(request.hints.separator or ""), "\t", ",", ";", "|", _NO_SEPARATOR]
    for separator in request.separator or usual:
        quote = _quote(lines, separator)
        sample = list(islice(csv.reader(lines, delimiter=separator, quotechar=quote), HEADER_ROWS)) or [[]]
        is_ragged = len({len(row) for row in sample if row}) > 1
        if not (may_be_a_list and is_ragged and separator in ",;|") or request.separator:
            header = request.wanted.find_header(sample)
            names = sample[header.position] or next(filter(None, sample), [])
            layouts.append(_Layout(separator, quote, header, sample, names))
    return max(layouts, key=_Layout.merit)


def _quote(lines: list[str], separator: str) -> str:
    """An apostrophe if cells are enclosed in those, and that gives more rows the same width."""

    def even_rows(quote: str) -> int:
        return max(Counter(map(len, csv.reader(lines, delimiter=separator, quotechar=quote))).values())

    edge = re.escape(separator)
    enclosed = re.compile(rf"(?:^|{edge})'[^'{edge}]*{edge}(?:[^']|'')*'(?:{edge}|\s*$)")
    return "'" if any(map(enclosed.search, lines)) and even_rows("'") > even_rows('"') else '"'


def _quotes_are_text(text: TextIO, skip: int, width: int) -> bool:
    """Whether a TSV file is the kind without quoting: each line is a row, and quoting spoils that."""
    text.seek(0)
    for line in islice(text, skip, None):
        tabs = line.count("\t")
        if tabs >= width or (tabs < width - 1 and line.count('"') % 2):  # a part of a quoted cell
            return False
    text.seek(0)
    reader = csv.reader(islice(text, skip, None), delimiter="\t", strict=True)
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
