"""Rows for a person to work on, which can come back through --labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.cells import clean_label
from graphs.data.reading.labels import REFUSALS, VERDICT, label_key
from graphs.data.writing import with_added, write_table

__all__ = ["write_rows"]


def write_rows(
    corpus: Corpus, rows: Sequence[int], path: Path | None, *, header: bool, added: Mapping[str, Sequence[Any]]
) -> None:
    """Write them with the input's columns, and then the `added` ones. The label column has the labels that count."""
    (columns, cells), first = corpus.as_written(rows), corpus.sheets[0]
    label_at = first.label_index
    if label_at is None and "label" in columns:  # a file of --labels has brought one
        label_at = columns.index("label")
    elif label_at is None:
        label_at, columns, cells = len(columns), [*columns, "label"], [[*row, None] for row in cells]
    if not header:
        columns[first.text_index], columns[label_at] = "text", "label"
    verdicts = [
        at for at, name in enumerate(columns) if clean_label(name).lower() == VERDICT and at != first.text_index
    ]
    for row, own in zip(rows, cells, strict=True):
        label = "" if corpus.labels[row] == UNLABELLED else corpus.classes[corpus.labels[row]]
        if label_key(clean_label(own[label_at])) != label_key(label):
            own[label_at] = label or None
        for at in verdicts:  # one that refused the old label would void the new one too
            own[at] = None if clean_label(own[at]).lower() in REFUSALS and not label else own[at]
    table = [[*own, *more] for own, *more in zip(cells, *added.values(), strict=True)]
    write_table(path, with_added(columns, list(added)), table)
