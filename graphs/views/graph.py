"""What the graphs over words, tags and entities share (Wang et al., 2021, §3.1.2)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array, vstack

from graphs.algebra.adjacency import pmi_graph
from graphs.algebra.pooling import inverse_document_frequency, tf_idf
from graphs.algebra.sequences import Sequences
from graphs.algebra.vectors import Vectors, latent_directions, unit_rows
from graphs.resources.english import WORDNET_NAME
from graphs.text.tokens import tokenise
from graphs.views.encoder import EncoderParameters
from graphs.views.tokens import TokenParameters, Vocabulary
from graphs.views.view import WORDNET, Need, NewTexts, Reader, Texts, View

__all__ = ["FeatureParameters", "GraphView", "PmiParameters", "mean_context"]


class PmiParameters(TokenParameters):
    """Nodes are joined by how often they share a window of this width."""

    pmi_window: int = Field(default=5, ge=2, le=50, description="Width of the co-occurrence window")


class FeatureParameters(TokenParameters, EncoderParameters):
    """Nodes have pretrained vectors. Both of these are approximations, which 0 turns off."""

    graph_neighbours: int = Field(default=16, ge=0, description="Edges that a word or entity keeps; 0 is exact")
    feature_size: int = Field(
        default=128, ge=0, description="Principal components of word and entity vectors; 0 is exact"
    )


class GraphView[P: TokenParameters](View[P]):
    """A graph over `terms`, and each text's weights on its nodes.

    Attributes:
        adjacency: A, symmetric, without self-loops or normalisation. [nodes, nodes]
        pooling: P. Row i is text i; in an augmented corpus of N texts, row N + i is its copy. [rows, nodes]
        features: X, pretrained or learnt from the corpus; None means one-hot. [nodes, d]
        idf: The inverse document frequency of each node, where pooling is by TF-IDF.
    """

    adjacency: csr_array
    pooling: csr_array
    features: Vectors | None = None
    idf: Vectors

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return int(self.adjacency.shape[0])

    def needs(self) -> list[Need]:
        resource = {WORDNET: WORDNET_NAME, "context": self.params.context_model}.get(self.params.augmentation)
        return [(resource, {"augmentation": "deletion"})] if resource else []

    def reader(self, exact: bool = True) -> Reader:
        self._prepare_pooling()

        def read(texts: Sequence[str]) -> NewTexts:
            pooling = self._pool([tokenise(text) for text in texts])
            return NewTexts(texts, np.diff(pooling.indptr) > 0, self._pooled_features(pooling), pooling)

        return read

    def describe(self) -> dict[str, Any]:
        described = super().describe() | {"nodes": self.nodes, "edges": self.adjacency.nnz // 2}
        described["texts_covered"] = float((self.pooling.sum(axis=1) > 0).mean())
        if self.features is not None:
            described["nodes_with_vectors"] = float(self.features.any(axis=1).mean())
        return described

    def row_vectors(self, rows: NDArray[np.int64]) -> Vectors:
        return self._pooled_features(self.pooling[rows])

    def for_classifier(self, texts: int) -> Self:
        return self.replaced(pooling=self.pooling[:texts])

    def with_rows(self, new: NewTexts) -> Self:
        return self.replaced(pooling=vstack([self.pooling, new.pooling], format="csr"))

    def _token_keys(self, corpus: Texts) -> list[str]:
        return [stage.key for stage in self.params.token_stages(corpus)]

    def _join_by_pmi(self, column: pa.Array, window: int, neighbours: int) -> None:
        """Make each of `terms` a node, joined by positive PMI and pooled by TF-IDF."""
        sequences = Sequences.encode(column, self.terms)
        counts = sequences.counts()
        self.idf = inverse_document_frequency(counts)
        self.pooling = tf_idf(counts, self.idf)
        self.adjacency = pmi_graph(sequences, window, neighbours)

    def _prepare_pooling(self) -> None:
        self._vocabulary = Vocabulary(self.terms)

    def _pool(self, tokens: list[list[str]]) -> csr_array:
        """The rows of P for new texts."""
        return tf_idf(self._vocabulary.counts(tokens), self.idf)

    def _pooled_features(self, pooling: csr_array) -> Vectors:
        features = np.empty((self.nodes, 0), np.float32) if self.features is None else self.features
        return unit_rows(pooling @ features)


def mean_context(pooling: csr_array, word_pooling: csr_array) -> Vectors:
    """Without an encoder, a node is described by the latent vectors of the texts that hold it."""
    return unit_rows(pooling.T @ unit_rows(word_pooling @ latent_directions(word_pooling)))
