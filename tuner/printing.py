"""Tables and commands for people. A user's text is never read as markup, a control code or shell syntax."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.table import Table

__all__ = ["brief", "command_line", "duration", "score", "show", "show_json", "spread", "table", "workdir_flag"]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 160


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> "Table":
    """A plain table whose first column is on the left and whose others are on the right."""
    from rich import box
    from rich.table import Table

    built = Table(
        title=title and _plain(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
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


def score(value: float, metric: str = "accuracy") -> str:
    """A share in percent, or a log loss as it is."""
    return f"{value:.3f}" if metric == "log_loss" else f"{100 * value:.2f}"


def spread(mean: float, std: float, metric: str = "accuracy") -> str:
    """Mean ± deviation."""
    return f"{score(mean, metric)} ± {score(std, metric)}"


def brief(value: object) -> str:
    """A parameter's value, to three digits."""
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def duration(seconds: float) -> str:
    """Such as `45 s`, `12 min` or `2.5 h`."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def command_line(*words: object) -> str:
    """A shorttune command that can be pasted into a shell."""
    return shlex.join(["shorttune", *map(str, words)])


def workdir_flag(workdir: Path) -> tuple[object, ...]:
    """The words that repeat --workdir in a suggested command, where it is not the default."""
    return () if workdir == Path("runs") else ("--workdir", workdir)


def _plain(text: str) -> Any:
    from rich.text import Text

    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text))
