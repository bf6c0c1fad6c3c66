"""Print results. A user's text is never read as markup or as a control code."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.table import Table

__all__ = ["show", "show_json", "table"]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 160


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> "Table":
    """A plain table whose first column is on the left and whose others are on the right."""
    from rich import box
    from rich.table import Table

    heading = title and _plain(title)
    built = Table(title=heading, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        built.add_column(_plain(name), justify="right" if index else "left", overflow="fold")
    for row in rows:
        built.add_row(*(_plain(str(cell)) for cell in row))
    return built


def show(*parts: "str | Table") -> None:
    """Print results on stdout, one part per line."""
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else _LOG_WIDTH, highlight=False)
    for part in parts:
        console.print(_plain(part) if isinstance(part, str) else part, soft_wrap=isinstance(part, str))


def show_json(result: Any) -> None:
    """Print one JSON object on stdout."""
    sys.stdout.write(json.dumps(result, allow_nan=False) + "\n")


def _plain(text: str) -> Any:
    from rich.text import Text

    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text))
