"""A table that was pasted from a chat, with the fences of its code block."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphs.data.reading.cells import is_blank
from graphs.data.reading.grids import Grid, Request, Row

__all__ = ["read"]

_FENCE = re.compile(r"\s*```\w*\s*")


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid:
    """Leave out the rows that hold only a fence. The closing one may be far down, so this is for every table."""

    def rows() -> Iterator[Row]:
        for number, row in enumerate(grid.rows, 1):
            if row and isinstance(row[0], str) and _FENCE.fullmatch(row[0]) and all(map(is_blank, row[1:])):
                request.notices.append(f"{request.source}, data row {number}: left out the Markdown fence.")
            else:
                yield row

    return replace(grid, rows=rows())
