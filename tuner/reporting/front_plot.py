"""The students of a distillation as a figure."""

from pathlib import Path

from tuner.reporting.figures import save_figure
from tuner.reporting.wording import Summary

__all__ = ["plot_front"]


def plot_front(summary: Summary, path: Path, *, set_aside: bool = False) -> None:
    """Draw each student's agreement against its time for one text, and join those that no other beats in both."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter

    def points(students: list[Summary]) -> tuple[list[float], list[float]]:
        return [each["ms"] for each in students], [100 * each["agreement"] for each in students]

    students = summary["students"]
    best = [each for each in students if each["on_front"]]
    chosen = [each for each in students if each["name"] == summary["chosen"]]
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(*points(students), "o", color="0.7")
    axes.plot(*points(best), "o-", color="C0", drawstyle="steps-post", label="most faithful for its time")
    axes.plot(*points(chosen), "o", color="C1", markerfacecolor="none", markersize=14, label="chosen")
    for student, ms, agreement in zip(best, *points(best), strict=True):
        name = student["name"].replace(", ", "\n")
        axes.annotate(name, (ms, agreement), (6, -10), textcoords="offset points", va="top", size=7, parse_math=False)
    if summary["max_ms"]:
        axes.axvline(summary["max_ms"], color="C1", linestyle=":", label="time allowed")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.margins(x=0.2, y=0.2)
    axes.set(xlabel="milliseconds for one text, on one thread", ylabel="agreement with the teacher (%)")
    axes.set_title(f"{summary['dataset']}: students on held-out texts", parse_math=False, fontsize="medium")
    axes.legend(frameon=False, loc="lower right")
    save_figure(figure, path, set_aside=set_aside)
