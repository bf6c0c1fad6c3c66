"""What every format's reader returns: column names and lazy rows of equal length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import HEADER_ROWS, Columns
from graphs.data.reading.hints import Hints
from graphs.support import InputError

__all__ = ["Grid", "Request", "Row", "below_header", "refusing"]

Row = Sequence[Any]


@dataclass(frozen=True)
class Grid:
    """A table whose columns have no roles yet.

    Attributes:
        layout: How it was laid out, in words, where there was a choice.
        has_header: Whether a row was taken for the names of the columns.
        class_names: For a column of class numbers, the names that the file gives them.
    """

    columns: list[str]
    rows: Iterator[Row]
    layout: str = ""
    has_header: bool = False
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """One source to read: its name for messages, what the user says of it, and where notices collect."""

    source: str
    hints: Hints
    max_bytes: int | None = None
    notices: list[str] = field(default_factory=list)

    @cached_property
    def wanted(self) -> Columns:
        """The roles to look for."""
        return Columns(self.hints)


def below_header(numbered_rows: Iterable[tuple[int, Row]], position: int, request: Request, place: str = "") -> Grid:
    """Make a grid of the rows, each with its line number, that follow the header at `position`, if there is one."""
    rows, has_header = iter(numbered_rows), request.hints.header
    above = list(islice(rows, position + 1 if has_header else HEADER_ROWS))
    if has_header:
        line, names = above.pop() if above else (1, [])
        columns, layout = [as_written(cell) for cell in names], f"{place}header in row {line}"
        if titles := [as_written(cell) for _, row in above for cell in row if not is_blank(cell)]:
            request.notices.append(
                f"Skipped {position} row(s) above the header of {request.source}, from {titles[0][:40]!r}."
            )
    else:
        columns = [str(at + 1) for at in range(max((len(row) for _, row in above), default=0))]
        rows, layout = chain(above, rows), f"{place}no header"
    return Grid(columns, (_fit(row, len(columns), line, request.source) for line, row in rows), layout, has_header)


@contextmanager
def refusing(errors: tuple[type[Exception], ...], source: str, kind: str) -> Iterator[None]:
    """Turn a library's errors into advice."""
    try:
        yield
    except errors as error:
        raise InputError(f"{source} is not a readable {kind} ({error}). Save it again, or as CSV.") from None


def _fit(row: Row, width: int, line: int, source: str) -> Row:
    if len(row) == width:
        return row
    if not all(map(is_blank, row[width:])):
        raise InputError(
            f"{source}, line {line}: {len(row)} cells, but the header has {width}. "
            "Put double quotes around a text that holds the separator."
        )
    return [*row[:width], *[""] * (width - len(row))]
