"""`evaluate`: score a saved classifier on labelled texts."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, copy_digests, text_digests
from graphs.data.reading.cells import SQL_NULL
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import label_key
from graphs.support import InputError, say, stage
from model.intervals import Answers, estimate
from model.metrics import TEST_METRICS, class_counts, decide
from tuner.classifying.answering import confidences
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import Manifest, read_manifest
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
    corpus = read_corpus(source, _hints_for(manifest, hints), needs_classes=False)
    say(corpus.sheets[0].account)
    rows = corpus.labelled
    notices = list(corpus.notices)
    if corpus.held_out is not None and not corpus.held_out[rows].all():
        rows = rows[corpus.held_out[rows]]
        notices.append(f"Only the {len(rows):,} of {len(corpus.labelled):,} labelled rows marked test are scored.")
    classes, true = _marks(corpus, rows, list(manifest.classes), notices)
    classifier = load_classifier(folder)
    texts = [corpus.texts[row] for row in rows]
    with stage("Labelling"):
        probabilities = classifier.predict_proba(texts)
    multi_label = bool(manifest.separator)
    decided = decide(probabilities, multi_label)
    predicted = decided if multi_label else decided[:, None] == np.arange(len(manifest.classes))
    predicted = np.pad(predicted, [(0, 0), (0, len(classes) - len(manifest.classes))])
    # Numbered by their content, so that the order of the rows changes no interval.
    copied = text_digests(corpus.texts[row] for row in corpus.first_copies[rows])
    scores = estimate([Answers(np.unique(copied, return_inverse=True)[1], true, predicted)], len(rows), len(classes))
    learnt = classifier.labelled
    seen = int(np.isin(copy_digests(texts), learnt["digests"]).any(axis=0).sum()) if learnt else None
    if seen is None:
        notices.append("This classifier has no record of its texts, and cannot tell whether it has learnt from these.")
    elif seen:
        notices.append(
            f"{seen:,} of these {len(rows):,} texts were in training, or nearly so, which flatters the scores."
        )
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


def _hints_for(manifest: Manifest, hints: Hints) -> Hints:
    """A file to score on may lack some classes, so the classifier decides whether -1 is one."""
    no_labels = [label for label in ("-1", SQL_NULL) if label not in manifest.classes]
    return replace(
        remembered(hints, manifest),
        needs_labels=True,
        may_test_all=True,
        literal=len(no_labels) < 2,
        unlabelled_values=[*hints.unlabelled_values, *no_labels],
        multi_label=hints.multi_label or manifest.separator,
    )


def _marks(corpus: Corpus, rows: NDArray[np.int64], known: list[str], notices: list[str]) -> tuple[list[str], Marks]:
    """The classifier's classes followed by any others of the file, and the rows' true ones."""
    if not len(rows):
        raise InputError(f"{corpus.name} has no labels to score against. Label some, or choose another --label-column.")
    spelt = {label_key(label): label for label in known} | {label: label for label in known}
    names = [spelt.get(label) or spelt.get(label_key(label), label) for label in corpus.classes]
    marks = corpus.marks(rows)
    scored = marks.sum(axis=0) > 0  # a split column may keep a class out of these rows
    names = list(compress(names, scored.tolist()))
    new = [name for name in names if name not in known]
    if new and new == names:
        raise InputError(
            f"The classifier knows none of these labels, such as {new[0]!r}; it gives such as {known[0]!r}. "
            "Check --label-column and --classifier."
        )
    if new:
        listed = ", ".join(map(repr, new))
        notices.append(f"The classifier does not know the label(s) {listed}, so they count as mistakes.")
    if unlabelled := len(corpus.texts) - len(corpus.labelled):
        notices.append(f"{unlabelled:,} row(s) have no label, and are not scored.")
    classes = [*known, *new]
    true = np.zeros((len(rows), len(classes)), bool)
    true[:, [classes.index(name) for name in names]] = marks[:, scored]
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
