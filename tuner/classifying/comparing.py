"""`evaluate --against`: two classifiers on the same texts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from model.intervals import Estimate
from model.metrics import TEST_METRICS, class_counts
from tuner.classifying.marking import Predictions, TestSet

__all__ = ["class_changes", "differences", "flipped", "is_worse"]


def differences(first: Mapping[str, Estimate], second: Mapping[str, Estimate]) -> dict[str, dict[str, Any]]:
    """Each of the first's scores less the second's, with the paired interval."""
    leads = {metric: scores.lead_alone(second[metric]) for metric, scores in first.items()}
    return {metric: {key: lead[key] for key in ("mean", "ci95", "verdict")} for metric, lead in leads.items()}


def is_worse(difference: Mapping[str, Mapping[str, Any]]) -> bool:
    """Whether the whole interval of accuracy or of macro-F1 is below 0. Each errs on that side once in 40 times."""
    return any(difference[metric]["verdict"] == "worse" for metric in TEST_METRICS)


def class_changes(test: TestSet, first: Predictions, second: Predictions) -> dict[str, dict[str, Any]]:
    """For each class: the `change` of its F1, and on how many texts the first has `fixed` or `broken` it."""
    f1 = []
    for each in (first, second):
        right, true, given = class_counts(test.true, each.marks, len(test.classes))
        f1.append(2 * right / np.maximum(true + given, 1))
    differs = first.marks != second.marks
    fixed = (differs & (first.marks == test.true)).sum(axis=0)
    broken = (differs & (second.marks == test.true)).sum(axis=0)
    return {
        name: {"change": float(f1[0][at] - f1[1][at]), "fixed": int(fixed[at]), "broken": int(broken[at])}
        for at, name in enumerate(test.classes)
    }


def flipped(test: TestSet, first: Predictions, second: Predictions) -> list[dict[str, Any]]:
    """The texts on which they disagree: first those that only the second gets right, the surest mistake on top."""
    places = np.flatnonzero((first.marks != second.marks).any(axis=1))
    order = np.lexsort((-first.confidences[places], ~first.right[places], ~second.right[places]))
    texts = []
    for at in places[order]:
        labels = [test.classes[index] for index in np.flatnonzero(test.true[at])]
        texts.append(
            {
                "text": test.corpus.texts[test.rows[at]],
                "label": labels if test.corpus.label_sets else labels[0],
                "predicted_label": first.labels[at],
                "against_label": second.labels[at],
                "change": "fixed" if first.right[at] else "broken" if second.right[at] else "still wrong",
            }
        )
    return texts
