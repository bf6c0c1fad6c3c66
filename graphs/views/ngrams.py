"""A text view of word and character n-grams. It knows the codes, names and spellings that an encoder blurs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from graphs.algebra.pooling import inverse_document_frequency
from graphs.algebra.vectors import Vectors, unit_rows
from graphs.text.scripts import corpus_scripts, is_written_in
from graphs.views.vector import VectorView
from graphs.views.view import Parameters

__all__ = ["NgramView"]

_HASHES = 2**18  # of each kind; enough for nearly every n-gram to have a frequency of its own
_KINDS: list[dict[str, Any]] = [
    {"analyzer": "word", "ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    {"analyzer": "char_wb", "ngram_range": (2, 5)},
]


class NgramParameters(Parameters):
    """With more buckets, fewer n-grams share one, and the vectors are larger."""

    ngram_buckets: int = Field(default=2048, ge=16, le=2**14, description="Size of a vector of `hashed-ngrams`")


class NgramView(VectorView[NgramParameters]):
    """TF-IDF, summed into buckets with random signs, which keeps cosines (Weinberger et al., 2009).

    Attributes:
        idf: For each kind of n-gram and each hash. [kinds, hashes]
            It is 0 for what only one text holds, so that no saved vector gives away a name or a number.
        scripts: Those of the corpus.
    """

    name = "hashed-ngrams"
    parameters = NgramParameters
    revision = "1"
    tells_novelty = False
    idf: Any
    scripts: NDArray[np.str_]

    def fit(self, texts: Sequence[str]) -> None:
        counts = [_counts(sorted(set(texts)), kind) for kind in _KINDS]
        self.idf = csr_array(
            np.stack([inverse_document_frequency(each) * (each.sign().sum(axis=0) > 1) for each in counts])
        )
        self.scripts = np.array(corpus_scripts(texts), np.str_)

    def can_read(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        scripts = set(self.scripts.tolist())
        return np.array([is_written_in(text, scripts) for text in texts], bool)

    def transform(self, texts: Sequence[str]) -> Vectors:
        buckets = self.params.ngram_buckets
        vectors = np.zeros((len(texts), buckets), np.float32)
        for kind, idf in zip(_KINDS, self.idf.toarray(), strict=True):
            counts = _counts(texts, kind).tocoo()
            signs = np.where(counts.col // buckets % 2, -1, 1)
            weights = signs * (1 + np.log(counts.data)) * idf[counts.col]
            folded = csr_array((weights.astype(np.float32), (counts.row, counts.col % buckets)), vectors.shape)
            vectors += unit_rows(folded.toarray())
        return vectors


def _counts(texts: Sequence[str], kind: dict[str, Any]) -> csr_array:
    from sklearn.feature_extraction.text import HashingVectorizer

    return csr_array(HashingVectorizer(n_features=_HASHES, alternate_sign=False, norm=None, **kind).transform(texts))
