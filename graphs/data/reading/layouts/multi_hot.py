"""A list of zeros and ones for each text, with a place for each class, as simpletransformers has it."""

from collections.abc import Sequence
from dataclasses import replace

from graphs.data.reading.cells import clean_label, is_blank
from graphs.data.reading.grids import Grid, LabelReader, Request, Row
from graphs.data.reading.layouts.lists import as_list

__all__ = ["read"]

_APPLIES = {"1": True, "true": True, "0": False, "false": False}


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """The classes are 0, 1, 2 and so on. Lists of the labels 0 and 1 would not all be of one length."""
    at = grid.label_column(head, request)
    if at is None or grid.class_names.get(at):
        return None
    lengths = set()
    for row in head:
        marks = _marks(row[at])
        if marks is None:
            return None
        lengths.add(len(marks))
    if len(lengths - {0}) != 1 or max(lengths) < 2:
        return None

    def labels(row: Row) -> object:
        marks = _marks(row[at])
        return [place for place, applies in enumerate(marks) if applies] if marks else None

    return replace(grid, labels=LabelReader([at], labels, denies=True)).known_as("labels as zeros and ones")


def _marks(cell: object) -> list[bool] | None:
    """Empty for a blank cell, and None for one that is no list of zeros and ones."""
    items = [] if is_blank(cell) else as_list(cell)
    if items is None:
        return None
    keys = [clean_label(item).lower() for item in items]
    return [_APPLIES[key] for key in keys] if set(keys) <= _APPLIES.keys() else None
