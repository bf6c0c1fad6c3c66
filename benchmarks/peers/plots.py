"""The plots of docs/results.md: accuracy against the time to train, and against the time to predict."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from benchmarks.peers.contests import CONTENDERS
from benchmarks.peers.tables import summaries
from benchmarks.results.records import Record

__all__ = ["draw"]


def draw(folder: Path) -> None:
    """Write both."""
    _plot(folder / "training.png", "seconds to train", lambda each: each["seconds"])
    _plot(folder / "predicting.png", "milliseconds a text, in batches", lambda each: 1000 / each["texts_per_second"])


def _plot(path: Path, label: str, cost: Callable[[Record], float]) -> None:
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, each), marker in zip(summaries().items(), "osDv^PX*", strict=True):
        is_ours = CONTENDERS[name].code == "ours" and CONTENDERS[name].tool in ("fit", "distill")
        title = each["title"].replace("`", "")
        axes.plot(cost(each), each["accuracy"], marker, label=title, color="C0" if is_ours else "0.45", markersize=8)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=f"{label} (one thread, median of six sets)", ylabel="mean test accuracy (%)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)
