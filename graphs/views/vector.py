"""Views that give each whole text one vector. Any of them can be a family's text view."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from graphs.algebra.adjacency import nearest_others
from graphs.algebra.vectors import Vectors, unit_rows
from graphs.support import InputError, stage
from graphs.views.view import NewTexts, Parameters, Reader, Texts, View

__all__ = ["MOST_NEIGHBOURS", "VectorView"]

MOST_NEIGHBOURS = 64
_FEW_TEXTS = 2000  # their neighbours take no time to speak of


class VectorView[P: Parameters](View[P]):
    """A subclass needs `name` and `transform`, and `fit` if it learns from the corpus.

    Attributes:
        vectors: Those of `transform` at length 1, less their mean `centre`, at length 1 again. [texts, d]
        neighbours: Each text's nearest other texts, nearest first. [texts, k]
    """

    vectors: Vectors
    centre: Vectors
    neighbours: NDArray[np.int32]

    def fit(self, texts: Sequence[str]) -> None:
        """Learn whatever `transform` needs from all texts of the corpus."""

    @abstractmethod
    def transform(self, texts: Sequence[str]) -> NDArray[np.floating]:
        """A vector for each text, whatever the other texts are. Zeros mean that it holds nothing known. [texts, d]"""

    def training_vectors(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors for texts of the corpus and for class names. A view may take these from a cache."""
        return self._unit_vectors(texts)

    def embed(self, corpus: Texts) -> Vectors:
        """The part of `build` whose cost is linear: it sets `centre` and `vectors`, and returns the latter."""
        self.fit(corpus.texts)
        vectors = self.training_vectors(corpus.texts)
        self.centre = vectors.mean(axis=0)
        self.vectors = unit_rows(vectors - self.centre)
        return self.vectors

    def build(self, corpus: Texts) -> None:
        self.embed(corpus)
        with stage("Finding each text's neighbours") if len(self.vectors) > _FEW_TEXTS else nullcontext():
            _, self.neighbours = nearest_others(self.vectors, MOST_NEIGHBOURS)

    def reader(self, exact: bool = True, encode: Callable[[Sequence[str]], Vectors] | None = None) -> Reader:
        import torch

        from graphs.algebra.neighbours import Index

        index = Index(torch.from_numpy(self.vectors), exact=exact)

        def read(texts: Sequence[str]) -> NewTexts:
            uncentred = (encode or self._unit_vectors)(texts)
            vectors = unit_rows(uncentred - self.centre)

            def neighbours() -> NDArray[np.int32]:
                _, rows = index.search(torch.from_numpy(vectors), self.neighbours.shape[1])
                return rows.numpy().astype(np.int32)

            known = np.logical_and(uncentred.any(axis=1), [bool(text) for text in texts])
            return NewTexts(texts, known, vectors, neighbours=cache(neighbours))

        return read

    def row_vectors(self, rows: NDArray[np.int64]) -> Vectors:
        return self.vectors[rows]

    def uncentred(self, vectors: Vectors) -> Vectors:
        # Each lay on the unit sphere, at some distance from the centre in its present direction.
        along = vectors @ self.centre
        distances = np.sqrt((along**2 + 1 - self.centre @ self.centre).clip(min=0)) - along
        return unit_rows(self.centre + distances[:, None] * vectors)

    def with_rows(self, new: NewTexts) -> Self:
        vectors = np.concatenate([self.vectors, new.vectors])
        return self.replaced(vectors=vectors, neighbours=np.concatenate([self.neighbours, new.neighbours()]))

    def _unit_vectors(self, texts: Sequence[str]) -> Vectors:
        vectors = self.transform(texts)
        if np.ndim(vectors) != 2 or np.shape(vectors)[0] != len(texts) or issparse(vectors):
            raise InputError(f"The view {self.name!r} must give a dense array with a row for each text.")
        if not np.isfinite(vectors).all():
            raise InputError(f"The view {self.name!r} must give finite numbers. Look for a division by zero.")
        return unit_rows(np.asarray(vectors, np.float32))
