"""Tensors that depend on a view alone. They are made once per process and device, not once per seed."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array
from torch import Tensor

from graphs.views.artifacts import Artifacts
from graphs.views.graph import GraphView
from graphs.views.vector import VectorView
from graphs.views.view import NewTexts
from model.nn.bags import RowSource
from model.nn.layers import unit
from model.nn.sparse import Sparse, as_tensor
from model.settings import SmoothingSettings

__all__ = ["GraphTensors", "Smoother", "graph_tensors", "pooling_rows", "smoothed_texts"]

_MOST_NARROWED = 0.6


class GraphTensors:
    """Ã = D^-½ (A + I) D^-½ with D = degrees of A + I (Kipf and Welling, 2017), and X."""

    def __init__(self, view: GraphView[Any], device: torch.device) -> None:
        self._edges = _normalised(view.adjacency + eye_array(view.nodes)).astype(np.float32)
        self._device = device
        self.adjacency = Sparse(self._edges, device)
        self.features = None if view.features is None else as_tensor(view.features, device)

    def narrowed(self, pooling: csr_array) -> tuple[Sparse, Sparse] | None:
        """P's used columns and those rows of Ã, whose product is PÃ; None where slicing would not pay.

        A few hundred texts hold a small part of the nodes. On a GPU the whole product is the quicker.
        """
        if self._device.type != "cpu":
            return None
        nodes, columns = np.unique(pooling.indices, return_inverse=True)
        if not 0 < len(nodes) < _MOST_NARROWED * pooling.shape[1]:
            return None
        used = csr_array((pooling.data, columns, pooling.indptr), (pooling.shape[0], len(nodes)))
        return Sparse(used, self._device), Sparse(self._edges[nodes], self._device)

    @cached_property
    def one_hop(self) -> Tensor:
        """ÃX."""
        assert self.features is not None
        return self.adjacency @ self.features

    @cached_property
    def two_hops(self) -> Tensor:
        """ÃÃX."""
        return self.adjacency @ self.one_hop


_graphs: WeakKeyDictionary[GraphView[Any], dict[torch.device, GraphTensors]] = WeakKeyDictionary()
_poolings: WeakKeyDictionary[GraphView[Any], dict[torch.device, RowSource]] = WeakKeyDictionary()
_texts: WeakKeyDictionary[VectorView[Any], tuple[object, Tensor]] = WeakKeyDictionary()


def graph_tensors(view: GraphView[Any], device: torch.device) -> GraphTensors:
    """The view's tensors on `device`. They live as long as the view does."""
    on_devices = _graphs.setdefault(view, {})
    if device not in on_devices:
        on_devices[device] = GraphTensors(view, device)
    return on_devices[device]


def pooling_rows(view: GraphView[Any], device: torch.device) -> RowSource:
    """What hands out the view's texts on `device`, likewise."""
    return _poolings.setdefault(view, {}).setdefault(device, RowSource(view.pooling, device))


def smoothed_texts(artifacts: Artifacts, settings: SmoothingSettings, device: torch.device) -> Tensor:
    """E <- unit((E + ÃE) / 2), `text_smoothing` times, on the symmetric graph of nearest neighbours. [rows, d]

    Rows beyond the corpus's are unseen texts: they read from the corpus and do not change it.
    Only the latest result is kept, which serves all seeds of a trial in bounded memory.
    """
    view = artifacts.text
    request = (artifacts.texts, settings.text_neighbours, settings.text_smoothing, device)
    if view not in _texts or _texts[view][0] != request:
        _texts.pop(view, None)
        vectors = as_tensor(view.vectors, device)
        if settings.text_smoothing:
            graph = Sparse(_normalised(_edges(view, artifacts.texts, settings.text_neighbours)), device)
            for _ in range(settings.text_smoothing):
                vectors = unit((graph @ vectors).add_(vectors))
        _texts[view] = (request, vectors)
    return _texts[view][1]


class Smoother:
    """`smoothed_texts` for new texts. It keeps the corpus's every round, so a text reads only its neighbours."""

    def __init__(self, view: VectorView[Any], settings: SmoothingSettings) -> None:
        self._width = min(settings.text_neighbours, view.neighbours.shape[1])
        self._depth = settings.text_smoothing
        self._rounds = torch.empty(len(view.vectors), self._depth, view.vectors.shape[1])
        if self._depth:
            edges = _edges(view, len(view.vectors), self._width)
            vectors = torch.from_numpy(view.vectors)
            graph = Sparse(_normalised(edges), vectors.device)
            scale = torch.from_numpy((np.maximum(edges.sum(axis=1), 1) * max(self._width, 1)) ** -0.5).float()[:, None]
            for done in range(self._depth):
                self._rounds[:, done] = scale * vectors
                vectors = unit((graph @ vectors).add_(vectors))

    def __call__(self, new: NewTexts) -> Tensor:
        vectors = torch.from_numpy(new.vectors)
        if self._depth and self._width:
            nearest = torch.from_numpy(new.neighbours()[:, : self._width])
            pulls = torch.nn.functional.embedding_bag(nearest, self._rounds.flatten(1), mode="sum")
            for pull in pulls.unflatten(1, (self._depth, -1)).unbind(1):
                vectors = unit(vectors + pull)
        return vectors


def _edges(view: VectorView[Any], texts: int, neighbours: int) -> csr_array:
    chosen = view.neighbours[:, :neighbours]
    size, width = chosen.shape
    edges = csr_array((np.ones(chosen.size), chosen.flatten(), np.arange(size + 1) * width), (size, size))
    from_corpus = diags_array((np.arange(size) < texts).astype(float)) @ edges
    return csr_array(edges.maximum(from_corpus.T))


def _normalised(edges: csr_array) -> csr_array:
    scale = diags_array(np.maximum(edges.sum(axis=1), 1) ** -0.5)
    return csr_array(scale @ edges @ scale)
