"""SHINE's ablation "with a single GNN": one GCN on one graph of texts, words, tags and entities."""

from collections.abc import Sequence

import torch
from scipy.sparse import block_diag, csr_array, diags_array, eye_array, hstack
from torch import Tensor, nn

from graphs.views.artifacts import WORD, Artifacts
from model.families.shine.parameters import ShineSettings
from model.nn.bags import AnyRows, Pooling, RowSource
from model.nn.layers import Dropout, glorot
from model.nn.network import Network, Random
from model.nn.sparse import Sparse, as_tensor
from model.task import Labelled

__all__ = ["SingleGnn"]

Batch = tuple[tuple[Pooling, Tensor], Tensor]


class SingleGnn(Network[Batch]):
    """Ŷ = softmax(Ã ReLU(Ã X W₁) W₂), as in TextGCN, with the pooling weights as text-node edges.

    Unlike in TextGCN, a text has no one-hot feature of its own, so that unseen texts can be labelled.
    """

    def __init__(self, artifacts: Artifacts, settings: ShineSettings, classes: int, device: torch.device) -> None:
        super().__init__()
        self._device = device
        views = artifacts.graphs
        pooling = hstack([view.pooling for view in views.values()], format="csr")
        edges = block_diag([view.adjacency for view in views.values()], format="csr") + eye_array(pooling.shape[1])
        node_scale = diags_array((edges.sum(axis=1) + pooling[: artifacts.texts].sum(axis=0)) ** -0.5)
        text_degrees = 1 + pooling.sum(axis=1)
        self._among_nodes = Sparse(csr_array(node_scale @ edges @ node_scale), device)
        self._from_nodes = RowSource(csr_array(diags_array(text_degrees**-0.5) @ pooling @ node_scale), device)
        self.packs, self._loops = self._from_nodes.pads_well, as_tensor(1 / text_degrees[:, None], device)
        self._features = [
            None
            if view.features is None or (name == WORD and settings.word_features != "pretrained")
            else as_tensor(view.features, device)
            for name, view in views.items()
        ]
        self.first = nn.ParameterList(
            glorot(view.nodes if features is None else features.shape[1], settings.hidden_size)
            for view, features in zip(views.values(), self._features, strict=True)
        )
        self.second = glorot(settings.hidden_size, classes)
        self.dropout = Dropout(settings.dropout)

    def batches(self, labelled: Sequence[Labelled], rng: Random) -> list[Batch]:
        return [(self._select(chosen.rows), as_tensor(chosen.labels, self._device)) for chosen in labelled]

    def loss(self, batch: Batch) -> Tensor:
        texts, labels = batch
        return self.label_loss(self._classify(*texts), labels)

    def scores(self, rows: AnyRows) -> Tensor:
        return self._classify(*self._select(rows))

    def _select(self, rows: AnyRows) -> tuple[Pooling, Tensor]:
        return self._from_nodes[rows], self._loops[as_tensor(rows, self._device)]

    def _classify(self, from_nodes: Pooling, loops: Tensor) -> Tensor:
        weighted = zip(self._features, self.first, strict=True)
        nodes = torch.cat([weight if features is None else features @ weight for features, weight in weighted])
        hidden = from_nodes @ (self._among_nodes @ nodes).relu() + loops * (from_nodes @ nodes).relu()
        scores: Tensor = self.dropout(hidden) @ self.second
        return scores
