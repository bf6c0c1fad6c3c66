"""`evaluate`: score a saved classifier on labelled texts."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.corpora import read_labelling
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import label_key
from graphs.support import InputError, say, stage
from model.metrics import TEST_METRICS
from tuner.classifying.answering import chosen, confidences
from tuner.classifying.predicting import open_manifest, remembered

__all__ = ["check_classifier"]

_CONFUSIONS = 10
_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25)

Marks = NDArray[np.bool_]  # [rows, classes]


def check_classifier(folder: Path, source: Any, hints: Hints) -> dict[str, Any]:
    """The JSON of `evaluate`, for a path or a DataFrame. A label that the classifier lacks counts as a mistake."""
    manifest = open_manifest(folder)
    if hints.multi_label and not manifest.separator:
        raise InputError(f"{folder} gives each text one label. Drop --multi-label, or give it to `shorttune fit` too.")
    hints = replace(hints, needs_labels=True, multi_label=hints.multi_label or manifest.separator)
    corpus = read_labelling(source, remembered(hints, manifest))
    say(corpus.sheets[0].account)
    rows, notices = np.flatnonzero(corpus.labels != UNLABELLED), list(corpus.notices)
    classes, true = _marks(corpus, rows, list(manifest.classes), notices)

    from model.intervals import Answers, estimate
    from tuner.classifying.assembling import text_digests
    from tuner.classifying.classifier import Classifier
    from tuner.classifying.folder import read_folder

    trained, texts, several = read_folder(folder), [corpus.texts[row] for row in rows], bool(manifest.separator)
    with stage("Labelling"):
        probabilities = Classifier(trained).predict_proba(texts)
    predicted = (
        chosen(probabilities) if several else np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(1)]
    )
    predicted, digests = np.pad(predicted, [(0, 0), (0, len(classes) - predicted.shape[1])]), text_digests(texts)
    found = estimate([Answers(np.unique(digests, return_inverse=True)[1], true, predicted)], len(rows), len(classes))
    seen = int(np.isin(digests, trained.labelled["digests"]).sum()) if trained.labelled else None
    if seen is None:
        notices.append(
            "This classifier is of an earlier format, and cannot tell whether it has learnt from these texts."
        )
    elif seen:
        notices.append(f"{seen:,} of these {len(rows):,} texts were in training, which flatters the scores.")
    for notice in notices:
        say(notice)
    return {
        "rows": len(rows),
        **{metric: found[metric].alone() for metric in (found if several else TEST_METRICS)},
        "classes": _class_scores(true, predicted, classes),
        "confusions": _confusions(true, predicted, classes),
        "coverage": _coverage((true == predicted).all(axis=1), confidences(probabilities, several).round(4)),
        "in_training": seen,
        "notices": notices,
    }


def _marks(corpus: Corpus, rows: NDArray[np.int64], known: list[str], notices: list[str]) -> tuple[list[str], Marks]:
    """The classifier's classes followed by any others of the file, and the rows' true ones."""
    if not len(rows):
        raise InputError(
            f"{corpus.name} has no labels to score against. Label some texts, or choose another --label-column."
        )
    spelt = {label_key(label): label for label in known} | {label: label for label in known}
    names = [spelt.get(label) or spelt.get(label_key(label), label) for label in corpus.classes]
    if (new := [name for name in names if name not in known]) == names:
        raise InputError(
            f"The classifier knows none of these labels, such as {new[0]!r}; it gives such as {known[0]!r}. "
            "Check --label-column and --classifier."
        )
    if new:
        notices.append(
            f"The classifier does not know the label(s) {', '.join(map(repr, new))}, so they count as mistakes."
        )
    if unlabelled := len(corpus.texts) - len(rows):
        notices.append(f"{unlabelled:,} row(s) have no label, and are not scored.")
    classes = [*known, *new]
    true = np.zeros((len(rows), len(classes)), bool)
    true[:, [classes.index(name) for name in names]] = corpus.marks(rows)
    return classes, true


def _class_scores(true: Marks, predicted: Marks, classes: list[str]) -> dict[str, dict[str, Any]]:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    counts = zip(classes, *(marks.sum(axis=0).tolist() for marks in (true & predicted, true, predicted)), strict=True)
    return {
        name: {
            "rows": rows,
            "precision": share(right, given),
            "recall": share(right, rows),
            "f1": share(2 * right, rows + given),
        }
        for name, right, rows, given in counts
    }


def _confusions(true: Marks, predicted: Marks, classes: list[str]) -> list[dict[str, Any]]:
    """The commonest pairs of a class that was missed and one that was given instead."""
    pairs = Counter(
        (classes[missed], classes[given])
        for wanted, found in zip(true, predicted, strict=True)
        for missed in np.flatnonzero(wanted & ~found)
        for given in np.flatnonzero(found & ~wanted)
    )
    return [
        {"label": label, "predicted_label": other, "rows": count}
        for (label, other), count in pairs.most_common(_CONFUSIONS)
    ]


def _coverage(right: NDArray[np.bool_], sure: NDArray[np.float64]) -> list[dict[str, float]]:
    """What some values of --min-confidence would give on these texts."""
    least = dict.fromkeys(np.quantile(sure, [1 - share for share in _COVERAGES], method="lower").tolist())
    return [
        {
            "min_confidence": each,
            "coverage": float((sure >= each).mean()),
            "accuracy": float(right[sure >= each].mean()),
        }
        for each in least
    ]
