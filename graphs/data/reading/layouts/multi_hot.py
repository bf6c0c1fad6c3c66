"""A list of zeros and ones for each text, with a place for each class, as simpletransformers has it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graphs.data.reading.cells import as_written, is_blank
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.data.reading.layouts.lists import as_list
from graphs.data.reading.layouts.marks import MARKS, MOSTLY, applying, mark
from graphs.support import InputError

__all__ = ["read"]


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """The classes are 0, 1, 2 and so on. Lists of the labels 0 and 1 would not nearly all be of one length."""
    at = grid.label_column(head, request)
    if at is None or grid.class_names.get(at):
        return None
    lengths = Counter(_length(row[at]) for row in head if not is_blank(row[at]) and as_list(row[at]) != [])
    classes, count = max(lengths.items(), key=lambda pair: pair[1], default=(0, 0))
    if classes < 2 or count < MOSTLY * lengths.total():
        return None

    def labels(row: Row) -> object:
        items = [] if is_blank(row[at]) else as_list(row[at])
        if items != [] and _length(items) != classes:
            raise InputError(
                f"{request.source} has a list of {classes} zeros and ones for most texts, but "
                f"{as_written(row[at])[:40]} for one. Write that like the others, or leave it blank."
            )
        return applying(enumerate(map(mark, items or ())))

    return replace(grid, labels=LabelReader([at], labels, denies=True)).known_as("labels as zeros and ones")


def _length(cell: object) -> int:
    """That of a list of marks, and 0 for any other cell."""
    items = as_list(cell) or []
    return len(items) if all(mark(item) in MARKS for item in items) else 0
