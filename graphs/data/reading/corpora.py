"""A corpus from files or from a DataFrame."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import NO_CLASS, NONE_APPLIES, UNLABELLED, Corpus, Sheet, returned_identity
from graphs.data.reading.cells import as_written, clean_label, is_blank
from graphs.data.reading.columns import Columns, listing, plain_name
from graphs.data.reading.erasing import erased_texts
from graphs.data.reading.grids import Row
from graphs.data.reading.hints import Hints
from graphs.data.reading.labels import (
    REFUSALS,
    VERDICT,
    check_classes,
    check_repeated,
    corrections,
    encode_labels,
    encode_split,
    labels_in,
)
from graphs.data.reading.limits import MAX_BYTES, MAX_ROWS
from graphs.data.reading.several import free_separator, has_several, settle_empty_lists
from graphs.data.reading.tables import Table, frame_table, open_table, unpacked_name
from graphs.support import InputError

__all__ = ["read_corpus"]

_INERT = re.compile(r"^'(?=[-+=@])")  # what our own CSV files put before a label such as +ve


def read_corpus(
    source: Any,
    hints: Hints | None = None,
    unlabelled: Sequence[Path] = (),
    labels: Sequence[Path] = (),
    *,
    needs_classes: bool = True,
    splits: bool = True,
) -> Corpus:
    """Read a path or a DataFrame in row order, followed by the texts of the `unlabelled` files.

    Args:
        labels: Each gives or corrects the labels of the texts that it repeats, and adds its other labelled rows.
        needs_classes: Refuse fewer than two. Without this, the labelling may hardly have begun.
        splits: Heed a split column.
    """
    hints = hints or Hints()
    hints = replace(hints, needs_labels=hints.needs_labels or (needs_classes and not labels), may_label=True)
    if isinstance(source, Path):
        with open_table(source, hints, MAX_BYTES) as table:
            builder = _Builder(table)
        name = unpacked_name(source).stem.removesuffix("_split")
    else:
        builder = _Builder(frame_table(source, "The DataFrame", hints))
        name = "dataframe"
    if needs_classes and hints.layouts:
        builder.check_repeated()
    others = builder.hints_for_others()
    for path in unlabelled:
        with open_table(path, others.for_more_texts(), MAX_BYTES) as table:
            builder.add_unlabelled(table)
    for path in labels:
        with open_table(path, others.for_more_labels(), MAX_BYTES) as table:
            builder.add_labels(table)
    if known := builder.labels_with_a_column() - hints.known_labels:
        hints = replace(hints, known_labels=hints.known_labels | known)
        return read_corpus(source, hints, unlabelled, labels, needs_classes=needs_classes, splits=splits)
    corpus = builder.build(name or "dataset", splits)
    if needs_classes:
        check_classes(corpus.classes, str(source) if isinstance(source, Path) else "The DataFrame", corpus.notices)
    return corpus


class _Builder:
    """Gathers a table, and then any further ones, within the limits."""

    def __init__(self, table: Table) -> None:
        self._first = table
        self._blank_rows = 0
        self._texts: list[str] = []
        self._labels: list[list[str]] = []
        self._sheets: list[Sheet] = []
        self._notices: list[str] = []
        rows = self._rows(table)
        self._separator = table.request.hints.multi_label
        self._own_labels = self._labels_of(table, rows)
        self._add(table, rows, self._own_labels, table.account(len(rows), labels=True))

    def check_repeated(self) -> None:
        table = self._first
        names = [table.columns[at] for at in (table.labels.columns if table.labels else ())]
        has_usual_name = len(names) > 1 or bool(Columns(Hints()).label.matches(names))
        check_repeated(self._own_labels, has_usual_name, table.source)

    def hints_for_others(self) -> Hints:
        """Further files are likely to have the columns of the first, and `suggest` and `audit` give them those."""
        table = self._first
        hints = table.request.hints
        if not hints.layouts:
            return hints
        label_column = hints.label_column if table.label_index is None else table.columns[table.label_index]
        text_columns = table.text_names if hints.header else hints.text_columns
        return replace(hints, text_column=text_columns, label_column=label_column, multi_label=self._separator)

    def labels_with_a_column(self) -> frozenset[str]:
        """The labels of further files that show the first to have a column for each class after all."""
        if self._first.labels:
            return frozenset()
        given = {plain_name(part) for row in self._labels for label in row for part in label.split("|")}
        columns = list(map(plain_name, self._first.columns))
        return frozenset(label for label in given if any(name.endswith(label) for name in columns))

    def add_unlabelled(self, table: Table) -> None:
        rows = self._rows(table)
        self._add(table, rows, [[] for _ in rows], table.account(len(rows)))
        self._notices += table.notices
        if table.labels:
            self._notices.append(f"Ignored the labels in {table.source}, which was given as unlabelled.")

    def add_labels(self, table: Table) -> None:
        rows = self._rows(table)
        given = [
            (row, [_INERT.sub("", label) for label in labels])
            for row, labels in zip(rows, self._labels_of(table, rows), strict=True)
            if labels
        ]
        keys = list(map(returned_identity, self._texts))
        returned = [(returned_identity(table.text(row)), labels) for row, labels in given]
        by_text = corrections(zip(keys, self._labels, strict=True), returned, table.source)
        erased = erased_texts(table, rows, zip(keys, self._labels, strict=True), returned)
        by_text |= {text: [] for text in erased}
        self._labels = [by_text.get(key, labels) for key, labels in zip(keys, self._labels, strict=True)]
        known = set(keys)
        new = [(row, labels) for row, labels in given if returned_identity(table.text(row)) not in known]
        account = table.account(len(rows), labels=True)
        account += f" {len(given):,} have a label, {len(new):,} of them for a new text."
        account += f" {len(erased):,} blanked label(s) are removed." if erased else ""
        self._add(table, [row for row, _ in new], [labels for _, labels in new], account)
        self._notices += table.notices

    def build(self, name: str, splits: bool) -> Corpus:
        table = self._first
        none = NONE_APPLIES if table.request.hints.layouts else None
        named = [[label for label in row if label != none] for row in self._labels]
        label_sets, classes = encode_labels(named, table.request)
        labels = np.array([row[0] if row else UNLABELLED for row in label_sets], np.int64)
        labels[[row == [none] for row in self._labels]] = NO_CLASS
        return Corpus(
            name,
            self._texts,
            labels,
            classes,
            self._held_out(labels != UNLABELLED) if splits else None,
            report={"rows": len(labels), "blank_rows": self._blank_rows, **_count_texts(self._texts, labels)},
            notices=(*table.notices, *_joined_rows(self._texts, classes, table.source), *self._notices),
            label_sets=label_sets if self._separator else None,
            separator=self._separator,
            descriptions={str(number): name for number, name in enumerate(table.class_names)},
            sheets=self._sheets,
        )

    def _held_out(self, labelled: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
        table = self._first
        matches = table.request.wanted.split.matches(table.columns)
        columns = [at for at in matches if at not in (table.label_index, *table.text_indices)]
        if len(columns) > 1:
            raise InputError(f"{table.source} has more than one split column. Keep one.")
        if not columns:
            return None
        # A row that had no label may have got one from --labels, and is for training unless it says otherwise.
        own = [(row[columns[0]], labels) for row, labels in zip(self._sheets[0].rows, self._own_labels, strict=True)]
        cells = ["train" if is_blank(cell) and not labels else cell for cell, labels in own]
        return encode_split(cells + ["train"] * (len(labelled) - len(cells)), labelled, table.request)

    def _add(self, table: Table, rows: list[Row], labels: list[list[str]], account: str) -> None:
        self._texts += map(table.text, rows)
        self._labels += labels
        label_indices = table.labels.columns if table.labels else ()
        self._sheets.append(Sheet(table.columns, table.text_indices, label_indices, rows, account))

    def _labels_of(self, table: Table, rows: Sequence[Row]) -> list[list[str]]:
        labels = _labels(table, rows)
        if not self._separator and has_several(table, labels):
            self._separator = free_separator(label for row in (*self._labels, *labels) for label in row)
            table.notices.append(f"In {table.source} a text may have several labels, so each class is decided alone.")
        return settle_empty_lists(table, labels, bool(self._separator))

    def _rows(self, table: Table) -> list[Row]:
        """Those that are not blank."""
        rows: list[Row] = []
        for row in table.rows:
            if not table.text(row) and all(map(is_blank, row)):
                self._blank_rows += 1
                continue
            if len(self._texts) + len(rows) == MAX_ROWS:
                raise InputError(f"{table.source} takes the corpus past {MAX_ROWS:,} rows. Use a sample.")
            rows.append(row)
        if not any(map(table.text, rows)):
            raise InputError(
                f"{table.source} has no text in its column {listing(table.text_names)}. "
                "Fill it, or choose another with --text-column."
            )
        return rows


def _labels(table: Table, rows: Sequence[Row]) -> list[list[str]]:
    """Each row's labels, and none where the file itself says that a cell is no label."""
    if not table.labels:
        return [[] for _ in rows]
    cells = [None if table.class_names and as_written(cell) == "-1" else cell for cell in map(table.labels.read, rows)]
    for other, name in enumerate(table.columns):
        if clean_label(name).lower() == VERDICT and other not in (*table.labels.columns, *table.text_indices):
            answers = [clean_label(row[other]).lower() for row in rows]
            refused = sum(answer in REFUSALS for answer in answers)
            if refused and set(answers) <= {"accept", "", *REFUSALS}:
                reason = "their answer is not 'accept'"
                table.notices.append(f"{refused:,} rows of {table.source} count as unlabelled: {reason}.")
                cells = [None if answer in REFUSALS else cell for cell, answer in zip(cells, answers, strict=True)]
    return labels_in(cells, table.request)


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
