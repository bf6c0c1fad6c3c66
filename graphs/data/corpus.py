"""A dataset in memory."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from graphs.support import digest

__all__ = ["UNLABELLED", "Corpus", "Sheet", "identity", "returned_identity", "text_digests"]

UNLABELLED = -1


def identity(text: str) -> str:
    """The same for texts that count as identical: those that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def returned_identity(text: str) -> str:
    """`identity`, also for a text that has been through a CSV file of ours and got an apostrophe there."""
    return identity(text.removeprefix("'"))


def text_digests(texts: Iterable[str]) -> NDArray[np.int64]:
    """A number for each text, by which it can be recognised but not read."""
    digests = (hashlib.blake2b(identity(text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows that one file gave to a corpus, as written, and an `account` of how it was read."""

    columns: list[str]
    text_index: int
    label_index: int | None
    rows: Sequence[Sequence[Any]]
    account: str


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts and their labels, in the order of the source.

    Attributes:
        labels: For each text, an index into `classes`, or `UNLABELLED`.
        held_out: The rows that a file's `split` column reserves for testing, if it has one.
        draw: How a benchmark's labels are drawn; None for a user's file, where every label counts.
        report: Counts of what the reader met, such as empty texts and repeats.
        notices: What the reader did that the user should know, such as merging two labels.
        label_sets: Under --multi-label, all of each text's classes. `labels` has the first.
        descriptions: What the file itself calls its classes.
        sheets: The user's files, whose rows follow each other as the texts do.
    """

    name: str
    texts: list[str]
    labels: NDArray[np.int64]
    classes: list[str]
    held_out: NDArray[np.bool_] | None = None
    draw: Literal["per_class", "proportional"] | None = None
    report: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    label_sets: Sequence[Sequence[int]] | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    sheets: Sequence[Sheet] = ()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the texts, labels and split, whatever file they came from."""
        held_out = None if self.held_out is None else self.held_out.tolist()
        return digest(self.texts, self.label_sets or self.labels.tolist(), self.classes, held_out)

    @cached_property
    def labelled(self) -> NDArray[np.int64]:
        """The rows with a label."""
        return np.flatnonzero(self.labels != UNLABELLED)

    @cached_property
    def first_copies(self) -> NDArray[np.int64]:
        """For each labelled row, the first that is a copy of it; -1 for the unlabelled."""
        seen: dict[str, int] = {}
        first = np.full(len(self.texts), -1)
        first[self.labelled] = [seen.setdefault(identity(self.texts[row]), row) for row in self.labelled]
        return first

    def train_and_test(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The labelled rows, divided by the `split` column. A copy of a test text is in neither part."""
        test = self.labelled[:0] if self.held_out is None else self.labelled[self.held_out[self.labelled]]
        return self.labelled[~np.isin(self.first_copies[self.labelled], self.first_copies[test])], test

    def class_counts(self) -> dict[str, int]:
        """The number of labelled texts in each class."""
        return dict(zip(self.classes, self.marks(self.labelled).sum(axis=0).tolist(), strict=True))

    def marks(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        """The classes of labelled rows as truth values. [rows, classes]"""
        marks = self.labels[rows, None] == np.arange(len(self.classes))
        if self.label_sets:
            for place, row in enumerate(rows):
                marks[place, self.label_sets[row]] = True
        return np.asarray(marks)

    def targets(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """What a model learns of labelled rows: their classes' indices or, with `label_sets`, their `marks`."""
        return self.marks(rows) if self.label_sets else self.labels[rows]

    def distinct(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """These rows without those that repeat both the text and the labels of an earlier one."""
        keys = np.column_stack([self.first_copies[rows], self.targets(rows)])
        return rows[np.sort(np.unique(keys, axis=0, return_index=True)[1])]

    def as_written(self, rows: Sequence[int]) -> tuple[list[str], list[list[Any]]]:
        """The columns of all its files, and these rows under them. Texts share one column, and so do labels."""
        first = self.sheets[0]
        keys: list[tuple[str, int]] = []
        places = []
        for sheet in self.sheets:
            same: dict[int | None, str] = {sheet.text_index: first.columns[first.text_index]}
            if first.label_index is not None:
                same[sheet.label_index] = first.columns[first.label_index]
            names = [same.get(at, name) for at, name in enumerate(sheet.columns)]
            own = [(name, names[:at].count(name)) for at, name in enumerate(names)]  # names may repeat
            keys += [key for key in own if key not in keys]
            places += [(own, row) for row in sheet.rows]
        by_key = (dict(zip(*places[row], strict=True)) for row in rows)
        return [name for name, _ in keys], [[cells.get(key) for key in keys] for cells in by_key]
