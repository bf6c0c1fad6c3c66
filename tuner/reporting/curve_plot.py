"""A learning curve as a figure."""

from collections.abc import Sequence
from pathlib import Path

from tuner.reporting.figures import save_figure
from tuner.reporting.wording import Summary

__all__ = ["plot_curve"]


def plot_curve(curve: Sequence[Summary], dataset: str, path: Path, *, set_aside: bool = False) -> None:
    """Draw the accuracy and its interval against the number of labels. The last point is the forecast."""
    from matplotlib.figure import Figure

    labels = [point["labels"] for point in curve]
    means = [100 * point["mean"] for point in curve]
    lows, highs = ([100 * point["ci95"][end] for point in curve] for end in (0, 1))
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.vlines(labels, lows, highs, colors=["C0"] * (len(curve) - 1) + ["C1"], alpha=0.3, linewidth=6)
    axes.plot(labels[:-1], means[:-1], "o-", color="C0", label="measured", zorder=3)
    axes.plot(labels[-2:], means[-2:], "o--", color="C1", markevery=[1], markerfacecolor="white", label="forecast")
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(labels, [f"{count:,}" for count in labels])
    axes.set(xlabel="labels", ylabel="accuracy (%)")
    axes.set_title(f"{dataset}: accuracy by number of labels, with 95% intervals", parse_math=False, fontsize="medium")
    axes.legend(frameon=False, loc="lower right")
    save_figure(figure, path, set_aside=set_aside)
