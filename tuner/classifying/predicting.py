"""Tables in, the same tables with a label and a confidence out."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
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

__all__ = ["Answered", "Answerer", "Batch", "remembered", "write_labelled"]

_BATCH_CHARACTERS = 2**20  # many batches may be under way at once, so long texts make shorter ones

Batch = list[str]
Answered = dict[str, list[Any]]  # what `Classifier.answer` gives
Answerer = Callable[[Iterator[Batch]], Generator[Answered, None, None]]  # keeps the order, and may read ahead


def write_labelled(
    classifier: Classifier,
    columns: Sequence[str],
    rows: Iterable[tuple[Row, str]],
    asked: Answers,
    path: Path | None,
    answerer: Answerer | None = None,
) -> dict[str, Any]:
    """Label rows, each given with its text, and write them batch by batch. Returns the counts of `predict`'s JSON.

    The batches are the same whoever answers them. An `answerer` sees only their texts.
    """
    classifier.check(asked)  # before anything is written
    manifest = classifier.manifest
    labels = Counter(dict.fromkeys(classifier.classes_, 0))
    counts = {"rows": 0, "refused": 0}
    unanswered: deque[list[Row]] = deque()

    def texts() -> Iterator[Batch]:
        for own_cells, batch in _batches(rows):
            unanswered.append(own_cells)
            yield batch

    def labelled(answers: Answered) -> list[Row]:
        given = answers["predicted_label"]
        answered = [label for label in given if label is not None]
        labels.update(chain.from_iterable(answered) if manifest.separator else answered)
        counts["refused"] += len(given) - len(answered)
        counts["rows"] += len(given)
        advance(len(given))
        added = answers | {"predicted_label": [label_cell(label, manifest) for label in given]}
        if asked.explain:
            added["because"] = [", ".join(words or ()) or None for words in answers["because"]]
        cells = zip(*added.values(), strict=True)
        return [(*own, *new) for own, new in zip(unanswered.popleft(), cells, strict=True)]

    def answer_here(batches: Iterator[Batch]) -> Generator[Answered, None, None]:
        return (classifier.answer(batch, **asked.given(Answers)) for batch in batches)

    with stage("Labelling") as advance, closing((answerer or answer_here)(texts())) as batches:
        write_table(path, with_added(columns, column_names(asked)), chain.from_iterable(map(labelled, batches)))
    return counts | {"labels": dict(labels)}


def remembered(hints: Hints, manifest: Manifest) -> Hints:
    """With the columns of training, unless others are named."""
    if not hints.text_column:
        hints = replace(hints, text_column=manifest.text_column, or_usual=True)
    if hints.needs_labels and not hints.label_column:
        hints = replace(hints, label_column=manifest.label_column, label_or_usual=True)
    return hints


def _batches(rows: Iterable[tuple[Row, str]]) -> Iterator[tuple[list[Row], Batch]]:
    own_cells: list[Row] = []
    texts: Batch = []
    characters = 0
    for row, text in rows:
        own_cells.append(row)
        texts.append(text)
        characters += len(text)
        if len(texts) == BATCH or characters >= _BATCH_CHARACTERS:
            yield own_cells, texts
            own_cells = []
            texts = []
            characters = 0
    if texts:
        yield own_cells, texts
