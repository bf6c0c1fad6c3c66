"""A corpus from files or from a DataFrame."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.data.reading.cells import is_blank
from graphs.data.reading.columns import Columns
from graphs.data.reading.grids import Grid, Request
from graphs.data.reading.labels import encode_labels, encode_split
from graphs.data.reading.limits import MAX_BYTES, MAX_ROWS, MAX_TEXT_LENGTH
from graphs.data.reading.tables import Table, open_table, table_from_grid, without_gz
from graphs.support import InputError

__all__ = ["corpus_from_frame", "read_corpus"]


def read_corpus(
    path: Path, *, text_column: str | None = None, label_column: str | None = None, unlabelled: Sequence[Path] = ()
) -> Corpus:
    """Read a labelled file in row order, followed by the texts of the `unlabelled` files."""
    wanted = Columns(text_column, label_column)
    with open_table(path, wanted, MAX_BYTES) as table:
        builder = _Builder(table, wanted)
    for extra in unlabelled:
        with open_table(extra, Columns(text_column, or_usual=True), MAX_BYTES) as table:
            builder.add_unlabelled(table)
    return builder.build(without_gz(path).stem.removesuffix("_split"))


def corpus_from_frame(
    frame: Any, *, name: str, text_column: str | None = None, label_column: str | None = None
) -> Corpus:
    """Make a corpus of a pandas DataFrame, in which a missing label means unlabelled."""
    request = Request(f"The DataFrame {name!r}", Columns(text_column, label_column))
    cells = frame.astype(object).where(frame.notna(), None)
    grid = Grid([str(column) for column in frame.columns], cells.itertuples(index=False, name=None))
    return _Builder(table_from_grid(grid, request), request.wanted).build(name)


class _Builder:
    """Gathers a labelled table, and then any unlabelled ones, within the limits."""

    def __init__(self, table: Table, wanted: Columns) -> None:
        self.texts: list[str] = []
        self.blank_rows = 0
        self.notices: list[str] = []
        source = table.source
        label_index = wanted.label.find(table.columns, source)
        if label_index == table.text_index:
            raise InputError(
                f"The column {table.columns[label_index]!r} of {source} cannot hold both texts and labels. "
                "Name two columns with --text-column and --label-column."
            )
        splits = [i for i in wanted.split.matches(table.columns) if i not in (label_index, table.text_index)]
        if len(splits) > 1:
            raise InputError(f"{source} has more than one split column. Keep one.")
        label_cells, *split_cells = self._gather(table, [label_index, *splits])
        self.labels, self.classes = encode_labels(label_cells, source, self.notices)
        self.held_out = encode_split(split_cells[0], self.labels, source) if splits else None

    def add_unlabelled(self, table: Table) -> None:
        self._gather(table, [])
        if Columns().label.matches(table.columns):
            self.notices.append(f"Ignored the labels in {table.source}, which was given as unlabelled.")

    def build(self, name: str) -> Corpus:
        added = (0, len(self.texts) - len(self.labels))
        labels = np.pad(self.labels, added, constant_values=UNLABELLED)
        held_out = None if self.held_out is None else np.pad(self.held_out, added)
        report = {"rows": len(self.texts), "blank_rows": self.blank_rows, **_count_texts(self.texts, labels)}
        return Corpus(name, self.texts, labels, self.classes, held_out, report=report, notices=tuple(self.notices))

    def _gather(self, table: Table, indices: list[int]) -> list[list[object]]:
        """Append the texts of the rows that are not blank, and return their cells in other columns."""
        start = len(self.texts)
        kept: list[tuple[int, list[object]]] = [(index, []) for index in indices]
        for number, row in enumerate(table.rows, 1):
            text = table.text(row)
            if not text and all(map(is_blank, row)):
                self.blank_rows += 1
                continue
            if len(text) > MAX_TEXT_LENGTH:
                raise InputError(
                    f"{table.source}, data row {number}: the text has {len(text):,} characters; "
                    f"the limit is {MAX_TEXT_LENGTH:,}. Shorten or remove it."
                )
            if len(self.texts) == MAX_ROWS:
                raise InputError(f"{table.source} takes the corpus past {MAX_ROWS:,} rows. Use a sample.")
            self.texts.append(text)
            for index, cells in kept:
                cells.append(row[index])
        if not any(self.texts[start:]):
            raise InputError(
                f"{table.source} has no text in its column {table.columns[table.text_index]!r}. "
                "Fill it, or choose another with --text-column."
            )
        self.notices += table.notices
        return [cells for _, cells in kept]


def _count_texts(texts: list[str], labels: NDArray[np.int64]) -> dict[str, int]:
    """Count empty texts, rows that repeat an earlier text, and texts that have several labels."""
    copies = Counter(texts)
    empty = copies.pop("", 0)
    pairs = zip(texts, labels.tolist(), strict=True)
    labelled = {(text, label) for text, label in pairs if copies[text] > 1 and label != UNLABELLED}
    return {
        "empty_texts": empty,
        "repeats": len(texts) - empty - len(copies),
        "conflicting_repeats": sum(count > 1 for count in Counter(text for text, _ in labelled).values()),
    }
