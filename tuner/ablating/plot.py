"""A sweep as a figure, like SHINE's Figure 3."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphs.storage import atomic_path
from tuner.ablating.tables import METRIC_NAMES, is_number, ordered_rows
from tuner.ablating.variants import spell

__all__ = ["plot_sweep"]

_LOG_RATIO = 8  # values that span this factor get a logarithmic axis


def plot_sweep(summary: Mapping[str, Any], path: Path) -> None:
    """Draw each metric's mean and 95% interval against the swept values, in the format of `path`'s suffix."""
    from matplotlib.figure import Figure

    rows = ordered_rows(summary)
    values = [row["changes"][summary["sweep"]] for row in rows]
    numeric = all(map(is_number, values))
    places = values if numeric else list(range(len(values)))
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for (metric, name), marker in zip(METRIC_NAMES.items(), "os", strict=True):
        means = [100 * row[metric]["mean"] for row in rows]
        (line,) = axes.plot(places, means, marker=marker, linestyle="-" if numeric else "", label=name)
        lows, highs = 100 * np.array([row[metric]["ci95"] for row in rows]).T
        axes.vlines(places, lows, highs, color=line.get_color(), alpha=0.35, linewidth=5)
    own = next(place for place, row in zip(places, rows, strict=True) if not row["difference"])
    axes.axvline(own, color="grey", linestyle=":", label="reference")
    if numeric and 0 < _LOG_RATIO * values[0] <= values[-1]:
        axes.set_xscale("log")
        axes.minorticks_off()
    labels = [f"{value:.4g}" if isinstance(value, float) else Path(spell(value)).name for value in values]
    axes.set_xticks(places, labels, parse_math=False)
    axes.set(xlabel=summary["sweep"], ylabel="test score in percent, with its 95% interval")
    axes.set_title(f"{summary['model']} on {summary['dataset']}, {len(rows[0]['seeds'])} seeds", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=200)
