"""Lists of labels that have been saved as text, as JSON, Python, NumPy, R or PostgreSQL spell them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from graphs.data.reading.cells import is_blank, is_figure, parse_literal
from graphs.data.reading.grids import Grid, LabelReader, Request, Row

__all__ = ["as_list", "read"]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|“[^”]*”|‘[^’]*’"""
_ENCLOSED = re.compile(r"""\[(.*)\]|\{([^:]*)\}|c?\((\s*['"\d].*[,'"].*|)\)|set\(\)|character\(0\)""", re.DOTALL)
_ITEM = re.compile(rf"\s*(?:({_QUOTED})|([^\s,;\[\]{{}}][^,;\[\]{{}}]*))\s*[,;]?")
_NUMPY_WORDS = ("nan", "inf")
_HALF_OPEN = re.compile(r"\s*(\(.*\]|\[.*\))\s*")


def read(grid: Grid, head: Sequence[Row], request: Request) -> Grid | None:
    """A stray "[deleted]" among plain labels is no list, nor is "[0, 10]" among intervals such as "(10, 20]"."""
    at = grid.label_column(head, request)
    if at is None:
        return None
    cells = {row[at] for row in head if isinstance(row[at], str) and not is_blank(row[at])}
    listed = {cell: labels for cell in cells if (labels := as_list(cell)) is not None}
    if not listed or any(map(_HALF_OPEN.fullmatch, cells)):
        return None
    is_sure = any(len(labels) != 1 or labels != [cell.strip()[1:-1]] for cell, labels in listed.items())
    if not (is_sure or 2 * len(listed) > len(cells)):
        return None
    reader = LabelReader([at], lambda row: listed.get(row[at], row[at]) if isinstance(row[at], str) else row[at])
    return replace(grid, labels=reader)


def as_list(cell: object) -> list[Any] | None:
    """The items of a cell that is a list or spells one, and None for any other cell."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        return list(cell)
    return _spelt_list(cell.strip()) if isinstance(cell, str) else None


@lru_cache(maxsize=4096)
def _spelt_list(text: str) -> list[Any] | None:
    enclosed = _ENCLOSED.fullmatch(text)
    if not enclosed:
        return None
    inner = (enclosed[1] or enclosed[2] or enclosed[3] or "").strip()
    if "," not in inner and all(
        is_figure(word) or word in _NUMPY_WORDS for word in inner.split()
    ):  # NumPy puts no commas
        return [number.rstrip(".") for number in inner.split()]
    items = list(_ITEM.finditer(inner))
    if sum(len(item[0]) for item in items) != len(inner):
        return None
    return [_unquoted(item[1]) if item[1] else item[2].strip() for item in items]


def _unquoted(item: str) -> str:
    value = parse_literal(f"[{item}]")
    return str(value[0]) if isinstance(value, list) else item[1:-1]
