"""What every format's reader returns: column names and lazy rows of equal length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import Columns
from graphs.support import InputError

__all__ = ["Grid", "Request", "Row", "below_header"]

Row = Sequence[Any]


class Grid(NamedTuple):
    """A table whose columns have no roles yet."""

    columns: list[str]
    rows: Iterator[Row]


@dataclass(frozen=True)
class Request:
    """One source to read: its name for messages, the columns wanted, and where notices collect."""

    source: str
    wanted: Columns
    max_bytes: int | None = None
    notices: list[str] = field(default_factory=list)


def below_header(numbered_rows: Iterable[tuple[int, Row]], position: int, request: Request) -> Grid:
    """Make a grid of the rows, each with its line number, that follow the header at `position`."""
    rows = iter(numbered_rows)
    above = [row for _, row in islice(rows, position + 1)]
    columns = [as_written(cell) for cell in above.pop()] if above else []
    if titles := [as_written(cell) for row in above for cell in row if not is_blank(cell)]:
        request.notices.append(
            f"Skipped {position} row(s) above the header of {request.source}, from {titles[0][:40]!r}."
        )
    return Grid(columns, (_fit(row, len(columns), line, request.source) for line, row in rows))


def _fit(row: Row, width: int, line: int, source: str) -> Row:
    if len(row) == width:
        return row
    if not all(map(is_blank, row[width:])):
        raise InputError(
            f"{source}, line {line}: {len(row)} cells, but the header has {width}. "
            "Put double quotes around a text that holds the separator."
        )
    return [*row[:width], *[""] * (width - len(row))]
