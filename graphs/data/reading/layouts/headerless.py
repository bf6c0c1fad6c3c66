"""Two columns without a header, as many public corpora have."""

from collections.abc import Sequence
from itertools import chain, permutations

from graphs.data.reading.cells import is_blank, is_figure
from graphs.data.reading.columns import plain_name
from graphs.data.reading.grids import Grid, Request, Row
from graphs.data.reading.layouts.repeats import repeats

__all__ = ["read"]


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """The first row is data if its label is also that of a later row."""
    hints = request.hints
    is_named = (hints.text_columns and not hints.or_usual) or (hints.label_column and not hints.label_or_usual)
    first: list[Row] = [grid.columns] if grid.has_header else []
    if is_named or not (first or not hints.header):
        return None
    if request.wanted.text.matches(grid.columns) or request.wanted.label.is_plain_in(grid.columns):
        return None
    rows = [*first, *head]
    filled = [at for at in range(len(grid.columns)) if not all(is_blank(row[at]) for row in rows)]
    for label, text in permutations(filled) if len(filled) == 2 else ():
        are_texts = not (repeats(rows, text) or all(is_blank(row[text]) or is_figure(row[text]) for row in rows))
        is_data = not first or plain_name(first[0][label]) in (plain_name(row[label]) for row in head)
        if are_texts and is_data and repeats(rows, label):
            columns = [{label: "label", text: "text"}.get(at, str(at + 1)) for at in range(len(grid.columns))]
            return Grid(columns, chain(first, grid.rows), "no header")
    return None
