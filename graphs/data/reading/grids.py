"""What every format's reader returns: column names and lazy rows of equal length."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.columns import HEADER_ROWS, Columns, Offered, Row
from graphs.data.reading.hints import Hints
from graphs.support import InputError

__all__ = ["Grid", "LabelReader", "Request", "Row", "below_header", "refusing"]


class LabelReader(NamedTuple):
    """How a layout keeps a row's labels in its `columns`.

    Attributes:
        read: Gives a label, a list of them, or None if the row is unlabelled.
        denies: An empty list is sure to mean that no class applies, as the row has said no to each.
    """

    columns: Sequence[int]
    read: Callable[[Row], object]
    denies: bool = False


@dataclass(frozen=True)
class Grid:
    """A table whose columns have no roles yet.

    Attributes:
        layout: How it was laid out, in words, where there was a choice.
        has_header: Whether a row was taken for the names of the columns.
        class_names: By a column's position, the names that the file gives its class numbers.
        offered, labels: What the reader of its layout knows of its texts and labels.
    """

    columns: list[str]
    rows: Iterator[Row]
    layout: str = ""
    has_header: bool = False
    class_names: Mapping[int | None, Sequence[str]] = field(default_factory=dict)
    offered: Offered = field(default_factory=Offered)
    labels: LabelReader | None = None

    def known_as(self, layout: str) -> "Grid":
        """With more words on its layout."""
        return replace(self, layout=", ".join(filter(None, [self.layout, layout])))

    def label_column(self, head: Sequence[Row], request: "Request") -> int | None:
        """The position of the column of labels, if there is no doubt about it."""
        matches = request.wanted.label_columns(self.columns, head[:HEADER_ROWS], self.offered)
        return matches[0] if len(matches) == 1 else None

    def is_overruled(self, label_column: int, request: "Request") -> bool:
        """Whether the user has named another column for the labels."""
        named = request.wanted.label.named(self.columns)
        return (
            bool(request.hints.label_column)
            and named != [label_column]
            and (bool(named) or not request.hints.label_or_usual)
        )


class Request:
    """One source to read: its name for messages, what the user says of it, and where notices collect."""

    def __init__(self, source: str, hints: Hints, max_bytes: int | None = None) -> None:
        self.source = source
        self.hints = hints
        self.max_bytes = max_bytes
        self.notices: list[str] = []
        self.wanted = Columns(hints)
        self.separator = None if hints.separator_or_usual else hints.separator
        self.needs_columns = hints.needs_labels or (hints.text_columns and not hints.or_usual)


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
                "Put double quotes around a text that holds the separator, or name the right one with --separator."
            )
        missing = width - len(row)
        yield [*row[:width], *[""] * missing] if missing else row
