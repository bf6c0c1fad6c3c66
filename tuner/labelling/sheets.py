"""Rows for a person to work on, which can come back through --labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from graphs.data.corpus import Corpus
from graphs.data.reading.cells import clean_label
from graphs.data.reading.columns import plain_name
from graphs.data.reading.labels import REFUSALS, VERDICT, label_key
from graphs.data.writing import with_added, write_table

__all__ = ["write_rows"]


def write_rows(
    corpus: Corpus, rows: Sequence[int], path: Path | None, *, header: bool, added: Mapping[str, Sequence[Any]]
) -> None:
    """Write them with the input's columns, and then the `added` ones. The label column has the labels that count."""
    columns, cells = corpus.as_written(rows)
    first = corpus.sheets[0]
    label_at = first.label_index
    if label_at is None and "label" in columns:  # a file of --labels has brought one
        label_at = columns.index("label")
    elif label_at is None:
        label_at, columns, cells = len(columns), [*columns, "label"], [[*row, None] for row in cells]
    if not header:
        columns[label_at] = "label"
        if len(first.text_indices) == 1:
            columns[first.text_indices[0]] = "text"
    verdicts = [at for at, name in enumerate(columns) if plain_name(name) == VERDICT and at not in first.text_indices]
    for row, own in zip(rows, cells, strict=True):
        label = corpus.label_cell(row)
        if label_key(clean_label(own[label_at])) != label_key(label):
            own[label_at] = label or None
        for at in verdicts:  # one that refused the old label would void the new one too
            own[at] = None if clean_label(own[at]).lower() in REFUSALS and not label else own[at]
    # With a column for each class beside the label column, a mark in the former would be lost.
    kept = [at for at in range(len(columns)) if at == label_at or at not in first.label_indices]
    table = [[*(own[at] for at in kept), *more] for own, *more in zip(cells, *added.values(), strict=True)]
    write_table(path, with_added([columns[at] for at in kept], list(added)), table)
