"""Make up more texts from a few. The teacher says what their classes are, so they need not make sense."""

from collections.abc import Sequence

import numpy as np

from graphs.data.corpus import copy_digests

__all__ = ["variants"]

_MOST_OF_ONE = 20
_DROPPED_SHARE = 0.2
_SPACELESS_WORD = 12  # a text whose "words" are longer is in a script without spaces


def variants(texts: Sequence[str], enough: int, taken: Sequence[str], rng: np.random.Generator) -> list[str]:
    """About as many as `texts` lack of `enough`, none of them a copy of one that is `taken`.

    Each has words left out and, every other time, the end of another text in place of its own.
    """
    words = list(map(_words, texts))
    drafts = []
    for number in range(min(enough - len(texts), _MOST_OF_ONE * len(texts))):
        draft = words[number % len(words)]
        if rng.random() < 0.5:
            other = words[rng.integers(len(words))]
            draft = draft[: rng.integers(len(draft)) + 1] + other[rng.integers(len(other)) :]
        drafts.append("".join(word for word in draft if rng.random() > _DROPPED_SHARE).strip())
    distinct = list(dict.fromkeys(filter(None, drafts)))
    if not distinct:
        return []
    are_copies = np.asarray(np.isin(copy_digests(distinct), copy_digests(taken)).any(axis=0))
    return [text for text, is_copy in zip(distinct, are_copies, strict=True) if not is_copy]


def _words(text: str) -> list[str]:
    """Each with its space, so that they can be joined again."""
    words = text.split()
    return list(text) if len(text) > _SPACELESS_WORD * len(words) else [f"{word} " for word in words]
