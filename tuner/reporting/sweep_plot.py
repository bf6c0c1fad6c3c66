"""A sweep as a figure."""

from pathlib import Path

import numpy as np

from model.metrics import TEST_METRICS
from tuner.evaluating.ablation_plan import spell
from tuner.reporting.ablation_table import is_number, ordered_rows
from tuner.reporting.figures import save_figure
from tuner.reporting.final_table import METRIC_NAMES
from tuner.reporting.wording import Summary

__all__ = ["plot_sweep"]

_LOG_RATIO = 8  # values that span this factor get a logarithmic axis


def plot_sweep(summary: Summary, path: Path, *, set_aside: bool = False) -> None:
    """Draw each metric's mean and 95% interval against the swept values, in the format of `path`'s suffix."""
    from matplotlib.figure import Figure

    rows = [row for row in ordered_rows(summary) if row["accuracy"]]  # one that failed has no scores
    values = [row["changes"][summary["sweep"]] for row in rows]
    numeric = all(map(is_number, values))
    places = values if numeric else list(range(len(values)))
    labels = [f"{value:.4g}" if isinstance(value, float) else Path(spell(value)).name for value in values]
    references = [place for place, row in zip(places, rows, strict=True) if row is summary["variants"][0]]
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), TEST_METRICS, strict=True):
        for reference in references:
            axes.axvline(reference, color="grey", linestyle=":")
        for place, row in zip(places, rows, strict=True):
            if row[metric]["ci95"]:
                axes.vlines(place, *(100 * np.array(row[metric]["ci95"])), alpha=0.3, linewidth=5)
        axes.plot(places, [100 * row[metric]["mean"] for row in rows], "o-" if numeric else "o")
        if numeric and 0 < _LOG_RATIO * values[0] <= values[-1]:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(places, labels, parse_math=False)
        axes.set(xlabel=summary["sweep"], ylabel=f"test {METRIC_NAMES[metric]} (%)")
    title = f"{summary['model']} on {summary['dataset']}: means of {len(rows[0]['seeds'])} seeds"
    if any(row["accuracy"]["ci95"] for row in rows):
        title += ", with 95% intervals"
    figure.suptitle(f"{title} (dotted: the reference)", parse_math=False, fontsize="medium")
    save_figure(figure, path, set_aside=set_aside)
