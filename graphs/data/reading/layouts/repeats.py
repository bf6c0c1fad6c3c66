"""Labels repeat, and texts do not. That tells the two apart where a layout leaves only a few columns."""

from collections.abc import Sequence

from graphs.data.reading.cells import is_blank
from graphs.data.reading.columns import plain_name
from graphs.data.reading.grids import Grid, Request, Row

__all__ = ["may_hold_texts", "repeats"]


def repeats(rows: Sequence[Row], at: int) -> bool:
    """Whether a column's values occur at least twice on average."""
    cells = [plain_name(row[at]) for row in rows if not is_blank(row[at])]
    return 0 < 2 * len(set(cells)) <= len(cells)


def may_hold_texts(grid: Grid, rows: Sequence[Row], columns: list[int], request: Request) -> list[int]:
    """Those of these columns that do not repeat, unless a name already says where the texts are."""
    if request.wanted.text.matches(grid.columns):
        return columns
    return [at for at in columns if not repeats(rows, at)] or columns
