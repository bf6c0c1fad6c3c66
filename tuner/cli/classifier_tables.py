"""Print the answers of `fit` and `evaluate` for people."""

from collections.abc import Mapping
from typing import Any

from tuner.reporting.terminal import show, table
from tuner.reporting.wording import score, with_interval

__all__ = ["show_evaluation", "show_fit"]

_METRICS = {"accuracy": "accuracy", "macro_f1": "macro-F1", "micro_f1": "micro-F1"}
_WEAKEST = 20


def show_fit(summary: Mapping[str, Any]) -> None:
    """Print the members and the estimate."""
    members = [
        (each["model"], each["encoder"], each["params"].get("text_smoothing", ""), f"{each['weight']:.2f}")
        for each in summary["members"]
    ]
    names = ", and the classes' names" if summary["class_names"] else ""
    show(
        f"Learnt {len(summary['classes'])} classes from {summary['labelled']:,} labels among {summary['texts']:,} "
        f"texts{names}, in {summary['seconds']:.1f} s.",
        "",
        table(("member", "encoder", "smoothing", "weight"), members),
        "",
    )
    if summary["estimate"]:
        show(
            f"With each label left out in turn: {_scores(summary['estimate'])}.",
            "That holds for texts like the labelled ones.",
        )
    else:
        show("No class has two examples, so there is no estimate. `shorttune suggest` says what to label.")
    if not summary["classifier"]:
        show("Nothing was saved. Add --save DIR.")


def show_evaluation(summary: Mapping[str, Any]) -> None:
    """Print the scores, the weakest classes, the confusions, and accuracy against coverage."""
    met = sorted(
        ((name, each) for name, each in summary["classes"].items() if each["f1"] is not None),
        key=lambda pair: pair[1]["f1"],
    )
    classes = [
        (name, each["rows"], *("-" if each[key] is None else score(each[key]) for key in ("precision", "recall", "f1")))
        for name, each in met[:_WEAKEST]
    ]
    title = f"The {_WEAKEST} weakest of {len(met)} classes; --json has all" if len(met) > _WEAKEST else None
    coverage = [
        (each["min_confidence"], score(each["coverage"]), score(each["accuracy"])) for each in summary["coverage"]
    ]
    show(
        f"On {summary['rows']:,} texts: {_scores(summary)}.",
        "",
        table(("class", "texts", "precision", "recall", "F1"), classes, title),
    )
    if summary["confusions"]:
        show("", table(("label", "taken for", "texts"), [list(each.values()) for each in summary["confusions"]]))
    show("", table(("--min-confidence", "answered", "accuracy"), coverage))


def _scores(scores: Mapping[str, Any]) -> str:
    found = ", ".join(f"{name} {with_interval(scores[key])}" for key, name in _METRICS.items() if key in scores)
    return f"{found}, with 95% intervals"
