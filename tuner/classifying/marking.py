"""What classifiers answer on the labelled rows of a file, beside the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, Sheet, copy_digests, text_digests
from graphs.data.reading.cells import SQL_NULL
from graphs.data.reading.columns import HEADER_ROWS, Columns, Offered, listing
from graphs.data.reading.corpora import read_corpus
from graphs.data.reading.grids import Grid, Request
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import label_key
from graphs.data.reading.tables import Table
from graphs.support import InputError, say, stage
from model.intervals import Answers, Estimate, estimate
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import Manifest, read_manifest
from tuner.classifying.predicting import remembered

__all__ = ["Marks", "Predictions", "TestSet", "read_test_set"]

Marks = NDArray[np.bool_]  # [rows, classes]


@dataclass(frozen=True)
class Predictions:
    """One classifier's answers on a test set.

    Attributes:
        labels, confidences: As `predict` gives them.
        in_training: How many of the texts it has learnt from, if it can tell.
    """

    manifest: Manifest
    marks: Marks
    right: NDArray[np.bool_]
    labels: list[Any]
    confidences: NDArray[np.float64]
    scores: dict[str, Estimate]
    in_training: int | None


@dataclass(frozen=True)
class TestSet:
    """The `rows` of a corpus that are scored, and their `true` ones among the `classes` of it and the classifiers."""

    corpus: Corpus
    hints: Hints
    rows: NDArray[np.int64]
    classes: list[str]
    true: Marks
    notices: list[str]

    def predictions(self, folder: Path, name: str) -> Predictions:
        """A label that the classifier lacks counts as a mistake. `name` is what the notices call it."""
        classifier = load_classifier(folder)
        manifest = classifier.manifest
        texts = self._texts(manifest, name)
        with stage("Labelling"):
            probabilities = classifier.predict_proba(texts)
        places = _places(list(manifest.classes), self.classes)
        marks = np.zeros_like(self.true)
        marks[:, places] = manifest.rule.decide(probabilities)
        learnt = classifier.labelled
        seen = int(np.isin(copy_digests(texts), learnt["digests"]).any(axis=0).sum()) if learnt else None
        self._note(name, places, seen, manifest)
        # Numbered by their content, so that the order of the rows changes no interval.
        copied = text_digests(self.corpus.texts[row] for row in self.corpus.first_copies[self.rows])
        answers = Answers(np.unique(copied, return_inverse=True)[1], self.true, marks)
        return Predictions(
            manifest,
            marks,
            right=(marks == self.true).all(axis=1),
            labels=manifest.rule.labels(probabilities),
            confidences=manifest.rule.confidences(probabilities).round(4),
            scores=estimate([answers], len(self.rows), len(self.classes)),
            in_training=seen,
        )

    def _texts(self, manifest: Manifest, name: str) -> list[str]:
        sheet = self.corpus.sheets[0]
        columns = _text_columns(sheet, self.hints, manifest)
        if columns != list(sheet.text_indices):
            self.notices.append(f"{name} reads its texts in {listing([sheet.columns[at] for at in columns])}.")
        texts = _texts_in(sheet, columns, self.hints)
        return [texts[row] for row in self.rows]

    def _note(self, name: str, places: list[int], seen: int | None, manifest: Manifest) -> None:
        unknown = [self.classes[at] for at in np.flatnonzero(self.true.any(axis=0)) if at not in places]
        if unknown:
            listed = ", ".join(map(repr, unknown))
            self.notices.append(f"{name} does not know the label(s) {listed}, so they count as mistakes.")
        if not manifest.separator and (others := int((self.true.sum(axis=1) != 1).sum())):
            self.notices.append(f"{name} gives each text one label, so {others:,} with several or none are mistakes.")
        if seen is None:
            self.notices.append(f"{name} has no record of its texts, and cannot tell whether it has learnt from these.")
        elif seen:
            self.notices.append(
                f"{seen:,} of these {len(self.rows):,} texts were in training, or nearly so, "
                f"which flatters the scores of {name[0].lower()}{name[1:]}."
            )


def read_test_set(source: Any, hints: Hints, folders: Sequence[Path]) -> TestSet:
    """Read a path or a DataFrame for these classifiers, of which the first says what columns to expect."""
    manifests = list(map(read_manifest, folders))
    separator = next(filter(None, (manifest.separator for manifest in manifests)), None)
    if hints.multi_label and not separator:
        raise InputError(f"{folders[0]} gives each text one label. Drop --multi-label, or give it to `fit` too.")
    known = list(manifests[0].classes)
    for manifest in manifests[1:]:
        known = _joined(known, list(manifest.classes))
    reading = _for_labels(replace(hints, multi_label=hints.multi_label or separator), known)
    corpus = read_corpus(source, remembered(reading, manifests[0]), needs_classes=False)
    say(corpus.sheets[0].account)
    sheet = corpus.sheets[0]
    # Two rows are copies, and count once, only if they are alike in all that either classifier reads.
    read = {at for manifest in manifests for at in _text_columns(sheet, reading, manifest)}
    if read != set(sheet.text_indices):
        corpus = replace(corpus, texts=_texts_in(sheet, sorted(read), reading))
    notices = list(corpus.notices)
    rows = _scored_rows(corpus, notices)
    marks = corpus.marks(rows)
    occurs = marks.any(axis=0)  # a split column may keep a class out of these rows
    names = [corpus.classes[at] for at in np.flatnonzero(occurs)]
    for folder, manifest in zip(folders, manifests, strict=True):
        if names and not set(map(label_key, names)) & set(map(label_key, manifest.classes)):
            raise InputError(
                f"The classifier {folder} knows none of these labels, such as {names[0]!r}; it gives such as "
                f"{next(iter(manifest.classes))!r}. Check --label-column and --classifier."
            )
    classes = _joined(known, names)
    true = np.zeros((len(rows), len(classes)), bool)
    true[:, _places(names, classes)] = marks[:, occurs]
    return TestSet(corpus, reading, rows, classes, true, notices)


def _text_columns(sheet: Sheet, hints: Hints, manifest: Manifest) -> list[int]:
    """Each classifier reads the columns that it was trained on."""
    own = Columns(remembered(hints, manifest)).text_columns(sheet.columns, sheet.rows[:HEADER_ROWS], Offered())
    return own or list(sheet.text_indices)


def _texts_in(sheet: Sheet, columns: list[int], hints: Hints) -> list[str]:
    named = Hints(text_column=[sheet.columns[at] for at in columns], layouts=False, literal=hints.literal)
    table = Table(Grid(sheet.columns, iter(())), Request("the input", named))
    return list(map(table.text, sheet.rows))


def _for_labels(hints: Hints, classes: list[str]) -> Hints:
    """A file to score on may lack some classes, so the classifiers decide whether -1 is one."""
    no_labels = [label for label in ("-1", SQL_NULL) if label not in classes]
    unlabelled = [*hints.unlabelled_values, *no_labels]
    return replace(
        hints, needs_labels=True, may_test_all=True, literal=len(no_labels) < 2, unlabelled_values=unlabelled
    )


def _scored_rows(corpus: Corpus, notices: list[str]) -> NDArray[np.int64]:
    rows = corpus.labelled
    if not len(rows):
        raise InputError(f"{corpus.name} has no labels to score against. Label some, or choose another --label-column.")
    if corpus.held_out is not None and not corpus.held_out[rows].all():
        rows = rows[corpus.held_out[rows]]
        notices.append(f"Only the {len(rows):,} of {len(corpus.labelled):,} labelled rows marked test are scored.")
    if unlabelled := len(corpus.texts) - len(corpus.labelled):
        notices.append(f"{unlabelled:,} row(s) have no label, and are not scored.")
    return rows


def _joined(classes: list[str], more: list[str]) -> list[str]:
    """The classes, followed by those of `more` that are not merely other spellings of them."""
    keys = set(map(label_key, classes))
    return [*classes, *(label for label in more if label_key(label) not in keys)]


def _places(labels: list[str], classes: list[str]) -> list[int]:
    by_key = {label_key(label): at for at, label in enumerate(classes)}
    by_spelling = {label: at for at, label in enumerate(classes)}
    return [by_spelling.get(label, by_key[label_key(label)]) for label in labels]
