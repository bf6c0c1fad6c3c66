"""The texts that students learn from and are measured on, with what the teacher makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import copy_digests, identity, text_digests
from graphs.support import InputError, say
from model.metrics import Probabilities
from tuner.classifying.classifier import Classifier
from tuner.distilling.teaching import Answers, ask
from tuner.distilling.variants import variants

__all__ = ["TransferSet", "distinct_texts", "transfer_set"]

_FEWEST_TEXTS = 10
_MOST_TEXTS = 50_000
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 2000
_ENOUGH_TO_ABSTAIN = 20  # held-out texts, for a share of 0.05
# Variants make up for what is missing of these.
_ENOUGH_HELD_OUT = 200
_ENOUGH_TO_TRAIN = 1500


@dataclass(frozen=True)
class TransferSet:
    """Texts, the part that each plays, and the teacher's `Answers`.

    Attributes:
        held_out: No student is measured on any other text, nor trains on these or their near copies before that.
        learnt: Whether the teacher has learnt the text's label.
        original: False for a variant, which is made up.
    """

    texts: list[str]
    held_out: NDArray[np.bool_]
    learnt: NDArray[np.bool_]
    original: NDArray[np.bool_]
    probabilities: Probabilities
    novelty: NDArray[np.float64] | None
    vectors: Vectors
    multi_label: bool
    none_applies: bool

    @property
    def held_out_texts(self) -> list[str]:
        """Those on which students are measured."""
        return [self.texts[row] for row in np.flatnonzero(self.held_out)]

    @property
    def holds_out_labels(self) -> bool:
        """Whether a student goes without some of the teacher's labelled texts."""
        return bool((self.held_out & self.learnt).any())

    @property
    def nbytes(self) -> int:
        """Roughly."""
        return self.probabilities.nbytes + self.vectors.nbytes


def distinct_texts(texts: Sequence[str], teacher: Classifier) -> list[str]:
    """Each text once, in an order that the file's has no say in. Of too many, the teacher's labelled ones stay."""
    distinct = list({identity(text): text for text in sorted(texts) if text.strip()}.values())
    _check_enough(len(distinct))
    distinct = [distinct[row] for row in np.argsort(text_digests(distinct))]
    if len(distinct) <= _MOST_TEXTS:
        return distinct
    say(f"Students learn from {_MOST_TEXTS:,} of the {len(distinct):,} different texts, as more would add little.")
    kept = np.argsort(~_are_learnt(distinct, teacher), kind="stable")[:_MOST_TEXTS]
    return [distinct[row] for row in np.sort(kept)]


def transfer_set(texts: Sequence[str], teacher: Classifier) -> TransferSet:
    """Ask the teacher about `distinct_texts`, hold some out, and add variants of them if they are few."""
    answers = ask(teacher, texts)
    likeliest = answers.probabilities.argmax(axis=1)
    # Texts that differ only by a number or a link are copies, unless the teacher tells them apart.
    _, firsts = np.unique(np.stack([copy_digests(texts)[1], likeliest]), axis=1, return_index=True)
    kept = np.sort(firsts)
    _check_enough(len(kept))
    texts = [texts[row] for row in kept.tolist()]
    learnt = _are_learnt(texts, teacher)
    held_out = _held_out(likeliest[kept], learnt)

    rng = np.random.default_rng(0)
    to_measure = variants([texts[row] for row in np.flatnonzero(held_out)], _ENOUGH_HELD_OUT, texts, rng)
    to_train = variants([texts[row] for row in np.flatnonzero(~held_out)], _ENOUGH_TO_TRAIN, texts + to_measure, rng)
    made_up = to_measure + to_train
    answers = Answers.joined([answers.take(kept), *([ask(teacher, made_up)] if made_up else [])])
    return TransferSet(
        texts=texts + made_up,
        held_out=np.concatenate([held_out, np.arange(len(made_up)) < len(to_measure)]),
        learnt=np.pad(learnt, (0, len(made_up))),
        original=np.arange(len(texts) + len(made_up)) < len(texts),
        probabilities=answers.probabilities,
        novelty=answers.novelty if teacher.manifest.can_abstain else None,
        vectors=answers.vectors,
        multi_label=bool(teacher.manifest.separator),
        none_applies=teacher.manifest.none_applies,
    )


def _check_enough(count: int) -> None:
    if count < _FEWEST_TEXTS:
        raise InputError(
            f"A student needs at least {_FEWEST_TEXTS} different texts to learn from, and there are {count}. "
            "Add more with --unlabelled FILE: they need no labels."
        )


def _are_learnt(texts: Sequence[str], teacher: Classifier) -> NDArray[np.bool_]:
    return np.asarray(np.isin(copy_digests(texts), teacher.labelled.get("digests", ())).any(axis=0))


def _held_out(classes: NDArray[np.int64], learnt: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Classes give in proportion, and none more than half of its texts.

    Texts that the teacher has not learnt come first, as they are like those that it will meet.
    """
    count = len(classes)
    fewest = max(min(_ENOUGH_HELD_OUT, count // 4), min(_ENOUGH_TO_ABSTAIN, count // 3))
    wanted = np.clip(round(_HELD_OUT_SHARE * count), fewest, _MOST_HELD_OUT)
    shares = np.empty(len(classes))  # of its class, up to each text
    for label in np.unique(classes):
        rows = np.flatnonzero(classes == label)
        shares[rows[np.argsort(learnt[rows], kind="stable")]] = np.arange(1, len(rows) + 1) / len(rows)
    held_out = np.zeros(len(classes), bool)
    held_out[np.lexsort((shares, learnt, shares > 0.5))[:wanted]] = True
    return held_out
