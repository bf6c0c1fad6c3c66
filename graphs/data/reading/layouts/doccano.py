"""doccano lists a text's labels in JSON, and joins them by # in CSV. It exports unlabelled texts with an empty list."""

import re
from collections.abc import Sequence
from dataclasses import replace

from graphs.data.reading.cells import parse_literal
from graphs.data.reading.columns import plain_name
from graphs.data.reading.grids import Grid, LabelReader, Request, Row

__all__ = ["read"]

_JOINT = re.compile(r"(?<=\S)#(?=[^#\s])")  # leaves "C#" and "issue #1" whole


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """Known by its columns or, where those have been cut down, by labels that also occur joined."""
    names = list(map(plain_name, grid.columns))
    at = names.index("cats") if "cats" in names else grid.label_column(head, request)  # `cats` are its intents
    if at is None or "id" not in names or names[at] not in ("label", "cats") or grid.is_overruled(at, request):
        return None
    written = {row[at].strip().casefold() for row in head if isinstance(row[at], str)}
    is_joined = any(part in written for cell in written if _JOINT.search(cell) for part in _JOINT.split(cell))
    is_whole = {"text", "comments"} <= set(names) or "data" in names
    if not (is_joined or is_whole) or any(isinstance(row[at], dict) for row in head):
        return None

    def labels(row: Row) -> object:
        listed = _listed(row[at])
        if listed is not None:
            return listed or None
        return _JOINT.split(row[at]) if isinstance(row[at], str) and _JOINT.search(row[at]) else row[at]

    if empty := sum(_listed(row[at]) == [] for row in head):
        request.notices.append(
            f"{empty:,} row(s) of {request.source} have an empty list of labels, which in doccano means unlabelled."
        )
    offered = grid.offered._replace(texts=[names.index("data")]) if "text" not in names and "data" in names else None
    return replace(grid, labels=LabelReader([at], labels), offered=offered or grid.offered)


def _listed(cell: object) -> list[str] | None:
    value = parse_literal(cell)
    return value if isinstance(value, list) and all(isinstance(each, str) for each in value) else None
