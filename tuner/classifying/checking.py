"""`evaluate`: score a saved classifier on labelled texts."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.reading.hints import Hints
from graphs.data.writing import check_table_format, with_added, write_table
from graphs.support import say
from model.metrics import TEST_METRICS, class_counts
from tuner.classifying.answering import label_cell
from tuner.classifying.comparing import class_changes, differences, flipped, is_worse
from tuner.classifying.marking import Marks, Predictions, TestSet, read_test_set

__all__ = ["check_classifier"]

_CONFUSIONS = 10
_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25)


def check_classifier(
    folder: Path, source: Any, hints: Hints, against: Path | None = None, output: Path | None = None
) -> dict[str, Any]:
    """The JSON of `evaluate`, for a path or a DataFrame. The rows that it gets wrong go to `output`."""
    test = read_test_set(source, hints, [folder, against] if against else [folder])
    if output:
        check_table_format(output, test.corpus.sheets[0].columns)
    first = test.predictions(folder, "The classifier")
    second = test.predictions(against, "The classifier of --against") if against else None
    for notice in test.notices:
        say(notice)
    metrics = list(first.scores if test.corpus.label_sets else TEST_METRICS)
    summary: dict[str, Any] = {
        "rows": len(test.rows),
        **{metric: first.scores[metric].alone() for metric in metrics},
        "classes": _class_scores(test.true, first.marks, test.classes),
        "confusions": _confusions(test.true, first.marks, test.classes),
        "coverage": _coverage(first.right, first.confidences),
        "in_training": first.in_training,
        "notices": test.notices,
        "output": output and str(output),
    }
    if second:
        for name, change in class_changes(test, first, second).items():
            summary["classes"][name] |= change
        scores = {metric: second.scores[metric].alone() for metric in metrics}
        difference = differences({metric: first.scores[metric] for metric in metrics}, second.scores)
        summary["against"] = scores | {"in_training": second.in_training}
        summary |= {"difference": difference, "worse": is_worse(difference), "flipped": flipped(test, first, second)}
    if output:
        _write_mistakes(test, first, second, output)
    return summary


def _write_mistakes(test: TestSet, first: Predictions, second: Predictions | None, path: Path) -> None:
    sheet = test.corpus.sheets[0]
    added = ["predicted_label", "confidence", *(["against_label"] if second else [])]
    rows = []
    for at in np.flatnonzero(~first.right):
        row = [*sheet.rows[test.rows[at]], label_cell(first.labels[at], first.manifest), float(first.confidences[at])]
        rows.append([*row, label_cell(second.labels[at], second.manifest)] if second else row)
    write_table(path, with_added(sheet.columns, added), rows)
    say(f"Wrote the {len(rows):,} row(s) that it got wrong to {path}.")


def _class_scores(true: Marks, predicted: Marks, classes: list[str]) -> dict[str, dict[str, Any]]:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    scores = {}
    for name, right, rows, given in zip(classes, *class_counts(true, predicted, len(classes)).tolist(), strict=True):
        shares = {"precision": share(right, given), "recall": share(right, rows), "f1": share(2 * right, rows + given)}
        scores[name] = {"rows": rows, **shares}
    return scores


def _confusions(true: Marks, predicted: Marks, classes: list[str]) -> list[dict[str, Any]]:
    """The commonest pairs of a class that was missed and one that was given instead."""
    pairs = Counter(
        (classes[missed], classes[given])
        for wanted, got in zip(true, predicted, strict=True)
        for missed in np.flatnonzero(wanted & ~got)
        for given in np.flatnonzero(got & ~wanted)
    )
    commonest = pairs.most_common(_CONFUSIONS)
    return [{"label": label, "predicted_label": other, "rows": count} for (label, other), count in commonest]


def _coverage(right: NDArray[np.bool_], sure: NDArray[np.float64]) -> list[dict[str, float]]:
    """What some values of --min-confidence would give on these texts."""
    rows = []
    for least in dict.fromkeys(np.quantile(sure, [1 - share for share in _COVERAGES], method="lower").tolist()):
        kept = sure >= least
        rows.append({"min_confidence": least, "coverage": float(kept.mean()), "accuracy": float(right[kept].mean())})
    return rows
