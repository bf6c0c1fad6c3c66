"""Vectors for texts that are far longer than the rest of their corpus.

In one vector for all of such a text, a request is drowned by the greetings and the small talk around it. So each
sentence is encoded by itself, and counts for more the more it is like the corpus's short texts.
"""

from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors

__all__ = ["MOST_EXAMPLES", "ShortTexts", "longest_short", "pool_long", "size"]

MOST_EXAMPLES = 2000
_ALWAYS_SHORT = 500  # bytes: about the 128 tokens of the smallest usual window
_TIMES_LONGER = 4
_SHARPNESS = 20
_LEAST_VARIANCE = 0.01
_FULL_SENTENCE = 30  # bytes; "Hi," and "Thanks!" count for less
_SENTENCE_END = regex.compile(r"(?<=\p{Sentence_Terminal}[\"'”’)]?)\s+|(?<=[。！？])|\n")
_PIECE = regex.compile(r"\S.{0,199}(?!\S)|\S{1,200}")  # a sentence that goes on and on is cut between words


class ShortTexts:
    """The unit `vectors` of some of a corpus's short texts, not centred. [texts, d]"""

    def __init__(self, vectors: Vectors) -> None:
        similarities = vectors @ vectors.T
        np.fill_diagonal(similarities, -1)
        self._vectors = vectors
        self._usual_similarity = float(np.median(similarities.max(axis=1)))
        self._variance = max(float(vectors.var(axis=0).sum()), _LEAST_VARIANCE)  # encoders differ in their scale

    def weights(self, sentences: Vectors) -> NDArray[np.float32]:
        """Alike for the sentences that are as near to one of these as they are to each other, and less for others."""
        nearest = np.minimum((sentences @ self._vectors.T).max(axis=1), self._usual_similarity)
        return np.asarray(np.exp(_SHARPNESS * (nearest - nearest.max()) / self._variance))


def size(text: str) -> int:
    """In bytes, which follow tokens across scripts better than characters do."""
    return len(text.encode(errors="replace"))


def longest_short(texts: Sequence[str]) -> int:
    """The `size` above which a text is far longer than those of this corpus. At least a quarter of them are not."""
    sizes = [size(text) for text in texts if text] or [0]
    return max(_ALWAYS_SHORT, int(_TIMES_LONGER * np.quantile(sizes, 0.25)))


def pool_long(
    texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors], longest: int, short: ShortTexts, long_share: float
) -> Vectors:
    """Unit vectors: that of `encode` for a text up to `longest`, or else a weighted mean of its sentences'.

    The greater the corpus's `long_share`, the less its short texts tell what matters, and the more even the weights.
    """
    parts = [_sentences(text) if size(text) > longest else [text] for text in texts]
    rows: dict[str, int] = {}
    places = [[rows.setdefault(part, len(rows)) for part in each] for each in parts]
    encoded = encode(list(rows))
    vectors = encoded[[each[0] for each in places]]
    for text, sentences in enumerate(parts):
        if len(sentences) > 1:
            own = encoded[places[text]]
            sizes = np.array([size(each) for each in sentences])
            weights = short.weights(own) * sizes.clip(max=_FULL_SENTENCE)
            mean = ((1 - long_share) * weights / weights.sum() + long_share * sizes / sizes.sum()) @ own
            vectors[text] = mean / (np.linalg.norm(mean) or 1)
    return vectors


def _sentences(text: str) -> list[str]:
    """Each once."""
    pieces = (piece.strip() for sentence in _SENTENCE_END.split(text) for piece in _PIECE.findall(sentence))
    return list(dict.fromkeys(filter(None, pieces))) or [text]
