"""The network of SHINE."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphs.views.artifacts import Artifacts, Unseen
from model.families.shine.document_graph import DocumentGraph, Hop
from model.families.shine.neighbour_table import FixedHop, NeighbourTable
from model.families.shine.parameters import ShineSettings
from model.nn.bags import AnyRows
from model.nn.embedding import TextEmbedding, Texts
from model.nn.layers import Dropout, glorot
from model.nn.network import Network, Random
from model.nn.sparse import as_tensor
from model.task import Labelled

__all__ = ["Shine"]

_PAPERS_VIEWS = 3
_PROPAGATED_SHARE = 0.5  # α of Zhou et al.'s label propagation
_ENCODED_AT_ONCE = 16_384
_MOST_PACKED_NEIGHBOURS = 16  # two padded hops cost the square of the cap
_SEARCHED_PER_REFRESH = 6_000  # the two hops of 1,000 labelled texts


@dataclass(frozen=True)
class Neighbourhood:
    """Some texts with their two-hop neighbourhood: `texts` are its rows, and `hops` lead to them, nearest first."""

    texts: Texts
    hops: tuple[Hop | FixedHop, Hop | FixedHop] | None


Batch = tuple[Neighbourhood, Tensor]


class Shine(Network[Batch]):
    """Ŷ = softmax(A ReLU(A X W₁) W₂) (Eq. 5), with A the row-normalised document graph.

    Which texts are neighbours is decided every `refresh_every` steps. Their edge weights, and whether
    they still reach δ_s, are computed in every step and carry gradients. δ_s is given for the paper's three
    views, and scales with their number and weight. Under a cap on neighbours, every δ_s below the last neighbour's
    similarity gives the same model; each seed's `mean_degree` and `capped_share` show whether it still has an effect.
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
        self._steps_on_graph = self._next_refresh = 0
        cap = min(settings.document_neighbours or self._texts, self._texts - 1)
        self.table = NeighbourTable(self._texts, min(cap, _MOST_PACKED_NEIGHBOURS), self._threshold)
        self.packs = self.encoder.source.pads_well and cap <= _MOST_PACKED_NEIGHBOURS

    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        if self._graph and self._steps_on_graph >= self._lifetime(self._graph.searched):
            self._graph, self._steps_on_graph = None, 0
        self._steps_on_graph += len(labelled)
        # With few labels every step has the same rows, and so the same neighbourhood.
        distinct = {id(chosen): chosen for chosen in labelled}
        if len(distinct) > 1 and isinstance(labelled[0].rows, np.ndarray) and self._settings.document_layer != "none":
            self._current_graph().search_around(np.concatenate([chosen.rows for chosen in labelled]))
        built = {
            key: (self._around(chosen.rows), as_tensor(chosen.labels, self._device)) for key, chosen in distinct.items()
        }
        return [built[id(chosen)] for chosen in labelled]

    def loss(self, batch: Batch) -> Tensor:
        neighbourhood, labels = batch
        return self.label_loss(self._classify(neighbourhood), labels)

    def scores(self, rows: AnyRows) -> Tensor:
        return self._classify(self._around(rows))

    def refresh(self, rows: Tensor, steps: int) -> None:
        if self._settings.document_layer != "none" and steps >= self._next_refresh:
            self.table.refresh(self._snapshot(torch.arange(self._texts, device=self._device)), rows)
            self._next_refresh = steps + self._lifetime(self.table.searched(len(rows)))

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
        return (self._graph or self.table).statistics()

    def _lifetime(self, searched: int) -> int:
        """In steps. With many labels a snapshot is searched for most texts, so it has to serve for longer."""
        longer = max(1, searched / _SEARCHED_PER_REFRESH) if self._settings.label_batch else 1
        return math.ceil(self._settings.refresh_every * longer)

    def _around(self, rows: AnyRows) -> Neighbourhood:
        if self._settings.document_layer == "none":
            return Neighbourhood(self.encoder.source.select(rows), None)
        graph: Any = self.table if isinstance(rows, Tensor) else self._current_graph()
        near, near_rows = graph.hop(rows)
        far, far_rows = graph.hop(near_rows)
        return Neighbourhood(self.encoder.source.select(far_rows), (near, far))

    def _current_graph(self) -> DocumentGraph:
        if self._graph is None:
            corpus = self._snapshot(np.arange(self._texts))
            self._graph = DocumentGraph(corpus, self._snapshot, self._settings.document_neighbours, self._threshold)
        return self._graph

    @torch.no_grad()
    def _snapshot(self, rows: AnyRows) -> Tensor:
        self.eval()
        vectors = torch.empty(len(rows), self.encoder.size, device=self._device)
        for start in range(0, len(rows), _ENCODED_AT_ONCE):
            chunk = slice(start, start + _ENCODED_AT_ONCE)
            vectors[chunk] = self.encoder(self.encoder.source.select(rows[chunk]))
        return vectors

    def _classify(self, neighbourhood: Neighbourhood) -> Tensor:
        vectors: Tensor = self.encoder(neighbourhood.texts)
        return self._output(vectors) if neighbourhood.hops is None else self._over_graph(vectors, *neighbourhood.hops)

    def _over_graph(self, vectors: Tensor, near: Hop | FixedHop, far: Hop | FixedHop) -> Tensor:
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
