"""A corpus from files or from a DataFrame."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import UNLABELLED, Corpus, Sheet, returned_identity
from graphs.data.reading.cells import as_written, clean_label, is_blank
from graphs.data.reading.grids import Row
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import (
    REFUSALS,
    VERDICT,
    check_classes,
    corrections,
    encode_labels,
    encode_split,
    labels_in,
)
from graphs.data.reading.limits import MAX_BYTES, MAX_ROWS, MAX_TEXT_LENGTH
from graphs.data.reading.tables import Table, frame_table, open_table, unpacked_name
from graphs.support import InputError

__all__ = ["corpus_from_frame", "read_corpus", "read_labelling"]

_INERT = re.compile(r"^'(?=[-+=@])")  # what our own CSV files put before a label such as +ve


def read_corpus(path: Path, hints: Hints | None = None, unlabelled: Sequence[Path] = ()) -> Corpus:
    """Read a file of two classes or more in row order, followed by the texts of the `unlabelled` files."""
    corpus = _read(path, replace(hints or Hints(), needs_labels=True), unlabelled, (), splits=True)
    check_classes(corpus.classes, str(path))
    return corpus


def read_labelling(source: Any, hints: Hints, unlabelled: Sequence[Path] = (), labels: Sequence[Path] = ()) -> Corpus:
    """Read a path or a DataFrame whose labelling may hardly have begun. A split column is one like any other.

    Each file of `labels` gives or corrects the labels of the texts that it repeats, and adds its other labelled rows.
    """
    return _read(source, hints, unlabelled, labels, splits=False)


def corpus_from_frame(frame: Any, name: str, hints: Hints | None = None) -> Corpus:
    """Make a corpus of a pandas DataFrame, in which a missing label means unlabelled."""
    table = frame_table(frame, f"The DataFrame {name!r}", replace(hints or Hints(), needs_labels=True))
    check_classes((corpus := _Builder(table).build(name, splits=True)).classes, table.source)
    return corpus


def _read(source: Any, hints: Hints, unlabelled: Sequence[Path], labels: Sequence[Path], splits: bool) -> Corpus:
    if isinstance(source, Path):
        with open_table(source, hints, MAX_BYTES) as table:
            builder, name = _Builder(table), unpacked_name(source).stem.removesuffix("_split")
    else:
        builder, name = _Builder(frame_table(source, "The DataFrame", hints)), "dataframe"
    for path in unlabelled:
        with open_table(path, hints.for_more_texts(), MAX_BYTES) as table:
            builder.add_unlabelled(table)
    for path in labels:
        with open_table(path, hints.for_more_labels(), MAX_BYTES) as table:
            builder.add_labels(table)
    return builder.build(name or "dataset", splits)


class _Builder:
    """Gathers a table, and then any further ones, within the limits."""

    def __init__(self, table: Table) -> None:
        self._first, self._blank_rows = table, 0
        self._texts: list[str] = []
        self._labels: list[list[str]] = []
        self._sheets: list[Sheet] = []
        self._notices: list[str] = []
        rows = self._rows(table)
        self._add(
            table, rows, labels_in(_label_cells(table, rows), table.request), table.account(len(rows), labels=True)
        )

    def add_unlabelled(self, table: Table) -> None:
        rows = self._rows(table)
        self._add(table, rows, [[] for _ in rows], table.account(len(rows)))
        self._notices += table.notices
        if table.label_index is not None:
            self._notices.append(f"Ignored the labels in {table.source}, which was given as unlabelled.")

    def add_labels(self, table: Table) -> None:
        rows = self._rows(table)
        given = [
            (row, [_INERT.sub("", label) for label in labels])
            for row, labels in zip(rows, labels_in(_label_cells(table, rows), table.request), strict=True)
            if labels
        ]
        keys = list(map(returned_identity, self._texts))
        returned = [(returned_identity(table.text(row)), labels) for row, labels in given]
        by_text = corrections(zip(keys, self._labels, strict=True), returned, table.source)
        self._labels = [by_text.get(key, labels) for key, labels in zip(keys, self._labels, strict=True)]
        known = set(keys)
        new = [(row, labels) for row, labels in given if returned_identity(table.text(row)) not in known]
        account = (
            f"{table.account(len(rows), labels=True)} {len(given):,} have a label, {len(new):,} of them for a new text."
        )
        self._add(table, [row for row, _ in new], [labels for _, labels in new], account)
        self._notices += table.notices

    def build(self, name: str, splits: bool) -> Corpus:
        table = self._first
        label_sets, classes = encode_labels(self._labels, table.request)
        labels = np.array([row[0] if row else UNLABELLED for row in label_sets], np.int64)
        return Corpus(
            name,
            self._texts,
            labels,
            classes,
            self._held_out(labels != UNLABELLED) if splits else None,
            report={"rows": len(labels), "blank_rows": self._blank_rows, **_count_texts(self._texts, labels)},
            notices=(*table.notices, *_joined_rows(self._texts, classes, table.source), *self._notices),
            label_sets=label_sets if table.request.hints.multi_label else None,
            descriptions={str(number): name for number, name in enumerate(table.class_names)},
            sheets=self._sheets,
        )

    def _held_out(self, labelled: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        table, rows = self._first, self._sheets[0].rows
        found = [
            at
            for at in table.request.wanted.split.matches(table.columns)
            if at not in (table.label_index, table.text_index)
        ]
        if len(found) > 1:
            raise InputError(f"{table.source} has more than one split column. Keep one.")
        cells = [*(row[found[0]] for row in rows), *[None] * (len(labelled) - len(rows))] if found else None
        return None if cells is None else encode_split(cells, labelled, table.request)

    def _add(self, table: Table, rows: list[Row], labels: list[list[str]], account: str) -> None:
        self._texts += map(table.text, rows)
        self._labels += labels
        self._sheets.append(Sheet(table.columns, table.text_index, table.label_index, rows, account))

    def _rows(self, table: Table) -> list[Row]:
        """Those that are not blank."""
        rows, has_text = list[Row](), False
        for number, row in enumerate(table.rows, 1):
            text = table.text(row)
            if not text and all(map(is_blank, row)):
                self._blank_rows += 1
                continue
            if len(text) > MAX_TEXT_LENGTH:
                raise InputError(
                    f"{table.source}, data row {number}: the text has {len(text):,} characters; "
                    f"the limit is {MAX_TEXT_LENGTH:,}. Shorten or remove it."
                )
            if len(self._texts) + len(rows) == MAX_ROWS:
                raise InputError(f"{table.source} takes the corpus past {MAX_ROWS:,} rows. Use a sample.")
            has_text |= bool(text)
            rows.append(row)
        if not has_text:
            raise InputError(
                f"{table.source} has no text in its column {table.columns[table.text_index]!r}. "
                "Fill it, or choose another with --text-column."
            )
        return rows


def _label_cells(table: Table, rows: Sequence[Row]) -> list[object]:
    """The label column, blank where the file itself says that a cell is no label."""
    if (at := table.label_index) is None:
        return [None] * len(rows)
    cells = [None if table.class_names and as_written(row[at]) == "-1" else row[at] for row in rows]
    for other, name in enumerate(table.columns):
        if clean_label(name).lower() == VERDICT and other not in (at, table.text_index):
            answers = [clean_label(row[other]).lower() for row in rows]
            if set(answers) <= {"accept", "", *REFUSALS} and (refused := sum(answer in REFUSALS for answer in answers)):
                table.notices.append(
                    f"{refused:,} rows of {table.source} count as unlabelled: their answer is not 'accept'."
                )
                return [cell if answer in ("accept", "") else None for cell, answer in zip(cells, answers, strict=True)]
    return cells


def _joined_rows(texts: Sequence[str], classes: Sequence[str], source: str) -> list[str]:
    """Two stray quotes make valid CSV, in which the rows between them are one text."""
    row_end = re.compile(rf"[,;\t|](?:{'|'.join(map(re.escape, classes))})\n")
    joined = [text for text in texts if classes and "\n" in text and row_end.search(text)][:1]
    return [f"{source}: the text {text[:60]!r} looks like several rows. Check it for a stray quote." for text in joined]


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
