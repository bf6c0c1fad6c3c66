"""Who gets which labels. docs/method.md gives the rules and their reasons.

Splits are made among distinct texts, each stood for by its first labelled row, so copies
never fall on two sides.
"""

import hashlib
from collections import defaultdict
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from graphs.data.corpus import Corpus, identity
from graphs.support import InputError
from model.task import Labelled, Rows, Split

__all__ = ["PAPERS_LABELS_PER_CLASS", "Protocol", "Splitter"]

PAPERS_LABELS_PER_CLASS = 20
_DEVELOPMENT_SHARE = 0.2
_MOST_VALIDATION_TEXTS = 1000  # more would cost time and labels, and choose no better checkpoint
_FIRST_FINAL_SEED = 1000
# Each kind of draw has its own random stream.
_CUT, _POOL, _SEARCH, _FINAL = range(4)

ByClass = list[Rows]


class Protocol(BaseModel):
    """The choices that decide the splits and the objective.

    Attributes:
        cut: What decides the test rows of a user's file: its texts, with near copies in `groups`; its `texts`, with
            only identical ones kept together; or the order of its `rows`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)

    seeds: int = Field(default=10, ge=1, le=_FIRST_FINAL_SEED)
    split_seed: int = Field(default=0, ge=0)
    metric: Literal["accuracy", "macro_f1", "log_loss"] = "accuracy"
    labels_per_class: int | None = Field(default=None, ge=1)
    test_size: float = Field(default=0.2, gt=0, lt=1)
    cut: Literal["groups", "texts", "rows"] = "groups"


class Splitter:
    """All splits of one corpus under one protocol. Refuses classes that are too small for them."""

    def __init__(self, corpus: Corpus, protocol: Protocol) -> None:
        if corpus.label_sets and protocol.labels_per_class:
            raise InputError("--labels-per-class needs one label to a text, and these have several. Drop it.")
        self._corpus = corpus
        self._protocol = protocol
        self._grouped = protocol.cut == "groups" and not corpus.draw
        self._first = corpus.first_copies if self._grouped else corpus.first_identical
        distinct = np.flatnonzero(self._first == np.arange(len(self._first)))
        by_class = _strata(corpus, distinct)
        self._by_text = protocol.cut != "rows" and not corpus.draw
        if self._by_text:
            ranks = _ranks(corpus, self._first)
            by_class = [rows[np.argsort([ranks[row] for row in rows])] for rows in by_class]
        self._quotas: NDArray[np.int64] | None = None
        self._marked: ByClass | None = None  # as test, by a split column
        if corpus.held_out is not None and (self._by_text or not protocol.labels_per_class):
            tested = np.isin(np.arange(len(corpus.texts)), self._first[corpus.held_out])
            self._marked = [rows[tested[rows]] for rows in by_class]
            by_class = [rows[~tested[rows]] for rows in by_class]
        if corpus.draw or protocol.labels_per_class:
            self._development, self._evaluation = self._cut_benchmark(by_class)
        else:
            self._development, self._evaluation = self._cut_file(by_class)

    def development_rows(self) -> Rows:
        """The rows whose labels a search may draw on."""
        return self._with_copies(self._development)

    def search_splits(self) -> list[Split]:
        """One reshuffle of the same labelled pool for each search seed."""
        pool = self._development
        split_seed = self._protocol.split_seed
        if self._quotas is not None:
            pool, _ = _draw(pool, 2 * self._quotas, _POOL, split_seed)
        return [self._halve(pool, seed, _SEARCH, split_seed) for seed in range(self._protocol.seeds)]

    def final_splits(self, seeds: int) -> list[Split]:
        """Fresh seeds: each with its own draw on a benchmark, and with one fixed test set on a file."""
        splits = []
        for seed in range(_FIRST_FINAL_SEED, _FIRST_FINAL_SEED + seeds):
            pool, test = self._development, self._evaluation
            if self._quotas is not None:
                pool, test = _draw(self._evaluation, 2 * self._quotas, _POOL, seed)
            rows = self._with_copies(self._marked or test)
            if self._marked and self._corpus.held_out is not None:
                rows = rows[self._corpus.held_out[rows]]
            splits.append(replace(self._halve(pool, seed, _FINAL), test=rows))
        return splits

    def _cut_benchmark(self, by_class: ByClass) -> tuple[ByClass, ByClass]:
        per_class = self._protocol.labels_per_class or PAPERS_LABELS_PER_CLASS
        self._quotas = self._share_out(per_class)
        # Asking a benchmark for fewer labels must not move its cut.
        reserved = self._share_out(max(per_class, PAPERS_LABELS_PER_CLASS)) if self._corpus.draw else self._quotas
        sizes = np.array([len(rows) for rows in by_class])
        development = np.maximum(np.ceil(_DEVELOPMENT_SHARE * sizes).astype(int), 2 * reserved)
        self._require(
            by_class,
            development + 2 * self._quotas + 1,
            "to give the search and the final their own training and validation texts",
            "Lower --labels-per-class",
        )
        if self._by_text:  # from the far end, so that no text that is tested without --labels-per-class is tuned on
            return _take([rows[::-1] for rows in by_class], development)
        return _draw(by_class, development, _CUT)

    def _cut_file(self, by_class: ByClass) -> tuple[ByClass, ByClass]:
        remedy = "Label more texts, merge classes or blank their labels; or use `shorttune fit`, which takes any class"
        if self._marked:
            purpose = "that are not also in the test split, for training and validation"
            self._require(by_class, np.full(len(by_class), 2), purpose, remedy)
            return by_class, self._marked
        self._require(by_class, np.full(len(by_class), 3), "for training, validation and test", remedy)
        counts = np.array([np.clip(round(self._protocol.test_size * len(rows)), 1, len(rows) - 2) for rows in by_class])
        test, rest = _take(by_class, counts) if self._by_text else _draw(by_class, counts, _CUT)
        return rest, test

    def _share_out(self, per_class: int) -> NDArray[np.int64]:
        """Training labels for each class: equal, or in proportion to its size by largest remainder."""
        sizes = np.array(list(self._corpus.class_counts().values()))
        if self._corpus.draw != "proportional":
            return np.full(len(sizes), per_class)
        quotas, remainders = np.divmod(sizes * per_class * len(sizes), sizes.sum())
        quotas[np.argsort(-remainders, kind="stable")[: per_class * len(sizes) - quotas.sum()]] += 1
        return np.asarray(np.maximum(quotas, 1))

    def _require(self, by_class: ByClass, needed: NDArray[np.int64], purpose: str, remedy: str) -> None:
        names = ["all labels together"] if self._corpus.label_sets else map(repr, self._corpus.classes)
        short = [
            f"{name} has {len(rows)} and needs {least}"
            for name, rows, least in zip(names, by_class, needed, strict=True)
            if len(rows) < least
        ]
        if short:
            has_near_copies = (self._first != self._corpus.first_identical).any()
            why = " Near copies, such as texts that differ only by a number, count once." if has_near_copies else ""
            raise InputError(f"Too few distinct labelled texts {purpose}: {'; '.join(short)}.{why} {remedy}.")

    def _halve(self, pool: ByClass, seed: int, *stream: int) -> Split:
        sizes = np.array([len(rows) for rows in pool])
        is_drawn = self._quotas is not None
        share = 0.5 if is_drawn else min(0.5, _MOST_VALIDATION_TEXTS / sizes.sum())
        validation, train = _draw(pool, np.maximum((share * sizes).astype(int), 1), *stream, seed)

        def labelled(part: ByClass) -> Labelled:
            rows = np.concatenate(part) if is_drawn else self._with_copies(part)
            if self._grouped:
                rows = self._corpus.distinct(rows)  # a model that leaves out one text must not meet its copy
            return Labelled(rows, self._corpus.targets(rows))

        held = labelled(validation)
        return Split(seed, labelled(train), held, np.isin(self._first[held.rows], np.concatenate(validation)[1::2]))

    def _with_copies(self, part: ByClass) -> Rows:
        return np.flatnonzero(np.isin(self._first, np.concatenate(part)))


def _strata(corpus: Corpus, rows: Rows) -> ByClass:
    """The rows of each class. Texts that may have several labels are all drawn as one."""
    if corpus.label_sets:
        return [rows]
    return [rows[corpus.labels[rows] == label] for label in range(len(corpus.classes))]


def _draw(by_class: ByClass, counts: NDArray[np.int64], *stream: int) -> tuple[ByClass, ByClass]:
    """Draw `counts` rows of each class at random. Returns them and the rest."""
    # RandomState's stream is frozen across NumPy releases, which keeps a cut for good.
    rng = np.random.RandomState(stream)
    return _take([rng.permutation(rows) for rows in by_class], counts)


def _take(by_class: ByClass, counts: NDArray[np.int64]) -> tuple[ByClass, ByClass]:
    """The first `counts` rows of each class, and the rest."""
    pairs = list(zip(by_class, counts, strict=True))
    return [rows[:count] for rows, count in pairs], [rows[count:] for rows, count in pairs]


def _ranks(corpus: Corpus, first: Rows) -> dict[int, str]:
    """For each first row, a place in a random order that only its shortest copy has a say in."""
    copies = defaultdict(list)
    for row in corpus.labelled:
        copies[first[row]].append(identity(corpus.texts[row]))
    shortest = {row: min(sorted(texts), key=len) for row, texts in copies.items()}
    return {row: hashlib.sha256(text.encode()).hexdigest() for row, text in shortest.items()}
