"""The ways in which tools lay out texts and labels. Each has a small reader, which knows its layout by sure signs.

A reader takes a grid and its first rows, and returns the grid as it should be understood, or None if the layout is
not its own. Where labels are wanted, the first rows are all of them, since the labelled ones may come last.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice

from graphs.data.reading.columns import HEADER_ROWS
from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.layouts import (
    class_columns,
    doccano,
    fences,
    headerless,
    label_studio,
    lists,
    multi_hot,
    qualtrics,
    spacy_cats,
)
from graphs.data.reading.limits import MAX_ROWS

__all__ = ["apply_layouts"]

Layout = Callable[[Grid, Sequence[Row], Request], Grid | None]

# Any number of these may apply, and then the first of the next that does.
_OF_ROWS: list[Layout] = [
    fences.read,
    qualtrics.read,
    label_studio.read_tasks,
    label_studio.read_flat,
    spacy_cats.read_paragraphs,
    headerless.read,
]
_OF_LABELS: list[Layout] = [
    label_studio.read_choices,
    doccano.read,
    spacy_cats.read,
    multi_hot.read,
    lists.read,
    class_columns.read,
]


def apply_layouts(grid: Grid, request: Request) -> Grid:
    """The grid as the readers of its layouts understand it."""
    wants_labels = request.hints.wants_labels
    for layout in _OF_ROWS + _OF_LABELS if wants_labels else _OF_ROWS:
        if grid.labels:
            break
        head = list(islice(grid.rows, MAX_ROWS if wants_labels else HEADER_ROWS))
        grid = replace(grid, rows=chain(head, grid.rows))
        grid = layout(grid, head, request) or grid
    return grid
