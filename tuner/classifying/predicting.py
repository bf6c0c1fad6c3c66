"""Tables in, the same tables with a label and a confidence out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from graphs.data.reading.grids import Row
from graphs.data.reading.hints import Hints
from graphs.data.writing import with_added, write_table
from graphs.support import stage
from tuner.classifying.answering import column_names, label_cell
from tuner.classifying.classifier import BATCH, Classifier
from tuner.classifying.manifest import Manifest
from tuner.options import Answers

__all__ = ["remembered", "write_labelled"]


def write_labelled(
    classifier: Classifier, columns: Sequence[str], rows: Iterable[tuple[Row, str]], asked: Answers, path: Path | None
) -> dict[str, Any]:
    """Label rows, each given with its text, and write them batch by batch. Returns the counts of `predict`'s JSON."""
    classifier.check(asked)  # before anything is written
    labels = Counter(dict.fromkeys(classifier.classes_, 0))
    counts = {"rows": 0, "refused": 0}

    def labelled(waiting: Iterator[tuple[Row, str]]) -> Iterator[Row]:
        while batch := list(islice(waiting, BATCH)):
            own_cells, texts = zip(*batch, strict=True)
            answers = classifier.answer(texts, **asked.given(Answers))
            if asked.explain:
                answers["because"] = [", ".join(words or ()) or None for words in answers["because"]]
            for row, label, *rest in zip(own_cells, *answers.values(), strict=True):
                labels.update([label] if isinstance(label, str) else label or ())
                counts["refused"] += label is None
                yield [*row, label_cell(label, classifier.manifest), *rest]
            counts["rows"] += len(batch)
            advance(len(batch))

    with stage("Labelling") as advance:
        write_table(path, with_added(columns, column_names(asked)), labelled(iter(rows)))
    return counts | {"labels": dict(labels)}


def remembered(hints: Hints, manifest: Manifest) -> Hints:
    """With the columns of training, unless others are named."""
    if not hints.text_column:
        hints = replace(hints, text_column=manifest.text_column, or_usual=True)
    if hints.needs_labels and not hints.label_column:
        hints = replace(hints, label_column=manifest.label_column, label_or_usual=True)
    return hints
