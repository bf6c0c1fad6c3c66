"""A column for each class, marked in the rows that it applies to, as survey coders and `get_dummies` have it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from graphs.data.reading.cells import NONE_APPLIES, as_written, clean_label, is_blank
from graphs.data.reading.columns import Offered, plain_name
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.support import InputError

__all__ = ["read"]

_YES = {"1", "true", "yes", "y", "x", "✓", "✔", "wahr", "vrai", "verdadero", "ja", "oui", "sí"}
_NO = {"0", "false", "no", "n", "falsch", "faux", "falso", "nein", "non"}
_MARKS = _YES | _NO
_PREFIX = re.compile(r"^(?:labels?|class|category|cats|intent|topic|tag)[_.:]\s*(?=\S)", re.IGNORECASE)
_MOSTLY = 0.8

Cleaner = Callable[[object], str]


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """For a table that has no column of labels. A row that is blank in all these columns is unlabelled."""
    hints = request.hints
    names = list(map(plain_name, grid.columns))
    labels = request.wanted.label.matches(grid.columns)
    if len(labels) == 1 or (hints.label_column and not hints.label_or_usual):
        return None
    clean = _cleaner(hints.unlabelled_values)
    offered = range(len(names)) if grid.offered.labels is None else grid.offered.labels
    counts = {at: Counter(clean(row[at]) for row in head) for at in offered if names[at] not in ("", "id", "text")}
    columns = [at for at, cells in counts.items() if _is_mostly_marks(cells)]
    if len(columns) < 2 or not set(labels) <= set(columns):
        return None
    classes = {at: _PREFIX.sub("", grid.columns[at].strip()) for at in columns}
    is_known = set(map(plain_name, classes.values())) & set(map(plain_name, hints.known_labels))
    is_expected = hints.needs_labels or is_known or NONE_APPLIES in hints.unlabelled_values
    filled = (row for row in head if not all(map(is_blank, row)))
    if not is_expected and _may_be_flags([{clean(row[at]) for at in columns} for row in filled]):
        return None
    for at in columns:
        if strays := counts[at].keys() - _MARKS - {""}:
            raise InputError(
                f"{request.source} has a column for each class, but {grid.columns[at]!r} holds {min(strays)[:40]!r}. "
                "Write 0 or 1 there, or remove that column if it is no class."
            )

    def labels_of(row: Row) -> object:
        marks = {at: clean(row[at]) for at in columns}
        return [classes[at] for at in columns if marks[at] in _YES] if any(marks.values()) else None

    texts = [at for at in grid.offered.texts or range(len(names)) if at not in columns]
    return replace(grid, labels=LabelReader(columns, labels_of, denies=True), offered=Offered(texts))


def _cleaner(unlabelled_values: Sequence[str]) -> Cleaner:
    """Cells in lower case, and empty where they say nothing."""
    blank = {"-1", *map(plain_name, unlabelled_values)}

    @cache
    def clean(text: str) -> str:
        key = clean_label(text).lower()
        return "" if is_blank(text) or key in blank else key

    return lambda cell: clean(as_written(cell)[:40])


def _may_be_flags(rows: list[set[str]]) -> bool:
    """Columns such as `urgent` and `solved` are filled in every row, and often all with no."""
    return {""} not in rows and sum(bool(marks & _YES) for marks in rows) < _MOSTLY * len(rows)


def _is_mostly_marks(cells: Counter[str]) -> bool:
    """One typing error must not make a class vanish."""
    marks = sum(cells[key] for key in _MARKS)
    return marks > 0 and marks >= _MOSTLY * (cells.total() - cells[""])
