"""Tables in, the same tables with a label and a confidence out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.grids import Row
from graphs.data.reading.hints import Hints
from graphs.data.reading.tables import open_table
from graphs.data.writing import check_table_format, with_added, write_table
from graphs.support import InputError, say, stage
from model.registry import find_family
from tuner.classifying.answering import Question
from tuner.classifying.manifest import Manifest, families_in, file_marks, read_manifest
from tuner.store.outputs import guard_outputs

if TYPE_CHECKING:
    from tuner.classifying.classifier import Classifier

__all__ = ["TextRows", "label_file", "open_manifest", "remembered", "unlabelled_rows"]


@dataclass(frozen=True)
class TextRows:
    """Rows under their `columns`, each with its text. `separator` joins several labels of one text."""

    columns: Sequence[str]
    rows: Iterable[tuple[Row, str]]
    question: Question = field(default_factory=Question)
    separator: str | None = None

    @property
    def header(self) -> list[str]:
        """The columns and the new ones."""
        return with_added(self.columns, self.question.columns)

    def write(self, classifier: "Classifier", path: Path | None) -> tuple[Counter[str], int, int]:
        """Label and write the rows batch by batch; None is standard output. Counts the labels, rows and refusals."""
        from tuner.classifying.classifier import BATCH

        counts: Counter[str] = Counter(dict.fromkeys(classifier.classes_, 0))
        written = refused = 0

        def labelled() -> Iterator[Row]:
            nonlocal written, refused
            waiting = iter(self.rows)
            while batch := list(islice(waiting, BATCH)):
                rows, texts = zip(*batch, strict=True)
                for row, label, *rest in zip(
                    rows, *classifier.answer(texts, **vars(self.question)).values(), strict=True
                ):
                    counts.update([label] if isinstance(label, str) else label or ())
                    written, refused = written + 1, refused + (label is None)
                    yield [*row, self.separator.join(label) if label and self.separator else label, *rest]
                advance(len(batch))

        with stage("Labelling") as advance:
            write_table(path, self.header, labelled())
        return counts, written, refused


def open_manifest(folder: Path) -> Manifest:
    """The manifest of a classifier whose families are at hand."""
    for family in families_in(manifest := read_manifest(folder)):
        find_family(family)
    return manifest


def remembered(hints: Hints, manifest: Manifest) -> Hints:
    """With the columns of training, unless others are named."""
    if not hints.text_column:
        hints = replace(hints, text_column=manifest.text_column, or_usual=True)
    if hints.needs_labels and not hints.label_column:
        hints = replace(hints, label_column=manifest.label_column, label_or_usual=True)
    return hints


def label_file(
    folder: Path, source: Path | None, output: Path | None, hints: Hints, question: Question
) -> tuple[Counter[str], int, int]:
    """Label a file, or standard input for None. Everything is checked before the classifier is loaded."""
    question.check(manifest := open_manifest(folder))
    with open_table(source, remembered(hints, manifest)) as table:
        rows = TextRows(table.columns, ((row, table.text(row)) for row in table.rows), question, manifest.separator)
        if output:
            guard_outputs([output], [source] if source else [])
            if output.is_file() and set(file_marks(output)) & set(manifest.origin.get("files", ())):
                raise InputError(f"Cannot write {output}: the classifier learnt from it. Choose another path.")
            check_table_format(output, rows.header)
        from tuner.classifying.classifier import load_classifier

        counts, written, refused = rows.write(load_classifier(folder), output)
    for notice in (*table.notices, table.account(written)):
        say(notice)
    return counts, written, refused


def unlabelled_rows(corpus: Corpus) -> TextRows:
    """The corpus's unlabelled rows as its files have them, under the columns of all the files."""
    if not (places := np.flatnonzero(corpus.labels == UNLABELLED).tolist()) or not corpus.sheets:
        raise InputError(
            f"--predictions has nothing to label: {corpus.name} has no unlabelled rows of yours. "
            "Use --save, and then `shorttune predict` on your texts."
        )
    columns, rows = corpus.as_written(places)
    return TextRows(columns, [(row, corpus.texts[place]) for row, place in zip(rows, places, strict=True)])
