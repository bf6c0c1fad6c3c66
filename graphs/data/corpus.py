"""A dataset in memory."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from graphs.support import digest

__all__ = [
    "NONE_APPLIES",
    "NO_CLASS",
    "UNLABELLED",
    "Corpus",
    "Sheet",
    "copy_digests",
    "identity",
    "returned_identity",
    "text_digests",
]

UNLABELLED = -1
NO_CLASS = -2  # where a text may have several classes: it is labelled, and none applies
NONE_APPLIES = "[]"  # how a table says so
_INERT_LINE = re.compile(r"(?<=\n)'(?=\s*[-+=@])")  # each of several text columns gives a line


def identity(text: str) -> str:
    """The same for texts that count as identical: those that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def returned_identity(text: str) -> str:
    """`identity`, also for a text that has been through a CSV file of ours and got an apostrophe there."""
    return identity(_INERT_LINE.sub("", text.removeprefix("'")))


def text_digests(texts: Iterable[str]) -> NDArray[np.int64]:
    """A number for each text, by which it can be recognised but not read."""
    digests = (hashlib.blake2b(identity(text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


def copy_digests(texts: Sequence[str]) -> NDArray[np.int64]:
    """`text_digests`, and those that ignore punctuation, numbers and links. [2, texts]"""
    from graphs.data.near_copies import skeleton

    return np.stack([text_digests(texts), text_digests(map(skeleton, texts))])


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows that one file gave to a corpus, as written, and an `account` of how it was read."""

    columns: list[str]
    text_indices: Sequence[int]
    label_indices: Sequence[int]
    rows: Sequence[Sequence[Any]]
    account: str

    @property
    def text_names(self) -> list[str]:
        """Those of the text columns."""
        return [self.columns[at] for at in self.text_indices]

    @property
    def label_index(self) -> int | None:
        """The position of the label column. There is none if each class has a column."""
        return self.label_indices[0] if len(self.label_indices) == 1 else None


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts and their labels, in the order of the source.

    Attributes:
        labels: For each text, an index into `classes`, `UNLABELLED` or `NO_CLASS`.
        held_out: The rows that a file's `split` column reserves for testing, if it has one.
        draw: How a benchmark's labels are drawn; None for a user's file, where every label counts.
        report: Counts of what the reader met, such as empty texts and repeats.
        notices: What the reader did that the user should know, such as merging two labels.
        label_sets: Where a text may have several classes, all of each text's. `labels` has the first.
        separator: What then joins them in a cell.
        descriptions: What the file itself calls its classes.
        sheets: The user's files, whose rows follow each other as the texts do.
        weights: How much each text's label counts, if not all alike.
        known_copies: `first_copies`, if they were found in a larger corpus.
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
    weights: NDArray[np.float64] | None = None
    known_copies: NDArray[np.int64] | None = None
    separator: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the texts, labels and split, whatever file they came from."""
        held_out = None if self.held_out is None else self.held_out.tolist()
        classless = np.flatnonzero(self.labels == NO_CLASS).tolist()
        parts = [self.texts, self.label_sets or self.labels.tolist(), self.classes, held_out]
        return digest(*parts, classless) if classless else digest(*parts)

    @cached_property
    def labelled(self) -> NDArray[np.int64]:
        """The rows with a label."""
        return np.flatnonzero(self.labels != UNLABELLED)

    @cached_property
    def first_identical(self) -> NDArray[np.int64]:
        """For each labelled row, the first with the same text up to case and spacing; -1 for the unlabelled."""
        return self._first_with([identity(self.texts[row]) for row in self.labelled])

    @cached_property
    def first_copies(self) -> NDArray[np.int64]:
        """As `first_identical`, but in a user's file near copies count too. A benchmark's cut is fixed for good."""
        if self.known_copies is not None:
            return self.known_copies
        if self.draw:
            return self.first_identical
        from graphs.data.near_copies import group_near_copies

        texts = [identity(self.texts[row]) for row in self.labelled]
        return self._first_with(group_near_copies(texts, self._label_keys(self.labelled)).tolist())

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
        """These rows, with only the likeliest original of each set of copies that have the same labels."""
        from graphs.data.near_copies import likeliest_originals

        copies = defaultdict(list)
        for place, key in enumerate(zip(self.first_copies[rows].tolist(), self._label_keys(rows), strict=True)):
            copies[key].append(place)
        kept = [places[0] for places in copies.values() if len(places) == 1]
        groups = [places for places in copies.values() if len(places) > 1]
        originals = likeliest_originals([[self.texts[row] for row in rows[places]] for places in groups])
        kept += [places[original] for places, original in zip(groups, originals, strict=True)]
        return rows[sorted(kept)]

    def without_copies(self) -> "Corpus":
        """With only the `distinct` training rows. As each other's neighbours, copies would keep all others away."""
        train, _ = self.train_and_test()
        kept = np.setdiff1d(np.arange(len(self.texts)), np.setdiff1d(train, self.distinct(train)))
        _, first, groups = np.unique(self.first_copies[kept], return_index=True, return_inverse=True)
        return replace(
            self,
            texts=[self.texts[row] for row in kept],
            labels=self.labels[kept],
            held_out=None if self.held_out is None else self.held_out[kept],
            weights=None if self.weights is None else self.weights[kept],
            label_sets=self.label_sets and [self.label_sets[row] for row in kept.tolist()],
            sheets=[replace(sheet, rows=()) for sheet in self.sheets],
            known_copies=np.where(self.labels[kept] == UNLABELLED, -1, first[groups]),
        )

    def as_written(self, rows: Sequence[int]) -> tuple[list[str], list[list[Any]]]:
        """The columns of all its files, and these rows under them. Texts share one column, and so do labels."""
        first = self.sheets[0]
        keys: list[tuple[str, int]] = []
        places = []
        for sheet in self.sheets:
            # From the last, since a lone text column is more like a body than like a title.
            same: dict[int | None, str] = dict(zip(sheet.text_indices[::-1], first.text_names[::-1], strict=False))
            if first.label_index is not None:
                same[sheet.label_index] = first.columns[first.label_index]
            names = [same.get(at, name) for at, name in enumerate(sheet.columns)]
            own = [(name, names[:at].count(name)) for at, name in enumerate(names)]  # names may repeat
            keys += [key for key in own if key not in keys]
            places += [(own, row) for row in sheet.rows]
        by_key = (dict(zip(*places[row], strict=True)) for row in rows)
        return [name for name, _ in keys], [[cells.get(key) for key in keys] for cells in by_key]

    def label_cell(self, row: int) -> str:
        """A row's labels as a table would hold them."""
        if self.labels[row] < 0:
            return NONE_APPLIES if self.labels[row] == NO_CLASS else ""
        indices = self.label_sets[row] if self.label_sets else [self.labels[row]]
        return (self.separator or "").join(self.classes[index] for index in indices)

    def with_combinations(self) -> "Corpus":
        """With one label to a text: each combination of labels is a class."""
        classes, indices = np.unique([self.label_cell(row) for row in self.labelled], return_inverse=True)
        labels = self.labels.copy()
        labels[self.labelled] = indices
        return replace(self, labels=labels, classes=classes.tolist(), label_sets=None, separator=None)

    def _label_keys(self, rows: NDArray[np.int64]) -> list[Any]:
        """Equal for rows with the same labels."""
        if self.label_sets:
            return [tuple(sorted(self.label_sets[row])) for row in rows]
        return list(self.labels[rows].tolist())

    def _first_with(self, keys: Sequence[Hashable]) -> NDArray[np.int64]:
        """From a key for each labelled row: the first row with the same one, and -1 for the unlabelled."""
        seen: dict[Hashable, int] = {}
        first = np.full(len(self.texts), -1)
        first[self.labelled] = [seen.setdefault(key, row) for key, row in zip(keys, self.labelled, strict=True)]
        return first
