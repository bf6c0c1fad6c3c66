"""Text representations from the word, tag and entity graphs (both papers, Eqs. 1 and 2)."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn

from graphs.views.artifacts import TEXT, WORD, Artifacts, Unseen
from graphs.views.graph import GraphView
from model.nn.bags import AnyRows, Pooling
from model.nn.layers import Dropout, glorot, unit
from model.nn.sparse import Sparse, as_tensor
from model.nn.view_tensors import Smoother, graph_tensors, pooling_rows, smoothed_texts
from model.settings import GraphModelSettings, NetworkSettings

__all__ = ["TextEmbedding", "TextSource", "Texts"]

_TRACE = 1e-3


@dataclass(frozen=True)
class Texts:
    """Some texts on the device: their rows of each pooling matrix, and of the text view.

    `narrowed` holds `GraphTensors.narrowed` for the graphs that a step has to hop over.
    """

    pooling: dict[str, Pooling]
    narrowed: dict[str, tuple[Sparse, Sparse] | None]
    rows: Tensor


class TextSource:
    """Hands out the inputs of any rows, whether they were chosen on the host or on the device."""

    def __init__(
        self, artifacts: Artifacts, settings: NetworkSettings, device: torch.device, hopped: Collection[str] = ()
    ) -> None:
        self._text, self._settings, self._device = artifacts.text, settings, device
        self._poolings = {name: pooling_rows(view, device) for name, view in artifacts.graphs.items()}
        self._hopped = {name: graph_tensors(artifacts.graphs[name], device) for name in hopped}
        self._texts = artifacts.texts if artifacts.augmented else None
        self.vectors = smoothed_texts(artifacts, settings, device) if artifacts.text else None

    def smoother(self) -> Smoother | None:
        """What gives new texts their `vectors`."""
        return Smoother(self._text, self._settings) if self._text else None

    @property
    def pads_well(self) -> bool:
        """Whether the texts are short enough to be chosen on the device."""
        return all(source.pads_well for source in self._poolings.values())

    def select(self, rows: AnyRows) -> Texts:
        """Put these texts on the device."""
        # An augmented copy has the whole-text vector of its original.
        originals = as_tensor(rows % self._texts if self._texts else rows, self._device)
        if isinstance(rows, Tensor):
            return Texts({name: source[rows] for name, source in self._poolings.items()}, {}, originals)
        sliced = {name: source.matrix[rows] for name, source in self._poolings.items()}
        narrowed = {name: graph.narrowed(sliced[name]) for name, graph in self._hopped.items()}
        return Texts({name: Sparse(matrix, self._device) for name, matrix in sliced.items()}, narrowed, originals)


class PooledGcn(nn.Module):
    """Z = unit(P Ã ReLU(Ã X W₁) W₂): a two-layer GCN, pooled over each text's nodes.

    Pooling comes before W₂ and covers only the rows asked for. ÃX is constant, and so is ÃÃX, with
    which a step without an activation costs nothing per node.

    The papers do not say where dropout goes. It acts on the pooled hidden layer and, at half the rate,
    on each text's nodes: a text then meets its augmented copy with other words missing.
    """

    def __init__(self, view: GraphView[Any], settings: GraphModelSettings, features: str, device: torch.device) -> None:
        super().__init__()
        self.graph = graph_tensors(view, device)
        self._linear = settings.activation == "none"
        self._one_hot = view.features is None or features != "pretrained"
        self.hops = self._one_hot or not self._linear
        self._appends_features = features == "one_hot_and_pretrained"
        width = 0 if view.features is None else view.features.shape[1]
        self.first = glorot(view.nodes if self._one_hot else width, settings.hidden_size)
        self.second = glorot(settings.hidden_size, settings.hidden_size)
        self.dropout = Dropout(settings.dropout)
        self.node_dropout = Dropout(settings.dropout / 2)
        self.size = settings.hidden_size + (width if self._appends_features else 0)

    def forward(self, pooling: Pooling, narrowed: tuple[Sparse, Sparse] | None) -> Tensor:
        # A trace of every weight stays, so that a text that loses all of its nodes keeps them all.
        weights = self.node_dropout(pooling.values).add(pooling.values, alpha=_TRACE)
        if self.hops:
            used, edges = narrowed or (pooling, self.graph.adjacency)
            nodes = self.graph.adjacency @ self.first if self._one_hot else self.graph.one_hop @ self.first
            hidden = used.weighted_product(weights, edges @ (nodes if self._linear else nodes.relu_()))
        else:
            hidden = pooling.weighted_product(weights, self.graph.two_hops) @ self.first
        pooled = self.dropout(hidden) @ self.second
        if self._appends_features and self.graph.features is not None:
            pooled = torch.cat([pooled, pooling.weighted_product(weights, self.graph.features)], dim=1)
        return unit(pooled)

    def node_vectors(self) -> Tensor:
        """Without dropout, Z is unit(P times these). [nodes, size]"""
        nodes = self.graph.adjacency @ self.first if self._one_hot else self.graph.one_hop @ self.first
        vectors = (self.graph.adjacency @ (nodes if self._linear else nodes.relu())) @ self.second
        features = self.graph.features if self._appends_features else None
        return vectors if features is None else torch.cat([vectors, features], dim=1)


class PooledFeatures(nn.Module):
    """Z = unit(P X): the nodes' features, pooled with no GNN."""

    hops = False

    def __init__(self, view: GraphView[Any], device: torch.device) -> None:
        super().__init__()
        features = graph_tensors(view, device).features
        self._features = torch.eye(view.nodes, device=device) if features is None else features
        self.size = self._features.shape[1]

    def forward(self, pooling: Pooling, _: None) -> Tensor:
        return unit(pooling @ self._features)

    def node_vectors(self) -> Tensor:
        """X."""
        return self._features


class TextEmbedding(nn.Module):
    """Concatenates a unit vector per graph and, at length `text_weight`, the whole-text vector.

    Networks hold it as `encoder`, because saved classifiers name its weights so.

    Attributes:
        size: The width of the output.
        squared_length: The inner product with itself of a text that has every view.
    """

    def __init__(self, artifacts: Artifacts, settings: GraphModelSettings, device: torch.device) -> None:
        super().__init__()
        views: dict[str, PooledGcn | PooledFeatures] = {
            name: PooledGcn(view, settings, settings.word_features if name == WORD else "pretrained", device)
            if settings.word_gnn
            else PooledFeatures(view, device)
            for name, view in artifacts.graphs.items()
        }
        self.views = nn.ModuleDict(views)
        self.source = TextSource(artifacts, settings, device, [name for name, view in views.items() if view.hops])
        self.dropout = Dropout(settings.dropout)
        self._text_weight = settings.text_weight
        self.size = sum(view.size for view in views.values())
        self.squared_length = float(len(views))
        if self.source.vectors is not None:
            self.size += self.source.vectors.shape[1]
            self.squared_length += settings.text_weight**2

    def forward(self, texts: Texts) -> Tensor:
        parts = [view(texts.pooling[name], texts.narrowed.get(name)) for name, view in self.views.items()]
        if self.source.vectors is not None:
            parts.append(self._text_weight * unit(self.dropout(self.source.vectors.index_select(0, texts.rows))))
        return torch.cat(parts, dim=1)

    def embedder(self) -> Callable[[Unseen], Tensor]:
        """`forward` for new texts, with the graphs' nodes worked out once."""
        tables = {name: cast(PooledGcn, view).node_vectors().numpy() for name, view in self.views.items()}
        smooth = self.source.smoother()

        def embed(unseen: Unseen) -> Tensor:
            parts = [unit(torch.from_numpy(unseen[name].pooling @ table)) for name, table in tables.items()]
            if smooth:
                parts.append(self._text_weight * unit(smooth(unseen[TEXT])))
            return torch.cat(parts, dim=1)

        return embed
