"""`evaluate`: score a saved classifier on labelled texts."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, text_digests
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import label_key
from graphs.support import InputError, say, stage
from model.intervals import Answers, estimate
from model.metrics import TEST_METRICS, class_counts, decide
from tuner.classifying.answering import confidences
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import read_manifest
from tuner.classifying.predicting import remembered

__all__ = ["check_classifier"]

_CONFUSIONS = 10
_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25)

Marks = NDArray[np.bool_]  # [rows, classes]


def check_classifier(folder: Path, source: Any, hints: Hints) -> dict[str, Any]:
    """The JSON of `evaluate`, for a path or a DataFrame. A label that the classifier lacks counts as a mistake."""
    manifest = read_manifest(folder)
    if hints.multi_label and not manifest.separator:
        raise InputError(f"{folder} gives each text one label. Drop --multi-label, or give it to `shorttune fit` too.")
    hints = replace(hints, needs_labels=True, multi_label=hints.multi_label or manifest.separator)
    corpus = read_corpus(source, remembered(hints, manifest), needs_classes=False, splits=False)
    say(corpus.sheets[0].account)
    rows = corpus.labelled
    notices = list(corpus.notices)
    classes, true = _marks(corpus, rows, list(manifest.classes), notices)
    classifier = load_classifier(folder)
    texts = [corpus.texts[row] for row in rows]
    with stage("Labelling"):
        probabilities = classifier.predict_proba(texts)
    multi_label = bool(manifest.separator)
    decided = decide(probabilities, multi_label)
    predicted = decided if multi_label else decided[:, None] == np.arange(len(manifest.classes))
    predicted = np.pad(predicted, [(0, 0), (0, len(classes) - len(manifest.classes))])
    digests = text_digests(texts)
    scores = estimate([Answers(np.unique(digests, return_inverse=True)[1], true, predicted)], len(rows), len(classes))
    seen = int(np.isin(digests, classifier.labelled["digests"]).sum()) if classifier.labelled else None
    if seen is None:
        notices.append("This classifier has no record of its texts, and cannot tell whether it has learnt from these.")
    elif seen:
        notices.append(f"{seen:,} of these {len(rows):,} texts were in training, which flatters the scores.")
    for notice in notices:
        say(notice)
    return {
        "rows": len(rows),
        **{metric: scores[metric].alone() for metric in (scores if multi_label else TEST_METRICS)},
        "classes": _class_scores(true, predicted, classes),
        "confusions": _confusions(true, predicted, classes),
        "coverage": _coverage((true == predicted).all(axis=1), confidences(probabilities, manifest).round(4)),
        "in_training": seen,
        "notices": notices,
    }


def _marks(corpus: Corpus, rows: NDArray[np.int64], known: list[str], notices: list[str]) -> tuple[list[str], Marks]:
    """The classifier's classes followed by any others of the file, and the rows' true ones."""
    if not len(rows):
        raise InputError(f"{corpus.name} has no labels to score against. Label some, or choose another --label-column.")
    spelt = {label_key(label): label for label in known} | {label: label for label in known}
    names = [spelt.get(label) or spelt.get(label_key(label), label) for label in corpus.classes]
    new = [name for name in names if name not in known]
    if new == names:
        raise InputError(
            f"The classifier knows none of these labels, such as {new[0]!r}; it gives such as {known[0]!r}. "
            "Check --label-column and --classifier."
        )
    if new:
        listed = ", ".join(map(repr, new))
        notices.append(f"The classifier does not know the label(s) {listed}, so they count as mistakes.")
    if unlabelled := len(corpus.texts) - len(rows):
        notices.append(f"{unlabelled:,} row(s) have no label, and are not scored.")
    classes = [*known, *new]
    true = np.zeros((len(rows), len(classes)), bool)
    true[:, [classes.index(name) for name in names]] = corpus.marks(rows)
    return classes, true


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
