"""A column for each class, marked in the rows that it applies to, as survey coders and `get_dummies` have it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graphs.data.corpus import NONE_APPLIES
from graphs.data.reading.cells import is_blank
from graphs.data.reading.columns import Offered, plain_name
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.data.reading.layouts.marks import MARKS, MOSTLY, NO, UNKNOWN, YES, applying, mark
from graphs.support import InputError

__all__ = ["read"]

_PREFIX = re.compile(r"^(?:labels?|class|category|cats|intent|topic|tag)[_.:]\s*(?=\S)", re.IGNORECASE)


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """For a table that has no column of labels."""
    hints = request.hints
    labels = request.wanted.label.matches(grid.columns)
    if len(labels) == 1 or (hints.label_column and not hints.label_or_usual):
        return None
    unknown = set(map(mark, hints.unlabelled_values))

    def mark_in(row: Row, at: int) -> str:
        return UNKNOWN if mark(row[at]) in unknown else mark(row[at])

    names = list(map(plain_name, grid.columns))
    offered = range(len(names)) if grid.offered.labels is None else grid.offered.labels
    counts = {at: Counter(mark_in(row, at) for row in head) for at in offered if names[at] not in ("", "id", "text")}
    classes = {at: _PREFIX.sub("", grid.columns[at].strip()) for at in counts if _is_mostly_marks(counts[at])}
    if len(classes) < 2 or not set(labels) <= set(classes):
        return None
    is_known = set(map(plain_name, classes.values())) & set(map(plain_name, hints.known_labels))
    is_expected = hints.needs_labels or is_known or NONE_APPLIES in hints.unlabelled_values
    filled = (row for row in head if not all(map(is_blank, row)))
    if not is_expected and _may_be_flags([{mark_in(row, at) for at in classes} for row in filled]):
        return None
    for at in classes:
        if strays := counts[at].keys() - set(MARKS):
            raise InputError(
                f"{request.source} has a column for each class, but {grid.columns[at]!r} holds {min(strays)!r}. "
                "Write 0 or 1 there, or remove that column if it is no class."
            )
    reader = LabelReader(list(classes), lambda row: applying((classes[at], mark_in(row, at)) for at in classes), True)
    texts = [at for at in grid.offered.texts or range(len(names)) if at not in classes]
    return replace(grid, labels=reader, offered=Offered(texts))


def _is_mostly_marks(cells: Counter[str]) -> bool:
    marks = cells[YES] + cells[NO]
    return marks > 0 and marks >= MOSTLY * (cells.total() - cells[UNKNOWN])


def _may_be_flags(rows: list[set[str]]) -> bool:
    """Columns such as `urgent` and `solved` are filled in every row, and often all with no."""
    return {UNKNOWN} not in rows and sum(YES in marks for marks in rows) < MOSTLY * len(rows)
