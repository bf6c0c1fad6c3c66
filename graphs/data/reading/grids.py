"""What every format's reader returns: column names and lazy rows of equal length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import HEADER_ROWS, Columns, Row
from graphs.data.reading.hints import Hints
from graphs.support import InputError

__all__ = ["Grid", "Request", "Row", "below_header", "refusing"]


@dataclass(frozen=True)
class Grid:
    """A table whose columns have no roles yet.

    Attributes:
        layout: How it was laid out, in words, where there was a choice.
        has_header: Whether a row was taken for the names of the columns.
        class_names: By a column's position, the names that the file gives its class numbers.
    """

    columns: list[str]
    rows: Iterator[Row]
    layout: str = ""
    has_header: bool = False
    class_names: Mapping[int | None, Sequence[str]] = field(default_factory=dict)


class Request:
    """One source to read: its name for messages, what the user says of it, and where notices collect."""

    def __init__(self, source: str, hints: Hints, max_bytes: int | None = None) -> None:
        self.source = source
        self.hints = hints
        self.max_bytes = max_bytes
        self.notices: list[str] = []
        self.wanted = Columns(hints)
        self.needs_columns = hints.needs_labels or (hints.text_column and not hints.or_usual)


def below_header(rows: Iterator[tuple[int, Row]], position: int, request: Request, place: str = "") -> Grid:
    """Make a grid of the rows, each with its line number, that follow the header at `position`, if there is one."""
    if not request.hints.header:
        sample = list(islice(rows, HEADER_ROWS))
        width = max((len(row) for _, row in sample), default=0)
        numbers = [str(at + 1) for at in range(width)]
        return Grid(numbers, _fitted(chain(sample, rows), width, request.source), f"{place}no header")
    *above, (line, names) = list(islice(rows, position + 1)) or [(1, [])]
    if titles := [as_written(cell) for _, row in above for cell in row if not is_blank(cell)]:
        request.notices.append(
            f"Skipped {position} row(s) above the header of {request.source}, from {titles[0][:40]!r}."
        )
    columns = [as_written(cell) for cell in names]
    return Grid(columns, _fitted(rows, len(columns), request.source), f"{place}header in row {line}", has_header=True)


@contextmanager
def refusing(errors: tuple[type[Exception], ...], source: str, kind: str) -> Iterator[None]:
    """Turn a library's errors into advice."""
    try:
        yield
    except errors as error:
        raise InputError(f"{source} is not a readable {kind} ({error}). Save it again, or as CSV.") from None


def _fitted(rows: Iterable[tuple[int, Row]], width: int, source: str) -> Iterator[Row]:
    """The rows, padded or trimmed to the header's width."""
    for line, row in rows:
        if len(row) > width and not all(map(is_blank, row[width:])):
            raise InputError(
                f"{source}, line {line}: {len(row)} cells, but the header has {width}. "
                "Put double quotes around a text that holds the separator."
            )
        missing = width - len(row)
        yield [*row[:width], *[""] * missing] if missing else row
