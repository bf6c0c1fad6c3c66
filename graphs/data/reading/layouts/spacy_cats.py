"""spaCy gives each text its `cats`: a score for each class, which is 1 for those that apply."""

from collections.abc import Sequence
from dataclasses import replace

from graphs.data.reading.cells import parse_literal
from graphs.data.reading.columns import plain_name
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.data.reading.layouts.marks import MARKS, applying, mark

__all__ = ["read", "read_paragraphs"]


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """Scores under `cats`, or under any name that labels may have."""
    at = grid.label_column(head, request)
    names = list(map(plain_name, grid.columns))
    if at is None and "cats" in names and not grid.is_overruled(names.index("cats"), request):
        at = names.index("cats")
    elif at is None or not any(_marks(row[at]) for row in head):
        return None

    def labels(row: Row) -> object:
        marks = _marks(row[at])
        return row[at] if marks is None else applying(marks.items())

    return replace(grid, labels=LabelReader([at], labels, denies=True))


def read_paragraphs(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """The training format of spaCy 2, in which a document's paragraphs are its texts."""
    if "paragraphs" not in grid.columns or request.wanted.text.matches(grid.columns):
        return None
    at = grid.columns.index("paragraphs")
    paragraphs = (each for row in grid.rows if isinstance(row[at], list) for each in row[at] if isinstance(each, dict))
    return Grid(["text", "cats"], ([each.get("raw"), each.get("cats")] for each in paragraphs), "spaCy's paragraphs")


def _marks(cell: object) -> dict[str, str] | None:
    """None if the cell is no map of classes to scores."""
    value = parse_literal(cell)
    if isinstance(value, list) and all(isinstance(each, dict) and "label" in each for each in value):
        value = {str(each["label"]): each.get("value") for each in value}
    if not isinstance(value, dict):
        return None
    marks = {name: mark(round(score) if _is_share(score) else score) for name, score in value.items()}
    return marks if set(marks.values()) <= set(MARKS) else None


def _is_share(score: object) -> bool:
    return isinstance(score, float) and 0 < score < 1
