"""The texts that students learn from, with what the teacher makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import copy_digests, identity, text_digests
from graphs.support import InputError
from model.metrics import Probabilities

__all__ = ["TransferSet", "TransferTexts", "transfer_texts"]

_FEWEST_TEXTS = 10
_MOST_TEXTS = 50_000
_HELD_OUT_SHARE = 0.15
_FEWEST_HELD_OUT = 200  # unlabelled texts; with fewer, the labelled ones have to serve too
_MOST_HELD_OUT = 2000
_ENOUGH_TO_TRAIN = 1500  # variants make up for what is missing
_MOST_VARIANTS = 20  # of one text
_DROPPED_SHARE = 0.2
_SPACELESS_WORD = 12  # a text whose "words" are longer is in a script without spaces


@dataclass(frozen=True)
class TransferTexts:
    """Texts, and the part that each plays.

    Attributes:
        held_out: No student trains on these, nor on their copies or variants.
        learnt: Whether the teacher has learnt the text's label.
        original: False for a variant, which is made up.
    """

    texts: list[str]
    held_out: NDArray[np.bool_]
    learnt: NDArray[np.bool_]
    original: NDArray[np.bool_]

    @property
    def held_out_texts(self) -> list[str]:
        """Those on which students are measured."""
        return [self.texts[row] for row in np.flatnonzero(self.held_out)]

    @property
    def holds_out_labels(self) -> bool:
        """Whether a student goes without some of the teacher's labelled texts."""
        return bool((self.held_out & self.learnt).any())


@dataclass(frozen=True)
class TransferSet(TransferTexts):
    """With the teacher's answers.

    Attributes:
        novelty: None if the teacher cannot tell it.
        vectors: The teacher's own, side by side, which tell a student more about a text than its class does.
    """

    probabilities: Probabilities
    novelty: NDArray[np.float64] | None
    vectors: Vectors
    multi_label: bool
    none_applies: bool


def transfer_texts(texts: Sequence[str], learnt_digests: NDArray[np.int64]) -> TransferTexts:
    """Each distinct text once, in an order that the file's has no say in, and variants of them if they are few."""
    distinct = list({identity(text): text for text in sorted(texts) if text.strip()}.values())
    if len(distinct) < _FEWEST_TEXTS:
        raise InputError(
            f"A student needs at least {_FEWEST_TEXTS} different texts to learn from, and there are {len(distinct)}. "
            "Add more with --unlabelled FILE: they need no labels."
        )
    distinct = [distinct[row] for row in np.argsort(text_digests(distinct))]
    digests = copy_digests(distinct)
    learnt = np.isin(digests, learnt_digests).any(axis=0)
    kept = np.sort(np.argsort(~learnt, kind="stable")[:_MOST_TEXTS])
    distinct = [distinct[row] for row in kept]
    learnt = learnt[kept]
    held_out = _held_out(digests[1, kept], learnt)

    rng = np.random.default_rng(0)
    to_train = _variants([text for text, held in zip(distinct, held_out, strict=True) if not held], rng)
    to_train = [text for text, is_copy in zip(to_train, _are_copies(to_train, digests), strict=True) if not is_copy]
    made_up = np.zeros(len(to_train), bool)
    return TransferTexts(
        distinct + to_train,
        np.concatenate([held_out, made_up]),
        np.concatenate([learnt, made_up]),
        np.concatenate([np.ones(len(distinct), bool), made_up]),
    )


def _are_copies(texts: Sequence[str], digests: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.asarray(np.isin(copy_digests(texts), digests).any(axis=0))


def _held_out(skeletons: NDArray[np.int64], learnt: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Texts that the teacher has not learnt come first, as they are like those that it will meet."""
    wanted = np.clip(round(_HELD_OUT_SHARE * len(learnt)), min(_FEWEST_HELD_OUT, len(learnt) // 4), _MOST_HELD_OUT)
    chosen = np.argsort(learnt, kind="stable")[:wanted]
    return np.isin(skeletons, skeletons[chosen])


def _variants(texts: Sequence[str], rng: np.random.Generator) -> list[str]:
    """Texts with words left out and, every other time, with the end of another text in place of their own."""
    words = list(map(_words, texts))
    count = min(_ENOUGH_TO_TRAIN - len(texts), _MOST_VARIANTS * len(texts))
    variants = []
    for number in range(count):
        variant = words[number % len(words)]
        if rng.random() < 0.5:
            other = words[rng.integers(len(words))]
            variant = variant[: rng.integers(len(variant)) + 1] + other[rng.integers(len(other)) :]
        variants.append("".join(word for word in variant if rng.random() > _DROPPED_SHARE).strip())
    return list(dict.fromkeys(filter(None, variants)))


def _words(text: str) -> list[str]:
    """Each with its space, so that they can be joined again."""
    words = text.split()
    return list(text) if len(text) > _SPACELESS_WORD * len(words) else [f"{word} " for word in words]
