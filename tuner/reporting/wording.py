"""Scores, durations and commands as people read them."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

__all__ = ["Summary", "brief", "command_line", "duration", "flags_for", "score", "spread", "with_interval"]

Summary = Mapping[str, Any]  # a command's answer, or a part of it, as --json prints it


def score(value: float, metric: str = "accuracy") -> str:
    """A share in percent, or a log loss as it is."""
    return f"{value:.3f}" if metric == "log_loss" else f"{100 * value:.2f}"


def spread(mean: float, std: float, metric: str = "accuracy") -> str:
    """Mean ± deviation."""
    return f"{score(mean, metric)} ± {score(std, metric)}"


def with_interval(estimate: Summary) -> str:
    """A mean and its 95% interval, in percent."""
    if not estimate["ci95"]:
        return f"{100 * estimate['mean']:.1f}% (too few texts for an interval)"
    low, high = estimate["ci95"]
    return f"{100 * estimate['mean']:.1f}% [{100 * low:.1f}, {100 * high:.1f}]"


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


def flags_for(workdir: Path, plugins: Iterable[str] = ()) -> list[object]:
    """The words that repeat --workdir, where it is not the default, and --plugin in a suggested command."""
    words: list[object] = [] if workdir == Path("runs") else ["--workdir", workdir]
    return words + [word for plugin in plugins for word in ("--plugin", plugin)]
