"""The network of SHINE."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from graphs.views.artifacts import Artifacts
from graphs.views.unseen import Unseen
from model.families.shine.document_graph import DocumentGraph, Hop
from model.families.shine.parameters import ShineSettings
from model.nn.embedding import TextEmbedding, Texts
from model.nn.layers import Dropout, glorot
from model.nn.network import Network
from model.nn.sparse import as_tensor
from model.task import Labelled, Rows

__all__ = ["Shine"]

_PAPERS_VIEWS = 3
_PROPAGATED_SHARE = 0.5  # α of Zhou et al.'s label propagation
_ENCODED_AT_ONCE = 16_384
_SEARCHED_PER_REFRESH = 6_000  # the two hops of 1,000 labelled texts


@dataclass(frozen=True)
class Neighbourhood:
    """Some texts with their two-hop neighbourhood: `texts` are its rows, and `hops` lead to them, nearest first."""

    texts: Texts
    hops: tuple[Hop, Hop] | None


Batch = tuple[Neighbourhood, Tensor]


class Shine(Network[Batch]):
    """Ŷ = softmax(A ReLU(A X W₁) W₂) (Eq. 5), with A the row-normalised document graph.

    Which texts are neighbours is decided every `refresh_every` steps. Their edge weights, and whether
    they still reach δ_s, are computed in every step and carry gradients.
    """

    def __init__(self, artifacts: Artifacts, settings: ShineSettings, classes: int, device: torch.device) -> None:
        super().__init__()
        self._settings, self._texts, self._device = settings, artifacts.texts, device
        self.encoder = TextEmbedding(artifacts, settings, device)
        # δ_s is given for a sum of three cosines; other numbers of views scale it.
        self._threshold = settings.edge_threshold * self.encoder.squared_length / _PAPERS_VIEWS
        self._propagates = settings.document_layer == "label_propagation"
        self.first = glorot(self.encoder.size, classes if self._propagates else settings.hidden_size)
        self.second = None if self._propagates else glorot(settings.hidden_size, classes)
        self.dropout = Dropout(settings.dropout)
        self._graph: DocumentGraph | None = None
        self._steps_on_graph = 0

    def batches(self, labelled: Sequence[Labelled], rng: np.random.Generator) -> list[Batch]:
        # With many labels a snapshot ends up searching for most texts, so it has to serve for longer.
        searched = self._graph.searched if self._graph and self._settings.label_batch else 0
        if self._steps_on_graph >= self._settings.refresh_every * max(1, searched / _SEARCHED_PER_REFRESH):
            self._graph, self._steps_on_graph = None, 0
        self._steps_on_graph += len(labelled)
        # With few labels every step has the same rows, and so the same neighbourhood.
        distinct = {id(chosen): chosen for chosen in labelled}
        built = {
            key: (self._around(chosen.rows), as_tensor(chosen.labels, self._device)) for key, chosen in distinct.items()
        }
        return [built[id(chosen)] for chosen in labelled]

    def loss(self, batch: Batch) -> Tensor:
        neighbourhood, labels = batch
        return functional.cross_entropy(self._classify(neighbourhood), labels)

    def scores(self, rows: Rows) -> Tensor:
        return self._classify(self._around(rows))

    def scorer(self) -> Callable[[Unseen], Tensor]:
        embed = self.encoder.embedder()
        if self._settings.document_layer == "none":
            return lambda unseen: self._output(embed(unseen))
        corpus = self._snapshot(np.arange(self._texts))

        def score(unseen: Unseen) -> Tensor:
            new, cap = embed(unseen), self._settings.document_neighbours
            graph = DocumentGraph(corpus, lambda rows: new[rows - self._texts], cap, self._threshold)
            near, near_rows = graph.hop(self._texts + np.arange(len(new)))
            far, far_rows = graph.hop(near_rows)
            return self._over_graph(torch.cat([corpus[far_rows[: -len(new)]], new]), near, far)

        return score

    def statistics(self) -> dict[str, float]:
        return {} if self._graph is None else self._graph.statistics()

    def _around(self, rows: Rows) -> Neighbourhood:
        if self._settings.document_layer == "none":
            return Neighbourhood(self.encoder.source.select(rows), None)
        if self._graph is None:
            corpus = self._snapshot(np.arange(self._texts))
            self._graph = DocumentGraph(corpus, self._snapshot, self._settings.document_neighbours, self._threshold)
        near, near_rows = self._graph.hop(rows)
        far, far_rows = self._graph.hop(near_rows)
        return Neighbourhood(self.encoder.source.select(far_rows), (near, far))

    @torch.no_grad()
    def _snapshot(self, rows: Rows) -> Tensor:
        self.eval()
        vectors = torch.empty(len(rows), self.encoder.size, device=self._device)
        for start in range(0, len(rows), _ENCODED_AT_ONCE):
            chunk = slice(start, start + _ENCODED_AT_ONCE)
            vectors[chunk] = self.encoder(self.encoder.source.select(rows[chunk]))
        return vectors

    def _classify(self, neighbourhood: Neighbourhood) -> Tensor:
        vectors: Tensor = self.encoder(neighbourhood.texts)
        return self._output(vectors) if neighbourhood.hops is None else self._over_graph(vectors, *neighbourhood.hops)

    def _over_graph(self, vectors: Tensor, near: Hop, far: Hop) -> Tensor:
        far_weights = far.weights(vectors, self._threshold)
        near_vectors = vectors.index_select(0, far.targets)
        near_weights = near.weights(near_vectors, self._threshold)
        if self._propagates:
            own = near_vectors @ self.first
            spread = own.lerp(far.mean(far_weights, vectors) @ self.first, _PROPAGATED_SHARE)
            return own.index_select(0, near.targets).lerp(near.mean(near_weights, spread), _PROPAGATED_SHARE)
        return near.mean(near_weights, self._output(far.mean(far_weights, vectors)))

    def _output(self, vectors: Tensor) -> Tensor:
        scores: Tensor = self.dropout((vectors @ self.first).relu()) @ self.second
        return scores
