"""A view of your own: hashed character n-grams, which survive typos and need no download.

shorttune fit --dataset tickets.csv --plugin examples/character_ngrams.py --save classifier
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from graphs.views.vector import VectorView
from graphs.views.view import Parameters


class NgramParameters(Parameters):
    """Any family that takes this view has these too, in spaces, configs and --set."""

    ngram_length: int = Field(default=4, ge=2, le=8)
    ngram_dimensions: int = Field(default=128, ge=2)


class CharacterNgrams(VectorView[NgramParameters]):
    """The TF-IDF of n-grams, along its leading singular vectors."""

    name = "character-ngrams"
    parameters = NgramParameters

    def fit(self, texts: Sequence[str]) -> None:
        # Arrays that are set here are cached, sent to the workers, and saved in a classifier.
        counts = self._counts(texts)
        self.idf = TfidfTransformer().fit(counts).idf_
        weighted = normalize(counts.multiply(self.idf))
        _, _, directions = randomized_svd(weighted, self.params.ngram_dimensions, random_state=0)
        self.directions = directions.T.astype(np.float32)

    def transform(self, texts: Sequence[str]) -> Any:
        return self._counts(texts).multiply(self.idf) @ self.directions

    def _counts(self, texts: Sequence[str]) -> Any:
        lengths = (2, self.params.ngram_length)
        hasher = HashingVectorizer(analyzer="char_wb", ngram_range=lengths, n_features=2**14, alternate_sign=False)
        return hasher.transform(texts)
