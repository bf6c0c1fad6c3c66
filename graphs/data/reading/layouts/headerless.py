"""Two columns without a header, as many public corpora have."""

from collections.abc import Sequence
from itertools import chain

from graphs.data.reading.cells import is_blank, is_figure
from graphs.data.reading.columns import plain_name
from graphs.data.reading.grids import Grid, Request, Row

__all__ = ["read"]


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """Labels repeat and texts do not. The first row is data if its label is also that of a later row."""
    hints = request.hints
    is_named = (hints.text_columns and not hints.or_usual) or (hints.label_column and not hints.label_or_usual)
    if len(grid.columns) != 2 or is_named or not (grid.has_header or not hints.header):
        return None
    if request.wanted.text.matches(grid.columns) or request.wanted.label.is_plain_in(grid.columns):
        return None
    first: list[Row] = [grid.columns] if grid.has_header else []
    cells = [[plain_name(row[at]) for row in (*first, *head) if not is_blank(row[at])] for at in (0, 1)]
    for label, text in ((0, 1), (1, 0)):
        are_labels = 0 < 2 * len(set(cells[label])) <= len(cells[label])
        are_texts = 2 * len(set(cells[text])) > len(cells[text]) and not all(map(is_figure, cells[text]))
        if are_labels and are_texts and (not first or cells[label].count(plain_name(first[0][label])) > 1):
            columns = ["label", "text"] if text else ["text", "label"]
            return Grid(columns, chain(first, grid.rows), "no header")
    return None
